"""Has each stack's own runner play 20 tasks with a scripted agent: the reference must score 1, and idling 0.

    python3 python/stacks/run.py --rea ./rea --installs DIRECTORY [STACK]...

Each stack gets a virtual environment under DIRECTORY, made with uv. Harbor needs Python 3.12, and BrowserGym Chromium.
The reference run starts its own server. The idle run attaches to one, which must then hold no episode.
"""

import argparse
import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

HERE = Path(__file__).absolute().parent
PACKAGE, EXAMPLE = HERE.parent, HERE.parent.parent / "examples" / "helpdesk.har"
STACKS = {
    "inspect": ["inspect-ai==0.3.298", "mcp==2.4.1"],
    "verifiers": ["verifiers==0.4.0"],
    "openenv": ["openenv==0.10.0"],
    "harbor": ["harbor==0.26.0"],
    "browsergym": ["browsergym-core==0.14.3"],
}
TASKS = 20
QUIET = {"HARBOR_TELEMETRY": "0", "GRADIO_ANALYTICS_ENABLED": "False", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}


def install(stack: str, installs: Path) -> Path:
    folder, extra = installs / stack, "" if stack == "harbor" else f"[{stack}]"
    if not (folder / "bin" / "python").exists():
        subprocess.run(
            ["uv", "venv", "-q", "-p", ">=3.12" if stack == "harbor" else sys.executable, folder], check=True
        )
    packages = [*STACKS[stack], f"{PACKAGE}{extra}", "--reinstall-package", "rea-env"]
    subprocess.run(["uv", "pip", "install", "-q", "-p", folder / "bin" / "python", *packages], check=True)
    return folder / "bin"


def build(rea: Path, work: Path) -> Path:
    """Builds the example with a page for browsers, and lists its last tasks, of which half have a seed."""
    har = json.loads(EXAMPLE.read_text())
    first = har["log"]["entries"][0]
    origin = "/".join(first["request"]["url"].split("/")[:3])
    content = {"mimeType": "text/html", "text": (HERE / "console.html").read_text()}
    page = {"request": {"method": "GET", "url": origin + "/"}, "response": {"status": 200, "content": content}}
    har["log"]["entries"].insert(0, {"startedDateTime": first["startedDateTime"], **page})
    (work / "app.har").write_text(json.dumps(har))
    command = [str(rea), "environment-build", "app.har", "app", "--name", "app", "--pages", "--tasks", "50"]
    subprocess.run(command, cwd=work, check=True, stdout=subprocess.DEVNULL)
    listed = work / "app" / "tasks.jsonl"
    listed.write_text("".join(listed.read_text().splitlines(keepends=True)[-TASKS:]))
    return work / "app"


def play(stack: str, programs: Path, bundle: Path, variables: dict[str, str], *url: str) -> dict[str, float]:
    """Returns the scores of one run, by task."""
    with tempfile.TemporaryDirectory() as work:
        command = [programs / "python", HERE / f"with_{stack}.py", bundle, "idle" if url else "reference", *url]
        path = os.pathsep.join([str(programs), variables["PATH"]])
        done = subprocess.run(
            command, cwd=work, env={**variables, "PATH": path}, capture_output=True, timeout=900, check=False
        )
        if done.returncode != 0:
            sys.exit(f"{stack} failed:\n{(done.stdout[-3000:] + done.stderr[-5000:]).decode(errors='replace')}")
        scores: dict[str, float] = json.loads(Path(work, "scores.json").read_text())
        return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("stacks", nargs="*", metavar="STACK", help=f"of {', '.join(STACKS)}; by default all")
    parser.add_argument("--rea", type=Path, required=True)
    parser.add_argument("--installs", type=Path, required=True)
    args = parser.parse_args()
    if unknown := set(args.stacks) - set(STACKS):
        parser.error(f"there is no stack {', '.join(unknown)}")
    sys.path.insert(0, str(PACKAGE / "src"))
    from rea_env.client import TOKEN_VARIABLE, _start

    failed, token = False, secrets.token_urlsafe()
    with tempfile.TemporaryDirectory() as scratch:
        rea = Path(shutil.copy(args.rea, Path(scratch, "rea")))
        bundle = build(rea, Path(scratch))
        variables = {**os.environ, **QUIET, "PATH": os.pathsep.join([scratch, os.environ["PATH"]])}
        server, url = _start(str(rea), str(bundle), token)
        try:
            for stack in args.stacks or STACKS:
                programs, began = install(stack, args.installs.absolute()), time.monotonic()
                solved = play(stack, programs, bundle, variables)
                idled = play(stack, programs, bundle, {**variables, TOKEN_VARIABLE: token}, url)
                with urllib.request.urlopen(url + "/ready") as ready:
                    left = json.load(ready)["episodes"]
                ones, zeros = list(solved.values()).count(1), list(idled.values()).count(0)
                print(f"{stack}: the reference scores 1 on {ones} of {TASKS} tasks, and idling 0 on {zeros};", end=" ")
                print(f"{left} episodes are left ({time.monotonic() - began:.0f} s)", flush=True)
                failed |= (ones, zeros, left) != (TASKS, TASKS, 0)
        finally:
            server.terminate()
            server.wait()
    sys.exit(failed)


if __name__ == "__main__":
    main()
