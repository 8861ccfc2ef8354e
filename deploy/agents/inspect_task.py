"""A task for Inspect AI, in which a model plays game.gb through `framestep mcp`.

inspect eval inspect_task.py --model PROVIDER/MODEL -T goal="What is gone?" -T answer=radishes
"""

import os

from inspect_ai import Task, task
from inspect_ai.agent import react
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes
from inspect_ai.tool import mcp_server_stdio


@task
def play(goal: str, answer: str, workspace: str = ".") -> Task:
    # A server gets only a few of the environment's variables unless it is given more.
    passed_on = {name: value for name, value in os.environ.items() if name.startswith("FRAMESTEP_")}
    server = mcp_server_stdio(
        name="framestep", command="framestep", args=["mcp", "--workspace", workspace], env=passed_on
    )
    return Task(
        dataset=[Sample(input=f"Play game.gb. {goal}", target=answer)],
        solver=react(tools=[server]),
        scorer=includes(),
        message_limit=200,
    )
