"""Measures `rea explore`: runs it on a real application, builds from what it saw, and scores the copy on the probes."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from .harness.case import THINK_TIME, Maker, make, play
from .harness.client import HOST, Reply, archive
from .harness.launch import NAMES, SCORER, running
from .harness.steps import Json, walk


@dataclass
class Measure:
    """One running application, with its case in `folder`."""

    rea: str
    maker: Maker
    folder: Path

    def run(self, *arguments: str | Path) -> Json:
        values = {f"TRIAL_HEADER_{n}": value for n, value in enumerate(self.maker.trial.credentials.values())}
        command = [self.rea, *arguments, "--json"]
        done = subprocess.run(command, capture_output=True, text=True, env={**os.environ, **values}, check=False)
        if done.returncode:
            raise RuntimeError(f"rea {arguments[0]} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        return json.loads(done.stdout)

    def score(self, recording: Path) -> tuple[float, float]:
        """Builds a bundle beside the recording, and returns its percent of faithful and of wrong steps."""
        bundle = recording.with_suffix(".bundle")
        shutil.rmtree(bundle, ignore_errors=True)
        self.run("environment-build", recording, bundle, "--name", "case")
        command: list[str | Path] = [sys.executable, SCORER, "-v", "--rea", self.rea, "--bundle", bundle, self.folder]
        said = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        recording.with_suffix(".misses").write_text(said)
        faithful, wrong = re.findall(r"^all +faithful +([\d.]+)%.*wrong +([\d.]+)%", said, re.MULTILINE)[0]
        return float(faithful), float(wrong)

    def record_thinly(self) -> Path:
        """Records the first call of the session that succeeds for each of the tools that the whole session gives."""
        manifest = json.loads((self.folder / "record.bundle/envs/case/manifest.json").read_text())
        tools = {n: tool["name"] for tool in manifest["normalized_result"]["tools"] for n in tool["record_ordinals"]}
        self.maker.trial.database.restore()
        saved: dict[str, Json] = {}
        kept: dict[str, Reply] = {}
        for n, step in enumerate(self.maker.session):
            if not step.must_fail and n in tools and tools[n] not in kept:
                for reply in play(self.maker.trial, [step], saved, THINK_TIME):
                    if not self.maker.trial.rejected(reply):
                        kept[tools[n]] = reply
        thin = self.folder / "thin.har"
        thin.write_text(json.dumps(archive(kept.values())))
        return thin

    def existing_rows(self) -> dict[str, Json]:
        """Every scalar in the answers to the reads that open the session."""
        steps = takewhile(lambda step: step.method == "GET" or "/filter" in step.path, self.maker.session)
        replies = play(self.maker.trial, list(steps), {})
        return {
            f"{n} {at}": value
            for n, reply in enumerate(replies)
            for at, value in walk(reply.body)
            if not isinstance(value, dict | list)
        }

    def explore(self, name: str, address: str, source: Sequence[str | Path]) -> dict[str, Json]:
        """Explores from the starting data, and scores the result."""
        self.maker.trial.database.restore()
        output = self.folder / f"{name}.json"
        output.unlink(missing_ok=True)
        headers = [f"--header-env={name}=TRIAL_HEADER_{n}" for n, name in enumerate(self.maker.trial.credentials)]
        before, began = self.existing_rows(), time.monotonic()
        report = self.run("explore", address, *source, *headers, "--disposable", "--output", output)
        seconds, after = time.monotonic() - began, self.existing_rows()
        output.with_suffix(".report").write_text(json.dumps(report, indent=1))
        faithful, wrong = self.score(output)
        changed = {at.rpartition("/")[2] for at in before.keys() | after.keys() if before.get(at) != after.get(at)}
        return {
            "faithful": faithful,
            "wrong": wrong,
            "requests": report["requests"],
            "seconds": round(seconds),
            "left": len(report.get("left", [])),
            "changed": sorted(changed - set(self.maker.trial.always_volatile)),
            "predicted": report.get("final"),
        }

    def from_thin(self) -> dict[str, Json]:
        expert = self.score(self.folder / "record.har")
        thin = self.record_thinly()
        explored = self.explore("explored", f"http://{HOST}:{self.maker.trial.port}", ["--from", thin])
        return {"expert": expert, "thin": self.score(thin), **explored}

    def from_whole(self) -> dict[str, Json]:
        recording = self.folder / "record.har"
        explored = self.explore("whole", f"http://{HOST}:{self.maker.trial.port}", ["--from", recording])
        return {"expert": self.score(recording), **explored}

    def from_description(self) -> dict[str, Json]:
        origin, trial = f"http://{HOST}:{self.maker.trial.port}", self.maker.trial
        return self.explore("described", origin + trial.api_root, ["--openapi", origin + trial.openapi])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m fieldtrials.explore", description=__doc__)
    parser.add_argument("apps", nargs="+", choices=NAMES)
    parser.add_argument("--rea", required=True, help="the rea program")
    parser.add_argument("--installs", type=Path, required=True, help="the folder that keeps installed applications")
    parser.add_argument("--work", type=Path, required=True, help="a folder for the cases, recordings and bundles")
    parser.add_argument("--whole", action="store_true", help="explore from the whole recording instead")
    parser.add_argument("--min", type=float, default=0, help="fail below this percent of faithful steps")
    parser.add_argument("--unchanged", action="store_true", help="fail if a row is left, or an existing one differs")
    args = parser.parse_args()
    failed = False
    for name in args.apps:
        folder = args.work / name
        shutil.rmtree(folder, ignore_errors=True)
        with running(name, args.installs) as trial:
            measure = Measure(args.rea, Maker(trial), folder)
            make(measure.maker, folder)
            results = (
                {"from its recording": measure.from_whole()}
                if args.whole
                else {"from a thin recording": measure.from_thin()}
            )
            if trial.openapi and not args.whole:
                results["from its description"] = measure.from_description()
        for source, result in results.items():
            print(name, source, json.dumps(result), flush=True)
            failed |= result["faithful"] < args.min or args.unchanged and bool(result["left"] or result["changed"])
    sys.exit(failed)


if __name__ == "__main__":
    main()
