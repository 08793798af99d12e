"""The prompts of attempts that wait for someone, and how each goes on once it is answered."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import cache, partial

from msgspec.structs import replace

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.event_pb2 import Attempt
from turnlog.v1.turn_pb2 import Option
from turnlog_service.encounter import forms
from turnlog_service.encounter.rolls import contests, landing, resolving
from turnlog_service.encounter.ruleset import Outcome, Ruleset
from turnlog_service.encounter.state import PASSING_ROLL, Fight, Pause
from turnlog_service.encounter.system import Ask, Question, RollCall
from turnlog_service.encounter.table import Table

PAUSED_ROLL = f"{PASSING_ROLL}attempt "
_SKIP = "skip"

# Gives the attempt that an answer takes on, as a copy.
_Take = Callable[[Table], Attempt]


@cache
def _options(*ids: str) -> list[Option]:
    return [Option(id=key, label=forms.label(key)) for key in ids]


def _rolled(take: _Take, step: ev.AttemptStep.ValueType, table: Table, total: int) -> None:
    rolled = table.events[-1]
    if step == ev.ATTEMPT_STEP_ROLL:
        resolving.judge(table, take(table), rolled)
    else:
        resolving.after_amount(table, take(table), step, rolled)


def _chosen(take: _Take, outcomes: Mapping[str, Outcome], table: Table, option_id: str) -> None:
    attempt = take(table)
    if option_id != _SKIP:
        attempt.outcome = outcomes[option_id]
        attempt.called = attempt.called or not attempt.roll_sequence
        resolving.settle(table, attempt)


def _question(fight: Fight, attempt: Attempt, purpose: str) -> str:
    roller = contests.roller_of(fight, attempt).name
    rolled = f" with {attempt.total}" if attempt.roll_sequence else ""
    if attempt.check:
        return f"{roller}: {purpose}{rolled}"
    target = "" if attempt.save else f" on {fight.combatants[attempt.target_id].name}"
    return f"{roller}: how does {purpose}{rolled}{target} come out?"


def _ask(
    ruleset: Ruleset, fight: Fight, attempt: Attempt, step: ev.AttemptStep.ValueType, key: str, take: _Take
) -> Ask:
    """Play goes on while a check is owed, and waits for anything else."""
    roller_ids, optional = (contests.roller_of(fight, attempt).id,), bool(attempt.check)
    modifiers: tuple[str, ...] = ()
    if step in (ev.ATTEMPT_STEP_ROLL, ev.ATTEMPT_STEP_OUTCOME):
        contest, outcomes = (
            contests.contest_of(ruleset, fight, attempt),
            contests.outcomes_of(ruleset, attempt),
        )
        # A save that has come to need no roll since is the game master's to call, too.
        dice = contest.dice if step == ev.ATTEMPT_STEP_ROLL else ""
        purpose, modifiers = contests.purpose_of(ruleset, fight, attempt), contest.on_the_dice
    else:
        dice, purpose, outcomes = (
            landing.amount_dice(ruleset, attempt, step),
            resolving.amount_purpose(step),
            {},
        )
    options = _options(*outcomes) if optional else _options(*outcomes, _SKIP)
    answer = partial(_chosen, take, outcomes)
    if not dice:
        # A check for which the sheet has no figure is rolled at the table, and its player says how it went.
        own = optional and not (attempt.secret or attempt.roll_sequence)
        choosers = roller_ids if own and not fight.settings.forbid_player_entered_rolls else ()
        return Question(
            key, _question(fight, attempt, purpose), choosers, options, answer, optional, roller_ids
        )
    return RollCall(
        key,
        dice,
        purpose,
        roller_ids,
        optional=optional,
        then=partial(_rolled, take, step),
        action_sequence=attempt.action_sequence,
        instead=options,
        answer=answer,
        modifiers=modifiers,
    )


def _resume(pause: Pause, table: Table) -> Attempt:
    table.emit(ev.AttemptResumed(sequence=pause.sequence, check=pause.attempt.check))
    return landing.copy_of(pause.attempt)


def ask_of(ruleset: Ruleset, fight: Fight, pause: Pause) -> Ask:
    key = f"{PAUSED_ROLL}{pause.sequence}"
    return _ask(ruleset, fight, pause.attempt, pause.step, key, partial(_resume, pause))


def _counted(ask: Ask, owed: int) -> Ask:
    """So that the next of several does not look like the one that was just answered."""
    more = f" ({owed - 1} more to come)" if owed > 1 else ""
    return (
        replace(ask, purpose=ask.purpose + more)
        if isinstance(ask, RollCall)
        else replace(ask, text=ask.text + more)
    )


def owed_checks(ruleset: Ruleset, fight: Fight) -> list[Ask]:
    """Each combatant makes theirs one after another, since a failure may do away with the rest."""
    oldest: dict[str, Pause] = {}
    for pause in fight.owed_checks:
        check = None if pause.attempt.target_id in oldest else ruleset.checks.get(pause.attempt.check)
        if check and (attempt := check.still_owed(fight, pause.attempt)):
            oldest[attempt.target_id] = replace(pause, attempt=attempt)
    counts = Counter(pause.attempt.target_id for pause in fight.owed_checks)
    return [_counted(ask_of(ruleset, fight, pause), counts[key]) for key, pause in oldest.items()]


def once_a_round(ruleset: Ruleset, fight: Fight, attempt: Attempt) -> Ask | None:
    """Asks for a check unless its target has made it in this round."""
    attempt.key = attempt.key or f"{PASSING_ROLL}{attempt.check} {attempt.target_id}"
    if attempt.key in fight.rolls:
        return None
    return _ask(
        ruleset, fight, attempt, ev.ATTEMPT_STEP_ROLL, attempt.key, lambda _: landing.copy_of(attempt)
    )
