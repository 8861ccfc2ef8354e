"""What tiles, maps and sprites need to know of the machine."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .._native import Console
from ._colours import replacements, rgba


class Video:
    def __init__(
        self,
        console: Console,
        is_cgb: bool,
        has_colour: bool,
        palette: Sequence[int],
        cgb_palettes: Sequence[Sequence[int]],
    ) -> None:
        self.console, self.is_cgb, self.has_colour = console, is_cgb, has_colour
        self.shades = rgba(cgb_palettes[0] if is_cgb else palette)
        self._replaced = replacements(cgb_palettes) if is_cgb and not has_colour else []

    @property
    def lcdc(self) -> int:
        return self.console.read(0xFF40, 1)[0]

    def paint(self, screen: NDArray[np.uint8]) -> None:
        self.console.paint(screen, self._replaced if self.is_cgb else self.shades)

    def tile_colours(self) -> NDArray[np.uint8]:
        """The RGBA of a tile's four colours, by BGP."""
        bgp = self.console.read(0xFF47, 1)[0]
        words = [self.shades[bgp >> shift & 3] for shift in (0, 2, 4, 6)]
        return np.array(words, "<u4").view(np.uint8).reshape(4, 4)
