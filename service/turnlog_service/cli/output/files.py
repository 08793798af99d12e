"""The files that the audit commands read and write, and their progress bars."""

import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from turnlog_service.cli.output.terminal import console, say
from turnlog_service.files import replaced
from turnlog_service.refusal import invalid, quoted

STANDARD = Path("-")


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """An archive is read twice, so one that comes through a pipe is first kept in a file."""
    if path.is_dir():
        cause = f"{quoted(str(path))} is a folder."
        raise invalid("NOT_AN_ARCHIVE", cause, "If it is an unpacked campaign, pack it as a ZIP file again.")
    with open(sys.stdin.fileno() if path == STANDARD else path, "rb") as file:
        # Not `seekable()`, which on Windows is true of a pipe too.
        if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            yield file
        else:
            with tempfile.TemporaryFile() as spool:
                shutil.copyfileobj(file, spool)
                yield spool


@contextmanager
def written(path: Path, private: bool) -> Iterator[IO[bytes]]:
    """The file appears whole or not at all."""
    if path == STANDARD:
        yield sys.stdout.buffer
    elif path.exists() and not path.is_file():
        with path.open("wb") as device:
            yield device
    else:
        with replaced(path, private) as file:
            yield file


@contextmanager
def progress(title: str, total: int | None, shown: bool = True) -> Iterator[Callable[..., None]]:
    """Gives a function that takes how much is done, and the total if it was not known. A terminal only."""
    from rich.progress import Progress, SpinnerColumn

    terminal = console(stderr=True)
    with Progress(
        SpinnerColumn(finished_text=""),
        *Progress.get_default_columns(),
        console=terminal,
        transient=True,
        redirect_stdout=False,
        disable=not (shown and terminal.is_terminal),
    ) as bar:
        task = bar.add_task(title, total=total)
        yield lambda done, total=None: bar.update(task, completed=done, total=total)


def tracked(title: str, steps: Iterable[int], total: int) -> None:
    with progress(title, total) as advance:
        for done in steps:
            advance(done)


def save(path: Path, title: str, pieces: Iterable[tuple[bytes, int]], total: int, private: bool) -> None:
    on_screen = path == STANDARD and sys.stdout.isatty()
    with written(path, private) as out, progress(title, total, shown=not on_screen) as advance:
        for data, done in pieces:
            out.write(data)
            advance(done)
    if path != STANDARD:
        say(f"Wrote {path}.", stderr=True)
