from . import constants, memory_scanner, sound
from .gameshark import GameShark
from .rumble import Rumble
from .screen import Screen
from .sprite import Sprite
from .tile import Tile
from .tilemap import TileMap

__all__ = [
    "GameShark",
    "Rumble",
    "Screen",
    "Sprite",
    "Tile",
    "TileMap",
    "constants",
    "memory_scanner",
    "sound",
]
