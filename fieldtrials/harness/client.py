"""An HTTP client for loopback that describes each exchange as a HAR entry."""

import json
import time
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from http.client import HTTPConnection
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from .steps import Json, Step, walk

HOST = "127.0.0.1"


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: Json
    entry: Json

    def find(self, source: str) -> Json:
        """The value at a JSON pointer, or the path and query of the URL in a header; None if absent."""
        if source.startswith("/"):
            return dict(walk(self.body)).get(source)
        url = self.headers.get(source.lower())
        return url and urlsplit(url)._replace(scheme="", netloc="").geturl()


def named(pairs: Iterable[tuple[str, str]]) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in pairs]


def post_data(step: Step) -> Json:
    if step.is_form:
        text = urlencode(step.body, doseq=True)
        params = named(parse_qsl(text, keep_blank_values=True))
        return {"mimeType": "application/x-www-form-urlencoded", "text": text, "params": params}
    return {"mimeType": "application/json", "text": json.dumps(step.body, ensure_ascii=False, separators=(",", ":"))}


def send(port: int, step: Step, credentials: Mapping[str, str]) -> Reply:
    target = quote(step.path, safe="!$%&'()*+,/:;=?@[]")
    headers = {"Host": f"{HOST}:{port}", "User-Agent": "fieldtrials", "Accept": "*/*", "Accept-Encoding": "identity"}
    headers.update(credentials)
    data = None if step.body is None else post_data(step)
    payload = data["text"].encode() if data else b""
    if data:
        headers["Content-Type"] = data["mimeType"]
    if step.method != "GET":
        headers["Content-Length"] = str(len(payload))

    started, begun = datetime.now(UTC), time.perf_counter()
    with closing(HTTPConnection(HOST, port, timeout=120)) as connection:
        connection.request(step.method, target, payload or None, headers)
        sent = time.perf_counter()
        response = connection.getresponse()
        answered = time.perf_counter()
        raw = response.read()
        ended = time.perf_counter()
    spans = {"send": sent - begun, "wait": answered - sent, "receive": ended - answered}
    timings = {phase: round(seconds * 1000, 3) for phase, seconds in spans.items()}

    text = raw.decode()
    entry = {
        "startedDateTime": started.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "time": round(sum(timings.values()), 3),
        "request": {
            "method": step.method,
            "url": f"http://{HOST}:{port}{target}",
            "httpVersion": "HTTP/1.1",
            "cookies": [],
            "headers": named(headers.items()),
            "queryString": named(parse_qsl(urlsplit(target).query, keep_blank_values=True)),
            "headersSize": -1,
            "bodySize": len(payload),
            **({"postData": data} if data else {}),
        },
        "response": {
            "status": response.status,
            "statusText": response.reason,
            "httpVersion": "HTTP/1.1" if response.version == 11 else "HTTP/1.0",
            "cookies": [],
            "headers": named(response.getheaders()),
            "content": {"size": len(raw), "mimeType": response.getheader("Content-Type", "x-unknown"), "text": text},
            "redirectURL": response.getheader("Location", ""),
            "headersSize": -1,
            "bodySize": len(raw),
        },
        "cache": {},
        "timings": timings,
        "serverIPAddress": HOST,
    }
    try:
        body = json.loads(text)
    except ValueError:
        body = text
    return Reply(response.status, {name.lower(): value for name, value in response.getheaders()}, body, entry)


def archive(replies: Iterable[Reply]) -> Json:
    creator = {"name": "fieldtrials", "version": "1"}
    return {"log": {"version": "1.2", "creator": creator, "entries": [reply.entry for reply in replies]}}
