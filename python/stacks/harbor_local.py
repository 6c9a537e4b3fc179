"""Stands in for Docker Compose in Harbor: the sidecar is a process, and the agent's container a directory."""

import asyncio
import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Any

from harbor.environments.base import BaseEnvironment, ExecResult


class Processes(BaseEnvironment):
    @staticmethod
    def type() -> str:
        return "processes"

    def _validate_definition(self) -> None:
        assert (self.environment_dir / "docker-compose.yaml").is_file()

    async def start(self, force_build: bool) -> None:
        self.root, image = tempfile.mkdtemp(), self.environment_dir.absolute() / "rea"
        for folder in ("agent", "verifier", "artifacts"):
            Path(self.root, "logs", folder).mkdir(parents=True)
        *module, _, task, _, _ = json.loads((image / "Dockerfile").read_text().rsplit("CMD ", 1)[1])[1:]
        self.sidecar = await asyncio.create_subprocess_exec(
            sys.executable, *module, image, task, "127.0.0.1", "0", cwd=image, stdout=PIPE, stderr=DEVNULL
        )
        assert self.sidecar.stdout is not None
        self.address = f"http://127.0.0.1:{int(await self.sidecar.stdout.readline())}"

    async def stop(self, delete: bool) -> None:
        self.sidecar.terminate()
        await self.sidecar.wait()
        shutil.rmtree(self.root)

    def local(self, text: object) -> str:
        """Respells the container's paths and the sidecar's address."""
        moved = re.sub(r"(?<![\w/.)])/(logs|tests|solution)\b", rf"{self.root}/\1", str(text))
        return moved.replace(self.task_env_config.mcp_servers[0].url.removesuffix("/mcp"), self.address)

    async def upload_file(self, source_path: Path | str, target_path: str) -> None:
        target = Path(self.local(target_path))
        target.parent.mkdir(parents=True, exist_ok=True)
        text = Path(source_path).read_text()
        target.write_text(self.local(text) if target.suffix == ".sh" else text)

    async def upload_dir(self, source_dir: Path | str, target_dir: str) -> None:
        for path in Path(source_dir).iterdir():
            await self.upload_file(path, f"{target_dir}/{path.name}")

    async def download_file(self, source_path: str, target_path: Path | str) -> None:
        shutil.copy(self.local(source_path), target_path)

    async def download_dir(self, source_dir: str, target_dir: Path | str) -> None:
        shutil.copytree(self.local(source_dir), target_dir, dirs_exist_ok=True)

    async def exec(self, command: str, cwd: str | None = None, env: Any = None, *_: Any, **__: Any) -> ExecResult:
        variables = {"PATH": os.environ["PATH"], **(env or {})}
        process = await asyncio.create_subprocess_exec(
            "bash", "-c", self.local(command), cwd=self.root, env=variables, stdout=PIPE, stderr=PIPE
        )
        stdout, stderr = await process.communicate()
        return ExecResult(stdout=stdout.decode(), stderr=stderr.decode(), return_code=process.returncode)
