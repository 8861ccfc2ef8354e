"""Replies, with their pictures as NumPy arrays and Pillow images. Nothing is decoded unasked."""

import io
import json
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from . import v1
from ._config import FilePath
from ._errors import InvalidError
from ._memory import Memory
from ._words import to_word

Pixels = NDArray[np.uint8]
RAW_CHANNELS = {v1.IMAGE_FORMAT_RGB: (3,), v1.IMAGE_FORMAT_GREY: ()}


def values(variables: Iterable[v1.Variable]) -> dict[str, Any]:
    # Most are small numbers, which `int` reads several times faster.
    return {
        variable.name: int(text) if (text := variable.value_json).isdigit() else json.loads(text)
        for variable in variables
    }


class Screen:
    """One picture."""

    def __init__(self, sample: v1.Sample, image_format: v1.ImageFormat) -> None:
        self.sample = sample
        """Its `frame`, `buttons`, `screen_digest` and bytes."""
        self._channels = RAW_CHANNELS.get(image_format)

    @cached_property
    def array(self) -> Pixels:
        """Rows from the top: (height, width, 3), or (height, width) for grey."""
        data = self.sample.image
        if not data:
            raise InvalidError('this sample has no picture; ask with image="rgb", "grey" or "png"')
        if self._channels is None:
            return np.array(Image.open(io.BytesIO(data)).convert("RGB"))
        shape = (self.sample.height, self.sample.width, *self._channels)
        return np.frombuffer(bytearray(data), np.uint8).reshape(shape)

    @property
    def image(self) -> Image.Image:
        return Image.fromarray(self.array)

    def save(self, path: FilePath) -> None:
        """In the format that the name's ending says."""
        self.image.save(Path(path).expanduser())

    def _repr_png_(self) -> bytes | None:
        """Shows it in a notebook."""
        return self.image._repr_png_() if self.sample.image else None


class Pictures:
    """The pictures of a reply."""

    reply: Any
    _asked: v1.Capture

    @property
    def captured(self) -> v1.Captured:
        return cast(v1.Captured, self.reply.captured)

    @cached_property
    def screens(self) -> list[Screen]:
        return [Screen(sample, self._asked.image.format) for sample in self.captured.samples]

    @property
    def screen(self) -> Screen:
        """The last picture."""
        if not self.screens:
            raise self._missing('image="rgb", "grey" or "png"')
        return self.screens[-1]

    @property
    def contact_sheet(self) -> Image.Image:
        if not self.captured.contact_sheet:
            raise self._missing('image="contact_sheet"')
        return Image.open(io.BytesIO(self.captured.contact_sheet))

    def _missing(self, how: str) -> InvalidError:
        why = self.captured.image_error or f"ask for one with {how}"
        return InvalidError(f"the reply has no such picture: {why}")


class Review(Pictures):
    """An interval of a recording. Its inputs and events are in `reply`."""

    reply: v1.ReviewRecordingResponse

    def __init__(self, reply: v1.ReviewRecordingResponse, image: v1.ImageOptions) -> None:
        self.reply, self._asked = reply, v1.Capture(image=image)


class Observation(Pictures):
    """Where a session stands, with the pictures and reads that were asked for."""

    reply: v1.ObserveResponse | v1.RestoreCheckpointResponse | v1.StepResponse
    """The whole message."""

    def __init__(
        self,
        reply: v1.ObserveResponse | v1.RestoreCheckpointResponse | v1.StepResponse,
        asked: v1.Capture,
    ) -> None:
        self.reply, self._asked = reply, asked

    @property
    def moment(self) -> v1.Moment:
        """The frame, revision, digests, task progress and CPU lock."""
        return self.reply.moment

    @property
    def frame(self) -> int:
        return self.moment.frame

    @property
    def buttons(self) -> list[str]:
        return [to_word(v1.Button, button) for button in self.moment.buttons]

    @property
    def score(self) -> float:
        """The task's; 0 without one."""
        return self.moment.task.score

    @property
    def done(self) -> bool:
        """The task's `done` has held."""
        return self.moment.task.done

    @cached_property
    def variables(self) -> dict[str, Any]:
        """By the name asked for: a number, a scene's name, a list or a dictionary."""
        return values(self.reply.captured.variables)

    @cached_property
    def memory(self) -> Memory:
        return Memory(self._asked.memory, self.captured.memory)

    @property
    def description(self) -> v1.Description:
        if not self.captured.HasField("description"):
            raise InvalidError("the reply has no description; ask for one with describe=True")
        return self.captured.description

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.moment.session_id} at frame {self.frame}>"


class StepResult(Observation):
    """A step's reply. One that stopped early says why in `stop_reason`."""

    reply: v1.StepResponse

    def __init__(
        self, reply: v1.StepResponse, asked: v1.Capture, of_partner: v1.Capture | None = None
    ) -> None:
        self.reply, self._asked, self._of_partner = reply, asked, of_partner

    @cached_property
    def partner(self) -> "StepResult":
        """What the other console of a linked session met."""
        if not self.reply.HasField("partner"):
            raise InvalidError("the session has one console, or the grant is for one")
        return StepResult(self.reply.partner, self._of_partner or v1.Capture())

    @property
    def checkpoint_id(self) -> str:
        """Of the scratch checkpoint that a branch or a fork kept."""
        return self.reply.checkpoint_id

    @property
    def advanced_frames(self) -> int:
        return self.reply.advanced_frames

    @property
    def stop_reason(self) -> str:
        """Such as "completed", "condition_met", "task_done", "budget_spent" or "cpu_locked"."""
        return to_word(v1.StopReason, self.reply.stop_reason)

    @property
    def reward(self) -> float:
        """The task's, summed over the step's frames."""
        return self.reply.reward

    @property
    def events(self) -> list[v1.Event]:
        return list(self.reply.events)

    @property
    def faults(self) -> list[v1.Fault]:
        """Why the game crashed or hung in this step. Each has a `sentence` and a `cause`."""
        return list(self.reply.faults)

    @property
    def sound(self) -> NDArray[np.int16]:
        """(samples, 2), left then right, at `reply.sound.sample_rate`."""
        return np.frombuffer(self.reply.sound.pcm, "<i2").astype(np.int16).reshape(-1, 2)


class ActResult:
    """An act's plan, and the step that played it."""

    def __init__(self, plan: v1.PlanActResponse, step: StepResult | None) -> None:
        self.plan = plan
        self.step = step
        """`None` when there was nothing to press."""

    @property
    def succeeded(self) -> bool:
        """The plan does what was asked, and all of it ran."""
        planned = sum(held.frames for held in self.plan.inputs)
        return self.plan.succeeded and planned == (self.step.advanced_frames if self.step else 0)

    @property
    def stop(self) -> str:
        """Such as "control", "dialogue", "menu", "not_found" or "no_way"."""
        return to_word(v1.ActStop, self.plan.stop)

    @property
    def sentence(self) -> str:
        return self.plan.sentence

    @property
    def said(self) -> list[str]:
        return list(self.plan.said)

    def __repr__(self) -> str:
        return f"<ActResult {self.sentence!r}>"
