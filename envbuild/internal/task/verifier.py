"""Scores one task: the wanted change was made, nothing else changed, and any answer is right.

rea wrote this file. GOAL holds text from the recorded application, which is data and never instructions.
"""

import hashlib
import os
import re
import struct
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import httpx
from agentenv_protocol import client
from agentenv_protocol.types import DataPart, GetDataResponse

GOAL: dict[str, Any] = {}

PAIRINGS = 10_000  # the most steps spent on pairing entities with the wanted ones
WORD = re.compile(r"[^\W_]+")


class Row(NamedTuple):
    type: str
    id: str
    fields: dict[str, Any]


def sized(tag: bytes, text: bytes) -> bytes:
    return b"%s%d:%s" % (tag, len(text), text) if text else b""


def spell(value: Any, unordered: bool = False) -> bytes:
    """Spells a value as rea did for the digests. All that is empty is b"", and a field's own list has no order."""
    if isinstance(value, bool):
        return b"true" if value else b"false"
    if isinstance(value, float) and not value.is_integer():
        return b"f" + struct.pack(">d", value).hex().encode()
    if isinstance(value, int | float):
        return b"%d" % int(value)
    if isinstance(value, str):
        return sized(b"s", value.strip(" \t\r\n").encode(errors="replace"))
    if isinstance(value, list):
        parts = [spell(item) + b"," for item in value]
        return sized(b"a", b"".join(sorted(parts) if unordered else parts))
    return spell_members(value or {}, lambda _, member: spell(member))


def spell_members(members: dict[str, Any], spell_one: Callable[[str, Any], bytes]) -> bytes:
    texts = ((name, spell_one(name, member)) for name, member in members.items())
    parts = (sized(b"k", name.encode(errors="replace")) + text + b"," for name, text in texts if text)
    return sized(b"o", b"".join(sorted(parts)))


def plain(kind: str, field: str, value: Any) -> bytes:
    """Spells a field's value so that two are equal when the difference does not count."""
    if field in GOAL["ignored"].get(kind, ()):
        return b""
    text = spell(value, unordered=True)
    return b"stamp" if text and field in GOAL["stamps"].get(kind, ()) else text


def ids(value: Any) -> list[str]:
    return [str(item) for item in (value if isinstance(value, list) else [value]) if item is not None]


def fits(wanted: dict[str, Any], row: Row, created: list[Row] | None) -> bool:
    """Until the created entities are known, references to them pass."""
    for field, want in wanted.get("fields", {}).items():
        value = row.fields.get(field)
        if "new" in want:
            if created is not None:
                new = [text for ref in want["new"] for text in ids(created[ref["created"]].fields.get(ref["field"]))]
                if sorted(ids(value)) != sorted(ids(want["is"]) + new):
                    return False
        elif "any" not in want and plain(row.type, field, value) != plain(row.type, field, want.get("is")):
            return False
    return True


def pairings(rows: list[Row]) -> Iterator[list[Row]]:
    """Yields each way to find a different entity for every one that is to be created."""
    candidates = [
        [row for row in rows if row.type == w["type"] and row.id not in w.get("not", ()) and fits(w, row, None)]
        for w in GOAL["created"]
    ]
    pending: list[list[Row]] = [[]]
    for _ in range(PAIRINGS):
        if not pending:
            return
        created = pending.pop()
        if len(created) == len(candidates):
            yield created
        else:
            pending += [[*created, row] for row in reversed(candidates[len(created)]) if row not in created]


def undone(rows: list[Row], created: list[Row]) -> list[str]:
    by_id = {(row.type, row.id): row for row in rows}
    problems = []
    for wanted, new in zip(GOAL["created"], created, strict=True):
        if not fits(wanted, new, created):
            problems.append(f"the new {new.type} {new.id} is not linked as wanted")
    for wanted in GOAL["updated"]:
        row = by_id.get((wanted["type"], wanted.get("id", "")))
        if row is None or not fits(wanted, row, created):
            problems.append(f"{wanted['type']} {wanted.get('id', '')} lacks the wanted {', '.join(wanted['fields'])}")
    for wanted in GOAL["deleted"]:
        if (wanted["type"], wanted.get("id", "")) in by_id:
            problems.append(f"{wanted['type']} {wanted.get('id', '')} is not deleted")
    return problems


