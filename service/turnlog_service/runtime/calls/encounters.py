"""The calls that make, list, show and play encounters."""

import secrets
from collections.abc import AsyncIterator, Sequence
from functools import cache

from turnlog.v1 import encounter_pb2 as pb
from turnlog.v1.command_pb2 import Command
from turnlog.v1.event_pb2 import EncounterCreated
from turnlog_service import games
from turnlog_service.encounter.decide import create
from turnlog_service.encounter.limits import MAX_COMMANDS
from turnlog_service.encounter.state import Caller, Encounter
from turnlog_service.log import chain
from turnlog_service.log.directory import Listing
from turnlog_service.log.streams import RevisionRow, StreamRow
from turnlog_service.refusal import Code, Refusal, invalid
from turnlog_service.rulesets import registry as rulesets
from turnlog_service.runtime.access import Grant
from turnlog_service.runtime.encounter import (
    LiveEncounter,
    context_for,
    now_ms,
    sealed,
    summary,
)
from turnlog_service.runtime.history import Committed, Point
from turnlog_service.runtime.node import Node
from turnlog_service.runtime.requests import RequestId, create_once
from turnlog_service.runtime.stream import Draft
from turnlog_service.systems import registry
from turnlog_service.views.cache import ViewCache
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


async def store_new(
    node: Node, caller: Caller, request: RequestId, created: EncounterCreated, commands: Sequence[Command]
) -> None:
    rules, nothing = games.rules_named(created.system_id, created.ruleset_id), Point(Encounter())
    row = StreamRow(request.derived_id(), rules.system.id, now_ms(), secrets.token_bytes(32))
    created.encounter_id = row.id

    def decide() -> Draft[Encounter]:
        decision = create(
            created, commands, context_for(node.store, row, rules, caller, nothing.state.fight, {})
        )
        return sealed(row.id, nothing, decision, ViewCache(rules, row.id))

    draft = await node.lane(caller.id).run(decide)
    head, body = draft.head, draft.body
    first = RevisionRow(row.id, 1, request.key, request.digest, 0, head, body, chain.checksum(head, body))
    await node.store.streams.create(row, [first], *draft.also)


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
    return response.SerializeToString() + as_field(pb.SubmitResponse.VIEW_FIELD_NUMBER, view)


@cache
def _systems() -> bytes:
    systems = map(registry.describe, registry.installed().values())
    return pb.ListSystemsResponse(
        systems=systems, rulesets=map(rulesets.describe, rulesets.installed().values())
    ).SerializeToString()


class EncounterCalls:
    def __init__(self, node: Node) -> None:
        self._node = node

    async def list_systems(self, request: pb.ListSystemsRequest, grant: Grant) -> bytes:
        return _systems()

    async def create_encounter(self, request: pb.CreateEncounterRequest, grant: Grant) -> bytes:
        grant.check_owner()
        node, caller = self._node, grant.caller
        request_id = RequestId(caller, request.request_id, request)
        created = EncounterCreated(
            name=request.name,
            system_id=request.system_id,
            options=request.options,
            settings=request.settings,
            ruleset_id=request.ruleset_id,
            ruleset_options=request.ruleset_options,
        )
        await create_once(
            node.store, request_id, lambda: store_new(node, caller, request_id, created, request.commands)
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
            view = await encounter.view_at(SPECTATOR if request.as_spectator else grant.caller, revision)
        return as_field(pb.GetEncounterResponse.VIEW_FIELD_NUMBER, view)

    async def _summary(self, listing: Listing) -> pb.EncounterSummary:
        row, stored = listing.row, listing.summary
        found = pb.EncounterSummary(
            encounter_id=row.id, system_id=row.system_id, created_ms=row.created_ms, revision=listing.revision
        )
        try:
            if stored is None:
                _, now = await self._node.load(row)
                stored = summary(now.state.fight)
                self._node.store.directory.keep_summary(row.id, now.revision, stored)
            found.MergeFromString(stored)
            games.check_installed(row.system_id, found.ruleset_id)
        except Refusal as refusal:
            found.problem = refusal.message
        return found

    async def list_encounters(
        self, request: pb.ListEncountersRequest, grant: Grant
    ) -> pb.ListEncountersResponse:
        grant.check_owner()
        size = min(request.page_size or 50, 500)
        created_ms, _, last_id = request.page_token.partition(".")
        if request.page_token and not (created_ms.isdecimal() and len(created_ms) < 18 and last_id.isalnum()):
            raise invalid("BAD_PAGE_TOKEN", "That is no page token.", "Send the last page's next_page_token.")
        found = await self._node.store.directory.page(
            (int(created_ms), last_id) if last_id else None, size + 1
        )
        token = f"{found[size - 1].row.created_ms}.{found[size - 1].row.id}" if len(found) > size else ""
        summaries = [await self._summary(listing) for listing in found[:size]]
        return pb.ListEncountersResponse(encounters=summaries, next_page_token=token)

    async def submit(self, request: pb.SubmitRequest, grant: Grant) -> bytes:
        encounter = await self._node.encounter(grant, request.encounter_id)
        caller = grant.caller
        # One command too many is enough for the refusal.
        request_id, commands = (
            RequestId(caller, request.request_id, request),
            request.commands[: MAX_COMMANDS + 1],
        )
        if caller.game_master:
            committed = await encounter.carry_out(caller, request_id, commands)
        else:
            grant.count_write()
            async with grant.one_write:
                grant.check_valid()
                committed = await encounter.carry_out(caller, request_id, commands)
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
                refused = pb.Refused(
                    code=refusal.code,
                    reason=refusal.reason,
                    message=refusal.message,
                    metadata=refusal.metadata,
                )
                answer = pb.SubmitStreamResponse(refused=refused).SerializeToString()
            yield answer
