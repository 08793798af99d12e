"""The calls that make, list, show and play encounters."""

from collections.abc import AsyncIterator, Sequence
from functools import cache, partial

from turnlog.v1 import encounter_pb2 as pb
from turnlog.v1.command_pb2 import Command
from turnlog.v1.event_pb2 import EncounterCreated
from turnlog_service.encounter.limits import MAX_COMMANDS
from turnlog_service.encounter.state import Caller, Encounter
from turnlog_service.log.streams import CAMPAIGN
from turnlog_service.refusal import Code, Refusal
from turnlog_service.rulesets import registry as rulesets
from turnlog_service.runtime import listing, reporting
from turnlog_service.runtime.access import Grant
from turnlog_service.runtime.acting import as_member
from turnlog_service.runtime.campaign import LiveCampaign
from turnlog_service.runtime.creating import starts, store_new
from turnlog_service.runtime.encounter import LiveEncounter
from turnlog_service.runtime.history import Committed
from turnlog_service.runtime.node import Node
from turnlog_service.runtime.requests import RequestId, create_once
from turnlog_service.systems import registry
from turnlog_service.views.knowledge import SPECTATOR
from turnlog_service.wire import MAX_ANSWER_BYTES, as_field


def out_of_range(cause: str, way_out: str) -> Refusal:
    return Refusal(Code.OUT_OF_RANGE, "NO_SUCH_REVISION", cause, way_out)


def revision_at(now: Encounter, revision: int | None, round_number: int | None) -> int:
    """The revision that a request means by a number, by a round, or by neither."""
    marks = now.fight.round_revisions
    if round_number is not None:
        if not 1 <= round_number <= len(marks):
            raise out_of_range(f"There is no round {round_number}.", f"The fight has had {len(marks)}.")
        return marks[round_number - 1]
    if revision is not None and not 1 <= revision <= now.revision:
        raise out_of_range(f"There is no revision {revision}.", f"Ask for 1 to {now.revision}.")
    return revision or now.revision


def _prepared_in(
    campaign: LiveCampaign, request: pb.CreateEncounterRequest, created: EncounterCreated
) -> None:
    """Fills in what the request leaves to the campaign."""
    usual = campaign.state.fight
    created.system_id, created.ruleset_id = (
        request.system_id or usual.system_id,
        request.ruleset_id or usual.ruleset_id,
    )
    if not request.HasField("options") and created.system_id.strip().lower() == usual.system_id:
        created.options.MergeFromString(usual.options)
    if not request.HasField("ruleset_options") and created.ruleset_id.strip().lower() == usual.ruleset_id:
        created.ruleset_options.MergeFromString(usual.ruleset_options)
    if not request.HasField("settings"):
        created.settings.CopyFrom(usual.settings)


async def _answer(
    encounter: LiveEncounter, caller: Caller, brief: bool, committed: Committed[Encounter]
) -> bytes:
    """A serialized `SubmitResponse`."""
    after, response = committed.after, pb.SubmitResponse()
    response.revision, response.head = after.revision, after.head.hex()
    response.turn, response.phase = after.state.fight.turn, after.state.fight.phase
    if brief:
        return response.SerializeToString()
    view, events = await encounter.view(caller, after), await encounter.events(caller, committed)
    if len(view) + events.ByteSize() > MAX_ANSWER_BYTES:
        response.events_left_out = True
    else:
        response.events.MergeFrom(events.events)
        first = events.events[0].event
        if jumped_over := first.undone.revision or first.redone.revision:
            earlier = await encounter.past_events(caller, jumped_over)
            if len(view) + events.ByteSize() + earlier.ByteSize() <= MAX_ANSWER_BYTES:
                response.undone_events.MergeFrom(earlier.events)
    return response.SerializeToString() + as_field(pb.SubmitResponse.VIEW_FIELD_NUMBER, view)


@cache
def _systems() -> bytes:
    systems = map(registry.describe, registry.installed().values())
    return pb.ListSystemsResponse(
        systems=systems, rulesets=map(rulesets.describe, rulesets.installed().values())
    ).SerializeToString()


def as_refused(refusal: Refusal) -> pb.Refused:
    return pb.Refused(
        code=refusal.code, reason=refusal.reason, message=refusal.message, metadata=refusal.metadata
    )


