"""Measures a copy with pages: records by clicking, explores, builds, and plays one new session on both."""

import argparse
import difflib
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from ..harness.case import THINK_TIME, play
from ..harness.client import HOST, send
from ..harness.launch import running
from ..harness.steps import Json, post, walk
from .browser import Visitor
from .frontend import PASSWORD, Act, FrontEnd, goto
from .jupyterhub import JupyterHub
from .mlflow import MLflow
from .pocketbase import PocketBase
from .prefect import Prefect
from .tasks import clickings

FRONT_ENDS = {front.name: front for front in (JupyterHub(), MLflow(), PocketBase(), Prefect())}


@dataclass
class Measure:
    front: FrontEnd
    rea: str
    browser: Browser
    folder: Path
    control_port: int = 0
    app_port: int = 0

    def run(self, *arguments: str | Path) -> Json:
        env = {**os.environ, "PASSWORD": PASSWORD}
        done = subprocess.run([self.rea, *arguments, "--json"], capture_output=True, text=True, env=env, check=False)
        if done.returncode:
            raise RuntimeError(f"rea {arguments[0]} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        (self.folder / f"{arguments[0]}.report").write_text(done.stdout)
        return json.loads(done.stdout)

    def witness(self, visitor: Visitor, name: str) -> list[str]:
        texts = visitor.witness(self.front.session(), self.folder / name)
        return [re.sub(r"\n\s*", "\n", re.sub(self.front.volatile, "", text)) for text in texts]

    def scalars(self, bodies: Sequence[Json]) -> dict[str, Json]:
        return {
            at: value
            for at, value in walk([self.front.rows(body) for body in bodies])
            if not isinstance(value, dict | list) and at.rpartition("/")[2] not in self.front.volatile_members
        }

    def use_application(self, installs: Path) -> Json:
        """Records and explores, and returns what the session gives on the application, which is stopped afterwards."""
        front, folder = self.front, self.folder
        with running(front.name, installs, front.trial) as trial:
            origin = f"http://{HOST}:{trial.port}"
            play(trial, trial.seed(), {}, THINK_TIME)
            trial.database.snapshot()
            entering = [goto(front.home), *front.sign_in(PASSWORD)]

            person = Visitor(self.browser, origin, folder / "tour.har")
            seen = person.witness([*entering, *front.tour()], folder / "tour")
            person.context.close()
            trial.database.restore()

            person = Visitor(self.browser, origin)
            person.play(entering)
            texts = self.witness(person, "application")
            data = self.scalars([reply.body for reply in play(trial, front.data(), {})])
            person.context.close()
            trial.database.restore()
            if failed := [f"{n} {text[:150]}" for n, text in enumerate(seen + texts) if text.startswith("FAILED")]:
                raise RuntimeError("\n".join(failed))

            (folder / "sign-in.json").write_text(json.dumps(front.scenario(origin)))
            self.run(
                *("explore", origin + front.home, "--from", folder / "tour.har", "--scenario", folder / "sign-in.json"),
                *("--pages", "--disposable", "--rate", "200", "--output", folder / "explored.json"),
            )
        return {"texts": texts, "data": data}

    @contextmanager
    def serving(self) -> Iterator[None]:
        bundle = self.folder / "bundle"
        shutil.rmtree(bundle, ignore_errors=True)
        self.run("environment-build", self.folder / "explored.json", bundle, "--name", "case", "--pages", "--tasks=60")
        command: list[str | Path] = [self.rea, "environment-serve", bundle, "--json"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as server:
            try:
                urls = (json.loads(line).get("url", "") for line in server.stderr or ())
                ports = (int(port) for url in urls for port in re.findall(r":(\d+)", url))
                self.control_port, self.app_port = next(ports), next(ports)
                yield
            finally:
                server.terminate()

    def enter(self, query: str = "", body: Json = None) -> tuple[Visitor, Json]:
        episode = send(self.control_port, post("/episodes", body or {}), {}).body
        agent = Visitor(self.browser, episode["app_url"])
        agent.play([goto(episode["page_url"] + query), goto(self.front.home)])
        return agent, episode

    def compare(self, real: Json) -> dict[str, Json]:
        agent, episode = self.enter("?signed-out" if self.front.signs_in_on_copy else "")
        if self.front.signs_in_on_copy:
            agent.play(self.front.sign_in("any other password"))
        texts = self.witness(agent, "copy")
        agent.context.close()
        data = self.scalars([send(self.app_port, step, episode["app_headers"]).body for step in self.front.data()])
        differing = [n for n, (a, b) in enumerate(zip(real["texts"], texts, strict=True)) if a != b]
        with (self.folder / "differences.txt").open("w") as notes:
            for n in differing:
                lines = difflib.unified_diff(real["texts"][n].split("\n"), texts[n].split("\n"), n=0, lineterm="")
                print(f"Step {n + 1}", *list(lines)[2:], sep="\n", file=notes)
        return {
            "steps": len(texts),
            "same": len(texts) - len(differing),
            "data_differs": [
                f"{at}: {real['data'].get(at)} / {data.get(at)}"
                for at in sorted(real["data"].keys() | data.keys())
                if real["data"].get(at) != data.get(at)
            ][:20],
            "elsewhere": agent.elsewhere,
            "refused": sorted(set(agent.refused)),
        }

    def score(self, task: str, acts: Sequence[Act]) -> Json:
        agent, episode = self.enter(body={"task": task})
        agent.play(acts)
        agent.context.close()
        return send(self.control_port, post(f"/episodes/{episode['id']}/score", {"answer": "Done."}), {}).body["score"]

    def tasks(self) -> dict[str, Json]:
        """Scores three tasks, of different tools if it can, done by clicking on the right row and on another."""
        bodies = [send(self.app_port, step, {}).body for step in self.front.data()]
        found = list(clickings(self.front, self.folder / "bundle", bodies))
        found = sorted(found, key=lambda c: [other for other in found if other.tool == c.tool].index(c))
        return {c.task: [self.score(c.task, c.right), self.score(c.task, c.wrong)] for c in found[:3]}

    def isolated(self, contexts: int) -> int:
        """Has each context make a row, and then counts those that see their own and no other."""
        agents = []
        for n in range(contexts):
            agent, _ = self.enter()
            agent.play(self.front.create(f"mark{n}x"))
            agent.page.close()
            agents.append(agent)
        good = 0
        for n, agent in enumerate(agents):
            agent.open()
            good += set(re.findall(r"mark\d+x", agent.play(self.front.listing()))) == {f"mark{n}x"}
            agent.context.close()
        return good


def offline_chromium(folder: Path) -> Path:
    """Writes a launcher, for rea too, under which a front end's analytics reach nobody."""
    folder.mkdir(parents=True, exist_ok=True)
    launcher = folder.resolve() / "chromium"
    launcher.write_text(f'#!/bin/sh\nexec chromium "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {HOST}" "$@"\n')
    launcher.chmod(0o755)
    os.environ["REA_BROWSER"] = str(launcher)
    return launcher


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m fieldtrials.frontends", description=__doc__)
    parser.add_argument("apps", nargs="+", choices=FRONT_ENDS)
    parser.add_argument("--rea", required=True, help="the rea program")
    parser.add_argument("--installs", type=Path, required=True, help="the folder that keeps installed applications")
    parser.add_argument("--work", type=Path, required=True, help="a folder for the recordings, bundles and pictures")
    parser.add_argument(
        "--again", action="store_true", help="build from the last run's capture, without the application"
    )
    parser.add_argument("--contexts", type=int, default=50, help="how many browser contexts to hold apart")
    args = parser.parse_args()
    failed = False
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=offline_chromium(args.work))
        for name in args.apps:
            measure = Measure(FRONT_ENDS[name], args.rea, browser, args.work / name)
            real = measure.folder / "application.json"
            if not args.again:
                shutil.rmtree(measure.folder, ignore_errors=True)
                measure.folder.mkdir(parents=True)
                real.write_text(json.dumps(measure.use_application(args.installs)))
            with measure.serving():
                result = measure.compare(json.loads(real.read_text()))
                result |= {"tasks": measure.tasks(), "isolated": measure.isolated(args.contexts)}
            print(name, json.dumps(result), flush=True)
            failed |= result["same"] < 0.9 * result["steps"] or result["isolated"] < args.contexts
            failed |= (
                bool(result["data_differs"] or result["elsewhere"]) or list(result["tasks"].values()) != [[1, 0]] * 3
            )
    sys.exit(failed)


if __name__ == "__main__":
    main()
