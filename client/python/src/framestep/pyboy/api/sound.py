import math

import numpy as np
from numpy.typing import NDArray

from ..._native import Console
from ..utils import PyBoyFeatureDisabledError

EMULATED_RATE = 48_000
FRAME_SECONDS = 70_224 / 4_194_304
# One step of a channel's volume, in the emulator's 16 bits. It is 1 in PyBoy's samples.
VOLUME_STEP = 512


class Sound:
    """The latest frame's sound, as signed bytes, left then right.

    It is made by playing that frame again, so it costs nothing until it is first read.
    """

    raw_buffer_format = "b"

    def __init__(self, console: Console, is_emulated: bool, sample_rate: int) -> None:
        self._console, self._is_emulated = console, is_emulated
        self.sample_rate = sample_rate
        self._samples = np.zeros((math.ceil(sample_rate * FRAME_SECONDS) + 1, 2), np.int8)
        self.raw_buffer_length = self._samples.size
        self._count = 0
        self._is_owed = self._has_listener = False
        self._phase = 0.0

    def _after_tick(self, is_sampled: bool) -> None:
        self._count, self._is_owed = 0, is_sampled and self._is_emulated
        if self._has_listener:
            self._listen()

    def _listen(self) -> NDArray[np.int8]:
        self._has_listener = True
        if self._is_owed:
            self._is_owed = False
            heard = self._console.sound().reshape(-1, 2)
            stride = EMULATED_RATE / self.sample_rate
            times = np.arange(self._phase, len(heard), stride)
            self._phase += len(times) * stride - len(heard)
            picked = heard[np.minimum(times[: len(self._samples)].astype(int), len(heard) - 1)]
            self._count = len(picked)
            self._samples[: self._count] = np.rint(picked / VOLUME_STEP)
        return self._samples

    @property
    def raw_buffer(self) -> memoryview:
        return self._listen().reshape(-1).data

    @property
    def raw_buffer_head(self) -> int:
        """How much of `raw_buffer` is of the latest frame."""
        self._listen()
        return 2 * self._count

    @property
    def raw_ndarray(self) -> NDArray[np.int8]:
        if not self._is_emulated:
            raise PyBoyFeatureDisabledError("there is no sound with sound_emulated=False")
        return self._listen()

    @property
    def ndarray(self) -> NDArray[np.int8]:
        """(samples, 2). It changes in place, so copy to keep."""
        return self.raw_ndarray[: self._count]
