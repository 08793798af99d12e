"""What systems share in which each combatant has one total, highest first, and keeps that place."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import ClassVar

from msgspec import Struct

from turnlog.v1.view_pb2 import PHASE_TURNS
from turnlog_service.encounter.state import Combatant, Fight, Place, Rank
from turnlog_service.encounter.system import Placing, RollCall, System
from turnlog_service.systems.abilities import initiative_bonus
from turnlog_service.systems.ranking import RollOffs, Team, join_seated, next_in_tie, roll_off, teams

# Beyond any statistic, for the tie-breaks of those who win or lose every tie.
ALWAYS = 10_000_000


class Score(Struct, frozen=True):
    """How a combatant's total comes about."""

    # Empty when there is no roll, so that `bonus` is the total.
    dice: str
    bonus: int
    # What the bonus is, such as "Perception".
    source: str
    remark: str = ""


class FixedPlaces(System):
    """Ranks are: the total, the tie-breaks, when the place was taken, then roll-offs or joining order."""

    # Whether those who are still tied roll off, instead of going in the order they joined.
    rolls_off: ClassVar[bool] = False

    def score(self, fight: Fight, who: Combatant) -> Score:
        return Score("1d20", initiative_bonus(who), "bonus")

    def tie_breaks(self, fight: Fight, who: Combatant) -> Rank:
        """The lowest goes first among equal totals."""
        return ()

    def keeps_order(self, fight: Fight) -> bool:
        return True

    def joins_mid_round(self, fight: Fight) -> bool:
        return True

    def _teams(self, fight: Fight, entrants: Sequence[Combatant]) -> list[Team]:
        """A group shares a roll among those of its members who are alike."""

        def key(who: Combatant) -> str:
            roller = fight.roller(who)
            if roller == who.id:
                return roller
            score = self.score(fight, who)
            return f"{roller}:{fight.sides[who.side].id}:{score.dice}{score.bonus:+}:{who.initiative}"

        return teams(entrants, key)

    def _total(self, fight: Fight, team: Team) -> int | None:
        who = team.members[0]
        if who.initiative is not None:
            return who.initiative
        score = self.score(fight, who)
        return team.total(fight, "initiative") if score.dice else score.bonus

    def _ranked(self, fight: Fight, rollers: Sequence[Team]) -> RollOffs:
        """The ranks of the teams that have a total."""
        ranks = {}
        for index, team in enumerate(rollers):
            if (total := self._total(fight, team)) is not None:
                who = team.members[0]
                brought = who.initiative is not None
                rank = (-total, -ALWAYS) if brought else (-total, *self.tie_breaks(fight, who))
                rank = next_in_tie(fight, rank)
                ranks[team.key] = rank if self.rolls_off and not brought else (*rank, index)
        return roll_off(fight, [team for team in rollers if team.key in ranks], ranks)

    def _newcomers(self, fight: Fight, entrants: Sequence[Combatant]) -> tuple[list[Placing], list[Team]]:
        """The places of those who join a group that has one, and the teams that need a place of their own."""
        joining = join_seated(fight, [who for who in entrants if who.initiative is None], fight.roller)
        joined = {placing.place.combatant_id for placing in joining}
        return joining, self._teams(fight, [who for who in entrants if who.id not in joined])

    def rolls_due(self, fight: Fight, entrants: Sequence[Combatant]) -> Iterator[RollCall]:
        rollers = self._newcomers(fight, entrants)[1]
        unrolled = [team for team in rollers if self._total(fight, team) is None]
        for team in unrolled:
            score = self.score(fight, team.members[0])
            dice = f"{score.dice}{score.bonus:+}" if score.bonus else score.dice
            yield team.call("initiative", dice, "initiative")
        # Latecomers are seated as they roll, so their ties cannot wait for the others.
        if not unrolled or fight.phase == PHASE_TURNS:
            yield from self._ranked(fight, rollers).due

    def _working(self, fight: Fight, team: Team, total: int, word: str) -> str:
        """How a total came about. `word` is what to call one that was only given."""
        who = team.members[0]
        score = self.score(fight, who)
        if who.initiative is not None:
            return f"{word} {total}, brought along"
        if not score.dice:
            return f"{score.source} {total}{score.remark}"
        if not (face := sum(fight.rolls[f"initiative:{team.key}"].faces)):
            return f"{word} {total}, as given"
        return f"d20 {face} {'-' if total < face else '+'} {score.source} {abs(total - face)}{score.remark}"

    def places_alone(self, fight: Fight) -> bool:
        return True

    def placings(self, fight: Fight, entrants: Sequence[Combatant]) -> Iterator[Placing]:
        joining, rollers = self._newcomers(fight, entrants)
        yield from joining
        ranked = self._ranked(fight, rollers)
        totals = Counter(rank[0] for rank in ranked.ranks.values())
        for team in rollers:
            rank, offs, first = ranked.ranks[team.key], ranked.faces[team.key], team.members[0]
            label = f"count {-rank[0]}"
            # Even that there was a tie may tell of someone hidden.
            tie = f"roll-off {', '.join(map(str, offs))}" if offs else "tied" * (totals[rank[0]] > 1)
            if fight.in_party(first):
                reason, note = self._working(fight, team, -rank[0], "initiative"), tie
            else:
                if first.initiative is None and not self.score(fight, first).dice:
                    # With no die in it, the total is a statistic.
                    label = "fixed score"
                # The note is read after the reason, so it does not say the same word again.
                working = self._working(fight, team, -rank[0], "total")
                reason, note = "initiative", f"{working}; {tie}" if tie else working
            for who in team.members:
                yield Placing(rank, label, Place(who.id, reason, note))
