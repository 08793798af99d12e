"""All that an account and its guests can store is counted or bounded."""

import asyncio

import pytest

from tests.log.rows import sql
from tests.transport.wire import CAST, NOTE
from turnlog.v1.campaign_calls_pb2 import CreateCampaignResponse, GetCampaignResponse
from turnlog.v1.encounter_pb2 import CreateEncounterResponse
from turnlog_service.campaign import members
from turnlog_service.refusal import Refusal
from turnlog_service.runtime.indexes import SIZE_STEP

pytestmark = pytest.mark.anyio


@pytest.fixture
async def club(table):
    """An account with 1 MB. The table's encounter is now one of its own."""
    made = await table.call("CreateAccount", name="Club", quota={"megabytes": 1})
    grant = await table.node.access.authenticate(f"Bearer {made.token}")
    created = await table.call("CreateEncounter", grant, system_id="chain", commands=[CAST])
    table.id = CreateEncounterResponse.FromString(created).view.encounter_id
    return grant


async def used(table, club):
    return (await table.store.access.usage(club.account_id)).stored_bytes


async def open_campaign(table, club):
    """Its id and its join code."""
    opening = [{"set_joining": {"open": True}}]
    made = await table.call("CreateCampaign", club, system_id="chain", name="Saga", commands=opening)
    view = CreateCampaignResponse.FromString(made).campaign
    return view.campaign_id, view.join_code


async def test_invitations_are_counted_and_refused_past_the_quota_but_revoking_is_not(table, club, place):
    orcs = [{"id": f"{number:032}", "sheet": {"name": f"Orc {number}"}} for number in range(400)]
    await table.call("Submit", club, commands=[{"add_combatants": {"entries": orcs}}], brief=True)
    await table.call("Submit", club, commands=[{"add_note": {"text": "x" * 4000}}] * 150, brief=True)
    ids, idle = [orc["id"] for orc in orcs], await table.call("Invite", club, role="ROLE_PLAYER")
    before = await used(table, club)
    with pytest.raises(Refusal, match="at most 1 MB"):
        for _ in range(45):
            last = await table.call("Invite", club, role="ROLE_PLAYER", combatant_ids=ids)
    ((stored,),) = sql(place, "SELECT sum(length(combatant_ids)) FROM participants")
    assert stored < await used(table, club) - before < stored * 1.1
    with pytest.raises(Refusal, match="at most 1 MB"):
        await table.call("AssignCombatants", club, participant_id=idle.participant.id, combatant_ids=ids)
    assert (await table.call("Revoke", club, participant_id=idle.participant.id)).participant.revoked
    await table.call("AssignCombatants", club, participant_id=last.participant.id)
    assert await used(table, club) < 1_000_000


async def test_a_small_log_is_charged_for_all_that_it_may_write_unchecked(table, club):
    assert await used(table, club) == SIZE_STEP


async def test_long_request_ids_and_external_ids_are_counted_while_they_are_stored(table, club):
    await table.call("Submit", club, commands=[NOTE], request_id="🎲" * 200)
    before = await used(table, club)
    assert before > SIZE_STEP + 1_600
    await table.call("Submit", club, commands=[{"configure": {"external_ids": {"chat": "x" * 200}}}])
    assert await used(table, club) > before + 400
    await table.call("Submit", club, commands=[{"configure": {"external_ids": {"chat": ""}}}])
    assert await used(table, club) == before


async def test_the_oldest_snapshots_go_once_they_outweigh_their_log(table, club, place):
    for revision, size, kept in [(1, 9, [1]), (2, SIZE_STEP - 9, [1, 2]), (3, 9, [2, 3]), (4, 99_999, [4])]:
        table.store.streams.keep_snapshot(table.id, revision, bytes(size))
        async with asyncio.timeout(10):
            while (revision,) not in (found := sql(place, "SELECT revision FROM snapshots ORDER BY 1")):
                await asyncio.sleep(0.01)
        assert [number for (number,) in found] == kept


async def test_newcomers_leave_the_game_master_a_quarter_of_the_quota(table, club):
    saga, code = await open_campaign(table, club)
    await table.call("Submit", club, commands=[{"add_note": {"text": "x" * 4000}}] * 190, brief=True)
    with pytest.raises(Refusal) as refused:
        await table.call("AskToJoin", code=code, name="Eve")
    assert refused.value.reason == "QUOTA_SPENT"
    await table.call("Invite", club, encounter_id=saga, role="ROLE_PLAYER")


async def test_newcomers_leave_the_game_master_room_for_invitations(table, club, monkeypatch):
    monkeypatch.setattr(members, "MAX_MEMBERS", members.KEPT_FOR_INVITATIONS + 1)
    saga, code = await open_campaign(table, club)
    await table.call("AskToJoin", code=code, name="Bob")
    with pytest.raises(Refusal, match="too many members"):
        await table.call("AskToJoin", code=code, name="Eve")
    await table.call("Invite", club, encounter_id=saga, role="ROLE_PLAYER")
    shown = GetCampaignResponse.FromString(await table.call("GetCampaign", club, campaign_id=saga))
    assert len(shown.campaign.members) == 2
