"""Sums up a campaign by player. Of each fight, only one line is kept."""

from collections.abc import Iterator
from typing import NamedTuple

from turnlog.v1.access_pb2 import Participant
from turnlog_service.audit.campaign import CampaignLog, CampaignVerifier
from turnlog_service.audit.statistics import GAME_MASTER, Roller, Statistics
from turnlog_service.audit.totals import Player, Totals
from turnlog_service.audit.verify import Checked


class FightLine(NamedTuple):
    name: str
    system_id: str
    ended: bool
    first_ms: int
    last_ms: int
    rounds: int
    turns: int
    damage: int
    spells_lost: int
    party: Totals


class _Seating:
    """Who played which character, and when."""

    def __init__(self) -> None:
        self.members: dict[str, Participant] = {}
        # By character: from what time on which member has had them.
        self._players: dict[str, list[tuple[int, str]]] = {}

    def follow(self, checked: Checked) -> None:
        for event in checked.sealed.events:
            member = event.member_set.member
            if member.id and not member.waiting:
                earlier = self.members.get(member.id, member)
                self.members[member.id] = member
                for key in {*earlier.combatant_ids, *member.combatant_ids}:
                    self._seat(key, event.time_ms)

    def _seat(self, character_id: str, time_ms: int) -> None:
        """Of several who play a character, it is the one who joined first."""
        present = (one for one in self.members.values() if not one.revoked)
        if player := next((one for one in present if character_id in one.combatant_ids), None):
            self._players.setdefault(character_id, []).append((time_ms, player.id))

    def player_of(self, character_id: str, time_ms: int) -> str:
        """The member's id, or nothing. Until someone has a character, they count to the first who does."""
        players = self._players.get(character_id) or [(0, "")]
        return next((key for since, key in reversed(players) if since <= time_ms), players[0][1])


class CampaignStatistics:
    def __init__(self, archive: CampaignVerifier) -> None:
        self._archive, self._seating = archive, _Seating()
        # The party's characters: their last names by their ids, and the other way round.
        self._names: dict[str, str] = {}
        self._ids: dict[str, str] = {}
        self.players: dict[Roller, Player] = {}
        self.game_master = Player(name=GAME_MASTER.name)
        self.hardest_hit: tuple[int, str] = (0, "")
        self.fights: list[FightLine] = []

    def steps(self) -> Iterator[int]:
        for log in self._archive.logs():
            stats = Statistics(log)
            if log.listing:
                yield from stats.steps()
                self._add_fight(log, stats)
            else:
                yield from stats.steps(self._seating.follow)
                self._names = {key: tally.name for key, tally in stats.tallies.items()}
                self._ids = {name.casefold(): key for key, name in self._names.items()}
            for roller, luck in stats.luck.items():
                self._player(roller, stats.last_ms).luck.add(luck)

    def _player(self, roller: Roller, time_ms: int) -> Player:
        if roller == GAME_MASTER:
            return self.game_master
        # A fight that was moved into the campaign has ids of its own for the characters.
        key = roller.combatant_id
        key = key if not key or key in self._names else self._ids.get(roller.name.casefold(), "")
        name = self._names.get(key, roller.name)
        member = self._seating.members.get(roller.sender_id or self._seating.player_of(key, time_ms))
        who = Roller(member.name, sender_id=member.id) if member else Roller(name, combatant_id=key)
        player = self.players.setdefault(who, Player(name=who.name))
        if member and key and name not in player.characters:
            player.characters.append(name)
        return player

    def _add_fight(self, log: CampaignLog, stats: Statistics) -> None:
        party, lost = Totals(), 0
        for key, tally in stats.tallies.items() if stats.round_starts else ():
            theirs = tally.player_character or self._seating.player_of(key, stats.last_ms)
            self._player(Roller(tally.name, key) if theirs else GAME_MASTER, stats.last_ms).add(tally)
            lost += tally.spells_lost + tally.concentration_broken
            if tally.side == stats.party:
                party.add(tally)
        if stats.hardest_hit[0] > self.hardest_hit[0]:
            self.hardest_hit = (stats.hardest_hit[0], f"{stats.hardest_hit[1]}, in {log.name}")
        course = (stats.ended, stats.first_ms, stats.last_ms, len(stats.round_starts), stats.turns)
        self.fights.append(FightLine(log.name, log.created.system_id, *course, stats.damage, lost, party))
