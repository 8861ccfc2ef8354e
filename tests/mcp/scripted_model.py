"""Runs the Inspect AI task with a model that makes fixed calls, and submits what it last read."""

from collections.abc import Iterator
from typing import Any

import inspect_ai
from inspect_ai.model import ChatMessage, ModelOutput, ModelUsage, get_model
from inspect_task import play

CALLS: Iterator[tuple[str, dict[str, Any]]] = iter(
    [
        ("emulator_run", {"romPath": "game.gb", "recording": {}}),
        ("emulator_step", {"play": "start:2 none:90"}),
        ("emulator_act", {"action": "choose", "target": "New game"}),
        ("emulator_act", {"action": "read"}),
    ]
)


def answer(messages: list[ChatMessage], *_: object) -> ModelOutput:
    tool, arguments = next(CALLS, ("submit", {"answer": messages[-1].text}))
    output = ModelOutput.for_tool_call("mockllm/model", tool, arguments)
    # Otherwise the mock model would download a tokenizer to count them.
    output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
    return output


model = get_model("mockllm/model", custom_outputs=answer)
[log] = inspect_ai.eval(play("Find out what is gone.", "radishes"), model=model, display="none")
assert log.results and log.samples, log.error
assert log.results.scores[0].metrics["accuracy"].value == 1, log.samples[0].messages
