"""Who belongs to a campaign. Their tokens are the runtime's business."""

from collections.abc import Sequence

from turnlog.v1 import access_pb2
from turnlog.v1 import campaign_pb2 as pb
from turnlog.v1.access_pb2 import ROLE_PLAYER, InviteRequest, Participant
from turnlog_service.campaign.evolve import records_at
from turnlog_service.campaign.state import CampaignRecords
from turnlog_service.encounter import limits
from turnlog_service.encounter.state import Caller, Combatant, Fight
from turnlog_service.encounter.table import Table
from turnlog_service.refusal import Refusal, exhausted, invalid, not_found, over_limit

# Revoked ones included.
MAX_MEMBERS = 500
# Newcomers may take no more of that than this for each join code.
MAX_ASKING = 20
# Nor may they take the last of it, however many codes there have been.
KEPT_FOR_INVITATIONS = 100
ROLE_NAMES = {
    access_pb2.ROLE_GAME_MASTER: "Game master",
    ROLE_PLAYER: "Player",
    access_pb2.ROLE_SPECTATOR: "Spectator",
}


def caller_of(member: Participant, via: str = "") -> Caller:
    return Caller(
        member.id,
        member.name,
        member.role,
        frozenset(() if member.waiting else member.combatant_ids),
        via=via,
    )


def unknown_participant() -> Refusal:
    return not_found(
        "UNKNOWN_PARTICIPANT", "There is no participant with that id.", "Take one from the list."
    )


def find(records: CampaignRecords, member_id: str) -> Participant:
    if member := records.members.get(member_id):
        return member
    raise unknown_participant()


def _changing(table: Table, member_id: str) -> pb.MemberSet:
    return pb.MemberSet(member=find(records_at(table), member_id))


def check_role(role: access_pb2.Role.ValueType, combatant_ids: Sequence[str]) -> None:
    if role not in ROLE_NAMES:
        raise invalid("BAD_ROLE", "Give a role: game master, player or spectator.")
    if combatant_ids and role != ROLE_PLAYER:
        raise invalid("BAD_ROLE", "Only a player has combatants.", "Leave them out, or invite a player.")


def _characters(table: Table, combatant_ids: Sequence[str]) -> list[str]:
    return [table.find(key).id for key in dict.fromkeys(combatant_ids)]


def _add(table: Table, member: Participant) -> None:
    if len(records_at(table).members) >= MAX_MEMBERS:
        cause = f"A campaign may have at most {MAX_MEMBERS} members, revoked ones included."
        raise over_limit(cause, "Give an earlier member a new name and link instead.", limit=MAX_MEMBERS)
    table.emit(pb.MemberSet(member=member, linked=True))


def invite(table: Table, request: InviteRequest) -> None:
    check_role(request.role, request.combatant_ids)
    member = Participant(
        id=table.new_id(),
        name=limits.name(request.name) or ROLE_NAMES[request.role],
        role=request.role,
        combatant_ids=_characters(table, request.combatant_ids),
        external_ids=limits.external_ids(request.external_ids),
    )
    _add(table, member)


def unplayed(home: Fight, records: CampaignRecords) -> list[Combatant]:
    """The characters that a newcomer can ask for."""
    members = (member for member in records.members.values() if not (member.revoked or member.waiting))
    played = {key for member in members for key in member.combatant_ids}
    return [who for who in home.standing() if who.id not in played and not who.hidden]


def ask_to_join(table: Table, combatant_ids: Sequence[str]) -> None:
    """The table's caller is the newcomer."""
    records = records_at(table)
    if records.asked >= MAX_ASKING:
        cause = f"{MAX_ASKING} have asked with this code already."
        raise exhausted("BAD_JOIN_CODE", cause, "Ask the game master to show a new one.", limit=MAX_ASKING)
    if len(records.members) >= MAX_MEMBERS - KEPT_FOR_INVITATIONS:
        cause = "This campaign has too many members to take in more by a code."
        raise over_limit(cause, "Ask the game master for a link.", limit=MAX_MEMBERS - KEPT_FOR_INVITATIONS)
    if not set(combatant_ids) <= {who.id for who in unplayed(table.fight, records)}:
        raise not_found("UNKNOWN_COMBATANT", "That character is not on offer.", "Choose another.")
    caller = table.caller
    _add(
        table,
        Participant(id=caller.id, name=caller.name, waiting=True, combatant_ids=dict.fromkeys(combatant_ids)),
    )


def assign(table: Table, member_id: str, combatant_ids: Sequence[str]) -> None:
    change = _changing(table, member_id)
    check_role(change.member.role or ROLE_PLAYER, combatant_ids)
    change.member.combatant_ids[:] = _characters(table, combatant_ids)
    table.emit(change)


def revoke(table: Table, member_id: str) -> None:
    change = _changing(table, member_id)
    if not change.member.revoked:
        change.member.revoked = True
        table.emit(change)


def replace_link(table: Table, member_id: str) -> None:
    change = _changing(table, member_id)
    change.member.revoked, change.linked = False, True
    table.emit(change)


def edit_member(table: Table, command: pb.EditMember) -> None:
    change = _changing(table, command.member_id)
    member, ids = change.member, limits.external_ids({**change.member.external_ids, **command.external_ids})
    member.name = limits.name(command.name) or member.name
    member.external_ids.clear()
    member.external_ids.update(ids)
    if command.admit and member.waiting:
        member.waiting, member.role = False, ROLE_PLAYER
    table.emit(change)


def set_joining(table: Table, command: pb.SetJoining) -> None:
    table.emit(pb.JoiningSet(open=command.open))
