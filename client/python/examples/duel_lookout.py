"""Runs right, and jumps when it sees something in the way."""

import numpy as np
from numpy.typing import NDArray

import framestep


def sees_danger(screen: NDArray[np.uint8]) -> bool:
    """The camera keeps the player at column 64, and the ground's top is at row 120."""
    ahead = screen[110:118, 82:90]
    # Of all that stands on the ground, only thorns and the beetle have more blue than green.
    is_sharp = (ahead[..., 2] > ahead[..., 1]).mean() > 0.3
    red, _, blue = screen[130, 72]
    return bool(is_sharp or blue > red)


game = framestep.Client().session()
ground_before = np.zeros(0, np.uint8)
try:
    while True:
        screen = game.step("right:4", image="rgb").screen.array
        ground = screen[120:136]
        is_at_a_wall = np.array_equal(ground, ground_before)
        if is_at_a_wall or sees_danger(screen):
            game.step("right+a:8")
        ground_before = ground
except framestep.RefusedError as refusal:
    # The rival may end the race between two of our steps.
    if refusal.reason != "TASK_OVER":
        raise
