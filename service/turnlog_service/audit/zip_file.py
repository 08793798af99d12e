"""The ZIP file that holds a campaign's archives: written as a stream, and read within bounds."""

import io
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import PureWindowsPath
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from turnlog_service.refusal import invalid, over_limit, quoted

MAX_BYTES = 16 * 2**30
# A ZIP may unpack to this many times its size, beyond what any may. Play packs to about a fifth.
MAX_RATIO, FREE_BYTES = 32, 16 * 2**20
_PIECE_BYTES = 2**16
# What `zipfile` raises for a file that is damaged, encrypted or packed in a way that it does not know.
_UNREADABLE = (BadZipFile, zlib.error, EOFError, ValueError, OverflowError, RuntimeError, OSError)


def is_zip(file: IO[bytes]) -> bool:
    file.seek(0)
    return file.read(2) == b"PK"


class ZipWriter:
    """Each method gives the ZIP's next bytes. The same files always give the same bytes."""

    class _Sink(io.RawIOBase):
        def __init__(self) -> None:
            self.waiting, self.size = bytearray(), 0

        def write(self, data: Any) -> int:
            self.waiting += data
            self.size += len(data)
            return len(data)

    def __init__(self) -> None:
        self._sink, self._unpacked = self._Sink(), 0
        self._zip = ZipFile(self._sink, "w")
        self._file: IO[bytes] = io.BytesIO()

    def _taken(self) -> bytes:
        data = bytes(self._sink.waiting)
        self._sink.waiting.clear()
        return data

    def begin(self, name: str, packed: bool = True) -> None:
        self._file.close()
        info = ZipInfo(name)
        info.compress_type = ZIP_DEFLATED if packed else ZIP_STORED
        self._file = self._zip.open(info, "w", force_zip64=True)

    def write(self, data: bytes) -> bytes:
        self._unpacked += self._file.write(data)
        return self._taken()

    def finish(self) -> Iterator[bytes]:
        self._file.close()
        # A log of long, repeated texts can pack so well that it would be taken for a ZIP bomb.
        if (lacking := (self._unpacked - FREE_BYTES) // MAX_RATIO - self._sink.size) > 0:
            self.begin("padding", packed=False)
            for _ in range(0, lacking, _PIECE_BYTES):
                yield self.write(bytes(_PIECE_BYTES))
        self.close()
        yield self._taken()

    def close(self) -> None:
        self._file.close()
        self._zip.close()


@contextmanager
def _unpacking() -> Iterator[None]:
    try:
        yield
    except _UNREADABLE:
        cause = "The ZIP file is damaged, cut short or locked with a password."
        raise invalid("ARCHIVE_DAMAGED", cause, "Get a fresh export.") from None


class _Unpacked(io.RawIOBase):
    """One of its files, whose faults become refusals."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._file.seek(offset, whence)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _unpacking():
            data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def _open(zipped: ZipFile, info: ZipInfo) -> IO[bytes]:
    with _unpacking():
        return io.BufferedReader(_Unpacked(zipped.open(info)), _PIECE_BYTES)


def _check_size(size: int, found: list[ZipInfo]) -> None:
    # `zipfile` reads no more of a file than its stated size, but keeps to that only with these two methods.
    if any(info.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for info in found):
        raise invalid("NOT_AN_ARCHIVE", "The ZIP file is packed in an unusual way.", "Pack it with Deflate.")
    unpacked = sum(info.file_size for info in found)
    if unpacked > MAX_BYTES:
        raise over_limit(f"An archive may have at most {MAX_BYTES // 2**30} GiB.", limit=MAX_BYTES)
    if unpacked > FREE_BYTES + MAX_RATIO * size:
        cause = f"The ZIP file unpacks to more than {MAX_RATIO} times its size."
        raise over_limit(cause, "Use it as it was exported, or pack it without compression.", limit=MAX_RATIO)


def archives_in(file: IO[bytes]) -> dict[str, Callable[[], IO[bytes]]]:
    """A way to open each archive, by its name. Unpacking and packing again adds folders and hidden files."""
    size = file.seek(0, io.SEEK_END)
    with _unpacking():
        zipped = ZipFile(file)
    found: dict[str, ZipInfo] = {}
    for info in zipped.infolist():
        name = PureWindowsPath(info.filename).name.lower()
        if name.endswith(".jsonl") and not name.startswith(".") and found.setdefault(name, info) is not info:
            cause = f"The ZIP file has {quoted(name)} twice."
            raise invalid("ARCHIVE_DAMAGED", cause, "Get a fresh export.")
    _check_size(size, list(found.values()))
    return {name: partial(_open, zipped, info) for name, info in found.items()}
