from pathlib import Path

import pytest

import framestep
from kit import GAME, WINNING_ROUTE


def test_a_gb_studio_game_is_read_and_played_by_its_words(client: framestep.Client) -> None:
    game = client.run(GAME.with_name("errand4.gb"), listen=True)
    menu = game.step("start:2 none:90", describe=True)
    assert list(menu.description.menu.choices)[2:] == ["New game", "Old game"]
    assert [event.name for event in menu.events] == ["said"]

    missing = game.choose("Quit")
    assert (missing.succeeded, missing.stop, missing.step) == (False, "not_found", None)
    assert game.choose("New game").stop == "dialogue"
    assert game.read().said[0] == "The radishes are gone!"
    assert game.walk_to((3, 12)).succeeded
    yard = game.describe(whole_map=True)
    assert (yard.player.x, yard.player.y, len(yard.map.rows[0])) == (3, 12, 24)
    assert game.talk_to("gardener").stop == "menu"
    with pytest.raises(framestep.InvalidError, match="describe=True"):
        _ = game.observe().description


def test_a_search_is_narrowed_and_saved_as_a_symbol_file(
    client: framestep.Client,
    game: framestep.Session,
    tmp_path: Path,
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    search = game.search(0)
    with pytest.raises(framestep.InvalidError, match="more clues"):
        search.save("points", tmp_path / "data.json")
    game.step(WINNING_ROUTE)
    search = game.search("190:rose", 350, within=search)
    pick = next(name for name in search.variables if name.endswith(":u16"))
    monkeypatch.setenv("HOME", str(tmp_path))
    search.save("points", "~/new/data.json", pick=pick)

    again = client.run(GAME.read_bytes(), symbols=tmp_path / "new/data.json")
    assert again.step(WINNING_ROUTE, variables="points").variables == {"points": 350}
