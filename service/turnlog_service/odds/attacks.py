"""What an action is likely to do to a target, by the ruleset's own judgement of every way the dice can
fall."""

from collections import Counter
from functools import lru_cache
from itertools import product
from math import lcm, prod
from random import Random
from typing import NamedTuple

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.action_pb2 import Action
from turnlog.v1.command_pb2 import OUTCOME_UNSPECIFIED
from turnlog.v1.dice_pb2 import Roll
from turnlog.v1.event_pb2 import Attempt
from turnlog.v1.odds_pb2 import AttackOdds
from turnlog_service.dice import notation
from turnlog_service.encounter.health import damage
from turnlog_service.encounter.rolls import contests, landing
from turnlog_service.encounter.rules import Rules
from turnlog_service.encounter.ruleset import HITS, SUCCESSES, Amounts, Outcome, Ruleset
from turnlog_service.encounter.sheets import saved_actions
from turnlog_service.encounter.state import Combatant, Fight
from turnlog_service.odds import expressions
from turnlog_service.odds.chances import chance

_MOST_AMOUNTS = 500


@lru_cache(maxsize=256)
def _rolls(dice: str) -> tuple[list[tuple[Roll, int]], int]:
    """Each roll with its number of ways, and the samples that they rest on."""
    if not dice:
        return [(Roll(), 1)], 0
    try:
        throws = expressions.throws(dice)
    except expressions.TooMany:
        count = min(expressions.SAMPLES, int(20_000 / notation.parse(dice).dice))
        faces = expressions.faces_from(Random(0))
        return [(notation.roll(dice, faces), 1) for _ in range(count)], count
    out_of = lcm(*(share.denominator for share, _ in throws))
    return [(notation.enter(dice, faces), int(share * out_of)) for share, faces in throws], 0


class Outcomes(NamedTuple):
    ways: Counter[Outcome]
    samples: int


def outcomes(ruleset: Ruleset, fight: Fight, attempt: Attempt) -> Outcomes:
    """Of any judged roll."""
    contest, ways = contests.contest_of(ruleset, fight, attempt), Counter[Outcome]()
    rolls, samples = _rolls(contest.dice)
    for roll, count in rolls:
        ways[ruleset.verdict(attempt, contest, roll).outcome] += count
    return Outcomes(ways, samples)


def _amounts(expression: str, types: tuple[str, ...]) -> list[tuple[float, Amounts]]:
    """Each roll of damage, with its share. Where there are too many, each type is taken by itself, which can
    differ in the rounding."""
    each = []
    for kind, ways in expressions.totals_by_type(expression, types).items():
        out_of = sum(ways.values())
        each.append([(count / out_of, kind, max(0, total)) for total, count in ways.items()])
    if prod(map(len, each)) > _MOST_AMOUNTS:
        return [(share, {kind: amount}) for parts in each for share, kind, amount in parts]
    return [
        (prod(part[0] for part in parts), {kind: amount for _, kind, amount in parts})
        for parts in product(*each)
    ]


class Aim:
    """One actor's actions against one target. It takes the steps that play does, for each outcome in turn."""

    def __init__(self, rules: Rules, fight: Fight, actor: Combatant, target: Combatant) -> None:
        self._ruleset, self._fight, self._actor, self._target = rules.ruleset, fight, actor, target
        # A multiattack repeats its parts.
        self._averages: dict[tuple[str, str, Outcome], float] = {}

    def _taken(self, attempt: Attempt, step: ev.AttemptStep.ValueType) -> float:
        """On average."""
        ruleset, action = self._ruleset, attempt.action
        expression = landing.amount_dice(ruleset, attempt, step)
        if expression and (key := (action.name, expression, attempt.outcome)) not in self._averages:
            tags, self._averages[key] = saved_actions.tags(action), 0
            for share, rolled in _amounts(expression, damage.types_of(ruleset, expression, "")):
                dealt = landing.dealt(ruleset, attempt, rolled)
                taken = ruleset.damage_taken(self._fight, self._target, dealt, tags)
                self._averages[key] += share * sum(taken.values())
        return self._averages[key] if expression else 0

    def _expected(self, attempt: Attempt) -> float | None:
        """The damage that follows from an outcome. None if that rests on the game master's word."""
        if attempt.save:
            return self._taken(attempt, ev.ATTEMPT_STEP_SHARED_DAMAGE)
        if attempt.outcome not in HITS:
            return 0
        taken = self._taken(attempt, ev.ATTEMPT_STEP_HIT_DAMAGE)
        if not attempt.action.save_damage:
            return taken
        save = landing.save_after(attempt)
        save.save = attempt.action.save
        further = self._judged(save)
        return taken + further.expected_damage if further.HasField("expected_damage") else None

    def _judged(self, attempt: Attempt) -> AttackOdds:
        ways, samples = outcomes(self._ruleset, self._fight, attempt)
        if ways[OUTCOME_UNSPECIFIED]:
            return AttackOdds()
        landed = sum(n for one, n in ways.items() if (one not in SUCCESSES if attempt.save else one in HITS))
        odds, expected = AttackOdds(success=chance(landed, ways.total(), samples)), 0.0
        for attempt.outcome, count in ways.items():
            if (each := self._expected(attempt)) is None:
                return odds
            expected += count * each
        odds.expected_damage = expected / ways.total()
        return odds

    def odds(self, action: Action) -> AttackOdds:
        each, attacks = [], 0
        for part in saved_actions.parts(self._actor.sheet, action):
            attempt = Attempt(actor_id=self._actor.id, target_id=self._target.id, action=part)
            if saved_actions.is_attack(part):
                attempt.earlier_attacks, attacks = attacks, attacks + 1
            else:
                attempt.save = part.save
            if saved_actions.is_attack(part) or part.save:
                each.append(self._judged(attempt))
            else:
                each.append(AttackOdds(expected_damage=self._taken(attempt, ev.ATTEMPT_STEP_SHARED_DAMAGE)))
        # The chance is that of the first attack, even if something else comes before it.
        parts = saved_actions.parts(self._actor.sheet, action)
        first = next(
            (odds for odds, part in zip(each, parts, strict=True) if saved_actions.is_attack(part)), each[0]
        )
        whole = AttackOdds(success=first.success if first.HasField("success") else None)
        if all(odds.HasField("expected_damage") for odds in each):
            whole.expected_damage = sum(odds.expected_damage for odds in each)
        if self._target.sheet.HasField("armor_class"):
            whole.armor_class = self._target.sheet.armor_class
        return whole
