"""Sums up the play that stands in one log."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import field

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.access_pb2 import ROLE_PLAYER
from turnlog.v1.combatant_pb2 import STANCE_PARTY, Vitals
from turnlog.v1.command_pb2 import Outcome
from turnlog.v1.event_pb2 import Event
from turnlog_service.audit.lost_spells import LostSpells
from turnlog_service.audit.timeline import Timeline
from turnlog_service.audit.totals import Luck, Totals
from turnlog_service.audit.verify import Checked, Observer, Verifier
from turnlog_service.encounter.ruleset import HITS, MISSES

_MAX_POINTS = 200


class CombatantTotals(Totals, kw_only=True):
    """One combatant's fight."""

    side: str = ""
    player_character: bool = False
    # After how many turns they had which vitals. A long fight's are thinned out evenly, but for the last.
    history: list[tuple[int, Vitals]] = field(default_factory=list)
    stride: int = 1

    def mark(self, turns: int, vitals: Vitals) -> None:
        if len(self.history) >= _MAX_POINTS:
            self.history, self.stride = self.history[::2], self.stride * 2
        if len(self.history) > 1 and self.history[-1][0] // self.stride == turns // self.stride:
            self.history.pop()
        self.history.append((turns, vitals))


class Roller(NamedTuple):
    """With neither id, it is a side or the game master."""

    name: str
    combatant_id: str = ""
    sender_id: str = ""


GAME_MASTER = Roller("Game master")


class Statistics:
    def __init__(self, log: Verifier) -> None:
        self._log = log
        self.ended = False
        self.first_ms = self.last_ms = 0
        self.turns = 0
        # The count of turns as each round opened.
        self.round_starts: list[int] = []
        self.timeline = Timeline()
        self.tallies: dict[str, CombatantTotals] = {}
        self.party = ""
        self.damage = 0
        self.hardest_hit: tuple[int, str] = (0, "")
        self.lost_spells = LostSpells(log.names)
        self.luck: dict[Roller, Luck] = {}
        self._began_ms = 0

    def steps(self, also: Observer = lambda checked: None) -> Iterator[int]:
        def both(checked: Checked) -> None:
            self._add(checked)
            also(checked)

        yield from self._log.steps(both)
        for lost in self.lost_spells:
            if caster := self.tallies.get(lost.caster_id):
                caster.concentration_broken += bool(lost.effect_id)
                caster.spells_lost += not lost.effect_id

    def _add(self, checked: Checked) -> None:
        entries = [] if checked.void else [entry for entry in checked.sealed.entries if entry.kind]
        overruled = self._log.first_pass.overruled
        for entry in entries:
            self._roster(entry.kind, entry.event)
            if entry.event not in overruled:
                self._deed(entry.kind, entry.event)
                self._course(entry.kind, entry.event)
                self.timeline.follow(entry)
        self.lost_spells.follow(entries, overruled)
        # Last, because hit points are rolled before their combatant is added.
        for entry in entries:
            if entry.kind == "rolled":
                self._rolled(entry.event)

    def _roster(self, kind: str, event: Event) -> None:
        payload = getattr(event, kind)
        if kind == "side_set":
            if payload.side.stance == STANCE_PARTY:
                self.party = payload.side.name
            for tally in self.tallies.values() if payload.former_name else ():
                if tally.side == payload.former_name:
                    tally.side = payload.side.name
        elif kind in ("combatant_added", "combatant_edited"):
            tally, sheet = self.tallies.setdefault(payload.combatant_id, CombatantTotals()), payload.sheet
            tally.name, tally.side, tally.player_character = sheet.name, sheet.side, sheet.player_character
            tally.mark(self.turns, payload.vitals)
            # Players are not told of a side that was set up while the fight was being prepared.
            self.party = self.party or sheet.side * sheet.player_character
        elif kind == "combatant_removed" and not event.round and not self._log.created.campaign:
            self.tallies.pop(payload.combatant_id, None)
        elif kind == "vitals_set":
            self._mark(payload.combatant_id, payload.vitals)
        elif kind in ("damaged", "healed"):
            self._mark(payload.target_id, payload.vitals)
        elif kind == "overruled":
            self._mark(payload.attempt.target_id, payload.vitals)

    def _mark(self, combatant_id: str, vitals: Vitals) -> None:
        if tally := self.tallies.get(combatant_id):
            tally.mark(self.turns, vitals)

    def _deed(self, kind: str, event: Event) -> None:
        payload = getattr(event, kind)
        if kind == "damaged":
            self._damaged(payload)
        elif kind == "healed" and not payload.temporary:
            self._of(payload.target_id).regained += payload.gained
            self._of(payload.source_id).healing_given += payload.gained
        elif kind in ("judged", "overruled") and not payload.attempt.save:
            self._attacked(payload.attempt.actor_id, payload.attempt.outcome, 1)
        # Format 1 does not say which actions are attacks.
        elif kind == "action_recorded" and (payload.attack or not event.format):
            self._attacked(payload.actor_id, payload.outcome, len(payload.target_ids) or 1)

    def _of(self, combatant_id: str) -> Totals:
        """What is done by nobody, or by nobody in sight, is counted to nobody."""
        return self.tallies.get(combatant_id) or Totals()

    def _attacked(self, actor_id: str, outcome: Outcome.ValueType, targets: int) -> None:
        actor = self._of(actor_id)
        actor.hits += targets * (outcome in HITS)
        actor.misses += targets * (outcome in MISSES)

    def _damaged(self, hit: ev.Damaged) -> None:
        amount = hit.taken if hit.HasField("taken") else hit.amount
        source, target = self._of(hit.source_id), self._of(hit.target_id)
        self.damage += amount
        source.dealt += amount
        target.taken += amount
        if amount > self.hardest_hit[0]:
            self.hardest_hit = (amount, f"{source.name} on {target.name}".lstrip())

    def _course(self, kind: str, event: Event) -> None:
        if kind == "round_opened" and event.round_opened.round > len(self.round_starts):
            self.round_starts.append(self.turns)
            self.first_ms = self.first_ms or event.time_ms
        elif kind == "turn_began":
            self.turns, self._began_ms = self.turns + 1, event.time_ms
        elif kind == "turn_ended":
            elapsed = int(float(f"{max(0, event.time_ms - self._began_ms):.2g}"))
            for key in event.turn_ended.combatant_ids:
                self._of(key).turn_times[elapsed] += 1
        if not self.ended:
            self.last_ms, self.ended = event.time_ms, kind == "fight_ended"

    def _roller(self, event: Event) -> Roller:
        """The service rolls what is due during anyone's request, so a roll goes by whom it is for."""
        made, key = event.rolled, next(iter(event.rolled.combatant_ids), "")
        if made.side:
            return Roller(made.side) if made.side == self.party else GAME_MASTER
        if (tally := self.tallies.get(key)) and tally.player_character:
            return Roller(tally.name, combatant_id=key)
        if event.sender.role == ROLE_PLAYER and not (made.key or made.sealed):
            return Roller(event.sender.name, sender_id=event.sender.id)
        return GAME_MASTER

    def _rolled(self, event: Event) -> None:
        if dice := [die for die in event.rolled.roll.dice if die.sides > 1 and not die.fudge]:
            luck = self.luck.setdefault(self._roller(event), Luck())
            for die in dice:
                luck.count(die.sides, die.face)
