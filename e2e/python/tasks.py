"""Plays each trial of some bundles' tasks over MCP, and prints where AgentEnv's score is not the expected one.

tasks.py ATTEMPTS BUNDLE URL [BUNDLE URL]...    ATTEMPTS is a JSON file of further trials, by task
"""

import asyncio
import importlib.util
import json
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import httpx
from agent_env.artifact import FileArtifact
from agent_env.bundle.parse import parse_bundle
from agent_env.bundle.plan import check_bundle
from agent_env.bundle.resolve import resolve_bundle
from agent_env.env.env import DeployedEnv
from agent_env.task_step.context import PromptResponse, TaskStepContext
from agent_env.task_step.task_steps.verifiers.env_outcome_verifier import EnvOutcomeVerifierTaskStep
from agent_env.task_step.task_steps.verifiers.scoring import ScoreAggregator, aggregate_score
from agentenv_protocol import client
from mcp_client import call, connect


class Task:
    def __init__(self, bundle: Path, name: str, deployed: DeployedEnv) -> None:
        steps = json.loads((bundle / "tasks" / f"{name}.json").read_text())
        (check,) = (step for step in steps if "verifier" in step["type"])
        script = bundle / "artifacts" / check["file_artifact_id"] / "verify.py"
        artifact = FileArtifact.put(id=f"{deployed.env_id}-{name}", description=name, file_path=str(script))
        self.step = EnvOutcomeVerifierTaskStep.from_dict({**check, "file_artifact_id": artifact.id, "version": 1})
        self.deployed = deployed
        spec = importlib.util.spec_from_file_location("verifier", script)
        assert spec and spec.loader
        self.module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(self.module)

    async def score_by_step(self, reply: str) -> float:
        """Runs the bundle's own step, as the framework does after the agent has replied."""
        context = TaskStepContext(deployed_envs=[self.deployed], prompt_responses=[PromptResponse("ask", reply)])
        return float((await self.step.execute(context)).metadata["verifications"]["check"]["score"])

    async def score_directly(self, reply: str) -> float:
        run = SimpleNamespace(turns=[SimpleNamespace(reply=SimpleNamespace(text=reply))])
        return float(aggregate_score(await self.module.verify(self.deployed.mcp_url, run), ScoreAggregator.ALL_PASS))


async def play(bundle: Path, base: str, attempts: dict[str, Any]) -> dict[str, Any]:
    check_bundle(resolve_bundle(parse_bundle(bundle)))
    card = await client.get_card(base)
    deployed = DeployedEnv(
        env_id=next((bundle / "envs").iterdir()).name,
        env_version=1,
        environment_card=card,
        environment_card_url=base + "/.well-known/agent-env.json",
    )
    seen: dict[str, Any] = {"tasks": 0, "trials": 0, "loads": 0, "wrong": []}
    async with connect(base + "/mcp") as session, httpx.AsyncClient() as http:

        async def data(method: str, **params: Any) -> Any:
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            return (await http.post(base + "/agentenv", json=request)).json()["result"]

        for path in sorted((bundle / "proofs").iterdir()):
            proof, task = json.loads(path.read_text()), Task(bundle, path.stem, deployed)
            seen["tasks"] += 1
            for trial in proof["trials"] + attempts.get(path.stem, []):
                await data("data/reset")
                for made in trial["calls"]:
                    await call(session, made["tool"], made["arguments"])
                score = task.score_by_step if trial["name"] in ("reference", "idle") else task.score_directly
                seen["trials"] += 1
                if await score(trial.get("reply", "")) != trial["score"]:
                    seen["wrong"].append(f"{path.stem}: {trial['name']}")
                if trial["name"] == "reference" and proof["kind"] == "write":
                    solved = await data("data/get")
                    await data("data/reset")
                    await data("data/add", **solved)
                    seen["loads"] += 1
                    if await task.score_directly("") != 0:
                        seen["wrong"].append(f"{path.stem}: the solved state, loaded")
    return seen


async def main(attempts: str, *pairs: str) -> list[dict[str, Any]]:
    further = json.loads(Path(attempts).read_text())
    return [await play(Path(bundle), base, further) for bundle, base in zip(pairs[::2], pairs[1::2], strict=True)]


if __name__ == "__main__":
    print(json.dumps(asyncio.run(main(*sys.argv[1:]))))
