"""The API's enums as lower-case words, and inputs as text."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from . import v1
from ._errors import InvalidError, OptionError

LONGEST_INPUT = 3_600

Inputs = str | Iterable[v1.Input]
"""As in `"right+a:12 none:4"`: each the complete held set and its frames."""


@cache
def words(enum: Any) -> dict[int, str]:
    prefix = enum.Name(0).removesuffix("UNSPECIFIED")
    return {number: name.removeprefix(prefix).lower() for name, number in enum.items()}


@cache
def numbers(enum: Any) -> dict[str, int]:
    return {name: number for number, name in words(enum).items() if number}


def to_word(enum: Any, number: int) -> str:
    """A value newer than this client is "unspecified"."""
    return words(enum).get(number, "unspecified")


def to_wire(enum: Any, word: str | None, what: str) -> Any:
    if word is None:
        return 0
    known = numbers(enum)
    try:
        return known[word.strip().lower().replace("gray", "grey")]
    except KeyError:
        raise InvalidError(f"unknown {what} {word!r}; use one of {', '.join(known)}") from None


def parse_buttons(text: str) -> list[v1.Button]:
    if text.strip().lower() == "none":
        return []
    buttons = [to_wire(v1.Button, name, "button") for name in text.split("+")]
    if len(set(buttons)) < len(buttons):
        raise InvalidError(f"{text!r} names a button twice")
    return buttons


def parse_input(text: str) -> v1.Input:
    buttons, colon, frames = text.rpartition(":")
    if not colon:
        form = "write BUTTONS:FRAMES, as in right+a:12 or none:1"
        raise InvalidError(f"input {text!r} has no frame count; {form}")
    if not (frames.isdecimal() and len(frames) < 10 and int(frames) > 0):
        raise InvalidError(f"input {text!r} needs a whole number of frames, 1 to 999999999")
    return v1.Input(buttons=parse_buttons(buttons), frames=int(frames))


def parse_inputs(inputs: Inputs) -> list[v1.Input]:
    if isinstance(inputs, str):
        return [parse_input(word) for word in inputs.removeprefix("\ufeff").split()]
    listed = list(inputs) if isinstance(inputs, Iterable) else [inputs]
    for each in listed:
        if not isinstance(each, v1.Input | dict):
            raise OptionError(f'inputs are one text, as in "right+a:12 none:4", and not {each!r}')
    return listed


def idle_inputs(frames: int) -> list[v1.Input]:
    """Nothing held, in inputs that are short enough for a daemon."""
    return [v1.Input(frames=min(left, LONGEST_INPUT)) for left in range(frames, 0, -LONGEST_INPUT)]


def inputs_after(inputs: Iterable[v1.Input], skip: int) -> list[v1.Input]:
    """What follows the first `skip` frames."""
    rest = []
    for each in inputs:
        if each.frames > skip:
            rest.append(v1.Input(buttons=each.buttons, frames=each.frames - skip))
        skip = max(skip - each.frames, 0)
    return rest


def inputs_text(inputs: Iterable[v1.Input], frames: int | None = None) -> str:
    """As `parse_inputs` reads them. With `frames`, only the first so many."""
    words = []
    for each in inputs:
        length = each.frames if frames is None else min(each.frames, frames)
        frames = None if frames is None else frames - length
        held = "+".join(to_word(v1.Button, button) for button in each.buttons) or "none"
        words += [f"{held}:{length}"] * (length > 0)
    return " ".join(words)
