from ..._native import Console


class Rumble:
    def __init__(self, console: Console, supported: bool) -> None:
        self._console = console
        self.supported = supported

    @property
    def enabled(self) -> bool:
        """Whether the cartridge's motor is on."""
        return self._console.rumbles
