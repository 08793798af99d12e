"""Settings for a process that does nothing but serve."""

import asyncio
import gc
import os
import resource
import sys
from contextlib import suppress
from pathlib import Path

from turnlog_service.log.store import Tally

_LOOK_SECONDS = 0.25
# Revisions a second that share another's sync.
_BUSY_RATE = 2_000


def allow_many_files() -> None:
    """Each browser that watches holds a file open, and the usual soft limit is 1,024 or less."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        wanted = 24_576 if hard == resource.RLIM_INFINITY else hard
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def slow_the_collector() -> None:
    """For after start-up. Commands leave few cycles, so the collector's default pace is time lost."""
    gc.freeze()
    gc.set_threshold(2_000, 10, 10)


def schedule_threads(batched: bool) -> None:
    """gRPC wakes a thread for each message. Under Linux's batch policy it does not interrupt another."""
    if sys.platform == "linux":
        for thread in (int(path.name) for path in Path("/proc/self/task").glob("*")):
            # It may have ended meanwhile.
            with suppress(OSError):
                os.sched_setscheduler(
                    thread, os.SCHED_BATCH if batched else os.SCHED_OTHER, os.sched_param(0)
                )


async def batch_threads_under_load(tally: Tally) -> None:
    """Only then, because on a crowded machine the policy adds milliseconds to a lone call."""
    # A policy that the operator chose stays.
    if sys.platform != "linux" or os.sched_getscheduler(0) != os.SCHED_OTHER:
        return
    batched = False
    while True:
        before = tally.revisions - tally.commits
        await asyncio.sleep(_LOOK_SECONDS)
        if batched != (tally.revisions - tally.commits - before >= _BUSY_RATE * _LOOK_SECONDS):
            schedule_threads(batched := not batched)
