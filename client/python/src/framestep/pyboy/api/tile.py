import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .._video import Video
from ..utils import PyBoyOutOfBoundsException
from .constants import TILES, TILES_CGB, VRAM_OFFSET


class Tile:
    """A tile by its number in VRAM: 0 to 383, and on a CGB 384 to 767 for the second bank."""

    shape = (8, 8)
    raw_buffer_format = "RGBA"

    def __init__(self, video: Video, identifier: int) -> None:
        count = TILES_CGB if video.is_cgb else TILES
        if not 0 <= identifier < count:
            raise PyBoyOutOfBoundsException(f"tile {identifier} is not one of 0 to {count - 1}")
        self._video = video
        self.tile_identifier = int(identifier)
        self.vram_bank, index = divmod(self.tile_identifier, TILES)
        self.data_address = VRAM_OFFSET + 16 * index

    def ndarray(self) -> NDArray[np.uint8]:
        """(8, 8, 4), as the tile is now."""
        data = self._video.console.read_bank(self.vram_bank, self.data_address, 16)
        planes = np.unpackbits(np.frombuffer(data, np.uint8)).reshape(8, 2, 8)
        return np.asarray(self._video.tile_colours()[planes[:, 0] + 2 * planes[:, 1]])

    def image(self) -> Image.Image:
        return Image.fromarray(self.ndarray())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tile) and self.tile_identifier == other.tile_identifier

    def __repr__(self) -> str:
        return f"Tile: {self.tile_identifier}"
