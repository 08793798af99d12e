"""Picking who goes next, for systems with no order in advance."""

from collections.abc import Callable, Iterable, Sequence

from turnlog.v1.turn_pb2 import Option
from turnlog_service.encounter import order
from turnlog_service.encounter.state import Combatant, Fight, Place
from turnlog_service.encounter.system import Placing, Question
from turnlog_service.encounter.table import Table


def between_picks(fight: Fight) -> bool:
    """Whether the round is under way, with no turn active and none lined up."""
    return fight.round > 0 and fight.active is None and next(fight.slots_ahead(), None) is None


def yet_to_act(fight: Fight) -> list[Combatant]:
    return [who for who in fight.standing() if who.id not in fight.acted]


def line_up(table: Table, combatant_id: str, label: str, reason: str) -> None:
    order.change(
        table, [Placing(order.rank_last(table.fight), label, Place(combatant_id, reason), once=True)]
    )


def pick(
    text: str,
    chooser_ids: Iterable[str],
    candidates: Sequence[Combatant],
    answer: Callable[[Table, str], None],
) -> Question:
    """`answer` is given the id of the combatant picked. Players are never offered a hidden one."""
    options = [Option(id=who.id, label=who.name, combatant_id=who.id) for who in candidates]
    return Question("pick", text, tuple(chooser_ids), options, answer)
