"""Each script runs on PyBoy and on `framestep.pyboy`, and what it yields must be the same."""

import io
import random
import shutil
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from kit import GAME, address_of

LIVES, PLAYER_X, SCORE = map(address_of, ("lives", "player_x", "score"))
REGISTERS = ("A", "F", "B", "C", "D", "E", "HL", "SP", "PC")


class Package:
    """PyBoy or its stand-in, with a folder of its own."""

    def __init__(self, name: str, folder: Path, cgb: bool) -> None:
        self._name = name
        # PyBoy's `memory` and the like do not keep their emulator alive.
        self._booted: list[Any] = []
        folder.mkdir()
        self.rom = Path(shutil.copy(GAME, folder / "game.gb"))
        names = ("walk", "add_score", "lives")
        lines = (f"00:{address_of(name):04x} {name}\n" for name in names)
        self.rom.with_suffix(".sym").write_text("".join(lines))
        if not cgb:
            self.change_header(0x143, 0)

    def change_header(self, address: int, value: int) -> None:
        rom = bytearray(self.rom.read_bytes())
        rom[0x14D] = (rom[0x14D] + rom[address] - value) & 0xFF
        rom[address] = value
        self.rom.write_bytes(rom)

    def module(self, name: str) -> Any:
        return import_module(f"{self._name}.{name}")

    def boot(self, **options: Any) -> Any:
        pyboy = import_module(self._name).PyBoy(str(self.rom), window="null", **options)
        pyboy.set_emulation_speed(0)
        self._booted.append(pyboy)
        return pyboy

    def playing(self, **options: Any) -> Any:
        pyboy = self.boot(**options)
        pyboy.tick(120)
        pyboy.button("start", 2)
        pyboy.tick(30)
        return pyboy


Script = Callable[[Package], Iterator[Any]]


def agrees(script: Script) -> Any:
    @pytest.mark.parametrize("cgb", [False, True], ids=["dmg", "cgb"])
    def test(cgb: bool, tmp_path: Path) -> None:
        packages = (Package(name, tmp_path / name, cgb) for name in ("pyboy", "framestep.pyboy"))
        pairs = list(zip(*map(script, packages), strict=True))
        assert pairs
        for number, (theirs, ours) in enumerate(pairs):
            if isinstance(theirs, np.ndarray):
                np.testing.assert_array_equal(ours, theirs, f"yield {number}", strict=True)
            else:
                assert ours == theirs, f"yield {number}"

    return test


def kinds_of_error(mistake: Callable[[], object]) -> list[str]:
    with pytest.raises(Exception) as caught:
        mistake()
    return [it.__name__ for it in caught.type.__mro__ if it.__module__ != "framestep._errors"]


@agrees
def test_random_play(package: Package) -> Iterator[Any]:
    pyboy, choose = package.playing(), random.Random(1)
    for _ in range(60):
        pyboy.button(choose.choice(["right", "right", "a", "left"]), choose.randint(1, 30))
        yield pyboy.tick(choose.randint(1, 24)), pyboy.frame_count
        yield pyboy.memory[PLAYER_X : PLAYER_X + 2], pyboy.memory[LIVES], pyboy.memory[SCORE]
        yield pyboy.screen.ndarray.copy()


@agrees
def test_events(package: Package) -> Iterator[Any]:
    pyboy, event = package.playing(), package.module("utils").WindowEvent
    yield {name: getattr(event, name) for name in dir(event) if name.startswith("PRESS_")}
    pyboy.send_input(event.PRESS_ARROW_RIGHT, 2)
    pyboy.send_input(event.RELEASE_ARROW_RIGHT, 7)
    pyboy.send_input(event.PAUSE, 9)
    for _ in range(12):
        yield pyboy.tick(), pyboy.frame_count, pyboy.memory[PLAYER_X]
    pyboy.send_input(event.UNPAUSE)
    pyboy.button_press("LEFT")
    yield pyboy.tick(5), pyboy.memory[PLAYER_X]
    pyboy.send_input(event.QUIT)
    yield pyboy.tick()


