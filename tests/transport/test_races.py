"""Races and limits that are built by hand, on a node in this process."""

import asyncio
from contextlib import AsyncExitStack, aclosing

import pytest

from tests.transport.wire import NOTE, message
from turnlog.v1.encounter_pb2 import GetEncounterResponse, SubmitResponse
from turnlog_service.log.postgres import PostgresStore
from turnlog_service.log.sqlite import SqliteStore
from turnlog_service.log.store import unavailable
from turnlog_service.refusal import Refusal
from turnlog_service.runtime.node import Node
from turnlog_service.transport.calls import calls

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


class Table:
    """One encounter, through the node's own handlers."""

    def __init__(self, store, **settings):
        self.node, self.store = Node(store, "owner", **settings), store
        self._handlers = {call.method.name: call.handler for call in calls(self.node)}

    async def __aenter__(self):
        self.owner = await self.node.access.authenticate("Bearer owner")
        created = await self._handlers["CreateEncounter"](
            message("CreateEncounter", system_id="chain"), self.owner
        )
        self.id = created.view.encounter_id
        return self

    async def __aexit__(self, *error):
        await self.node.close()

    def call(self, name, **fields):
        return self._handlers[name](message(name, encounter_id=self.id, **fields), self.owner)


@pytest.fixture(params=["sqlite", "postgres"])
async def table(request, tmp_path):
    if request.param == "sqlite":
        store = SqliteStore(tmp_path / "store")
    else:
        store = await PostgresStore.open(request.getfixturevalue("database"))
    async with Table(store) as made:
        yield made


async def test_a_token_that_is_revoked_while_it_is_looked_up_is_refused(database):
    async with Table(await PostgresStore.open(database)) as table:
        invited, look_up = await table.call("Invite", role="ROLE_PLAYER"), table.store.participant

        async def overtaken(key):
            table.store.participant = look_up
            stale = await look_up(key)
            await table.call("Revoke", participant_id=invited.participant.id)
            return stale

        table.store.participant = overtaken
        with pytest.raises(Refusal, match="revoked"):
            await table.node.access.authenticate(f"Bearer {invited.token}")


async def test_an_encounter_that_is_deleted_while_it_loads_stays_deleted(table):
    read = table.store.read

    async def overtaken(*arguments):
        page = await read(*arguments)
        await table.node.delete(table.id)
        return page

    table.node.rooms.clear()
    table.store.read = overtaken
    with pytest.raises(Refusal, match="no encounter"):
        await table.call("GetEncounter")


@pytest.mark.parametrize("mishap", ["the caller gives up", "the confirmation is lost"])
async def test_a_commit_reaches_watchers_though_its_caller_never_hears(table, mishap):
    append = table.store.append

    def unheard(row, follows, then):
        if mishap == "the caller gives up":
            caller.cancel()
            append(row, follows, then)
        else:
            append(row, follows, lambda error: then(unavailable()))

    async with aclosing(table.call("WatchEvents")) as stream, asyncio.timeout(30):
        await anext(stream)
        table.store.append = unheard
        caller = asyncio.create_task(table.call("Submit", request_id="once", commands=[NOTE]))
        seen = (await anext(stream)).revision
        (outcome,) = await asyncio.gather(caller, return_exceptions=True)
    assert isinstance(outcome, asyncio.CancelledError | Refusal)
    table.store.append = append
    repeat = SubmitResponse.FromString(await table.call("Submit", request_id="once", commands=[NOTE]))
    assert (repeat.revision, repeat.head) == (2, seen.head)


async def test_a_node_serves_ten_thousand_watchers_and_no_more(tmp_path):
    async with Table(SqliteStore(tmp_path / "store")) as table:
        async with AsyncExitStack() as streams:
            for _ in range(10_000):
                await anext(await streams.enter_async_context(aclosing(table.call("WatchTurnOrder"))))
            with pytest.raises(Refusal, match="at most 10,000 watchers"):
                await anext(table.call("WatchEvents"))
        assert table.node.watchers == 0


@pytest.mark.parametrize("call", [("GetEncounter", {"revision": 2}), ("ListEvents", {})])
async def test_a_log_that_is_deleted_while_it_is_read_is_not_called_damaged(table, call, caplog):
    for _ in range(5):
        await table.call("Submit", commands=[NOTE])
    read = table.store.read

    async def overtaken(*arguments):
        table.store.read = read
        await table.node.delete(table.id)
        return await read(*arguments)

    table.store.read = overtaken
    with pytest.raises(Refusal, match="no encounter"):
        await table.call(call[0], **call[1])
    assert "damaged" not in caplog.text


async def test_a_fork_that_is_repeated_while_it_is_stored_gives_the_first_answer(tmp_path):
    async with Table(SqliteStore(tmp_path / "store")) as table:
        # More revisions than one commit takes.
        await asyncio.gather(*(table.call("Submit", commands=[NOTE], brief=True) for _ in range(1100)))
        first = asyncio.create_task(table.call("ForkEncounter", request_id="once"))
        while not table.store._select("SELECT 1 FROM encounters WHERE id != ?", table.id):
            await asyncio.sleep(0)
        assert await table.call("ForkEncounter", request_id="once") == await first


async def test_an_encounter_stays_in_memory_while_a_slow_commit_is_under_way(tmp_path):
    async with Table(SqliteStore(tmp_path / "store"), idle_seconds=0.05) as table:
        append, held = table.store.append, []
        table.store.append = lambda *write: held.append(write)
        submitted = asyncio.create_task(table.call("Submit", commands=[NOTE]))
        await asyncio.sleep(0.2)
        await table.call("GetEncounter")
        append(*held[0])
        assert SubmitResponse.FromString(await submitted).revision == 2
        assert GetEncounterResponse.FromString(await table.call("GetEncounter")).view.revision == 2
