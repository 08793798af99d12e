"""Picking who goes next, for systems with no order in advance."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from turnlog.v1.turn_pb2 import Option
from turnlog.v1.view_pb2 import PHASE_TURNS
from turnlog_service.encounter.state import Combatant, Fight, Place
from turnlog_service.encounter.system import Placing, Question
from turnlog_service.encounter.table import Table
from turnlog_service.encounter.toolkit import order


def between_picks(fight: Fight) -> bool:
    """Whether the round is under way, with no turn active and none lined up."""
    return fight.phase == PHASE_TURNS and fight.active is None and fight.next_slot() is None


def yet_to_act(fight: Fight) -> list[Combatant]:
    acted = fight.acted
    return [who for key, who in fight.combatants.items() if key not in acted and not who.defeated]


def line_up(table: Table, combatant_id: str, label: str, reason: str) -> None:
    order.change(
        table, [Placing(order.rank_last(table.fight), label, Place(combatant_id, reason), once=True)]
    )


@lru_cache(maxsize=4096)
def _option(combatant_id: str, name: str) -> Option:
    return Option(id=combatant_id, label=name, combatant_id=combatant_id)


def options_of(candidates: Iterable[Combatant]) -> list[Option]:
    return [_option(who.id, who.name) for who in candidates]


def pick(
    text: str,
    chooser_ids: Iterable[str],
    candidates: Sequence[Combatant],
    answer: Callable[[Table, str], None],
) -> Question:
    """`answer` is given the id of the combatant picked. Players are never offered a hidden one."""
    return Question("pick", text, tuple(chooser_ids), options_of(candidates), answer)
