"""A table for fights that never happen: the real rules, with no log behind them."""

from collections.abc import Callable
from itertools import count

from google.protobuf.message import Message

from turnlog.v1.event_pb2 import Event
from turnlog_service.dice.sources import PlainDice
from turnlog_service.dice.terms import Faces
from turnlog_service.encounter.engine.replay import reducer
from turnlog_service.encounter.events.evolve import FORMAT_VERSION
from turnlog_service.encounter.request_context import Party, RequestContext
from turnlog_service.encounter.rules import Rules
from turnlog_service.encounter.state import Encounter, Fight
from turnlog_service.encounter.table import KINDS, Table
from turnlog_service.views.knowledge import GAME_MASTER, Knowledge


def counted_ids(sequence: int) -> Callable[[], str]:
    """They differ from those that were given out before the event with this number."""
    return (f"s{sequence}n{number}" for number in count()).__next__


class Scratch(Table):
    """The game master sends everything. `sequence` must be above that of any event that the fight names."""

    def __init__(
        self, rules: Rules, fight: Fight, faces: Faces, sequence: int = 0, party: Party | None = None
    ) -> None:
        context = RequestContext(
            rules=rules,
            caller=GAME_MASTER,
            knowledge=Knowledge(GAME_MASTER, fight),
            time_ms=0,
            new_id=counted_ids(sequence),
            dice=PlainDice(faces),
            party=party,
        )
        super().__init__(Encounter(fight, sequence=sequence), context, reducer(rules.system))
        self.sequence = sequence

    def draft(self, payload: Message | None = None) -> Event:
        # Without the format, a system would read it as it does the events of the first release.
        event = Event(format=FORMAT_VERSION)
        if payload is not None:
            getattr(event, KINDS[type(payload)]).CopyFrom(payload)
        return event

    def record(self, event: Event) -> Event:
        self.events.append(event)
        event.sequence = self.sequence = self.sequence + 1
        event.round = self.fight.round
        return event
