"""One attack or save, from its roll to what it does. Each step may pause until someone answers.

    attack:    contest → outcome → hit damage → effects, or the steps of a save
    no attack: shared damage → for each target: contest → outcome → damage and effects

`paused.py` turns a pause into a prompt, and calls the next step here.
"""

from collections.abc import Iterable, Sequence

from turnlog.v1 import command_pb2 as cmd
from turnlog.v1 import event_pb2 as ev
from turnlog.v1.effect_pb2 import Effect, EffectPlan
from turnlog.v1.event_pb2 import Attempt, Event
from turnlog_service.dice import notation
from turnlog_service.encounter import forms, limits
from turnlog_service.encounter.health import damage, effects
from turnlog_service.encounter.health.damage import Blow
from turnlog_service.encounter.rolls.physical_dice import next_faces
from turnlog_service.encounter.rules import Rules
from turnlog_service.encounter.ruleset import HITS, SUCCESSES, Amounts, Contest, first_face
from turnlog_service.encounter.sheets import saved_actions
from turnlog_service.encounter.state import Combatant, Fight
from turnlog_service.encounter.table import Table

_CRITICAL = (cmd.OUTCOME_CRITICAL_HIT, cmd.OUTCOME_CRITICAL_FAILURE)


def copy_of(attempt: Attempt) -> Attempt:
    other = Attempt()
    other.CopyFrom(attempt)
    return other


def contest_of(rules: Rules, fight: Fight, attempt: Attempt) -> Contest:
    return (rules.ruleset.save if attempt.save else rules.ruleset.attack)(fight, attempt)


def roller_of(fight: Fight, attempt: Attempt) -> Combatant:
    return fight.combatants[attempt.target_id if attempt.save else attempt.actor_id]


def purpose_of(attempt: Attempt) -> str:
    """A save does not name the action, whose user may be hidden."""
    return f"the {forms.label(attempt.save).lower()} save" if attempt.save else attempt.action.name


def _pause(table: Table, attempt: Attempt, step: ev.AttemptStep.ValueType) -> None:
    table.emit(ev.AttemptPaused(attempt=attempt, step=step))


def start(table: Table, attempt: Attempt) -> None:
    """Rolls an attack or a save, unless it has its outcome already. The attempt is changed on the way."""
    if attempt.outcome:
        settle(table, attempt)
        return
    contest, roller = contest_of(table.rules, table.fight, attempt), roller_of(table.fight, attempt)
    rolled = None
    if contest.dice:
        faces = next_faces(attempt, attempt.roll_faces, contest.dice)
        own_save = attempt.save and roller.sheet.player_character and not attempt.roll_saves
        if not faces and (attempt.ask_for_faces or own_save):
            _pause(table, attempt, ev.ATTEMPT_STEP_ROLL)
            return
        purpose = purpose_of(attempt)
        rolled = table.roll_for(roller, contest.dice, purpose, faces, attempt.action_sequence, attempt.secret)
    judge(table, attempt, contest, rolled)


def read_roll(attempt: Attempt, contest: Contest, rolled: Event | None) -> None:
    """Writes a roll and its outcome into the attempt."""
    face = 0
    if rolled:
        roll = rolled.rolled.roll
        attempt.roll_sequence, attempt.total = rolled.sequence, roll.total
        face = first_face(roll)
    if contest.against is not None:
        attempt.against = contest.against
    attempt.outcome = contest.judge(face, attempt.total)


def judge(table: Table, attempt: Attempt, contest: Contest, rolled: Event | None) -> None:
    read_roll(attempt, contest, rolled)
    if attempt.outcome:
        settle(table, attempt)
    else:
        _pause(table, attempt, ev.ATTEMPT_STEP_OUTCOME)


def settle(table: Table, attempt: Attempt) -> None:
    """Puts the outcome on the record, and does what follows from it."""
    event = table.draft()
    event.judged.attempt.CopyFrom(attempt)
    sequence = table.play(event, event.judged).sequence
    if attempt.save:
        land_save(table, attempt, sequence)
    elif attempt.outcome in HITS:
        attempt.hit_sequence = sequence
        roll_hit_damage(table, attempt)


def amount_dice(rules: Rules, attempt: Attempt, step: ev.AttemptStep.ValueType) -> str:
    """What one of the steps after an outcome rolls. It may be a plain number, or empty."""
    action = attempt.action
    if step == ev.ATTEMPT_STEP_HIT_DAMAGE:
        return action.damage and rules.ruleset.damage_dice(action.damage, attempt.outcome)
    if step == ev.ATTEMPT_STEP_HEALING:
        return action.healing
    return action.save_damage if attempt.hit_sequence else action.damage


def amount_purpose(step: ev.AttemptStep.ValueType) -> str:
    return "healing" if step == ev.ATTEMPT_STEP_HEALING else "damage"


def _roll_amount(table: Table, attempt: Attempt, step: ev.AttemptStep.ValueType) -> None:
    expression, rolled = amount_dice(table.rules, attempt, step), None
    if expression and notation.parse(expression).dice:
        faces = next_faces(attempt, attempt.amount_faces, expression)
        if not faces and attempt.ask_for_faces:
            _pause(table, attempt, step)
            return
        actor = table.fight.combatants[attempt.actor_id]
        rolled = table.roll_for(actor, expression, amount_purpose(step), faces, attempt.action_sequence)
    after_amount(table, attempt, step, rolled)


def roll_hit_damage(table: Table, attempt: Attempt) -> None:
    _roll_amount(table, attempt, ev.ATTEMPT_STEP_HIT_DAMAGE)


