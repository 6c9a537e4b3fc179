"""Drives rea with the official MCP client, which checks each result against its output schema.

mcp_client.py environment URL               lists and calls an environment's tools, as two clients at once
mcp_client.py toolserver TARGET HAR FOLDER  goes from a HAR file to a call; TARGET is a URL or the rea program
"""

import asyncio
import json
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from mcp import ClientSession, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import TextContent

RULES = ["after-uid-literal", "opaque-token", "sibling-variance", "prefix-variance", "observed-identity"]


@asynccontextmanager
async def connect(target: str) -> AsyncIterator[ClientSession]:
    over_http = target.startswith("http://")
    transport = (
        streamable_http_client(target)
        if over_http
        else stdio_client(StdioServerParameters(command=target, args=["mcp"]))
    )
    async with transport as streams, ClientSession(streams[0], streams[1]) as session:
        await session.initialize()
        yield session


async def call(session: ClientSession, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
    result = await session.call_tool(tool, arguments)
    text = result.content[0]
    assert isinstance(text, TextContent) and not result.isError, (tool, result)
    assert result.structuredContent is not None and json.loads(text.text) == result.structuredContent, tool
    assert result.meta and result.meta["provenance"]["untrusted_content"] is True, tool
    return result.structuredContent


async def read_everything(session: ClientSession) -> dict[str, Any]:
    """Calls each read that needs no argument, and returns the statuses by tool."""
    tools = (await session.list_tools()).tools
    reads = [
        t.name for t in tools if t.annotations and t.annotations.readOnlyHint and not t.inputSchema.get("required")
    ]
    answers = await asyncio.gather(*(call(session, name, {}) for name in reads))
    return {"tools": len(tools), "statuses": {name: a["status"] for name, a in zip(reads, answers, strict=True)}}


async def environment(url: str) -> dict[str, Any]:
    async with connect(url) as one, connect(url) as other:
        first, second = await asyncio.gather(read_everything(one), read_everything(other))
    assert first == second, (first, second)
    return first


async def toolserver(target: str, har: str, folder: str) -> dict[str, Any]:
    async with connect(target) as session:
        capture = await call(session, "inspect_web_network_capture", {"capture_path": har, "format": "har"})
        source = {"kind": "retained-evidence", "evidence_id": capture["evidence_id"]}
        await call(session, "inspect_analysis_view", {"source": source, "view": {"kind": "capture", "limit": 2}})
        for kind in ("environment-manifest", "environment-state", "environment-coverage"):
            for detail in ("summary", "complete"):
                view = {"kind": kind, "template_rules": RULES}
                await call(session, "inspect_analysis_view", {"source": source, "view": view, "detail": detail})
        report = await call(session, "export_environment_bundle", {"source": source, "output_directory": folder})
        served = await call(session, "environment_serve", {"bundle_directory": folder})
        started = served["environments"][0]
        answer = await call(
            session, "environment_call", {"id": started["id"], "tool": "get_users_by_id", "arguments": {"id": 2}}
        )
        async with connect(started["mcp_url"]) as direct:
            listed = [tool.name for tool in (await direct.list_tools()).tools]
        assert sorted(listed) == sorted(started["tools"]) and len(listed) == report["tool_count"], (listed, started)
        return {"mcp_url": started["mcp_url"], "user": answer["result"]["body"]["name"]}


if __name__ == "__main__":
    story = environment(*sys.argv[2:]) if sys.argv[1] == "environment" else toolserver(*sys.argv[2:])
    print(json.dumps(asyncio.run(story)))
