"""Adds to pyboy.zip the installed PyBoy's states of the demo, with their WRAM and pictures."""

import io
import tempfile
import zipfile
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pyboy
from pyboy.utils import WindowEvent

HERE = Path(__file__).resolve().parent
RELEASE = version("pyboy")
IS_OLD = RELEASE.startswith("1.")


def add(samples: zipfile.ZipFile, model: str, folder: Path) -> None:
    rom = folder / f"{model}.gb"
    if rom.name not in samples.namelist():
        game = bytearray((HERE.parents[1] / "crates/demo/builds/healthy.gb").read_bytes())
        if model == "dmg":
            game[0x143], game[0x14D] = 0, game[0x14D] ^ 0x80
        samples.writestr(rom.name, game)
    rom.write_bytes(samples.read(rom.name))
    window = {"window_type": "headless"} if IS_OLD else {"window": "null"}
    emulator = pyboy.PyBoy(str(rom), **window)
    emulator.set_emulation_speed(0)
    for event, frames in (
        (WindowEvent.PASS, 200),
        (WindowEvent.PRESS_BUTTON_START, 2),
        (WindowEvent.RELEASE_BUTTON_START, 10),
        (WindowEvent.PRESS_ARROW_RIGHT, 60),
    ):
        emulator.send_input(event)
        for _ in range(frames):
            emulator.tick()
    emulator.save_state(state := io.BytesIO())
    read = emulator.get_memory_value if IS_OLD else emulator.memory.__getitem__
    image = emulator.screen_image() if IS_OLD else emulator.screen.image
    name = f"{RELEASE}-{model}"
    samples.writestr(f"{name}.state", state.getvalue())
    samples.writestr(f"{name}.wram", bytes(map(read, range(0xC000, 0xE000))))
    samples.writestr(f"{name}.rgb", np.asarray(image.convert("RGB")).tobytes())


def main() -> None:
    with (
        zipfile.ZipFile(HERE / "pyboy.zip", "a", zipfile.ZIP_DEFLATED) as samples,
        tempfile.TemporaryDirectory() as folder,
    ):
        for model in "dmg", "cgb":
            add(samples, model, Path(folder))


if __name__ == "__main__":
    main()
