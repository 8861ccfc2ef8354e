"""Local files: ROMs, the symbol files beside them, and output that is never left half written."""

import gzip
import hashlib
import io
import os
import shutil
import tempfile
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, BinaryIO, Generic, Self, TypeVar

from ._config import FilePath, random_key
from ._errors import InvalidError

M = TypeVar("M")
Source = FilePath | bytes | bytearray | memoryview
"""A file's path, or its bytes."""

MAX_ROM_BYTES = 8 << 20
ROM_ENDINGS = (".gb", ".gbc", ".cgb", ".sgb", ".pocket")
# A zip may hold a manual and artwork beside its ROM.
MAX_ZIP_BYTES = 64 << 20
MAX_SYMBOL_BYTES = 64 << 20
# Symbols written this long before their ROM are probably of another build.
STALE_SECONDS = 3_600
# The first of each group is used: one build's .noi, .sym and .map say the same.
SYMBOL_NAMES = (
    ("{}.noi", "{}.sym", "{}.map"),
    ("{}.cdb",),
    ("{}.globals.i", "{}.game_globals.i", "globals.i", "game_globals.i"),
    ("{}.charmap", "{}.tbl"),
    ("{}.data.json",),
)


def path_of(source: Source) -> Path | None:
    return Path(source).expanduser() if isinstance(source, str | os.PathLike) else None


def one_or_more(given: Source | Iterable[Source]) -> list[Source]:
    is_one = isinstance(given, str | bytes | bytearray | memoryview | os.PathLike)
    return [given] if is_one else list(given)  # type: ignore[arg-type, list-item]


def check_size(size: int, name: object, what: str, limit: int) -> None:
    if size > limit:
        message = f"{name or 'the file'} is over the limit of {limit} bytes for {what}"
        raise InvalidError(message, "LIMIT_EXCEEDED")


def read_limited(source: Source, what: str, limit: int) -> bytes:
    """Refuses more than `limit` bytes before reading them."""
    if isinstance(source, str | os.PathLike):
        with Path(source).expanduser().open("rb") as file:
            check_size(os.fstat(file.fileno()).st_size, source, what, limit)
            data = file.read(limit + 1)
    else:
        data = bytes(memoryview(source))
    check_size(len(data), path_of(source), what, limit)
    return data


def opener(source: Source, what: str, limit: int) -> Callable[[], BinaryIO]:
    """A way to read a file more than once; a regular one stays on disk."""
    if (path := path_of(source)) and path.is_file():
        check_size(path.stat().st_size, path, what, limit)
        return lambda: path.open("rb")
    data = read_limited(source, what, limit)
    return lambda: io.BytesIO(data)


class SymbolFile:
    """A linker's or GB Studio's symbols, a character map or a `data.json`, told by content."""

    def __init__(self, source: Source, name: str = "") -> None:
        path = path_of(source)
        self.name = name or (path.name if path else "symbols")
        self.data = read_limited(source, "a symbol file", MAX_SYMBOL_BYTES)
        self.sha256 = hashlib.sha256(self.data).hexdigest()

    @classmethod
    def of(cls, source: Self | Source) -> "SymbolFile":
        return source if isinstance(source, SymbolFile) else cls(source)


class Rom:
    """A ROM, perhaps in a zip or gzip, read and hashed once, with the symbol files beside it.

    A battery save beside it is never read. `patches` are IPS or BPS files, applied in order.
    """

    def __init__(self, source: Source, patches: Source | Iterable[Source] = ()) -> None:
        path = path_of(source)
        self.data = read_limited(source, "a ROM, even zipped", MAX_ZIP_BYTES)
        if self.data.startswith(b"PK\x03\x04"):
            self.data = unzip(self.data, path or "the zip")
        elif self.data.startswith(b"\x1f\x8b\x08"):
            self.data = gunzip(self.data, path or "the gzip file")
        check_size(len(self.data), path, "a ROM", MAX_ROM_BYTES)
        self.patches: list[SymbolFile] = []
        """They go with the symbol files, so that recordings keep them."""
        for patch in one_or_more(patches):
            self._patch(SymbolFile(patch, "" if path_of(patch) else "patch"))
        self.sha256 = hashlib.sha256(self.data).hexdigest()
        self.symbols: list[SymbolFile] = []
        self.warnings: list[str] = []
        if path:
            self._read_symbols_beside(path)

    @classmethod
    def of(cls, source: Self | Source) -> "Rom":
        return source if isinstance(source, Rom) else cls(source)

    def _patch(self, patch: SymbolFile) -> None:
        from ._native import apply_patch

        try:
            self.data = apply_patch(self.data, patch.data)
        except InvalidError as error:
            raise InvalidError(f"{patch.name}: {error}", error.reason) from None
        self.patches.append(patch)

    def _read_symbols_beside(self, rom: Path) -> None:
        for path in symbols_beside(rom):
            try:
                self.symbols.append(SymbolFile(path))
            except (OSError, InvalidError) as error:
                self.warnings.append(left_out(error))
            else:
                # People write these, so they are older than any build.
                is_built = path.suffix.lower() not in (".charmap", ".tbl", ".json")
                if is_built and path.stat().st_mtime + STALE_SECONDS < rom.stat().st_mtime:
                    self.warnings.append(
                        f"{path} is much older than the ROM; it may be of another build"
                    )


