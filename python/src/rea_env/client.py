"""A client of rea's episodes. It needs only the standard library, since Harbor's containers get a copy of this file."""

import collections
import contextlib
import http.client
import json
import os
import secrets
import subprocess
import threading
import urllib.error
import urllib.request
import weakref
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

TOKEN_VARIABLE = "AGENTENV_CONTROL_TOKEN"
IMPOSSIBLE = "IMPOSSIBLE"  # the last line of a reply that gives a request up
_CHECK_ADDRESS = "Check that the address is that of a running `rea environment-serve`, and not its application port."

# A server is addressed directly, so its token reaches no proxy.
_opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class ReaError(RuntimeError):
    """The server could not be started or reached, or it refused a request."""


@dataclass(frozen=True)
class Task:
    name: str
    prompt: str
    kind: str
    level: int
    split: str


@dataclass(frozen=True)
class Score:
    score: int  # 0 or 1
    partial: float
    checks: list[dict[str, Any]]


def read_tasks(bundle: str | os.PathLike[str], split: str | None = None) -> list[Task]:
    """Reads the tasks of a bundle's directory, or of a copy of its tasks.jsonl."""
    path = Path(bundle) / "tasks.jsonl" if Path(bundle).is_dir() else Path(bundle)
    try:
        rows = [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line.strip()]
        tasks = [Task(row["name"], row["prompt"], row["kind"], row["level"], row["split"]) for row in rows]
    except (OSError, ValueError, KeyError, TypeError) as error:
        advice = "Build the bundle with --tasks, or run `rea environment-upgrade` on an older one."
        raise ReaError(f"{path} is not a list of tasks ({error}). {advice}") from None
    if chosen := [task for task in tasks if split in (None, task.split)]:
        return chosen
    raise ReaError(f'{path} has no tasks in the split {split!r}. Use "train" or "test", or build more tasks.')


def send(method: str, url: str, body: Any = None, token: str | None = None) -> Any:
    """Makes one request, and returns its JSON answer, or None if it has none."""
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    request = urllib.request.Request(url, None if body is None else json.dumps(body).encode(), headers, method=method)
    if token:
        request.add_unredirected_header("Authorization", f"Bearer {token}")
    try:
        with _opener.open(request, timeout=120) as response:
            return json.loads(response.read() or "null")
    except urllib.error.HTTPError as refusal:
        with refusal:
            said = refusal.read().decode(errors="replace")
        with contextlib.suppress(ValueError, KeyError, TypeError):
            error = json.loads(said)["error"]
            said = f"{error['message']}. {error['remediation']['action']}"
        raise ReaError(f"rea answered {refusal.code}: {said[:1000]}") from None
    except OSError as error:
        raise ReaError(f"rea cannot be reached ({error}). Check that its server is running.") from None
    except (http.client.HTTPException, ValueError) as error:
        raise ReaError(f"the answer cannot be read ({type(error).__name__}). {_CHECK_ADDRESS}") from None


@dataclass(frozen=True)
class Tools:
    """The MCP tools at an address, for a stack that has no client of its own."""

    url: str

    def _request(self, method: str, **params: Any) -> dict[str, Any]:
        reply = send("POST", self.url, {"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        if "error" in reply:  # such as an unknown tool, which is the agent's slip
            return {"content": [{"type": "text", "text": reply["error"]["message"]}], "isError": True}
        result: dict[str, Any] = reply["result"]
        return result

    def describe(self) -> list[dict[str, Any]]:
        return list(self._request("tools/list")["tools"])

    def call(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """Returns an MCP result, with `content` and perhaps `isError`."""
        return self._request("tools/call", name=name, arguments=arguments)


@dataclass(frozen=True)
class Episode:
    """One rollout's own state. Give the agent `mcp_url` or `page_url`, and nothing else."""

    id: str
    mcp_url: str
    page_url: str | None  # None unless the bundle holds pages
    _url: str
    _environment: "Environment" = field(repr=False)

    @property
    def tools(self) -> Tools:
        return Tools(self.mcp_url)

    def score(self, answer: str = "") -> Score:
        """Grades the state and the agent's last reply. It works once, and ends the episode's writes."""
        end = answer[-100_000:].encode(errors="replace").decode()  # only the last line counts
        result = send("POST", self._url + "/score", {"answer": end}, self._environment._token)
        return Score(result["score"], result["partial"], result["checks"])

    def close(self) -> None:
        if self._environment._open.pop(self.id, None):
            _delete(self._url, self._environment._token)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _delete(url: str, token: str | None) -> None:
    with contextlib.suppress(ReaError):  # it may have expired, or its server ended
        send("DELETE", url, token=token)


def _start(program: str, bundle: str, token: str) -> tuple[subprocess.Popen[str], str]:
    """Starts a server on loopback. Only the server's own environment has the token, so no agent inherits it."""
    command = [program, "environment-serve", bundle, "--host", "127.0.0.1", "--port", "0", "--episodes-only", "--json"]
    variables = {**os.environ, TOKEN_VARIABLE: token}
    try:
        server = subprocess.Popen(
            command, env=variables, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8"
        )
    except OSError as error:
        raise ReaError(f"{program} cannot be run ({error.strerror}). Install rea, or give its path.") from None
    assert server.stderr is not None
    try:
        for line in server.stderr:
            if '"transport":"streamable-http"' in line:
                threading.Thread(target=collections.deque, args=(server.stderr, 0), daemon=True).start()
                return server, json.loads(line)["url"].removesuffix("/mcp")
        raise ReaError(f"rea did not start: {server.communicate()[0].strip()}")
    except BaseException:
        server.kill()
        server.wait()
        raise


def _clean_up(server: subprocess.Popen[str] | None, episodes: dict[str, str], token: str | None, owner: int) -> None:
    if os.getpid() != owner:  # a forked worker ends nothing of its parent's
        return
    if server is not None:
        server.terminate()
        server.wait()
    while episodes and server is None:
        _delete(episodes.popitem()[1], token)


class Environment:
    """A server of a bundle's tasks: a new one, or with `url` one that is running.

    Closing it ends the episodes that are still open and the server that it started. So does the end of the program.
    """

    def __init__(
        self, bundle: str | os.PathLike[str], url: str | None = None, *, token: str | None = None, program: str = "rea"
    ) -> None:
        self.bundle, server = Path(bundle).absolute(), None
        if url is None:
            token = secrets.token_urlsafe()
            server, url = _start(program, str(self.bundle), token)
        elif not url.lower().startswith(("http://", "https://")):
            raise ReaError("the server's address has no scheme. Give one such as http://127.0.0.1:8765.")
        self.url, self._token = url.rstrip("/"), token or os.environ.get(TOKEN_VARIABLE)
        self._open: dict[str, str] = {}  # the address of each episode
        self._finalizer = weakref.finalize(self, _clean_up, server, self._open, self._token, os.getpid())

    def tasks(self, split: str | None = None) -> list[Task]:
        return read_tasks(self.bundle, split)

    def episode(self, task: Task | str) -> Episode:
        """Opens an episode in the task's starting state. Any number of threads may do so."""
        made = send("POST", self.url + "/episodes", {"task": getattr(task, "name", task)}, self._token)
        if not isinstance(made, dict) or "mcp_url" not in made:
            raise ReaError(f"the answer is no episode. {_CHECK_ADDRESS}")
        self._open[made["id"]] = made["url"]
        return Episode(made["id"], made["mcp_url"], made.get("page_url"), made["url"], self)

    def close(self) -> None:
        self._finalizer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
