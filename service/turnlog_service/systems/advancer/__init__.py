"""ADVANCER: segment initiative for AD&D 1e."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from turnlog.v1 import action_pb2
from turnlog.v1 import advancer_pb2 as pb
from turnlog.v1.action_pb2 import Action
from turnlog.v1.advancer_pb2 import AdvancerDeclaration, AdvancerTraits
from turnlog.v1.turn_pb2 import Casting
from turnlog_service.encounter.forms import typed
from turnlog_service.encounter.state import Combatant, Fight, Place
from turnlog_service.encounter.system import Placing, RollCall, System
from turnlog_service.refusal import not_now
from turnlog_service.systems.advancer import reasons, timing
from turnlog_service.systems.advancer.timing import SEGMENTS, SideDice
from turnlog_service.systems.declaring import acting, bad_declaration, kept_turns, titled
from turnlog_service.systems.ranking import Team, named, side_teams, teams

OPENING, SEGMENT, CLOSING, DOWN = 0, 1, 2, 3
MELEE = (pb.ADVANCER_ACTION_UNSPECIFIED, pb.ADVANCER_ACTION_MELEE)
ACTIONS = {
    action_pb2.CATEGORY_RANGED: "missile",
    action_pb2.CATEGORY_SPELL: "spell",
    action_pb2.CATEGORY_CANTRIP: "spell",
    action_pb2.CATEGORY_BREATH: "breath",
    action_pb2.CATEGORY_POWER: "at_will_power",
    action_pb2.CATEGORY_DEVICE: "device",
    action_pb2.CATEGORY_OTHER: "at_will_power",
}
NEEDS_SEGMENTS = (pb.ADVANCER_ACTION_SPELL, pb.ADVANCER_ACTION_DELAY, pb.ADVANCER_ACTION_CHARGE)


def _on_segment(who: Combatant, segment: int, reason: str, note: str = "", timed: bool = False) -> Placing:
    place = Place(who.id, reason, note, completes_casting=timed, veiled=True)
    return Placing((SEGMENT, segment), f"segment {segment}", place)


def _at_edge(who: Combatant, edge: int, dice: SideDice, reason: str) -> Placing:
    label = "opening" if edge == OPENING else "closing"
    return Placing((edge, int(dice.lost)), label, Place(who.id, reason, veiled=True))


def _immediate(
    fight: Fight, who: Combatant, made: AdvancerDeclaration, dice: SideDice, contest: str
) -> Iterator[Placing]:
    traits = typed(AdvancerTraits, who.traits)
    routines = timing.routines(fight.round, traits) if made.action in MELEE else max(1, made.shots)
    what = "attack routines" if made.action in MELEE else "shots"
    usual = _on_segment(who, timing.immediate_segment(dice), reasons.immediate(dice, contest))
    if routines > 1:
        yield _at_edge(who, OPENING, dice, f"first of {routines} {what}, {contest}")
        if routines == 3:
            yield usual
        yield _at_edge(who, CLOSING, dice, f"last of {routines} {what}, {contest}")
    elif traits.pace == pb.ADVANCER_PACE_HASTED:
        yield _at_edge(who, OPENING, dice, f"hasted, {contest}")
    elif traits.pace == pb.ADVANCER_PACE_SLOWED:
        yield _at_edge(who, CLOSING, dice, f"slowed, {contest}")
    else:
        yield usual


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
    ruleset = "old-school"
    unused_sheet_fields = ("initiative_bonus",)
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
                "This system compares two dice.",
                "Form two coalitions first, by giving the same coalition to sides that fight together.",
            )

    def declares(self, fight: Fight, combatant: Combatant) -> bool:
        return not fight.surprised(combatant)

    def declares_first(self, fight: Fight) -> bool:
        return True

    def declaration_of(self, action: Action) -> Mapping[str, object]:
        sort = ACTIONS.get(action.category, "melee")
        segments = action.casting_time or int(action.category == action_pb2.CATEGORY_CANTRIP)
        # Anything else that takes time is an action that is put off for so long.
        sort = "delay" if segments and sort not in ("spell", "device") else sort
        return {"action": sort, "segments": segments, "name": action.name}

    def word_declaration(self, fight: Fight, combatant: Combatant, form: bytes) -> str:
        made = typed(AdvancerDeclaration, form)
        action = reasons.action(made)
        if made.action in NEEDS_SEGMENTS and not made.segments:
            raise bad_declaration(f"A {action} takes time. Give its segments.")
        if made.segments and made.action not in (*NEEDS_SEGMENTS, pb.ADVANCER_ACTION_DEVICE):
            raise bad_declaration(
                f"{action.capitalize()} is immediate. Leave out segments, or declare a delay."
            )
        if made.shots > 1 and made.action != pb.ADVANCER_ACTION_MISSILE:
            raise bad_declaration(
                "Only a missile has shots. Leave them out, or give the combatant attack routines."
            )
        action += f", {made.shots} shots" * (made.shots > 1)
        return titled(made.name, reasons.timed_action(made) if made.segments else action)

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
                    name=made.name or f"a {reasons.action(made)}",
                    began_round=fight.round,
                    due_round=fight.round + rounds,
                    spell=made.action == pb.ADVANCER_ACTION_SPELL,
                    due_count=segment + 1 if rounds else 0,
                )

    def places_alone(self, fight: Fight) -> bool:
        """A spell cast in melee can delay the other side's."""
        return not any(made.in_melee for _, made in acting(AdvancerDeclaration, fight, fight.standing()))

    def placings(self, fight: Fight, entrants: Sequence[Combatant]) -> Iterator[Placing]:
        sides = _coalitions(fight)
        faces = [side.total(fight, "initiative") or 0 for side in sides]
        dice: dict[str, SideDice] = {}
        contests: dict[str, str] = {}
        for side, face in zip(sides, faces, strict=True):
            rolled, ids = SideDice(face, max(faces), min(faces)), [member.id for member in side.members]
            dice |= dict.fromkeys(ids, rolled)
            contests |= dict.fromkeys(ids, reasons.contest(rolled, sides))
        declared = acting(AdvancerDeclaration, fight, entrants)
        actors = [(who, made) for who, made in declared if made.segments <= SEGMENTS]
        timed_winners = [(who, made) for who, made in actors if made.segments and not dice[who.id].lost]
        winner_casts_in_melee = any(timing.casts_in_melee(made) for _, made in timed_winners)
        rivals = [(who, made) for who, made in timed_winners if not timing.casts_in_melee(made)]
        rival_segments = sorted({made.segments for _, made in rivals})
        for who, made in actors:
            if not made.segments:
                yield from _immediate(fight, who, made, dice[who.id], contests[who.id])
                continue
            added = timing.penalty(made, dice[who.id], winner_casts_in_melee)
            segment = timing.timed_segment(made, dice[who.id], added)
            offset = timing.by_rule_5_alone(made, segment, dice[who.id], rival_segments)
            reason = reasons.timed(made, added, contests[who.id])
            reason, note = reasons.with_footnote(fight, reason, offset, (rival for rival, _ in rivals))
            yield _on_segment(who, segment, reason, note, timed=who.id in fight.castings)
        for who in entrants:
            casting = fight.castings.get(who.id)
            if casting and casting.began_round < fight.round == casting.due_round:
                yield _on_segment(who, casting.due_count, f"begun in round {casting.began_round}", timed=True)
        yield from kept_turns(entrants, (DOWN,))
