"""Plays batches of fights in processes of their own, which give way to everything else on the machine."""

import asyncio
import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import AsyncGenerator
from concurrent.futures import ProcessPoolExecutor
from itertools import islice

from msgspec.structs import replace

from turnlog.v1.odds_pb2 import SimulateResponse
from turnlog_service.odds.simulation import Run, play

# On Windows a pool takes at most 61 workers.
CORES = min(os.cpu_count() or 1, 61)
_LOWEST_PRIORITY = 19


def _prepare() -> None:
    # Ctrl-C reaches every process of a terminal. The parent decides what follows.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "win32":
        import win32process

        win32process.SetPriorityClass(win32process.GetCurrentProcess(), win32process.IDLE_PRIORITY_CLASS)
    else:
        os.nice(_LOWEST_PRIORITY)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    # Fights leave few cycles, so the collector's usual pace is time lost.
    gc.set_threshold(20_000)


def _end_with_parent() -> None:
    """A parent that was killed cannot send its workers home."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def pool() -> ProcessPoolExecutor:
    """A fork would copy the server's threads in the middle of their work."""
    return ProcessPoolExecutor(CORES, multiprocessing.get_context("spawn"), _prepare)


async def progress_of(run: Run, workers: ProcessPoolExecutor) -> AsyncGenerator[SimulateResponse]:
    """Few batches are handed out ahead, so that simulations take turns, and closing this stops the work."""
    loop, batches = asyncio.get_running_loop(), run.batches()
    playing = {loop.run_in_executor(workers, play, batch): batch for batch in islice(batches, 2 * CORES)}
    try:
        while playing:
            played, _ = await asyncio.wait(playing, return_when=asyncio.FIRST_COMPLETED)
            for job in played:
                batch, (tally, left) = playing.pop(job), job.result()
                run.add(batch.index, tally)
                if following := replace(batch, numbers=left) if left else next(batches, None):
                    playing[loop.run_in_executor(workers, play, following)] = following
            yield run.progress()
    finally:
        for job in playing:
            job.cancel()
