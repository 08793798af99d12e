"""Folds a log's revisions into an encounter's state."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache

from google.protobuf.message import Message
from msgspec.structs import replace

from turnlog.v1.event_pb2 import Event
from turnlog_service.dice.seeds import mix
from turnlog_service.encounter.evolve import APPLY, Apply
from turnlog_service.encounter.state import Encounter, Fight, Ledger, Step, Stream
from turnlog_service.encounter.system import System

FORMAT_VERSION = 1

# Told of each event, with the fight before and after it.
Observer = Callable[[Event, Fight, Fight], None]


@cache
def reducer(system: System) -> Mapping[str, Apply]:
    """How each kind of event changes a fight under this system."""

    def remembering(apply: Apply) -> Apply:
        def both(fight: Fight, payload: Message, event: Event) -> Fight:
            fight = apply(fight, payload, event)
            return replace(fight, memory=system.reduce(fight, event))

        return both

    return {kind: remembering(apply) if kind in system.reduces else apply for kind, apply in APPLY.items()}


def count_roll(ledger: Ledger, secret: bool, number: int) -> Ledger:
    if secret:
        return Ledger(ledger.open, replace(ledger.secret, rolls=number), ledger.entropy)
    return Ledger(replace(ledger.open, rolls=number), ledger.secret, ledger.entropy)


def evolve_seeds(ledger: Ledger, kind: str, event: Event) -> Ledger:
    if kind == "entropy_added":
        return replace(ledger, entropy=mix(ledger.entropy, event.entropy_added.text))
    which = "secret" if getattr(event, kind).secret else "open"
    stream: Stream = getattr(ledger, which)
    if kind == "seed_revealed":
        return replace(ledger, **{which: replace(stream, revealed=True)})
    fresh = Stream(stream.epoch + 1, event.seed_committed.commitment, False, stream.rolls)
    return replace(ledger, **{which: fresh})


def restores(first: Event) -> int:
    """The revision that a revision beginning with this event goes back to; 0 unless it undoes or redoes."""
    return first.undone.restores or first.redone.revision


def evolve(
    system: System,
    encounter: Encounter,
    events: Sequence[Event],
    past: Mapping[int, Encounter],
    observe: Observer | None = None,
) -> Encounter:
    """The state after one revision. `past` holds the state at the revision that it `restores`, if any."""
    applies = reducer(system)
    fight, ledger, step, undone = encounter.fight, encounter.ledger, encounter.step, encounter.undone
    stepped = holds_roll = False
    for event in events:
        kind = event.WhichOneof("kind") or ""
        before = fight
        if apply := applies.get(kind):
            payload = getattr(event, kind)
            fight, stepped = apply(fight, payload, event), True
            if kind == "rolled":
                roll, holds_roll = payload.roll, True
                # Entered dice have no number.
                if number := roll.number:
                    ledger = count_roll(ledger, roll.secret, number)
        elif kind in ("undone", "redone"):
            earlier = past[restores(event)]
            fight, step = earlier.fight, earlier.step
            undone = (*undone, (event.undone.revision, event.sender.id)) if kind == "undone" else undone[:-1]
        else:
            ledger = evolve_seeds(ledger, kind, event)
        if observe:
            observe(event, before, fight)
    revision = encounter.revision + 1
    if stepped:
        step, undone = Step(revision, step.revision, event.sender.id, holds_roll), ()
    return Encounter(fight, ledger, step, undone, revision, encounter.sequence + len(events))


class Replay:
    """A fold that keeps the states which later revisions go back to."""

    def __init__(self, system: System, targets: Collection[int], start: Encounter | None = None) -> None:
        self.system = system
        self.state = start or Encounter()
        self.past = {self.state.revision: self.state}
        self._targets = frozenset(targets)

    def apply(self, events: Sequence[Event], observe: Observer | None = None) -> Encounter:
        return self.keep(evolve(self.system, self.state, events, self.past, observe))

    def keep(self, state: Encounter) -> Encounter:
        """Goes on from the next revision's state."""
        self.state = state
        if state.revision in self._targets:
            self.past[state.revision] = state
        return state


def replay(system: System, revisions: Iterable[Sequence[Event]]) -> Iterator[Encounter]:
    """The state after each revision of a whole log."""
    log = list(revisions)
    fold = Replay(system, {restores(events[0]) for events in log})
    return (fold.apply(events) for events in log)
