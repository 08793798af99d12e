import asyncio
from contextlib import aclosing
from itertools import pairwise

import pytest

from tests.transport.wire import NOTE

pytestmark = pytest.mark.anyio


@pytest.fixture
def place(tmp_path):
    return tmp_path / "store"


async def test_many_watchers_who_are_behind_keep_each_turn_of_the_event_loop_short(table):
    for _ in range(29):
        await table.call("Submit", commands=[NOTE], brief=True)
    received, totals = [], [0]

    async def watch():
        async with aclosing(table.call("WatchEvents")) as revisions:
            for _ in range(30):
                received.append(await anext(revisions))

    watches = asyncio.gather(*(watch() for _ in range(8)))
    while not watches.done():
        await asyncio.sleep(0)
        totals.append(len(received))
    assert len(received) == 8 * 30
    assert max(after - before for before, after in pairwise(totals)) == 1
