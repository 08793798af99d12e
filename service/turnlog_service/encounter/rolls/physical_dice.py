"""The faces of physical dice that come with a use of an action, dealt out to its rolls."""

from collections.abc import MutableSequence, Sequence

from turnlog.v1.dice_pb2 import Roll
from turnlog.v1.event_pb2 import Attempt
from turnlog_service.dice import notation
from turnlog_service.encounter.rolls.contests import contest_of
from turnlog_service.encounter.ruleset import Ruleset
from turnlog_service.encounter.state import Fight
from turnlog_service.encounter.table import Table
from turnlog_service.refusal import Refusal, invalid


def _take(faces: MutableSequence[int], expression: str) -> Sequence[int]:
    """As many as the expression rolls, or none once they have run out. Too few are refused."""
    if not (faces and expression):
        return ()
    taken = faces[: len(notation.enter(expression, faces[:], exactly=False).dice)]
    del faces[: len(taken)]
    return taken


def next_faces(attempt: Attempt, faces: MutableSequence[int], expression: str) -> Sequence[int]:
    """Takes from one of the attempt's lists of faces.

    They were checked as the command began, but what happened since may have changed the dice. A refusal now
    would tell of that and leave no outcome in the log, so the roll is asked for instead.
    """
    try:
        return _take(faces, expression)
    except Refusal:
        del faces[:]
        attempt.ask_for_faces = True
        return ()


def _hit_damage(table: Table, attempt: Attempt) -> str:
    """For a player, the dice that it rolls if it only just hits: a refusal must not tell how it comes out."""
    outcome = attempt.outcome
    if not outcome:
        contest = contest_of(table.ruleset, table.fight, attempt)
        roll = notation.enter(contest.dice, attempt.roll_faces[:]) if contest.dice else Roll()
        if not table.caller.game_master and contest.against is not None:
            roll.total = contest.against
        outcome = table.ruleset.verdict(attempt, contest, roll).outcome
    return table.ruleset.damage_dice(attempt.action.damage, outcome)


def _deal_to_saves(ruleset: Ruleset, fight: Fight, left: list[int], shared: Attempt) -> None:
    """The faces that come before the damage's are the saves'."""
    action = shared.action
    count = max(0, len(left) - round(notation.parse(action.damage or "0").dice))
    saves, left[:] = left[:count], left[count:]
    for target_id in shared.target_ids:
        save = Attempt(target_id=target_id, save=action.save)
        save.MergeFrom(shared)
        shared.roll_faces.extend(_take(saves, contest_of(ruleset, fight, save).dice) if saves else ())
    left += saves


def deal_out(table: Table, faces: Sequence[int], planned: Sequence[Attempt]) -> None:
    """Gives each attempt its own faces, so that one attack's miss does not shift them to the next."""
    ruleset, fight, left, first = table.ruleset, table.fight, list(faces), planned[0]
    for attempt in planned:
        if left and attempt.target_id and not attempt.outcome:
            attempt.roll_faces.extend(_take(left, contest_of(ruleset, fight, attempt).dice))
    only_saves = len(planned) == 1 and first.action.save and not (first.target_id or first.outcome)
    if only_saves and table.caller.game_master:
        _deal_to_saves(ruleset, fight, left, first)
    for attempt in planned:
        action = attempt.action
        hits = left and attempt.target_id and action.damage
        amount = _hit_damage(table, attempt) if hits else action.damage or action.healing
        attempt.amount_faces.extend((*_take(left, amount), *_take(left, action.save_damage)))
    if left:
        cause = f"The action takes {len(faces) - len(left)} of the {len(faces)} faces."
        raise invalid("BAD_FACES", cause, "Give those of the d20s, and then those of the damage.")
