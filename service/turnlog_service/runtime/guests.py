"""A fight's guests, as `Participants`."""

import hmac
from collections.abc import Sequence

from turnlog.v1 import access_pb2 as pb
from turnlog_service.campaign.members import ROLE_NAMES, check_role, unknown_participant
from turnlog_service.encounter import limits
from turnlog_service.log.access import ParticipantRow
from turnlog_service.log.database import Conflict
from turnlog_service.refusal import invalid, not_found, over_limit
from turnlog_service.runtime import quota
from turnlog_service.runtime.access import Grant, token_from, token_hash
from turnlog_service.runtime.background import in_background
from turnlog_service.runtime.encounter import LiveEncounter, new_id
from turnlog_service.runtime.node import Node
from turnlog_service.runtime.participants import change_token, end_token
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


class Guests:
    def __init__(self, node: Node, encounter: LiveEncounter, grant: Grant) -> None:
        self._node, self._encounter, self._grant = node, encounter, grant
        self._rows = node.store.access

    async def _add(self, request: pb.InviteRequest, key: bytes, digest: bytes) -> ParticipantRow:
        encounter = self._encounter
        if await self._rows.count_invited(encounter.id) >= MAX_INVITATIONS:
            cause = f"An encounter may have at most {MAX_INVITATIONS:,} invitations, revoked ones included."
            raise over_limit(cause, "Share a spectator's, or fork the encounter.", limit=MAX_INVITATIONS)
        name = limits.name(request.name) or ROLE_NAMES[request.role]
        of_others = await self._rows.count_assigned(encounter.id) if request.combatant_ids else 0
        combatant_ids = _combatants(encounter, request.role, request.combatant_ids, of_others)
        row = ParticipantRow(key, new_id(), encounter.id, name, request.role, combatant_ids, False, digest)
        await quota.check_room(self._node.store, encounter.row.account_id)
        try:
            await self._rows.add(row)
        except Conflict:
            return await self._rows.by_token(key) or row
        return row

    async def invite(self, request: pb.InviteRequest) -> tuple[pb.Participant, str]:
        request_id = RequestId(self._grant.caller, request.request_id, request)
        check_role(request.role, ())
        if request.external_ids:
            raise invalid("CAMPAIGN_ONLY", "Only a campaign's members have external ids.", "Leave them out.")
        # Derived, so that a repeat gives the same token although only its hash is stored.
        purpose = f"invite:{self._grant.token}:{request.request_id}"
        token = token_from(hmac.digest(self._encounter.row.master_seed, purpose.encode(), "sha256"))
        key = token_hash(token)
        row = await self._rows.by_token(key) or await self._add(request, key, request_id.digest)
        request_id.check_repeats(row.request_digest)
        return _message(row), token

    async def listing(self) -> pb.ListParticipantsResponse:
        rows = await self._rows.of_stream(self._encounter.id)
        return await in_background(lambda: pb.ListParticipantsResponse(participants=map(_message, rows)))

    async def assign(self, request: pb.AssignCombatantsRequest) -> pb.Participant:
        encounter = self._encounter
        if (row := await self._rows.by_id(encounter.id, request.participant_id)) is None:
            raise unknown_participant()
        of_others = await self._rows.count_assigned(encounter.id) - len(row.combatant_ids)
        assigned = _combatants(encounter, row.role, request.combatant_ids, of_others)
        if not set(assigned) <= set(row.combatant_ids):
            await quota.check_room(self._node.store, encounter.row.account_id)
        row = row._replace(combatant_ids=assigned)
        await change_token(self._node, encounter.id, self._rows.assign(row, assigned))
        return _message(row)

    async def revoke(self, request: pb.RevokeRequest) -> pb.Participant:
        if row := await end_token(self._node, self._encounter.id, request.participant_id):
            return _message(row)
        raise unknown_participant()
