"""Dealing damage and healing, and the commands that do so by hand."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from msgspec import Struct

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.command_pb2 import OUTCOME_SUCCESS, OUTCOME_UNSPECIFIED, Damage, Heal, SetVitals, Stabilize
from turnlog.v1.dice_pb2 import Roll
from turnlog.v1.effect_pb2 import Effect
from turnlog.v1.event_pb2 import Event
from turnlog_service.dice import labels, notation
from turnlog_service.encounter import limits
from turnlog_service.encounter.checks import sheet_checks
from turnlog_service.encounter.health import effects, vitals
from turnlog_service.encounter.ruleset import Amounts, Ruleset
from turnlog_service.encounter.sheets import defences
from turnlog_service.encounter.state import Combatant
from turnlog_service.encounter.table import Table
from turnlog_service.refusal import denied, not_now, quoted


class Blow(Struct, frozen=True):
    """Where some damage comes from. Most fields are those of `Damaged`."""

    source_id: str
    tags: Sequence[str] = ()
    action_sequence: int = 0
    roll_sequence: int = 0
    judged_sequence: int = 0
    critical: bool = False
    secret_amount: bool = False
    ignore_defences: bool = False


@lru_cache(maxsize=1024)
def types_of(ruleset: Ruleset, expression: str, given_type: str) -> tuple[str, ...]:
    """The type of each addend. Beside a given type, a label such as "sneak attack" is only a remark."""
    found = labels.labels(expression)
    if given_type:
        return tuple(label if label in ruleset.damage_types else given_type for label in found)
    return tuple(next(filter(None, (*found[at:], *reversed(found))), "") for at in range(len(found)))


def by_type(ruleset: Ruleset, expression: str, roll: Roll | None, given_type: str = "") -> Amounts:
    """What a roll of damage comes to. A plain number has no roll."""
    types = types_of(ruleset, expression, given_type)
    if len(set(types)) == 1:
        return {types[0]: max(0, roll.total if roll else notation.parse(expression).low)}
    faces, amounts = (die.face for die in (roll.dice if roll else ())), dict.fromkeys(types, 0)
    for kind, amount in zip(types, labels.amounts(expression, lambda low, high: next(faces)), strict=True):
        amounts[kind] += amount
    return {kind: max(0, amount) for kind, amount in amounts.items()}


def _stop_regeneration(table: Table, target_id: str, taken: Amounts) -> None:
    types = {defences.plain(kind) for kind, amount in taken.items() if amount}
    for effect in table.fight.effects.values():
        if (
            effect.bearer_id == target_id
            and not effect.stopped
            and not types.isdisjoint(effect.recurring.stopped_by)
        ):
            stopped = Effect(stopped=True)
            stopped.MergeFrom(effect)
            table.emit(ev.EffectChanged(effect=stopped))


def hurt(table: Table, target_id: str, dealt: Amounts, blow: Blow) -> None:
    ruleset, fight = table.ruleset, table.fight
    target = fight.combatants[target_id]
    taken = dealt if blow.ignore_defences else ruleset.damage_taken(fight, target, dealt, blow.tags)
    event = table.draft()
    hit, total = event.damaged, min(sum(taken.values()), limits.MAX_DAMAGE)
    hit.target_id, hit.source_id = target_id, blow.source_id
    hit.amount, hit.taken = min(sum(dealt.values()), limits.MAX_DAMAGE), total
    if len(dealt) == 1:
        (hit.damage_type,) = dealt
    else:
        for kind, amount in dealt.items():
            hit.parts.add(
                damage_type=kind, amount=min(amount, hit.amount), taken=min(taken.get(kind, 0), total)
            )
    hit.action_sequence, hit.roll_sequence = blow.action_sequence, blow.roll_sequence
    hit.judged_sequence, hit.critical = blow.judged_sequence, blow.critical
    hit.secret_amount = blow.secret_amount
    after = ruleset.harmed(fight, target, total, blow.critical)
    after.vitals(hit.vitals)
    table.play(event, hit)
    table.system.after_damage(table, hit)
    if after.down and not target.down:
        effects.interrupt(table, target_id, blow.source_id)
        table.system.after_fall(table, after)
        ruleset.after_fall(table, after)
    elif total:
        effects.strike(table, target_id, blow.source_id)
    if fight.effects:
        _stop_regeneration(table, target_id, taken)
    ruleset.after_damage(table, hit)


def restore(table: Table, target_ids: Iterable[str], gift: ev.Healed) -> None:
    """`gift` has the fields that all targets share."""
    for target_id in target_ids:
        fight, event = table.fight, table.draft(gift)
        after, event.healed.gained = vitals.healed(
            table.ruleset, fight, fight.combatants[target_id], gift.amount, gift.temporary
        )
        event.healed.target_id = target_id
        after.vitals(event.healed.vitals)
        table.play(event, event.healed)


def healing(expression: str, rolled: Event | None, source_id: str, temporary: bool = False) -> ev.Healed:
    """For `restore`. A plain number has no roll."""
    total = rolled.rolled.roll.total if rolled else notation.parse(expression).low
    return ev.Healed(
        source_id=source_id,
        amount=max(0, total),
        temporary=temporary,
        roll_sequence=rolled.sequence if rolled else 0,
        action_sequence=rolled.rolled.action_sequence if rolled else 0,
    )


def change_vitals(table: Table, who: Combatant, by_rule: bool = True) -> None:
    """Gives a combatant the vitals of `who`, a changed copy of them."""
    table.emit(ev.VitalsSet(combatant_id=who.id, vitals=who.vitals(), by_rule=by_rule))
    if who.down:
        effects.interrupt(table, who.id)


def checked_type(given: str) -> str:
    return limits.name(given, "A damage type").casefold()


def damage(table: Table, command: Damage) -> None:
    ruleset, halved = table.ruleset, command.half_target_ids[:]
    targets = table.find_all(command.target_ids[:] + halved, "target_ids")
    table.check_may_deal_damage()
    if command.ignore_defences and not all(table.caller.plays(target.id) for target in targets):
        cause = "A player cannot set someone else's defences aside."
        raise denied("NOT_YOURS", cause, "Leave that out, or ask the game master.", field="ignore_defences")
    source = table.own(command.source_id) if command.source_id else None
    damage_type, tags = checked_type(command.damage_type), sheet_checks.checked_tags(command.tags)
    rolled = table.amount(command.amount, "damage", source, all(target.hidden for target in targets))
    amounts = by_type(ruleset, command.amount.expression, rolled.rolled.roll if rolled else None, damage_type)
    # A plain number is what the table has worked out already.
    full = ruleset.damage_dealt(amounts, OUTCOME_UNSPECIFIED, False) if rolled else amounts
    blow = Blow(
        command.source_id,
        tags,
        roll_sequence=rolled.sequence if rolled else 0,
        critical=command.critical,
        ignore_defences=command.ignore_defences,
    )
    halved_ids = set(halved)
    for target in targets:
        if target.id not in halved_ids:
            hurt(table, target.id, full, blow)
    for target in targets if halved else ():
        if target.id in halved_ids:
            hurt(table, target.id, ruleset.damage_dealt(amounts, OUTCOME_SUCCESS, True), blow)


def heal(table: Table, command: Heal) -> None:
    targets = table.find_all(command.target_ids, "target_ids")
    table.check_may_deal_damage()
    table.check_may_help()
    source = table.own(command.source_id) if command.source_id else None
    secret = table.caller.game_master and not any(map(table.fight.in_the_open, targets))
    rolled = table.amount(command.amount, "healing", source, secret)
    gift = healing(command.amount.expression, rolled, command.source_id, command.temporary)
    restore(table, [target.id for target in targets], gift)


def set_vitals(table: Table, command: SetVitals) -> None:
    change_vitals(
        table,
        vitals.corrected(table.ruleset, table.fight, table.find(command.combatant_id), command),
        by_rule=False,
    )


def stabilize(table: Table, command: Stabilize) -> None:
    who = table.find(command.target_id)
    table.check_may_deal_damage()
    table.check_may_help()
    if not who.down or who.defeated or who.stable:
        cause = f"{quoted(who.name)} is not dying."
        raise not_now("NOT_DYING", cause, "Heal them instead.", combatant_id=who.id)
    change_vitals(table, vitals.stabilized(table.ruleset, table.fight, who), by_rule=table.has_someone_able())
