"""What the scripted agents do. Each with_*.py is run as: BUNDLE reference, or BUNDLE idle URL."""

import json
import sys
from pathlib import Path
from typing import Any

BUNDLE, IDLE = Path(sys.argv[1]), sys.argv[2] == "idle"
URL = sys.argv[3] if IDLE else None
PROOFS = [json.loads(path.read_text()) for path in (BUNDLE / "proofs").iterdir()]


def plan(prompt: str) -> tuple[list[dict[str, Any]], str]:
    """Returns the calls to make for a prompt, and the reply."""
    reference = next(proof for proof in PROOFS if proof["prompt"] in prompt)["trials"][0]
    return ([], "Done.") if IDLE else (reference["calls"], "Here you are.\n" + reference.get("reply", "Done."))


def report(scores: dict[str, Any]) -> None:
    Path("scores.json").write_text(json.dumps(scores))
