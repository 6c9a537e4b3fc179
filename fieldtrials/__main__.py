"""Installs applications, runs them on loopback, writes their fidelity cases and scores rea on them."""

import argparse
import subprocess
import sys
from pathlib import Path

from .harness.case import CaseError, Maker, make
from .harness.launch import NAMES, SCORER, running


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m fieldtrials", description=__doc__)
    parser.add_argument("app", choices=[*NAMES, "all"])
    parser.add_argument("--installs", type=Path, required=True, help="the folder that keeps installed applications")
    parser.add_argument("--cases", type=Path, required=True, help="the folder that keeps the cases")
    parser.add_argument("--score", metavar="REA", help="score this rea program, making only the cases that are absent")
    args = parser.parse_args()
    if args.score and not SCORER.exists():
        sys.exit(f"scoring needs {SCORER}, which is absent")

    names, failed = NAMES if args.app == "all" else [args.app], []
    for name in names:
        target = args.cases / name
        if not target.exists():
            try:
                with running(name, args.installs) as trial:
                    print(f"{name}: {make(Maker(trial), target)}", flush=True)
            except (CaseError, RuntimeError, OSError) as error:
                print(f"{name}: {error}", file=sys.stderr)
                failed.append(name)
        elif not args.score:
            sys.exit(f"{target} exists; remove it to make the case again")
    if args.score:
        cases = [args.cases / name for name in names]
        if subprocess.run([sys.executable, SCORER, "--rea", args.score, *cases], check=False).returncode:
            sys.exit("the scorer failed")
    if failed:
        sys.exit(f"no case was made for {', '.join(failed)}")


if __name__ == "__main__":
    main()
