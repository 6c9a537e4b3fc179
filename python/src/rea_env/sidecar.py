"""The server's container in a Harbor task: sidecar.py ENVIRONMENT TASK HOST PORT.

Harbor needs an address that is known beforehand, so this opens one episode and puts its tools at /mcp. POST /score
grades the first answer that it gets and repeats that result, so an agent that calls it gains nothing.
"""

import dataclasses
import functools
import http.client
import json
import signal
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from rea_env.client import Environment, Episode, Score

LARGEST_REQUEST = 4 << 20


class Rollout:
    def __init__(self, episode: Episode) -> None:
        self.episode, self.lock = episode, threading.Lock()
        self.result: Score | None = None

    def score(self, answer: str) -> Score:
        with self.lock:
            self.result = self.result or self.episode.score(answer)
            return self.result


class Handler(BaseHTTPRequestHandler):
    def __init__(self, rollout: Rollout, *args: object) -> None:
        self.rollout = rollout
        super().__init__(*args)  # type: ignore[arg-type]

    def answer(self, status: int, body: bytes, kind: str = "application/json") -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self) -> None:
        self.answer(200 if self.path == "/ready" else 405, b"{}")

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or int(length) > LARGEST_REQUEST:
            return self.answer(413, b'{"error": "send a Content-Length of at most 4 MiB"}')
        body = self.rfile.read(int(length))
        if self.path == "/score":
            result = self.rollout.score(body.decode(errors="replace"))
            return self.answer(200, json.dumps(dataclasses.asdict(result)).encode())
        if self.path != "/mcp":
            return self.answer(404, b'{"error": "the tools are at /mcp"}')
        address = urlsplit(self.rollout.episode.mcp_url)
        passed = {k: v for k, v in self.headers.items() if k.lower().startswith(("mcp-", "accept", "content-type"))}
        connection = http.client.HTTPConnection(address.netloc)
        try:
            connection.request("POST", address.path, body, passed)
            response = connection.getresponse()
            self.answer(response.status, response.read(), response.getheader("Content-Type", "application/json"))
        finally:
            connection.close()


def main(directory: str, task: str, host: str, port: str) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with Environment(directory) as environment:
        handler = functools.partial(Handler, Rollout(environment.episode(task)))
        with ThreadingHTTPServer((host, int(port)), handler) as server:
            print(server.server_port, flush=True)
            server.serve_forever()


if __name__ == "__main__":
    main(*sys.argv[1:])
