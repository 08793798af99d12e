"""The turn of a character who is down, in systems where a place rests on a declaration."""

from collections.abc import Iterable, Iterator

from turnlog_service.encounter.state import Combatant, Place, Rank
from turnlog_service.encounter.system import Placing


def kept_turns(entrants: Iterable[Combatant], rank: Rank) -> Iterator[Placing]:
    """They neither declare nor roll, and keep a turn for such things as death saves."""
    for who in entrants:
        if who.down:
            yield Placing(rank, "down", Place(who.id, "down, so last in the round"))