class EncounterCalls:
    def __init__(self, node: Node) -> None:
        self._node = node

    async def list_systems(self, request: pb.ListSystemsRequest, grant: Grant) -> bytes:
        return _systems()

    async def create_encounter(self, request: pb.CreateEncounterRequest, grant: Grant) -> bytes:
        (grant.check_host if request.campaign_id else grant.check_account)()
        node, caller = self._node, grant.caller
        request_id = RequestId(caller, request.request_id, request, within=grant.campaign_id)
        created = EncounterCreated(
            name=request.name,
            system_id=request.system_id,
            options=request.options,
            settings=request.settings,
            ruleset_id=request.ruleset_id,
            ruleset_options=request.ruleset_options,
            external_ids=request.external_ids,
        )
        campaign = await node.campaign(grant, request.campaign_id) if request.campaign_id else None
        if campaign:
            _prepared_in(campaign, request, created)
        await create_once(
            node.store,
            request_id,
            lambda: store_new(node, grant, request_id, created, request.commands, campaign),
        )
        encounter = await node.encounter(grant, request_id.derived_id())
        return as_field(pb.CreateEncounterResponse.VIEW_FIELD_NUMBER, await encounter.view_at(caller, 1))

    async def get_encounter(self, request: pb.GetEncounterRequest, grant: Grant) -> bytes:
        async with grant.reading():
            encounter, at = await self._node.current(grant, request.encounter_id), request.WhichOneof("at")
            revision = revision_at(
                encounter.now.state,
                request.revision if at == "revision" else None,
                request.round if at == "round" else None,
            )
            caller = SPECTATOR if request.as_spectator else grant.caller
            if request.as_member_id:
                caller = await as_member(self._node, grant, encounter, request.as_member_id)
            view = await encounter.view_at(caller, revision)
        return as_field(pb.GetEncounterResponse.VIEW_FIELD_NUMBER, view)

    async def list_encounters(
        self, request: pb.ListEncountersRequest, grant: Grant
    ) -> pb.ListEncountersResponse:
        directory = self._node.store.directory
        (grant.check_account if request.account_id else grant.check_host)()
        if campaign_id := request.campaign_id or grant.campaign_id:
            read = partial(directory.fights_of, (await self._node.campaign(grant, campaign_id)).id)
        else:
            read = partial(directory.page, account_id=listing.account_asked_for(grant, request.account_id))
        summaries, token = await listing.page(self._node, read, request.page_size, request.page_token)
        return pb.ListEncountersResponse(encounters=summaries, next_page_token=token)

    async def _carry_out(
        self, encounter: LiveEncounter, caller: Caller, request: RequestId, commands: Sequence[Command]
    ) -> Committed[Encounter]:
        node = self._node
        if not (
            encounter.row.campaign_id
            or encounter.row.kind == CAMPAIGN
            or (node.store.shared and starts(commands))
        ):
            return await encounter.carry_out(caller, request, commands)
        party = None
        if caller.game_master and starts(commands) and not isinstance(encounter, LiveCampaign):
            # Another node may have moved it into a campaign.
            if encounter.may_be_behind:
                await encounter.catch_up()
            if campaign := await node.campaign_of(encounter):
                party = await reporting.party_of(node, campaign)
        return await reporting.with_aftermath(
            node, encounter, encounter.carry_out(caller, request, commands, party)
        )

    async def submit(self, request: pb.SubmitRequest, grant: Grant) -> bytes:
        encounter = await self._node.encounter(grant, request.encounter_id)
        caller = grant.caller
        # One command too many is enough for the refusal.
        request_id, commands = (
            RequestId(caller, request.request_id, request),
            request.commands[: MAX_COMMANDS + 1],
        )
        if request.as_member_id:
            caller = await as_member(self._node, grant, encounter, request.as_member_id)
        if grant.caller.game_master:
            committed = await self._carry_out(encounter, caller, request_id, commands)
        else:
            grant.count_write()
            async with grant.one_write:
                grant.check_valid()
                committed = await self._carry_out(encounter, caller, request_id, commands)
        return await _answer(encounter, caller, request.brief, committed)

    async def submit_stream(
        self, requests: AsyncIterator[pb.SubmitStreamRequest], grant: Grant
    ) -> AsyncIterator[bytes]:
        async for wrapper in requests:
            if self._node.store.shared:
                await self._node.access.confirm(grant)
            grant.check_valid()
            try:
                answer = as_field(
                    pb.SubmitStreamResponse.RESPONSE_FIELD_NUMBER, await self.submit(wrapper.request, grant)
                )
            except Refusal as refusal:
                answer = pb.SubmitStreamResponse(refused=as_refused(refusal)).SerializeToString()
            yield answer
