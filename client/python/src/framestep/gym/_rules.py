"""What an environment is, apart from any daemon: its game, actions, observation and reward."""

import operator
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, TypedDict

import cloudpickle
import numpy as np
from gymnasium import spaces

from .. import v1
from .._boot import BootOptions, Model, Symbols, symbol_files
from .._config import Config, FilePath
from .._errors import InvalidError
from .._files import MAX_ZIP_BYTES, Rom, Source, read_limited
from .._memory import Range
from .._options import takes
from .._requests import capture
from .._results import Observation
from .._saves import SavedGame
from .._words import Inputs, parse_inputs

DEFAULT_ACTIONS = ("none", "up", "down", "left", "right", "a", "b", "start", "select")
FRAMES_PER_SECOND = 4_194_304 / 70_224

Kind = Literal["rgb", "grey", "memory"]
Reward = Callable[[Observation, Observation], float]
Done = Callable[[Observation], bool]


class EnvOptions(TypedDict, total=False):
    """The settings of both environments."""

    actions: Sequence[str]
    """Each a set of buttons, as in `right+a`, or whole inputs, as in `right+a:8 right:16`."""
    frames: int
    """The length of an action that is a set of buttons. 24 unless set."""
    hold: int | None
    """For how many of those frames the buttons are down. Unset: all."""
    observation: Kind
    downscale: int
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
    checkpoint: Source | None
    """A `.fsstate` file to begin from, in place of booting."""
    idle_frames: int
    """A reset waits 0 to this many frames, as its seed decides."""
    symbols: Symbols
    model: Model | None
    initial_frames: int | None
    save: Source | None
    clock_seconds: int | None
    rtc_file: FilePath | None
    ram_seed: int | None
    daemon: Config | str | None
    """Unset: the one at `FRAMESTEP_ADDR`, or else a private one that a process's envs share."""
    render_mode: str | None


class Rules:
    """Files are read here, so that a pickled environment needs none of them."""

    @takes(EnvOptions)
    def __init__(
        self,
        rom: Rom | Source,
        *,
        actions: Sequence[str] = DEFAULT_ACTIONS,
        frames: int = 24,
        hold: int | None = None,
        observation: Kind = "rgb",
        downscale: int = 1,
        variables: str | Iterable[str] = (),
        memory: Range | Iterable[Range] = (),
        score: str = "",
        reward: str | Reward = "",
        done: str | Done = "",
        max_episode_steps: int | None = None,
        start: Inputs = "",
        checkpoint: Source | None = None,
        idle_frames: int = 0,
        symbols: Symbols = (),
        model: Model | None = None,
        initial_frames: int | None = None,
        save: Source | None = None,
        clock_seconds: int | None = None,
        rtc_file: FilePath | None = None,
        ram_seed: int | None = None,
        daemon: Config | str | None = None,
        render_mode: str | None = None,
    ) -> None:
        hold = frames if hold is None else hold
        require(1 <= hold <= frames, f"hold is {hold} and frames {frames}; use 1 <= hold <= frames")
        require(len(actions) > 0 and not isinstance(actions, str), "actions is a list of 1 or more")
        require(downscale in (1, 2, 4, 8), f"downscale is {downscale}; use 1, 2, 4 or 8")
        require(idle_frames >= 0, f"idle_frames is {idle_frames}; use 0 or more")
        require(max_episode_steps is None or max_episode_steps > 0, "max_episode_steps is below 1")
        require(render_mode in (None, "rgb_array"), 'the only render_mode is "rgb_array"')
        of_power_on = (model, initial_frames, save, clock_seconds, rtc_file, ram_seed)
        require(
            checkpoint is None or all(option is None for option in of_power_on),
            "a checkpoint has its own model, initial_frames, save, clock_seconds and ram_seed",
        )
        require(
            observation in ("rgb", "grey", "gray", "memory"),
            f'unknown observation {observation!r}; use "rgb", "grey" or "memory"',
        )

        self.rom = Rom.of(rom)
        self.symbols = symbol_files(symbols)
        saved = SavedGame(save, clock_seconds, rtc_file)
        for warning in saved.warnings:
            warnings.warn(warning, stacklevel=1)
        self.boot: BootOptions = {
            "model": model,
            "initial_frames": initial_frames,
            "save": saved.ram,
            "clock_seconds": saved.clock_seconds,
            "ram_seed": ram_seed,
        }
        self.checkpoint = None if checkpoint is None else read_checkpoint(checkpoint)
        self.start = parse_inputs(start)
        self.actions = [action_inputs(action, hold, frames) for action in actions]
        self.observes_memory = observation == "memory"
        self.capture = capture(
            image=None if observation == "memory" else observation,
            downscale=1 if self.observes_memory else downscale,
            variables=variables,
            memory=memory,
        )
        self.shape: tuple[int, ...] = (144 // downscale, 160 // downscale)
        if observation == "rgb":
            self.shape += (3,)
        elif self.observes_memory:
            self.shape = (sum(wanted.length for wanted in self.capture.memory),)
            require(self.shape != (0,), 'observation="memory" needs ranges in `memory`')
        task = v1.Task(
            score=score,
            reward=reward if isinstance(reward, str) else "",
            done=done if isinstance(done, str) else "",
        )
        self.task = task if task.ByteSize() else None
        self.functions = Functions(
            None if isinstance(reward, str) else reward, None if isinstance(done, str) else done
        )
        self.has_score = bool(score)
        self.max_episode_steps = max_episode_steps
        self.idle_frames = operator.index(idle_frames)
        self.daemon = daemon
        self.render_mode = render_mode
        self.metadata: dict[str, Any] = {
            "render_modes": ["rgb_array"],
            "render_fps": FRAMES_PER_SECOND / sum(each.frames for each in self.actions[0]),
        }

    def spaces(self) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
        return spaces.Box(0, 255, self.shape, np.uint8), spaces.Discrete(len(self.actions))

    def observed(self, seen: Observation) -> bytes:
        """The bytes of the observation."""
        if self.observes_memory:
            return b"".join(seen.captured.memory)
        samples = seen.captured.samples
        return samples[0].image if samples else seen.screen.sample.image

    def info(self, seen: Observation) -> dict[str, Any]:
        info: dict[str, Any] = {"frame": seen.frame}
        if self.has_score:
            info["score"] = seen.score
        if seen.captured.variables:
            info["variables"] = dict(seen.variables)
        return info


class Functions:
    """The caller's reward and done. They pickle even when they are lambdas."""

    def __init__(self, reward: Reward | None, done: Done | None) -> None:
        self.reward = reward
        self.done = done

    def __getstate__(self) -> bytes:
        return bytes(cloudpickle.dumps((self.reward, self.done)))

    def __setstate__(self, state: bytes) -> None:
        self.reward, self.done = cloudpickle.loads(state)


def read_checkpoint(file: Source) -> bytes:
    return read_limited(file, "a checkpoint", MAX_ZIP_BYTES)


def require(condition: bool, mistake: str) -> None:
    if not condition:
        raise InvalidError(mistake)


def action_inputs(action: str, hold: int, frames: int) -> list[v1.Input]:
    if ":" in action:
        return parse_inputs(action)
    release = f" none:{frames - hold}" if hold < frames else ""
    return parse_inputs(f"{action.replace(' ', '')}:{hold}{release}")
