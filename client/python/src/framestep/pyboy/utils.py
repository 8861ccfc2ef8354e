"""Events, exceptions and helpers, under PyBoy's names."""

from typing import BinaryIO, Literal, SupportsInt

ByteOrder = Literal["little", "big"]


class PyBoyException(Exception):  # noqa: N818
    pass


class PyBoyInternalError(PyBoyException):
    pass


class PyBoyAssertException(PyBoyException):
    """A state cannot be loaded."""


class PyBoyOutOfBoundsException(PyBoyException):
    pass


class PyBoyNotImplementedException(PyBoyException):
    """PyBoy has this, and Framestep does not."""


class PyBoyInvalidInputException(PyBoyException):
    pass


class PyBoyInvalidOperationException(PyBoyException):
    pass


class PyBoyDependencyError(PyBoyException):
    pass


class PyBoyFeatureDisabledError(PyBoyException):
    pass


class WindowEvent:
    """What `send_input` takes. The constants are plain numbers."""

    QUIT = 0
    PRESS_ARROW_UP = 1
    PRESS_ARROW_DOWN = 2
    PRESS_ARROW_RIGHT = 3
    PRESS_ARROW_LEFT = 4
    PRESS_BUTTON_A = 5
    PRESS_BUTTON_B = 6
    PRESS_BUTTON_SELECT = 7
    PRESS_BUTTON_START = 8
    RELEASE_ARROW_UP = 9
    RELEASE_ARROW_DOWN = 10
    RELEASE_ARROW_RIGHT = 11
    RELEASE_ARROW_LEFT = 12
    RELEASE_BUTTON_A = 13
    RELEASE_BUTTON_B = 14
    RELEASE_BUTTON_SELECT = 15
    RELEASE_BUTTON_START = 16
    PRESS_SPEED_UP = 18
    RELEASE_SPEED_UP = 19
    STATE_SAVE = 20
    STATE_LOAD = 21
    PASS = 22
    SCREEN_RECORDING_TOGGLE = 23
    PAUSE = 24
    UNPAUSE = 25
    PAUSE_TOGGLE = 26
    PRESS_REWIND_BACK = 27
    PRESS_REWIND_FORWARD = 28
    RELEASE_REWIND_BACK = 29
    RELEASE_REWIND_FORWARD = 30
    WINDOW_FOCUS = 31
    WINDOW_UNFOCUS = 32
    SCREENSHOT_RECORD = 36
    DEBUG_MEMORY_SCROLL_DOWN = 37
    DEBUG_MEMORY_SCROLL_UP = 38
    MOD_SHIFT_ON = 39
    MOD_SHIFT_OFF = 40
    FULL_SCREEN_TOGGLE = 41
    CYCLE_PALETTE = 42
    SCREEN_RECORDING_TOGGLE_MP4 = 43
    DEBUG_GAME_AREA_TOGGLE = 44

    def __init__(self, event: SupportsInt) -> None:
        self.event = int(event)

    def __eq__(self, other: object) -> bool:
        return self.event == int(other) if isinstance(other, int | WindowEvent) else NotImplemented

    def __hash__(self) -> int:
        return self.event

    def __int__(self) -> int:
        return self.event

    def __str__(self) -> str:
        names = (name for name, number in vars(WindowEvent).items() if number == self.event)
        return next((name for name in names if name.isupper()), str(self.event))


class IntIOWrapper:
    """A file that is read and written a byte at a time."""

    def __init__(self, buf: BinaryIO) -> None:
        self._file = buf
        self.seek, self.tell, self.flush = buf.seek, buf.tell, buf.flush

    def write(self, byte: int) -> int:
        return self._file.write(byte.to_bytes())

    def read(self) -> int:
        if data := self._file.read(1):
            return data[0]
        raise PyBoyAssertException("the file has ended")


def dec_to_bcd(value: int, byte_width: int = 1, byteorder: ByteOrder = "little") -> int:
    """Two digits to a byte. Those that do not fit are dropped."""
    packed = int(str(value % 100**byte_width), 16)
    return int.from_bytes(packed.to_bytes(byte_width, "little"), byteorder)


def bcd_to_dec(value: int, byte_width: int = 1, byteorder: ByteOrder = "little") -> int:
    pairs = enumerate(value.to_bytes(byte_width, byteorder))
    return sum(int(100**place) * (10 * (pair >> 4) + (pair & 15)) for place, pair in pairs)
