"""Harbor: `rea-harbor ./shop ./shop-harbor` writes a folder for each task, for `harbor run -p ./shop-harbor`."""

import argparse
import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from rea_env.client import ReaError, Task, read_tasks

ADDRESS = "http://rea:18765"
ANSWER = "/logs/agent/answer.txt"

TASK = """\
[metadata]
kind = {kind}
level = {level}
split = {split}

[agent]
timeout_sec = 600.0

[[environment.mcp_servers]]
name = "rea"
transport = "streamable-http"
url = "{address}/mcp"
"""

COMPOSE = """\
services:
  main:
    depends_on:
      rea:
        condition: service_healthy
  rea:
    build: ./rea
    healthcheck:
      test: ["CMD", "python3", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:18765/ready')"]
      interval: 1s
      retries: 60
"""

SIDECAR = """
# The agent's container reaches only the sidecar's port, and none of these files.
COPY --chown=10001:10001 answers.json /env/
COPY rea_env /opt/sidecar/rea_env
ENV PYTHONPATH=/opt/sidecar
CMD {command}
"""

TEST = f"""\
#!/bin/sh
python3 -I - <<'END'
import json, os, urllib.request
answer = open("{ANSWER}", "rb").read()[-100_000:] if os.path.isfile("{ANSWER}") else b""
result = json.load(urllib.request.urlopen("{ADDRESS}/score", answer))
print(json.dumps(result))
open("/logs/verifier/reward.txt", "w").write(str(result["score"]))
END
"""

SOLVE = f"""\
#!/bin/sh
python3 -I - "$(dirname "$0")/reference.json" <<'END'
import json, sys, urllib.request
reference = json.load(open(sys.argv[1]))
for call in reference["calls"]:
    params = {{"name": call["tool"], "arguments": call["arguments"]}}
    message = json.dumps({{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}}).encode()
    urllib.request.urlopen(urllib.request.Request("{ADDRESS}/mcp", message, {{"Content-Type": "application/json"}}))
open("{ANSWER}", "w", encoding="utf-8").write(reference.get("reply", ""))
END
"""


def write_task(task: Task, bundle: Path, key: dict[str, Any], shared: Path, folder: Path) -> None:
    goal = key["tasks"][task.name]
    starts = {seed: calls for seed, calls in key["starts"].items() if seed == goal.get("seed")}
    proof = json.loads((bundle / "proofs" / f"{task.name}.json").read_text(encoding="utf-8"))
    command = json.dumps(["python3", "-m", "rea_env.sidecar", "/env", task.name, "0.0.0.0", "18765"])
    quoted = {"kind": json.dumps(task.kind), "split": json.dumps(task.split)}
    files = {
        "instruction.md": f"{task.prompt}\n\nUse the tools of the MCP server at {ADDRESS}/mcp. "
        f"When you have finished, write your reply to {ANSWER}.\n",
        "task.toml": TASK.format(level=int(task.level), address=ADDRESS, **quoted),
        "environment/Dockerfile": "FROM python:3.13.7-slim-bookworm\nWORKDIR /app\n",
        "environment/docker-compose.yaml": COMPOSE,
        "environment/rea/Dockerfile": (shared / "Dockerfile").read_text() + SIDECAR.format(command=command),
        "environment/rea/answers.json": json.dumps({**key, "starts": starts, "tasks": {task.name: goal}}),
        "tests/test.sh": TEST,
        "solution/solve.sh": SOLVE,
        "solution/reference.json": json.dumps(proof["trials"][0]),
    }
    own = shutil.ignore_patterns("Dockerfile", "answers.json")
    shutil.copytree(shared, folder / "environment" / "rea", ignore=own, copy_function=link_or_copy)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8", newline="\n")
        (folder / name).chmod(0o755 if name.endswith(".sh") else 0o644)


def link_or_copy(source: str, target: str) -> None:
    """All tasks share the large files, where the file system allows it."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def export(bundle: Path, output: Path, split: str | None = None) -> list[Task]:
    """Writes the whole directory, or nothing."""
    tasks = read_tasks(bundle, split)
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise ReaError(f"{output} is in use. Name a directory that is absent or empty.")
    if odd := [task.name for task in tasks if not re.fullmatch(r"[a-z0-9][a-z0-9-]*", task.name)]:
        raise ReaError(f"{odd[0]!r} is not a task's name. Restore the bundle's tasks.jsonl.")
    try:
        key = json.loads((bundle / "answers.json").read_text(encoding="utf-8"))
        (environment,) = (bundle / "envs").iterdir()
        output.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=output.parent) as scratch:
            shared = shutil.copytree(environment, Path(scratch, "shared"))
            (shared / "rea_env").mkdir()
            for name in ("__init__.py", "client.py", "sidecar.py"):
                shutil.copy(Path(__file__).with_name(name), shared / "rea_env")
            for task in tasks:
                write_task(task, bundle, key, shared, Path(scratch, "tasks", task.name))
            Path(scratch, "tasks").replace(output)
    except (OSError, ValueError, KeyError) as error:
        raise ReaError(f"{bundle} cannot be exported ({error!r}). Give a whole bundle with tasks.") from None
    return tasks


def main() -> None:
    parser = argparse.ArgumentParser(description="Writes a rea bundle's tasks as Harbor tasks.")
    parser.add_argument("bundle", type=Path)
    parser.add_argument("output", type=Path, help="a directory that is absent or empty")
    parser.add_argument("--split", choices=["train", "test"])
    args = parser.parse_args()
    try:
        print(f"Wrote {len(export(args.bundle, args.output, args.split))} tasks. Next: harbor run -p {args.output}")
    except ReaError as error:
        sys.exit(f"rea-harbor: {error}")
