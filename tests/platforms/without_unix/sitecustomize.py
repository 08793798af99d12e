"""With this folder in PYTHONPATH, Python lacks what it lacks on Windows, and has some of its ways."""

import asyncio
import errno
import mimetypes
import os
import select
import selectors
import signal
import sys
from contextlib import suppress
from pathlib import Path

# It sees that this is Linux, and so needs `resource`. On Windows it has code of its own.
import psutil  # noqa: F401

for name in ("fcntl", "grp", "pty", "pwd", "readline", "resource", "syslog", "termios", "tty", "uvloop"):
    sys.modules[name] = None


def _called_by_turnlog():
    """Directly or through the standard library. Other libraries have code of their own for Windows."""
    frame = sys._getframe(2)
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in sys.stdlib_module_names:
        frame = frame.f_back
    return bool(frame) and frame.f_globals.get("__name__", "").startswith("turnlog")


def _take_away(module, names):
    """From turnlog alone, since libraries see that this is Linux and rightly use them."""
    taken = {name: vars(module).pop(name) for name in names if name in vars(module)}

    def find(name):
        if name not in taken or sys._getframe(1).f_globals["__name__"].startswith("turnlog"):
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
        return taken[name]

    module.__getattr__ = find


# `nice` stays, since turnlog picks Windows' own call by `sys.platform`, which mypy checks.
_take_away(
    os,
    """chown fchmod fchown fdatasync fork getegid geteuid getgid getloadavg getpgid getuid killpg lockf mkfifo
    openpty posix_fallocate pread pwrite sched_getaffinity setsid statvfs sync sysconf uname wait
    O_CLOEXEC O_DIRECTORY O_NOFOLLOW O_NONBLOCK O_TMPFILE""".split(),  # noqa: SIM905
)
_ON_WINDOWS = {"SIGABRT", "SIGFPE", "SIGILL", "SIGINT", "SIGSEGV", "SIGTERM"}
_take_away(
    signal,
    [*set(signal.Signals.__members__) - _ON_WINDOWS, "alarm", "pause", "pthread_sigmask", "setitimer"],
)


def _not_implemented(*arguments):
    raise NotImplementedError


asyncio.SelectorEventLoop.add_signal_handler = _not_implemented


def _select(readers, writers, errors, timeout=None):
    if max(len(readers), len(writers)) > 512:
        raise ValueError("too many file descriptors in select()")
    return select.select(readers, writers, errors, timeout)


selectors.SelectSelector._select = staticmethod(_select)


def _keep_open_files(event, arguments):
    """Windows neither deletes nor replaces a file that is open."""
    if event not in ("os.remove", "os.rename") or not _called_by_turnlog():
        return
    held = set()
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            held.add(descriptor.readlink())
    half = len(arguments) // 2
    for path, folder in zip(arguments[:half], arguments[half:], strict=True):
        if Path("" if folder < 0 else f"/proc/self/fd/{folder}", path).resolve() in held:
            raise PermissionError(errno.EACCES, "The file is being used by another process", path)


sys.addaudithook(_keep_open_files)

# A pipe or a file gets the system's code page, and the registry often has the wrong type for scripts.
sys.stdout.reconfigure(encoding="cp1252")
sys.stderr.reconfigure(encoding="cp1252")
mimetypes.add_type("text/plain", ".js")
