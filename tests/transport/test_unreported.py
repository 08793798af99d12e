"""The disk fills between a fight's commit and its report to the campaign."""

from contextlib import aclosing

import pytest

from tests.transport.wire import CAST
from turnlog.v1.campaign_calls_pb2 import CreateCampaignResponse, GetCampaignResponse, WatchCampaignResponse
from turnlog.v1.campaign_pb2 import FIGHT_STATUS_PAST, FIGHT_STATUS_RUNNING
from turnlog.v1.encounter_pb2 import CreateEncounterResponse
from turnlog_service.log.database import disk_full
from turnlog_service.refusal import Refusal

pytestmark = pytest.mark.anyio


async def test_reading_goes_on_and_no_fight_starts_without_the_wounds(table, monkeypatch):
    async def prepare():
        made = await table.call("CreateEncounter", campaign_id=saga, commands=[CAST])
        return CreateEncounterResponse.FromString(made).view.encounter_id

    async def status():
        view = GetCampaignResponse.FromString(await table.call("GetCampaign", campaign_id=saga)).campaign
        return next(fight.status for fight in view.fights if fight.encounter_id == table.id)

    async def all_but_the_campaigns(row, *more):
        if row.stream_id == saga:
            raise disk_full()
        await append(row, *more)

    made = await table.call("CreateCampaign", system_id="chain", name="Saga")
    saga, append = CreateCampaignResponse.FromString(made).campaign.campaign_id, table.store.streams.append
    table.id, following = await prepare(), await prepare()
    await table.call("Submit", commands=[{"start_fight": {}}])
    with monkeypatch.context() as patch:
        patch.setattr(table.store.streams, "append", all_but_the_campaigns)
        await table.call("Submit", commands=[{"end_fight": {}}])
        assert await status() == FIGHT_STATUS_RUNNING
        async with aclosing(table.call("WatchCampaign", campaign_id=saga)) as watch:
            assert WatchCampaignResponse.FromString(await anext(watch)).campaign.name == "Saga"
        with pytest.raises(Refusal, match="disk is full"):
            await table.call("Submit", encounter_id=following, commands=[{"start_fight": {}}])
    assert await status() == FIGHT_STATUS_PAST
