"""Inspect: `inspect eval rea_env/bundle -T path=./shop`, or `eval(bundle("./shop"))`."""

from anyio import to_thread
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, Scorer, Target, accuracy, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, generate, solver
from inspect_ai.tool import Tool, mcp_server_http
from inspect_ai.util import store

from rea_env.client import Environment, Episode, read_tasks


class EpisodeTools:
    """The tools of the running sample, for an agent that takes its own: `react(tools=[EpisodeTools()])`."""

    async def tools(self) -> list[Tool]:
        return list(await mcp_server_http(name="rea", url=store().get("rea:mcp_url")).tools())


@task
def bundle(path: str, split: str | None = None, url: str | None = None, partial: bool = False) -> Task:
    """A bundle's tasks. Each sample and epoch gets its own episode. With `partial`, partial credit is the score."""
    tasks, environment = read_tasks(path, split), Environment(path, url)
    episodes: dict[str, Episode] = {}  # by the sample's run; the store is logged, so it gets only an address

    async def close(state: TaskState) -> None:
        if episode := episodes.pop(state.uuid, None):
            await to_thread.run_sync(episode.close)

    @solver
    def open_episode() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            await close(state)  # of an attempt that is being retried
            episodes[state.uuid] = await to_thread.run_sync(environment.episode, str(state.sample_id))
            state.store.set("rea:mcp_url", episodes[state.uuid].mcp_url)
            state.tools = await EpisodeTools().tools()
            return state

        return solve

    @scorer(metrics=[accuracy(), stderr()])
    def rea() -> Scorer:
        async def score(state: TaskState, target: Target) -> Score:
            reply = state.output.completion
            result = await to_thread.run_sync(episodes[state.uuid].score, reply)
            failed = "; ".join(check["description"] for check in result.checks if not check["result"])
            details = {"partial": result.partial, "checks": result.checks}
            return Score(value=result.partial if partial else result.score, explanation=failed, metadata=details)

        return score

    samples = [Sample(t.prompt, id=t.name, metadata={"kind": t.kind, "level": t.level}) for t in tasks]
    return Task(samples, setup=open_episode(), solver=generate(), scorer=rea(), cleanup=close, message_limit=200)
