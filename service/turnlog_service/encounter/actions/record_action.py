"""Recording an action whose dice are given as they are."""

from collections.abc import Sequence

from turnlog.v1 import command_pb2 as cmd
from turnlog.v1 import event_pb2 as ev
from turnlog.v1.event_pb2 import Attempt, Event
from turnlog_service.dice import fairness
from turnlog_service.encounter import limits
from turnlog_service.encounter.health import damage, effects
from turnlog_service.encounter.rolls import called_outcomes, resolving
from turnlog_service.encounter.ruleset import HITS, MISSES
from turnlog_service.encounter.sheets import saved_actions
from turnlog_service.encounter.state import Combatant
from turnlog_service.encounter.table import Table
from turnlog_service.encounter.turns import active_turn
from turnlog_service.refusal import invalid, not_now


def _attempt(command: cmd.RecordAction, target: Combatant) -> Attempt:
    attempt = Attempt(actor_id=command.actor_id, target_id=target.id)
    action, damage_type = attempt.action, damage.checked_type(command.damage_type)
    action.name, action.attack_dice = limits.name(command.name) or command.kind, command.roll.expression
    action.damage = command.damage.expression
    # An overrule rolls this, with no command to take the type from.
    if action.damage and damage_type.isalpha() and "[" not in action.damage and len(action.damage) < 100:
        action.damage = f"({action.damage})[{damage_type}]"
    return attempt


def _judgeable(table: Table, command: cmd.RecordAction, target: Combatant) -> bool:
    return table.ruleset.attack(table.fight, _attempt(command, target)).against is not None


def _judge(table: Table, attempt: Attempt, rolled: Event) -> int:
    """Gives the outcome's sequence number, or 0 where there is nothing to judge by."""
    attempt.action_sequence = rolled.rolled.action_sequence
    resolving.read_roll(attempt, table.ruleset.attack(table.fight, attempt), rolled)
    if not table.caller.game_master:
        attempt.called = not (attempt.outcome and fairness.falls_freely(attempt.action.attack_dice))
    if not (attempt.outcome or called_outcomes.may_call(table)):
        return 0
    attempt.outcome = attempt.outcome or cmd.OUTCOME_HIT
    return table.emit(ev.Judged(attempt=attempt)).sequence


def _deal(
    table: Table,
    command: cmd.RecordAction,
    action: int,
    hits: Sequence[tuple[Combatant, int, bool]],
) -> None:
    """`hits` has each target, the sequence number of their outcome, and whether it is critical."""
    actor, ruleset = table.fight.combatants[command.actor_id], table.ruleset
    rolled = table.amount(
        command.damage, "damage", actor, all(target.hidden for target, _, _ in hits), action
    )
    roll, roll_sequence = (rolled.rolled.roll, rolled.sequence) if rolled else (None, 0)
    amounts = damage.by_type(
        ruleset, command.damage.expression, roll, damage.checked_type(command.damage_type)
    )
    dealt = ruleset.damage_dealt(amounts, cmd.OUTCOME_HIT, False) if roll else amounts
    for target, judged, critical in hits:
        blow = damage.Blow(actor.id, (), action, roll_sequence, judged, critical, bool(roll and roll.secret))
        damage.hurt(table, target.id, dealt, blow)


def _check(table: Table, command: cmd.RecordAction) -> tuple[ev.ActionRecorded, list[Combatant]]:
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
    if reason := active_turn.objection(table.system, table, actor, action):
        raise not_now("ACTION_NOT_ALLOWED", reason, combatant_id=actor.id)
    if command.HasField("roll"):
        table.check_dice(command.roll)
        called_outcomes.check_dice(table, command.roll.expression)
        if targets and not table.caller.game_master:
            called_outcomes.check(table.ruleset, table, _attempt(command, targets[0]))
    damage.checked_type(command.damage_type)
    if hurts:
        table.check_may_deal_damage()
        table.check_dice(command.damage)
    return action, targets


def record_action(table: Table, command: cmd.RecordAction) -> None:
    action, targets = _check(table, command)
    rolls, hurts = command.HasField("roll"), command.HasField("damage")
    judges = rolls and not command.outcome and (hurts or action.attack)
    judges = judges and any(_judgeable(table, command, target) for target in targets)
    if hurts and not judges and called_outcomes.may_call(table):
        action.outcome = command.outcome or cmd.OUTCOME_HIT
    action.called = bool(command.outcome and not rolls) if table.caller.game_master else bool(action.outcome)
    sequence, actor = table.emit(action).sequence, table.fight.combatants[action.actor_id]
    if rolls:
        table.roll(command.roll, action.name or action.kind.replace("_", " "), actor, action=sequence)
    rolled, hits = table.events[-1], []
    for target in targets:
        outcome, judged = action.outcome, 0
        if judges:
            attempt = _attempt(command, target)
            judged, outcome = _judge(table, attempt, rolled), attempt.outcome
        if outcome not in MISSES:
            hits.append((target, judged, outcome == cmd.OUTCOME_CRITICAL_HIT))
    if hurts and hits:
        _deal(table, command, sequence, hits)
    for target, _, _ in hits if judges or action.outcome in HITS else ():
        effects.strike(table, target.id, actor.id)
    table.system.after_action(table, action)
