"""The last step of an attack or a save: what its outcome does to its target."""

from collections.abc import Sequence

from turnlog.v1 import command_pb2 as cmd
from turnlog.v1 import event_pb2 as ev
from turnlog.v1.effect_pb2 import Effect, EffectPlan
from turnlog.v1.event_pb2 import Attempt
from turnlog_service.encounter import limits
from turnlog_service.encounter.health import damage, effects
from turnlog_service.encounter.ruleset import SUCCESSES, Amounts, Ruleset
from turnlog_service.encounter.sheets import saved_actions
from turnlog_service.encounter.table import Table

_CRITICAL = (cmd.OUTCOME_CRITICAL_HIT, cmd.OUTCOME_CRITICAL_FAILURE)
# What the save after a hit does not take over from it.
_OF_THE_HIT = (
    "outcome",
    "roll_sequence",
    "total",
    "against",
    "margin",
    "modifiers",
    "circumstances",
    "called",
)


def copy_of(attempt: Attempt) -> Attempt:
    other = Attempt()
    other.CopyFrom(attempt)
    return other


def amount_dice(ruleset: Ruleset, attempt: Attempt, step: ev.AttemptStep.ValueType) -> str:
    """What one of the steps of damage or healing rolls. It may be a plain number, or empty."""
    action = attempt.action
    if step == ev.ATTEMPT_STEP_HIT_DAMAGE:
        if attempt.as_given or not action.damage:
            return action.damage
        return ruleset.damage_dice(action.damage, attempt.outcome)
    if step == ev.ATTEMPT_STEP_HEALING:
        return action.healing
    return action.save_damage if saved_actions.is_attack(action) else action.damage


def dealt(ruleset: Ruleset, attempt: Attempt, rolled: Amounts) -> Amounts:
    """What the outcome makes of a roll of damage, before defences."""
    if not rolled or (attempt.as_given and not attempt.damage_sequence):
        return rolled
    outcome = cmd.OUTCOME_HIT if attempt.as_given else attempt.outcome
    return ruleset.damage_dealt(rolled, outcome, attempt.action.half_on_save)


def save_after(hit: Attempt) -> Attempt:
    """The save that a hit calls for, before its damage is rolled."""
    shared = copy_of(hit)
    for name in _OF_THE_HIT:
        shared.ClearField(name)  # type: ignore[arg-type]
    shared.target_ids.append(hit.target_id)
    return shared


def _deal(table: Table, attempt: Attempt, rolled: Amounts, judged: int, secret: bool | None = None) -> None:
    if amounts := dealt(table.ruleset, attempt, rolled):
        actor = table.fight.combatants.get(attempt.actor_id)
        blow = damage.Blow(
            source_id=actor.id if actor else "",
            tags=saved_actions.tags(attempt.action),
            action_sequence=attempt.action_sequence,
            roll_sequence=attempt.damage_sequence,
            judged_sequence=judged,
            critical=attempt.outcome in _CRITICAL,
            secret_amount=not (actor and table.fight.in_the_open(actor)) if secret is None else secret,
        )
        damage.hurt(table, attempt.target_id, amounts, blow)


def _renews(plan: EffectPlan, old: Effect) -> bool:
    """Burning does not take the place of bleeding, nor frightened 1 that of frightened 2."""
    return (plan.name, plan.recurring) == (old.name, old.recurring) and plan.value >= old.value


def _put_on(table: Table, attempt: Attempt, plans: Sequence[EffectPlan], judged: int) -> None:
    if not plans:
        return
    target, actor = table.fight.combatants[attempt.target_id], table.fight.combatants.get(attempt.actor_id)
    origin = table.ruleset.origin(table.fight, actor, attempt.action)
    if target.defeated or origin is None:
        return
    origin.judged_sequence = judged
    for plan in plans:
        borne = [
            e for e in table.fight.effects.values() if e.bearer_id == target.id and e.secret == plan.secret
        ]
        renewed = [old for old in borne if old.source_id == origin.source_id and _renews(plan, old)]
        for old in renewed:
            table.emit(ev.EffectEnded(effect=old, cause=ev.EFFECT_END_REPLACED))
        # How many of a crowd's blows would land was not known when the command was checked.
        if len(borne) - len(renewed) < limits.MAX_EFFECTS:
            effects.begin(table, plan, [target], origin)
        else:
            table.emit(ev.Ruled(text=f"{target.name} has too many effects to gain {plan.name}."))


def land_hit(table: Table, attempt: Attempt, rolled: Amounts, secret: bool | None = None) -> None:
    """The amount is `secret` if the attacker's figures are, unless this says otherwise."""
    action, judged = attempt.action, attempt.hit_sequence
    _deal(table, attempt, rolled, judged, secret)
    effects.strike(table, attempt.target_id, attempt.actor_id)
    _put_on(table, attempt, action.hit_effects, judged)
    if not action.save:
        _put_on(table, attempt, action.effects, judged)


def land_save(table: Table, attempt: Attempt, judged: int) -> None:
    _deal(table, attempt, {part.damage_type: part.amount for part in attempt.damage}, judged)
    if attempt.outcome not in SUCCESSES:
        if not attempt.effect_id:
            effects.strike(table, attempt.target_id, attempt.actor_id)
        _put_on(table, attempt, attempt.action.effects, judged)
    elif effect := table.fight.effects.get(attempt.effect_id):
        table.emit(ev.EffectEnded(effect=effect, cause=ev.EFFECT_END_SAVED))


def land_unopposed(table: Table, attempt: Attempt, rolled: Amounts) -> None:
    """For an action with neither an attack nor a save."""
    _deal(table, attempt, rolled, 0)
    _put_on(table, attempt, attempt.action.effects, 0)
