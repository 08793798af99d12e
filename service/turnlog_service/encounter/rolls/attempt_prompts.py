"""The prompts of attempts that wait for someone, and how each goes on once it is answered."""

from collections.abc import Sequence
from functools import cache, partial

from turnlog.v1 import command_pb2 as cmd
from turnlog.v1 import event_pb2 as ev
from turnlog.v1.event_pb2 import Attempt
from turnlog.v1.turn_pb2 import Option
from turnlog_service.encounter import forms
from turnlog_service.encounter.rolls import resolving
from turnlog_service.encounter.rules import Rules
from turnlog_service.encounter.ruleset import Outcome
from turnlog_service.encounter.state import PASSING_ROLL, Fight, Pause
from turnlog_service.encounter.system import Ask, Question, RollCall
from turnlog_service.encounter.table import Table

_SKIP = Option(id="skip", label="Skip")


def outcome_id(outcome: Outcome) -> str:
    return cmd.Outcome.Name(outcome).removeprefix("OUTCOME_").lower()


@cache
def _options(outcomes: Sequence[Outcome]) -> list[Option]:
    return [*(Option(id=key, label=forms.label(key)) for key in map(outcome_id, outcomes)), _SKIP]


def outcomes_for(rules: Rules, attempt: Attempt) -> Sequence[Outcome]:
    return tuple(rules.ruleset.save_outcomes if attempt.save else rules.ruleset.attack_outcomes)


def _resume(table: Table, pause: Pause) -> Attempt:
    table.emit(ev.AttemptResumed(sequence=pause.sequence))
    return resolving.copy_of(pause.attempt)


def _rolled(rules: Rules, pause: Pause, table: Table, total: int) -> None:
    rolled, step = table.events[-1], pause.step
    attempt = _resume(table, pause)
    if step == ev.ATTEMPT_STEP_ROLL:
        resolving.judge(table, attempt, resolving.contest_of(rules, table.fight, attempt), rolled)
    else:
        resolving.after_amount(table, attempt, step, rolled)


def _chosen(rules: Rules, pause: Pause, table: Table, option_id: str) -> None:
    attempt = _resume(table, pause)
    if option_id != _SKIP.id:
        attempt.outcome = cmd.Outcome.Value(f"OUTCOME_{option_id.upper()}")
        attempt.called = attempt.called or not attempt.roll_sequence
        resolving.settle(table, attempt)


def _question(fight: Fight, attempt: Attempt) -> str:
    roller, rolled = (
        resolving.roller_of(fight, attempt).name,
        f" with {attempt.total}" * bool(attempt.roll_sequence),
    )
    if attempt.save:
        return f"{roller}: how does {resolving.purpose_of(attempt)}{rolled} come out?"
    target = fight.combatants[attempt.target_id].name
    return f"{roller}: how does {attempt.action.name}{rolled} on {target} come out?"


def ask_of(rules: Rules, fight: Fight, pause: Pause) -> Ask:
    attempt, step, key = pause.attempt, pause.step, f"{PASSING_ROLL}attempt {pause.sequence}"
    roller_id, answer = resolving.roller_of(fight, attempt).id, partial(_chosen, rules, pause)
    if step in (ev.ATTEMPT_STEP_ROLL, ev.ATTEMPT_STEP_OUTCOME):
        # A save that has come to need no roll since is the game master's to call, too.
        dice = resolving.contest_of(rules, fight, attempt).dice if step == ev.ATTEMPT_STEP_ROLL else ""
        purpose, options = resolving.purpose_of(attempt), _options(outcomes_for(rules, attempt))
    else:
        dice, purpose, options = (
            resolving.amount_dice(rules, attempt, step),
            resolving.amount_purpose(step),
            [_SKIP],
        )
    if not dice:
        return Question(key, _question(fight, attempt), (), options, answer, subject_ids=(roller_id,))
    then = partial(_rolled, rules, pause)
    return RollCall(
        key,
        dice,
        purpose,
        (roller_id,),
        then=then,
        action_sequence=attempt.action_sequence,
        instead=options,
        answer=answer,
    )
