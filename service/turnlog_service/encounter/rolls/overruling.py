"""Changing an outcome afterwards: what it did to its target is taken back, and the new outcome lands
instead."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterator
from functools import partial

from msgspec.structs import replace

from turnlog.v1 import command_pb2 as cmd
from turnlog.v1 import event_pb2 as ev
from turnlog.v1.dice_pb2 import Roll
from turnlog.v1.event_pb2 import Attempt, Event
from turnlog.v1.turn_pb2 import Casting, Option
from turnlog_service.dice import notation
from turnlog_service.encounter import limits
from turnlog_service.encounter.health import counters, damage, vitals
from turnlog_service.encounter.rolls import contests, landing, resolving
from turnlog_service.encounter.rolls.aftermath import Aftermath, strikes
from turnlog_service.encounter.rules import Rules
from turnlog_service.encounter.ruleset import HITS, SUCCESSES, Outcome
from turnlog_service.encounter.sheets import saved_actions
from turnlog_service.encounter.state import Combatant, Fight, Recent
from turnlog_service.encounter.system import Question
from turnlog_service.encounter.table import Table
from turnlog_service.refusal import invalid, not_now, over_limit

_MORE_DAMAGE = "more damage"
_NOTHING = Recent(0, {}, ())
_SPEND = (Option(id="spend", label="Spend one, and succeed"),)


def _standing(recent: Recent) -> dict[int, tuple[Attempt, list[int]]]:
    """The outcomes that count, by sequence, each with its own sequence and those that it has replaced."""
    found: dict[int, tuple[Attempt, list[int]]] = {}
    for event in recent.events:
        if event.HasField("judged"):
            found[event.sequence] = (event.judged.attempt, [event.sequence])
        elif event.HasField("overruled"):
            replaced = [
                found.pop(sequence) for sequence in event.overruled.void_sequences if sequence in found
            ]
            found[event.sequence] = (event.overruled.attempt, [*replaced[0][1], event.sequence])
    return found


def _without(rules: Rules, fight: Fight, recent: Recent, target_id: str, void: Collection[int]) -> Combatant:
    """The target as they would be if only the other outcomes had landed."""
    void = {*void, *(sequence for event in recent.events for sequence in event.overruled.void_sequences)}
    who = real = recent.before[target_id]
    begun = parted = False
    for event in recent.events:
        hit, gift, change = event.damaged, event.healed, event.vitals_set
        begun = begun or event.judged.attempt.target_id == target_id
        if not begun:
            continue
        if hit.target_id == target_id:
            if hit.judged_sequence in void:
                parted = True
            elif parted:
                who = rules.ruleset.harmed(fight, who, hit.taken, hit.critical)
            real = real.with_vitals(hit.vitals)
        elif gift.target_id == target_id:
            who, real = (
                vitals.healed(rules.ruleset, fight, who, gift.amount, gift.temporary)[0],
                real.with_vitals(gift.vitals),
            )
        elif change.combatant_id == target_id:
            earlier, real = real, real.with_vitals(change.vitals)
            # A death save means nothing to someone who turns out not to have fallen.
            who = real if real.hp != earlier.hp or who.down == earlier.down else who
        elif event.overruled.attempt.target_id == target_id:
            real = real.with_vitals(event.overruled.vitals)
        # Up to the first damage that is void, the record stands: the conditions of now did not bear on it.
        who = who if parted else real
    return vitals.resized(replace(who, drained=True), fight.combatants[target_id].sheet)


def _can_still_complete(fight: Fight, casting: Casting) -> bool:
    if casting.combatant_id in fight.castings or casting.due_round < fight.round:
        return False
    return casting.due_round > fight.round or casting.combatant_id in fight.placed_later()


def _harmless(rules: Rules, attempt: Attempt) -> bool:
    dealt = landing.dealt(rules.ruleset, attempt, {part.damage_type: part.amount for part in attempt.damage})
    return not (strikes(attempt) or (attempt.save and any(dealt.values())))


def _land_hit_again(table: Table, attempt: Attempt, standing: Event | None) -> None:
    """The damage dice that were rolled stand. Only those that the new outcome adds are rolled."""
    expression, roll = landing.amount_dice(table.ruleset, attempt, ev.ATTEMPT_STEP_HIT_DAMAGE), Roll()
    actor, faces = table.fight.combatants[attempt.actor_id], defaultdict[int, deque[int]](deque)
    # Each attack is an action of its own, so the dice that an earlier overrule added are found by that.
    for event in (table.fight.recent or _NOTHING).events:
        made = event.rolled
        if event is standing or (made.action_sequence, made.purpose) == (
            attempt.action_sequence,
            _MORE_DAMAGE,
        ):
            for die in made.roll.dice:
                faces[die.sides].append(die.face)

    def face(low: int, high: int) -> int:
        if queue := faces[high - low + 1]:
            return queue.popleft()
        die = f"1d{high}" if low == 1 else "1dF"
        return table.roll_for(actor, die, _MORE_DAMAGE, action=attempt.action_sequence).rolled.roll.total

    del attempt.amount_faces[:]
    attempt.damage_sequence = standing.sequence if standing else 0
    amounts = (
        damage.by_type(table.ruleset, expression, notation.roll(expression, face, roll)) if expression else {}
    )
    landing.land_hit(table, attempt, amounts)


def _save_again(table: Table, hit: Attempt, made: Collection[Attempt], owed: Collection[int]) -> None:
    """The save that the hit called for stands, whether it is made or owed. It lands after the hit, as
    before."""
    if table.fight.combatants[hit.target_id].defeated:
        for sequence in owed:
            table.emit(ev.AttemptResumed(sequence=sequence))
    elif made or owed:
        for save in made:
            resolving.settle(table, save)
    else:
        resolving.call_for_save(table, hit)


def change_outcome(table: Table, sequence: int, outcome: Outcome, reason: str) -> None:
    fight, recent = table.fight, table.fight.recent or _NOTHING
    standing = _standing(recent)
    (old, lineage), attempt = standing[sequence], landing.copy_of(standing[sequence][0])
    attempt.outcome, attempt.called, key = outcome, False, old.target_id
    still_hits = old.outcome in HITS and outcome in HITS
    saves = {at: save for at, (save, _) in standing.items() if save.save and save.hit_sequence in lineage}
    void = [sequence, *saves]
    lost = Aftermath(recent, old, void)
    waiting = {pause.sequence: pause for pause in fight.paused if pause.attempt.hit_sequence in lineage}
    damage_owed = any(pause.step == ev.ATTEMPT_STEP_HIT_DAMAGE for pause in waiting.values())
    change = ev.Overruled(
        attempt=attempt,
        former=old.outcome,
        reason=reason,
        void_sequences=void,
        vitals=_without(table.rules, fight, recent, key, void).vitals(),
        withdrawn_sequences=[*lost.checks, *(waiting if damage_owed or not still_hits else ())],
    )
    casting = lost.casting
    if (
        casting
        and not lost.struck_anyway
        and _harmless(table.rules, attempt)
        and _can_still_complete(fight, casting)
    ):
        change.casting.CopyFrom(casting)
    new_sequence = table.emit(change).sequence
    if change.HasField("casting") and (
        spell := saved_actions.find(fight.combatants[key].sheet, change.casting.name)
    ):
        counters.pay_for(table, fight.combatants[key], spell, times=-1)
    for effect in fight.effects.values():
        if effect.judged_sequence in void:
            table.emit(ev.EffectEnded(effect=effect, cause=ev.EFFECT_END_OVERRULED))
    lost.give_back_effects(table)
    if attempt.save:
        landing.land_save(table, attempt, new_sequence)
    elif outcome in HITS:
        attempt.hit_sequence = new_sequence
        rolls = {
            event.damaged.roll_sequence for event in recent.events if event.damaged.judged_sequence in lineage
        }
        rolled = next((event for event in recent.events if event.sequence in rolls), None)
        if rolled is None and (damage_owed or not still_hits):
            resolving.roll_amount(table, attempt, ev.ATTEMPT_STEP_HIT_DAMAGE)
            return
        _land_hit_again(table, attempt, rolled)
        if attempt.action.save:
            _save_again(table, attempt, saves.values(), waiting)


def overrule(table: Table, command: cmd.Overrule) -> None:
    fight, reason = table.fight, limits.name(command.reason, "A reason")
    if sum(event.HasField("overruled") for event in table.events) >= limits.MAX_OVERRULES:
        cause = f"A request may overrule at most {limits.MAX_OVERRULES} outcomes."
        raise over_limit(cause, "Split it.", limit=limits.MAX_OVERRULES)
    target_id = table.find(command.target_id).id if command.target_id else ""
    found = [
        (sequence, attempt)
        for sequence, (attempt, lineage) in _standing(fight.recent or _NOTHING).items()
        if command.sequence in (0, *lineage) and target_id in ("", attempt.target_id)
    ]
    # With no sequence, "miss" means the latest attack and "success" the latest save.
    fitting = [
        pair for pair in found if command.outcome in contests.outcomes_of(table.ruleset, pair[1]).values()
    ]
    if not found:
        way_out = "Only the latest round's outcomes can be changed. Undo, or correct the hit points by hand."
        raise not_now("NOTHING_TO_OVERRULE", "There is no such attack or save to overrule.", way_out)
    if not fitting:
        allowed = ", ".join(
            key.replace("_", " ") for key in contests.outcomes_of(table.ruleset, found[-1][1])
        )
        raise invalid("BAD_ACTION", "That outcome does not fit the attack or save.", f"Use: {allowed}.")
    sequence, attempt = fitting[-1]
    if attempt.outcome == command.outcome:
        raise not_now("NOTHING_TO_OVERRULE", "That is its outcome already.", "Name another attack or save.")
    if not attempt.save and attempt.actor_id not in fight.combatants:
        raise not_now(
            "NOTHING_TO_OVERRULE", "The attacker has left the fight.", "Correct the hit points by hand."
        )
    change_outcome(table, sequence, command.outcome, reason)


def _spend(rules: Rules, sequence: int, who: Combatant, key: str, table: Table, option_id: str) -> None:
    counters.spend(table, who.id, key, 1)
    change_outcome(table, sequence, cmd.OUTCOME_SUCCESS, who.counters[key].name)


def offers(rules: Rules, fight: Fight) -> Iterator[Question]:
    """To turn a save that has failed in this turn or pause into a success, as with legendary resistance."""
    recent = fight.recent
    if recent is None or not any(who.counters for who in recent.before.values()):
        return
    for sequence, (attempt, _) in _standing(recent).items():
        if sequence > fight.turn and attempt.save and attempt.outcome not in SUCCESSES:
            who = fight.combatants[attempt.target_id]
            turning = (key for key, counter in who.counters.items() if counter.turns_save)
            if key := next((key for key in turning if counters.left(who, key)), ""):
                text = f"{who.name}: use {who.counters[key].name}? {counters.left(who, key)} left."
                answer = partial(_spend, rules, sequence, who, key)
                yield Question(f"turn save:{sequence}:{key}", text, (), _SPEND, answer, True, (who.id,))
