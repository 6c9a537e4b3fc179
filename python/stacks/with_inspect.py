"""Runs the task by its registered name, with Inspect's mock model. Two epochs show that rollouts share nothing."""

from typing import Any

import inspect_ai
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from script import BUNDLE, URL, plan, report


def answer(messages: list[Any], *_: Any) -> ModelOutput:
    calls, reply = plan(messages[0].text)
    results = [message for message in messages if message.role == "tool"]
    assert not any(result.error for result in results), results[-1].error
    if len(results) < len(calls):
        output = ModelOutput.for_tool_call("mockllm", calls[len(results)]["tool"], calls[len(results)]["arguments"])
    else:
        output = ModelOutput.from_content("mockllm", reply)
    output.usage = ModelUsage()  # or else tokens are counted, with a vocabulary from the network
    return output


model, arguments = get_model("mockllm/model", custom_outputs=answer), {"path": str(BUNDLE), "url": URL}
epochs = inspect_ai.Epochs(2, "max" if URL else "mean")
(log,) = inspect_ai.eval("rea_env/bundle", model, task_args=arguments, epochs=epochs, display="none")
assert log.status == "success" and log.reductions, log.error
report({str(sample.sample_id): sample.value for sample in log.reductions[0].samples})
