from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._video import Video
from .constants import HIGH_TILEMAP, LOW_TILEMAP, TILES
from .tile import Tile

SIDE = 32
UNSIGNED_TILES = 0x10


def within_map(index: Any, what: str) -> Any:
    """A column or row, or a slice of them."""
    if isinstance(index, slice):
        start, stop = index.start or 0, SIDE if index.stop is None else index.stop
        if start > stop:
            raise ValueError(f"a slice of {what}s must run upwards")
        fits = start >= 0 and stop <= SIDE
    else:
        fits = 0 <= index < SIDE
    if not fits:
        raise IndexError(f"a {what} is 0 to 31")
    return index


def as_table(numbers: NDArray[Any]) -> str:
    heading = "    " + "".join(f"{column:4}" for column in range(numbers.shape[1]))
    rows = (f"{y:<3}|" + "".join(f"{n:4}" for n in row) for y, row in enumerate(numbers))
    return "\n".join([heading, *rows])


class TileMap:
    """The background's or the window's map as it is now, indexed `[column, row]`."""

    shape = (SIDE, SIDE)

    def __init__(self, video: Video, lcdc_bit: int) -> None:
        self._video, self._lcdc_bit = video, lcdc_bit
        self._gives_objects = False

    @property
    def map_offset(self) -> int:
        return HIGH_TILEMAP if self._video.lcdc & self._lcdc_bit else LOW_TILEMAP

    def _identifiers(self) -> NDArray[np.uint32]:
        """By row and column."""
        video, offset = self._video, self.map_offset
        tiles = np.frombuffer(video.console.read_bank(0, offset, SIDE**2), np.uint8).astype("u4")
        if not video.lcdc & UNSIGNED_TILES:
            tiles[tiles < 128] += 256
        if video.has_colour:
            attributes = np.frombuffer(video.console.read_bank(1, offset, SIDE**2), np.uint8)
            tiles[attributes & 8 != 0] += TILES
        return tiles.reshape(SIDE, SIDE)

    def tile_identifier(self, column: int, row: int) -> int:
        return int(self._identifiers()[within_map(row, "row"), within_map(column, "column")])

    def tile(self, column: int, row: int) -> Tile:
        return Tile(self._video, self.tile_identifier(column, row))

    def search_for_identifiers(self, identifiers: Iterable[int]) -> list[list[list[int]]]:
        """For each, every `[row, column]` that has it."""
        tiles = self._identifiers()
        return [np.argwhere(tiles == identifier).tolist() for identifier in identifiers]

    def use_tile_objects(self, switch: bool) -> None:
        """Whether indexing gives a `Tile` in place of its identifier."""
        self._gives_objects = switch

    def __getitem__(self, xy: Any) -> Any:
        column, row = xy if isinstance(xy, tuple) else (xy, slice(None))
        found = self._identifiers()[within_map(row, "row"), within_map(column, "column")].tolist()
        return self._as_objects(found) if self._gives_objects else found

    def _as_objects(self, found: Any) -> Any:
        if isinstance(found, list):
            return [self._as_objects(each) for each in found]
        return Tile(self._video, found)

    def __repr__(self) -> str:
        return f"The tile map at {self.map_offset:#x}\n{as_table(self._identifiers())}"
