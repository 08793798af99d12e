"""The first step of a judged roll: its dice and how to read them, with all that bears on it. Nothing here
rolls or emits, so odds use it as play does."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, partial

from msgspec.structs import replace

from turnlog.v1 import command_pb2 as cmd
from turnlog.v1.event_pb2 import Attempt
from turnlog_service.encounter import forms
from turnlog_service.encounter.health import conditions
from turnlog_service.encounter.ruleset import Contest, Modifier, Outcome, Ruleset, Situation, d20
from turnlog_service.encounter.state import Combatant, Fight

_D20 = re.compile(
    r"(?<![\w\[])(?:(?P<count>[23])(?=d20(?:r[or][<>=]*[0-9]*)?k)|1?)d20(?![0-9])"
    r"(?P<reroll>r[or][<>=]*[0-9]*)?(?P<keep>k[hl]?1?)?",
    re.IGNORECASE,
)
_LAST_NUMBER = re.compile(r"(?<=[0-9)\]])[-+][0-9]+$")


def roller_of(fight: Fight, attempt: Attempt) -> Combatant:
    return fight.combatants[attempt.target_id if attempt.save else attempt.actor_id]


def purpose_of(ruleset: Ruleset, fight: Fight, attempt: Attempt) -> str:
    """A save does not name the action, whose user may be hidden."""
    if attempt.check:
        return ruleset.checks[attempt.check].purpose(fight, attempt)
    return f"the {forms.label(attempt.save).lower()} save" if attempt.save else attempt.action.name


def outcome_id(outcome: Outcome) -> str:
    return cmd.Outcome.Name(outcome).removeprefix("OUTCOME_").lower()


@cache
def _by_id(outcomes: tuple[Outcome, ...]) -> Mapping[str, Outcome]:
    return {outcome_id(outcome): outcome for outcome in outcomes}


def outcomes_of(ruleset: Ruleset, attempt: Attempt) -> Mapping[str, Outcome]:
    """Those that can be called, by the ids of their options."""
    if attempt.check:
        return ruleset.checks[attempt.check].outcomes
    return _by_id(tuple(ruleset.save_outcomes if attempt.save else ruleset.attack_outcomes))


def _of_conditions(ruleset: Ruleset, fight: Fight, attempt: Attempt) -> Iterator[Modifier]:
    actor, target = attempt.actor_id, attempt.target_id
    for rolls, combatant_id in ((not attempt.save, actor), (bool(attempt.save), target)):
        who = fight.combatants.get(combatant_id)
        for key, condition, value in conditions.borne(ruleset, fight, who) if who else ():
            hook = condition.on_own_roll if rolls else condition.on_opposing_roll
            if hook and (modifier := hook(Situation(fight, attempt, value))):
                yield replace(modifier, source=modifier.source or forms.label(key))


def _stacked(amounts: Iterable[tuple[Modifier, int]]) -> list[tuple[Modifier, int]]:
    """Those that count."""
    counted: dict[object, tuple[Modifier, int]] = {}
    for index, (modifier, amount) in enumerate(amounts):
        key = (modifier.sort, amount > 0) if modifier.sort else index
        if amount and (key not in counted or abs(amount) > abs(counted[key][1])):
            counted[key] = (modifier, amount)
    return list(counted.values())


def _with_edge(dice: str, advantage: bool, disadvantage: bool) -> str:
    if not (advantage or disadvantage):
        return dice
    if not (die := _D20.search(dice)):
        return dice if advantage and disadvantage else f"{{{dice},{dice}}}k{'h' if advantage else 'l'}1"
    if die["keep"]:
        keeps_lowest = "l" in die["keep"].lower()
        advantage, disadvantage = advantage or not keeps_lowest, disadvantage or keeps_lowest
    count, keep = (
        (1, "") if advantage and disadvantage else (die["count"] or 2, "kh1" if advantage else "kl1")
    )
    return f"{dice[: die.start()]}{count}d20{die['reroll'] or ''}{keep}{dice[die.end() :]}"


def _with_bonus(dice: str, bonus: int) -> str:
    if bonus and (last := _LAST_NUMBER.search(dice)):
        return d20(int(last[0]) + bonus, dice[: last.start()])
    return d20(bonus, dice)


def _judged(plain: Contest, harder_by: int, critical: bool, face: int, total: int) -> Outcome:
    outcome = plain.judge(face, total - harder_by)
    return cmd.OUTCOME_CRITICAL_HIT if critical and outcome == cmd.OUTCOME_HIT else outcome


def _modified(plain: Contest, modifiers: Sequence[Modifier], as_given: bool) -> Contest:
    if settling := next((one for one in modifiers if one.outcome), None):
        return Contest("", lambda face, total: settling.outcome, on_the_number=(settling.source,))
    of_dice = modifiers if plain.dice and not as_given else ()
    bonuses = _stacked((one, one.bonus) for one in of_dice)
    changes = _stacked((one, one.against) for one in modifiers)
    helping, hindering = (
        [one for one in of_dice if one.advantage],
        [one for one in of_dice if one.disadvantage],
    )
    critical = [one for one in modifiers if one.critical]
    harder_by = sum(amount for _, amount in changes)
    dice = _with_edge(plain.dice, bool(helping), bool(hindering))
    on_the_dice = (
        *(f"{one.source} {amount:+}" for one, amount in bonuses),
        *(f"{one.source}: advantage" for one in helping),
        *(f"{one.source}: disadvantage" for one in hindering),
    )
    return Contest(
        _with_bonus(dice, sum(amount for _, amount in bonuses)),
        partial(_judged, plain, harder_by, bool(critical)) if harder_by or critical else plain.judge,
        None if plain.against is None else plain.against + harder_by,
        on_the_dice,
        (
            *(f"{one.source} {amount:+}" for one, amount in changes),
            *(f"{one.source}: critical" for one in critical),
        ),
    )


def contest_of(ruleset: Ruleset, fight: Fight, attempt: Attempt) -> Contest:
    if attempt.check:
        plain = ruleset.checks[attempt.check].contest(fight, attempt)
    else:
        plain = (ruleset.save if attempt.save else ruleset.attack)(fight, attempt)
    modifiers = [*ruleset.modifiers(fight, attempt), *_of_conditions(ruleset, fight, attempt)]
    return _modified(plain, modifiers, attempt.as_given) if modifiers else plain
