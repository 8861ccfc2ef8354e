import io
import random
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from ..api.constants import SPRITES, TILES, TILES_CGB
from ..api.tilemap import SIDE, as_table
from ..utils import PyBoyException, PyBoyNotImplementedException

if TYPE_CHECKING:
    from ..pyboy import PyBoy

# How the titles begin for which PyBoy has a wrapper with an area and a start of its own.
WRAPPED_TITLES = (
    "2048", "DMGTRIS", "KIRBY DREAM LAN", "MARIO DELUX", "POKEMON BLUE", "POKEMON RED",
    "POKEPINBALL", "SUPER MARIOLAND",
)  # fmt: skip


class PyBoyGameWrapper:
    """The background's tiles with the sprites on top, and a start to go back to."""

    cartridge_title = None

    def __init__(self, pyboy: "PyBoy") -> None:
        self.pyboy = pyboy
        self.mapping_one_to_one = np.arange(TILES_CGB, dtype=np.uint32)
        self.mapping, self.sprite_offset = self.mapping_one_to_one, 0
        self.shape = (SIDE, SIDE)
        self._corner, self._follows_scrolling = (0, 0), False
        self._tilemap = pyboy.tilemap_background
        self._start: bytes | None = None
        title = pyboy.cartridge_title
        # The generic results would pass for that wrapper's.
        self._is_wrapped = title == "TETRIS" or title.startswith(WRAPPED_TITLES)
        self._has_area = not self._is_wrapped

    def _refuse(self, advice: str) -> NoReturn:
        title = self.pyboy.cartridge_title
        raise PyBoyNotImplementedException(f"Framestep lacks PyBoy's wrapper for {title}; {advice}")

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"Framestep has only the generic game wrapper, which has no {name!r}")

    def _set_dimensions(self, x: int, y: int, width: int, height: int, follows: bool) -> None:
        self._corner, self.shape, self._follows_scrolling = (x, y), (width, height), follows
        self._has_area = True

    def start_game(self, timer_div: int | None = None) -> None:
        """Keeps the present state for `reset_game`. `timer_div` is for a game's random numbers."""
        if self._is_wrapped:
            self._refuse("play to the start yourself, and use save_state and load_state")
        with io.BytesIO() as file:
            self.pyboy.save_state(file)
            self._start = file.getvalue()
        self._set_divider(timer_div)

    def reset_game(self, timer_div: int | None = None) -> None:
        if self._start is None:
            raise PyBoyException("call start_game before reset_game")
        self.pyboy.load_state(io.BytesIO(self._start))
        self._set_divider(timer_div)

    def _set_divider(self, value: int | None) -> None:
        self.pyboy._console.set_divider(random.getrandbits(8) if value is None else value & 0xFF)

    def game_over(self) -> NoReturn:
        raise NotImplementedError("the generic game wrapper cannot tell when a game is over")

    def use_background(self, value: bool) -> None:
        """Whether the area's tiles are the background's or the window's."""
        self._tilemap = self.pyboy.tilemap_background if value else self.pyboy.tilemap_window

    def game_area_mapping(self, mapping: Sequence[int] | None, sprite_offset: int) -> None:
        if mapping is not None and len(mapping) not in (TILES, TILES_CGB):
            raise AssertionError(f"a mapping has {TILES} or {TILES_CGB} entries")
        self.mapping = self.mapping_one_to_one if mapping is None else np.asarray(mapping, "u4")
        self.sprite_offset = sprite_offset

    def game_area_annotations(self) -> list[tuple[int, int, str]]:
        return []

    def game_area(self) -> NDArray[np.uint32]:
        """(height, width) of mapped tile identifiers."""
        if not self._has_area:
            self._refuse("for the generic area, call game_area_dimensions first")
        (left, top), (width, height) = self._corner, self.shape
        rows, columns = np.ogrid[top : top + height, left : left + width]
        if self._follows_scrolling:
            lines = np.array(self.pyboy.screen.tilemap_position_list)
            scroll = lines[np.minimum(8 * rows, len(lines) - 1)] // 8
            rows, columns = rows + scroll[..., 1], columns + scroll[..., 0]
        area: NDArray[np.uint32] = self.mapping[
            self._tilemap._identifiers()[rows % SIDE, columns % SIDE]
        ]
        for sprite in map(self.pyboy.get_sprite, range(SPRITES)):
            column = sprite.x // 8 - left
            for row, tile in enumerate(sprite.tiles, sprite.y // 8 - top):
                if sprite.on_screen and 0 <= row < height and 0 <= column < width:
                    area[row, column] = self.mapping[tile.tile_identifier] + self.sprite_offset
        return area

    def __repr__(self) -> str:
        return as_table(self.game_area()) if self._has_area else super().__repr__()
