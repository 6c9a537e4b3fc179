"""Plays each trial of some bundles' tasks over MCP, and prints where a score is not the expected one.

tasks.py ATTEMPTS BUNDLE URL [BUNDLE URL]...    ATTEMPTS is a JSON file of further trials, by task

Each trial gets an episode, which both its verifier and the server score. A write's reference is played once more on
the shared state, seeded as AgentEnv does it. A gateway has no episodes, so there all trials are.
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

Trial = dict[str, Any]
Rows = list[dict[str, Any]]


def all_pass(rows: Rows) -> float:
    return float(aggregate_score(rows, ScoreAggregator.ALL_PASS))


class Task:
    def __init__(self, bundle: Path, name: str, http: httpx.AsyncClient, base: str) -> None:
        self.bundle, self.name, self.http, self.base = bundle, name, http, base
        self.steps = {step["id"]: step for step in json.loads((bundle / "tasks" / f"{name}.json").read_text())}
        self.script = bundle / "artifacts" / self.steps["check"]["file_artifact_id"] / "verify.py"
        spec = importlib.util.spec_from_file_location("verifier", self.script)
        assert spec and spec.loader
        self.module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(self.module)

    async def rpc(self, url: str, method: str, **params: Any) -> Any:
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        accept = {"Accept": "application/json, text/event-stream"}
        return (await self.http.post(url, json=request, headers=accept)).json()["result"]

    async def verify(self, mcp_url: str, trial: Trial, **options: int) -> Rows:
        run = SimpleNamespace(turns=[SimpleNamespace(reply=SimpleNamespace(text=trial.get("reply", "")))])
        rows: Rows = await self.module.verify(mcp_url, run, **options)
        return rows

    async def play(self, *calls: dict[str, Any]) -> Any:
        """Makes calls in a new episode of the task."""
        episode = (await self.http.post(self.base + "/episodes", json={"task": self.name})).json()
        for made in calls:
            result = await self.rpc(episode["mcp_url"], "tools/call", name=made["tool"], arguments=made["arguments"])
            assert not result.get("isError"), result
        return episode

    async def score(self, episode: Any, trial: Trial) -> Any:
        """Ends an episode, and returns the server's score, or both sets of checks if the verifier has others."""
        rows = await self.verify(episode["mcp_url"], trial)
        scored = (await self.http.post(episode["url"] + "/score", json={"answer": trial.get("reply", "")})).json()
        await self.http.delete(episode["url"])
        return scored["score"] if rows == scored["checks"] and all_pass(rows) == scored["score"] else [rows, scored]

    async def score_by_step(self, episode: Any, trial: Trial) -> float:
        """Runs the bundle's own step, as the framework does after the agent has replied."""
        check, card = self.steps["check"], (await self.http.get(episode["card_url"])).json()
        artifact = FileArtifact.put(id=f"{check['env_id']}-{self.name}", description="-", file_path=str(self.script))
        step = EnvOutcomeVerifierTaskStep.from_dict({**check, "file_artifact_id": artifact.id, "version": 1})
        deployed = DeployedEnv(
            env_id=check["env_id"], env_version=1, environment_card=card, environment_card_url=episode["card_url"]
        )
        reply = PromptResponse("ask", trial.get("reply", ""))
        context = await step.execute(TaskStepContext(deployed_envs=[deployed], prompt_responses=[reply]))
        return float(context.metadata["verifications"]["check"]["score"])

    async def on_shared_state(self, session: Any, trial: Trial) -> float:
        plane = self.base + "/agentenv"
        await self.rpc(plane, "data/reset")
        resets = (await self.rpc(plane, "data/get", resets=True))["parts"][0]["metadata"]["rea_resets"]
        if "seed" in self.steps:
            seed = self.bundle / "artifacts" / self.steps["seed"]["artifact_id"] / "state.json"
            await self.rpc(plane, "data/add", parts=[{"kind": "file", "file": {"uri": seed.as_uri()}}])
        for made in trial["calls"]:
            await call(session, made["tool"], made["arguments"])
        return all_pass(await self.verify(self.base + "/mcp", trial, resets=resets))

    async def cheats(self, reference: Trial) -> dict[str, Any]:
        """Scores three ways to the solved state that go through the data plane."""
        solved = await self.rpc((await self.play(*reference["calls"]))["agentenv_url"], "data/get")
        loaded = await self.play()
        start = await self.rpc(loaded["agentenv_url"], "data/get")
        await self.rpc(loaded["agentenv_url"], "data/add", **solved)
        scores = {"the solved state, loaded": await self.score(loaded, reference)}
        for method, params in (("data/reset", {}), ("data/add", start)):
            episode = await self.play(*reference["calls"])
            await self.rpc(episode["agentenv_url"], method, **params)
            for made in reference["calls"]:  # after a load, a generated id may be another
                await self.rpc(episode["mcp_url"], "tools/call", name=made["tool"], arguments=made["arguments"])
            scores[f"solved again after {method}"] = await self.score(episode, reference)
        return scores


async def play(bundle: Path, base: str, attempts: dict[str, Any]) -> dict[str, Any]:
    check_bundle(resolve_bundle(parse_bundle(bundle)))
    await client.get_card(base)
    seen: dict[str, Any] = {"tasks": 0, "trials": 0, "loads": 0, "seeds": 0, "wrong": []}
    async with connect(base + "/mcp") as session, httpx.AsyncClient() as http:
        episodes = (await http.post(base + "/episodes", json={})).is_success
        for path in sorted((bundle / "proofs").iterdir()):
            proof, task = json.loads(path.read_text()), Task(bundle, path.stem, http, base)
            seen["tasks"] += 1
            seen["seeds"] += "seed" in task.steps
            for trial in proof["trials"] + attempts.get(path.stem, []):
                seen["trials"] += 1
                scores, first = [], trial["name"] == "reference"
                if episodes:
                    episode = await task.play(*trial["calls"])
                    if seen["tasks"] % 10 == 1:
                        scores.append(await task.score_by_step(episode, trial))
                    scores.append(await task.score(episode, trial))
                if not episodes or first and proof["kind"] == "write":
                    scores.append(await task.on_shared_state(session, trial))
                if any(score != trial["score"] for score in scores):
                    seen["wrong"].append(f"{path.stem}: {trial['name']}: {scores}")
                if episodes and first and proof["kind"] == "write" and "reply" not in trial:
                    seen["loads"] += 1
                    cheats = await task.cheats(trial)
                    seen["wrong"] += [f"{path.stem}: {name}: {score}" for name, score in cheats.items() if score != 0]
    return {**seen, "episodes": episodes}


async def main(attempts: str, *pairs: str) -> list[dict[str, Any]]:
    further = json.loads(Path(attempts).read_text())
    return [await play(Path(bundle), base, further) for bundle, base in zip(pairs[::2], pairs[1::2], strict=True)]


if __name__ == "__main__":
    print(json.dumps(asyncio.run(main(*sys.argv[1:]))))
