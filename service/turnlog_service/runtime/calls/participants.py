"""The calls that let people in and out."""

import hmac
from collections.abc import AsyncIterator, Awaitable, Sequence
from contextlib import asynccontextmanager

from turnlog.v1 import access_pb2 as pb
from turnlog_service.campaign.members import ROLE_NAMES, check_role
from turnlog_service.encounter import limits
from turnlog_service.log.access import ParticipantRow
from turnlog_service.log.database import Conflict
from turnlog_service.log.shielding import shielded
from turnlog_service.refusal import invalid, not_found, over_limit
from turnlog_service.runtime import quota
from turnlog_service.runtime.access import Grant, token_from, token_hash
from turnlog_service.runtime.background import in_background
from turnlog_service.runtime.campaign import LiveCampaign
from turnlog_service.runtime.encounter import LiveEncounter, new_id
from turnlog_service.runtime.members import Members
from turnlog_service.runtime.node import Node
from turnlog_service.runtime.requests import RequestId

MAX_INVITATIONS = 1_000
# Of all of an encounter's invitations together, so that their list fits in one answer.
MAX_ASSIGNED = 20_000


def _message(row: ParticipantRow) -> pb.Participant:
    return pb.Participant(
        id=row.id,
        name=row.name,
        role=pb.Role.ValueType(row.role),
        encounter_id=row.stream_id or "",
        combatant_ids=row.combatant_ids,
        revoked=row.revoked,
    )


def _combatants(
    encounter: LiveEncounter, role: int, combatant_ids: Sequence[str], of_others: int
) -> tuple[str, ...]:
    if len(combatant_ids) + of_others > MAX_ASSIGNED:
        cause = f"An encounter's players may have at most {MAX_ASSIGNED:,} combatants between them."
        raise over_limit(cause, "Name fewer.", limit=MAX_ASSIGNED)
    if len(combatant_ids) > limits.MAX_COMBATANTS:
        raise over_limit(f"A player may have at most {limits.MAX_COMBATANTS:,} combatants.", "Name fewer.")
    check_role(pb.Role.ValueType(role), combatant_ids)
    if not set(combatant_ids) <= encounter.now.state.fight.combatants.keys():
        raise not_found("UNKNOWN_COMBATANT", "There is no combatant with that id.", "Take one from the view.")
    return tuple(dict.fromkeys(combatant_ids))


