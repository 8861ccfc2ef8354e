"""PyBoy 2.8's API for running without a window, on Framestep's emulator, in this process.

from framestep.pyboy import PyBoy, WindowEvent
"""

from . import api, utils
from ._memory import PyBoyMemoryView, PyBoyRegisterFile
from .pyboy import PyBoy
from .utils import WindowEvent

__all__ = ["PyBoy", "PyBoyMemoryView", "PyBoyRegisterFile", "WindowEvent", "api", "utils"]
