"""Folds a log's revisions into an encounter's state."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

from google.protobuf.message import Message
from msgspec.structs import replace

from turnlog.v1.access_pb2 import ROLE_PLAYER
from turnlog.v1.event_pb2 import Event
from turnlog_service.encounter.checks.budget import spent_after
from turnlog_service.encounter.engine.telling import tells
from turnlog_service.encounter.events.evolve import (
    APPLY,
    FINAL,
    FORMAT_VERSION,
    LEDGER_KINDS,
    Apply,
    evolve_ledger,
)
from turnlog_service.encounter.state import Encounter, Fight, Step
from turnlog_service.encounter.system import System
from turnlog_service.refusal import Refusal, not_now


def needs_newer_turnlog() -> Refusal:
    return not_now("NEWER_LOG", "A newer turnlog wrote to this log.", "Upgrade turnlog to open it.")


@cache
def reducer(system: System) -> Mapping[str, Apply]:
    """How each kind of event changes a fight under this system."""

    def remembering(apply: Apply) -> Apply:
        def both(fight: Fight, payload: Message, event: Event) -> Fight:
            fight = apply(fight, payload, event)
            return replace(fight, memory=system.reduce(fight, event))

        return both

    return {kind: remembering(apply) if kind in system.reduces else apply for kind, apply in APPLY.items()}


def restores(first: Event) -> int:
    """The revision that a revision beginning with this event goes back to; 0 unless it undoes or redoes."""
    return first.undone.restores or first.redone.revision


def evolve(
    system: System,
    encounter: Encounter,
    events: Sequence[Event],
    past: Mapping[int, Encounter],
    size: int = 0,
) -> Encounter:
    """The state after one revision, which is stored in `size` bytes. `past` holds the state at the revision
    that it `restores`, if any."""
    if events[0].format > FORMAT_VERSION:
        raise needs_newer_turnlog()
    applies = reducer(system)
    fight, ledger, step, undone = encounter.fight, encounter.ledger, encounter.step, encounter.undone
    stepped = refused = final = False
    for event in events:
        kind = event.WhichOneof("kind") or ""
        if apply := applies.get(kind):
            payload = getattr(event, kind)
            if not refused:
                fight, stepped = apply(fight, payload, event), True
            if kind == "rolled":
                roll = payload.roll
                # Entered dice have no number.
                if number := roll.number:
                    ledger = ledger.after_roll(roll.secret, number)
        elif kind in LEDGER_KINDS:
            ledger = evolve_ledger(ledger, kind, event)
        elif kind in ("undone", "redone"):
            earlier = past[restores(event)]
            fight, step = earlier.fight, earlier.step
            undone = (*undone, (event.undone.revision, event.sender.id)) if kind == "undone" else undone[:-1]
        elif kind in FINAL:
            fight, stepped, final = FINAL[kind](fight, getattr(event, kind), event), True, True
        elif kind == "request_refused":
            refused = True
        else:
            raise needs_newer_turnlog()
    revision, sequence = encounter.revision + 1, encounter.sequence + len(events)
    sender, spent = event.sender, encounter.spent
    by_player = sender.role == ROLE_PLAYER
    if stepped:
        told = by_player and tells(fight, events)
        step, undone = Step(revision, 0 if final else step.revision, sender.id, told), ()
    if size and (by_player or spent):
        spent = spent_after(spent, events[0], size)
    return Encounter(fight, ledger, step, undone, revision, sequence, spent)


class Replay:
    """A fold that keeps each earlier state for as long as a later revision goes back to it."""

    def __init__(self, system: System, targets: Iterable[int], start: Encounter | None = None) -> None:
        """`targets` has an entry for each undo and redo to come: the revision that it `restores`."""
        self.system = system
        self.state = start or Encounter()
        self._uses_left = Counter(targets)
        self._past = {self.state.revision: self.state}

    def apply(self, events: Sequence[Event], size: int = 0) -> Encounter:
        self.state = state = evolve(self.system, self.state, events, self._past, size)
        if self._uses_left:
            if target := restores(events[0]):
                self._uses_left[target] -= 1
                if not self._uses_left[target]:
                    del self._uses_left[target], self._past[target]
            if state.revision in self._uses_left:
                self._past[state.revision] = state
        return state


def replay(system: System, revisions: Iterable[Sequence[Event]]) -> Iterator[Encounter]:
    """The state after each revision of a whole log."""
    log = list(revisions)
    fold = Replay(system, filter(None, (restores(events[0]) for events in log)))
    return (fold.apply(events) for events in log)
