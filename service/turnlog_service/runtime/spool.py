"""Temporary files for what is too long to hold in memory. They hold secrets, so they are private."""

import io
import logging
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO, Any

from turnlog_service.pool import callback
from turnlog_service.refusal import Code, Refusal

_log = logging.getLogger(__name__)

_PIECE_BYTES = 2**18


@contextmanager
def needing_room() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        _log.error("A temporary file failed: %s", error)
        message = "The server cannot write to its temporary folder. Free some room there, or set TMPDIR."
        raise Refusal(Code.RESOURCE_EXHAUSTED, "NO_TEMPORARY_ROOM", message) from None


@contextmanager
def spooled() -> Iterator[IO[bytes]]:
    with needing_room(), tempfile.TemporaryFile() as file:
        yield file


class Backlog:
    """Bytes that wait for a client. They go to disk only while it is far behind."""

    def __init__(self) -> None:
        self.size = 0
        self._file = tempfile.SpooledTemporaryFile(4 * _PIECE_BYTES)  # noqa: SIM115

    def add(self, data: bytes) -> None:
        with needing_room():
            self._file.seek(0, io.SEEK_END)
            self.size += self._file.write(data)
            self._file.flush()

    def take(self, most: int) -> bytes:
        if not self.size:
            return b""
        self._file.seek(-self.size, io.SEEK_END)
        data = self._file.read(most)
        self.size -= len(data)
        if not self.size:
            self._file.truncate(0)
        return data

    def close(self) -> None:
        self.size = 0
        with suppress(OSError):
            self._file.close()


class _LentFile(io.RawIOBase):
    def __init__(self, size: int, read: Callable[[int, int], bytes]) -> None:
        self._size, self._read, self._position = size, read, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if (position := offset + (0, self._position, self._size)[whence]) < 0:
            raise OSError("That is before the start of the file.")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        data = (
            self._read(self._position, min(len(buffer), _PIECE_BYTES)) if self._position < self._size else b""
        )
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


def _open_lent(size: int, read: Callable[[int, int], bytes]) -> IO[bytes]:
    return io.BufferedReader(_LentFile(size, read), _PIECE_BYTES)


def lent(file: IO[bytes]) -> Callable[[], IO[bytes]]:
    """A way for a worker to open a file that the server holds. A spool has no name to be opened by."""

    async def read(position: int, size: int) -> bytes:
        file.seek(position)
        return file.read(size)

    return partial(_open_lent, file.seek(0, io.SEEK_END), callback(read))
