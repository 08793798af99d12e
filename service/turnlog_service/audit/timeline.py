"""Who acted when, and what came of it, in as much detail as a report has room for."""

from msgspec import Struct

from turnlog.v1.event_pb2 import TurnBegan
from turnlog_service.audit.entries import Entry

MAX_ROUNDS = 30
MAX_TURNS = 60
_MAX_DEEDS = 6
_DEEDS = {
    *("action_recorded", "judged", "overruled", "damaged", "healed"),
    *("effect_applied", "spell_lost", "casting_completed"),
}


class Turn(Struct):
    label: str
    actor_ids: list[str]
    reasons: list[str]
    deeds: list[str] = []
    more_deeds: int = 0


class Round(Struct):
    number: int
    turns: list[Turn] = []
    more_turns: int = 0


class Timeline:
    def __init__(self) -> None:
        self.rounds: list[Round] = []
        self._count = 0
        self._turn: Turn | None = None

    def follow(self, entry: Entry) -> None:
        event, kind = entry.event, entry.kind
        if kind == "round_opened" and event.round_opened.round > self._count:
            self._count += 1
            if self._count <= MAX_ROUNDS:
                self.rounds.append(Round(event.round_opened.round))
        elif kind == "turn_began":
            self._turn = self._begin(event.turn_began) if 0 < self._count <= MAX_ROUNDS else None
        # What happens between turns, as a legendary action does, is told with the turn before.
        elif kind in _DEEDS and self._turn:
            if len(self._turn.deeds) < _MAX_DEEDS:
                self._turn.deeds.append(entry.text)
            else:
                self._turn.more_deeds += 1

    def _begin(self, began: TurnBegan) -> Turn | None:
        latest = self.rounds[-1]
        if len(latest.turns) >= MAX_TURNS:
            latest.more_turns += 1
            return None
        reasons = list(dict.fromkeys(place.reason for place in began.places if place.reason))
        latest.turns.append(Turn(began.label, [place.combatant_id for place in began.places], reasons))
        return latest.turns[-1]
