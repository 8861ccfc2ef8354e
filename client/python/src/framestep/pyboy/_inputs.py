"""Events that wait for their frame, and the buttons that they hold."""

from .utils import PyBoyInvalidInputException, WindowEvent

# In the order of WindowEvent's presses, each with its bit among the held buttons.
BUTTONS = {
    "up": 0x40, "down": 0x80, "right": 0x10, "left": 0x20, "a": 1, "b": 2, "select": 4, "start": 8
}  # fmt: skip
PRESSES = {name: number for number, name in enumerate(BUTTONS, WindowEvent.PRESS_ARROW_UP)}
TO_RELEASE = WindowEvent.RELEASE_ARROW_UP - WindowEvent.PRESS_ARROW_UP
BITS = {PRESSES[name]: bit for name, bit in BUTTONS.items()}


def press_of(button: str) -> int:
    try:
        return PRESSES[button.lower()]
    except KeyError:
        known = ", ".join(BUTTONS)
        raise PyBoyInvalidInputException(f"unknown button {button!r}; use {known}") from None


class Inputs:
    def __init__(self) -> None:
        self.held = 0
        self.due: list[WindowEvent] = []
        """For the next frame."""
        self._later: dict[int, list[WindowEvent]] = {}

    def add(self, event: int, frame: int, delay: int) -> None:
        if delay < 0:
            raise PyBoyInvalidInputException(f"the delay is {delay}; use 0 or more frames")
        queue = self._later.setdefault(frame + delay, []) if delay else self.due
        queue.append(WindowEvent(event))

    def take(self) -> list[int]:
        """Moves the buttons as the due events say, and gives the other events."""
        others = []
        for event in map(int, self.due):
            if event in BITS:
                self.held |= BITS[event]
            elif event - TO_RELEASE in BITS:
                self.held &= ~BITS[event - TO_RELEASE]
            else:
                others.append(event)
        self.due.clear()
        return others

    def quiet_frames(self, frame: int, most: int) -> int:
        """How many can run before another event is due."""
        return min(most, min(self._later) - frame) if self._later else most

    def reach(self, frame: int) -> None:
        self.due += self._later.pop(frame, ())
