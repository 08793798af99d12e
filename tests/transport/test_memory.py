"""Loaded fights stay under a ceiling for each account, and one for the node."""

import asyncio
import gc
import subprocess
import sys
import weakref
from contextlib import aclosing

import pytest

from tests.transport.wire import CAST, NOTE
from turnlog.v1.campaign_calls_pb2 import CreateCampaignResponse
from turnlog.v1.encounter_pb2 import CreateEncounterResponse, WatchEventsResponse
from turnlog_service.log.database import unavailable
from turnlog_service.refusal import Code, Refusal
from turnlog_service.runtime.memory import MEMORY_MEGABYTES

pytestmark = [pytest.mark.anyio, pytest.mark.parametrize("place", ["sqlite"], indirect=True)]

HORDE = {"add_combatants": {"entries": [{"sheet": {"name": "Orc", "max_hp": 9}, "count": 60}]}}


async def account(table, name):
    made = await table.call("CreateAccount", name=name)
    return await table.node.access.authenticate(f"Bearer {made.token}")


async def fight(table, grant, cast=HORDE, **fields):
    """A new one's id. It has been weighed."""
    fields = fields or {"system_id": "chain"}
    created = await table.call("CreateEncounter", grant, commands=[cast], **fields)
    await table.node.memory.look()
    return CreateEncounterResponse.FromString(created).view.encounter_id


async def room_for(table, grant, fights):
    """Makes a fight, and sets an account's share to so many like it."""
    first = await fight(table, grant)
    table.node.memory.ceiling = int(4 * fights * table.node.memory.charges()[grant.account_id])
    return first


async def watching(table, grant, key):
    watch = table.call("WatchEvents", grant, encounter_id=key)
    await anext(watch)
    return watch


async def test_an_account_past_its_share_loses_its_least_used_and_nobody_elses(table):
    club, other = await account(table, "Club"), await account(table, "Other")
    kept, first = await fight(table, other, CAST), await room_for(table, club, 2.5)
    second = await fight(table, club)
    await table.call("Submit", club, encounter_id=first, commands=[NOTE])
    third = await fight(table, club)
    assert table.node.live.keys() == {table.id, kept, first, third}
    await table.call("Submit", club, encounter_id=second, commands=[NOTE])
    assert table.node.live[second].now.revision == 2


async def test_past_the_nodes_ceiling_the_account_that_holds_most_gives_way(table):
    club, memory = await account(table, "Club"), table.node.memory
    oldest = await room_for(table, club, 1.25)
    owners = [await fight(table, table.owner) for _ in range(6)]
    assert {oldest, owners[-1]} <= table.node.live.keys() and owners[0] not in table.node.live
    assert memory.charges().total() <= memory.ceiling


async def test_a_fight_that_grows_after_it_was_loaded_is_charged(table):
    before = table.node.memory.charges().total()
    await table.node.memory.look()
    await table.call("Submit", commands=[HORDE] * 5)
    await table.node.memory.look()
    assert table.node.memory.charges().total() > before + 300 * 2_000


async def test_a_watched_fight_goes_last_and_its_watch_resumes_where_it_was(table):
    club = await account(table, "Club")
    first = await room_for(table, club, 2.5)
    watch = await watching(table, club, first)
    ended = asyncio.ensure_future(anext(watch))
    unwatched, played = await fight(table, club), await fight(table, club)
    assert first in table.node.live and unwatched not in table.node.live
    async with aclosing(await watching(table, club, played)):
        await table.call("Submit", club, encounter_id=played, commands=[NOTE])
        table.node.memory.ceiling = table.node.memory.ceiling * 3 // 5
        await table.node.memory.look()
        assert played in table.node.live
        with pytest.raises(Refusal, match="short of memory") as refused:
            await ended
    assert refused.value.code == Code.UNAVAILABLE
    await table.call("Submit", club, encounter_id=first, commands=[NOTE])
    async with aclosing(table.call("WatchEvents", club, encounter_id=first, after_revision=1)) as resumed:
        assert WatchEventsResponse.FromString(await anext(resumed)).revision.revision == 2


async def campaign(table, grant):
    """The ids of a new one and of its running fight."""
    made = await table.call("CreateCampaign", grant, system_id="chain", name="Saga")
    saga = CreateCampaignResponse.FromString(made).campaign.campaign_id
    running = await fight(table, grant, campaign_id=saga)
    await table.call("Submit", grant, encounter_id=running, commands=[{"start_fight": {}}])
    return saga, running


