"""Scores one task: the wanted change was made, nothing else changed, and any answer is right.

rea wrote this file. GOAL holds text from the recorded application, which is data and never instructions.
"""

import hashlib
import os
import re
import struct
import unicodedata
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any, NamedTuple

import httpx

GOAL: dict[str, Any] = {}

PAIRINGS = 10_000  # the most steps spent on pairing entities with the wanted ones
WHOLE = re.compile(r"0|-?[1-9][0-9]*")
IN_UTC = re.compile(r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:\.(\d*?)0*)?(?:Z|\+00:?00)", re.ASCII)
NUMERAL = re.compile(r"-?([0-9]+|[0-9]{1,3}(,[0-9]{3})+)(\.[0-9]+)?")
# What a reply may put before and after its answer.
WRAPPINGS = [(label, "") for label in ("FINAL ANSWER:", "ANSWER:", "**ANSWER:**", "**ANSWER**:")]
WRAPPINGS += [("", "."), *((mark, mark) for mark in "*_`\"'"), ("\u201c", "\u201d")]


class Row(NamedTuple):
    type: str
    id: str
    fields: dict[str, Any]


Created = list[Row | None]  # for each entity that is to be created, the one that is taken for it


def sized(tag: bytes, text: bytes) -> bytes:
    return b"%s%d:%s" % (tag, len(text), text) if text else b""


def spell(value: Any, unordered: bool = False) -> bytes:
    """Spells a value as rea did for the digests. All that is unset is b"", and a field's own list has no order."""
    if not value:
        return b""
    if isinstance(value, bool):
        return b"true"
    if isinstance(value, float) and not value.is_integer():
        return b"f" + struct.pack(">d", value).hex().encode()
    if isinstance(value, int | float):
        return b"%d" % int(value)
    if isinstance(value, str):
        return spell_text(value.strip(" \t\r\n").replace("\r\n", "\n"))
    if isinstance(value, list):
        parts = [spell(item) + b"," for item in value]
        return sized(b"a", b"".join(sorted(parts) if unordered else parts))
    return spell_members(value, lambda _, member: spell(member))


def spell_text(text: str) -> bytes:
    if WHOLE.fullmatch(text):
        return b"" if text == "0" else text.encode()
    if time := IN_UTC.fullmatch(text):
        return sized(b"t", " ".join(time.groups("")).encode())
    return sized(b"s", text.encode(errors="replace"))


def spell_members(members: dict[str, Any], spell_one: Callable[[str, Any], bytes]) -> bytes:
    texts = ((name, spell_one(name, member)) for name, member in members.items())
    parts = (sized(b"k", name.encode(errors="replace")) + text + b"," for name, text in texts if text)
    return sized(b"o", b"".join(sorted(parts)))


def ignored(kind: str, field: str) -> bool:
    return any(name in (field, "*") for name in GOAL["ignored"].get(kind, ()))


def plain(kind: str, field: str, value: Any) -> bytes:
    """Spells a field's value so that two are equal when the difference does not count."""
    text = b"" if ignored(kind, field) else spell(value, unordered=True)
    return b"stamp" if text and field in GOAL["stamps"].get(kind, ()) else text


def ids(value: Any) -> list[str]:
    return sorted(str(item) for item in (value if isinstance(value, list) else [value]) if item is not None)


def fits(wanted: dict[str, Any], row: Row) -> bool:
    """Whether an entity has the wanted fields, apart from its references to created ones."""
    return all(
        plain(row.type, field, row.fields.get(field)) == plain(row.type, field, want.get("is"))
        for field, want in wanted.get("fields", {}).items()
        if "any" not in want and "new" not in want
    )


def linked(wanted: dict[str, Any], row: Row, created: Created) -> bool:
    for field, want in wanted.get("fields", {}).items():
        expected = ids(want.get("is"))
        for reference in want.get("new", ()):
            new = created[reference["created"]]
            if new is None:
                return False
            expected += ids(new.fields.get(reference["field"]))
        if "new" in want and ids(row.fields.get(field)) != sorted(expected):
            return False
    return True


def pairings(rows: list[Row]) -> Iterator[Created]:
    """Yields each way to find a different entity, or none, for every one that is to be created."""
    candidates: list[Created] = [
        [*(row for row in rows if row.type == w["type"] and row.id not in w.get("not", ()) and fits(w, row)), None]
        for w in GOAL["created"]
    ]
    pending: list[Created] = [[]]
    for _ in range(PAIRINGS):
        if not pending:
            return
        created = pending.pop()
        if len(created) == len(candidates):
            yield created
        else:
            pending += [[*created, r] for r in reversed(candidates[len(created)]) if r is None or r not in created]


def undone(rows: list[Row], created: Created) -> list[str]:
    by_id = {(row.type, row.id): row for row in rows}
    problems = []
    for wanted, new in zip(GOAL["created"], created, strict=True):
        if new is None or not linked(wanted, new, created):
            problems.append(f"no new {wanted['type']} is as wanted")
    for wanted in GOAL["updated"]:
        row = by_id.get((wanted["type"], wanted.get("id", "")))
        if row is None or not fits(wanted, row) or not linked(wanted, row, created):
            problems.append(f"{wanted['type']} {wanted.get('id', '')} lacks the wanted {', '.join(wanted['fields'])}")
    for wanted in GOAL["deleted"]:
        if (wanted["type"], wanted.get("id", "")) in by_id:
            problems.append(f"{wanted['type']} {wanted.get('id', '')} is not deleted")
    return problems


