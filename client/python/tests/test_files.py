import gzip
import os
import shutil
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from framestep import Client, Rom
from framestep.gym import GameBoyEnv
from framestep.pyboy import PyBoy
from kit import GAME, Relay, address_of, refused


def zip_of(path: Path, files: dict[str, bytes]) -> Path:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return path


def test_an_8_mib_rom_uploads_within_stock_limits_and_only_once(
    relay: Relay, relayed: Client
) -> None:
    rom = GAME.read_bytes().ljust(8 << 20, b"\xff")

    sessions = [relayed.run(rom), relayed.run(rom)]

    assert [session.step("none:1").frame for session in sessions] == [121, 121]
    assert relayed.upload_rom(rom).size == 8 << 20
    assert 8 << 20 < sum(map(len, relay.sent("UploadFile"))) < 9 << 20


def test_an_oversized_rom_is_refused_by_its_size_alone(tmp_path: Path) -> None:
    path = tmp_path / "huge.gb"
    path.touch()
    os.truncate(path, 1 << 36)
    with refused("LIMIT_EXCEEDED", "huge.gb"):
        Rom(path)


def test_a_zip_gives_its_one_rom(client: Client, tmp_path: Path) -> None:
    files = {"README.txt": b"hi", "__MACOSX/._GAME.GB": b"fork", "dir/GAME.GB": GAME.read_bytes()}
    game = client.run(zip_of(tmp_path / "game.zip", files))
    assert game.created.session.rom_sha256 == Rom(GAME).sha256


def test_a_gzip_gives_its_rom_unless_it_is_cut_or_too_large(tmp_path: Path) -> None:
    path = tmp_path / "game.gb.gz"
    path.write_bytes(gzip.compress(GAME.read_bytes()))
    assert Rom(path).sha256 == Rom(GAME).sha256
    with refused("INVALID_ROM", "cannot be read"):
        Rom(path.read_bytes()[:-30])
    with refused("LIMIT_EXCEEDED", "limit"):
        Rom(gzip.compress(bytes(9 << 20)))


def test_only_a_cartridge_with_a_sensor_tilts(client: Client) -> None:
    rom = bytearray(GAME.read_bytes())
    rom[0x147] = 0x22
    game = client.run(bytes(rom))
    level = game.status().moment.state_digest
    assert game.tilt(0.5, -1).moment.state_digest != level
    assert game.tilt(0, 0).moment.state_digest == level
    with refused("NOT_ON_CARTRIDGE", "sensor"):
        client.run(GAME).tilt(0.5, 0)


@pytest.mark.parametrize(
    ("files", "reason", "words"),
    [
        ({"a.gb": b"a", "b.gbc": b"b"}, "INVALID_ROM", "a.gb, b.gbc"),
        ({"a.txt": b"a", "b.txt": b"b"}, "INVALID_ROM", "no .gb"),
        ({"a.gb": bytes(9 << 20)}, "LIMIT_EXCEEDED", "limit"),
    ],
)
def test_a_bad_zip_is_named(
    tmp_path: Path, files: dict[str, bytes], reason: str, words: str
) -> None:
    path = zip_of(tmp_path / "game.zip", files)
    with refused(reason, words):
        Rom(path)
    with refused("INVALID_ROM", "cannot be read"):
        Rom(path.read_bytes()[:-30])


def test_symbols_beside_the_rom_are_found_and_a_save_is_not(client: Client, tmp_path: Path) -> None:
    shutil.copy(GAME, tmp_path / "game [v2].gb")
    shutil.copy(GAME.with_suffix(".noi"), tmp_path / "GAME [V2].NOI")
    (tmp_path / "game [v2].sym").write_text("00:c000 other\n")
    (tmp_path / "game [v2].sav").write_bytes(b"no save")

    assert [file.name for file in Rom(tmp_path / "game [v2].gb").symbols] == ["GAME [V2].NOI"]
    assert client.run(tmp_path / "game [v2].gb").step("start:9", variables="lives").variables == {
        "lives": 3
    }


def test_unreadable_symbols_are_an_error_only_when_named(client: Client, tmp_path: Path) -> None:
    shutil.copy(GAME, tmp_path / "game.gb")
    (tmp_path / "game.map").write_bytes(bytes(range(256)))

    assert "game.map" in client.run(tmp_path / "game.gb").created.warnings[-1]
    with refused("INVALID_SYMBOLS", "game.map"):
        client.run(tmp_path / "game.gb", symbols=tmp_path / "game.map")


def copy_build(build: str, rom: Path) -> Path:
    for ending in (".gb", ".noi", ".cdb"):
        shutil.copy(GAME.with_name(build + ending), rom.with_suffix(ending))
    return rom


@pytest.mark.parametrize("bad", ["red.cdb", "firered.cdb"])
def test_an_unreadable_file_costs_linked_consoles_no_other(
    client: Client, tmp_path: Path, bad: str
) -> None:
    first = copy_build("healthy", tmp_path / "red.gb")
    second = copy_build("duel", tmp_path / "firered.gb")
    (tmp_path / bad).write_bytes(bytes(range(256)))

    game = client.run(first, link=second)

    loaded = {it.file.name for n in (1, 2) for it in game.console(n).status().symbol_files}
    assert loaded == {"red.noi", "red.cdb", "firered.noi", "firered.cdb"} - {bad}


def test_an_unreadable_file_costs_a_game_in_process_no_other(tmp_path: Path) -> None:
    rom = copy_build("healthy", tmp_path / "game.gb")
    rom.with_suffix(".cdb").write_bytes(bytes(range(256)))

    with (
        pytest.warns(UserWarning, match=r"game\.cdb"),
        closing(GameBoyEnv(rom, variables="lives", in_process=True)) as env,
    ):
        assert "lives" in env.reset()[1]["variables"]
    with pytest.warns(UserWarning, match=r"game\.cdb"):
        pyboy = PyBoy(str(rom), window="null")
    assert pyboy.symbol_lookup("lives")[1] == address_of("lives")
    pyboy.stop(save=False)


def test_an_empty_or_missing_rom_is_named(client: Client, tmp_path: Path) -> None:
    with refused("INVALID_ROM"):
        client.run(b"")
    with pytest.raises(FileNotFoundError, match=r"absent\.gb"):
        client.run(tmp_path / "absent.gb")
