"""Serves the application with uvicorn, and plays all tasks at once with OpenEnv's own client."""

import asyncio
import socket
import subprocess
import threading

import uvicorn
from openenv.core.env_server.mcp_types import CallToolAction
from openenv.core.mcp_client import MCPToolClient
from script import BUNDLE, URL, plan, report

from rea_env import read_tasks
from rea_env.openenv import create_app


async def play(name: str) -> float:
    async with MCPToolClient(base_url=address) as client:
        calls, reply = plan((await client.reset(task=name)).observation.prompt)
        assert {"submit", *(call["tool"] for call in calls)} <= {tool.name for tool in await client.list_tools()}
        for call in calls:
            assert not (await client.step(CallToolAction(tool_name=call["tool"], arguments=call["arguments"]))).done
        last = await client.step(CallToolAction(tool_name="submit", arguments={"answer": reply}))
        assert last.done
        await client.reset(seed=0)  # an episode that is abandoned must end too
        return float(last.reward)


async def play_all() -> dict[str, float]:
    names = [task.name for task in read_tasks(BUNDLE)]
    return dict(zip(names, await asyncio.gather(*map(play, names)), strict=True))


listener = socket.create_server(("127.0.0.1", 0))
address = f"http://127.0.0.1:{listener.getsockname()[1]}"
server = uvicorn.Server(uvicorn.Config(create_app(BUNDLE, url=URL), log_level="warning"))
serving = threading.Thread(target=server.run, args=([listener],), daemon=True)
serving.start()
report(asyncio.run(play_all()))
subprocess.run(["openenv", "validate", "--url", address], check=True)
server.should_exit = True
serving.join()
