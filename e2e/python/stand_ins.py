"""AgentEnv plugins that stand in for a container and a model, so that `agent-env run` needs neither."""

import json
import os
from typing import Any

from agent_env.config import get_config
from agent_env.env.env import DeployedEnv
from agent_env.providers.env_providers.env_provider import EnvironmentProvider
from agent_env.task_step.context import PromptResponse, TaskStepContext
from agent_env.task_step.task_step import TaskStep
from agentenv_protocol import client
from mcp_client import call, connect


class Running(EnvironmentProvider):
    """Hands out the gateway that the test started."""

    type = "running"

    async def deploy(self, env: Any, sandbox_provider: Any, **options: Any) -> DeployedEnv:
        base = os.environ["GATEWAY_URL"]
        # A seed reaches a plugin's server by a signed address. This server can read the local store's files.
        setattr(type(get_config().get_object_store()), "signed_get_url", lambda _, url, *__: url)  # noqa: B010
        card, card_url = await client.get_card(base), base + "/.well-known/agent-env.json"
        return DeployedEnv(
            env_id=env.id,
            env_version=env.version,
            env_provider_type=self.type,
            environment_card=card,
            environment_card_url=card_url,
        )

    async def close(self) -> None:
        pass


class Script(TaskStep):
    """Plays the trial in the variable TRIAL. A call without a tool is a data/reset, which any agent can send."""

    type = "script"

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Script":
        return cls(**cls._base_from_dict(data))

    async def execute(self, context: TaskStepContext) -> TaskStepContext:
        trial, deployed = json.loads(os.environ["TRIAL"]), context.deployed_envs[0]
        assert deployed.mcp_url and deployed.environment_url
        async with connect(deployed.mcp_url) as session:
            for made in trial["calls"]:
                if "tool" in made:
                    await call(session, made["tool"], made["arguments"])
                else:
                    await client.reset_data(deployed.environment_url)
        context.prompt_responses.append(PromptResponse("ask", trial.get("reply", "")))
        return context
