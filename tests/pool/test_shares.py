"""Who gets a free place. A job here is named by its account, its table and a number."""

import asyncio

import pytest

from turnlog_service.pool.shares import Payer, Shares

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


class Jobs:
    def __init__(self, size):
        self.shares, self.begun, self._tasks = Shares(size), [], {}

    async def _job(self, name):
        async with self.shares.place(Payer(name[0], name[1])):
            self.begun.append(name)
            await asyncio.Event().wait()

    async def ask(self, *names):
        self._tasks |= {name: asyncio.create_task(self._job(name)) for name in names}
        await asyncio.sleep(0)

    async def end(self, *names):
        for name in names:
            self._tasks[name].cancel()
            await asyncio.wait([self._tasks[name]])
            await asyncio.sleep(0)


async def test_a_table_gets_half_and_an_account_never_gets_the_last():
    jobs = Jobs(4)
    await jobs.ask("ax1", "ax2", "ax3", "ay1", "az1")
    assert jobs.begun == ["ax1", "ax2", "ay1"]
    await jobs.ask("bx1")
    assert jobs.begun[3:] == ["bx1"]


async def test_accounts_take_turns_and_then_their_tables():
    jobs = Jobs(1)
    await jobs.ask("ax1", "ax2", "ax3", "ay1", "az1", "bx1", "bx2", "bx3")
    for _ in range(8):
        await jobs.end(jobs.begun[-1])
    assert jobs.begun == ["ax1", "bx1", "ay1", "bx2", "az1", "bx3", "ax2", "ax3"]


async def test_whoever_gives_up_leaves_nothing_behind():
    jobs = Jobs(1)
    await jobs.ask("ax1", "bx1", "cx1")
    await jobs.end("bx1", "ax1", "cx1")
    assert jobs.begun == ["ax1", "cx1"]
    assert not (jobs.shares._held or jobs.shares._wanted or jobs.shares._last_turn or jobs.shares._waiting)
