"""The way of every judged roll: gather its modifiers, roll, judge, land. Each step may pause until someone
answers, and `attempt_prompts.py` then calls the next.

attack:    roll → outcome → damage of a hit → effects, or the steps of a save
no attack: one roll of damage → for each target: roll → outcome → damage and effects
check:     roll → outcome → whatever its ruleset says
"""

from collections.abc import Iterable

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.dice_pb2 import Roll
from turnlog.v1.event_pb2 import Attempt, Event
from turnlog_service.dice import notation
from turnlog_service.encounter.health import damage
from turnlog_service.encounter.rolls import contests, landing
from turnlog_service.encounter.rolls.physical_dice import next_faces
from turnlog_service.encounter.ruleset import HITS, Amounts, Contest
from turnlog_service.encounter.table import Table

_NO_ROLL = Roll()


def _pause(table: Table, attempt: Attempt, step: ev.AttemptStep.ValueType) -> None:
    table.emit(ev.AttemptPaused(attempt=attempt, step=step))


def owe(table: Table, attempt: Attempt) -> None:
    """Asks for a check, while play goes on."""
    _pause(table, attempt, ev.ATTEMPT_STEP_ROLL)


def start(table: Table, attempt: Attempt) -> None:
    """Takes an attempt from its roll on, unless it has its outcome already. It is changed on the way."""
    if attempt.outcome:
        settle(table, attempt)
        return
    contest, rolled = contests.contest_of(table.ruleset, table.fight, attempt), None
    if dice := contest.dice:
        roller, faces = (
            contests.roller_of(table.fight, attempt),
            next_faces(attempt, attempt.roll_faces, dice),
        )
        own_save = attempt.save and roller.sheet.player_character and not attempt.roll_saves
        if not faces and (attempt.ask_for_faces or own_save):
            _pause(table, attempt, ev.ATTEMPT_STEP_ROLL)
            return
        purpose = contests.purpose_of(table.ruleset, table.fight, attempt)
        rolled = table.roll_for(
            roller, dice, purpose, faces, attempt.action_sequence, attempt.secret, contest.on_the_dice
        )
    judge(table, attempt, rolled, contest)


def read_roll(table: Table, attempt: Attempt, rolled: Event | None, contest: Contest | None = None) -> None:
    """Writes a roll and the ruleset's verdict into the attempt."""
    contest = contest or contests.contest_of(table.ruleset, table.fight, attempt)
    roll = rolled.rolled.roll if rolled else _NO_ROLL
    attempt.outcome, margin = table.ruleset.verdict(attempt, contest, roll)
    if rolled:
        attempt.roll_sequence, attempt.total = rolled.sequence, roll.total
        if margin is not None:
            attempt.margin = margin
    if contest.against is not None:
        attempt.against = contest.against
    if contest.on_the_number:
        attempt.modifiers[:] = contest.on_the_number


def judge(table: Table, attempt: Attempt, rolled: Event | None, contest: Contest | None = None) -> None:
    """Takes an attempt on from a roll that is made. One roll may serve several, as a side's morale does."""
    read_roll(table, attempt, rolled, contest)
    if attempt.outcome:
        settle(table, attempt, rolled)
    else:
        _pause(table, attempt, ev.ATTEMPT_STEP_OUTCOME)


def record_outcome(table: Table, attempt: Attempt) -> int:
    """Gives its sequence number."""
    event = table.draft()
    event.judged.attempt.CopyFrom(attempt)
    return table.play(event, event.judged).sequence


def settle(table: Table, attempt: Attempt, rolled: Event | None = None) -> None:
    """Puts the outcome on the record, and does what follows from it."""
    sequence = record_outcome(table, attempt)
    if attempt.check:
        table.ruleset.checks[attempt.check].land(table, attempt, rolled.rolled.roll if rolled else None)
    elif attempt.save:
        landing.land_save(table, attempt, sequence)
    elif attempt.outcome in HITS:
        attempt.hit_sequence = sequence
        roll_amount(table, attempt, ev.ATTEMPT_STEP_HIT_DAMAGE)


def amount_purpose(step: ev.AttemptStep.ValueType) -> str:
    return "healing" if step == ev.ATTEMPT_STEP_HEALING else "damage"


def roll_amount(table: Table, attempt: Attempt, step: ev.AttemptStep.ValueType) -> None:
    expression, rolled = landing.amount_dice(table.ruleset, attempt, step), None
    if expression and notation.parse(expression).dice:
        faces = next_faces(attempt, attempt.amount_faces, expression)
        if not faces and attempt.ask_for_faces:
            _pause(table, attempt, step)
            return
        actor = table.fight.combatants[attempt.actor_id]
        rolled = table.roll_for(actor, expression, amount_purpose(step), faces, attempt.action_sequence)
    after_amount(table, attempt, step, rolled)


def start_shared(table: Table, attempt: Attempt) -> None:
    """Rolls once for all of `attempt.target_ids`."""
    step = ev.ATTEMPT_STEP_HEALING if attempt.action.healing else ev.ATTEMPT_STEP_SHARED_DAMAGE
    roll_amount(table, attempt, step)


def after_amount(
    table: Table, attempt: Attempt, step: ev.AttemptStep.ValueType, rolled: Event | None
) -> None:
    expression, action = landing.amount_dice(table.ruleset, attempt, step), attempt.action
    roll, attempt.damage_sequence = (rolled.rolled.roll, rolled.sequence) if rolled else (None, 0)
    amounts = damage.by_type(table.ruleset, expression, roll) if expression and not action.healing else {}
    if step == ev.ATTEMPT_STEP_HIT_DAMAGE:
        landing.land_hit(table, attempt, amounts)
        if action.save:
            call_for_save(table, attempt)
        return
    target_ids = [key for key in attempt.target_ids if key in table.fight.combatants]
    if step == ev.ATTEMPT_STEP_HEALING:
        gift = damage.healing(expression, rolled, attempt.actor_id, action.temporary)
        gift.action_sequence = attempt.action_sequence
        damage.restore(table, target_ids, gift)
    if action.save:
        _start_saves(table, attempt, target_ids, amounts)
        return
    for attempt.target_id in target_ids:
        landing.land_unopposed(table, attempt, amounts)


def _start_saves(table: Table, shared: Attempt, target_ids: Iterable[str], amounts: Amounts) -> None:
    shared.save = shared.action.save
    # A player's dice are not the ones that foes save with.
    shared.ask_for_faces = shared.ask_for_faces and table.caller.game_master
    del shared.target_ids[:]
    for kind, amount in amounts.items():
        shared.damage.add(damage_type=kind, amount=amount)
    for shared.target_id in target_ids:
        own = landing.copy_of(shared)
        if shared.roll_faces:
            dice = contests.contest_of(table.ruleset, table.fight, shared).dice
            own.roll_faces[:] = next_faces(shared, shared.roll_faces, dice)
        start(table, own)


def call_for_save(table: Table, hit: Attempt) -> None:
    if not table.fight.combatants[hit.target_id].defeated:
        start_shared(table, landing.save_after(hit))
