"""The pictures in docs/images, and where the walk-throughs leave what each one shows."""

import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from PIL import Image
from terminal import ROOT, Terminal

IMAGES = ROOT / "docs/images"
CHROMIUM = (
    "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-sync "
    "--disable-background-networking --disable-component-update --hide-scrollbars "
    "--virtual-time-budget=3000"
)


@dataclass(frozen=True)
class Drawn:
    """A picture that Framestep draws. It is exact, so the manual's copy must be the same."""

    file: str
    scale: int = 1

    def make(self, terminal: Terminal) -> Image.Image:
        picture = Image.open(terminal.folder / self.file).convert("RGB")
        size = (picture.width * self.scale, picture.height * self.scale)
        return picture.resize(size, Image.Resampling.NEAREST)


@dataclass(frozen=True)
class Page:
    """The top of a web page. Fonts differ between machines, so it is remade but never compared."""

    file: str | None
    """None for the page that the last command serves."""
    width: int
    height: int

    def make(self, terminal: Terminal) -> Image.Image:
        address = (terminal.folder / self.file).as_uri() if self.file else terminal.served
        with tempfile.TemporaryDirectory() as profile:
            shot = Path(profile) / "shot.png"
            words = [*CHROMIUM.split(), f"--user-data-dir={profile}", f"--screenshot={shot}"]
            words.append(f"--window-size={self.width},{self.height}")
            if os.geteuid() == 0:
                words.append("--no-sandbox")
            subprocess.run([*words, address], check=True, capture_output=True)
            return Image.open(shot).convert("RGB")


PICTURES: dict[str, Drawn | Page] = {
    "title.png": Drawn("scenarios/goldens/game-boots/first-screen.cgb.png", scale=2),
    "play.png": Page(None, 1360, 800),
    "trace.png": Page(".framestep/results/orchard.cgb/trace.html", 1200, 910),
    "report.png": Page(".framestep/results/orchard.cgb/report.html", 1120, 545),
    "thorns.png": Drawn("tool-image.png"),
    "orchard.png": Drawn("tool-image.png"),
    "compare.png": Page("compare.html", 1000, 935),
    "leaderboard.png": Page("results/leaderboard.html", 1000, 745),
}


def remake(name: str, terminal: Terminal) -> None:
    picture = PICTURES[name].make(terminal)
    picture.quantize(method=Image.Quantize.MAXCOVERAGE).save(IMAGES / name, optimize=True)


def is_current(name: str, terminal: Terminal) -> bool:
    source = PICTURES[name]
    if isinstance(source, Page):
        return source.file is None or (terminal.folder / source.file).exists()
    return source.make(terminal).tobytes() == Image.open(IMAGES / name).convert("RGB").tobytes()
