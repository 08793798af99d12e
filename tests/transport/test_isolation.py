"""What one table's tokens can cost. These count work and bytes; `tests/faults/fuzz.py` measures waits."""

import asyncio
import threading

import pytest

from tests.log.rows import sql
from tests.transport.wire import NOTE
from turnlog.v1.encounter_pb2 import SubmitResponse
from turnlog_service.dice import notation
from turnlog_service.encounter.checks import budget
from turnlog_service.encounter.turns import awaited
from turnlog_service.refusal import Refusal
from turnlog_service.runtime import encounter
from turnlog_service.runtime.calls import events

pytestmark = pytest.mark.anyio


@pytest.fixture
def place(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def calls_of(monkeypatch):
    """Has a module's function note, for each call, whether the event loop had to wait for it."""

    def spy(module, name):
        function, on_the_loop = getattr(module, name), []

        def noting(*arguments):
            on_the_loop.append(threading.current_thread() is threading.main_thread())
            return function(*arguments)

        monkeypatch.setattr(module, name, noting)
        return on_the_loop

    return spy


def roll(expression):
    return {"roll_dice": {"dice": {"expression": expression}}}


async def submit(table, *commands, grant=None):
    return SubmitResponse.FromString(await table.call("Submit", grant=grant, commands=commands, brief=True))


async def add(table, count):
    ids = [f"c{number}" for number in range(count)]
    await submit(table, {"add_combatants": {"entries": [{"id": i, "sheet": {"name": i}} for i in ids]}})
    return ids


def stored_bytes(place):
    return sql(place, "SELECT sum(length(body)) FROM revisions")[0][0]


@pytest.mark.parametrize("field", ["sender", "combatant_id"])
async def test_a_long_filter_is_refused_before_any_event_is_read(table, calls_of, field):
    spectator, read = await table.invite("SPECTATOR"), calls_of(events, "shown")
    with pytest.raises(Refusal, match="at most 200 characters"):
        await table.call("ListEvents", grant=spectator, **{field: "x" * 2_500_000})
    assert read == []


async def test_a_filter_over_huge_revisions_reads_a_few_at_a_time_in_the_background(table, calls_of):
    ids, spectator = await add(table, 20), await table.invite("SPECTATOR")
    for _ in range(6):
        await submit(table, *[{"heal": {"target_ids": ids, "amount": {"expression": "1"}}}] * 500)
    read = calls_of(events, "shown")
    page = await table.call("ListEvents", grant=spectator, after_revision=2, sender="nobody")
    assert (list(page.revisions), page.next_after_revision) == ([], 3)
    assert len(read) <= 2 and not any(read)


async def test_a_players_long_sums_are_refused_before_any_is_parsed(table, calls_of):
    ada, parsed = await table.invite("PLAYER", "ada"), calls_of(notation, "parse")
    sums = [roll("1+" * 247 + str(number)) for number in range(195)]
    for count, limit in [(195, "50 commands"), (3, "1,000 characters of dice")]:
        with pytest.raises(Refusal, match=limit):
            await submit(table, *sums[:count], {"end_turn": {"turn": 999}}, grant=ada)
    assert parsed == []


async def test_labels_cannot_turn_a_small_request_into_a_large_revision(table, place):
    ada, before = await table.invite("PLAYER", "ada"), stored_bytes(place)
    longest = roll(f"1000d6[{'L' * 40}]")
    for commands, limit in [
        ([roll(f"1000d6[{'L' * 490}]")] * 2, "40 characters"),
        ([longest] * 3, "2,000 dice"),
    ]:
        with pytest.raises(Refusal, match=limit):
            await submit(table, *commands, grant=ada)
    with pytest.raises(Refusal, match="characters of dice"):
        await submit(table, *[longest] * 33, grant=ada)
    assert stored_bytes(place) == before
    await submit(table, longest, longest, grant=ada)
    assert stored_bytes(place) - before < 110_000


async def test_a_player_cannot_bury_a_fight_in_effects_and_leaves_the_game_master_room(table):
    ids, ada = await add(table, 100), await table.invite("PLAYER", "ada")
    hex_all = {"apply_effect": {"name": "Hexed", "bearer_ids": ids, "source_id": "ada"}}
    with pytest.raises(Refusal, match="at most 1,000 effects"):
        for _ in range(100):
            await submit(table, hex_all, grant=ada)
    await submit(table, hex_all)
    assert len(table.node.live[table.id].now.state.fight.effects) == 1_100
    assert len(await table.call("GetEncounter")) < 60_000


async def test_a_player_who_heals_without_end_runs_out_and_the_game_master_plays_on(
    table, place, monkeypatch
):
    monkeypatch.setattr(budget, "MAX_STORED_BYTES", 1_000_000)
    monkeypatch.setattr(encounter, "MAX_STORED_BYTES", 500_000)
    ids, ada = await add(table, 20), await table.invite("PLAYER", "ada")
    heal = {"heal": {"target_ids": ids, "amount": {"expression": "1"}}}
    turn = (await submit(table, {"start_fight": {}})).turn
    before = stored_bytes(place)
    with pytest.raises(Refusal, match="50 commands"):
        await submit(table, *[heal] * 1_000, grant=ada)
    with pytest.raises(Refusal, match="at most 1,000,000 bytes") as refused:
        for _ in range(60):
            await submit(table, *[heal] * 50, grant=ada)
    assert refused.value.reason == "BUDGET_SPENT"
    spent = table.node.live[table.id].now.state.spent
    assert 1_000_000 <= spent[ada.caller.id] == stored_bytes(place) - before < 1_300_000
    await submit(table, {"undo": {}})
    await table.unload()
    with pytest.raises(Refusal, match="at most 1,000,000 bytes"):
        await submit(table, NOTE, grant=ada)
    assert table.node.live[table.id].now.state.spent == spent
    assert (await submit(table, {"move_on": {"turn": turn}})).turn != turn
    await submit(table, NOTE, grant=await table.invite("PLAYER", "bo"))


async def test_a_thousand_rolls_share_a_few_passes_over_the_fight_in_the_background(table, calls_of):
    table.id = await table.create(system_id="dnd5e")
    ids = await add(table, 997)
    await submit(table, {"start_fight": {}})
    passes = calls_of(awaited, "asks")
    await submit(table, *({"roll_due": {"combatant_id": key}} for key in ["ada", "bo", "orc", *ids]))
    assert table.node.live[table.id].now.state.fight.active
    assert 0 < len(passes) < 40 and not any(passes)


async def test_another_table_plays_while_one_is_deciding(table, monkeypatch):
    other, begun, go_on, decide = await table.create(), threading.Event(), threading.Event(), encounter.decide

    def slow(state, commands, context):
        if len(commands) > 1:
            begun.set()
            assert go_on.wait(30), "The other table was held up"
        return decide(state, commands, context)

    monkeypatch.setattr(encounter, "decide", slow)
    deciding = asyncio.create_task(submit(table, *[NOTE] * 5))
    await asyncio.to_thread(begun.wait)
    await table.call("Submit", encounter_id=other, commands=[NOTE])
    go_on.set()
    assert (await deciding).revision == 2


async def test_requests_that_were_given_up_do_not_pile_up_before_the_game_masters(table):
    ada, append, go_on = await table.invite("PLAYER", "ada"), table.store.streams.append, asyncio.Event()

    async def slow(*write):
        await go_on.wait()
        await append(*write)

    table.store.streams.append = slow
    for _ in range(20):
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(submit(table, NOTE, grant=ada), 0.005)
    go_on.set()
    assert (await submit(table, NOTE)).revision <= 3
