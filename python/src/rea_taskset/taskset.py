"""A bundle's tasks, with an episode for each rollout."""

import asyncio
from collections.abc import Iterator
from pathlib import Path

import verifiers.v1 as vf
from verifiers.v1.envs.single_agent import SingleAgentEnv

from rea_env.client import Environment, Episode, read_tasks
from rea_taskset.toolset import EpisodeState, EpisodeToolset

# Of this worker. A task's data and state are traced, so neither holds what has the control token.
_servers: dict[tuple[str, str | None], Environment] = {}
_episodes: dict[str, Episode] = {}  # by MCP address


class ReaConfig(vf.TasksetConfig):
    bundle: Path = Path()
    """The bundle's directory."""
    split: str | None = None
    """train or test; by default both."""
    url: str | None = None
    """A running server of the bundle; by default each worker starts its own."""


class ReaData(vf.TaskData):
    bundle: str
    url: str | None = None
    kind: str
    level: int


class ReaTask(vf.Task[ReaData, EpisodeState, vf.TaskConfig]):
    async def setup(self, trace: vf.Trace, runtime: vf.Runtime) -> None:
        key = self.data.bundle, self.data.url
        if key not in _servers:
            _servers[key] = Environment(*key)
        episode = await asyncio.to_thread(_servers[key].episode, self.data.name)
        trace.state.mcp_url, _episodes[episode.mcp_url] = episode.mcp_url, episode

    @vf.reward(weight=1.0)
    async def rea(self, trace: vf.Trace) -> float:
        episode = _episodes.pop(trace.state.mcp_url)
        try:
            result = await asyncio.to_thread(episode.score, trace.last_reply or "")
        finally:
            await asyncio.to_thread(episode.close)
        trace.record_metric("partial", result.partial)
        trace.info["rea_checks"] = result.checks
        return float(result.score)


class ReaTaskset(vf.Taskset[ReaTask, ReaConfig]):
    @classmethod
    def toolsets(cls, config: ReaConfig) -> list[vf.Toolset]:
        return [EpisodeToolset(vf.SharedToolsetConfig())]

    def load(self) -> Iterator[ReaTask]:
        where = {"bundle": str(self.config.bundle.absolute()), "url": self.config.url}
        for t in read_tasks(self.config.bundle, self.config.split):
            yield ReaTask(ReaData(name=t.name, prompt=t.prompt, kind=t.kind, level=t.level, **where), self.config.task)


class ReaEnv(SingleAgentEnv):
    """Ends the servers, and the episodes of rollouts that failed, which verifiers does not score."""

    async def stop(self) -> None:
        _episodes.clear()
        while _servers:
            await asyncio.to_thread(_servers.popitem()[1].close)
