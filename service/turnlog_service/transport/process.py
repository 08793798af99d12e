"""Settings for a process that does nothing but serve."""

import ctypes
import gc
import platform
import sys
from contextlib import suppress

# From glibc's malloc.h.
_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8


def allow_many_files() -> None:
    """Each browser that watches holds a file open, and the usual soft limit is 1,024 or less."""
    if sys.platform == "win32":
        return
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 24_576 if hard == resource.RLIM_INFINITY else hard
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def give_memory_back() -> None:
    """By default glibc keeps freed blocks of up to 32 MiB, and in a separate pool for each thread."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 4 * 2**20)
        mallopt(_M_ARENA_MAX, 2)


def slow_the_collector() -> None:
    """For after start-up. Commands leave few cycles, so the collector's default pace is time lost."""
    gc.freeze()
    gc.set_threshold(2_000, 10, 10)


def share_the_interpreter() -> None:
    """The event loop waits this long for a background thread after each system call. The default is 5 ms."""
    # Windows waits in whole milliseconds, so with less a waiting thread would spin.
    sys.setswitchinterval(0.001 if sys.platform == "win32" else 0.00005)
