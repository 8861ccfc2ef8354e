"""The pictures that are easier to compute than to draw: foliage, clouds, peaks and big letters."""

import math
from collections.abc import Callable, Sequence

Picture = list[list[int]]
Circle = tuple[float, float, float]


def paint(width: int, height: int, colour: Callable[[int, int], int]) -> Picture:
    return [[colour(x, y) for x in range(width)] for y in range(height)]


def inside(circle: Circle, x: float, y: float) -> bool:
    return math.hypot(x + 0.5 - circle[0], y + 0.5 - circle[1]) <= circle[2]


def foliage(width: int, height: int, clumps: Sequence[Circle]) -> Picture:
    """Outlined clumps, lit from the upper left. Later ones are in front."""

    def covered(x: int, y: int) -> bool:
        return any(inside(clump, x, y) for clump in clumps)

    def colour(x: int, y: int) -> int:
        if not covered(x, y):
            return 0
        if not all(covered(x + dx, y + dy) for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1))):
            return 3
        cx, cy, radius = next(clump for clump in reversed(clumps) if inside(clump, x, y))
        lit = radius * (0.85 if (x + y) % 2 else 0.68)
        return 1 if inside((cx - radius * 0.3, cy - radius * 0.4, lit), x, y) else 2

    return paint(width, height, colour)


def tree() -> Picture:
    return foliage(
        32, 32, [(16, 10, 10), (8, 17, 8), (24, 17, 8), (10, 25, 7), (22, 25, 7), (16, 22, 10)]
    )


def bush() -> Picture:
    return foliage(32, 16, [(16, 11, 9), (7, 15, 7), (25, 15, 7)])


def pine() -> Picture:
    def colour(x: int, y: int) -> int:
        reach = 1.5 if y >= 28 else min(y // 7 * 1.3 + y % 7 * 0.6 + 0.6, 8)
        return int(abs(x - 7.5) < reach)

    return paint(16, 32, colour)


def hill() -> Picture:
    return paint(32, 24, lambda x, y: int(inside((16, 18, 16), x, min(y, 18))))


def cloud(width: int, puffs: Sequence[Circle]) -> Picture:
    def colour(x: int, y: int) -> int:
        if y > 13 or not any(inside(puff, x, y) for puff in puffs):
            return 0
        lit = y < 12 and any(
            inside(puff, x + 1, y + 1) and inside(puff, x - 1, y - 1) for puff in puffs
        )
        return 1 if lit else 2

    return paint(width, 16, colour)


def mountains() -> Picture:
    """A range that repeats.

    In its last eight rows colour 0 is mist, not sky, and 1 is forest, not snow.
    """
    peaks = [(24, 0), (56, 8), (-8, 8), (88, 0), (104, 8)]

    def colour(x: int, y: int) -> int:
        if y >= 16:
            if y >= 22 or (y >= 20 and (x + y) % 2):
                return 0 if y > 22 or y < 22 or x % 2 else 1
            if y >= 16 + (3, 1, 0, 0, 0, 0, 1, 3)[x % 8]:
                return 1
        slopes = [(top + abs(x + 0.5 - peak) / 2, peak, top) for peak, top in peaks]
        edge, peak, top = min(slopes)
        if y + 1 < edge:
            return 0
        shaded = x - peak >= (0, 1, 2, 1)[y % 4]
        if top == 0 and y < 5 + (0, 1, 2, 1)[x % 4]:
            return 2 if shaded else 1
        return 3 if shaded else 2

    return paint(64, 24, colour)


def big_letter(glyph: Picture) -> Picture:
    """A letter of the font at 16x24, with rounded corners, an outline and a shadow."""
    rows = [0, 0, 0, 0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 4, 4]

    def block(x: int, y: int) -> bool:
        return 2 <= x < 14 and 0 <= y - 2 < len(rows) and glyph[rows[y - 2]][(x - 2) // 2] != 0

    def body(x: int, y: int) -> bool:
        return sum(block(x + dx, y + dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)) >= 5

    def colour(x: int, y: int) -> int:
        if body(x, y):
            return 1
        return (
            3 if any(body(x + dx, y + dy) for dx in (-1, 0, 1) for dy in (-3, -2, -1, 0, 1)) else 0
        )

    return paint(16, 24, colour)
