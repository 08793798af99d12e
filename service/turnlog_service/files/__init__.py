"""Files that only their owner may read, and files that appear whole, on Unix and on Windows."""

import errno
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from turnlog_service.files import windows

_OWN_FILES = ("owner-token*", "turnlog.sqlite3*", "cli.json", "grpc-address")
_REPLACE_TRIES, _REPLACE_PAUSE_SECONDS = 20, 0.05


def make_data_folder(folder: Path) -> None:
    """On Unix each secret file has a mode of its own. On Windows, SQLite's files get their folder's
    rights."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if sys.platform == "win32":
        own = [path for name in _OWN_FILES for path in folder.glob(name)]
        if not own and any(folder.iterdir()):
            raise OSError(
                errno.ENOTEMPTY, "it holds other files, and turnlog would shut other users out of it"
            )
        for path in (folder, *own):
            # A lock file goes when its holder lets go.
            with suppress(FileNotFoundError):
                windows.make_private(path)


def _create(path: Path, private: bool) -> IO[bytes]:
    if sys.platform == "win32" and private:
        windows.create_private(path)
        return path.open("r+b")
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if private else 0o666))


def _replace(partial: Path, target: Path) -> None:
    """Windows replaces no file that is open, as it is for a moment while a virus scanner reads it."""
    for _ in range(_REPLACE_TRIES):
        try:
            return os.replace(partial, target)
        except PermissionError:
            time.sleep(_REPLACE_PAUSE_SECONDS)
    cause = "It is protected, or open in another program. Close it there, or name another file"
    raise PermissionError(errno.EACCES, cause, str(target))


@contextmanager
def replaced(path: Path, private: bool) -> Iterator[IO[bytes]]:
    """The file appears whole or not at all."""
    target = path.resolve()
    partial = target.with_name(f".turnlog-{os.urandom(6).hex()}.part")
    try:
        file = _create(partial, private)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    try:
        with file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        _replace(partial, target)
    finally:
        partial.unlink(missing_ok=True)
