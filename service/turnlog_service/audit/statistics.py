"""Sums up the play that stands. Memory grows with the combatants and rounds, not with the events."""

import math
from collections import Counter
from functools import reduce
from itertools import accumulate

from msgspec import Struct, field

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.access_pb2 import ROLE_PLAYER
from turnlog.v1.combatant_pb2 import STANCE_PARTY, Sheet, Vitals
from turnlog.v1.event_pb2 import Event
from turnlog_service.audit.entries import Entry
from turnlog_service.audit.verify import Checked, Listed

MAX_ROUNDS = 30
MAX_TURNS = 60
_MAX_POINTS = 200
_MAX_DEEDS = 6
_DEEDS = {
    "action_recorded",
    "damaged",
    "healed",
    "effect_applied",
    "spell_lost",
    "casting_completed",
    "judged",
    "overruled",
}


class CombatantTotals(Struct):
    """One combatant's fight."""

    sheet: Sheet
    vitals: Vitals
    # After how many turns they had which vitals. A long fight's are thinned out evenly.
    history: list[tuple[int, Vitals]] = []
    stride: int = 1
    dealt: int = 0
    taken: int = 0
    regained: int = 0
    healing_given: int = 0
    # Turns by their length in milliseconds, to two digits.
    turn_times: Counter[int] = field(default_factory=Counter)

    def mark(self, turns: int, vitals: Vitals) -> None:
        self.vitals = vitals
        if len(self.history) > 1 and self.history[-1][0] // self.stride == turns // self.stride:
            self.history.pop()
        self.history.append((turns, vitals))
        if len(self.history) > _MAX_POINTS:
            self.history, self.stride = self.history[::2], self.stride * 2

    @property
    def median_turn_ms(self) -> int:
        """Not the mean, which one break for pizza would ruin."""
        times = sorted(self.turn_times)
        below = accumulate(self.turn_times[time] for time in times)
        half = self.turn_times.total() / 2
        return next((time for time, count in zip(times, below, strict=True) if count >= half), 0)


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


class Luck(Struct):
    """One roller's dice."""

    # By the die's sides: how often each face came up.
    faces: dict[int, Counter[int]] = {}
    dice: int = 0
    # The sum of each die's distance from its mean, in standard deviations.
    drift: float = 0

    def add(self, sides: int, face: int) -> None:
        self.faces.setdefault(sides, Counter())[face] += 1
        self.dice += 1
        self.drift += (face - (sides + 1) / 2) / math.sqrt((sides**2 - 1) / 12)

    @property
    def score(self) -> float:
        """Close to a standard normal variable when the dice are fair."""
        return self.drift / math.sqrt(self.dice)


def _amount(hit: ev.Damaged) -> int:
    return hit.taken if hit.HasField("taken") else hit.amount