def start_shared(table: Table, attempt: Attempt) -> None:
    """Rolls once for all of `attempt.target_ids`."""
    step = ev.ATTEMPT_STEP_HEALING if attempt.action.healing else ev.ATTEMPT_STEP_SHARED_DAMAGE
    _roll_amount(table, attempt, step)


def after_amount(
    table: Table,
    attempt: Attempt,
    step: ev.AttemptStep.ValueType,
    rolled: Event | None,
) -> None:
    expression, action = amount_dice(table.rules, attempt, step), attempt.action
    roll, attempt.damage_sequence = (rolled.rolled.roll, rolled.sequence) if rolled else (None, 0)
    if step == ev.ATTEMPT_STEP_HIT_DAMAGE:
        land_hit(table, attempt, damage.by_type(table.ruleset, expression, roll) if expression else {})
        if action.save:
            call_for_save(table, attempt)
        return
    target_ids = [key for key in attempt.target_ids if key in table.fight.combatants]
    if step == ev.ATTEMPT_STEP_HEALING:
        gift = damage.healing(expression, rolled, attempt.actor_id, action.temporary)
        gift.action_sequence = attempt.action_sequence
        damage.restore(table, target_ids, gift)
    amounts = damage.by_type(table.ruleset, expression, roll) if expression and not action.healing else {}
    if action.save:
        _start_saves(table, attempt, target_ids, amounts)
        return
    for attempt.target_id in target_ids:
        _deal(table, attempt, amounts, 0)
        _put_on(table, attempt, action.effects, 0)


def _start_saves(table: Table, shared: Attempt, target_ids: Iterable[str], amounts: Amounts) -> None:
    shared.save = shared.action.save
    # A player's dice are not the ones that foes save with.
    shared.ask_for_faces = shared.ask_for_faces and table.caller.game_master
    del shared.target_ids[:]
    for kind, amount in amounts.items():
        shared.damage.add(damage_type=kind, amount=amount)
    for shared.target_id in target_ids:
        own = copy_of(shared)
        if shared.roll_faces:
            dice = contest_of(table.rules, table.fight, shared).dice
            own.roll_faces[:] = next_faces(shared, shared.roll_faces, dice)
        start(table, own)


def call_for_save(table: Table, hit: Attempt) -> None:
    """The save that a hit calls for."""
    if not table.fight.combatants[hit.target_id].defeated:
        shared = copy_of(hit)
        for name in ("outcome", "roll_sequence", "total", "against", "circumstances", "called"):
            shared.ClearField(name)
        shared.target_ids.append(hit.target_id)
        start_shared(table, shared)


def _deal(table: Table, attempt: Attempt, rolled: Amounts, judged_sequence: int) -> None:
    action, fight, outcome = attempt.action, table.fight, attempt.outcome
    if dealt := rolled and table.ruleset.damage_dealt(rolled, outcome, action.half_on_save):
        actor = fight.combatants.get(attempt.actor_id)
        blow = Blow(
            source_id=actor.id if actor else "",
            tags=saved_actions.tags(action),
            action_sequence=attempt.action_sequence,
            roll_sequence=attempt.damage_sequence,
            judged_sequence=judged_sequence,
            critical=outcome in _CRITICAL,
            secret_amount=not (actor and fight.in_the_open(actor)),
        )
        damage.hurt(table, attempt.target_id, dealt, blow)


def _renews(plan: EffectPlan, old: Effect) -> bool:
    """Burning does not take the place of bleeding, nor frightened 1 that of frightened 2."""
    return (plan.name, plan.recurring) == (old.name, old.recurring) and plan.value >= old.value


def _put_on(table: Table, attempt: Attempt, plans: Sequence[EffectPlan], judged_sequence: int) -> None:
    if not plans:
        return
    fight = table.fight
    target, actor = fight.combatants[attempt.target_id], fight.combatants.get(attempt.actor_id)
    cause = Effect(source_id=actor.id if actor else "", judged_sequence=judged_sequence)
    if attempt.action.concentration:
        cause.concentration, cause.cast_in_turn = True, fight.turn
    if target.defeated or (cause.concentration and (actor is None or actor.down)):
        return
    for plan in plans:
        borne = [
            e for e in table.fight.effects.values() if e.bearer_id == target.id and e.secret == plan.secret
        ]
        renewed = [old for old in borne if old.source_id == cause.source_id and _renews(plan, old)]
        for old in renewed:
            table.emit(ev.EffectEnded(effect=old, cause=ev.EFFECT_END_REPLACED))
        # How many of a crowd's blows would land was not known when the command was checked.
        if len(borne) - len(renewed) < limits.MAX_EFFECTS:
            effects.begin(table, plan, [target], cause)
        else:
            table.emit(ev.Ruled(text=f"{target.name} has too many effects to gain {plan.name}."))


def land_hit(table: Table, attempt: Attempt, rolled: Amounts) -> None:
    action, sequence = attempt.action, attempt.hit_sequence
    _deal(table, attempt, rolled, sequence)
    effects.strike(table, attempt.target_id, attempt.actor_id)
    _put_on(table, attempt, action.hit_effects, sequence)
    if not action.save:
        _put_on(table, attempt, action.effects, sequence)


def land_save(table: Table, attempt: Attempt, judged_sequence: int) -> None:
    _deal(table, attempt, {part.damage_type: part.amount for part in attempt.damage}, judged_sequence)
    if attempt.outcome not in SUCCESSES:
        if not attempt.effect_id:
            effects.strike(table, attempt.target_id, attempt.actor_id)
        _put_on(table, attempt, attempt.action.effects, judged_sequence)
    elif effect := table.fight.effects.get(attempt.effect_id):
        table.emit(ev.EffectEnded(effect=effect, cause=ev.EFFECT_END_SAVED))
