"""Validates the OpenAPI description of each recording, and has Schemathesis look for an answer that breaks it.

    python3 python/stacks/openapi.py --rea ./rea --installs DIRECTORY RECORDING...

A 501, by which the copy declines a call, is in the description. So only conformance is checked.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKS = "status_code_conformance,content_type_conformance,response_schema_conformance"


def with_examples(bundle: Path) -> Path:
    """Adds the recorded path values, without which few calls would reach an entity."""
    description = json.loads((bundle / "openapi.json").read_text())
    tools = json.loads((bundle / "envs" / "app" / "manifest.json").read_text())["normalized_result"]["tools"]
    recorded = {tool["name"]: [param["observed_values"] for param in tool["params"]] for tool in tools}
    for item in description["paths"].values():
        for operation in item.values():
            for parameter, values in zip(operation["parameters"], recorded[operation["operationId"]], strict=False):
                parameter["schema"] = {"type": "string", "enum": [value for value in values if value] or ["x"]}
    (bundle / "aimed.json").write_text(json.dumps(description))
    return bundle / "aimed.json"


def conforms(rea: Path, programs: Path, recording: Path, work: Path) -> bool:
    bundle = work / "app"
    subprocess.run([rea, "environment-build", recording, bundle, "--name", "app"], check=True, capture_output=True)
    subprocess.run([programs / "openapi-spec-validator", bundle / "openapi.json"], check=True)
    serve = [str(rea), "environment-serve", str(bundle), "--port", "0", "--app-port", "0", "--json"]
    with subprocess.Popen(serve, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr is not None
            url = next(json.loads(line)["url"] for line in server.stderr if '"transport":"application"' in line)
            options = ["-c", CHECKS, "-n", "25", "--seed", "1", "--phases", "fuzzing", "--max-redirects", "0"]
            command = [str(programs / "schemathesis"), "run", str(with_examples(bundle)), "--url", url, *options]
            return subprocess.run(command, cwd=work, check=False).returncode == 0
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("recordings", nargs="+", type=Path)
    parser.add_argument("--rea", type=Path, required=True)
    parser.add_argument("--installs", type=Path, required=True)
    args = parser.parse_args()
    folder = args.installs.absolute() / "schemathesis"
    if not folder.exists():
        subprocess.run(["uv", "venv", "-q", folder], check=True)
    subprocess.run(["uv", "pip", "install", "-q", "-p", folder, "schemathesis", "openapi-spec-validator"], check=True)
    broken = []
    for recording in args.recordings:
        with tempfile.TemporaryDirectory() as work:
            if not conforms(args.rea.absolute(), folder / "bin", recording, Path(work)):
                broken.append(str(recording))
    sys.exit(f"The copy breaks its description: {', '.join(broken)}" if broken else 0)


if __name__ == "__main__":
    main()
