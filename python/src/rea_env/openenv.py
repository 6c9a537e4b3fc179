"""OpenEnv: `uvicorn.run(create_app("./shop"))`.

`reset(task=NAME)` or `reset(seed=N)` gives a prompt. The tool `submit` ends the episode, and its step has the reward.
"""

import os
import random
from typing import Any

from openenv.core.env_server import http_server, interfaces
from openenv.core.env_server.mcp_types import (
    CallToolAction,
    CallToolObservation,
    ListToolsAction,
    ListToolsObservation,
    Tool,
)
from openenv.core.env_server.types import Action, Observation, State

from rea_env.client import Environment, Episode, ReaError, Task, read_tasks

SUBMIT = Tool(
    name="submit",
    description="Ends the task. Call it once, with your final reply.",
    input_schema={"type": "object", "properties": {"answer": {"type": "string", "description": "Your final reply"}}},
)
RESERVED = {"reset", "step", "state", "close", SUBMIT.name}  # an application's tool of such a name gets a prefix


class TaskObservation(Observation):
    task: str
    prompt: str


class ReaEnvironment(interfaces.Environment):
    """One session, with one episode at a time."""

    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self, server: Environment, tasks: list[Task]) -> None:
        super().__init__()
        self._server, self._tasks, self._state = server, tasks, State()
        self._episode: Episode | None = None

    def reset(
        self, seed: int | None = None, episode_id: str | None = None, task: str | None = None, **_: Any
    ) -> Observation:
        named = [t for t in self._tasks if task in (None, t.name)]
        if not named:
            raise ReaError(f"there is no task {task!r} here. Take a name from tasks.jsonl, in this split.")
        chosen = random.choice(named) if seed is None else named[seed % len(named)]
        self.close()
        self._episode, self._state = self._server.episode(chosen), State(episode_id=episode_id or chosen.name)
        return TaskObservation(task=chosen.name, prompt=chosen.prompt)

    def step(self, action: Action, timeout_s: float | None = None, **_: Any) -> Observation:
        if isinstance(action, ListToolsAction):
            with self._server.episode(self._tasks[0]) as any_episode:  # tools may be listed before a reset
                described = any_episode.tools.describe()
            names = ["app_" * (tool["name"] in RESERVED) + tool["name"] for tool in described]
            tools = [
                Tool(name=name, description=tool["description"], input_schema=tool["inputSchema"])
                for name, tool in zip(names, described, strict=True)
            ]
            return ListToolsObservation(tools=[*tools, SUBMIT])
        if self._episode is None:
            raise ReaError("no episode is open. Call reset first, over the WebSocket: plain HTTP keeps no state.")
        self._state.step_count += 1
        if action.tool_name != SUBMIT.name:
            bare = action.tool_name.removeprefix("app_")
            result = self._episode.tools.call(bare if bare in RESERVED else action.tool_name, action.arguments)
            return CallToolObservation(tool_name=action.tool_name, result=result["content"][0]["text"], reward=0.0)
        try:
            score = self._episode.score(str(action.arguments.get("answer", "")))
        finally:
            self.close()
        details = {"partial": score.partial, "checks": score.checks}
        return CallToolObservation(tool_name="submit", result="", done=True, reward=score.score, metadata=details)

    @property
    def state(self) -> State:
        return self._state

    def close(self) -> None:
        if self._episode is not None:
            self._episode.close()
        self._episode = None


def create_app(
    bundle: str | os.PathLike[str], split: str | None = None, url: str | None = None, sessions: int = 1024
) -> Any:
    """Returns the ASGI application. All of its sessions share one rea server."""
    tasks, server = read_tasks(bundle, split), Environment(bundle, url)
    app = http_server.create_app(
        lambda: ReaEnvironment(server, tasks), CallToolAction, CallToolObservation, max_concurrent_envs=sessions
    )
    app.router.on_shutdown.append(server.close)  # uvicorn ends by a signal, so nothing runs at exit
    return app
