from collections.abc import Callable
from functools import partial
from typing import Any

import pytest

from framestep import Batch, Client, OptionError, Session
from framestep.gym import GameBoyEnv, GameBoyVectorEnv
from kit import GAME


@pytest.fixture
def calls(client: Client, game: Session) -> dict[str, Callable[..., object]]:
    saved = game.save_checkpoint()
    return {
        "client": Client,
        "private": Client.private,
        "run": partial(client.run, GAME),
        "fork": partial(client.fork, saved),
        "step": partial(game.step, "none:1"),
        "batch": partial(Batch().step, game, "none:1"),
        "observe": game.observe,
        "restore": partial(game.restore, saved),
        "clip": partial(client.clip, "local.none"),
        "clock": game.advance_clock,
        "env": partial(GameBoyEnv, GAME),
        "vector": partial(GameBoyVectorEnv, GAME, 2),
    }


@pytest.mark.parametrize(
    ("call", "options", "words"),
    [
        ("client", {"tokn": "x"}, "'tokn'; did you mean token"),
        ("client", {"timeout": "5s"}, "timeout cannot be '5s'; it takes a number"),
        ("private", {"thread": 1}, "'thread'; did you mean threads"),
        ("run", {"modle": "cgb"}, "'modle'; did you mean model"),
        ("run", {"model": "cgb", "initial_frames": -1}, "initial_frames cannot be -1; it takes a"),
        ("run", {"ttl": "60"}, "ttl cannot be '60'"),
        ("run", {"model": 3}, "model cannot be 3"),
        ("run", {"labels": {"run": 7}}, "labels cannot be"),
        ("fork", {"save": b"x"}, "'save'; use freeze, labels, listen, record"),
        ("step", {"untl": "lives < 3"}, "'untl'; did you mean until"),
        ("step", {"image": "rgb", "samples": "3"}, "samples cannot be '3'"),
        ("step", {"until": print}, "until cannot be .*; it takes text"),
        ("batch", {"variables": 5}, "variables cannot be 5"),
        ("observe", {"scale": 1.5}, "scale cannot be 1.5"),
        ("restore", {"until": "true"}, "'until'; use describe, downscale"),
        ("clip", {"evry": 2}, "'evry'; did you mean every"),
        ("clip", {"scale": 2, "every": -1}, "every cannot be -1"),
        ("clock", {"seconds": "1h"}, "seconds cannot be '1h'"),
        ("env", {"frameskip": 4}, "'frameskip'; did you mean frames"),
        ("env", {"frames": "24"}, "frames cannot be '24'"),
        ("vector", {"score": len}, "score cannot be"),
        ("vector", {"idle_frames": 2.5}, "idle_frames cannot be 2.5"),
    ],
)
def test_a_bad_option_is_named(
    calls: dict[str, Callable[..., object]], call: str, options: dict[str, Any], words: str
) -> None:
    with pytest.raises(OptionError, match=words) as caught:
        calls[call](**options)
    assert isinstance(caught.value, TypeError)


def test_inputs_of_the_wrong_kind_are_named(game: Session) -> None:
    mistakes: list[Any] = [24, ["right:8", "a:1"]]
    for inputs in mistakes:
        with pytest.raises(OptionError, match="inputs are one text"):
            game.step(inputs, image="rgb")
