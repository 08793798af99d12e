"""ADVANCER: segment initiative for AD&D 1e."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from turnlog.v1 import advancer_pb2 as pb
from turnlog.v1.advancer_pb2 import AdvancerDeclaration, AdvancerTraits
from turnlog.v1.turn_pb2 import Casting
from turnlog_service.encounter.forms import choice_id, typed
from turnlog_service.encounter.state import Combatant, Fight, Place
from turnlog_service.encounter.system import Placing, RollCall, System
from turnlog_service.refusal import not_now
from turnlog_service.systems.declaring import acting, bad_declaration, kept_turns, titled
from turnlog_service.systems.ranking import Team, named, side_teams, teams

SEGMENTS = 10
OPENING, SEGMENT, CLOSING, DOWN = 0, 1, 2, 3
MELEE = (pb.ADVANCER_ACTION_UNSPECIFIED, pb.ADVANCER_ACTION_MELEE)
NEEDS_SEGMENTS = (pb.ADVANCER_ACTION_SPELL, pb.ADVANCER_ACTION_DELAY, pb.ADVANCER_ACTION_CHARGE)


class Dice(Struct, frozen=True):
    """The round's two dice, as one side has them."""

    own: int
    high: int
    low: int
    # A side that is wholly hidden rolled one of them, so players are not told the faces.
    secret: bool = False

    @property
    def tied(self) -> bool:
        return self.high == self.low

    @property
    def lost(self) -> bool:
        return self.own < self.high

    def __str__(self) -> str:
        if self.secret:
            return "tied" if self.tied else "lost" if self.lost else "won"
        if self.tied:
            return f"tied on {self.own}"
        return f"lost {self.low} to {self.high}" if self.lost else f"won {self.high} to {self.low}"


def _action(made: AdvancerDeclaration) -> str:
    return choice_id(AdvancerDeclaration, "action", made.action).replace("_", " ") or "melee"


def _timed(made: AdvancerDeclaration) -> str:
    return f"{made.segments}-segment {_action(made)}{' in melee' if made.in_melee else ''}"


def _casts_in_melee(made: AdvancerDeclaration) -> bool:
    return made.action == pb.ADVANCER_ACTION_SPELL and made.in_melee and made.segments <= SEGMENTS


def immediate_segment(dice: Dice) -> tuple[int, str]:
    if dice.tied:
        return dice.own, f"immediate, {dice}"
    return (dice.high, f"immediate, {dice}: the higher die") if dice.lost else (1, f"immediate, {dice}")


def timed_segment(made: AdvancerDeclaration, dice: Dice, winner_casts_in_melee: bool) -> tuple[int, str]:
    n, words = made.segments, _timed(made)
    if dice.tied or made.action == pb.ADVANCER_ACTION_CHARGE:
        return n, f"{words}, {dice}"
    if dice.lost and made.in_melee and winner_casts_in_melee:
        return n + dice.high, f"{words} + the higher die, {dice}"
    if dice.lost or _casts_in_melee(made):
        return n + dice.low, f"{words} + the lower die, {dice}"
    return n, f"{words}, {dice}"


def _routines(fight: Fight, traits: AdvancerTraits) -> int:
    if traits.routines == pb.ADVANCER_ROUTINES_THREE_PER_TWO_ROUNDS:
        return 2 if fight.round % 2 else 1
    return {pb.ADVANCER_ROUTINES_TWO: 2, pb.ADVANCER_ROUTINES_THREE: 3}.get(traits.routines, 1)


def _on_segment(who: Combatant, segment: int, reason: str, note: str = "", timed: bool = False) -> Placing:
    place = Place(who.id, reason, note, completes_casting=timed, veiled=True)
    return Placing((SEGMENT, segment), f"segment {segment}", place)


def _at_edge(who: Combatant, edge: int, dice: Dice, why: str) -> Placing:
    label = "opening" if edge == OPENING else "closing"
    return Placing((edge, int(dice.lost)), label, Place(who.id, f"{why}, {dice}", veiled=True))


def _immediate(fight: Fight, who: Combatant, made: AdvancerDeclaration, dice: Dice) -> Iterator[Placing]:
    traits = typed(AdvancerTraits, who.traits)
    routines = _routines(fight, traits) if made.action in MELEE else 1
    if routines > 1:
        yield _at_edge(who, OPENING, dice, f"first of {routines} attack routines")
        if routines == 3:
            yield _on_segment(who, *immediate_segment(dice))
        yield _at_edge(who, CLOSING, dice, f"last of {routines} attack routines")
    elif traits.pace == pb.ADVANCER_PACE_HASTED:
        yield _at_edge(who, OPENING, dice, "hasted")
    elif traits.pace == pb.ADVANCER_PACE_SLOWED:
        yield _at_edge(who, CLOSING, dice, "slowed")
    else:
        yield _on_segment(who, *immediate_segment(dice))


def _against_rule_5(made: AdvancerDeclaration, segment: int, dice: Dice, winners: Iterable[int]) -> str:
    """Where rule 4's footnote orders a loser's timed action otherwise than rule 5 does."""
    alone = made.segments + dice.low
    for n in winners if dice.lost and made.action != pb.ADVANCER_ACTION_CHARGE else ():
        if (alone > n, alone < n) != (segment > n, segment < n):
            relation = "before" if alone < n else "with" if alone == n else "after"
            return f"by rule 4's footnote, though rule 5 alone puts it {relation} a winner's timed action"
    return ""


