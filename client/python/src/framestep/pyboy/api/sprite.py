from .._video import Video
from ..utils import PyBoyOutOfBoundsException
from .constants import COLS, OAM_OFFSET, ROWS, SPRITES, TILES
from .tile import Tile


class Sprite:
    """One entry of OAM, as it was when this was made. `x` and `y` are on the screen."""

    def __init__(self, video: Video, sprite_index: int) -> None:
        if not 0 <= sprite_index < SPRITES:
            raise PyBoyOutOfBoundsException(f"sprite {sprite_index} is not one of 0 to 39")
        self._sprite_index = sprite_index
        y, x, tile, attributes = video.console.read(OAM_OFFSET + 4 * sprite_index, 4)
        self.x, self.y = x - 8, y - 16
        self.attr_obj_bg_priority = bool(attributes & 0x80)
        self.attr_y_flip = bool(attributes & 0x40)
        self.attr_x_flip = bool(attributes & 0x20)
        self.attr_palette_number = attributes & 7 if video.is_cgb else attributes >> 4 & 1
        self.attr_cgb_bank_number = attributes >> 3 & 1 if video.is_cgb else 0
        height = 16 if video.lcdc & 4 else 8
        self.shape = (8, height)
        self.tile_identifier = (tile & 0xFE if height == 16 else tile) + (
            TILES * self.attr_cgb_bank_number
        )
        self.tiles = [Tile(video, self.tile_identifier + row) for row in range(height // 8)]
        self.on_screen = -height < self.y < ROWS and -8 < self.x < COLS

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sprite) and self._sprite_index == other._sprite_index

    def __repr__(self) -> str:
        return (
            f"Sprite [{self._sprite_index}]: Position: ({self.x}, {self.y}), Shape: {self.shape}, "
            f"Tiles: ({', '.join(map(repr, self.tiles))}), On screen: {self.on_screen}"
        )
