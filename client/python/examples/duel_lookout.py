"""Runs right, and jumps when it sees something in the way."""

import numpy as np
from numpy.typing import NDArray

import framestep


def is_in_the_way(screen: NDArray[np.uint8]) -> bool:
    """The camera keeps the player at column 64, and the ground's top is at row 120."""
    ahead = screen[:, 80:88].astype(int)
    red, green, blue = ahead[110:118].transpose(2, 0, 1)
    # The scenery is green. Thorns, walls and the beetle are not.
    is_obstacle = ((red > green) | (blue > green)).mean() > 0.4
    is_water = (ahead[130, :, 2] > ahead[130, :, 0]).any()
    return bool(is_obstacle or is_water)


game = framestep.Client().session()
try:
    while True:
        if is_in_the_way(game.step("right:4", image="rgb").screen.array):
            game.step("right+a:8")
except framestep.RefusedError as refusal:
    # The rival may end the race between two of our steps.
    if refusal.reason != "TASK_OVER":
        raise
