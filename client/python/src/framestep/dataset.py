"""Recordings as a Minari dataset of observations, actions and rewards.

python -m framestep.dataset radish/runs-v0 results/runs/*/*/*/run.fsrec
"""

import argparse
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import numpy as np
from gymnasium import spaces

from ._config import FilePath
from ._errors import FramestepError, InvalidError, OptionError
from ._files import Rom, Source
from ._native import Episode

try:
    import h5py
    import minari
    from minari.dataset.minari_dataset import parse_dataset_id
    from minari.dataset.minari_storage import MinariStorage
    from minari.namespace import create_namespace, list_local_namespaces
    from minari.storage import get_dataset_path
except ImportError as missing:
    raise ImportError(f"{missing}; a dataset needs `pip install 'framestep[minari]'`") from None

__all__ = ["BUTTONS", "export_minari"]

BUTTONS = ("a", "b", "select", "start", "right", "left", "up", "down")
"""The order of an action's eight flags."""
DOWNSCALES = (1, 2, 4, 8)
# Only this many pictures are in memory at once.
PICTURES_IN_A_CHUNK = 16


def export_minari(
    dataset_id: str,
    archives: Iterable[FilePath],
    *,
    rom: Rom | Source | None = None,
    branch: int | None = None,
    frame_skip: int | None = None,
    score: str | None = None,
    observation: Literal["rgb", "grey"] = "rgb",
    downscale: int = 1,
) -> Path:
    """Writes an episode for each archive, where `minari.load_dataset(dataset_id)` finds it.

    A step is one recorded input, or `frame_skip` frames with the buttons of the first. Its reward
    is the task's, or the change in `score`. The dataset is written whole or not at all.
    """
    if observation not in ("rgb", "grey") or downscale not in DOWNSCALES:
        raise OptionError(f"observation is 'rgb' or 'grey', and downscale one of {DOWNSCALES}")
    if frame_skip is not None and not 0 < frame_skip < 1 << 32:
        raise OptionError(f"frame_skip is {frame_skip}; use 1 or more frames")
    try:
        namespace = parse_dataset_id(dataset_id)[0]
    except (ValueError, TypeError):
        raise OptionError(f"{dataset_id!r} is no dataset id, such as 'radish/runs-v0'") from None
    folder = Path(get_dataset_path(dataset_id))
    if folder.exists():
        raise OptionError(f"{folder} exists; delete it, or raise the id's version")
    settings = {
        "rom": None if rom is None else Rom.of(rom).data,
        "branch": branch,
        "frame_skip": frame_skip,
        "score": score,
        "grey": observation == "grey",
        "downscale": downscale,
    }
    shape = (144 // downscale, 160 // downscale, 3)[: 3 if observation == "rgb" else 2]
    paths = [archives] if isinstance(archives, str | Path) else archives

    with tempfile.TemporaryDirectory(prefix=".", dir=get_dataset_path()) as draft:
        data = Path(draft, "data")
        pictures, actions = spaces.Box(0, 255, shape, np.uint8), spaces.MultiBinary(len(BUTTONS))
        storage = MinariStorage.new(data, pictures, actions, jpeg_encoding=False)
        with h5py.File(data / "main_data.hdf5", "w", track_order=True) as file:
            steps = [add_episode(file, Path(path), settings, shape) for path in paths]
        if not steps:
            raise OptionError("name at least one archive")
        totals = {"total_episodes": len(steps), "total_steps": sum(steps)}
        about = {"dataset_id": dataset_id, "minari_version": minari.__version__}
        storage.update_metadata(totals | about | {"dataset_size": storage.get_size()})
        if namespace and namespace not in list_local_namespaces():
            create_namespace(namespace)
        folder.mkdir(parents=True)
        data.rename(folder / "data")
    return folder


def add_episode(file: Any, path: Path, settings: dict[str, Any], shape: tuple[int, ...]) -> int:
    """Gives its number of steps."""
    number = len(file)
    group = file.create_group(f"episode_{number}")
    layout = {"maxshape": (None, *shape), "chunks": (PICTURES_IN_A_CHUNK, *shape)}
    stored = group.create_dataset("observations", (0, *shape), "u1", compression="gzip", **layout)

    def store(pictures: list[bytes]) -> None:
        stored.resize(len(stored) + len(pictures), axis=0)
        stored[-len(pictures) :] = np.frombuffer(b"".join(pictures), np.uint8).reshape(-1, *shape)
        pictures.clear()

    held, rewards = bytearray(), []
    try:
        episode = Episode(path, settings)
        frames, pictures = [episode.frame], [episode.pixels()]
        while step := episode.advance():
            if len(pictures) == PICTURES_IN_A_CHUNK:
                store(pictures)
            held.append(step[0])
            rewards.append(step[1])
            frames.append(episode.frame)
            pictures.append(episode.pixels())
    except InvalidError as error:
        raise InvalidError(f"{path}: {error}", error.reason) from None
    if not held:
        raise InvalidError(f"{path}: no frame was played in it", "INVALID_FILE")
    store(pictures)

    is_last = np.arange(len(held)) == len(held) - 1
    flags = np.unpackbits(np.frombuffer(held, np.uint8)[:, None], axis=1, bitorder="little")
    group["actions"], group["rewards"] = flags.astype(np.int8), rewards
    group["terminations"] = is_last & episode.done
    group["truncations"] = is_last & (not episode.done)
    group["infos/frame"] = frames
    group.attrs.update(id=number, total_steps=len(held))
    group.attrs.update(name=episode.name, chain_head=episode.chain_head)
    return len(held)


def main() -> None:
    parser = argparse.ArgumentParser("python -m framestep.dataset", description=__doc__)
    parser.add_argument("dataset_id", help="such as radish/runs-v0")
    parser.add_argument("archives", nargs="+", help=".fsrec files, an episode each")
    parser.add_argument("--rom", help="the ROM of archives that do not hold it")
    parser.add_argument("--branch", type=int, help="by default the last")
    parser.add_argument("--frame-skip", type=int, help="frames in a step; by default an input's")
    parser.add_argument("--score", help="an expression whose change is the reward")
    parser.add_argument("--observation", choices=("rgb", "grey"), default="rgb")
    parser.add_argument("--downscale", type=int, choices=DOWNSCALES, default=1)
    try:
        print(export_minari(**vars(parser.parse_args())))
    except (FramestepError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
