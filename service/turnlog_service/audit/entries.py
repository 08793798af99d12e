"""A revision as an archive holds it: each event with its proof, or with its digest alone."""

from collections.abc import Sequence

from msgspec import Struct

from turnlog.v1.event_pb2 import Event
from turnlog.v1.log_pb2 import DISCLOSURE_WHOLE, DISCLOSURE_WITHHELD, Disclosure, LoggedEvent
from turnlog_service.log import chain
from turnlog_service.views.narrate import narrate


class Entry(Struct):
    event: Event
    digest: bytes
    disclosure: Disclosure.ValueType = DISCLOSURE_WHOLE
    # Of a whole event: what its digest was made from.
    salt: bytes = b""
    stored: bytes = b""
    # Of a withheld open roll: its number, so that the count can still be checked.
    open_roll: int = 0
    text: str = ""

    @property
    def whole(self) -> bool:
        return self.disclosure == DISCLOSURE_WHOLE

    @property
    def kind(self) -> str:
        """Empty when withheld."""
        return self.event.WhichOneof("kind") or ""


class Sealed(Struct):
    revision: int
    head: bytes
    entries: list[Entry]

    @property
    def events(self) -> list[Event]:
        return [entry.event for entry in self.entries]


def whole_entry(salt: bytes, stored: bytes) -> Entry:
    return Entry(Event.FromString(stored), chain.digest(salt, stored), salt=salt, stored=stored)


def unpacked(revision: int, head: bytes, body: bytes) -> Sealed:
    """A stored revision, as the game master gets it."""
    return Sealed(revision, head, [whole_entry(salt, stored) for salt, stored in chain.salted(body)])


def redacted(sealed: Sealed, shown: Sequence[LoggedEvent]) -> Sealed:
    """The salt of an event that is not shown whole stays behind, so that its digest cannot be guessed at."""
    entries = []
    for entry, logged in zip(sealed.entries, shown, strict=True):
        roll = entry.event.rolled.roll
        number = roll.number if logged.disclosure == DISCLOSURE_WITHHELD and not roll.secret else 0
        copy = Entry(logged.event, entry.digest, logged.disclosure, open_roll=number)
        entries.append(entry if copy.whole else copy)
    return Sealed(sealed.revision, sealed.head, entries)


class Names:
    """Combatants' names as the archive itself gives them, so that a reader can word each sentence again."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        # By revision: the names before and after it, of those whom it renamed.
        self._renamed: dict[int, tuple[dict[str, str], dict[str, str]]] = {}

    def __call__(self, combatant_id: str) -> str:
        return self._names.get(combatant_id, "someone")

    def follow(self, sealed: Sealed) -> None:
        """Takes in a whole revision, because hit points are rolled before their combatant is added."""
        for entry in sealed.entries:
            kind, event = entry.kind, entry.event
            if kind in ("combatant_added", "combatant_edited"):
                change = getattr(event, kind)
                key, name = change.combatant_id, change.sheet.name
                if self._names.setdefault(key, name) != name:
                    before, after = self._renamed.setdefault(sealed.revision, ({}, {}))
                    before.setdefault(key, self._names[key])
                    self._names[key] = after[key] = name
            elif kind in ("undone", "redone"):
                before, after = self._renamed.get(getattr(event, kind).revision, ({}, {}))
                self._names.update(before if kind == "undone" else after)

    def tell(self, entry: Entry) -> str:
        return narrate(entry.event, self)
