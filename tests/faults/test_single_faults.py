"""Each fault alone, at the one moment where it matters."""

import asyncio
from collections import Counter
from functools import partial

import pytest
from grpc.aio import AioRpcError

from tests.faults.cluster import bearer
from tests.faults.table import PATIENCE, Table, note
from turnlog.v1.encounter_pb2 import ListEncountersRequest


async def status(call):
    try:
        await call
    except AioRpcError as error:
        return error.code().name
    return "OK"


async def eventually(make_call):
    async with asyncio.timeout(PATIENCE):
        while await status(call := make_call()) == "UNAVAILABLE":
            await asyncio.sleep(0.05)
        return await call


async def revisions(stream, count):
    async with asyncio.timeout(PATIENCE):
        found = []
        while len(found) < count:
            if (message := await stream.read()).HasField("revision"):
                found.append(message.revision)
        return found


def test_fifty_clients_that_end_the_same_turn_end_exactly_one(on_nodes, store):
    async def scenario(cluster):
        table, stubs = await Table.open(cluster.nodes[0].stub), [node.stub for node in cluster.nodes]
        for _ in range(10):
            before = [await table.view(stub) for stub in stubs][-1]
            end = {"end_turn": {"turn": before.turn}}
            calls = [table.submit(stubs[client % len(stubs)], end) for client in range(50)]
            assert Counter(await asyncio.gather(*map(status, calls))) == {"OK": 1, "ABORTED": 49}
            assert {(await table.view(stub)).revision for stub in stubs} == {before.revision + 1}

    on_nodes(scenario, store)


def test_a_request_cut_off_before_or_after_its_commit_is_stored_once(on_nodes, store):
    async def scenario(cluster):
        first, last = cluster.nodes[0], cluster.nodes[-1]
        table = await Table.open(first.stub)
        watch = table.events(first.stub, after=1)
        routes = [(first.proxy, first.proxied)] + ([(cluster.database_proxy, first.stub)] if store else [])
        cuts = [(*route, after) for route in routes for after in (False, True)]
        for revision, (proxy, stub, after) in enumerate(cuts, 2):
            # The note reaches the database only with its revision. The id is looked up before that.
            name, marked = f"cut-{revision}", note("cut here")
            proxy.cut(b"cut here", after=after)
            assert await status(table.submit(stub, marked, request_id=name)) == "UNAVAILABLE"
            if after:
                # Nobody was told that it is stored, and yet the watchers must get it.
                assert (await revisions(watch, 1))[0].revision == revision
            assert (await table.view(last.stub)).revision == revision - 1 + after
            again = await eventually(partial(table.submit, last.stub, marked, request_id=name))
            assert again.revision == revision
            if not after:
                assert (await revisions(watch, 1))[0].head == again.head

    on_nodes(scenario, store)


def test_after_a_failed_write_memory_is_not_ahead_of_the_log(on_nodes, store):
    async def scenario(cluster):
        stub = cluster.nodes[0].stub
        table = await Table.open(stub)
        watch, end = table.events(stub, after=1), {"end_turn": {"turn": table.opening.turn}}
        async with cluster.disk_full():
            assert await status(table.submit(stub, note("lost"), end)) == "UNAVAILABLE"
            assert await table.view(stub) == table.opening
        stored = await eventually(partial(table.submit, stub, note("kept"), end, request_id="kept"))
        (seen,) = await revisions(watch, 1)
        assert (seen.revision, seen.head, seen.events[0].event.note_added.text) == (2, stored.head, "kept")

    on_nodes(scenario, store)


@pytest.mark.slow
def test_a_stalled_reader_holds_up_no_writer_and_misses_nothing(on_nodes):
    async def scenario(cluster):
        stub = cluster.nodes[0].stub
        table = await Table.open(stub)
        stalled = table.events(cluster.nodes[0].proxied)
        await revisions(stalled, 1)
        # 48 MB, far more than the buffers between the two ends hold.
        heads = [(await table.submit(stub, *[note("x" * 4000)] * 30)).head for _ in range(200)]
        assert [revision.head for revision in await revisions(stalled, 200)] == heads

    on_nodes(scenario)


def test_a_watcher_gets_a_revision_whose_notification_was_lost(on_nodes, postgres):
    async def scenario(cluster):
        table = await Table.open(cluster.nodes[1].stub)
        watch = table.events(cluster.nodes[2].stub)
        await revisions(watch, 1)
        async with asyncio.timeout(PATIENCE):
            while await cluster.lose_notifications() < len(cluster.nodes):
                await asyncio.sleep(1.5)
        stored = await table.submit(cluster.nodes[1].stub, note("unannounced"))
        assert (await revisions(watch, 1))[0].head == stored.head

    on_nodes(scenario, postgres)


def test_a_corrupt_row_is_reported_for_its_encounter_and_the_others_go_on(on_nodes, store):
    async def scenario(cluster):
        node = cluster.nodes[0]
        hurt, sound = await Table.open(node.stub), await Table.open(node.stub)
        for text in ("ten gold pieces", "later"):
            await hurt.submit(node.stub, note(text))
        await node.kill()
        await cluster.corrupt(hurt.id, 2, b"ten gold", b"one gold")
        await node.start()
        for call in (hurt.view(node.stub), hurt.submit(node.stub, note("more")), hurt.archive(node.stub)):
            with pytest.raises(AioRpcError) as refused:
                await call
            assert refused.value.code().name == "DATA_LOSS"
        assert (await sound.submit(node.stub, note("more"))).revision == 2
        listed = await node.stub.ListEncounters(ListEncountersRequest(), metadata=bearer())
        assert {e.encounter_id: bool(e.problem) for e in listed.encounters} == {
            hurt.id: True,
            sound.id: False,
        }

    on_nodes(scenario, store)
