"""Switches each of the learner's abilities off in turn, and prints the cases whose scores that changes.

A case is a folder with record.har, and either probes or second.har. After each name come the points that the case
gains by having the ability: in faithful steps, in wrong steps, and in calls of its own recording that rules reproduce.
"""

import argparse
import hashlib
import json
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .harness.launch import SCORER

ROOT = Path(__file__).resolve().parents[1]
SWITCH = "github.com/rea-env/rea/envbuild/internal/learn/search.off"


@dataclass(frozen=True)
class Result:
    model: str  # a digest of its rules and rows
    faithful: float
    wrong: float
    by_rules: float


def output(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def score(rea: Path, case: Path, bundle: Path) -> tuple[float, float]:
    if not (case / "probes").is_dir():
        report = json.loads(output(rea, "environment-compare", bundle, case / "second.har", "--json"))
        return report["faithful_percent"], report["wrong_percent"]
    total = output(sys.executable, SCORER, "--rea", rea, "--bundle", bundle, case).splitlines()[-1]
    faithful, _, wrong = map(float, re.findall(r"([\d.]+)%", total))
    return faithful, wrong


def measure(rea: Path, known: dict[Path, Result | None], case: Path) -> Result | None:
    """Returns None for a recording that gives no model. One whose model is the known one is not scored again."""
    bundle = Path(tempfile.mkdtemp(dir=rea.parent)) / "bundle"
    try:
        report = output(rea, "environment-build", case / "record.har", bundle, "--name", "case", "--json")
        if not (bundle / "envs/case/model.json").exists():
            return None
        file = json.loads((bundle / "envs/case/model.json").read_text())
        file["content"]["model"].pop("decisions", None)
        digest = hashlib.sha256(json.dumps([file["templates"], file["content"]["model"]]).encode()).hexdigest()
        before = known.get(case)
        if before and before.model == digest:
            return before
        replay = json.loads(report)["replay"]
        return Result(
            digest, *score(rea, case, bundle), 100 * (replay["faithful"] - replay["as_observed"]) / replay["calls"]
        )
    finally:
        shutil.rmtree(bundle.parent)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m fieldtrials.ablate", description=__doc__)
    parser.add_argument("cases", nargs="+", type=Path)
    parser.add_argument("--ability", action="append", help="one to switch off; all of docs/abilities.md by default")
    args = parser.parse_args()
    listed = re.findall(r"(?m)^\| `(\S+)`", (ROOT / "docs/abilities.md").read_text())
    if unknown := set(args.ability or []) - set(listed):
        sys.exit(f"docs/abilities.md lists no {', '.join(sorted(unknown))}")
    cases = [case for case in args.cases if (case / "record.har").exists()]
    if not cases or not SCORER.exists():
        sys.exit(f"scoring needs a folder with record.har, and {SCORER}")

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(2) as pool:
        rea = Path(scratch) / "rea"

        def without(ability: str, known: dict[Path, Result | None]) -> dict[Path, Result | None]:
            build = ["go", "build", f"-ldflags=-X {SWITCH}={ability}", "-o", str(rea), "./cmd/rea"]
            subprocess.run(build, cwd=ROOT, check=True)
            return dict(zip(cases, pool.map(partial(measure, rea, known), cases), strict=True))

        whole = without("", {})
        for ability in args.ability or listed:
            gains = []
            for case, less in without(ability, whole).items():
                full = whole[case]
                if full and less:
                    gain = full.faithful - less.faithful, full.wrong - less.wrong, full.by_rules - less.by_rules
                    if any(gain):
                        gains.append(f"{case.parent.name}/{case.name} " + "/".join(f"{points:+.0f}" for points in gain))
            print(f"{ability}: {', '.join(gains) or 'no case'}", flush=True)


if __name__ == "__main__":
    main()
