"""BrowserGym: `gymnasium.make(register("./shop")[0])`, for a bundle that was built with --pages.

The agent's first message to the user ends the episode, and is its reply.
"""

import os
from typing import Any

from browsergym.core.registration import register_task
from browsergym.core.task import AbstractBrowserTask

from rea_env.client import IMPOSSIBLE, Environment, Episode, ReaError, Task, read_tasks


class ReaTask(AbstractBrowserTask):
    def __init__(self, seed: int, server: Environment, task: Task) -> None:
        super().__init__(seed)
        self.server, self.task, self.slow_mo = server, task, 0
        self.episode: Episode | None = None

    def setup(self, page: Any) -> tuple[str, dict[str, Any]]:
        self.episode = self.server.episode(self.task)
        try:
            if self.episode.page_url is None:
                raise ReaError(
                    "the bundle holds no pages, so there is nothing to click. Record and build with --pages."
                )
            page.goto(self.episode.page_url)
            page.wait_for_url(lambda url: "/.rea/start" not in url)  # that page signs in, and then moves on
        except BaseException:
            self.teardown()
            raise
        goal = self.task.prompt + " When you have finished, send your reply to the user."
        return goal, {"kind": self.task.kind, "level": self.task.level}

    def validate(self, page: Any, chat_messages: list[dict[str, Any]]) -> tuple[float, bool, str, dict[str, Any]]:
        last = chat_messages[-1]
        if self.episode is None or last["role"] not in ("assistant", "infeasible"):
            return 0.0, self.episode is None, "", {}
        try:
            result = self.episode.score(IMPOSSIBLE if last["role"] == "infeasible" else last["message"])
        finally:
            self.teardown()
        return float(result.score), True, "", {"partial": result.partial, "checks": result.checks}

    def teardown(self) -> None:
        if self.episode is not None:
            self.episode.close()
        self.episode = None


def register(bundle: str | os.PathLike[str], split: str | None = None, url: str | None = None) -> list[str]:
    """Registers each task, and returns their ids, such as browsergym/shop.001-create-order."""
    tasks, server = read_tasks(bundle, split), Environment(bundle, url)
    prefix = "".join(c if c.isalnum() else "-" for c in server.bundle.stem)
    for task in tasks:
        register_task(f"{prefix}.{task.name}", ReaTask, task_kwargs={"server": server, "task": task})
    return [f"browsergym/{prefix}.{task.name}" for task in tasks]
