"""Finds generated tasks that a front end's vocabulary can do, and the rows to do them on."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..harness.steps import Json, walk
from .frontend import Act, FrontEnd


@dataclass(frozen=True)
class Clicking:
    task: str
    tool: str
    right: Sequence[Act]
    wrong: Sequence[Act]


def key(row: Json) -> Json:
    return row.get("id") or row.get("experiment_id") or row.get("name")


def clickings(front: FrontEnd, bundle: Path, bodies: Sequence[Json]) -> Iterator[Clicking]:
    """Yields the tasks that start from the recorded data and take one write. `bodies` are lists of that data."""
    lists = [value for _, value in walk(list(bodies)) if isinstance(value, list) and value not in ([], list(bodies))]
    tables = [rows for rows in lists if all(isinstance(row, dict) and key(row) for row in rows)]
    for file in sorted((bundle / "proofs").iterdir()):
        proof = json.loads(file.read_text())
        writes = [call for call in proof["trials"][0]["calls"] if not front.only_reads(call["tool"])]
        if proof.get("start") or len(writes) != 1:
            continue
        tool, arguments = writes[0]["tool"], writes[0]["arguments"]
        body = arguments.get("body", {})
        named = [value for name, value in arguments.items() if name != "body"] or list(body.values())
        for rows in tables:
            if target := next((row for row in rows if key(row) in named), None):
                # A reference call may send the rest of the row again, as a form does.
                body = {name: value for name, value in body.items() if str(target.get(name)) != str(value)}
                other = next(row for row in reversed(rows) if row is not target and key(row) != "0")
                if (right := front.do(tool, body, target)) and (wrong := front.do(tool, body, other)):
                    yield Clicking(file.stem, tool, right, wrong)
