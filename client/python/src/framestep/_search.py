"""What a memory search has left."""

import json
from pathlib import Path

from . import v1
from ._config import FilePath
from ._errors import InvalidError
from ._files import open_sink


class Search:
    def __init__(self, reply: v1.SearchMemoryResponse) -> None:
        self.reply = reply

    @property
    def count(self) -> int:
        """How many places fit every clue."""
        return self.reply.count

    @property
    def variables(self) -> dict[str, int]:
        """The readings of the first 32 places, such as `$C0A0:bcd3`, narrowest first."""
        return {reading.variable: reading.value for reading in self._readings}

    @property
    def _readings(self) -> list[v1.CandidateReading]:
        return [reading for candidate in self.reply.candidates for reading in candidate.readings]

    def save(self, name: str, path: FilePath, *, pick: str | None = None) -> None:
        """Adds `pick`, or else the one place that is left, to a `data.json` symbol file."""
        picked = [reading for reading in self._readings if pick in (None, reading.variable)]
        if not picked or (pick is None and self.count != 1):
            raise InvalidError(f"{self.count} places fit; give more clues, or pick one of them")
        file = Path(path).expanduser()
        try:
            data = json.loads(file.read_bytes()) if file.exists() else {"info": {}}
            data["info"][name] = json.loads(picked[0].entry_json)
        except (ValueError, KeyError, TypeError) as error:
            raise InvalidError(f"{file} is not a data.json; name another file") from error
        with open_sink(file) as sink:
            sink.write(json.dumps(data, indent=2).encode() + b"\n")

    def __repr__(self) -> str:
        return f"<Search with {self.count} places left>"
