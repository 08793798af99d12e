"""Effects: how they begin, and when they end."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.command_pb2 import ApplyEffect
from turnlog.v1.effect_pb2 import Effect, EffectPlan
from turnlog.v1.turn_pb2 import Casting
from turnlog_service.dice import notation
from turnlog_service.encounter import limits
from turnlog_service.encounter.checks import sheet_checks
from turnlog_service.encounter.health import conditions, counters
from turnlog_service.encounter.health.durations import expiries
from turnlog_service.encounter.rules import Rules
from turnlog_service.encounter.sheets import saved_actions
from turnlog_service.encounter.state import Combatant
from turnlog_service.encounter.table import Table
from turnlog_service.refusal import denied, not_found, over_limit

# In the log, besides its label.
_BYTES_A_DIE = 8


def _weight(effect: Effect | EffectPlan) -> int:
    """An effect with long texts or many dice counts as several, so that a view has room for all effects,
    and a revision for a round of their rolls."""
    recurring = effect.recurring
    rolls = sum(
        notation.parse(dice).dice * (_BYTES_A_DIE + min(len(dice), limits.MAX_LABEL))
        for dice in (recurring.damage, recurring.healing)
        if dice
    )
    return 1 + (len(effect.name.encode()) + recurring.ByteSize()) // 64 + int(rolls) // 256


def _is_a_foes(table: Table, effect: Effect) -> bool:
    source = table.fight.combatants.get(effect.source_id)
    return source is not None and not (table.caller.plays(source.id) or table.fight.in_party(source))


def check_room(table: Table, plan: EffectPlan, bearers: Sequence[Combatant], promised: int = 0) -> int:
    """Counts only effects that the caller knows of, and that are as secret as the new ones.

    Gives the room that is promised so far, to pass on when one command has several plans.
    """
    if plan.secret and not table.caller.game_master:
        raise denied("NOT_YOURS", "A player's effect is open.", "Ask the game master for a secret one.")
    alike = [
        e for e in table.fight.effects.values() if e.secret == plan.secret and table.knowledge.sees_effect(e)
    ]
    borne = Counter(effect.bearer_id for effect in alike)
    # Players get half of the room, so that they cannot keep the game master from applying any.
    share = 1 if table.caller.game_master else 2
    on_one, most = limits.MAX_EFFECTS // share, limits.MAX_EFFECTS_IN_ALL // share
    if any(borne[bearer.id] >= on_one for bearer in bearers):
        raise over_limit(f"A combatant may have at most {on_one} effects.", "Remove one first.", limit=on_one)
    # What a foe's effect does each round is secret, and so is how much room that takes.
    taken = sum(_weight(Effect(name=e.name) if _is_a_foes(table, e) else e) for e in alike)
    promised += _weight(plan) * len(bearers)
    if taken + promised > most:
        raise over_limit(f"An encounter may have at most {most:,} effects.", "Remove some first.", limit=most)
    return promised


def checked_plans(rules: Rules, given: Iterable[EffectPlan], portable: bool) -> list[EffectPlan]:
    plans = [EffectPlan.FromString(plan.SerializeToString()) for plan in given]
    if len(plans) > limits.MAX_EFFECTS:
        raise over_limit(f"A combatant may have at most {limits.MAX_EFFECTS} effects.", "Remove some.")
    for plan in plans:
        plan.DiscardUnknownFields()
        sheet_checks.clean_plan(rules.ruleset, plan, portable)
    return plans


def begin(
    table: Table,
    plan: EffectPlan,
    bearers: Sequence[Combatant],
    origin: Effect | None = None,
    timer_id: str = "",
) -> None:
    """`origin` has the fields that say where the effect comes from. `timer_id` is whose turn ends it."""
    source_id = origin.source_id if origin else ""
    timers = [timer_id or (plan.timed_by_source and source_id) or bearer.id for bearer in bearers]
    for bearer, expiry in zip(
        bearers, expiries(table.system, table.fight, plan.duration, timers), strict=True
    ):
        effect = Effect(
            id=table.new_id(),
            name=plan.name,
            bearer_id=bearer.id,
            expiry=expiry,
            incapacitates=plan.incapacitates,
            secret=plan.secret,
            condition=plan.condition,
            value=plan.value,
            recurring=plan.recurring if plan.HasField("recurring") else None,
        )
        if origin:
            effect.MergeFrom(origin)
        if plan.condition and conditions.cannot_get(table.ruleset, table.fight, bearer, plan.condition):
            table.emit(ev.EffectResisted(effect=effect))
            continue
        table.emit(ev.EffectApplied(effect=effect))
        if plan.incapacitates:
            interrupt(table, bearer.id, source_id)
        # A secret effect costs no delayed turn, since everyone would see it go.
        costs_the_turn = not plan.secret and (
            plan.incapacitates or plan.name.casefold() in table.system.ends_delay
        )
        if costs_the_turn and bearer.id in table.fight.delaying:
            table.emit(ev.DelayEnded(combatant_ids=[bearer.id], lost=True))


def apply_effect(table: Table, command: ApplyEffect) -> None:
    given = EffectPlan(
        name=command.name,
        condition=command.condition,
        value=command.value,
        duration=command.duration,
        recurring=command.recurring if command.HasField("recurring") else None,
        incapacitates=command.incapacitates,
        secret=command.secret,
    )
    (plan,) = checked_plans(table.rules, [given], portable=False)
    bearers = table.find_all(command.bearer_ids, "bearer_ids")
    source = table.own(command.source_id) if command.source_id else None
    if not table.caller.game_master and source is None:
        raise denied("NOT_YOURS", "A player's effect comes from their combatant.", "Name it as source.")
    if plan.recurring.damage or plan.recurring.healing:
        table.check_may_deal_damage()
    table.ruleset.check_cause(table, source, command)
    if timer_id := command.duration.until and command.duration.combatant_id:
        table.find(timer_id)
    check_room(table, plan, bearers)
    if source:
        table.ruleset.begin_cause(table, source, command)
    begin(table, plan, bearers, table.ruleset.origin(table.fight, source, command), timer_id or "")


def remove_effect(table: Table, effect_id: str, as_its_source: bool) -> Effect:
    caller, effect = table.caller, table.fight.effects.get(effect_id)
    if effect is None or not table.knowledge.sees_effect(effect):
        raise not_found("UNKNOWN_EFFECT", "There is no effect with that id.", "Take one from the view.")
    if not caller.plays(effect.source_id) and (as_its_source or not caller.plays(effect.bearer_id)):
        raise denied("NOT_YOURS", "That effect is not yours to end.", "Ask the game master.")
    if not caller.plays(effect.source_id):
        table.check_may_help()
    table.emit(ev.EffectEnded(effect=effect, cause=ev.EFFECT_END_REMOVED))
    return effect


def expire(table: Table, timer_ids: Collection[str], at_start: bool) -> None:
    """Ends what lasts until these combatants' turns start or end. The id "" stands for the round's start."""
    for effect in table.fight.effects.values():
        expiry = effect.expiry
        if (
            0 < expiry.round <= table.fight.round
            and expiry.at_start == at_start
            and expiry.combatant_id in timer_ids
        ):
            table.emit(ev.EffectEnded(effect=effect, cause=ev.EFFECT_END_EXPIRED))


def expire_with_round(table: Table) -> None:
    """Ends all that is due in this round, so that an effect ends even if its turn never came."""
    for effect in table.fight.effects.values():
        if 0 < effect.expiry.round <= table.fight.round:
            table.emit(ev.EffectEnded(effect=effect, cause=ev.EFFECT_END_EXPIRED))


def _lose(table: Table, casting: Casting, source_id: str) -> None:
    """A spell that is lost is used up all the same."""
    table.emit(ev.SpellLost(casting=casting, source_id=source_id))
    caster = table.fight.combatants[casting.combatant_id]
    if casting.spell and (action := saved_actions.find(caster.sheet, casting.name)):
        counters.pay_for(table, caster, action)


def strike(table: Table, target_id: str, source_id: str) -> None:
    """A spell that completes in the active slot went off as it began, so it is not spoilt."""
    casting = table.fight.castings.get(target_id)
    if casting and casting.spell:
        _lose(table, casting, source_id)


def interrupt(table: Table, combatant_id: str, source_id: str = "") -> None:
    """Ends what someone who can no longer act was in the middle of."""
    table.ruleset.after_unable(table, combatant_id)
    if casting := table.fight.castings.get(combatant_id):
        _lose(table, casting, source_id)
