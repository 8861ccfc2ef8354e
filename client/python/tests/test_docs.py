import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import framestep
from kit import GAME, ROOT


@pytest.mark.parametrize(
    "page", ["python.md", "porting-from-pyboy.md", "searching.md", "training.md"]
)
def test_the_examples_run_and_print_what_they_say(page: str, tmp_path: Path) -> None:
    (tmp_path / "framestep-demo").mkdir()
    for suffix in (".gb", ".noi", ".cdb"):
        shutil.copy(GAME.with_suffix(suffix), tmp_path / f"framestep-demo/radish-run{suffix}")
    text = (ROOT / "docs" / page).read_text()
    script = "\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL))
    promised = re.findall(r"print\(.*\)  # (.*)", script)
    path = {"PYTHONPATH": str(Path(framestep.__file__).parents[1])}

    printed = subprocess.check_output(
        [sys.executable, "-c", script], cwd=tmp_path, env=os.environ | path, text=True
    )

    assert promised and printed.splitlines() == promised
