"""What passes between a campaign and its fights: the party on the way in, and its wounds on the way back.

A fight is reported whenever its name or status has changed, with how its characters stand. For each character
the campaign remembers the last report that it has counted, and applies only the difference from that. So a
report can come twice, late, or after an undo, and a wound still counts once.
"""

from msgspec import Struct
from msgspec.structs import replace

from turnlog.v1 import campaign_pb2 as pb
from turnlog.v1 import event_pb2 as ev
from turnlog.v1.combatant_pb2 import Entry
from turnlog.v1.command_pb2 import AddCombatants, SetVitals
from turnlog.v1.view_pb2 import PHASE_ENDED
from turnlog_service.campaign import merging, party
from turnlog_service.campaign.evolve import records_at
from turnlog_service.campaign.state import Campaign, FightRecord
from turnlog_service.encounter.cast import party_transfer
from turnlog_service.encounter.health import counters, effects, vitals
from turnlog_service.encounter.request_context import Party
from turnlog_service.encounter.state import Fight
from turnlog_service.encounter.table import Table
from turnlog_service.refusal import invalid, not_now, over_limit

MAX_FIGHTS = 2_000


class Report(Struct, frozen=True):
    """A fight at one of its revisions. One that was deleted has no state."""

    encounter_id: str
    revision: int
    head: str = ""
    fight: Fight | None = None


def status_of(fight: Fight | None) -> pb.FightStatus.ValueType:
    if fight is None:
        return pb.FIGHT_STATUS_DELETED
    if fight.phase == PHASE_ENDED:
        return pb.FIGHT_STATUS_PAST
    return pb.FIGHT_STATUS_RUNNING if fight.round else pb.FIGHT_STATUS_PREPARED


def needs_report(old: Fight, new: Fight) -> bool:
    return old.name != new.name or (old.phase != new.phase and status_of(old) != status_of(new))


def check_room(campaign: Campaign) -> None:
    if len(campaign.records.fights) >= MAX_FIGHTS:
        cause = f"A campaign may have at most {MAX_FIGHTS:,} fights."
        raise over_limit(cause, "Delete some, or begin a new campaign.", limit=MAX_FIGHTS)


def standing_of(fight: Fight, character_id: str) -> Entry:
    """How a character stands between fights."""
    return party_transfer.condition_of(
        fight.combatants[character_id], party_transfer.effects_on(fight, character_id)
    )


def party_for(campaign: Campaign) -> Party:
    """What a fight that starts now takes."""
    records, home = campaign.records, campaign.fight
    coming = [who for who in home.standing() if who.id not in records.absent]
    remarks = [
        f"{who.name} is in {record.listing.name} too. If both fights change them, "
        "you will be asked which counts."
        for record in records.fights.values()
        if record.listing.status == pb.FIGHT_STATUS_RUNNING
        for who in coming
        if who.id in record.listing.character_ids
    ]
    entries = [party_transfer.entry_of(who, party_transfer.effects_on(home, who.id)) for who in coming]
    return Party(campaign.revision, entries, remarks[:10])


def _become(table: Table, wanted: Entry) -> None:
    """Emits what makes a character stand as `wanted` says."""
    who = table.fight.combatants[wanted.id]
    change = SetVitals(temp_hp=wanted.temp_hp, dead=wanted.dead)
    if wanted.HasField("hp"):
        change.hp = wanted.hp if who.max_hp is None else min(wanted.hp, who.max_hp)
    after = vitals.corrected(table.ruleset, table.fight, who, change)
    after = replace(
        after, stable=wanted.stable, marks=tuple((mark.name, mark.value) for mark in wanted.marks)
    )
    if after != who:
        table.emit(ev.VitalsSet(combatant_id=who.id, vitals=after.vitals()))
    for key in who.counters:
        if difference := wanted.spent.get(key, 0) - who.spent.get(key, 0):
            counters.spend(table, who.id, key, difference)
    missing = {merging.effect_key(plan): plan for plan in wanted.effects}
    kept = set(missing)
    for effect in [effect for effect in table.fight.effects.values() if effect.bearer_id == who.id]:
        key = merging.effect_key(party_transfer.plan_of(effect))
        missing.pop(key, None)
        if key not in kept:
            table.emit(ev.EffectEnded(effect=effect, cause=ev.EFFECT_END_EXPIRED))
    for plan in missing.values():
        effects.begin(table, plan, [who])


