import json
import os
import subprocess
from pathlib import Path

from framestep import Client, Session
from kit import GAME, Daemon, refused

INTO_THORNS = "start:2 right:120"


def test_play_turns_functions_and_lines_from_never_run_to_run(game: Session) -> None:
    source = (GAME.parents[1] / "game/player.c").read_text().splitlines()
    thorns = ("player.c", source.index('        hurt_player("thorns");') + 1)
    title = game.coverage()

    game.step(INTO_THORNS)
    hurt = game.coverage()

    assert title.functions["main"] and not title.functions["hurt_player"]
    assert hurt.functions["hurt_player"] and title.functions.keys() == hurt.functions.keys()
    assert (title.lines[thorns], hurt.lines[thorns]) == (False, True)
    assert title.instructions < hurt.instructions and not hurt.scenes
    assert game.coverage(frames=(None, 120)) == title
    later = game.coverage(frames=(120, None))
    assert not later.functions["start_video"] and title | later == hurt


def test_another_build_does_not_merge(client: Client, game: Session) -> None:
    other = client.run(GAME.with_name("slow.gb")).coverage()
    with refused("INVALID_ARGUMENT", "one build"):
        game.coverage() | other


def test_a_run_longer_than_one_call_may_look_at_is_measured_whole(
    game: Session, tmp_path: Path
) -> None:
    daemon = Daemon(tmp_path, "[limits]\ndebug_frames = 50")
    try:
        with Client(daemon.address) as client:
            limited = client.run(GAME)
            for each in (game, limited):
                each.step(INTO_THORNS)
            assert limited.coverage() == game.coverage()
    finally:
        daemon.kill()


def test_the_command_line_reads_what_python_saves(game: Session, tmp_path: Path) -> None:
    game.step(INTO_THORNS)
    coverage = game.coverage()
    coverage.save(tmp_path / "run.fscov")
    program = Path(os.environ["FRAMESTEP_PROGRAMS"], "framestep")

    printed = subprocess.check_output([program, "coverage", "run.fscov", "--json"], cwd=tmp_path)

    report = json.loads(printed)
    assert report["instructions"] == coverage.instructions
    measured = {"functions": [*coverage.functions.values()], "lines": [*coverage.lines.values()]}
    for name, ran in measured.items():
        assert (report[name]["ran"], report[name]["known"]) == (sum(ran), len(ran))
