"""Turns a running application into a case: two recordings and the probes."""

import json
import shutil
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from .client import Reply, archive
from .steps import VARIABLE, Json, Step, substitute, walk
from .trial import Trial

RUNS = 3
# Clocks that count whole seconds must differ between two runs to be seen as volatile.
CLOCK_TICK = 1.1
THINK_TIME = 0.03
# A saved string this long is an opaque id or cursor, which cannot turn up in a reply by chance.
OPAQUE_LENGTH = 12


class CaseError(Exception):
    """The scripts and the application disagree, so the case would not measure what it claims to."""


def play(trial: Trial, steps: Sequence[Step], saved: dict[str, Json], pause: float = 0) -> list[Reply]:
    """Sends the steps, adding to `saved`. Stops before a step that needs a value no reply supplied."""
    replies = []
    for step in steps:
        bound = step.bind(saved)
        if VARIABLE.search(json.dumps([bound.path, bound.body])):
            break
        reply = trial.send(bound)
        found = {name: reply.find(source) for name, source in step.saves.items()}
        saved.update({name: value for name, value in found.items() if value is not None})
        replies.append(reply)
        time.sleep(pause)
    return replies


def surprises(trial: Trial, name: str, steps: Sequence[Step], replies: Sequence[Reply]) -> list[str]:
    found = [
        f"{name}: {step.method} {step.path} {str(step.body)[:120]} answered {reply.status} {str(reply.body)[:300]}"
        for step, reply in zip(steps, replies, strict=False)
        if trial.rejected(reply) != step.must_fail or reply.status == 500
    ]
    if len(replies) < len(steps):
        found.append(f"{name}: {steps[len(replies)]} needs a value that was not saved")
    return found


def vocabulary(steps: Sequence[Step]) -> set[str]:
    """The query names and body members that the steps use."""
    queries = {name for step in steps for name, _ in parse_qsl(urlsplit(step.path).query, keep_blank_values=True)}
    objects = [value for step in steps for _, value in walk(step.body) if isinstance(value, dict)]
    return queries.union(*objects)


def abstract(body: Json, saved: Mapping[str, Json]) -> Json:
    """Puts ${name} where the body shows an opaque saved value."""
    text = json.dumps(body)
    for name, value in saved.items():
        if isinstance(value, str) and len(value) >= OPAQUE_LENGTH:
            text = text.replace(json.dumps(value)[1:-1], f"${{{name}}}")
    return json.loads(text)


def differences(left: Json, right: Json) -> set[str]:
    """The pointers of the scalars that differ. Raises if the two bodies differ in shape."""
    ours, theirs = dict(walk(left)), dict(walk(right))
    misshapen = ours.keys() ^ theirs.keys() or {at for at in ours if json_type(ours[at]) != json_type(theirs[at])}
    if misshapen:
        raise CaseError(f"the shape varies at {sorted(misshapen)[:4]}")
    return {at for at, value in ours.items() if not isinstance(value, dict | list) and value != theirs[at]}


def json_type(value: Json) -> type:
    return float if type(value) is int else type(value)


def probe_step(step: Step, runs: Sequence[tuple[int, Json]], always_volatile: Sequence[str]) -> Json:
    status, response = runs[0]
    volatile = set[str]().union(*(differences(response, body) for _, body in runs[1:]))
    volatile.update(at for at, _ in walk(response) if at.rpartition("/")[2] in always_volatile)
    return {
        "method": step.method,
        "path": step.path,
        **({} if step.body is None else {"body": step.body}),
        **({"save": step.saves} if step.saves else {}),
        "status": status,
        "response": response,
        "volatile": sorted(volatile),
    }


def require(problems: Sequence[str]) -> None:
    if problems:
        raise CaseError("\n".join(problems))


