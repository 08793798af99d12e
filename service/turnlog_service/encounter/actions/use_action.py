"""Using an action: its checks, and how its attacks are dealt out over its targets."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from turnlog.v1 import command_pb2 as cmd
from turnlog.v1.action_pb2 import Action
from turnlog.v1.event_pb2 import Attempt
from turnlog_service.encounter import forms, limits
from turnlog_service.encounter.actions import who_may_act
from turnlog_service.encounter.actions.who_may_act import Use
from turnlog_service.encounter.checks import budget, sheet_checks
from turnlog_service.encounter.health import counters, effects
from turnlog_service.encounter.rolls import called_outcomes, physical_dice, resolving
from turnlog_service.encounter.sheets import saved_actions
from turnlog_service.encounter.state import Combatant
from turnlog_service.encounter.table import Table
from turnlog_service.encounter.turns import active_turn
from turnlog_service.refusal import invalid, not_now, over_limit, quoted

# An action that is no multiattack, and whom it is aimed at. An attack has one target.
Step = tuple[Action, Sequence[Combatant]]


def _steps(use: Use, targets: Sequence[Combatant]) -> Iterator[Step]:
    parts = saved_actions.parts(use.actor.sheet, use.action)
    if len(parts) == 1 and saved_actions.is_attack(parts[0]):
        parts = parts * len(targets)
    attacks = 0
    for part in parts:
        if saved_actions.is_attack(part):
            yield part, [targets[attacks % len(targets)]]
            attacks += 1
        else:
            yield part, list({who.id: who for who in targets}.values())


def _harms(action: Action) -> bool:
    return bool(saved_actions.is_attack(action) or action.save or action.damage)


def _plan(table: Table, command: cmd.UseAction, found: Sequence[Use]) -> list[tuple[Use, list[Step]]]:
    named = [table.find(key) for key in command.target_ids[: limits.MAX_ATTEMPTS + 1]]
    standing, plan = [who for who in named if not who.defeated], []
    for index, use in enumerate(found):
        parts = saved_actions.parts(use.actor.sheet, use.action)
        targets = named or ([use.actor] if any(part.healing or part.effects for part in parts) else [])
        if any(map(_harms, parts)):
            if not named:
                cause = f"{quoted(use.action.name)} needs a target."
                raise invalid("MISSING_FIELD", cause, "Name at least one.", field="target_ids")
            if not standing:
                cause = f"{quoted(named[0].name)} is defeated already."
                raise not_now("TARGETS_DEFEATED", cause, "Choose someone who is still in the fight.")
            targets = standing
        if any(map(saved_actions.is_attack, parts)):
            targets = targets[index :: len(found)] or [targets[index % len(targets)]]
        plan.append((use, list(_steps(use, targets))))
    return plan


def _check_cost(table: Table, command: cmd.UseAction, steps: Sequence[Step]) -> None:
    count, caller = sum(len(targets) for _, targets in steps), table.caller
    most = limits.MAX_ATTEMPTS if caller.game_master else budget.MAX_ATTEMPTS
    if count > most:
        raise over_limit(f"One command may make at most {most:,} attacks and saves.", "Split it.", limit=most)
    # Only the caller's own pauses are counted, so that a refusal tells no secret, and no player
    # can use up the game master's.
    waiting = sum(pause.sender_id == caller.id for pause in table.fight.paused)
    if waiting + (count if command.ask_for_faces else 1) > limits.MAX_PAUSED:
        cause = f"At most {limits.MAX_PAUSED} attacks and saves may wait for an answer."
        raise over_limit(cause, "Answer some first.", limit=limits.MAX_PAUSED)


def _check(table: Table, command: cmd.UseAction, plan: Sequence[tuple[Use, list[Step]]]) -> None:
    steps = [step for _, own in plan for step in own]
    _check_cost(table, command, steps)
    # Each distinct action, with each of its targets once for each of its users.
    aimed: dict[bytes, tuple[Action, dict[tuple[str, str], Combatant]]] = {}
    for use, own in plan:
        for action, targets in own:
            pairs = aimed.setdefault(action.SerializeToString(), (action, {}))[1]
            pairs.update(((use.actor.id, who.id), who) for who in targets)
    promised = 0
    for action, bearers in aimed.values():
        plans = (*action.effects, *action.hit_effects)
        if any(
            (action.damage, action.save_damage, action.healing, *(p.HasField("recurring") for p in plans))
        ):
            table.check_may_deal_damage()
        for effect in plans:
            promised = effects.check_room(table, effect, list(bearers.values()), promised)
        fits = (
            table.ruleset.attack_outcomes if saved_actions.is_attack(action) else table.ruleset.save_outcomes
        )
        if command.outcome and (
            command.outcome not in fits or not (saved_actions.is_attack(action) or action.save)
        ):
            raise invalid("BAD_ACTION", f"That outcome does not fit {quoted(action.name)}.", "Leave it out.")
    for use, _ in plan:
        table.ruleset.check_cause(table, use.actor, use.action)


def attempt_of(manner: bytes, use: Use, step: Step) -> Attempt:
    """`manner` is a serialized `Attempt` with the fields that all steps share."""
    action, targets = step
    attempt = Attempt.FromString(manner)
    attempt.actor_id, own = use.actor.id, attempt.action
    own.CopyFrom(action)
    own.text = ""
    if saved_actions.is_attack(action):
        attempt.target_id = targets[0].id
    else:
        attempt.target_ids.extend(who.id for who in targets)
    return attempt


class Targets:
    """An attack on someone who has fallen since the command began goes to the next target."""

    def __init__(self, table: Table, ids: Iterable[str]) -> None:
        self._table = table
        self._as_found = {key: table.fight.combatants[key] for key in ids}
        self._spare = deque(self._as_found)

    def _stands(self, key: str) -> bool:
        now = self._table.fight.combatants[key]
        return not now.defeated and now.down == self._as_found[key].down

    def instead_of(self, key: str) -> str:
        """Empty when nobody is left."""
        if self._stands(key):
            return key
        while self._spare and not self._stands(self._spare[0]):
            self._spare.popleft()
        return self._spare[0] if self._spare else ""


def _begin(table: Table, use: Use) -> None:
    actor, action = use.actor, use.action
    if use.offer and use.offer.on_action:
        use.offer.on_action(table)
    if actor.counters and not use.paid:
        counters.pay_for(table, actor, action)


def _take_step(table: Table, use: Use, attempt: Attempt, first: bool) -> None:
    event, action, turn = table.draft(), attempt.action, table.fight.active
    if attempt.target_id and turn and not use.reaction:
        attempt.earlier_attacks = turn.attacker_ids.count(use.actor.id)
    recorded = event.action_recorded
    recorded.actor_id, recorded.kind, recorded.name = use.actor.id, use.kind, action.name
    recorded.reaction, recorded.attack = use.reaction, bool(attempt.target_id)
    recorded.target_ids.extend(attempt.target_ids or filter(None, [attempt.target_id]))
    attempt.action_sequence = table.play(event, recorded).sequence
    if first:
        table.ruleset.begin_cause(table, use.actor, use.action)
    (resolving.start if attempt.target_id else resolving.start_shared)(table, attempt)
    table.system.after_action(table, recorded)


def carry_out(table: Table, use: Use, planned: Iterable[Attempt], targets: Targets) -> None:
    begun, first = False, True
    for attempt in planned:
        if attempt.target_id:
            attempt.target_id = targets.instead_of(attempt.target_id)
            if not attempt.target_id:
                continue
        if not begun:
            _begin(table, use)
            begun = True
        if use.action.multiattack:
            if counters.lacking(table.fight.combatants[use.actor.id], attempt.action):
                continue
            counters.pay_for(table, use.actor, attempt.action)
        _take_step(table, use, attempt, first)
        first = False


def use_action(table: Table, command: cmd.UseAction) -> None:
    active_turn.check_started(table)
    made_up = None
    if command.HasField("made_up"):
        if command.name:
            raise invalid("BAD_ACTION", "The action is both named and made up.", "Give only one of the two.")
        made_up = Action(name="Action")
        made_up.MergeFrom(command.made_up)
        made_up.DiscardUnknownFields()
        sheet_checks.clean_action(table.rules, made_up)
    circumstances = command.circumstances
    if circumstances.fields:
        circumstances = forms.checked(table.ruleset.circumstances_type, circumstances, "circumstances")
    plan = _plan(table, command, who_may_act.uses(table, command, made_up))
    _check(table, command, plan)
    manner = Attempt(
        outcome=command.outcome, ask_for_faces=command.ask_for_faces, roll_saves=command.roll_saves
    )
    manner.called = bool(command.outcome)
    if circumstances.fields:
        manner.circumstances.CopyFrom(circumstances)
    shared = manner.SerializeToString()
    planned = [[attempt_of(shared, use, step) for step in steps] for use, steps in plan]
    for attempt in () if table.caller.game_master else chain.from_iterable(planned):
        called_outcomes.check(table, attempt)
    if command.faces:
        physical_dice.deal_out(table, command.faces, [*chain.from_iterable(planned)])
    targets = Targets(table, command.target_ids)
    for (use, _), own in zip(plan, planned, strict=True):
        carry_out(table, use, own, targets)
