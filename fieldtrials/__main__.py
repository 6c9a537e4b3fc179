"""Installs an application, runs it on loopback and writes its fidelity case."""

import argparse
import importlib
import pkgutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from . import apps
from .harness.case import CaseError, make
from .harness.trial import Trial


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m fieldtrials", description=__doc__)
    parser.add_argument("app", choices=[module.name for module in pkgutil.iter_modules(apps.__path__)])
    parser.add_argument("--installs", type=Path, required=True, help="the folder that keeps installed applications")
    parser.add_argument("--cases", type=Path, required=True, help="the folder to write the case into")
    args = parser.parse_args()

    home, target = args.installs.resolve() / args.app, args.cases / args.app
    if target.exists():
        sys.exit(f"{target} exists; remove it to make the case again")
    home.mkdir(parents=True, exist_ok=True)
    with ExitStack() as cleanup:
        scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        # PostgreSQL refuses to run as root, so another user must be able to reach its folder.
        scratch.chmod(0o711)
        trial: Trial = importlib.import_module(f"{apps.__name__}.{args.app}").App(home, scratch, cleanup)
        if not (home / ".installed").exists():
            trial.install()
            (home / ".installed").touch()
        trial.start()
        try:
            print(f"{args.app}: {make(trial, target)}")
        except CaseError as error:
            sys.exit(str(error))


if __name__ == "__main__":
    main()
