"""Logs from a newer turnlog, and the caches that are stored beside the logs."""

import asyncio
import subprocess
import sys

import pytest
from msgspec.structs import replace

from tests.log.rows import sql
from tests.transport.wire import NOTE
from turnlog.v1.encounter_pb2 import GetEncounterResponse
from turnlog.v1.event_pb2 import Event
from turnlog_service.encounter.state import Encounter
from turnlog_service.log import chain
from turnlog_service.log.database import Statement
from turnlog_service.log.snapshots import SnapshotCodec, fingerprint
from turnlog_service.log.streams import RevisionRow
from turnlog_service.refusal import Refusal
from turnlog_service.runtime.history import SNAPSHOT_EVERY, StateAt

pytestmark = pytest.mark.anyio

NEWER = {
    # Field 2000, an empty message.
    "an unknown kind": Event.FromString(Event(sequence=99, revision=2).SerializeToString() + b"\x82\x7d\x00"),
    "a newer format": Event(sequence=99, revision=2, format=99, note_added={"text": "Rain"}),
}


async def view(table, **fields):
    return GetEncounterResponse.FromString(await table.call("GetEncounter", **fields)).view


async def listed(table):
    return {found.encounter_id: found for found in (await table.call("ListEncounters")).encounters}


async def until(holds):
    async with asyncio.timeout(30):
        while not holds():
            await asyncio.sleep(0.01)


async def play_past_a_snapshot(table, place):
    await table.call("Submit", commands=[{"start_fight": {}}, {"configure": {"name": "Ambush"}}])
    for _ in range(SNAPSHOT_EVERY):
        await table.call(
            "Submit", commands=[{"damage": {"target_ids": ["ada"], "amount": {"expression": "d2-1"}}}]
        )
    await until(lambda: sql(place, "SELECT 1 FROM snapshots"))


@pytest.mark.parametrize("event", NEWER.values(), ids=NEWER)
async def test_an_event_from_a_newer_turnlog_refuses_its_encounter_alone(table, place, event):
    other, before = await table.create(), table.node.live[table.id].now
    body, head = chain.seal(before.head, 2, [event], b"")
    await table.unload()
    row = RevisionRow(table.id, 2, "newer", b"", 0, head, body, chain.checksum(head, body))
    await table.store.streams.append(row, before.head)
    assert (await listed(table)).keys() == {table.id, other}
    for name, fields in [("GetEncounter", {}), ("ListEvents", {}), ("Submit", {"commands": [NOTE]})]:
        with pytest.raises(Refusal, match="Upgrade turnlog") as refused:
            await table.call(name, **fields)
        assert refused.value.reason == "NEWER_LOG"
    await until(lambda: len(sql(place, "SELECT 1 FROM summaries")) == 1)
    problems = {key: "newer turnlog" in found.problem for key, found in (await listed(table)).items()}
    assert problems == {table.id: True, other: False}
    await table.call("Submit", encounter_id=other, commands=[NOTE])
    await table.call("DeleteEncounter")
    assert (await listed(table)).keys() == {other}


async def test_listing_reads_no_log(table, place):
    await play_past_a_snapshot(table, place)
    now = await view(table)
    await table.unload()
    table.store.streams.read = table.store.streams.snapshot = None
    (found,) = (await listed(table)).values()
    assert (found.name, found.phase, found.round, found.revision) == ("Ambush", now.phase, 1, now.revision)
    assert not table.node.live


async def test_deleting_summaries_and_snapshots_changes_no_answer(table, place):
    async def answers():
        await table.unload()
        past = [await view(table, revision=number) for number in (2, SNAPSHOT_EVERY + 1)]
        return (
            await listed(table),
            await view(table),
            past,
            await table.call("ListEvents", after_revision=127),
        )

    await play_past_a_snapshot(table, place)
    before = await answers()
    sql(place, "DELETE FROM summaries; DELETE FROM snapshots")
    assert await answers() == before
    await until(lambda: sql(place, "SELECT 1 FROM summaries"))


@pytest.mark.parametrize("maker", ["this code", "other code"])
async def test_a_snapshot_is_used_only_if_this_code_made_it(table, place, maker):
    await play_past_a_snapshot(table, place)
    live = table.node.live[table.id]
    point = await live.at(SNAPSHOT_EVERY)
    wrong = replace(point, state=replace(point.state, fight=replace(point.state.fight, name="Wrong")))
    code = fingerprint([type(live.rules.system)]) if maker == "this code" else bytes(32)
    snapshot = SnapshotCodec(StateAt[Encounter], code).encode(wrong)
    await table.store.streams._database.write(Statement("UPDATE snapshots SET state = ?", [snapshot]))
    await table.unload()
    assert (await view(table)).name == ("Wrong" if maker == "this code" else "Ambush")


def test_a_change_to_any_file_of_a_plug_in_makes_it_other_code(tmp_path):
    package = tmp_path / "plug_in"
    package.mkdir()
    (package / "__init__.py").write_text("class Rule: pass")
    script = (
        "import plug_in; from turnlog_service.log.snapshots import fingerprint;"
        "print(fingerprint([plug_in.Rule]).hex())"
    )

    def fingerprint_with(table):
        (package / "table.py").write_text(table)
        return subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)

    assert fingerprint_with("DIE = 6") == fingerprint_with("DIE = 6") != fingerprint_with("DIE = 8")
