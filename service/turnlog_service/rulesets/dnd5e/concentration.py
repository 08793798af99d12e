"""The check that damage calls for from someone who concentrates."""

from collections.abc import Mapping
from functools import partial
from typing import ClassVar

from turnlog.v1 import command_pb2 as cmd
from turnlog.v1 import event_pb2 as ev
from turnlog.v1.dice_pb2 import Roll
from turnlog.v1.event_pb2 import Attempt
from turnlog.v1.rulesets_pb2 import Dnd5eStats
from turnlog_service.encounter import concentration
from turnlog_service.encounter.forms import typed
from turnlog_service.encounter.ruleset import Check, Contest, Outcome, d20, known, saves_at, unjudged
from turnlog_service.encounter.state import Fight
from turnlog_service.encounter.table import Table
from turnlog_service.encounter.toolkit import owe
from turnlog_service.rulesets.dnd5e.conditions import in_2024

LOWEST_DC = 10
HIGHEST_DC_IN_2024 = 30


class ConcentrationCheck(Check):
    outcomes: ClassVar[Mapping[str, Outcome]] = {"held": cmd.OUTCOME_SUCCESS, "lost": cmd.OUTCOME_FAILURE}

    def purpose(self, fight: Fight, attempt: Attempt) -> str:
        return f"concentration, DC {attempt.action.save_dc}"

    def contest(self, fight: Fight, attempt: Attempt) -> Contest:
        who, dc = fight.combatants[attempt.target_id], attempt.action.save_dc
        stats, bonus = typed(Dnd5eStats, who.stats), known(who.sheet, "concentration_bonus")
        bonus = known(stats, "constitution_save") if bonus is None else bonus
        # A roll would tell its player of a secret effect.
        if bonus is None or attempt.secret or stats.rolls_elsewhere:
            return Contest("", unjudged)
        return Contest(d20(bonus), partial(saves_at, dc), dc)

    def still_owed(self, fight: Fight, attempt: Attempt) -> Attempt | None:
        if not (held := concentration.held(fight, attempt.target_id)):
            return None
        now = Attempt(secret=all(effect.secret for effect in held))
        now.MergeFrom(attempt)
        return now

    def land(self, table: Table, attempt: Attempt, roll: Roll | None) -> None:
        key, held = attempt.target_id, attempt.outcome == cmd.OUTCOME_SUCCESS
        table.emit(ev.ConcentrationSettled(combatant_id=key, held=held, check_sequence=attempt.hit_sequence))
        if not held:
            concentration.end(table, key)


CHECKS = {concentration.CHECK: ConcentrationCheck()}


def call_for_check(table: Table, damage: ev.Damaged) -> None:
    if not concentration.held(table.fight, damage.target_id):
        return
    dc = max(LOWEST_DC, damage.taken // 2)
    dc = min(dc, HIGHEST_DC_IN_2024) if in_2024(table.fight) else dc
    attempt = Attempt(target_id=damage.target_id, save="constitution", check=concentration.CHECK)
    attempt.action.name, attempt.action.save_dc = "Concentration", dc
    attempt.hit_sequence = table.emit(ev.ConcentrationTested(combatant_id=damage.target_id, dc=dc)).sequence
    owe(table, attempt)