def left_out(error: Exception) -> str:
    return f"a file beside the ROM was not used for symbols: {error}"


def is_blamed(file: SymbolFile, error: Exception) -> bool:
    return f"symbols from {file.name}:" in str(error)


def load_readable(
    load: Callable[[list[SymbolFile]], M], found: list[SymbolFile], stacklevel: int = 1
) -> M:
    """Nobody asked for the found files, so each that `load` refuses is left out with a warning."""
    while True:
        try:
            return load(found)
        except InvalidError as error:
            rest = [file for file in found if not is_blamed(file, error)]
            if rest == found:
                raise
            found = rest
            warnings.warn(left_out(error), stacklevel=stacklevel + 1)


def symbols_beside(rom: Path) -> list[Path]:
    neighbours = {path.name.lower(): path for path in sorted(rom.parent.glob("*"), reverse=True)}
    stem = Path(rom.name.lower().removesuffix(".gz")).stem
    found: list[Path] = []
    for group in SYMBOL_NAMES:
        paths = (neighbours.get(name.format(stem)) for name in group)
        found += [path for path in paths if path and path != rom and path.is_file()][:1]
    return found


def gunzip(data: bytes, name: object) -> bytes:
    try:
        return gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_ROM_BYTES + 1)
    except (zlib.error, EOFError, OSError) as error:
        raise InvalidError(f"{name} cannot be read as gzip: {error}", "INVALID_ROM") from error


def unzip(data: bytes, name: object) -> bytes:
    """By the daemon's rule, so that both arrive at the same hash."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            # macOS adds a resource fork of the same name for each file.
            files = [n for n in archive.namelist() if n[-1:] != "/" and n[:9] != "__MACOSX/"]
            roms = [n for n in files if n.lower().endswith(ROM_ENDINGS)]
            if len(roms or files) == 1:
                with archive.open((roms or files)[0]) as file:
                    return file.read(MAX_ROM_BYTES + 1)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise InvalidError(f"{name} cannot be read as a zip: {error}", "INVALID_ROM") from error
    if roms:
        several = f"{name} holds several ROMs ({', '.join(roms[:8])}); unpack it and name one"
        raise InvalidError(several, "INVALID_ROM")
    raise InvalidError(f"{name} holds no .gb or .gbc file", "INVALID_ROM")


@contextmanager
def open_sink(to: FilePath | None) -> Iterator[IO[bytes]]:
    """Memory, or a draft that takes the place of `to` only if the block succeeds."""
    if to is None:
        yield io.BytesIO()
        return
    path = Path(to).expanduser()
    if path.exists() and not path.is_file():
        # A pipe or a device is written to and never replaced.
        with path.open("wb") as special, tempfile.TemporaryFile() as whole:
            yield whole
            whole.seek(0)
            shutil.copyfileobj(whole, special)
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".framestep-{random_key()}")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


class Download(Generic[M]):
    """An export, clip or report, in memory or in the file that was named."""

    def __init__(self, head: M, to: FilePath | None, sink: IO[bytes]) -> None:
        self.head = head
        """The other fields of the first message, such as a comparison's `regressed`."""
        self.path = None if to is None else Path(to).expanduser()
        self._data = sink.getvalue() if isinstance(sink, io.BytesIO) else b""

    @property
    def data(self) -> bytes:
        return self.path.read_bytes() if self.path else self._data

    @property
    def text(self) -> str:
        return self.data.decode()