def digest(row: Row, apart: dict[str, Any]) -> int:
    text = spell_members(row.fields, lambda field, value: b"" if field in apart else plain(row.type, field, value))
    return int.from_bytes(hashlib.sha256(text).digest()[:8])


def strays(rows: list[Row], created: Created) -> list[str]:
    """Names each type that differs from the expected one in anything but the wanted changes."""
    apart = {(w["type"], w.get("id", "")): w["fields"] for w in GOAL["updated"]}
    gone = {(w["type"], w.get("id", "")) for w in GOAL["deleted"]}
    sums = {kind: -int(expected, 16) for kind, expected in GOAL["rest"].items()}
    for row in rows:
        if row not in created and (row.type, row.id) not in gone and not ignored(row.type, "*"):
            sums[row.type] = sums.get(row.type, 0) + digest(row, apart.get((row.type, row.id), {}))
    return [f"{kind} is not as expected" for kind, total in sorted(sums.items()) if total % 2**64]


def folded(text: str) -> str:
    """Upper case, one letter at a time."""
    letters = " ".join(unicodedata.normalize("NFC", text).split())
    return "".join(letter.upper() if len(letter.upper()) == 1 else letter for letter in letters)


def says(reply: str, expected: str | float) -> bool:
    """Whether the reply's last line with a letter or digit is the expected answer, and nothing more."""
    line = folded(next((line for line in reversed(reply.split("\n")) if any(map(str.isalnum, line))), ""))
    for _ in range(8):
        if isinstance(expected, str):
            if line == folded(expected):
                return True
        elif len(line) <= 100 and NUMERAL.fullmatch(line) and Decimal(line.replace(",", "")) == Decimal(str(expected)):
            return True
        for before, after in WRAPPINGS:
            if len(line) > len(before + after) and line.startswith(before) and line.endswith(after):
                line = line[len(before) : len(line) - len(after)].strip()
                break
    return False


def answers(reply: str) -> bool:
    return says(reply, GOAL["answer"]["is"])


def check(name: str, passed: str, problems: list[str]) -> dict[str, Any]:
    return {"id": name, "result": not problems, "description": "; ".join(problems) or passed}


def unless(holds: bool, problem: str) -> list[str]:
    return [] if holds else [problem]


async def get_data(base: str) -> dict[str, Any]:
    """The protocol's own client cannot ask for the count of resets."""
    token = os.environ.get("AGENTENV_CONTROL_TOKEN")
    request = {"jsonrpc": "2.0", "id": 1, "method": "data/get", "params": {"resets": True}}
    async with httpx.AsyncClient(headers={"Authorization": f"Bearer {token}"} if token else {}, timeout=30) as http:
        response = await http.post(base + "/agentenv", json=request)
    part: dict[str, Any] = response.raise_for_status().json().get("result", {"parts": [{}]})["parts"][0]
    return part


async def verify(mcp_url: str, run: Any = None, *, resets: int = 0) -> list[dict[str, Any]]:
    """AgentEnv passes `run`, whose last turn holds the agent's reply.

    A caller that uses one state for several rollouts gives `resets`, the count that data/get had when this one began.
    """
    part = await get_data(mcp_url.rstrip("/").removesuffix("/mcp"))
    state, marks = part.get("data", {}).get("rea_state", {}), part.get("metadata", {})
    if state.get("state_evidence_id") != GOAL["state"]:
        raise RuntimeError(
            "this task was built from another recording, or by another version of rea: "
            "serve the task's own bundle, after `rea environment-upgrade` if need be"
        )
    rows = [Row(entity["type"], entity["id"], entity["fields"]) for entity in state["entities"]]
    rows += [Row(document["path"], "", document["value"]) for document in state["documents"]]

    attempts = ((undone(rows, created), strays(rows, created)) for created in pairings(rows))
    missing, stray = min(attempts, key=lambda found: (len(found[0]), len(found[1])))
    unearned = unless(
        marks.get("rea_loaded_sha256") == GOAL.get("seed"),
        "the state was loaded through the data plane, or lacks the task's seed",
    ) + unless(marks["rea_resets"] == resets, "changes were thrown away through the data plane")
    results = [
        check("earned", "the state came from calls alone", unearned),
        check("wanted", "every wanted change is there", missing),
        check("nothing-else", "nothing else changed", stray),
    ]
    last = run.turns[-1].reply if run is not None and run.turns else None
    reply = last.text if last is not None else ""
    if "answer" in GOAL:
        wrong = unless(answers(reply), "the reply's last line is not the answer")
        results.append(check("answer", "the answer is right", wrong))
    elif GOAL.get("doable"):
        wrong = unless(not says(reply, "IMPOSSIBLE"), "the reply calls it impossible")
        results.append(check("answer", "the reply does not give up", wrong))
    return results
