"""What each operating system does to keep a worker small, out of the way, and no older than its server.

macOS enforces no limit on memory, so there the server's own measuring in `worker.py` is the only cap.
"""

import ctypes
import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import psutil

# Lower still, a busy server would leave its workers next to no time.
_NICENESS = 10
# From Linux's prctl.h and signal.h.
_PR_SET_PDEATHSIG, _SIGKILL = 1, 9


if sys.platform == "win32":
    import win32api
    import win32con
    import win32job

    class Confinement:
        """The server keeps it for as long as the worker is to live: closing the job object ends that."""

        def __init__(self, process: psutil.Process) -> None:
            process.nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
            # The stubs wrongly say that this gives nothing.
            self._job = cast(Any, win32job).CreateJobObject(None, "")
            rights = win32con.PROCESS_SET_QUOTA | win32con.PROCESS_TERMINATE
            win32job.AssignProcessToJobObject(self._job, win32api.OpenProcess(rights, False, process.pid))

        def limit_memory(self, most_bytes: int) -> None:
            kind = win32job.JobObjectExtendedLimitInformation
            limits = win32job.QueryInformationJobObject(self._job, kind)
            limits["ProcessMemoryLimit"] = most_bytes
            limits["BasicLimitInformation"]["LimitFlags"] = (
                win32job.JOB_OBJECT_LIMIT_PROCESS_MEMORY | win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
            )
            win32job.SetInformationJobObject(self._job, kind, limits)

else:

    class Confinement:
        def __init__(self, process: psutil.Process) -> None:
            self._process = process
            process.nice(min(19, process.nice() + _NICENESS))
            # If a container runs out of memory, Linux then ends a worker and not the server.
            with suppress(OSError):
                Path(f"/proc/{process.pid}/oom_score_adj").write_text("1000")

        def limit_memory(self, most_bytes: int) -> None:
            if sys.platform == "linux":
                # The hard limit is inherited from the server, and cannot be passed.
                _, hard = self._process.rlimit(psutil.RLIMIT_DATA)
                soft = most_bytes if hard == psutil.RLIM_INFINITY else min(most_bytes, hard)
                self._process.rlimit(psutil.RLIMIT_DATA, (soft, hard))


def _exit_once_orphaned(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def end_with_parent() -> None:
    """For the worker, since a server that is killed cannot stop it. On Windows the job object does this."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, _SIGKILL)
    elif sys.platform != "win32":
        threading.Thread(target=_exit_once_orphaned, args=[os.getppid()], daemon=True).start()
