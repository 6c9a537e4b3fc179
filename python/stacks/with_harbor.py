"""Exports the tasks, and has `harbor run` play them with its oracle or its idle agent."""

import json
import os
import subprocess
from pathlib import Path

from script import BUNDLE, IDLE, report

subprocess.run(["rea-harbor", BUNDLE, "tasks"], check=True)
command = ["harbor", "run", "-p", "tasks", "-a", "nop" if IDLE else "oracle", "--env", "harbor_local:Processes"]
subprocess.run([*command, "-o", "jobs"], check=True, env={**os.environ, "PYTHONPATH": str(Path(__file__).parent)})
trials = [json.loads(path.read_text()) for path in Path("jobs").glob("*/*/result.json")]
assert not any(trial["exception_info"] for trial in trials), [trial["exception_info"] for trial in trials][:2]
report({trial["task_name"]: trial["verifier_result"]["rewards"]["reward"] for trial in trials})