@agrees
def test_the_screen(package: Package) -> Iterator[Any]:
    pyboy = package.playing(color_palette=(0xE0F8D0, 0x88C070, 0x346856, 0x081820))
    screen = pyboy.screen
    yield pyboy.cartridge_title, screen.raw_buffer_dims, screen.raw_buffer_format
    yield screen.image.mode, screen.image.size, screen.image.tobytes()
    pyboy.button("right", 100)
    pyboy.tick(70, False)
    yield screen.ndarray.copy()
    pyboy.tick()
    yield screen.ndarray.copy()
    yield bytes(screen.raw_buffer), screen.get_tilemap_position()
    # The demo changes its scroll in the middle of a line, which each emulator rounds its own way.
    yield screen.tilemap_position_list[4::8]


@agrees
def test_tiles_and_sprites(package: Package) -> Iterator[Any]:
    pyboy = package.playing()
    for tilemap in pyboy.tilemap_background, pyboy.tilemap_window:
        yield tilemap[:, :], tilemap[3, 15], tilemap[2:5, 14], tilemap[1, 2:6], tilemap.shape
        yield tilemap.search_for_identifiers([tilemap[3, 15], 383]), tilemap.map_offset
    for identifier in 1, 20, 260:
        tile = pyboy.get_tile(identifier)
        yield tile.data_address, tile.shape, tile.image().size
        yield tile.ndarray()
    for sprite in map(pyboy.get_sprite, range(40)):
        yield repr(sprite), [getattr(sprite, it) for it in dir(sprite) if it.startswith("attr_")]
    yield pyboy.get_sprite_by_tile_identifier([pyboy.get_sprite(0).tile_identifier, 383])


@agrees
def test_the_game_area(package: Package) -> Iterator[Any]:
    pyboy = package.playing()
    yield np.array(pyboy.game_area())
    pyboy.game_area_dimensions(0, 2, 20, 16, True)
    pyboy.game_area_mapping([number % 7 for number in range(768)], 100)
    pyboy.game_wrapper.start_game(timer_div=0)
    pyboy.button("right", 75)
    pyboy.tick(80)
    yield np.array(pyboy.game_area())
    pyboy.game_wrapper.reset_game(timer_div=0)
    yield pyboy.memory[PLAYER_X]


@agrees
def test_memory(package: Package) -> Iterator[Any]:
    memory = package.playing().memory
    yield memory[0x100:0x150], memory[1, 0x4000:0x4010], memory[0, 0x8010]
    memory[0xD800] = 1
    memory[0xD801:0xD804] = [2, 3, 4]
    memory[0xD804:0xD806] = 9
    memory[0, 0xA100] = 5
    memory[1, 0x7FF0] = 6
    yield memory[0xD800:0xD808], memory[0xF800], memory[0, 0xA100], memory[0x7FF0]
    yield kinds_of_error(lambda: memory[0xC010:0xC000])
    yield kinds_of_error(lambda: memory[9, 0x4000])
    yield kinds_of_error(lambda: memory.__setitem__(slice(0xC000, 0xC002), [1]))
    yield kinds_of_error(lambda: len(memory))


@agrees
def test_hooks_read_and_write_at_their_instruction(package: Package) -> Iterator[Any]:
    pyboy = package.playing()
    seen: list[Any] = []

    def cheat(label: str) -> None:
        registers = pyboy.register_file
        seen.append((label, pyboy.frame_count, registers.PC, registers.SP, pyboy.memory[SCORE]))
        registers.A = registers.E = 7
        pyboy.memory[LIVES] = 8

    pyboy.hook_register(None, "add_score", cheat, "coin")
    pyboy.hook_register(*pyboy.symbol_lookup("walk"), seen.append, "walk")
    yield kinds_of_error(lambda: pyboy.hook_register(None, "walk", print, None))
    pyboy.button("right", 80)
    pyboy.tick(40)
    pyboy.hook_deregister(None, "walk")
    pyboy.tick(40)
    assert pyboy.memory[LIVES] == 8
    yield seen, pyboy.memory[SCORE], pyboy.symbol_lookup("lives")
    yield kinds_of_error(lambda: pyboy.hook_deregister(None, "walk"))
    yield kinds_of_error(lambda: pyboy.symbol_lookup("nobody"))


