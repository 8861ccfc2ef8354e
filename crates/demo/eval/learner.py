"""An agent that learns from dying: it repeats what worked in a section and changes the rest.

It needs only Python and the `framestep` command, and knows only what the game announces.
"""

import json
import os
import random
import subprocess
import sys
from collections import defaultdict

MOVES = ["right:12", "right:24", "right+a:8 right:32"]


def step(inputs: str) -> dict[str, str]:
    """Plays inputs and gives the events by name. Leaves once the task is over."""
    command = ["framestep", "step", "--json", os.environ["FRAMESTEP_SESSION"], *inputs.split()]
    reply = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
    if "error" in reply:
        sys.exit(0 if reply["reason"] == "task_over" else 1)
    return {event["name"]: event.get("text", "") for event in reply["events"]}


def main() -> None:
    chance = random.Random(1)
    routes: dict[str, list[str]] = defaultdict(list)
    section, played = "", 0
    while True:
        route = routes[section]
        if played == len(route):
            route.append(chance.choice(MOVES))
        events = step(route[played])
        played += 1
        if "death" in events:
            print(f"died in {section} after {played} moves: {events['death']}", flush=True)
            del route[max(0, played - chance.randint(1, 3)) :]
            while "mark" not in events:
                events = step("start:2 none:18")
        if "mark" in events:
            section, played = events["mark"], 0


if __name__ == "__main__":
    main()
