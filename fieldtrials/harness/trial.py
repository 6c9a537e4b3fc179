"""The base class of an application, which installs it and runs its processes."""

import os
import signal
import socket
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Protocol

from .client import HOST, Reply, send
from .steps import Step

Word = str | Path
STARTUP_SECONDS = 300


class Database(Protocol):
    def snapshot(self) -> None: ...

    def restore(self) -> None: ...


class Trial(ABC):
    """An application installed in `home`. Its data lives in `scratch`, and `cleanup` stops its servers."""

    port: int
    database: Database
    # Members such as "3 minutes ago", or an opaque hash, which are volatile even when the runs of an episode agree.
    always_volatile: tuple[str, ...] = ()
    # The path of its OpenAPI description, if it has one, and what its routes lie below if that does not say.
    openapi = ""
    api_root = ""

    def __init__(self, home: Path, scratch: Path, cleanup: ExitStack) -> None:
        self.home, self.scratch, self.cleanup = home, scratch, cleanup
        self.credentials: dict[str, str] = {}
        self.env = {**os.environ, "DO_NOT_TRACK": "1", "TZ": "UTC"}

    @abstractmethod
    def install(self) -> None: ...

    @abstractmethod
    def start(self) -> None:
        """Starts the empty application, and sets `database` and `credentials`."""

    @abstractmethod
    def seed(self) -> list[Step]:
        """Makes the starting data. The session and the episodes can use what these steps save."""

    @abstractmethod
    def session(self) -> list[Step]: ...

    @abstractmethod
    def episodes(self) -> Mapping[str, list[list[Step]]]:
        """The episodes of each kind, in the order in which the second recording plays the kinds."""

    def rejected(self, reply: Reply) -> bool:
        return reply.status >= 400

    def send(self, step: Step) -> Reply:
        return send(self.port, step, self.credentials)

    def run(self, *command: Word, stdin: str = "", user: str | None = None, cwd: Path | None = None) -> str:
        done = subprocess.run(
            command,
            input=stdin,
            capture_output=True,
            text=True,
            env=self.env,
            cwd=cwd or self.scratch,
            user=user,
            check=False,
        )
        if done.returncode:
            raise RuntimeError(f"{command[0]} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        return done.stdout

    def pip(self, *requirements: str) -> None:
        self.run(sys.executable, "-m", "venv", self.home)
        self.run(self.home / "bin/pip", "install", *requirements)

    def apt(self, *packages: str) -> None:
        self.env["DEBIAN_FRONTEND"] = "noninteractive"
        self.run("apt-get", "install", "-y", "--no-install-recommends", *packages)

    def conda(self, package: str) -> None:
        self.run("micromamba", "create", "-y", "-p", self.home / "env", "-c", "conda-forge", package)

    def serve(
        self, port: int, *command: Word, user: str | None = None, cwd: Path | None = None
    ) -> subprocess.Popen[bytes]:
        """Starts a server and waits until it listens. Raises if something else holds the port."""
        socket.create_server((HOST, port)).close()
        log = self.scratch / f"{port}.log"
        with log.open("wb") as output:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=self.env,
                cwd=cwd or self.scratch,
                user=user,
                start_new_session=True,
            )
        self.cleanup.callback(stop, process)
        deadline = time.monotonic() + STARTUP_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection((HOST, port)):
                return process
            time.sleep(0.2)
        raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()[-3000:]}")


def stop(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is not None:
        return
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGTERM)
        try:
            process.wait(20)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
