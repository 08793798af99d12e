"""Who rolls together, and how ties are broken."""

from bisect import bisect_left
from collections.abc import Callable, Container, Iterable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from turnlog_service.encounter.state import Combatant, Fight, Place, Rank, Slot, by_rank
from turnlog_service.encounter.system import Placing, RollCall, TieBreak

# Or else each new face could unsettle another side, and ten sides would need thousands of rolls.
_ROLLS_UNTIL_FACES_STAND = 3


class Team(Struct, frozen=True):
    """Those who share one roll: a combatant, a group or a side."""

    key: str
    members: tuple[Combatant, ...]
    side: str = ""

    @property
    def hidden(self) -> bool:
        return all(member.hidden for member in self.members)

    def call(self, key: str, dice: str, purpose: str) -> RollCall:
        """A side's die is rolled in the open, since it says nothing of what its members mean to do."""
        ids = tuple([member.id for member in self.members])
        return RollCall(f"{key}:{self.key}", dice, purpose, ids, self.side, open=bool(self.side))

    def total(self, fight: Fight, key: str) -> int | None:
        result = fight.rolls.get(f"{key}:{self.key}")
        return result.total if result else None


def teams(entrants: Iterable[Combatant], key: Callable[[Combatant], str]) -> list[Team]:
    grouped: dict[str, list[Combatant]] = {}
    for entrant in entrants:
        grouped.setdefault(key(entrant), []).append(entrant)
    return [Team(shared, tuple(members)) for shared, members in grouped.items()]


def side_teams(fight: Fight, entrants: Iterable[Combatant]) -> list[Team]:
    """One team per side, or per coalition where sides have one."""
    leaders: dict[str, str] = {}
    for side in fight.sides.values():
        leaders.setdefault(side.coalition.casefold(), side.id)

    def key(who: Combatant) -> str:
        side = fight.sides[who.side]
        return leaders[side.coalition.casefold()] if side.coalition else side.id

    return [named(team) for team in teams(entrants, key)]


def named(team: Team) -> Team:
    """A team that rolls as a side, under the name of a side that players know of, if there is one."""
    return Team(team.key, team.members, min(team.members, key=lambda member: member.hidden).side)


def join_seated(
    fight: Fight, latecomers: Sequence[Combatant], key: Callable[[Combatant], str]
) -> list[Placing]:
    """Places for the latecomers who share a key with someone seated: in the fullest such slot."""
    held: dict[str, Slot] = {}
    for slot in sorted(fight.slots, key=lambda slot: -len(slot.places)):
        for place in () if slot.once else slot.places:
            if not place.extra:
                held.setdefault(key(fight.combatants[place.combatant_id]), slot)
    found = ((who, held.get(key(who))) for who in latecomers)
    return [Placing(slot.rank, slot.label, Place(who.id, "joins the others")) for who, slot in found if slot]


def next_in_tie(fight: Fight, rank: Rank) -> Rank:
    """The rank with one more number, which puts it after everyone who is seated on it already."""
    end = bisect_left(fight.slots, (*rank[:-1], rank[-1] + 1), key=by_rank)
    last = fight.slots[end - 1].rank if end else ()
    return (*rank, last[len(rank)] + 1 if len(last) > len(rank) and last[: len(rank)] == rank else 0)


class RollOffs(Struct, frozen=True):
    # While any are due, the ranks are not final.
    due: list[RollCall]
    ranks: dict[str, Rank]
    # Each team's roll-offs, for its reason.
    faces: dict[str, list[int]]


def _must_roll_again(tied: Sequence[Team]) -> list[Team]:
    """Of teams that are tied. Being asked to roll against nobody would give a hidden rival away."""
    if len(tied) < 2:
        return []
    hidden = [team for team in tied if team.hidden]
    return hidden if len(hidden) == len(tied) - 1 else list(tied)


def roll_off(fight: Fight, contenders: Sequence[Team], ranks: Mapping[str, Rank]) -> RollOffs:
    """Teams of equal rank roll a d20 each, highest first, until none are tied.

    One that is tied only with hidden teams does not roll. It counts as 10½, so the odds are the same.
    """
    result = RollOffs([], dict(ranks), {team.key: [] for team in contenders})
    tied, attempt = list(contenders), 0
    while tied:
        attempt += 1
        equals: dict[Rank, list[Team]] = {}
        for team in tied:
            equals.setdefault(result.ranks[team.key], []).append(team)
        tied = []
        for rivals in (rivals for rivals in equals.values() if len(rivals) > 1):
            key, rolling = f"roll-off {attempt}", _must_roll_again(rivals)
            totals = {team.key: team.total(fight, key) for team in rolling}
            if None in totals.values():
                ids = tuple([member.id for team in rivals for member in team.members])
                calls = (team.call(key, "1d20", "a tie-break") for team in rolling)
                result.due.extend(replace(call, rival_ids=ids, tie_break=TieBreak.ROLL_OFF) for call in calls)
                continue
            for team in rivals:
                total = totals.get(team.key)
                result.ranks[team.key] += (-2 * total if total else -21,)
                result.faces[team.key] += [total] if total else []
            tied += rivals
    return result


def rolled_once(fight: Fight, rollers: Sequence[Team], dice: str) -> tuple[list[RollCall], dict[str, int]]:
    """Ties stand. Gives the rolls that are due, and each team's face, which is 0 until it is rolled."""
    faces = {team.key: team.total(fight, "initiative") or 0 for team in rollers}
    return [team.call("initiative", dice, "initiative") for team in rollers if not faces[team.key]], faces


def _must_leave_the_face(tied: Sequence[Team], just_rolled: Container[str]) -> list[Team]:
    """A side that had the face already keeps it, unless it is hidden and has a rival in sight."""
    again = _must_roll_again(tied)
    all_hidden = all(side.hidden for side in tied)
    return [side for side in again if side.key in just_rolled or (side.hidden and not all_hidden)]


def rerolled_until_apart(
    fight: Fight, sides: Sequence[Team], dice: str
) -> tuple[list[RollCall], dict[str, int]]:
    """Tied sides roll again until all differ. Gives the rolls that are due and the faces that stand."""
    faces: dict[str, int] = {}
    rolling, attempt = list(sides), 0
    while rolling:
        attempt += 1
        key = f"initiative {attempt}"
        totals = {side.key: side.total(fight, key) for side in rolling}
        if None in totals.values():
            if attempt == 1:
                return [side.call(key, dice, "initiative") for side in rolling], faces
            again = (side.call(key, dice, "initiative again, after a tie") for side in rolling)
            return [replace(call, tie_break=TieBreak.AGAIN) for call in again], faces
        faces |= {side_key: total or 0 for side_key, total in totals.items()}
        ties = ([side for side in sides if faces[side.key] == face] for face in dict.fromkeys(faces.values()))
        just_rolled = totals if attempt >= _ROLLS_UNTIL_FACES_STAND else faces
        rolling = [side for tied in ties for side in _must_leave_the_face(tied, just_rolled)]
    return [], faces
