"""What a combatant carries out of one fight or campaign, and into another."""

from collections.abc import Iterable, Sequence

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.action_pb2 import REFRESH_TURN
from turnlog.v1.combatant_pb2 import VISIBILITY_VISIBLE, Entry
from turnlog.v1.command_pb2 import AddCombatants, RemoveCombatants
from turnlog.v1.effect_pb2 import Duration, Effect, EffectPlan
from turnlog_service.encounter.cast import combatants, sides
from turnlog_service.encounter.request_context import Party
from turnlog_service.encounter.state import Combatant, Fight
from turnlog_service.encounter.table import Table

# A statistic that a tabletop sets for as long as it is linked to one fight.
ROLLS_ELSEWHERE = "rolls_elsewhere"


def plan_of(effect: Effect) -> EffectPlan:
    """For an effect that was applied before any round, so that its last round is also its length."""
    return EffectPlan(
        name=effect.name,
        condition=effect.condition,
        value=effect.value,
        duration=Duration(rounds=effect.expiry.round) if effect.HasField("expiry") else None,
        recurring=effect.recurring if effect.HasField("recurring") else None,
        incapacitates=effect.incapacitates,
        secret=effect.secret,
    )


def effects_on(fight: Fight, combatant_id: str) -> list[EffectPlan]:
    """Of a fight that has not started."""
    return [plan_of(effect) for effect in fight.effects.values() if effect.bearer_id == combatant_id]


def lasting_effects(fight: Fight, combatant_id: str) -> list[EffectPlan]:
    """Those that no round, save or concentration would end."""
    return [
        plan_of(effect)
        for effect in fight.effects.values()
        if effect.bearer_id == combatant_id
        and not (effect.HasField("expiry") or effect.concentration or effect.recurring.save)
    ]


def condition_of(who: Combatant, effects: Iterable[EffectPlan]) -> Entry:
    """How they stand, as an entry with no sheet."""
    spent = {key: count for key, count in who.spent.items() if key in who.counters}
    return Entry(
        id=who.id,
        hp=who.hp,
        temp_hp=who.temp_hp,
        effects=effects,
        spent={key: count for key, count in spent.items() if who.counters[key].refresh != REFRESH_TURN},
        marks=who.vitals().marks,
        stable=who.stable,
        dead=who.dead,
    )


def entry_of(who: Combatant, effects: Iterable[EffectPlan]) -> Entry:
    """As they now are, for a fight under any rules."""
    entry = condition_of(who, effects)
    entry.sheet.CopyFrom(who.sheet)
    entry.count, entry.portable, entry.sheet.surprised = 1, True, False
    if ROLLS_ELSEWHERE in who.sheet.stats:
        del entry.sheet.stats[ROLLS_ELSEWHERE]
    return entry


def party_taken(campaign_revision: int, characters: Iterable[Entry]) -> ev.PartyTaken:
    taken = ev.PartyTaken(campaign_revision=campaign_revision, characters=characters)
    for entry in taken.characters:
        entry.ClearField("sheet")
    return taken


def _stand_ins(fight: Fight, characters: Sequence[Entry]) -> list[str]:
    """Those who are in the fight already for one of the characters, because it was moved into the campaign.
    A name counts only then, since a player may choose any."""
    ids, names = {entry.id for entry in characters}, {entry.sheet.name.casefold() for entry in characters}
    return [
        who.id
        for who in fight.combatants.values()
        if who.id in ids
        or (fight.moves and who.sheet.player_character and not who.hidden and who.name.casefold() in names)
    ]


def take_party(table: Table, surprised: bool) -> None:
    """Brings in a campaign's party, and shows the players what was prepared."""
    party, unknown = table.party or Party(), table.fight.prepared
    if stand_ins := _stand_ins(table.fight, party.characters):
        combatants.remove_combatants(table, RemoveCombatants(combatant_ids=stand_ins))
    # A number after a character's name would tell of a hidden namesake, so the namesake gets it.
    combatants.give_up_names(table, {entry.sheet.name.casefold() for entry in party.characters})
    fight = table.fight
    table.emit(party_taken(party.campaign_revision, party.characters))
    if unknown:
        table.emit(configuration(fight))
    hidden_last = sorted(party.characters, key=lambda entry: entry.sheet.visibility > VISIBILITY_VISIBLE)
    adding = AddCombatants(entries=hidden_last)
    for entry in adding.entries:
        entry.sheet.side, entry.sheet.surprised = sides.side_for(table, "", player_character=True), surprised
    if adding.entries:
        combatants.add_combatants(table, adding, the_party=True)
    for who in fight.combatants.values() if unknown else ():
        if not who.hidden:
            table.emit(
                ev.CombatantEdited(combatant_id=who.id, sheet=who.sheet, vitals=who.vitals(), revealed=True)
            )
    for remark in party.remarks:
        table.emit(ev.Ruled(text=remark))


def configuration(fight: Fight) -> ev.Configured:
    """The event that would leave the name, settings and options as they are."""
    configured = ev.Configured(name=fight.name, settings=fight.settings, external_ids=fight.external_ids)
    configured.options.MergeFromString(fight.options)
    configured.ruleset_options.MergeFromString(fight.ruleset_options)
    return configured
