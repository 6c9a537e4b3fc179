"""Forwards each rollout's tool calls to its own episode. verifiers runs this module as a server."""

import asyncio
from typing import Any

import verifiers.v1 as vf
from mcp.types import CallToolResult, Tool

from rea_env.client import Tools


class EpisodeState(vf.State):
    mcp_url: str = ""


class EpisodeToolset(vf.Toolset[vf.SharedToolsetConfig, EpisodeState]):
    TOOL_PREFIX = None

    def register(self, mcp: Any) -> None:
        mcp.list_tools, mcp.call_tool = self._with_state(self.describe), self._with_state(self.forward)

    async def describe(self) -> list[Tool]:
        return [Tool.model_validate(tool) for tool in await asyncio.to_thread(Tools(self.state.mcp_url).describe)]

    async def forward(self, name: str, arguments: dict[str, Any], context: Any = None) -> CallToolResult:
        return CallToolResult.model_validate(await asyncio.to_thread(Tools(self.state.mcp_url).call, name, arguments))


if __name__ == "__main__":
    EpisodeToolset.run()
