"""Outcomes that a player calls instead of leaving them to the dice.

A player may call only their own roll, and only at a table that lets them enter rolls. It is then marked.
Their sheet is no witness, since they may have written it.
"""

from turnlog.v1.event_pb2 import Attempt
from turnlog_service.dice import fairness
from turnlog_service.encounter.checks.player_fields import entering_forbidden
from turnlog_service.encounter.ruleset import unjudged
from turnlog_service.encounter.table import Table
from turnlog_service.refusal import denied

# A character's DCs are at most this much above their bonuses.
_DC_ABOVE_BONUS = 5


def may_call(table: Table) -> bool:
    return table.caller.game_master or not table.fight.settings.forbid_player_entered_rolls


def check_figure(table: Table, figure: float, field: str, above_bonus: int = 0) -> None:
    """A figure that no character of the game has would leave the dice no say."""
    most = table.ruleset.highest_bonus + above_bonus
    if abs(figure) > most and not may_call(table):
        raise entering_forbidden(
            f"{field.replace('_', ' ')} and modifier of {abs(figure):g} in all, which is over {most}",
            "Ask the game master to enter it.",
            field,
        )


def _has_own_dice(table: Table, attempt: Attempt) -> bool:
    """Whether the ruleset would judge other dice than its own."""
    usual = table.ruleset.attack(table.fight, Attempt(actor_id=attempt.actor_id, target_id=attempt.target_id))
    return usual.judge is not unjudged and not fairness.is_like(attempt.action.attack_dice, usual.dice or "0")


def check(table: Table, attempt: Attempt) -> None:
    """Checks what a player has planned, and marks it as called if its dice are not the game's."""
    action = attempt.action
    if attempt.outcome and not (attempt.target_id or all(map(table.caller.plays, attempt.target_ids))):
        raise denied("NOT_YOURS", "A player cannot say how someone else's save comes out.", "Leave it out.")
    if action.attack_dice and _has_own_dice(table, attempt):
        if not may_call(table):
            raise entering_forbidden("other dice than the game's", "Give a bonus instead.", "attack_dice")
        attempt.called = True
    modifier = sum(abs(value.number_value) for value in attempt.circumstances.fields.values())
    bonus = fairness.bonus_of(action.attack_dice) if action.attack_dice else abs(action.attack_bonus)
    check_figure(table, bonus + modifier, "attack_bonus")
    check_figure(table, action.save_dc + modifier, "save_dc", _DC_ABOVE_BONUS)
