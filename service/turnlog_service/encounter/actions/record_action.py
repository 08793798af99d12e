"""Recording an action whose dice are given as they are. One roll to hit and one of damage serve all its
targets."""

from turnlog.v1 import command_pb2 as cmd
from turnlog.v1 import event_pb2 as ev
from turnlog.v1.event_pb2 import Attempt
from turnlog_service.encounter import limits
from turnlog_service.encounter.health import damage
from turnlog_service.encounter.rolls import called_outcomes, contests, landing, resolving
from turnlog_service.encounter.ruleset import HITS, MISSES, Amounts
from turnlog_service.encounter.sheets import saved_actions
from turnlog_service.encounter.table import Table
from turnlog_service.encounter.turns import active_turn
from turnlog_service.refusal import invalid, not_now


def _attempt(command: cmd.RecordAction, target_id: str) -> Attempt:
    attempt = Attempt(actor_id=command.actor_id, target_id=target_id, as_given=True)
    action, damage_type = attempt.action, damage.checked_type(command.damage_type)
    action.name, action.attack_dice = limits.name(command.name) or command.kind, command.roll.expression
    action.damage = command.damage.expression
    # An overrule rolls this, with no command to take the type from.
    if action.damage and damage_type.isalpha() and "[" not in action.damage and len(action.damage) < 100:
        action.damage = f"({action.damage})[{damage_type}]"
    return attempt


def _checked(table: Table, command: cmd.RecordAction) -> tuple[ev.ActionRecorded, list[Attempt]]:
    actor, hurts = table.own(command.actor_id), command.HasField("damage")
    active_turn.check_started(table)
    if command.turn or not command.reaction:
        table.check_turn(command.turn)
    kind = active_turn.checked_kind(table.system, command.kind)
    if command.outcome not in cmd.Outcome.values():
        raise invalid("BAD_ACTION", "That is no outcome.", "Use hit, critical hit, miss, success or failure.")
    targets = table.find_all(command.target_ids, "target_ids") if command.target_ids or hurts else []
    action = ev.ActionRecorded(
        actor_id=actor.id,
        kind=kind,
        name=limits.name(command.name),
        target_ids=[target.id for target in targets],
        outcome=command.outcome,
        reaction=command.reaction,
        attack=kind in saved_actions.ATTACK_KINDS,
    )
    if reason := active_turn.objection(table, actor, action):
        raise not_now("ACTION_NOT_ALLOWED", reason, combatant_id=actor.id)
    damage.checked_type(command.damage_type)
    attempts = [_attempt(command, target.id) for target in targets]
    if command.HasField("roll"):
        table.check_dice(command.roll)
        may_be_judged = not table.caller.game_master and (hurts or action.attack)
        for attempt in attempts if may_be_judged else ():
            called_outcomes.check(table, attempt)
    if hurts:
        table.check_may_deal_damage()
        table.check_dice(command.damage)
    return action, attempts


def _judge(table: Table, attempt: Attempt, rolled: ev.Event) -> None:
    """With nothing to judge by it is a hit, if its sender may say so."""
    resolving.read_roll(table, attempt, rolled)
    if not attempt.outcome and called_outcomes.may_call(table):
        attempt.outcome, attempt.called = cmd.OUTCOME_HIT, not table.caller.game_master
    if attempt.outcome:
        attempt.hit_sequence = resolving.record_outcome(table, attempt)


def _land(table: Table, command: cmd.RecordAction, hits: list[Attempt]) -> None:
    present, rolled = table.fight.combatants, None
    amounts: Amounts = {}
    if command.HasField("damage"):
        unseen = all(present[hit.target_id].hidden for hit in hits)
        actor, damage_type = present[command.actor_id], damage.checked_type(command.damage_type)
        rolled = table.amount(command.damage, "damage", actor, unseen, hits[0].action_sequence)
        roll = rolled.rolled.roll if rolled else None
        amounts = damage.by_type(table.ruleset, command.damage.expression, roll, damage_type)
    for hit in hits:
        hit.damage_sequence = rolled.sequence if rolled else 0
        if amounts or hit.outcome in HITS:
            landing.land_hit(table, hit, amounts, secret=bool(rolled and rolled.rolled.roll.secret))


def record_action(table: Table, command: cmd.RecordAction) -> None:
    action, attempts = _checked(table, command)
    rolls, hurts = command.HasField("roll"), command.HasField("damage")
    judged = rolls and not command.outcome and (hurts or action.attack)
    judged = judged and any(
        contests.contest_of(table.ruleset, table.fight, attempt).against is not None for attempt in attempts
    )
    if hurts and not judged and called_outcomes.may_call(table):
        action.outcome = command.outcome or cmd.OUTCOME_HIT
    action.called = bool(command.outcome and not rolls) if table.caller.game_master else bool(action.outcome)
    sequence, actor = table.emit(action).sequence, table.fight.combatants[action.actor_id]
    if rolls:
        table.roll(command.roll, action.name or action.kind.replace("_", " "), actor, action=sequence)
    rolled = table.events[-1]
    for attempt in attempts:
        attempt.action_sequence, attempt.outcome = sequence, action.outcome
        if judged:
            _judge(table, attempt, rolled)
    if hits := [attempt for attempt in attempts if attempt.outcome not in MISSES]:
        _land(table, command, hits)
    table.system.after_action(table, action)
