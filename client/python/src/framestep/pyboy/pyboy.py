"""The `PyBoy` class."""

import itertools
import random
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NoReturn, Self, SupportsInt

from .._boot import Symbols
from .._config import FilePath
from .._errors import InvalidError
from .._files import MAX_ZIP_BYTES, Source, open_sink
from .._native import Console
from ._cartridge import Cartridge
from ._colours import DMG_GAME_ON_CGB, DMG_PALETTES, rgba
from ._inputs import TO_RELEASE, Inputs, press_of
from ._memory import PyBoyMemoryView, PyBoyRegisterFile
from ._options import check_options
from ._video import Video
from ._views import Views
from .api.gameshark import GameShark
from .api.memory_scanner import MemoryScanner
from .api.rumble import Rumble
from .api.sound import EMULATED_RATE, FRAME_SECONDS, Sound
from .plugins.base_plugin import PyBoyGameWrapper
from .utils import (
    PyBoyAssertException,
    PyBoyException,
    PyBoyInvalidInputException,
    PyBoyInvalidOperationException,
    PyBoyNotImplementedException,
    WindowEvent,
)

__all__ = ["DMG_PALETTES", "PyBoy", "PyBoyMemoryView", "PyBoyRegisterFile"]

# PyBoy's boot ROM takes this long. The game waits as long, so that inputs keep their frames.
BOOT_FRAMES = 64
# Between two calls into the emulator, Python can see a Ctrl-C.
MOST_FRAMES_AT_ONCE = 3_600
NEED_PLUGINS = (
    WindowEvent.SCREEN_RECORDING_TOGGLE,
    WindowEvent.SCREEN_RECORDING_TOGGLE_MP4,
    WindowEvent.SCREENSHOT_RECORD,
    WindowEvent.PRESS_REWIND_BACK,
    WindowEvent.PRESS_REWIND_FORWARD,
)


