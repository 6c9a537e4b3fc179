"""Databases that can return to a snapshot between episodes."""

import getpass
import os
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

from .client import HOST
from .trial import Trial, Word, stop


class File:
    """A file that the application reads again for each request."""

    def __init__(self, file: Path) -> None:
        self.file, self.content = file, b""

    def snapshot(self) -> None:
        self.content = self.file.read_bytes()

    def restore(self) -> None:
        self.file.write_bytes(self.content)


class Folder:
    """Runs a server that owns a folder, and stops it to copy that folder."""

    def __init__(self, trial: Trial, folder: Path, *command: Word) -> None:
        self.trial, self.folder, self.command = trial, folder, command
        self.copy = folder.with_suffix(".snapshot")
        self.process = trial.serve(trial.port, *command)

    def snapshot(self) -> None:
        self.transfer(self.folder, self.copy)

    def restore(self) -> None:
        self.transfer(self.copy, self.folder)

    def transfer(self, source: Path, target: Path) -> None:
        stop(self.process)
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(source, target)
        self.process = self.trial.serve(self.trial.port, *self.command)


class SQLite:
    """Restores through the backup API, which is safe while the application holds the file open."""

    def __init__(self, file: Path) -> None:
        self.file, self.copy = file, file.with_suffix(".snapshot")

    def snapshot(self) -> None:
        self.transfer(self.file, self.copy)

    def restore(self) -> None:
        self.transfer(self.copy, self.file)

    @staticmethod
    def transfer(source: Path, target: Path) -> None:
        with closing(sqlite3.connect(source)) as reader, closing(sqlite3.connect(target)) as writer:
            reader.backup(writer)


class PostgreSQL:
    """A private server on the port after the application's."""

    def __init__(self, trial: Trial) -> None:
        self.trial, self.dump = trial, ""
        port = trial.port + 1
        self.url = f"postgresql://trial@{HOST}:{port}/postgres"
        self.bin = max(Path("/usr/lib/postgresql").glob("*/bin"))
        user = "nobody" if os.geteuid() == 0 else None
        data = trial.scratch / "postgres"
        data.mkdir()
        if user:
            trial.run("chown", user, data)
        trial.run(self.bin / "initdb", "-U", "trial", "-A", "trust", "-E", "UTF8", "--no-locale", "-N", data, user=user)
        trial.serve(port, self.bin / "postgres", "-D", data, "-h", HOST, "-p", str(port), "-k", "", "-F", user=user)
        while subprocess.run([self.bin / "pg_isready", "-q", "-d", self.url], check=False).returncode == 1:
            time.sleep(0.2)

    def snapshot(self) -> None:
        self.dump = self.trial.run(self.bin / "pg_dump", "--clean", self.url)

    def restore(self) -> None:
        self.trial.run(self.bin / "psql", "-1", "-v", "ON_ERROR_STOP=1", "-f", "-", self.url, stdin=self.dump)


class MariaDB:
    """A private server on the port after the application's, with one database named `trial` and no passwords."""

    def __init__(self, trial: Trial) -> None:
        self.trial, self.script = trial, ""
        self.port = trial.port + 1
        self.client = ("--no-defaults", f"--host={HOST}", f"--port={self.port}", "--default-character-set=utf8mb4")
        server = ("--no-defaults", f"--datadir={trial.scratch / 'mariadb'}", f"--user={getpass.getuser()}")
        trial.run("mariadb-install-db", *server)
        trial.serve(
            self.port,
            "/usr/sbin/mariadbd",
            *server,
            f"--bind-address={HOST}",
            f"--port={self.port}",
            f"--socket={trial.scratch / 'mariadb.sock'}",
            "--skip-grant-tables",
            "--innodb-flush-log-at-trx-commit=0",
        )
        trial.run("mariadb", *self.client, stdin="CREATE DATABASE trial CHARACTER SET utf8mb4 COLLATE utf8mb4_bin")

    def execute(self, sql: str) -> str:
        return self.trial.run("mariadb", *self.client, "--skip-column-names", "trial", stdin=sql)

    def snapshot(self) -> None:
        """Keeps rows and counters only, because recreating every table makes a restore slow."""
        listing = "SELECT table_name, auto_increment FROM information_schema.tables WHERE table_schema = 'trial'"
        tables = [line.split() for line in self.execute(listing).splitlines()]
        self.script = "".join(
            [
                "SET foreign_key_checks = 0;",
                *(f"DELETE FROM `{name}`;\n" for name, _ in tables),
                self.trial.run(
                    "mariadb-dump",
                    *self.client,
                    "--no-create-info",
                    "--skip-triggers",
                    "--compact",
                    "--hex-blob",
                    "trial",
                ),
                *(f"ALTER TABLE `{name}` AUTO_INCREMENT = {next_id};" for name, next_id in tables if next_id != "NULL"),
            ]
        )

    def restore(self) -> None:
        self.execute(self.script)
