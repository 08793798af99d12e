"""Races and limits that are built by hand, on a node in this process."""

import asyncio
from contextlib import AsyncExitStack, aclosing

import pytest

from tests.transport.in_process import Table
from tests.transport.wire import NOTE
from turnlog.v1.encounter_pb2 import GetEncounterResponse, SubmitResponse, WatchEventsResponse
from turnlog_service.log.database import unavailable
from turnlog_service.log.postgres import PostgresStore
from turnlog_service.log.sqlite import SqliteStore
from turnlog_service.refusal import Refusal

pytestmark = pytest.mark.anyio


async def test_a_token_that_is_revoked_while_it_is_looked_up_is_refused(database):
    async with Table(await PostgresStore.open(database)) as table:
        invited, look_up = await table.call("Invite", role="ROLE_PLAYER"), table.store.access.by_token

        async def overtaken(key):
            table.store.access.by_token = look_up
            stale = await look_up(key)
            await table.call("Revoke", participant_id=invited.participant.id)
            return stale

        table.store.access.by_token = overtaken
        with pytest.raises(Refusal, match="revoked"):
            await table.node.access.authenticate(f"Bearer {invited.token}")


async def test_an_encounter_that_is_deleted_while_it_loads_stays_deleted(table):
    read = table.store.streams.read

    async def overtaken(*arguments):
        page = await read(*arguments)
        await table.call("DeleteEncounter")
        return page

    await table.unload()
    table.store.streams.read = overtaken
    with pytest.raises(Refusal, match="no encounter"):
        await table.call("GetEncounter")


@pytest.mark.parametrize("mishap", ["the caller gives up", "the confirmation is lost"])
async def test_a_commit_reaches_watchers_though_its_caller_never_hears(table, mishap):
    append = table.store.streams.append

    async def unheard(*write):
        if mishap == "the caller gives up":
            caller.cancel()
        await append(*write)
        if mishap == "the confirmation is lost":
            raise unavailable()

    async with aclosing(table.call("WatchEvents")) as stream, asyncio.timeout(30):
        await anext(stream)
        table.store.streams.append = unheard
        caller = asyncio.create_task(table.call("Submit", request_id="once", commands=[NOTE]))
        seen = WatchEventsResponse.FromString(await anext(stream)).revision
        (outcome,) = await asyncio.gather(caller, return_exceptions=True)
    assert isinstance(outcome, asyncio.CancelledError | Refusal)
    table.store.streams.append = append
    repeat = SubmitResponse.FromString(await table.call("Submit", request_id="once", commands=[NOTE]))
    assert (repeat.revision, repeat.head) == (2, seen.head)


async def test_a_node_serves_ten_thousand_watchers_and_no_more(tmp_path):
    async with Table(SqliteStore(tmp_path / "store")) as table:
        async with AsyncExitStack() as streams:
            for encounter_id in [await table.create() for _ in range(5)]:
                for _ in range(2_000):
                    watch = table.call("WatchTurnOrder", encounter_id=encounter_id)
                    await anext(await streams.enter_async_context(aclosing(watch)))
            with pytest.raises(Refusal, match="at most 10,000 watchers"):
                await anext(table.call("WatchEvents"))
        assert table.node.watchers == 0


async def test_guests_cannot_take_a_nodes_watchers_nor_lock_their_game_master_out(tmp_path):
    async with Table(SqliteStore(tmp_path / "store")) as table, AsyncExitStack() as streams:

        async def watch(**fields):
            await anext(await streams.enter_async_context(aclosing(table.call("WatchTurnOrder", **fields))))

        with pytest.raises(Refusal, match="at most 2,000 watchers"):
            while True:
                guest = await table.invite("SPECTATOR")
                for _ in range(32):
                    await watch(grant=guest)
        await watch()
        await watch(encounter_id=await table.create())
        assert table.node.watchers == 2_002


@pytest.mark.parametrize("call", [("GetEncounter", {"revision": 2}), ("ListEvents", {})])
async def test_a_log_that_is_deleted_while_it_is_read_is_not_called_damaged(table, call, caplog):
    for _ in range(5):
        await table.call("Submit", commands=[NOTE])
    read = table.store.streams.read

    async def overtaken(*arguments):
        table.store.streams.read = read
        await table.call("DeleteEncounter")
        return await read(*arguments)

    table.store.streams.read = overtaken
    with pytest.raises(Refusal, match="no encounter"):
        await table.call(call[0], **call[1])
    assert "damaged" not in caplog.text


async def test_a_fork_that_is_repeated_while_it_is_stored_gives_the_first_answer(tmp_path):
    async with Table(SqliteStore(tmp_path / "store")) as table:
        # More revisions than one commit takes.
        await asyncio.gather(*(table.call("Submit", commands=[NOTE], brief=True) for _ in range(1100)))
        first = asyncio.create_task(table.call("ForkEncounter", request_id="once"))
        while not await table.store.streams._database.select("SELECT 1 FROM streams WHERE id != ?", table.id):
            await asyncio.sleep(0)
        assert await table.call("ForkEncounter", request_id="once") == await first


async def test_an_encounter_stays_in_memory_while_a_slow_commit_is_under_way(tmp_path):
    async with Table(SqliteStore(tmp_path / "store"), idle_seconds=0.05) as table:
        append, go_on = table.store.streams.append, asyncio.Event()

        async def slow(*write):
            await go_on.wait()
            await append(*write)

        table.store.streams.append = slow
        submitted = asyncio.create_task(table.call("Submit", commands=[NOTE]))
        await asyncio.sleep(0.2)
        await table.call("GetEncounter")
        go_on.set()
        assert SubmitResponse.FromString(await submitted).revision == 2
        assert GetEncounterResponse.FromString(await table.call("GetEncounter")).view.revision == 2


async def test_a_node_makes_two_backups_at_once(table):
    async with aclosing(table.call("BackUp")) as first, aclosing(table.call("BackUp")) as second:
        await anext(first), await anext(second)
        with pytest.raises(Refusal, match="at most 2 backups"):
            await anext(table.call("BackUp"))
    assert [part async for part in table.call("BackUp")]
