"""Runs the clients of four applications against copies built from the shared recordings. Exits 1 if a script fails."""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from ..harness.client import HOST
from ..harness.launch import SCORER
from ..harness.steps import Step
from ..harness.trial import Trial, Word

HERE = Path(__file__).parent
RECORDINGS = {"mlflow": "corpus", "miniflux": "corpus", "redmine": "wider", "pocketbase": "wider"}


class Copies(Trial):
    """Borrows a trial's ways to install and to serve. It records nothing."""

    def install(self) -> None:
        self.pip("mlflow-skinny==3.10.1", "miniflux==1.1.6", "python-redmine==2.5.0")
        self.run("npm", "install", "--prefix", self.home, "--no-audit", "--no-fund", "pocketbase@0.28.1")

    def start(self) -> None:
        self.env.update(MLFLOW_DISABLE_TELEMETRY="true", NODE_PATH=str(self.home / "node_modules"))

    def seed(self) -> list[Step]:
        return []

    def session(self) -> list[Step]:
        return []

    def episodes(self) -> dict[str, list[list[Step]]]:
        return {}


def passes(copies: Copies, rea: str, name: str) -> bool:
    with socket.create_server((HOST, 0)) as free:
        port = free.getsockname()[1]
    recording = SCORER.parents[1] / RECORDINGS[name] / name / "record.har"
    copies.serve(port, rea, "environment-serve", recording, "--app-port", str(port))
    script: list[Word] = [copies.home / "bin/python", HERE / "scripts.py", name]
    if name == "pocketbase":
        script = ["node", HERE / "pocketbase.cjs"]
    done = subprocess.run([*script, f"http://{HOST}:{port}"], env=copies.env, cwd=copies.scratch, check=False)
    print(name, "failed" if done.returncode else "passed", flush=True)
    return done.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m fieldtrials.sdks", description=__doc__)
    parser.add_argument("--rea", required=True, help="the rea program")
    parser.add_argument("--installs", type=Path, required=True, help="the folder that keeps the installed clients")
    args = parser.parse_args()
    home = args.installs.resolve() / "sdks"
    home.mkdir(parents=True, exist_ok=True)
    with ExitStack() as cleanup:
        copies = Copies(home, Path(cleanup.enter_context(tempfile.TemporaryDirectory())), cleanup)
        if not (home / ".installed").exists():
            copies.install()
            (home / ".installed").touch()
        copies.start()
        passed = [passes(copies, os.path.abspath(args.rea), name) for name in RECORDINGS]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