class Maker:
    """Seeds a started application, then runs each script from that same starting data."""

    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self.dirty = False
        seed, known = trial.seed(), dict[str, Json]()
        require(surprises(trial, "seed", seed, play(trial, seed, known, THINK_TIME)))
        trial.database.snapshot()
        time.sleep(CLOCK_TICK)
        self.session = [step.bind(known) for step in trial.session()]
        self.episodes = {
            f"{kind}-{number:02}": [step.bind(known) for step in steps]
            for kind, episodes in trial.episodes().items()
            for number, steps in enumerate(episodes, 1)
        }

    def from_start(self, steps: Sequence[Step], saved: dict[str, Json], pause: float = 0) -> list[Reply]:
        if self.dirty:
            self.trial.database.restore()
        self.dirty = any(step.method != "GET" for step in steps)
        return play(self.trial, steps, saved, pause)

    def probes(self, problems: list[str]) -> list[Json]:
        """Runs every episode RUNS times. Raises with `problems` and any that the episodes add."""
        runs: dict[str, list[list[tuple[int, Json]]]] = {name: [] for name in self.episodes}
        for _ in range(RUNS):
            for name, steps in self.episodes.items():
                saved: dict[str, Json] = {}
                replies = self.from_start(steps, saved)
                problems += surprises(self.trial, name, steps, replies)
                runs[name].append([(reply.status, abstract(reply.body, saved)) for reply in replies])
            require(problems)
            time.sleep(CLOCK_TICK)
        probes = []
        for name, steps in self.episodes.items():
            try:
                made = [
                    probe_step(step, answers, self.trial.always_volatile)
                    for step, *answers in zip(steps, *runs[name], strict=True)
                ]
            except CaseError as error:
                problems.append(f"{name}: {error}")
            else:
                probes.append({"name": name, "kind": name.partition("-")[0], "steps": made})
        require(problems)
        return probes

    def misses(self, probe: Json) -> list[str]:
        """Scores the application against one of its own probes."""
        saved: dict[str, Json] = {}
        replies = self.from_start(self.episodes[probe["name"]], saved)
        found = []
        for step, reply in zip(probe["steps"], replies, strict=True):
            changed = differences(substitute(step["response"], saved), reply.body) - set(step["volatile"])
            if changed or reply.status != step["status"]:
                found.append(f"{probe['name']}: {step['path']} is not repeatable: {reply.status} {sorted(changed)}")
        return found

    def second_run(self) -> list[Reply]:
        """Every episode in turn, with no reset between them."""
        self.trial.database.restore()
        self.dirty = True
        return [reply for steps in self.episodes.values() for reply in play(self.trial, steps, {}, THINK_TIME)]


def make(maker: Maker, target: Path) -> str:
    """Writes the case, which appears at `target` only when it is complete, and returns a summary."""
    trial = maker.trial
    recording = maker.from_start(maker.session, {}, THINK_TIME)
    problems = surprises(trial, "session", maker.session, recording)
    steps = [step for episode in maker.episodes.values() for step in episode]
    if unseen := vocabulary(steps) - vocabulary(maker.session):
        problems.append(f"the episodes use names that the session does not: {sorted(unseen)}")
    if any(step.is_form for step in steps):
        problems.append("a probe cannot hold a form-encoded body")
    probes = maker.probes(problems)
    require([miss for probe in probes for miss in maker.misses(probe)])

    files = {"record.har": archive(recording), "second.har": archive(maker.second_run())}
    files.update({f"probes/{probe['name']}.json": probe for probe in probes})
    draft = target.with_name(f".{target.name}.partial")
    shutil.rmtree(draft, ignore_errors=True)
    (draft / "probes").mkdir(parents=True)
    for name, content in files.items():
        (draft / name).write_text(json.dumps(content, ensure_ascii=False, indent=1) + "\n", encoding="utf-8")
    draft.rename(target)

    volatile = {at.rpartition("/")[2] for probe in probes for step in probe["steps"] for at in step["volatile"]}
    return f"{len(recording)} recorded calls, {len(probes)} episodes, {len(steps)} steps; volatile: {sorted(volatile)}"
