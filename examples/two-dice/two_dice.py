"""A house rule: 7 or more on 2d6 succeeds, and armour takes its number off the damage."""

from collections.abc import Collection

from turnlog.v1 import command_pb2 as cmd
from turnlog.v1.event_pb2 import Attempt
from turnlog_service.encounter.ruleset import Amounts, Condition, Contest, Outcome, Ruleset
from turnlog_service.encounter.state import Combatant, Fight


def attack_outcome(face: int, total: int) -> Outcome:
    return cmd.OUTCOME_CRITICAL_HIT if total >= 12 else cmd.OUTCOME_HIT if total >= 7 else cmd.OUTCOME_MISS


def save_outcome(face: int, total: int) -> Outcome:
    return cmd.OUTCOME_SUCCESS if total >= 7 else cmd.OUTCOME_FAILURE


class TwoDice(Ruleset):
    id = "two-dice"
    name = "Two dice"
    summary = (
        "7 or more on 2d6 hits or saves, and 12 adds a d6 of damage. Armour takes its number off each blow."
    )
    conditions = {"shaken": Condition("Takes its value off attacks.", valued=True)}  # noqa: RUF012
    unused_sheet_fields = ("resistances", "immunities", "vulnerabilities", "concentration_bonus")

    def attack(self, fight: Fight, attempt: Attempt) -> Contest:
        bonus = attempt.action.attack_bonus - fight.conditions(attempt.actor_id).get("shaken", 0)
        return Contest(attempt.action.attack_dice or f"2d6{bonus:+}", attack_outcome, against=7)

    def save(self, fight: Fight, attempt: Attempt) -> Contest:
        return Contest("2d6", save_outcome, against=7)

    def damage_dice(self, expression: str, outcome: Outcome) -> str:
        return f"{expression}+1d6" if outcome == cmd.OUTCOME_CRITICAL_HIT else expression

    def damage_taken(self, fight: Fight, target: Combatant, dealt: Amounts, tags: Collection[str]) -> Amounts:
        return {kind: max(0, amount - target.sheet.armor_class) for kind, amount in dealt.items()}