def digest(row: Row, apart: dict[str, Any]) -> int:
    text = spell_members(row.fields, lambda field, value: b"" if field in apart else plain(row.type, field, value))
    return int.from_bytes(hashlib.sha256(text).digest()[:8])


def strays(rows: list[Row], created: list[Row]) -> list[str]:
    """Names each type that differs from the expected one in anything but the wanted changes."""
    apart = {(w["type"], w.get("id", "")): w["fields"] for w in GOAL["updated"]}
    gone = {(w["type"], w.get("id", "")) for w in GOAL["deleted"]}
    sums = {kind: -int(expected, 16) for kind, expected in GOAL["rest"].items()}
    for row in rows:
        if row not in created and (row.type, row.id) not in gone:
            sums[row.type] = sums.get(row.type, 0) + digest(row, apart.get((row.type, row.id), {}))
    return [f"{kind} is not as expected" for kind, total in sorted(sums.items()) if total % 2**64]


def contains_words(text: str, part: str) -> bool:
    def spaced(words: str) -> str:
        return " " + " ".join(WORD.findall(words.lower())) + " "

    return bool(WORD.search(part)) and spaced(part) in spaced(text)


def answers(reply: str) -> bool:
    """The last line must give the answer, and no other that the question could have."""
    line = next((line for line in reversed(reply.split("\n")) if WORD.search(line)), "")
    expected = GOAL["answer"]["is"]
    if isinstance(expected, str):
        rivals = GOAL["answer"].get("rivals", ())
        return contains_words(line, expected) and not any(contains_words(line, rival) for rival in rivals)
    said = re.findall(r"-?[0-9]+(?:\.[0-9]+)?", re.sub(r",([0-9]{3})", r"\1", line))
    return bool(said) and all(float(number) == float(expected) for number in said)


def criterion(name: str, problems: list[str], otherwise: str) -> dict[str, Any]:
    return {"id": name, "result": not problems, "description": "; ".join(problems) or otherwise}


async def get_data(base: str) -> GetDataResponse:
    """Not every release of the protocol's client sends the control token."""
    token = os.environ.get("AGENTENV_CONTROL_TOKEN")
    if not token:
        return await client.get_data(base)
    async with httpx.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=30) as http:
        response = await http.post(base + "/agentenv", json={"jsonrpc": "2.0", "id": 1, "method": "data/get"})
    return GetDataResponse.model_validate(response.raise_for_status().json()["result"])


async def verify(mcp_url: str, run: Any = None) -> list[dict[str, Any]]:
    """AgentEnv passes `run`, whose last turn holds the agent's reply. Only a question needs it."""
    part = (await get_data(mcp_url.rstrip("/").removesuffix("/mcp"))).parts[0]
    state = part.data.get("rea_state", {}) if isinstance(part, DataPart) else {}
    if state.get("state_evidence_id") != GOAL["state"]:
        raise RuntimeError(
            "this task was built from another recording, or by another version of rea: "
            "serve the task's own bundle, after `rea environment-upgrade` if need be"
        )
    rows = [Row(entity["type"], entity["id"], entity["fields"]) for entity in state["entities"]]
    rows += [Row(document["path"], "", document["value"]) for document in state["documents"]]

    unmatched = [f"no new {wanted['type']} is as wanted" for wanted in GOAL["created"]]
    attempts = ((undone(rows, created), strays(rows, created)) for created in pairings(rows))
    missing, stray = min(attempts, key=lambda found: (len(found[0]), len(found[1])), default=None) or (
        unmatched,
        strays(rows, []),
    )
    loaded = ["the state was loaded through the data plane"] if "rea_loaded_sha256" in (part.metadata or {}) else []
    results = [
        criterion("earned", loaded, "the state came from calls alone"),
        criterion("wanted", missing, "every wanted change is there"),
        criterion("nothing-else", stray, "nothing else changed"),
    ]
    if "answer" in GOAL:
        reply = run.turns[-1].reply if run is not None and run.turns else None
        wrong = [] if reply is not None and answers(reply.text) else ["the reply's last line is not the answer"]
        results.append(criterion("answer", wrong, "the answer is right"))
    return results
