"""Runs vf-eval against a scripted server of chat completions."""

import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from script import BUNDLE, URL, plan, report


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        messages = request["messages"]
        calls, reply = plan(next(message["content"] for message in messages if message["role"] == "user"))
        made, finish = sum(message["role"] == "tool" for message in messages), "stop"
        message: dict[str, Any] = {"role": "assistant", "content": reply}
        if made < len(calls):
            assert calls[made]["tool"] in [tool["function"]["name"] for tool in request["tools"]]
            function = {"name": calls[made]["tool"], "arguments": json.dumps(calls[made]["arguments"])}
            call = {"index": 0, "id": f"c{made}", "type": "function", "function": function}
            message, finish = {"role": "assistant", "tool_calls": [call]}, "tool_calls"
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        choices = [{"index": 0, "delta": message, "finish_reason": finish}]
        chunk = {"id": "c", "object": "chat.completion.chunk", "created": 0, "model": "script", "choices": choices}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps({**chunk, 'usage': usage})}\n\ndata: [DONE]\n\n".encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass


server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
threading.Thread(target=server.serve_forever, daemon=True).start()
command = f"""vf-eval rea-taskset --no-push -m script -c 4 --no-rich
    --env.agent.harness.id null --env.agent.runtime.type subprocess
    --client.base-url http://127.0.0.1:{server.server_port}/v1 --client.api-key-var SCRIPT_API_KEY""".split()
command += ["--env.taskset.bundle", str(BUNDLE), *(["--env.taskset.url", URL] if URL else [])]
subprocess.run(command, check=True, env={**os.environ, "SCRIPT_API_KEY": "none"})
(traces,) = Path("outputs").rglob("traces.jsonl")
rollouts = [trace for line in traces.read_text().splitlines() for trace in json.loads(line)["traces"]]
report({trace["task"]["data"]["name"]: trace["rewards"]["rea"]["score"] for trace in rollouts})
