"""Stores a new encounter or campaign with its first revision."""

import secrets
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from turnlog.v1.command_pb2 import Command
from turnlog.v1.event_pb2 import EncounterCreated
from turnlog_service import games
from turnlog_service.campaign import fights
from turnlog_service.campaign.commands import BETWEEN_FIGHTS
from turnlog_service.encounter.engine.decide import create
from turnlog_service.encounter.state import Encounter
from turnlog_service.log import chain
from turnlog_service.log.streams import CAMPAIGN, ENCOUNTER, RevisionRow, StreamRow
from turnlog_service.refusal import Refusal
from turnlog_service.runtime import quota, reporting
from turnlog_service.runtime.access import Grant
from turnlog_service.runtime.campaign import LiveCampaign, with_records
from turnlog_service.runtime.encounter import context_for, now_ms, sealed
from turnlog_service.runtime.history import StateAt
from turnlog_service.runtime.node import Node
from turnlog_service.runtime.requests import RequestId
from turnlog_service.runtime.stream import Draft
from turnlog_service.views.cache import ViewCache


def starts(commands: Sequence[Command]) -> bool:
    return any(command.HasField("start_fight") for command in commands)


async def store_new(
    node: Node,
    grant: Grant,
    request: RequestId,
    created: EncounterCreated,
    commands: Sequence[Command],
    campaign: LiveCampaign | None = None,
) -> None:
    """With a `campaign`, the new fight is prepared in it, and belongs to its account."""
    rules, nothing = games.rules_named(created.system_id, created.ruleset_id), StateAt(Encounter())
    row = StreamRow(
        request.derived_id(),
        rules.system.id,
        now_ms(),
        secrets.token_bytes(32),
        campaign.row.account_id if campaign else grant.account_id,
        CAMPAIGN if created.campaign else ENCOUNTER,
        campaign.id if campaign else "",
    )
    created.encounter_id, created.prepared = row.id, campaign is not None
    await quota.check_room(node.store, row.account_id, more_logs=1)
    context = context_for(node.store, row, rules, grant.caller, nothing.state.fight)
    if created.campaign:
        context = replace(context, commands=BETWEEN_FIGHTS)
    elif campaign:
        fights.check_room(campaign.state)
        context = replace(
            context, party=await reporting.party_of(node, campaign) if starts(commands) else None
        )

    def decide() -> Draft[Encounter]:
        decision = create(created, commands, context)
        decision = with_records(nothing.state, decision) if created.campaign else decision
        return sealed(row, nothing, decision, ViewCache(rules, row.id))

    draft = await node.lane(grant.scope).run(decide)
    head, body = draft.head, draft.body
    first = RevisionRow(row.id, 1, request.key, request.digest, 0, head, body, chain.checksum(head, body))
    await node.store.streams.create(row, [first], *draft.also)
    if campaign:
        with suppress(Refusal):
            await reporting.report_fights(node, campaign.id)
