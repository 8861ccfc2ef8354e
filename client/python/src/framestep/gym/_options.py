"""What can be said of an environment."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple, TypedDict

from .. import v1
from .._boot import Model, Symbols
from .._config import Config, FilePath
from .._errors import InvalidError
from .._files import Source
from .._memory import Range
from .._results import Observation
from .._words import Inputs

DEFAULT_ACTIONS = ("none", "up", "down", "left", "right", "a", "b", "start", "select")

Kind = Literal["rgb", "grey", "memory", "variables"]
Reward = Callable[[Observation, Observation], float]
Done = Callable[[Observation], bool]


class Episode(NamedTuple):
    """One that is over."""

    copy: int
    number: int
    """Among those of its copy, from 0."""
    steps: int
    reward: float
    terminated: bool


class EnvOptions(TypedDict, total=False):
    """The settings of both environments."""

    actions: Sequence[str]
    """Each a set of buttons, as in `right+a`, or whole inputs, as in `right+a:8 right:16`."""
    frames: int
    """The length of an action that is a set of buttons. 24 unless set."""
    hold: int | None
    """For how many of those frames the buttons are down. Unset: all."""
    sticky_actions: float
    """The chance that a step repeats the action before it, whatever was chosen."""
    observation: Kind | Sequence[Kind]
    """A list gives a dictionary with those keys."""
    downscale: int
    palette: Literal["pyboy"] | Sequence[int] | None
    """PyBoy's colours, or a DMG's four shades as 0xRRGGBB, lightest first."""
    frame_stack: int
    """An observation is the last so many, oldest first."""
    channel_axis: Literal["first", "last"] | None
    """Gives a picture one axis for its channels and its stack together."""
    info: Iterable[Literal["memory", "events"]]
    """What the info holds beside the frame, the score and the variables."""
    watches: Iterable[v1.Watch]
    variables: str | Iterable[str]
    """Read with each step, for `reward`, `done` and the info."""
    memory: Range | Iterable[Range]
    score: str
    """An expression. Its change is the reward unless `reward` is given."""
    reward: str | Reward
    """An expression summed over a step's frames, or a function of before and after the step."""
    done: str | Done
    max_episode_steps: int | None
    start: Inputs
    """Played once; every episode begins where it ends."""
    checkpoint: Source | Sequence[Source] | None
    """A state to begin from, in place of booting. Of a list, each reset picks one."""
    idle_frames: int
    """A reset waits 0 to this many frames, as its seed decides."""
    symbols: Symbols
    model: Model | None
    initial_frames: int | None
    save: Source | None
    clock_seconds: int | None
    rtc_file: FilePath | None
    ram_seed: int | None
    patches: Source | Iterable[Source]
    freeze: str | Iterable[str]
    record_to: FilePath | None
    """A folder for an archive of each episode that `record_when` chooses, or of all."""
    record_when: Callable[[Episode], bool] | None
    in_process: bool
    """Run in this process, with no daemon."""
    threads: int | None
    """In process, how many step the copies. Unset: one for each core."""
    daemon: Config | str | None
    """Unset: the one at `FRAMESTEP_ADDR`, or else a private one that a process's envs share."""
    render_mode: str | None


def require(condition: bool, mistake: str) -> None:
    if not condition:
        raise InvalidError(mistake)
