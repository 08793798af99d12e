"""What is counted in simulated fights."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from turnlog.v1.combatant_pb2 import HEALTH_DOWN
from turnlog.v1.event_pb2 import Event
from turnlog.v1.odds_pb2 import Fate, Simulation
from turnlog_service.encounter.state import PASSING_ROLL, Fight
from turnlog_service.odds.estimates import Sums
from turnlog_service.odds.tactics import FOES, PARTY, able

_RATES = ("party_wins", "foes_win", "someone_drops", "someone_dies")
_SHARES = ("hit_points_left", "share_of_spells_lost", "party_first", "double_turns")
_AVERAGES = ("rounds", "spells_lost", "longest_wait", "rolls_per_round")


class _Turns:
    """Follows the order. Only a combatant's first turn of a round counts, so that systems with several phases
    or attacks can be compared with the others."""

    def __init__(self, fight: Fight) -> None:
        self._in_party = {key: fight.in_party(who) for key, who in fight.combatants.items()}
        # Each one's latest turn: its round, and how many turns the foes and the party had had by its end.
        self._latest: dict[str, tuple[int, int, int]] = {}
        self._counts, self._round = [0, 0], 0
        self.rounds = self.party_first = self.later_turns = self.double_turns = self.longest_wait = 0

    def follow(self, number: int, ids: Sequence[str], from_the_start: bool) -> None:
        latest, in_party, counts = self._latest, self._in_party, self._counts
        ids = [key for key in ids if key not in latest or latest[key][0] != number]
        if ids and number != self._round and from_the_start:
            self.rounds += 1
            self.party_first += all(in_party[key] for key in ids)
        self._round = number if ids else self._round
        for key in ids:
            if key in latest:
                foes, party = counts[0] - latest[key][1], counts[1] - latest[key][2]
                self.later_turns += 1
                self.double_turns += not (foes if in_party[key] else party)
                self.longest_wait = max(self.longest_wait, foes + party)
        for key in ids:
            counts[in_party[key]] += 1
        for key in ids:
            latest[key] = (number, counts[0], counts[1])


def _measures(start: Fight, end: Fight, events: Sequence[Event]) -> Iterator[tuple[str, int, int]]:
    turns, begun, lost, rolls = _Turns(end), len(start.castings), 0, 0
    dropped = {who.id for who in start.combatants.values() if who.down}
    for event in events:
        kind = event.WhichOneof("kind")
        if kind == "rolled":
            key = event.rolled.key
            rolls += bool(key) and not key.startswith(PASSING_ROLL)
        elif kind == "turn_began":
            own = [place.combatant_id for place in event.turn_began.places if not place.extra]
            turns.follow(event.round, own, event.round > start.round or not start.acted)
        elif kind == "damaged":
            if event.damaged.vitals.health == HEALTH_DOWN:
                dropped.add(event.damaged.target_id)
        elif kind == "casting_began":
            begun += event.casting_began.casting.spell
        elif kind == "spell_lost":
            lost += 1
    party = [who for who in end.combatants.values() if end.in_party(who)]
    characters = [who for who in party if who.sheet.player_character]
    party_stands, foes_stand = bool(able(end, PARTY)), bool(able(end, FOES))
    rounds = end.round - max(1, start.round) + 1
    yield "party_wins", party_stands and not foes_stand, 1
    yield "foes_win", foes_stand and not party_stands, 1
    yield "someone_drops", any(who.id in dropped for who in characters), 1
    yield "someone_dies", any(who.dead for who in characters), 1
    yield "rounds", rounds, 1
    yield (
        "hit_points_left",
        sum(who.hp or 0 for who in party),
        sum(who.max_hp or who.hp or 0 for who in party),
    )
    yield "spells_lost", lost, 1
    yield "share_of_spells_lost", lost, max(lost, begun)
    yield "party_first", turns.party_first, turns.rounds
    yield "double_turns", turns.double_turns, turns.later_turns
    yield "longest_wait", turns.longest_wait, 1
    yield "rolls_per_round", rolls, rounds
    for who in characters:
        yield f"drops {who.name}", who.id in dropped, 1
        yield f"dies {who.name}", who.dead, 1


class Tally:
    def __init__(self) -> None:
        self._sums: defaultdict[str, Sums] = defaultdict(Sums)

    @property
    def fights(self) -> int:
        return self._sums["rounds"].fights

    def count(self, start: Fight, end: Fight, events: Sequence[Event]) -> None:
        for name, some, out_of in _measures(start, end, events):
            self._sums[name].count(some, out_of)

    def add(self, other: "Tally") -> None:
        for name, sums in other._sums.items():
            self._sums[name].add(sums)

    def result(self) -> Simulation:
        sums = self._sums
        estimates = (
            {name: sums[name].rate() for name in _RATES}
            | {name: sums[name].ratio(most=1) for name in _SHARES}
            | {name: sums[name].ratio() for name in _AVERAGES}
        )
        names = [key.removeprefix("drops ") for key in sums if key.startswith("drops ")]
        fates = [Fate(name=n, drops=sums[f"drops {n}"].rate(), dies=sums[f"dies {n}"].rate()) for n in names]
        return Simulation(fights=self.fights, fates=fates, **estimates)  # type: ignore[arg-type]
