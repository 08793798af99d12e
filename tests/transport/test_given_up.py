"""What a caller leaves behind by giving up, by reading slowly, or by reading history."""

import asyncio
import gc
from contextlib import AsyncExitStack

import pytest

from tests.transport.test_quota import club  # noqa: F401
from tests.transport.wire import NOTE
from turnlog_service.log.shielding import shielded
from turnlog_service.log.sqlite import SqliteStore
from turnlog_service.pool import Payer
from turnlog_service.refusal import Refusal, invalid
from turnlog_service.runtime import exporting, history, quota
from turnlog_service.runtime.calls import exports

pytestmark = pytest.mark.anyio


@pytest.fixture
def place(tmp_path):
    return tmp_path / "store"


@pytest.mark.parametrize(("error", "logged"), [(invalid("BAD_FIELD", "No."), 0), (KeyError(), 1)])
async def test_only_an_unforeseen_error_of_a_given_up_call_is_logged(error, logged, monkeypatch):
    told = []
    monkeypatch.setattr(asyncio.get_running_loop(), "call_exception_handler", told.append)

    async def work():
        await asyncio.sleep(0.01)
        raise error

    call = asyncio.create_task(shielded(work(), wait=True))
    await asyncio.sleep(0)
    call.cancel()
    await asyncio.wait([call])
    del call
    gc.collect(1)
    assert [one["message"] for one in told] == ["A given-up call failed"] * logged


async def test_a_fork_that_is_given_up_while_it_is_stored_is_stored_whole(table, monkeypatch):
    assert isinstance(table.store, SqliteStore)
    create = table.store.streams._create

    async def after_giving_up(*arguments):
        fork.cancel()
        await asyncio.sleep(0.01)
        await create(*arguments)

    monkeypatch.setattr(table.store.streams, "_create", after_giving_up)
    fork = asyncio.create_task(table.call("ForkEncounter"))
    await asyncio.wait([fork])
    assert fork.cancelled()
    assert [one.revision for one in await table.store.directory.page(None, 9)] == [1, 1]


async def test_unread_exports_share_the_quota_but_one_alone_is_never_refused(table, club, monkeypatch):  # noqa: F811
    await table.call("Submit", club, commands=[{"add_note": {"text": "x" * 4000}}] * 200, brief=True)
    monkeypatch.setattr(exports, "_BEHIND_BYTES", 0)
    monkeypatch.setattr(quota, "MEGABYTE", 1_000)
    first, second = table.call("ExportEncounter", club), table.call("ExportEncounter", club)
    monkeypatch.setattr(exports, "PART_BYTES", 1_000)
    while not (await anext(first)).data:
        pass
    with pytest.raises(Refusal, match="waiting to be read"):
        async for _ in second:
            pass
    assert sum([len(part.data) async for part in first]) > 800_000


async def test_a_small_export_does_not_wait_for_long_jobs(table, monkeypatch):
    pool = table.node.pool
    async with AsyncExitStack() as held, asyncio.timeout(60):
        for account in range(pool.size // 2):
            await held.enter_async_context(pool._long_places.place(Payer(str(account), "")))
        assert b"".join([part.data async for part in table.call("ExportEncounter")])
        monkeypatch.setattr(exporting, "_SMALL_BYTES", 10)
        monkeypatch.setattr(exports, "_PART_SECONDS", 0.01)
        large = table.call("ExportEncounter")
        await anext(large)
        assert len(pool._long_places._waiting) == 1
        await large.aclose()


async def test_reading_history_keeps_no_snapshot_where_the_reader_likes(table, monkeypatch):
    for _ in range(12):
        await table.call("Submit", commands=[NOTE], brief=True)
    kept, streams = [], table.store.streams
    read = streams.read
    monkeypatch.setattr(history, "SNAPSHOT_EVERY", 2)
    monkeypatch.setattr(
        streams, "read", lambda key, after, through: read(key, after, min(through, after + 8))
    )
    monkeypatch.setattr(streams, "keep_snapshot", lambda key, revision, state: kept.append(revision))
    for revision in range(12, 0, -1):
        await table.node.live[table.id].history.at(revision)
    assert set(kept) == {8}
