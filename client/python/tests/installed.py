"""Plays the demo game with an installed package. Run outside the checkout, with an empty PATH."""

import asyncio
import subprocess
import sys
from importlib import resources
from pathlib import Path

import framestep
from framestep.gym import GameBoyVectorEnv
from framestep.pyboy import PyBoy


async def lives(rom: str) -> object:
    async with framestep.AsyncClient.private() as client, await client.run(rom) as game:
        return (await game.step("start:2 right:120", variables="lives")).variables["lives"]


def main(rom: str) -> None:
    assert Path(framestep.__file__).is_relative_to(sys.prefix), framestep.__file__
    assert resources.files("framestep").joinpath("py.typed").is_file()
    assert asyncio.run(lives(rom)) == 2

    envs = GameBoyVectorEnv(rom, 2, actions=["none", "right"], start="start:9", score="player_x")
    envs.reset(seed=0)
    screens, rewards, *_ = envs.step([0, 1])
    assert screens.shape == (2, 144, 160, 3) and rewards[1] > rewards[0] == 0
    envs.sessions[0].start_recording()
    envs.step([1, 1])
    envs.client.export_recording(envs.sessions[0].stop_recording(), "run.fsrec", with_rom=True)
    envs.close()

    with PyBoy(rom, record="local.fsrec") as pyboy:
        pyboy.tick(200)
        assert pyboy.screen.ndarray.std() > 0
    local = GameBoyVectorEnv(rom, 2, actions=["none", "right"], start="start:9", in_process=True)
    local.reset(seed=0)
    assert (local.step([0, 1])[0] == screens).all()

    program = Path(sys.executable).with_name("framestep")
    for archive in "run.fsrec", "local.fsrec":
        subprocess.run([program, "verify", archive, "--rom", rom], check=True)


if __name__ == "__main__":
    main(sys.argv[1])