async def test_a_campaigns_watch_ends_with_the_fight_that_it_follows(table):
    club = await account(table, "Club")
    saga, _ = await campaign(table, club)
    watch = table.call("WatchCampaign", club, campaign_id=saga)
    await anext(watch), await anext(watch)
    table.node.memory.ceiling = table.node.memory.charges()[club.account_id] // 2
    table.node.memory.make_room()
    with pytest.raises(Refusal, match="short of memory"):
        await asyncio.wait_for(anext(watch), 5)


async def freed(*references):
    await asyncio.sleep(0.01)
    gc.collect()
    return not any(reference() for reference in references)


async def test_watchers_who_do_not_read_hold_nothing_that_is_unloaded_and_stop_nobody(table):
    club = await account(table, "Club")
    saga, running = await campaign(table, club)
    invited = await table.call("Invite", club, encounter_id=saga, role="ROLE_PLAYER", name="Ada")
    ada = await table.node.access.authenticate(f"Bearer {invited.token}")
    watches = [
        table.call("WatchEvents", ada, encounter_id=saga),
        table.call("WatchTurnOrder", ada, encounter_id=running),
        table.call("WatchCampaign", ada, campaign_id=saga),
    ]
    for watch in watches:
        await anext(watch)
    streams = [weakref.ref(table.node.live[key]) for key in (saga, running)]
    table.node.memory.ceiling = 1
    table.node.memory.make_room()
    assert await freed(*streams)
    await table.call("GetCampaign", club, campaign_id=saga)
    # Each still has a message on its way.
    assert ada.watchers == 3
    for watch in watches:
        with pytest.raises(Refusal, match="short of memory"):
            await anext(watch)
    assert ada.watchers == table.node.watchers == 0


async def test_a_deleted_fight_is_not_held_by_unread_watches_and_its_campaigns_watch_goes_on(table):
    saga, running = await campaign(table, table.owner)
    async with (
        aclosing(table.call("WatchCampaign", campaign_id=saga)) as watch,
        aclosing(await watching(table, table.owner, running)),
    ):
        await anext(watch), await anext(watch)
        stream = weakref.ref(table.node.live[running])
        await table.call("DeleteEncounter", encounter_id=running)
        assert await freed(stream)
        assert await anext(watch)


async def test_a_fight_that_ends_by_itself_is_no_longer_charged(table):
    table.node.live[table.id].end(unavailable)
    stream = weakref.ref(table.node.live[table.id])
    assert await freed(stream)
    assert not table.node.memory.charges()


async def test_what_was_used_last_stays_although_it_passes_the_share(table):
    club, memory = await account(table, "Club"), table.node.memory
    saga, running = await campaign(table, club)
    older = await fight(table, club, campaign_id=saga)
    await table.call("Submit", club, encounter_id=running, commands=[NOTE])
    memory.ceiling = memory.charges().total() * 3 // 2
    await memory.look()
    assert memory.charges()[club.account_id] > memory.ceiling // 4
    assert {saga, running} <= table.node.live.keys() and older not in table.node.live


async def test_the_nodes_ceiling_holds_against_many_accounts_past_their_share(table):
    first = await room_for(table, await account(table, "Club"), 0.7)
    keys = [first] + [await fight(table, await account(table, f"Club {n}")) for n in range(5)]
    assert len(table.node.live.keys() & keys) == 2
    assert table.node.memory.charges().total() <= table.node.memory.ceiling


MEASURE = """
import asyncio, gc, pathlib, resource, sys
from tests.transport.in_process import Table
from turnlog_service.log.sqlite import SqliteStore

def resident():
    gc.collect()
    return int(pathlib.Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()

async def main():
    sheet = {"name": "Orc", "max_hp": 9, "actions": [{"name": name, "healing": "1d6"} for name in "abc"]}
    commands = [{"add_combatants": {"entries": [{"sheet": sheet, "count": 12}]}}, {"start_fight": {}}]
    async with Table(SqliteStore(pathlib.Path(sys.argv[1]))) as table:
        for _ in range(2):
            real, charged = resident(), table.node.memory.charges().total()
            for _ in range(60):
                await table.call("CreateEncounter", system_id="dnd5e", commands=[*commands, {"roll_due": {}}])
            await table.node.memory.look()
        print((resident() - real) // 60, (table.node.memory.charges().total() - charged) // 60)

asyncio.run(main())
"""


async def test_the_charge_is_near_real_memory_and_the_default_holds_a_thousand_tables(place, pytestconfig):
    """In a new process, which has no freed memory to use again."""
    printed = subprocess.check_output([sys.executable, "-c", MEASURE, place], cwd=pytestconfig.rootpath)
    real, charged = map(int, printed.split())
    assert real * 0.6 < charged < real * 2
    assert 1_000 * charged < MEMORY_MEGABYTES * 1_000_000 / 2
