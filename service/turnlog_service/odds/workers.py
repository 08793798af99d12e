"""Hands a simulation's batches to the pool's workers."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import AbstractContextManager, closing
from functools import partial
from itertools import islice

from msgspec.structs import replace

from turnlog.v1.odds_pb2 import SimulateResponse
from turnlog_service.odds.simulation import Batch, Simulator, play
from turnlog_service.odds.tally import Tally
from turnlog_service.pool import CORES, Cap, Payer, Pool

_BATCH = Cap("One simulated fight", "Make it smaller.", seconds=10)
_ALONE = Payer("", "")


def pool() -> AbstractContextManager[Pool]:
    """For a simulation with no server. Its share, which is half of this pool, is every core."""
    return closing(Pool(2 * CORES))


async def progress_of(
    simulator: Simulator, workers: Pool, payer: Payer = _ALONE
) -> AsyncGenerator[SimulateResponse]:
    """Each batch waits for its turn, so simulations share the workers. Closing this stops the work."""

    def begin(batch: Batch) -> asyncio.Task[tuple[Tally, range]]:
        return asyncio.create_task(workers.run(payer, _BATCH, partial(play, batch)))

    batches = simulator.batches()
    playing = {begin(batch): batch for batch in islice(batches, workers.size)}
    try:
        while playing:
            played, _ = await asyncio.wait(playing, return_when=asyncio.FIRST_COMPLETED)
            for job in played:
                batch, (tally, left) = playing.pop(job), job.result()
                simulator.add(batch.index, tally)
                if following := replace(batch, numbers=left) if left else next(batches, None):
                    playing[begin(following)] = following
            yield simulator.progress()
    finally:
        for job in playing:
            job.cancel()
        await asyncio.gather(*playing, return_exceptions=True)
