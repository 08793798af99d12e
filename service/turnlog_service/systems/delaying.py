"""Putting a turn off, and stepping in later."""

from collections.abc import Iterable, Iterator
from functools import cache, partial

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.turn_pb2 import Option
from turnlog.v1.view_pb2 import PHASE_TURNS
from turnlog_service.encounter.state import Fight, Place
from turnlog_service.encounter.system import Placing, Question
from turnlog_service.encounter.table import Table
from turnlog_service.encounter.toolkit import active_turn, order

STEPS_IN = "delayed"

_STEP_IN = Option(id="step_in", label="Step in next")
_INTERRUPT = Option(id="interrupt", label="Interrupt now")
_LOSE = Option(id="lose", label="Give up the turn")


@cache
def _delay_option(word: str) -> tuple[Option]:
    return (Option(id=word, label=word.capitalize()),)


def _delay(combatant_id: str, table: Table, option_id: str) -> None:
    table.emit(ev.TurnDelayed(combatant_ids=[combatant_id]))
    active_turn.finish(table, [combatant_id])


def lose(table: Table, combatant_ids: Iterable[str]) -> None:
    """Those of them who are delaying lose that turn."""
    if lost := [key for key in combatant_ids if key in table.fight.delaying]:
        table.emit(ev.DelayEnded(combatant_ids=lost, lost=True))


def drop_defeated(table: Table) -> None:
    lose(table, [key for key in table.fight.delaying if table.fight.combatants[key].defeated])


def step_in(table: Table, combatant_id: str, for_good: bool = False) -> None:
    fight = table.fight
    table.emit(ev.DelayEnded(combatant_ids=[combatant_id]))
    # Whoever delayed first stood earlier in the order, and so goes first in a gap that several want.
    rank = order.rank_next(fight, fight.delaying[combatant_id])
    placing = Placing(rank, STEPS_IN, Place(combatant_id, "steps in after a delay"), once=not for_good)
    leaving = [(slot, combatant_id) for slot in fight.slots_of(combatant_id)] if for_good else []
    order.change(table, [placing], leaving=leaving)


def _end_delay(combatant_id: str, for_good: bool, table: Table, option_id: str) -> None:
    if option_id == _LOSE.id:
        lose(table, [combatant_id])
        return
    turn = table.fight.active
    step_in(table, combatant_id, for_good)
    if option_id == _INTERRUPT.id and turn:
        rank = order.rank_next(table.fight, table.events[-1].sequence)
        places = [Place(key, "goes on after an interruption") for key in turn.waiting_ids]
        active_turn.withdraw(table, turn.waiting_ids)
        order.change(table, [Placing(rank, "interrupted", place, once=True) for place in places])


def offers_to_delay(fight: Fight, word: str = "delay") -> Iterator[Question]:
    """One for each actor of the active turn who has done nothing in it yet. `word` is the game's own."""
    if turn := fight.active:
        barred = {*turn.begun_ids, *turn.extra_ids, *turn.unable_ids}
        for key in turn.waiting_ids:
            if key not in barred:
                text, answer = f"{fight.combatants[key].name}: {word} this turn?", partial(_delay, key)
                yield Question(f"delay:{key}", text, (key,), _delay_option(word), answer, optional=True)


def offers_to_step_in(
    fight: Fight, *, for_good: bool = False, last_call: bool = False, may_interrupt: bool = False
) -> Iterator[Question]:
    """One for each delayer. A last call holds up play; `for_good` moves the place for later rounds too.

    With `may_interrupt`, they can also go in the middle of a turn that is in sight, which goes on afterwards.
    """
    acting = fight.active.waiting_ids if fight.active and may_interrupt and fight.delaying else ()
    steps = (_STEP_IN, _INTERRUPT) if any(not fight.combatants[key].hidden for key in acting) else (_STEP_IN,)
    for combatant_id in fight.delaying if fight.phase == PHASE_TURNS else ():
        who = fight.combatants[combatant_id]
        if not who.defeated:
            text = (
                f"{who.name}: act now, or lose the delayed turn?"
                if last_call
                else f"{who.name}: end the delay?"
            )
            options = (_LOSE, _STEP_IN) if last_call else steps
            answer = partial(_end_delay, who.id, for_good)
            yield Question(f"step in:{who.id}", text, (who.id,), options, answer, optional=not last_call)
