"""Finds an application by name, and runs it."""

import importlib
import pkgutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from .. import apps
from .trial import Trial

NAMES = [module.name for module in pkgutil.iter_modules(apps.__path__)]
SCORER = Path(__file__).resolve().parents[3] / "shared/corpus/fidelity.py"


@contextmanager
def running(name: str, installs: Path, kind: type[Trial] | None = None) -> Iterator[Trial]:
    """Installs the application if need be, and runs it, empty, until the block ends."""
    home = installs.resolve() / name
    home.mkdir(parents=True, exist_ok=True)
    with ExitStack() as cleanup:
        scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        # PostgreSQL refuses to run as root, so another user must be able to reach its folder.
        scratch.chmod(0o711)
        trial: Trial = (kind or importlib.import_module(f"{apps.__name__}.{name}").App)(home, scratch, cleanup)
        if not (home / ".installed").exists():
            trial.install()
            (home / ".installed").touch()
        trial.start()
        yield trial
