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
from typing import Any

import psutil

# Lower still, a busy server would leave its workers next to no time.
_NICENESS = 10
# From Linux's prctl.h and signal.h.
_PR_SET_PDEATHSIG, _SIGKILL = 1, 9


def confine(process: psutil.Process, memory_bytes: int) -> object:
    """For the server. It must keep what this gives for as long as the worker is to live."""
    if sys.platform == "win32":
        import win32api
        import win32con
        import win32job

        process.nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
        job: Any = win32job.CreateJobObject(None, "")  # type: ignore[func-returns-value]
        limits = win32job.QueryInformationJobObject(job, win32job.JobObjectExtendedLimitInformation)
        limits["ProcessMemoryLimit"] = memory_bytes
        limits["BasicLimitInformation"]["LimitFlags"] = (
            win32job.JOB_OBJECT_LIMIT_PROCESS_MEMORY | win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
        )
        win32job.SetInformationJobObject(job, win32job.JobObjectExtendedLimitInformation, limits)
        rights = win32con.PROCESS_SET_QUOTA | win32con.PROCESS_TERMINATE
        win32job.AssignProcessToJobObject(job, win32api.OpenProcess(rights, False, process.pid))
        return job
    else:  # noqa: RET505
        process.nice(min(19, process.nice() + _NICENESS))
        if sys.platform == "linux":
            # A limit that the server runs under is inherited, and can only be lowered.
            limits = (memory_bytes, *process.rlimit(psutil.RLIMIT_DATA))
            lowest = min(limit for limit in limits if limit != psutil.RLIM_INFINITY)
            process.rlimit(psutil.RLIMIT_DATA, (lowest, lowest))
            # If a container runs out of memory, the kernel then ends a worker and not the server.
            with suppress(OSError):
                Path(f"/proc/{process.pid}/oom_score_adj").write_text("1000")
        return None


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
