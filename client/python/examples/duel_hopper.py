"""Runs right, and jumps at random without a look at the screen."""

import os
import random

import framestep

luck = random.Random(os.environ.get("FRAMESTEP_SEED", "") + os.environ["FRAMESTEP_CONSOLE"])
game = framestep.Client().session()
try:
    while True:
        game.step(f"right:{luck.randint(4, 60)} right+a:8")
except framestep.RefusedError as refusal:
    # The rival may end the race between two of our steps.
    if refusal.reason != "TASK_OVER":
        raise