@agrees
def test_registers(package: Package) -> Iterator[Any]:
    registers = package.playing().register_file
    for name in REGISTERS[:-1]:
        setattr(registers, name, 0x1234F)
        yield getattr(registers, name)


@agrees
def test_the_memory_scanner(package: Package) -> Iterator[Any]:
    pyboy, kinds = package.playing(), package.module("api.memory_scanner")
    scanner, dynamic = pyboy.memory_scanner, kinds.DynamicComparisonType
    yield scanner.scan_memory(3, start_addr=0xC148, end_addr=0xC150)
    yield scanner.scan_memory(None, start_addr=0xC156, end_addr=0xC15D, byte_width=2)
    pyboy.button("right", 10)
    pyboy.tick(12)
    yield scanner.rescan_memory(None, dynamic.INCREASED)
    yield scanner.rescan_memory(pyboy.memory[PLAYER_X], dynamic.MATCH)


@agrees
def test_gameshark(package: Package) -> Iterator[Any]:
    pyboy = package.playing()
    code = f"0107{LIVES.to_bytes(2, 'little').hex()}"
    pyboy.gameshark.add(code)
    pyboy.tick(2)
    yield pyboy.memory[LIVES]
    pyboy.gameshark.remove(code)
    pyboy.tick(2)
    yield pyboy.memory[LIVES], kinds_of_error(lambda: pyboy.gameshark.add("01"))


@agrees
def test_sound(package: Package) -> Iterator[Any]:
    pyboy = package.playing()
    pyboy.button("a")
    pyboy.tick(4)
    sound = pyboy.sound
    yield sound.sample_rate, sound.raw_buffer_format, sound.ndarray.dtype
    yield round(len(sound.ndarray), -1), sound.ndarray.shape[1], np.ptp(sound.ndarray) > 0
    yield kinds_of_error(lambda: package.boot(sound_emulated=False).sound.ndarray)


@agrees
def test_a_saved_state_goes_back(package: Package) -> Iterator[Any]:
    pyboy, state = package.playing(), io.BytesIO()
    pyboy.save_state(state)
    pyboy.button("right", 30)
    pyboy.tick(40)
    state.seek(0)
    pyboy.load_state(state)
    yield pyboy.memory[PLAYER_X], pyboy.frame_count
    yield pyboy.screen.ndarray.copy()
    yield kinds_of_error(lambda: pyboy.load_state("game.state"))


@agrees
def test_battery_files(package: Package) -> Iterator[Any]:
    package.change_header(0x147, 0x10)
    pyboy = package.playing()
    pyboy.memory[0, 0xA100] = 42
    pyboy.stop()
    ram, rtc = (Path(f"{package.rom}.{ending}") for ending in ("ram", "rtc"))
    yield ram.read_bytes(), len(rtc.read_bytes())
    # By now PyBoy has written its own, so both read those.
    for file in ram, rtc:
        file.write_bytes((file.parents[1] / "pyboy" / file.name).read_bytes())
    yield package.playing().memory[0, 0xA100]


@agrees
def test_mistakes(package: Package) -> Iterator[Any]:
    pyboy = package.playing()
    yield kinds_of_error(lambda: pyboy.button("x"))
    yield kinds_of_error(lambda: pyboy.button("a", -1))
    yield kinds_of_error(lambda: pyboy.get_sprite(40))
    yield kinds_of_error(lambda: pyboy.get_tile(768))
    yield kinds_of_error(lambda: pyboy.tilemap_background[32, 0])
    yield kinds_of_error(lambda: package.boot(colour=True))
    package.rom.unlink()
    yield kinds_of_error(package.boot)
