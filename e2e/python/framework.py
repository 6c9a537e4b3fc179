"""Puts a bundle and running environments before the real AgentEnv framework, and prints what it made of them.

framework.py BUNDLE DIRECT GATEWAY OTHER    the last three are base URLs; OTHER serves another application
"""

import asyncio
import base64
import copy
import json
import sys
from pathlib import Path
from typing import Any

from agent_env.bundle.parse import parse_bundle
from agent_env.bundle.plan import check_bundle
from agent_env.bundle.resolve import resolve_bundle
from agent_env.env.env import DeployedEnv
from agent_env.task_step.context import TaskStepContext
from agent_env.task_step.task_steps.mcp_env_validator.verify_mcp_tool_schema import VerifyMCPToolSchemaTaskStep
from agent_env.task_step.task_steps.verifiers.env_outcome_verifier import EnvOutcomeVerifierTaskStep
from agentenv_protocol import client
from agentenv_protocol.types import DataPart, EnvironmentCard, FilePart, FileWithBytes
from mcp_client import call, connect


async def score(verifier: Path, base: str) -> float:
    """Runs the framework's own verifier step."""
    deployed = DeployedEnv(
        env_id="env",
        env_version=1,
        environment_card=await client.get_card(base),
        environment_card_url=base + "/.well-known/agent-env.json",
    )
    step = EnvOutcomeVerifierTaskStep.put(
        id="serve", env_id="env", verifier_id="serve", verify_script_file_path=str(verifier)
    )
    context = await step.execute(TaskStepContext(deployed_envs=[deployed]))
    return float(context.metadata["verifications"]["serve"]["score"])


async def state(base: str) -> dict[str, Any]:
    part = (await client.get_data(base)).parts[0]
    assert isinstance(part, DataPart)
    return part.data


async def data_plane(base: str) -> list[str]:
    """Returns user 2's name after a reset, after loading an edited state in each form, and after another reset."""
    async with connect(base + "/mcp") as session:

        async def name() -> str:
            return str((await call(session, "get_users_by_id", {"id": "2"}))["body"]["name"])

        await client.reset_data(base)
        start, names = await state(base), [await name()]
        edited = copy.deepcopy(start)
        user = next(e for e in edited["rea_state"]["entities"] if e["fields"].get("name") == names[0])
        user.pop("record_ordinals", None)

        user["fields"]["name"] = "As data"
        await client.add_data(base, [DataPart(data=edited)])
        names.append(await name())

        user["fields"]["name"] = "As a file"
        file = FileWithBytes(bytes=base64.b64encode(json.dumps(edited).encode()).decode(), mimeType="application/json")
        await client.add_data(base, [FilePart(file=file)])
        names.append(await name())
        assert await state(base) != start

        await client.reset_data(base)
        assert await state(base) == start
        return [*names, await name()]


async def main(bundle: Path, direct: str, gateway: str, other: str) -> dict[str, Any]:
    check_bundle(resolve_bundle(parse_bundle(bundle)))
    card = EnvironmentCard.model_validate(await client.get_card(direct))
    listed = {}
    for base in (direct, gateway, other):
        async with connect(base + "/mcp") as session:
            tools = (await session.list_tools()).tools
        lint = VerifyMCPToolSchemaTaskStep.validate_tool_descriptions(tools)
        assert lint["passed"], (lint["tools_missing_description"], lint["parameter_issues"])
        listed[base] = sorted(tool.name for tool in tools)
    assert listed[direct] == listed[gateway], listed
    (verifier,) = bundle.glob("artifacts/check_*/verify.py")
    return {
        "name": card.name,
        "scores": [await score(verifier, base) for base in (direct, gateway, other)],
        "names": [await data_plane(base) for base in (direct, gateway)],
    }


if __name__ == "__main__":
    print(json.dumps(asyncio.run(main(Path(sys.argv[1]), *sys.argv[2:]))))
