"""Outcomes that a player calls instead of leaving them to the dice.

A player may call only their own roll, and only at a table that lets them enter rolls. It is then marked.
"""

from collections.abc import Iterable

from turnlog.v1.action_pb2 import Action
from turnlog.v1.event_pb2 import Attempt
from turnlog_service.dice import fairness
from turnlog_service.encounter.checks.player_fields import entering_forbidden
from turnlog_service.encounter.ruleset import unjudged
from turnlog_service.encounter.table import Table
from turnlog_service.refusal import denied

# A figure past these, and past the best on the sheet, leaves a d20 no say.
_HIGHEST_BONUS = 20
_HIGHEST_DC = 30


def may_call(table: Table) -> bool:
    return table.caller.game_master or not table.fight.settings.forbid_player_entered_rolls


def check_dice(table: Table, expression: str) -> None:
    if not (may_call(table) or fairness.falls_freely(expression)):
        raise entering_forbidden("dice that fix their own result", "Roll them plainly, as in 1d20+5.", "dice")


def _has_outsized_figure(attempt: Attempt, saved: Iterable[Action], made_up_dice: str) -> bool:
    action, given = attempt.action, attempt.circumstances.fields.values()
    modifier = sum(abs(value.number_value) for value in given)
    bonus = fairness.span_and_bonus(made_up_dice)[1] if made_up_dice else abs(action.attack_bonus)
    highest_bonus, highest_dc = _HIGHEST_BONUS, _HIGHEST_DC
    for other in saved:
        highest_bonus, highest_dc = max(highest_bonus, other.attack_bonus), max(highest_dc, other.save_dc)
    return modifier > _HIGHEST_BONUS // 2 or bonus > highest_bonus or action.save_dc > highest_dc


def _rolls_other_dice(table: Table, attempt: Attempt) -> bool:
    """Whether its dice are not those that the ruleset judges, as `4d100` is not a d20."""
    usual = Attempt(actor_id=attempt.actor_id, target_id=attempt.target_id)
    contest = table.ruleset.attack(table.fight, usual)
    if contest.judge is unjudged or not contest.dice:
        return False
    return fairness.span_and_bonus(attempt.action.attack_dice)[0] != fairness.span_and_bonus(contest.dice)[0]


def check(table: Table, attempt: Attempt) -> None:
    """Checks what a player has planned, and marks it as called if its dice fix its outcome."""
    dice, saved = attempt.action.attack_dice, table.fight.combatants[attempt.actor_id].sheet.actions
    if attempt.outcome and not (attempt.target_id or all(map(table.caller.plays, attempt.target_ids))):
        raise denied("NOT_YOURS", "A player cannot say how someone else's save comes out.", "Leave it out.")
    if dice and not fairness.falls_freely(dice):
        check_dice(table, dice)
        attempt.called = True
    elif not may_call(table):
        made_up = "" if any(other.attack_dice == dice for other in saved) else dice
        if made_up and attempt.target_id and _rolls_other_dice(table, attempt):
            raise entering_forbidden("other dice than the game's", "Give a bonus instead.", "attack_dice")
        if _has_outsized_figure(attempt, saved, made_up):
            way_out = "Ask the game master to put it on the sheet."
            raise entering_forbidden("a bonus or DC that leaves the die no say", way_out, "made_up")