class ParticipantCalls:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._records = node.store.access

    @asynccontextmanager
    async def _encounter(self, grant: Grant, encounter_id: str) -> AsyncIterator[LiveEncounter]:
        encounter = await self._node.current(grant, encounter_id)
        grant.check_game_master()
        async with encounter.inviting:
            grant.check_valid()
            yield encounter

    async def _find(self, encounter: LiveEncounter, participant_id: str) -> ParticipantRow:
        if row := await self._records.by_id(encounter.id, participant_id):
            return row
        raise not_found(
            "UNKNOWN_PARTICIPANT", "There is no participant with that id.", "Take one from the list."
        )

    async def _change(self, stream_id: str, write: Awaitable[None]) -> None:
        async def whole() -> None:
            try:
                await write
            finally:
                await self._node.participants_changed(stream_id)

        # A caller who gives up must not leave a revoked token working in memory.
        await shielded(whole())

    async def get_caller(self, request: pb.GetCallerRequest, grant: Grant) -> pb.GetCallerResponse:
        caller = grant.caller
        participant = pb.Participant(
            id=caller.id,
            name=caller.name,
            role=caller.role,
            encounter_id="" if grant.campaign_id else grant.stream_id,
            campaign_id=grant.campaign_id,
            account=bool(grant.account_id),
            waiting=not caller.role,
            combatant_ids=sorted(caller.combatant_ids),
        )
        return pb.GetCallerResponse(
            participant=participant,
            public_url=self._node.public_url,
            public_grpc_address=self._node.public_grpc_address,
        )

    async def invite(self, request: pb.InviteRequest, grant: Grant) -> pb.InviteResponse:
        async with self._encounter(grant, request.encounter_id) as encounter:
            if isinstance(encounter, LiveCampaign):
                member, token = await Members(self._node, encounter, grant).invite(request)
                return pb.InviteResponse(participant=member, token=token)
            request_id = RequestId(grant.caller, request.request_id, request)
            check_role(request.role, ())
            if request.external_ids:
                raise invalid(
                    "CAMPAIGN_ONLY", "Only a campaign's members have external ids.", "Leave them out."
                )
            # Derived, so that a repeat gives the same token although only its hash is stored.
            secret = hmac.digest(
                encounter.row.master_seed, f"invite:{grant.token}:{request.request_id}".encode(), "sha256"
            )
            token = token_from(secret)
            key = token_hash(token)
            if (row := await self._records.by_token(key)) is None:
                if await self._records.count_invited(encounter.id) >= MAX_INVITATIONS:
                    cause = (
                        f"An encounter may have at most {MAX_INVITATIONS:,} invitations, "
                        "revoked ones included."
                    )
                    raise over_limit(
                        cause, "Share a spectator's, or fork the encounter.", limit=MAX_INVITATIONS
                    )
                name = limits.name(request.name) or ROLE_NAMES[request.role]
                of_others = await self._records.count_assigned(encounter.id) if request.combatant_ids else 0
                combatant_ids = _combatants(encounter, request.role, request.combatant_ids, of_others)
                row = ParticipantRow(
                    key, new_id(), encounter.id, name, request.role, combatant_ids, False, request_id.digest
                )
                await quota.check_room(self._node.store, encounter.row.account_id)
                try:
                    await self._records.add(row)
                except Conflict:
                    row = await self._records.by_token(key) or row
            request_id.check_repeats(row.request_digest)
            return pb.InviteResponse(participant=_message(row), token=token)

    async def list_participants(
        self, request: pb.ListParticipantsRequest, grant: Grant
    ) -> pb.ListParticipantsResponse:
        async with self._encounter(grant, request.encounter_id) as encounter:
            if isinstance(encounter, LiveCampaign):
                return pb.ListParticipantsResponse(participants=Members(self._node, encounter, grant).all())
            rows = await self._records.of_stream(encounter.id)
            return await in_background(lambda: pb.ListParticipantsResponse(participants=map(_message, rows)))

    async def assign_combatants(
        self, request: pb.AssignCombatantsRequest, grant: Grant
    ) -> pb.AssignCombatantsResponse:
        async with self._encounter(grant, request.encounter_id) as encounter:
            if isinstance(encounter, LiveCampaign):
                return pb.AssignCombatantsResponse(
                    participant=await Members(self._node, encounter, grant).assign(request)
                )
            row = await self._find(encounter, request.participant_id)
            of_others = await self._records.count_assigned(encounter.id) - len(row.combatant_ids)
            assigned = _combatants(encounter, row.role, request.combatant_ids, of_others)
            if not set(assigned) <= set(row.combatant_ids):
                await quota.check_room(self._node.store, encounter.row.account_id)
            row = row._replace(combatant_ids=assigned)
            await self._change(encounter.id, self._records.assign(row, row.combatant_ids))
            return pb.AssignCombatantsResponse(participant=_message(row))

    async def revoke(self, request: pb.RevokeRequest, grant: Grant) -> pb.RevokeResponse:
        async with self._encounter(grant, request.encounter_id) as encounter:
            if isinstance(encounter, LiveCampaign):
                # After an import, a member has no token to end.
                if row := await self._records.by_id(encounter.id, request.participant_id):
                    await self._change(encounter.id, self._records.revoke(row))
                return pb.RevokeResponse(
                    participant=await Members(self._node, encounter, grant).note_revoked(request)
                )
            row = await self._find(encounter, request.participant_id)
            await self._change(encounter.id, self._records.revoke(row))
            return pb.RevokeResponse(participant=_message(row._replace(revoked=True)))

    async def replace_link(self, request: pb.ReplaceLinkRequest, grant: Grant) -> pb.ReplaceLinkResponse:
        campaign = await self._node.campaign(grant, request.campaign_id)
        grant.check_game_master()
        member, token = await Members(self._node, campaign, grant).replace_link(request)
        return pb.ReplaceLinkResponse(participant=member, token=token)
