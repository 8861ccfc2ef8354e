"""Framestep's Python client. The Gymnasium environments are in `framestep.gym`.

with framestep.Client.private() as client, client.run("game.gb") as game:
    game.step("start:2 right:60", image="rgb").screen.save("screen.png")
"""

from . import v1
from ._batch import AsyncStepStream, Batch
from ._blocking import Client, Debugger, Exploration, Session, StepStream
from ._boot import Link
from ._client import AsyncClient
from ._config import Config
from ._coverage import Coverage
from ._daemon import PrivateDaemon
from ._debug import AsyncDebugger
from ._errors import (
    FramestepError,
    InvalidError,
    OptionError,
    OutcomeUnknownError,
    RefusedError,
    UnreachableError,
)
from ._exploration import AsyncExploration, route_to
from ._files import Download, Rom, SymbolFile
from ._fleet import Listing
from ._memory import Memory, region
from ._results import ActResult, Observation, Review, Screen, StepResult
from ._search import Search
from ._session import AsyncSession

__all__ = [
    "ActResult",
    "AsyncClient",
    "AsyncDebugger",
    "AsyncExploration",
    "AsyncSession",
    "AsyncStepStream",
    "Batch",
    "Client",
    "Config",
    "Coverage",
    "Debugger",
    "Download",
    "Exploration",
    "FramestepError",
    "InvalidError",
    "Link",
    "Listing",
    "Memory",
    "Observation",
    "OptionError",
    "OutcomeUnknownError",
    "PrivateDaemon",
    "RefusedError",
    "Review",
    "Rom",
    "Screen",
    "Search",
    "Session",
    "StepResult",
    "StepStream",
    "SymbolFile",
    "UnreachableError",
    "region",
    "route_to",
    "v1",
]