def _left_by(fight: Fight, character_id: str) -> Entry | None:
    """None for someone who was taken out of the fight, which then says nothing of them."""
    who = fight.combatants.get(character_id)
    return (
        party_transfer.condition_of(who, party_transfer.lasting_effects(fight, character_id)) if who else None
    )


def take_note(table: Table, report: Report) -> None:
    fight, status = report.fight, status_of(report.fight)
    old = records_at(table).fights.get(report.encounter_id) or FightRecord(pb.FightListing())
    if report.revision <= old.listing.revision or not (fight or old.listing.status):
        return
    listing = pb.FightListing(
        encounter_id=report.encounter_id,
        name=fight.name if fight else old.listing.name,
        status=status,
        revision=report.revision,
        head=report.head,
        since_ms=old.listing.since_ms if status == old.listing.status else table.time_ms,
        character_ids=fight.taken if fight else (),
    )
    noted = pb.FightReported(fight=listing, known=old.known or bool(fight and fight.round))
    if fight is None:
        noted.clashes.extend(old.clashes.values())
        table.emit(noted)
        return
    # A fight that was undone to before its start, and started again, has taken the party anew.
    counted, changes = old.counted if fight.taken_at == old.taken_at else {}, []
    noted.taken_at, ended = fight.taken_at, status == pb.FIGHT_STATUS_PAST
    for key, start in fight.taken.items():
        before = counted.get(key, start)
        # While the fight runs it has changed nothing yet, so an undone end gives back what it took.
        after = (_left_by(fight, key) or before) if ended else start
        if key in table.fight.combatants and after != before:
            now = standing_of(table.fight, key)
            if not merging.clashes(before, after, now):
                changes.append(merging.merged(before, after, now))
                before = after
            elif ended:
                noted.clashes.add(character_id=key, before=before, after=after)
        if before != start:
            noted.counted.append(before)
    table.emit(noted)
    for wanted in changes:
        _become(table, wanted)


def outcome_of(home: Fight, clash: pb.Clash, settlement: pb.Settlement.ValueType) -> Entry:
    now = standing_of(home, clash.character_id)
    if settlement == pb.SETTLEMENT_CAMPAIGN:
        return now
    return merging.merged(clash.before, clash.after, now, settlement)


def settle_clash(table: Table, command: pb.SettleClash) -> None:
    record = records_at(table).fights.get(command.encounter_id)
    clash = record.clashes.get(command.character_id) if record else None
    if clash is None or clash.character_id not in table.fight.combatants:
        raise not_now("NO_CLASH", "No such clash waits to be settled.", "Look at the campaign again.")
    if command.settlement not in pb.Settlement.values()[1:]:
        raise invalid(
            "MISSING_FIELD", "Say what counts.", "Choose both, the fight or the campaign.", field="settlement"
        )
    wanted = outcome_of(table.fight, clash, command.settlement)
    table.emit(
        pb.ClashSettled(
            encounter_id=command.encounter_id, character_id=clash.character_id, settlement=command.settlement
        )
    )
    _become(table, wanted)


def adopt_characters(table: Table, fight: Fight) -> None:
    """The player characters of a fight that is moved into the campaign join the party."""
    present = table.fight.combatants
    names = {who.name.casefold() for who in present.values()}
    entries = [
        party_transfer.entry_of(who, party_transfer.lasting_effects(fight, who.id))
        for who in fight.combatants.values()
        if who.sheet.player_character and who.id not in present and who.name.casefold() not in names
    ]
    if entries:
        party.add_characters(table, AddCombatants(entries=entries))


def joined(campaign_id: str, campaign: Campaign, fight: Fight) -> ev.JoinedCampaign:
    """A running fight counts for the characters that it shares with the party, from how they now stand."""
    running = status_of(fight) == pb.FIGHT_STATUS_RUNNING
    shared = [key for key in campaign.fight.combatants if running and key in fight.combatants]
    taken = party_transfer.party_taken(
        campaign.revision, (standing_of(campaign.fight, key) for key in shared)
    )
    return ev.JoinedCampaign(campaign_id=campaign_id, party=taken)
