"""What systems with declarations share."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from google.protobuf.message import Message

from turnlog_service.encounter.forms import typed
from turnlog_service.encounter.state import Combatant, Fight, Place, Rank
from turnlog_service.encounter.system import Placing
from turnlog_service.refusal import Refusal, invalid

M = TypeVar("M", bound=Message)


def declared(cls: type[M], fight: Fight, who: Combatant) -> M | None:
    """This round's declaration. None for someone who declared nothing, or has not yet."""
    declaration = fight.declarations.get(who.id)
    return None if declaration is None or declaration.form is None else typed(cls, declaration.form)


def acting(cls: type[M], fight: Fight, entrants: Iterable[Combatant]) -> list[tuple[Combatant, M]]:
    """Those who declared something and can still do it, each with their declaration."""
    held = fight.held()
    found = ((who, declared(cls, fight, who)) for who in entrants if not who.down and who.id not in held)
    return [(who, made) for who, made in found if made is not None]


def kept_turns(entrants: Iterable[Combatant], rank: Rank) -> Iterator[Placing]:
    """Those who are down neither declare nor roll, and keep a turn for such things as death saves."""
    for who in entrants:
        if who.down:
            yield Placing(rank, "down", Place(who.id, "down, so last in the round"))


def titled(name: str, words: str) -> str:
    """A declaration's words under the name that it was given, if any: "Sleep (spell)"."""
    return f"{name} ({words})" if name else words


def bad_declaration(message: str) -> Refusal:
    return invalid("BAD_DECLARATION", message)
