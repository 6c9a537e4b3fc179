"""Plays each task in BrowserGym's own browser, by typing the reference's writes into console.html."""

import json
import os
import re
import shutil
from pathlib import Path

import gymnasium
from script import BUNDLE, URL, plan, report

from rea_env.browsergym import register

# BrowserGym's chat window takes no path to a browser, so the installed one goes where its Playwright looks.
os.environ["PLAYWRIGHT_BROWSERS_PATH"] = os.getcwd()
Path("chromium-1117/chrome-linux").mkdir(parents=True)
Path("chromium-1117/chrome-linux/chrome").symlink_to(shutil.which("chromium") or "chromium")

manifest = json.loads((BUNDLE / "envs" / "app" / "manifest.json").read_text())
routes = {tool["name"]: tool for tool in manifest["normalized_result"]["tools"]}
scores = {}
for name in register(BUNDLE, url=URL):
    environment = gymnasium.make(name, pre_observation_delay=0)
    try:
        seen, _ = environment.reset()
        calls, reply = plan(seen["goal"])
        ids = {
            n["name"]["value"]: n["browsergym_id"]
            for n in seen["axtree_object"]["nodes"]
            if "browsergym_id" in n and "name" in n
        }
        for call in calls:
            route, arguments = routes[call["tool"]], call["arguments"]
            if route["method"] != "GET":
                path = re.sub(r"\{\w+\}", str(arguments.get("id")), route["path_template"])
                body = json.dumps(arguments["body"]) if "body" in arguments else ""
                typed = {"Method": route["method"], "Path": path, "Body": body}
                action = "".join(f"fill({ids[label]!r}, {text!r})\n" for label, text in typed.items())
                seen, reward, done, *_ = environment.step(f"{action}click({ids['Send']!r})")
                assert not (seen["last_action_error"] or reward or done), seen["last_action_error"]
        ending = "report_infeasible('It is not there.')" if "IMPOSSIBLE" in reply else f"send_msg_to_user({reply!r})"
        _, scores[name], done, *_ = environment.step(ending)
        assert done
    finally:
        environment.close()
report(scores)