class PyBoy(Views):
    """One Game Boy, with PyBoy's options and methods. These options are Framestep's own:

    `patches` are IPS or BPS files. `ram_seed` fills WRAM and HRAM as hardware leaves them. `record`
    names a `.fsrec` archive of the whole run, which `stop` writes.
    """

    def __init__(
        self,
        gamerom: FilePath | BinaryIO,
        *,
        ram_file: BinaryIO | None = None,
        rtc_file: BinaryIO | None = None,
        window: str = "null",
        symbols: Symbols | None = None,
        sound_volume: int = 100,
        sound_emulated: bool = True,
        sound_sample_rate: int | None = None,
        cgb: bool | None = None,
        gameshark: str | None = None,
        log_level: str = "WARNING",
        color_palette: Sequence[int] = DMG_PALETTES["Grey"],
        cgb_color_palette: Sequence[Sequence[int]] = DMG_GAME_ON_CGB,
        randomize: bool = False,
        patches: Source | Iterable[Source] = (),
        ram_seed: int | None = None,
        record: FilePath | None = None,
        **others: Any,
    ) -> None:
        check_options(window, log_level, others)
        if not 0 <= sound_volume <= 100:
            raise PyBoyInvalidInputException(f"sound_volume is {sound_volume}; use 0 to 100")
        if sound_sample_rate is not None and sound_sample_rate < 1:
            raise ValueError(f"sound_sample_rate is {sound_sample_rate}; use 1 or more")
        try:
            self._cartridge = cartridge = Cartridge(gamerom, patches, symbols)
            game = cartridge.game
            is_cgb = game.has_colour if cgb is None else cgb
            power_on = {
                "model": "cgb" if is_cgb else "dmg",
                "save": cartridge.read_ram(ram_file),
                "clock_seconds": cartridge.read_clock(rtc_file),
                "ram_seed": random.getrandbits(64) if randomize and ram_seed is None else ram_seed,
            }
            self._console = console = Console(game, power_on, record is not None)
        except InvalidError as error:
            raise PyBoyException(str(error)) from error
        has_colour, rom = is_cgb and game.has_colour, cartridge.rom.data
        super().__init__(Video(console, is_cgb, has_colour, color_palette, cgb_color_palette))
        self._inputs = Inputs()
        self._hooks: dict[tuple[int, int], tuple[Callable[[Any], object], Any]] = {}
        self._palettes = itertools.cycle(DMG_PALETTES.values())
        self._record = record
        self._boot_frames = BOOT_FRAMES
        self._speed, self._next_frame_at = 0.0, 0.0
        self._is_in_frame = self._is_in_hook = self._clock_is_locked = False

        self.gamerom, self.cartridge_title = cartridge.path, cartridge.title
        self.frame_count = 0
        self.paused = self.quitting = self.stopped = False
        self.events = self._inputs.due
        self.rom_symbols_inverse: dict[str, tuple[int, int]] = {}
        """Names to use before those of the symbol files."""
        self.memory = PyBoyMemoryView(console, game, self._inputs, len(rom), has_colour)
        self.register_file = PyBoyRegisterFile(console)
        self.memory_scanner = MemoryScanner(self.memory)
        self.sound = Sound(console, sound_emulated, sound_sample_rate or EMULATED_RATE)
        self.rumble = Rumble(console, 0x1C <= rom[0x147] <= 0x1E)
        self.gameshark = GameShark(console)
        self.game_wrapper = PyBoyGameWrapper(self)
        for code in gameshark.split(",") if gameshark else ():
            self.gameshark.add(code.strip())
        if randomize:
            for start, stop in (0x8000, 0xA000), (0xFE00, 0xFF00):
                self.memory[start:stop] = random.randbytes(stop - start)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def tick(self, count: int = 1, render: bool = True, sound: bool = True) -> bool:
        """Plays frames, and renders only the last. False once a `QUIT` has been sent."""
        if self.stopped or self._is_in_hook:
            where = "after stop" if self.stopped else "inside a hook"
            raise PyBoyInvalidOperationException(f"tick cannot be called {where}")
        if count < 0:
            raise PyBoyInvalidInputException(f"count is {count}; use 0 or more frames")
        inputs, left, has_played = self._inputs, int(count), False
        while left:
            if not self._is_in_frame:
                self._begin_frame()
                if self.paused:
                    break
            frames = inputs.quiet_frames(self.frame_count, min(left, MOST_FRAMES_AT_ONCE))
            if self._boot_frames:
                played = frames = min(frames, self._boot_frames)
                self._boot_frames -= frames
            else:
                # What a hook has sent is due when its frame ends.
                frames = 1 if inputs.due or self.gameshark._has_changed else frames
                played = self._console.play(inputs.held, frames, bool(render) and frames == left)
                has_played = True
            self._is_in_frame = played < frames
            self.frame_count += played
            left -= played
            inputs.reach(self.frame_count)
            if self._is_in_frame:
                self._call_hook()
        if render and not left:
            self._video.paint(self.screen.ndarray)
        self.sound._after_tick(sound and has_played)
        if self._speed:
            self._keep_pace(count)
        return count > 0 and not self.quitting

    def _begin_frame(self) -> None:
        for event in self._inputs.take() if self.events else ():
            self._obey(event)
        if self.gameshark._has_changed:
            self.gameshark._apply()

    def _obey(self, event: int) -> None:
        if event == WindowEvent.QUIT:
            self.quitting = True
        elif event in (WindowEvent.PAUSE, WindowEvent.UNPAUSE):
            self.paused = event == WindowEvent.PAUSE
        elif event == WindowEvent.PAUSE_TOGGLE:
            self.paused = not self.paused
        elif event == WindowEvent.RELEASE_SPEED_UP:
            self.set_emulation_speed(int(not self._speed))
        elif event == WindowEvent.CYCLE_PALETTE:
            self._cycle_palette()
        elif event == WindowEvent.STATE_SAVE:
            with open_sink(self._state_path()) as sink:
                sink.write(self._console.save_state())
        elif event == WindowEvent.STATE_LOAD:
            with self._state_path().open("rb") as file:
                self.load_state(file)

    def _state_path(self) -> Path:
        if path := self._cartridge.beside(".state"):
            return path
        raise PyBoyInvalidOperationException("the ROM has no path to keep a state beside")

    def _keep_pace(self, frames: int) -> None:
        now = time.monotonic()
        self._next_frame_at = max(self._next_frame_at + frames * FRAME_SECONDS / self._speed, now)
        time.sleep(self._next_frame_at - now)

    def set_emulation_speed(self, target_speed: float) -> None:
        """A multiple of real time. 0, the default, is as fast as it goes."""
        self._speed, self._next_frame_at = max(target_speed, 0), time.monotonic()

    def stop(
        self, save: bool = True, ram_file: BinaryIO | None = None, rtc_file: BinaryIO | None = None
    ) -> None:
        """Writes the battery save to the files given, or else beside the ROM, and any recording."""
        if self.stopped:
            return
        if save and (battery := self._console.battery_save()) is not None:
            self._cartridge.write(battery, ram_file, rtc_file)
        if self._record is not None:
            self.stop_recording()
        self.stopped = True

    def send_input(self, event: SupportsInt, delay: int = 0) -> None:
        """Queues a `WindowEvent` for the next frame, or for `delay` frames after it."""
        if isinstance(event, str):
            raise TypeError(f"send_input takes a WindowEvent; for {event!r}, use button")
        if int(event) in NEED_PLUGINS:
            lacks = "needs a plugin of PyBoy's; use start_recording, or save `screen.image`"
            raise PyBoyNotImplementedException(f"{WindowEvent(event)} {lacks}")
        self._inputs.add(int(event), self.frame_count, delay)

    def button(self, input: str, delay: int = 1) -> None:
        """Holds a button for the next `delay` frames."""
        press = press_of(input)
        self._inputs.add(press, self.frame_count, 0)
        self._inputs.add(press + TO_RELEASE, self.frame_count, delay)

    def button_press(self, input: str) -> None:
        self._inputs.add(press_of(input), self.frame_count, 0)

    def button_release(self, input: str) -> None:
        self._inputs.add(press_of(input) + TO_RELEASE, self.frame_count, 0)

    def save_state(self, file_like_object: BinaryIO) -> None:
        """Writes a `.fsstate` checkpoint, which a daemon can import and PyBoy cannot."""
        require_file(file_like_object).write(self._console.save_state())

    def load_state(self, file_like_object: BinaryIO) -> None:
        """Takes a checkpoint, a state of PyBoy 1.6 to 2.8, or one with a BESS block."""
        self._require_whole_frame("load_state")
        try:
            self._console.load_state(require_file(file_like_object).read(MAX_ZIP_BYTES) or b"")
        except InvalidError as error:
            raise PyBoyAssertException(str(error)) from error
        self._boot_frames, self._is_in_frame = 0, False
        self._inputs.held = self._console.buttons
        self.memory._override_again()
        self.gameshark._has_changed = True
        if self._cartridge.game.has_clock:
            self._console.lock_clock(self._clock_is_locked)
        self._video.paint(self.screen.ndarray)

    def _require_whole_frame(self, what: str) -> None:
        if self._is_in_hook:
            raise PyBoyInvalidOperationException(f"{what} cannot be called inside a hook")
        # A hook raised, and left its frame unfinished.
        while self._is_in_frame:
            self._is_in_frame = not self._console.play(self._inputs.held, 1, False)

    def symbol_lookup(self, symbol: str) -> tuple[int, int]:
        """The bank and address of a name in the symbol files."""
        if symbol not in self.rom_symbols_inverse:
            self.rom_symbols_inverse[symbol] = self._cartridge.game.locate(symbol)
        return self.rom_symbols_inverse[symbol]

    _lookup_symbol = symbol_lookup

    def hook_register(
        self, bank: int | None, addr: int | str, callback: Callable[[Any], object], context: Any
    ) -> None:
        """Calls `callback(context)` before each run of that instruction. With no bank, `addr` is a
        symbol. The callback may read and write memory and registers."""
        place = self._place(bank, addr)
        if place in self._hooks:
            raise ValueError(f"there is a hook at bank {place[0]}, {place[1]:#06x} already")
        self._hooks[place] = (callback, context)
        self._console.set_hook(*place, True)

    def hook_deregister(self, bank: int | None, addr: int | str) -> None:
        place = self._place(bank, addr)
        if self._hooks.pop(place, None) is None:
            raise ValueError(f"there is no hook at bank {place[0]}, {place[1]:#06x}")
        self._console.set_hook(*place, False)

    def _place(self, bank: int | None, addr: int | str) -> tuple[int, int]:
        key = self.symbol_lookup(addr) if bank is None and isinstance(addr, str) else (bank, addr)
        found, span = self.memory._locate(key)
        return found or 0, span.start

    def _call_hook(self) -> None:
        callback, context = self._hooks[self._console.location]
        self._is_in_hook = True
        try:
            callback(context)
        finally:
            self._is_in_hook = False

    def set_color_palette(self, palette: Sequence[int]) -> None:
        """A DMG's four colours as 0xRRGGBB, lightest first."""
        if self._video.is_cgb:
            raise PyBoyInvalidOperationException("only a DMG's palette can be set")
        self._video.shades = rgba(palette)

    def _cycle_palette(self) -> None:
        if not self._video.is_cgb:
            self.set_color_palette(next(self._palettes))

    def rtc_lock_experimental(self, enable: bool) -> None:
        """A locked cartridge clock reads zero."""
        if not self._cartridge.game.has_clock:
            raise PyBoyException("this cartridge has no clock")
        self._clock_is_locked = bool(enable)
        self._console.lock_clock(self._clock_is_locked)

    def printer_image(self) -> None:
        """There is no printer, so nothing has been printed."""

    @property
    def sgb(self) -> NoReturn:
        raise PyBoyNotImplementedException("Framestep does not emulate the Super Game Boy")

    def start_recording(self, path: FilePath) -> None:
        """Records from here on, with every change. `stop_recording` writes the file."""
        if self._record is not None:
            raise PyBoyInvalidOperationException(f"{self._record} is being recorded already")
        self._require_whole_frame("start_recording")
        self._console.start_recording()
        self._record = path

    def mark(self, label: str) -> None:
        """Opens a section in the recording, if there is one."""
        self._console.mark(label)

    def stop_recording(self, with_rom: bool = False) -> None:
        """Plays the recorded frames again to make the archive."""
        if self._record is None:
            raise PyBoyInvalidOperationException("nothing is being recorded")
        self._require_whole_frame("stop_recording")
        with open_sink(self._record) as sink:
            sink.write(self._console.export_recording(Path(self._record).stem, with_rom))
        self._console.end_recording()
        self._record = None


def require_file(file: BinaryIO) -> BinaryIO:
    if isinstance(file, str | Path):
        raise PyBoyInvalidInputException(f'give an open file, as in open({str(file)!r}, "rb")')
    return file
