"""Putting a turn off, and stepping in later."""

from collections.abc import Iterator
from functools import partial

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.turn_pb2 import Option
from turnlog_service.encounter import order, turns
from turnlog_service.encounter.state import Fight, Place
from turnlog_service.encounter.system import Placing, Question
from turnlog_service.encounter.table import Table

STEPS_IN = "delayed"

_DELAY = (Option(id="delay", label="Delay"),)
_STEP_IN = Option(id="step_in", label="Step in next")
_LOSE = Option(id="lose", label="Give up the turn")


def _delay(combatant_id: str, table: Table, option_id: str) -> None:
    table.emit(ev.TurnDelayed(combatant_ids=[combatant_id]))
    turns.finish(table, [combatant_id])


def _end_delay(combatant_id: str, for_good: bool, table: Table, option_id: str) -> None:
    fight, lost = table.fight, option_id == _LOSE.id
    table.emit(ev.DelayEnded(combatant_ids=[combatant_id], lost=lost))
    if not lost:
        # Whoever delayed first stood earlier in the order, and so goes first in a gap that several want.
        rank = order.rank_next(fight, fight.delaying[combatant_id])
        placing = Placing(rank, STEPS_IN, Place(combatant_id, "steps in after a delay"), once=not for_good)
        leaving = [(slot, combatant_id) for slot in fight.slots_of(combatant_id)] if for_good else []
        order.change(table, [placing], leaving=leaving)


def offer_delay(fight: Fight, combatant_id: str) -> Question:
    """For an actor of the active turn."""
    text = f"{fight.combatants[combatant_id].name}: delay this turn?"
    return Question(
        f"delay:{combatant_id}", text, (combatant_id,), _DELAY, partial(_delay, combatant_id), True
    )


def offers_to_step_in(fight: Fight, *, for_good: bool = False, last_call: bool = False) -> Iterator[Question]:
    """One for each delayer. A last call holds up play; `for_good` moves the place for later rounds too."""
    for combatant_id in fight.delaying:
        who = fight.combatants[combatant_id]
        if not who.defeated:
            text = (
                f"{who.name}: act now, or lose the delayed turn?"
                if last_call
                else f"{who.name}: end the delay?"
            )
            options = (_LOSE, _STEP_IN) if last_call else (_STEP_IN,)
            answer = partial(_end_delay, who.id, for_good)
            yield Question(f"step in:{who.id}", text, (who.id,), options, answer, optional=not last_call)
