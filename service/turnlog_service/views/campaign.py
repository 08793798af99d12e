"""A campaign as one viewer may see it, apart from its party, which is shown as any encounter is."""

from collections.abc import Iterator

from turnlog.v1 import campaign_pb2 as pb
from turnlog.v1.access_pb2 import Participant
from turnlog.v1.campaign_calls_pb2 import CampaignView, ClashView
from turnlog.v1.turn_pb2 import Option
from turnlog_service.campaign.fights import outcome_of
from turnlog_service.campaign.state import Campaign, CampaignRecords, FightRecord
from turnlog_service.encounter.state import Caller
from turnlog_service.views.knowledge import Knowledge
from turnlog_service.views.prompts import Seats
from turnlog_service.views.shown_fields import clear_secret_fields

_SETTLEMENTS = {
    pb.SETTLEMENT_BOTH: "Count both",
    pb.SETTLEMENT_FIGHT: "As the fight left them",
    pb.SETTLEMENT_CAMPAIGN: "As they are now",
}


def seats_of(campaign_id: str, records: CampaignRecords) -> Seats:
    players: dict[str, list[str]] = {}
    for member in records.members.values():
        for key in () if member.revoked or member.waiting else member.combatant_ids:
            players.setdefault(key, []).append(member.id)
    return Seats(campaign_id, players)


def running_id(caller: Caller, records: CampaignRecords) -> str:
    def preference(listing: pb.FightListing) -> tuple[bool, int]:
        return not caller.combatant_ids.isdisjoint(listing.character_ids), listing.since_ms

    running = [r.listing for r in records.fights.values() if r.listing.status == pb.FIGHT_STATUS_RUNNING]
    return max(reversed(running), key=preference).encounter_id if running else ""


def is_shown(caller: Caller, record: FightRecord) -> bool:
    status = record.listing.status
    started = record.known and status != pb.FIGHT_STATUS_PREPARED
    return status != pb.FIGHT_STATUS_DELETED and (caller.game_master or started)


def member_for(knowledge: Knowledge, campaign_id: str, member: Participant) -> Participant:
    shown = Participant()
    shown.CopyFrom(member)
    shown.combatant_ids[:] = knowledge.seen(member.combatant_ids)
    if not knowledge.everything and member.id != knowledge.caller.id:
        clear_secret_fields(shown)
    shown.campaign_id = campaign_id
    return shown


def _clashes(knowledge: Knowledge, records: CampaignRecords) -> Iterator[ClashView]:
    for record in records.fights.values():
        for key in knowledge.seen(record.clashes) if record.clashes else ():
            who = knowledge.fight.combatants[key]
            text = f"{who.name} changed both in {record.listing.name} and outside it."
            shown = ClashView(encounter_id=record.listing.encounter_id, character_id=key, text=text)
            for settlement, label in _SETTLEMENTS.items() if knowledge.everything else ():
                left = outcome_of(knowledge.fight, record.clashes[key], settlement)
                hp = (
                    "dead" if left.dead else f"{min(left.hp, who.max_hp or left.hp)} hp" * left.HasField("hp")
                )
                shown.options.append(
                    Option(id=pb.Settlement.Name(settlement), label=f"{label}: {hp}".rstrip(": "))
                )
            yield shown


def campaign_view(caller: Caller, campaign_id: str, campaign: Campaign) -> CampaignView:
    """Without `party`, `you` and `join_code`."""
    records, knowledge = campaign.records, Knowledge(caller, campaign.fight)
    view = CampaignView(
        campaign_id=campaign_id,
        name=campaign.fight.name,
        absent_ids=[key for key in knowledge.seen(campaign.fight.combatants) if key in records.absent],
        fights=[record.listing for record in records.fights.values() if is_shown(caller, record)],
        running_id=running_id(caller, records),
        clashes=_clashes(knowledge, records),
    )
    for member in records.members.values():
        if caller.game_master or not (member.waiting or member.revoked):
            view.members.append(member_for(knowledge, campaign_id, member))
    if caller.game_master:
        view.library.extend(
            sorted((entry.sheet.name for entry in records.library.values()), key=str.casefold)
        )
    else:
        for listing in view.fights:
            clear_secret_fields(listing)
    return view
