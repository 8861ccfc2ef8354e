import numpy as np
from PIL import Image

from ..._native import Console
from .constants import COLS, LCDC_OFFSET, ROWS


class Screen:
    """The last frame that was rendered. Its array and image change in place, so copy to keep."""

    raw_buffer_dims = (ROWS, COLS)
    raw_buffer_format = "RGBA"

    def __init__(self, console: Console) -> None:
        self._console = console
        self.ndarray = np.zeros((ROWS, COLS, 4), np.uint8)
        self.raw_buffer = self.ndarray.view(np.uint32).reshape(ROWS, COLS).data
        self.image = Image.frombuffer("RGBA", (COLS, ROWS), self.ndarray)

    @property
    def tilemap_position_list(self) -> list[list[int]]:
        """`[SCX, SCY, WX - 7, WY]` for each line of the latest frame. Zeros if the LCD is off."""
        if not self._console.read(LCDC_OFFSET, 1)[0] & 0x80:
            return [[0, 0, 0, 0] for _ in range(ROWS)]
        lines = np.frombuffer(self._console.line_positions(), np.uint8).reshape(ROWS, 4)
        positions: list[list[int]] = (lines - np.array([0, 0, 7, 0])).tolist()
        return positions

    def get_tilemap_position(self) -> tuple[tuple[int, int], tuple[int, int]]:
        """`((SCX, SCY), (WX - 7, WY))`, as they are now."""
        scy, scx, *_, wy, wx = self._console.read(0xFF42, 10)
        return (scx, scy), (wx - 7, wy)