class Statistics:
    def __init__(self) -> None:
        self.name = ""
        self.ended = False
        self.first_ms = self.last_ms = 0
        self.turns = 0
        # The count of turns as each round opened.
        self.round_starts: list[int] = []
        self.timeline: list[Round] = []
        self.tallies: dict[str, CombatantTotals] = {}
        self.party = ""
        self.damage = 0
        self._hardest_hit: tuple[int, str] = (0, "")
        # The damage of the outcomes that can still be overruled, by their sequence numbers, with its round.
        self._open_hits: dict[int, tuple[int, ev.Damaged]] = {}
        # Each caster's latest line among the spells lost.
        self._last_lost: dict[str, tuple[int, str]] = {}
        self.spells_lost = Listed()
        self.luck: dict[str, Luck] = {}
        self._began_ms = 0
        self._turn: Turn | None = None

    def add(self, checked: Checked) -> None:
        entries = [] if checked.void else [entry for entry in checked.sealed.entries if entry.kind]
        for entry in entries:
            self._roster(entry.kind, entry.event)
            self._course(entry)
        # Last, because hit points are rolled before their combatant is added.
        for entry in entries:
            if entry.kind == "rolled":
                self._rolled(entry.event)

    def _roster(self, kind: str, event: Event) -> None:
        payload = getattr(event, kind)
        if kind in ("encounter_created", "configured"):
            self.name = payload.name
        elif kind == "side_set":
            if payload.side.stance == STANCE_PARTY:
                self.party = payload.side.name
            for tally in self.tallies.values() if payload.former_name else ():
                if tally.sheet.side == payload.former_name:
                    tally.sheet = Sheet(name=tally.sheet.name, player_character=tally.sheet.player_character)
                    tally.sheet.side = payload.side.name
        elif kind in ("combatant_added", "combatant_edited"):
            tally = self.tallies.setdefault(
                payload.combatant_id, CombatantTotals(payload.sheet, payload.vitals)
            )
            tally.sheet = payload.sheet
            tally.mark(self.turns, payload.vitals)
        elif kind == "vitals_set" and payload.combatant_id in self.tallies:
            self.tallies[payload.combatant_id].mark(self.turns, payload.vitals)
        elif kind in ("damaged", "healed") and payload.target_id in self.tallies:
            self._hit_points(payload, event.round)
        elif kind == "overruled" and payload.attempt.target_id in self.tallies:
            self._overruled(payload)

    def _count(self, hit: ev.Damaged, times: int) -> None:
        amount = times * _amount(hit)
        self.damage += amount
        self.tallies[hit.target_id].taken += amount
        if source := self.tallies.get(hit.source_id):
            source.dealt += amount

    def _hit_points(self, change: ev.Damaged | ev.Healed, round_number: int) -> None:
        target = self.tallies[change.target_id]
        target.mark(self.turns, change.vitals)
        if isinstance(change, ev.Damaged):
            self._count(change, 1)
            if change.judged_sequence:
                self._open_hits[change.judged_sequence] = (round_number, change)
            else:
                self._hardest_hit = self._harder(self._hardest_hit, change)
        elif not change.temporary:
            target.regained += change.gained
            if source := self.tallies.get(change.source_id):
                source.healing_given += change.gained

    def _overruled(self, change: ev.Overruled) -> None:
        self.tallies[change.attempt.target_id].mark(self.turns, change.vitals)
        for sequence in change.void_sequences:
            if taken_back := self._open_hits.pop(sequence, None):
                self._count(taken_back[1], -1)
        if lost := self._last_lost.pop(change.casting.combatant_id, None):
            self.spells_lost.remove(*lost)

    def _harder(self, hardest: tuple[int, str], hit: ev.Damaged) -> tuple[int, str]:
        if _amount(hit) <= hardest[0]:
            return hardest
        source = self.tallies.get(hit.source_id)
        return _amount(
            hit
        ), f"{source.sheet.name if source else ''} on {self.tallies[hit.target_id].sheet.name}".lstrip()

    @property
    def hardest_hit(self) -> tuple[int, str]:
        return reduce(self._harder, (hit for _, hit in self._open_hits.values()), self._hardest_hit)

    def _close_hits(self, before_round: int) -> None:
        for sequence, (round_number, hit) in list(self._open_hits.items()):
            if round_number < before_round:
                self._hardest_hit = self._harder(self._hardest_hit, hit)
                del self._open_hits[sequence]

    def _course(self, entry: Entry) -> None:
        event, kind = entry.event, entry.kind
        if kind == "round_opened" and event.round_opened.round > len(self.round_starts):
            self.round_starts.append(self.turns)
            self._close_hits(event.round_opened.round - 1)
            self.first_ms = self.first_ms or event.time_ms
            if len(self.round_starts) <= MAX_ROUNDS:
                self.timeline.append(Round(event.round_opened.round))
        elif kind == "turn_began":
            self._turn_began(event)
        elif kind == "turn_ended":
            elapsed = int(float(f"{max(0, event.time_ms - self._began_ms):.2g}"))
            for key in event.turn_ended.combatant_ids:
                if key in self.tallies:
                    self.tallies[key].turn_times[elapsed] += 1
            self._turn = None if event.turn_ended.last else self._turn
        elif kind == "spell_lost":
            self.spells_lost.add(event.round, entry.text)
            self._last_lost[event.spell_lost.casting.combatant_id] = (event.round, entry.text)
        if kind in _DEEDS and self._turn:
            if len(self._turn.deeds) < _MAX_DEEDS:
                self._turn.deeds.append(entry.text)
            else:
                self._turn.more_deeds += 1
        if not self.ended:
            self.last_ms, self.ended = event.time_ms, kind == "fight_ended"

    def _turn_began(self, event: Event) -> None:
        began = event.turn_began
        self.turns, self._began_ms, self._turn = self.turns + 1, event.time_ms, None
        if not 0 < len(self.round_starts) <= MAX_ROUNDS:
            return
        if len(self.timeline[-1].turns) < MAX_TURNS:
            actors = [place.combatant_id for place in began.places]
            reasons = list(dict.fromkeys(place.reason for place in began.places if place.reason))
            self._turn = Turn(began.label, actors, reasons)
            self.timeline[-1].turns.append(self._turn)
        else:
            self.timeline[-1].more_turns += 1

    def _roller(self, event: Event) -> str:
        """The service rolls what is due during anyone's request, so a roll goes by whom it is for."""
        made = event.rolled
        sheets = [self.tallies[key].sheet for key in made.combatant_ids[:1] if key in self.tallies]
        if made.side:
            return made.side if made.side == self.party else "Game master"
        if sheets and sheets[0].player_character:
            return sheets[0].name
        return (
            event.sender.name
            if event.sender.role == ROLE_PLAYER and not (made.key or made.sealed)
            else "Game master"
        )

    def _rolled(self, event: Event) -> None:
        for die in event.rolled.roll.dice:
            if die.sides > 1 and not die.fudge:
                self.luck.setdefault(self._roller(event), Luck()).add(die.sides, die.face)
