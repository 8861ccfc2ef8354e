"""The part of `PyBoy` that looks at tiles and sprites."""

from collections.abc import Sequence
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from ._video import Video
from .api.constants import SPRITES
from .api.screen import Screen
from .api.sprite import Sprite
from .api.tile import Tile
from .api.tilemap import TileMap
from .plugins.base_plugin import PyBoyGameWrapper


class Views:
    game_wrapper: PyBoyGameWrapper

    def __init__(self, video: Video) -> None:
        self._video = video
        self.screen = Screen(video.console)
        self.tilemap_background = TileMap(video, lcdc_bit=0x08)
        self.tilemap_window = TileMap(video, lcdc_bit=0x40)

    def get_tile(self, identifier: int) -> Tile:
        return Tile(self._video, identifier)

    def get_sprite(self, sprite_index: int) -> Sprite:
        return Sprite(self._video, sprite_index)

    def get_sprite_by_tile_identifier(
        self, tile_identifiers: Sequence[int], on_screen: bool = True
    ) -> list[list[int]]:
        """For each tile, the indices of the sprites that show it."""
        sprites = [
            it for it in map(self.get_sprite, range(SPRITES)) if it.on_screen or not on_screen
        ]
        return [
            [
                it._sprite_index
                for it in sprites
                for tile in it.tiles
                if tile.tile_identifier == wanted
            ]
            for wanted in tile_identifiers
        ]

    def game_area(self) -> NDArray[np.uint32]:
        return self.game_wrapper.game_area()

    def game_area_dimensions(
        self, x: int, y: int, width: int, height: int, follow_scrolling: bool = True
    ) -> None:
        """In tiles."""
        self.game_wrapper._set_dimensions(x, y, width, height, follow_scrolling)

    def game_area_mapping(self, mapping: Sequence[int] | None, sprite_offset: int = 0) -> None:
        self.game_wrapper.game_area_mapping(mapping, sprite_offset)

    def game_area_collision(self) -> NoReturn:
        raise AttributeError(
            "collision maps need a particular game's wrapper, and Framestep has none"
        )
