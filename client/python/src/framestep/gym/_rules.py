"""What an environment is, apart from any daemon: its game, actions, observation and reward."""

import operator
import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import cloudpickle
from gymnasium import spaces

from .. import v1
from .._boot import BootOptions, Model, Symbols, symbol_files
from .._config import Config, FilePath
from .._files import (
    MAX_ZIP_BYTES,
    Rom,
    Source,
    SymbolFile,
    load_readable,
    one_or_more,
    read_limited,
)
from .._memory import Range
from .._options import takes
from .._requests import capture, listed
from .._saves import SavedGame
from .._words import Inputs, parse_inputs
from ._observations import Layout
from ._options import DEFAULT_ACTIONS, Done, EnvOptions, Episode, Kind, Reward, require

if TYPE_CHECKING:
    from .._native import Game

FRAMES_PER_SECOND = 4_194_304 / 70_224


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
        sticky_actions: float = 0,
        observation: Kind | Sequence[Kind] = "rgb",
        downscale: int = 1,
        palette: Literal["pyboy"] | Sequence[int] | None = None,
        frame_stack: int = 1,
        channel_axis: Literal["first", "last"] | None = None,
        info: Iterable[Literal["memory", "events"]] = (),
        watches: Iterable[v1.Watch] = (),
        variables: str | Iterable[str] = (),
        memory: Range | Iterable[Range] = (),
        score: str = "",
        reward: str | Reward = "",
        done: str | Done = "",
        max_episode_steps: int | None = None,
        start: Inputs = "",
        checkpoint: Source | Sequence[Source] | None = None,
        idle_frames: int = 0,
        symbols: Symbols = (),
        model: Model | None = None,
        initial_frames: int | None = None,
        save: Source | None = None,
        clock_seconds: int | None = None,
        rtc_file: FilePath | None = None,
        ram_seed: int | None = None,
        patches: Source | Iterable[Source] = (),
        freeze: str | Iterable[str] = (),
        record_to: FilePath | None = None,
        record_when: Callable[[Episode], bool] | None = None,
        in_process: bool = False,
        threads: int | None = None,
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
        require(0 <= sticky_actions <= 1, f"sticky_actions is {sticky_actions}; use 0 to 1")
        require(not (in_process and daemon), "give a daemon, or in_process=True, and not both")
        require(threads is None or threads > 0, f"threads is {threads}; use 1 or more")
        require(record_when is None or record_to is not None, "record_when needs record_to")
        require(not (patches and isinstance(rom, Rom)), "give the patches to Rom()")

        self.rom = rom if isinstance(rom, Rom) else Rom(rom, patches)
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
        self.freeze = listed(freeze)
        files = [] if checkpoint is None else one_or_more(checkpoint)
        require(checkpoint is None or bool(files), "the list of checkpoints is empty")
        self.checkpoints = [read_checkpoint(file) for file in files]
        self.start = parse_inputs(start)
        self.actions = [action_inputs(action, hold, frames) for action in actions]
        self.sticky_actions = sticky_actions
        self.watches = list(watches)
        self.capture = capture(variables=variables, memory=memory)
        self.layout = Layout(observation, self.capture, downscale, frame_stack, channel_axis, info)
        if picture := self.layout.picture:
            self.capture.MergeFrom(capture(image=picture, downscale=downscale))
        self.capture.colours.MergeFrom(colours(palette))
        task = v1.Task(
            score=score,
            reward=reward if isinstance(reward, str) else "",
            done=done if isinstance(done, str) else "",
        )
        self.task = task if task.ByteSize() else None
        self.functions = Functions(
            None if isinstance(reward, str) else reward,
            None if isinstance(done, str) else done,
            record_when,
        )
        self.record_to = None if record_to is None else Path(record_to).expanduser().absolute()
        self.in_process, self.threads = in_process, threads
        self.has_score, self.has_variables = bool(score), bool(self.capture.variables)
        self.max_episode_steps = max_episode_steps
        self.idle_frames = operator.index(idle_frames)
        self.daemon = daemon
        self.render_mode = render_mode
        self.metadata: dict[str, Any] = {
            "render_modes": ["rgb_array"],
            "render_fps": FRAMES_PER_SECOND / sum(each.frames for each in self.actions[0]),
        }

    def spaces(self) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
        return self.layout.space(), spaces.Discrete(len(self.actions))

    def expressions(self) -> tuple[str, str, str] | None:
        return None if self.task is None else (self.task.score, self.task.reward, self.task.done)

    def game(self) -> "Game":
        """For what is done in this process. An unreadable file beside the ROM is left out."""
        from .._native import Game

        def load(found: list[SymbolFile]) -> Game:
            files = (*self.symbols, *self.rom.patches, *found)
            return Game(
                self.rom.data, list({it.sha256: (it.name, it.data) for it in files}.values())
            )

        return load_readable(load, self.rom.symbols)


class Functions:
    """The caller's own. They pickle even when they are lambdas."""

    def __init__(
        self,
        reward: Reward | None,
        done: Done | None,
        record_when: Callable[[Episode], bool] | None,
    ) -> None:
        self.reward, self.done, self.record_when = reward, done, record_when

    def __getstate__(self) -> bytes:
        return bytes(cloudpickle.dumps(vars(self)))

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(cloudpickle.loads(state))


def read_checkpoint(file: Source) -> bytes:
    return read_limited(file, "a checkpoint", MAX_ZIP_BYTES)


def colours(palette: str | Sequence[int] | None) -> v1.Colours:
    if palette is None or isinstance(palette, str):
        require(
            palette in (None, "pyboy"), f'unknown palette {palette!r}; use "pyboy" or 4 colours'
        )
        return v1.Colours(pyboy=palette is not None)
    fits = len(palette) == 4 and all(0 <= shade <= 0xFFFFFF for shade in palette)
    require(fits, "a palette is four colours, each 0 to 0xFFFFFF")
    return v1.Colours(shades=palette)


def action_inputs(action: str, hold: int, frames: int) -> list[v1.Input]:
    if ":" in action:
        return parse_inputs(action)
    release = f" none:{frames - hold}" if hold < frames else ""
    return parse_inputs(f"{action.replace(' ', '')}:{hold}{release}")
