"""The checkpoints at which episodes begin, and their copies on other nodes."""

import hashlib
import os
from collections.abc import Iterable

from .. import v1
from .._blocking import Client
from .._errors import InvalidError, OptionError
from .._rpc import node_of
from ._backend import Start
from ._rules import Rules, read_checkpoint


def file_of_start(start: Start) -> bytes:
    if isinstance(start, str | os.PathLike | bytes | bytearray | memoryview):
        return read_checkpoint(start)
    wanted = "a state's path or bytes, or on a daemon a v1.Checkpoint"
    raise OptionError(f"option checkpoint takes {wanted}, and not {type(start).__name__}")


class Starts:
    def __init__(self, client: Client, rules: Rules) -> None:
        self._client, self._rules = client, rules
        self._imports: dict[tuple[str, str], v1.Checkpoint] = {}
        """By node, and by the file's hash or the id of the checkpoint that was copied."""

    @property
    def imported(self) -> list[v1.Checkpoint]:
        return list(self._imports.values())

    def on_node(self, node: str, start: Start) -> v1.Checkpoint:
        """A session restores only what its own node holds."""
        if isinstance(start, v1.Checkpoint):
            if node_of(start.checkpoint_id) == node:
                return start
            key, file = (node, start.checkpoint_id), None
        else:
            file = file_of_start(start)
            key = (node, hashlib.sha256(file).hexdigest())
        if key not in self._imports:
            if file is None:
                file = self._client.export_checkpoint(key[1]).data
            self._imports[key] = self._client.on_node(node).import_checkpoint(self.prepared(file))
        return self._imports[key]

    def prepared(self, file: bytes) -> bytes:
        """As a `.fsstate` file, with the environment's frozen values."""
        if file.startswith(b"FSSTATE") and not self._rules.freeze:
            return file
        from .._native import Inputs

        return self._rules.game().state(file, self._rules.freeze, Inputs("")).data

    def keep_only(self, wanted: Iterable[v1.Checkpoint]) -> None:
        """Deletes the other imports, since a search may reset to a new state every time."""
        ids = {checkpoint.checkpoint_id for checkpoint in wanted}
        for key, checkpoint in list(self._imports.items()):
            if checkpoint.checkpoint_id not in ids:
                self._client.delete_checkpoint(checkpoint)
                del self._imports[key]


def check_fit(start: v1.Checkpoint, usual: v1.Checkpoint) -> None:
    if start.rom_sha256 != usual.rom_sha256:
        raise InvalidError("the checkpoint is of another ROM than the environment's")
    check_model(start.model, usual.model)


def check_model(start: object, usual: object) -> None:
    if start != usual:
        raise InvalidError("the checkpoint is of the other model; give the environment its `model`")
