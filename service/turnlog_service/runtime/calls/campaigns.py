"""The calls that make, list, show and remove campaigns, and move fights into them."""

from functools import partial

from turnlog.v1 import campaign_calls_pb2 as pb
from turnlog.v1.access_pb2 import Participant
from turnlog.v1.event_pb2 import EncounterCreated
from turnlog_service.campaign import fights
from turnlog_service.encounter import limits
from turnlog_service.encounter.state import Caller
from turnlog_service.encounter.table import Table
from turnlog_service.log.directory import campaign_statement, unreported_statement
from turnlog_service.log.streams import CAMPAIGN
from turnlog_service.refusal import Refusal, invalid, not_now
from turnlog_service.runtime import listing, quota, reporting
from turnlog_service.runtime.access import Grant
from turnlog_service.runtime.acting import as_member
from turnlog_service.runtime.campaign import LiveCampaign
from turnlog_service.runtime.creating import store_new
from turnlog_service.runtime.encounter import LiveEncounter, new_id
from turnlog_service.runtime.history import unknown_campaign
from turnlog_service.runtime.node import Node
from turnlog_service.runtime.requests import RequestId, create_once
from turnlog_service.views.campaign import member_for
from turnlog_service.views.knowledge import SPECTATOR, Knowledge
from turnlog_service.wire import as_field


def participant_in(campaign: LiveCampaign, caller: Caller) -> Participant:
    """Who is looking."""
    if member := campaign.state.records.members.get(caller.id):
        return member_for(Knowledge(caller, campaign.state.fight), campaign.id, member)
    if caller is SPECTATOR:
        return Participant(role=caller.role)
    return Participant(id=caller.id, name=caller.name, role=caller.role, account=True)


async def view_for(campaign: LiveCampaign, caller: Caller) -> bytes:
    return await campaign.campaign_view(caller, participant_in(campaign, caller))


def _check_may_move(fight: LiveEncounter, campaign: LiveCampaign) -> None:
    if isinstance(fight, LiveCampaign):
        raise invalid(
            "FIGHT_ONLY", "That is a campaign, and only a fight can be moved.", "Name one of its fights."
        )
    if fight.row.campaign_id not in ("", campaign.id) or fight.row.account_id != campaign.row.account_id:
        cause = "The fight belongs to another campaign or account."
        raise not_now("IN_ANOTHER_CAMPAIGN", cause, "Fork it, and move the fork.")


class CampaignCalls:
    def __init__(self, node: Node) -> None:
        self._node = node

    async def create_campaign(self, request: pb.CreateCampaignRequest, grant: Grant) -> bytes:
        grant.check_account()
        node, request_id = self._node, RequestId(grant.caller, request.request_id, request)
        created = EncounterCreated(
            campaign=True,
            name=request.name,
            system_id=request.system_id,
            options=request.options,
            ruleset_id=request.ruleset_id,
            ruleset_options=request.ruleset_options,
            settings=request.settings,
            external_ids=request.external_ids,
        )
        await create_once(
            node.store, request_id, partial(store_new, node, grant, request_id, created, request.commands)
        )
        campaign = await node.campaign(grant, request_id.derived_id())
        return as_field(
            pb.CreateCampaignResponse.CAMPAIGN_FIELD_NUMBER, await view_for(campaign, grant.caller)
        )

    async def get_campaign(self, request: pb.GetCampaignRequest, grant: Grant) -> bytes:
        async with grant.reading():
            campaign = await self._node.campaign(grant, request.campaign_id)
            campaign = await reporting.up_to_date(self._node, campaign)
            caller = SPECTATOR if request.as_spectator and grant.caller.role else grant.caller
            if request.as_member_id:
                caller = await as_member(self._node, grant, campaign, request.as_member_id)
            return as_field(pb.GetCampaignResponse.CAMPAIGN_FIELD_NUMBER, await view_for(campaign, caller))

    async def list_campaigns(
        self, request: pb.ListCampaignsRequest, grant: Grant
    ) -> pb.ListCampaignsResponse:
        account_id = listing.account_asked_for(grant, request.account_id)
        read = partial(self._node.store.directory.page, account_id=account_id, kind=CAMPAIGN)
        found, token = await listing.page(self._node, read, request.page_size, request.page_token)
        campaigns = [
            pb.CampaignSummary(
                campaign_id=one.encounter_id,
                name=one.name,
                system_id=one.system_id,
                created_ms=one.created_ms,
                problem=one.problem,
            )
            for one in found
        ]
        return pb.ListCampaignsResponse(campaigns=campaigns, next_page_token=token)

    async def delete_campaign(
        self, request: pb.DeleteCampaignRequest, grant: Grant
    ) -> pb.DeleteCampaignResponse:
        grant.check_account()
        try:
            row = await self._node.row_of(grant, request.campaign_id)
        except Refusal as refusal:
            raise unknown_campaign() if refusal.reason == "UNKNOWN_ENCOUNTER" else refusal from None
        if row.kind != CAMPAIGN:
            raise unknown_campaign()
        # The fights go first, so that a deletion that is cut short can be asked for again.
        while listed := await self._node.store.directory.fights_of(row.id, None, 100):
            for fight in listed:
                await self._node.delete(fight.row._replace(campaign_id=""))
        await self._node.delete(row)
        return pb.DeleteCampaignResponse()

    async def move_encounter(self, request: pb.MoveEncounterRequest, grant: Grant) -> bytes:
        grant.check_account()
        node, caller = self._node, grant.caller
        campaign, fight = (
            await node.campaign(grant, request.campaign_id),
            await node.current(grant, request.encounter_id),
        )
        _check_may_move(fight, campaign)
        if not fight.row.campaign_id:
            fights.check_room(campaign.state)
        if request.adopt_characters or not fight.row.campaign_id:
            await quota.check_room(node.store, campaign.row.account_id)
        if request.adopt_characters:
            adopt = partial(fights.adopt_characters, fight=fight.now.state.fight)
            await campaign.enact(caller, RequestId(caller, new_id(), request), adopt)

        def join(table: Table) -> None:
            _check_may_move(fight, campaign)
            if not fight.row.campaign_id:
                table.emit(fights.joined(campaign.id, campaign.state, table.fight))

        moved = fight.row._replace(campaign_id=campaign.id)
        also = (
            campaign_statement(fight.id, campaign.id),
            unreported_statement(moved, fight.now.revision + 1),
        )
        request_id = RequestId(caller, new_id(), request)
        await reporting.with_aftermath(node, fight, fight.enact(caller, request_id, join, also=also))
        await node.campaign_of(fight)
        return as_field(pb.MoveEncounterResponse.VIEW_FIELD_NUMBER, await fight.view(caller, fight.now))

    async def find_external_id(
        self, request: pb.FindExternalIdRequest, grant: Grant
    ) -> pb.FindExternalIdResponse:
        grant.check_host()
        limits.external_ids({request.program: request.external_id or "-"})
        account_id = grant.account_id or (await self._node.row_of(grant, grant.campaign_id)).account_id
        found = await self._node.store.directory.with_external_id(
            account_id, grant.campaign_id, request.program, request.external_id
        )
        return pb.FindExternalIdResponse(
            matches=[
                pb.ExternalIdMatch(campaign_id=stream_id, member_id=member_id)
                if kind == CAMPAIGN
                else pb.ExternalIdMatch(campaign_id=campaign_id, encounter_id=stream_id)
                for kind, campaign_id, stream_id, member_id in found
            ]
        )