def _coalitions(fight: Fight) -> list[Team]:
    found = side_teams(fight, fight.standing())
    if len(found) <= 2:
        return found
    # A third side that arrives mid-fight rolls with the party's opponents, or with the second side.
    first = next((team for team in found if any(map(fight.in_party, team.members))), found[0])
    other = next(team for team in found if team is not first)
    own = {member.id for member in first.members}
    return [
        named(team) for team in teams(fight.standing(), lambda who: first.key if who.id in own else other.key)
    ]


class Advancer(System):
    id = "advancer"
    name = "ADVANCER (AD&D 1e)"
    summary = (
        "Everyone declares, then each of two sides rolls a d6, and high wins. "
        "The dice and each action's time put it on one of the round's ten segments."
    )
    traits_type = AdvancerTraits
    declaration_type = AdvancerDeclaration
    action_kinds = ("melee", "missile", "spell", "device", "power", "move", "other")
    samples = (
        {"action": "melee"},
        {"action": "missile"},
        {"action": "charge", "segments": 2},
        {"action": "spell", "segments": 3, "name": "Fireball"},
        {"action": "spell", "segments": 1, "in_melee": True, "name": "Magic missile"},
    )

    def check_start(self, fight: Fight) -> None:
        if len(side_teams(fight, fight.standing())) > 2:
            raise not_now(
                "TOO_MANY_SIDES",
                "This system compares two dice. Group the sides into two coalitions first.",
            )

    def declares(self, fight: Fight, combatant: Combatant) -> bool:
        return not fight.surprised(combatant)

    def declares_first(self, fight: Fight) -> bool:
        return True

    def word_declaration(self, fight: Fight, combatant: Combatant, form: bytes) -> str:
        made = typed(AdvancerDeclaration, form)
        action = _action(made)
        if made.action in NEEDS_SEGMENTS and not made.segments:
            raise bad_declaration(f"A {action} takes time. Give its segments.")
        if made.segments and made.action not in (*NEEDS_SEGMENTS, pb.ADVANCER_ACTION_DEVICE):
            raise bad_declaration(
                f"{action.capitalize()} is immediate. Leave out segments, or declare a delay."
            )
        return titled(made.name, _timed(made) if made.segments else action)

    def rolls_due(self, fight: Fight, entrants: Sequence[Combatant]) -> Iterable[RollCall]:
        return [side.call("initiative", "1d6", "initiative") for side in _coalitions(fight)]

    def castings(self, fight: Fight, entrants: Sequence[Combatant]) -> Iterator[Casting]:
        for who, made in acting(AdvancerDeclaration, fight, entrants):
            if (
                made.segments and made.action in (pb.ADVANCER_ACTION_SPELL, pb.ADVANCER_ACTION_DEVICE)
            ) or made.segments > SEGMENTS:
                rounds, segment = divmod(made.segments - 1, SEGMENTS)
                yield Casting(
                    combatant_id=who.id,
                    name=made.name or f"a {_action(made)}",
                    began_round=fight.round,
                    due_round=fight.round + rounds,
                    spell=made.action == pb.ADVANCER_ACTION_SPELL,
                    due_count=segment + 1 if rounds else 0,
                )

    def placings(self, fight: Fight, entrants: Sequence[Combatant]) -> Iterator[Placing]:
        sides = _coalitions(fight)
        faces = [side.total(fight, "initiative") or 0 for side in sides]
        secret = any(all(member.hidden for member in side.members) for side in sides)
        dice = {
            member.id: Dice(face, max(faces), min(faces), secret)
            for side, face in zip(sides, faces, strict=True)
            for member in side.members
        }
        actors = [
            (who, made)
            for who, made in acting(AdvancerDeclaration, fight, entrants)
            if made.segments <= SEGMENTS
        ]
        footnote = any(_casts_in_melee(made) and not dice[who.id].lost for who, made in actors)
        timed_winners = [
            (who, made.segments)
            for who, made in actors
            if made.segments and not dice[who.id].lost and not _casts_in_melee(made)
        ]
        winners = sorted({n for _, n in timed_winners})
        # The remark tells of a winner's declaration, so about a foe's it is for the game master alone.
        public = all(fight.in_party(who) and not who.hidden for who, _ in timed_winners)
        for who, made in actors:
            if not made.segments:
                yield from _immediate(fight, who, made, dice[who.id])
                continue
            segment, reason = timed_segment(made, dice[who.id], footnote)
            remark = _against_rule_5(made, segment, dice[who.id], winners)
            if remark and public:
                reason, remark = f"{reason}; {remark}", ""
            yield _on_segment(who, segment, reason, remark, timed=who.id in fight.castings)
        for who in entrants:
            casting = fight.castings.get(who.id)
            if casting and casting.began_round < fight.round == casting.due_round:
                yield _on_segment(who, casting.due_count, f"begun in round {casting.began_round}", timed=True)
        yield from kept_turns(entrants, (DOWN,))
