"""What an action is likely to do to a target, by the ruleset's own judgement of every way the dice can
fall."""

from collections import Counter
from functools import lru_cache
from itertools import product
from math import lcm, prod

from turnlog.v1.action_pb2 import Action
from turnlog.v1.command_pb2 import OUTCOME_UNSPECIFIED
from turnlog.v1.dice_pb2 import Roll
from turnlog.v1.event_pb2 import Attempt
from turnlog.v1.odds_pb2 import AttackOdds
from turnlog_service.dice import notation
from turnlog_service.encounter.health import damage
from turnlog_service.encounter.rolls import resolving
from turnlog_service.encounter.rules import Rules
from turnlog_service.encounter.ruleset import HITS, SUCCESSES, Amounts, Outcome, first_face
from turnlog_service.encounter.sheets import saved_actions
from turnlog_service.encounter.state import Combatant, Fight
from turnlog_service.odds import expressions
from turnlog_service.odds.chances import chance

_MOST_AMOUNTS = 500


def _read(roll: Roll) -> tuple[int, int]:
    return first_face(roll), roll.total


@lru_cache(maxsize=512)
def _readings(dice: str) -> tuple[Counter[tuple[int, int]], int]:
    """The ways of each natural face and total, and the samples that they rest on."""
    if not dice:
        return Counter([(0, 0)]), 0
    try:
        throws = expressions.throws(dice)
    except expressions.TooMany:
        count = min(expressions.SAMPLES, int(20_000 / notation.parse(dice).dice))
        return expressions.sampled(lambda faces: _read(notation.roll(dice, faces)), count), count
    out_of, ways = lcm(*(share.denominator for share, _ in throws)), Counter[tuple[int, int]]()
    for share, faces in throws:
        ways[_read(notation.enter(dice, faces))] += int(share * out_of)
    return ways, 0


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
    """One actor's actions against one target."""

    def __init__(self, rules: Rules, fight: Fight, actor: Combatant, target: Combatant) -> None:
        self._rules, self._fight, self._actor, self._target = rules, fight, actor, target
        # A multiattack repeats its parts.
        self._averages: dict[tuple[str, str, Outcome], float] = {}

    def _outcomes(self, action: Action, save: str, earlier_attacks: int = 0) -> tuple[Counter[Outcome], int]:
        attempt = Attempt(
            actor_id=self._actor.id,
            target_id=self._target.id,
            action=action,
            save=save,
            earlier_attacks=earlier_attacks,
        )
        contest, found = resolving.contest_of(self._rules, self._fight, attempt), Counter[Outcome]()
        readings, samples = _readings(contest.dice)
        for (face, total), ways in readings.items():
            found[contest.judge(face, total)] += ways
        return found, samples

    def _taken(self, action: Action, expression: str, outcome: Outcome) -> float:
        """On average."""
        if not expression:
            return 0
        if (key := (action.name, expression, outcome)) in self._averages:
            return self._averages[key]
        ruleset, tags, taken = self._rules.ruleset, saved_actions.tags(action), 0.0
        for share, rolled in _amounts(expression, damage.types_of(ruleset, expression, "")):
            dealt = ruleset.damage_dealt(rolled, outcome, action.half_on_save)
            taken += share * sum(ruleset.damage_taken(self._fight, self._target, dealt, tags).values())
        self._averages[key] = taken
        return taken

    def _against_save(self, action: Action, expression: str) -> AttackOdds:
        outcomes, samples = self._outcomes(action, action.save)
        if outcomes[OUTCOME_UNSPECIFIED]:
            return AttackOdds()
        failed = outcomes.total() - sum(outcomes[outcome] for outcome in SUCCESSES)
        taken = sum(ways * self._taken(action, expression, outcome) for outcome, ways in outcomes.items())
        return AttackOdds(
            success=chance(failed, outcomes.total(), samples), expected_damage=taken / outcomes.total()
        )

    def _attack(self, action: Action, earlier_attacks: int) -> AttackOdds:
        outcomes, samples = self._outcomes(action, "", earlier_attacks)
        if outcomes[OUTCOME_UNSPECIFIED]:
            return AttackOdds()
        odds = AttackOdds(success=chance(sum(outcomes[hit] for hit in HITS), outcomes.total(), samples))
        further = (
            self._against_save(action, action.save_damage)
            if action.save_damage
            else AttackOdds(expected_damage=0)
        )
        if further.HasField("expected_damage"):
            dice = {
                hit: action.damage and self._rules.ruleset.damage_dice(action.damage, hit)
                for hit in HITS
                if outcomes[hit]
            }
            taken = sum(
                outcomes[hit] * (self._taken(action, dice[hit], hit) + further.expected_damage)
                for hit in dice
            )
            odds.expected_damage = taken / outcomes.total()
        return odds

    def odds(self, action: Action) -> AttackOdds:
        each, attacks = [], 0
        for part in saved_actions.parts(self._actor.sheet, action):
            if saved_actions.is_attack(part):
                each.append(self._attack(part, attacks))
                attacks += 1
            elif part.save:
                each.append(self._against_save(part, part.damage))
            else:
                each.append(AttackOdds(expected_damage=self._taken(part, part.damage, OUTCOME_UNSPECIFIED)))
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
