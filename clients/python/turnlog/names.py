"""Finds things by a name as people type it: in any letter case, by any part that only one of them begins
with."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from turnlog.v1.view_pb2 import CombatantView, View

T = TypeVar("T")

_LISTED = 20
_QUOTED = 60
_LONGEST_NAME_IN_WORDS = 8
_MARKS = dict.fromkeys(range(0x300, 0x370))


class UnclearName(Exception):
    """A name that fits nothing, or more than one thing. `message` says so, and lists the choices."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message


def _words(name: str) -> list[str]:
    return re.findall(r"\d+|[^\W\d_]+", unicodedata.normalize("NFKD", name).casefold().translate(_MARKS))


def _abbreviates(typed: Sequence[str], name: Sequence[str]) -> bool:
    """Each typed word begins a word of the name, in order. Numbers are whole: "g1" is not "Goblin 12"."""
    rest = iter(name)
    return all(
        any(word == part if part.isdigit() else word.startswith(part) for word in rest) for part in typed
    )


def matches(typed: str, things: Iterable[T], names: Callable[[T], Sequence[str]]) -> list[T]:
    """The things that fit best: by the whole name, or else by its start, or else by starts of its words."""
    words, whole = _words(typed), typed.strip().casefold()
    tests: list[Callable[[str], bool]] = [lambda name: bool(whole) and name.casefold() == whole]
    if words:
        tests += [
            lambda name: "".join(_words(name)) == "".join(words),
            lambda name: _abbreviates(words, _words(name)[: len(words)]),
            lambda name: _abbreviates(words, _words(name)),
        ]
    things = list(things)
    for test in tests:
        if found := [thing for thing in things if any(map(test, names(thing)))]:
            return found
    return []


def listed(names: Iterable[str]) -> str:
    """With commas between, and no more than a person will read."""
    names = list(names)
    more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return ", ".join(names[:_LISTED]) + more


def _quoted(typed: str) -> str:
    return repr(typed if len(typed) <= _QUOTED else typed[:_QUOTED] + "…")


def pick(typed: str, things: Iterable[T], what: str, names: Callable[[T], Sequence[str]]) -> T:
    """The one thing that fits. `UnclearName` shows the first of each thing's `names`."""
    things = list(things)
    found = matches(typed, things, names)
    if len(found) == 1:
        return found[0]
    if found:
        candidates = listed(names(thing)[0] for thing in found)
        raise UnclearName(f"{_quoted(typed)} fits more than one {what}: {candidates}. Type more.")
    choices = f"Choose from: {listed(names(thing)[0] for thing in things)}." if things else "There is none."
    raise UnclearName(f"No {what} is called {_quoted(typed)}. {choices}")


def _name_of(who: CombatantView) -> list[str]:
    return [who.sheet.name]


def combatant(view: View, typed: str) -> CombatantView:
    """The one combatant that is meant. Their id names them too."""
    namesakes = [who for who in view.combatants if who.sheet.name.casefold() == typed.strip().casefold()]
    if namesakes[1:]:
        ids = listed(who.id for who in namesakes)
        raise UnclearName(f"Several are called {_quoted(typed)}. Name one by their id: {ids}.")
    by_id = [who for who in view.combatants if who.id == typed.strip()]
    if by_id and not matches(typed, view.combatants, _name_of):
        return by_id[0]
    return pick(typed, view.combatants, "combatant", _name_of)


def by_whole_name(view: View, typed: str) -> list[CombatantView]:
    """A combatant, a group, a side or everyone. A short prefix must never hit six goblins."""
    whole, everyone = typed.strip().casefold(), view.combatants
    return (
        [who for who in everyone if who.sheet.name.casefold() == whole]
        or [who for who in everyone if who.sheet.group.casefold() == whole]
        or [who for who in everyone if who.sheet.side.casefold() == whole]
        or [who for who in everyone if who.sheet.group and who.sheet.group.casefold() + "s" == whole]
        or [who for who in everyone if whole in ("all", "everyone", "everybody")]
    )


def _phrases(typed: Sequence[str], known: Sequence[str]) -> Iterator[list[str]]:
    """The runs of words between commas. A number belongs to the word before it, as in `goblin 2`."""
    run: list[str] = []
    for argument in typed:
        # The comma in "Werewolf, Hybrid Form" parts nothing.
        whole = "," in argument[1:] and any(argument.casefold() in name.casefold() for name in known)
        for index, part in enumerate([argument] if whole else argument.split(",")):
            if index:
                yield run
                run = []
            if run and part.strip().isdigit():
                run[-1] += " " + part
            elif part.strip():
                run.append(part)
    yield run


def combatants(
    view: View, typed: str | Sequence[str], *, standing: bool = False, repeats: bool = False
) -> list[CombatantView]:
    """Those named in a line or a list of words. The longest run of words that names somebody is one name.

    With `standing`, a group or a side means its members who are not defeated. With `repeats`, someone who is
    named twice comes twice.
    """
    found: list[CombatantView] = []
    typed = typed.split() if isinstance(typed, str) else typed
    for words in _phrases(typed, [who.sheet.name for who in view.combatants]):
        while words:
            for length in range(min(len(words), _LONGEST_NAME_IN_WORDS), 0, -1):
                name = " ".join(words[:length])
                if (members := by_whole_name(view, name)) or matches(name, view.combatants, _name_of):
                    break
            by_own_name = not members or members[0].sheet.name.casefold() == name.strip().casefold()
            if standing and not by_own_name:
                members = [who for who in members if not who.vitals.defeated]
                if not members:
                    raise UnclearName(f"Nobody of {_quoted(name)} is left. Name one by their own name.")
            found += [combatant(view, name)] if by_own_name else members
            words = words[length:]
    if typed and not found:
        raise UnclearName("The name is empty. Name a combatant, a group or a side.")
    return found if repeats else list({who.id: who for who in found}.values())
