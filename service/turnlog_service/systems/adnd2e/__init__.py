"""AD&D 2e: declare, then a d10 for each combatant or each side, lowest first."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from turnlog.v1.action_pb2 import Action
from turnlog.v1.adnd2e_pb2 import ADND2E_MODE_GROUP, Adnd2eDeclaration, Adnd2eOptions, Adnd2eTraits
from turnlog.v1.event_pb2 import ActionRecorded
from turnlog.v1.turn_pb2 import Casting
from turnlog_service.encounter.forms import typed
from turnlog_service.encounter.state import Combatant, Fight, Place
from turnlog_service.encounter.system import Notice, Placing, RollCall, System
from turnlog_service.refusal import not_now, quoted
from turnlog_service.systems.adnd2e.modifiers import (
    CASTS,
    UNNAMED_WEAPON,
    Modifier,
    declaration_of,
    modifiers,
)
from turnlog_service.systems.declaring import acting, kept_turns, titled
from turnlog_service.systems.ranking import Team, rerolled_until_apart, rolled_once, side_teams, teams

# The parts of a round, in order. Each further attack is a part of its own after the first.
ZERO, FIRST_ATTACK, ROUND_END, DOWN = 0, 1, 100, 101
MAX_SIDES = 10
GROUP_MODE_FROM = 15


def _options(fight: Fight) -> Adnd2eOptions:
    return typed(Adnd2eOptions, fight.options)


def _by_side(fight: Fight) -> bool:
    return _options(fight).mode == ADND2E_MODE_GROUP


def _modifiers(fight: Fight, who: Combatant) -> tuple[str, tuple[Modifier, ...]]:
    return modifiers(fight.declarations[who.id].form or b"", who.traits)


def _actors(fight: Fight, entrants: Sequence[Combatant]) -> list[tuple[Combatant, Adnd2eDeclaration]]:
    """Those who act on a die this round."""
    return [
        (who, made) for who, made in acting(Adnd2eDeclaration, fight, entrants) if not made.casting_rounds
    ]


def _dice(fight: Fight, entrants: Sequence[Combatant]) -> tuple[list[Team], list[RollCall], dict[str, int]]:
    """Who shares a die, the rolls that are due, and the faces that stand."""
    if _by_side(fight):
        rollers = side_teams(fight, entrants)
        # More sides than faces could never all differ.
        if not _options(fight).simultaneous_ties and len(rollers) <= MAX_SIDES:
            return rollers, *rerolled_until_apart(fight, rollers, "1d10")
    else:
        rollers = teams((who for who, _ in _actors(fight, entrants)), fight.roller)
    return rollers, *rolled_once(fight, rollers, "1d10")


def _count(fight: Fight, who: Combatant, face: int) -> tuple[int, str]:
    action, added = _modifiers(fight, who)
    if _by_side(fight) and not _options(fight).group_modifiers:
        added = added[:1] if action in CASTS else ()
    die = f"side's d10 {face}" if _by_side(fight) else f"d10 {face}"
    words = "".join(f" {'-' if value < 0 else '+'} {label} {abs(value)}" for label, value in added)
    return face + sum(value for _, value in added), die + words


def _long_spell(fight: Fight, who: Combatant) -> Casting | None:
    """A spell of a round or more that is being cast, or went off in this round."""
    casting = fight.castings.get(who.id) or next(
        (c for c in fight.completed if c.combatant_id == who.id), None
    )
    made = fight.declarations.get(who.id)
    begun_now = made and made.form and typed(Adnd2eDeclaration, made.form).casting_rounds
    return casting if casting and (casting.began_round < fight.round or begun_now) else None


class Adnd2e(System):
    id = "adnd2e"
    name = "AD&D 2e"
    summary = (
        "Each round everyone declares, then rolls a d10, alone or by side, and adds their weapon's speed or "
        "casting time. The lowest goes first, and a caster struck before then loses the spell."
    )
    ruleset = "old-school"
    unused_sheet_fields = ("initiative_bonus",)
    options_type = Adnd2eOptions
    traits_type = Adnd2eTraits
    declaration_type = Adnd2eDeclaration
    summed_fields = ("modifier",)
    action_kinds = ("attack", "spell", "item", "move", "half_move", "other")
    samples = (
        {"weapon": "long sword"},
        {"weapon": "short bow", "attacks": 2},
        {"action": "natural_weapons"},
        {"casting_time": 3, "name": "Fireball"},
    )

    def check_start(self, fight: Fight) -> None:
        if _by_side(fight) and len(side_teams(fight, fight.standing())) > MAX_SIDES:
            raise not_now(
                "TOO_MANY_SIDES",
                f"Group mode takes up to {MAX_SIDES} sides.",
                "Give those that fight together the same coalition.",
            )

    def declares(self, fight: Fight, combatant: Combatant) -> bool:
        return not fight.surprised(combatant)

    def declares_first(self, fight: Fight) -> bool:
        return True

    def declaration_of(self, action: Action) -> Mapping[str, object]:
        return declaration_of(action)

    def word_declaration(self, fight: Fight, combatant: Combatant, form: bytes) -> str:
        made = typed(Adnd2eDeclaration, form)
        action, added = modifiers(form, combatant.traits)
        parts = [
            label if index == 0 and action not in CASTS and label != UNNAMED_WEAPON else f"{label} {value}"
            for index, (label, value) in enumerate(added)
        ]
        if action in CASTS:
            parts[0] = (
                f"{made.casting_rounds}-round {action}" if made.casting_rounds else f"{action}, {parts[0]}"
            )
        words = ", ".join(parts + [f"{made.attacks} attacks"] * (made.attacks > 1))
        return titled(made.name, words)

    def rolls_due(self, fight: Fight, entrants: Sequence[Combatant]) -> Iterable[RollCall]:
        return _dice(fight, entrants)[1]

    def castings(self, fight: Fight, entrants: Sequence[Combatant]) -> Iterator[Casting]:
        for who, made in acting(Adnd2eDeclaration, fight, entrants):
            action = _modifiers(fight, who)[0]
            if action in CASTS:
                rounds = max(0, made.casting_rounds - _options(fight).long_spells_end_round)
                name = made.name or f"a {action}"
                yield Casting(
                    combatant_id=who.id,
                    name=name,
                    began_round=fight.round,
                    due_round=fight.round + rounds,
                    spell=True,
                )

    def added_to_roll(self, fight: Fight, who: Combatant) -> int:
        return _count(fight, who, 0)[0]

    def places_alone(self, fight: Fight) -> bool:
        return True

    def placings(self, fight: Fight, entrants: Sequence[Combatant]) -> Iterator[Placing]:
        rollers, _, faces = _dice(fight, entrants)
        face_of = {member.id: faces[team.key] for team in rollers for member in team.members}
        for who, made in _actors(fight, entrants):
            count, reason = _count(fight, who, face_of[who.id])
            place = Place(who.id, reason, completes_casting=who.id in fight.castings, veiled=_by_side(fight))
            yield Placing((FIRST_ATTACK, count), f"count {count}", place)
            for attack in range(2, made.attacks + 1):
                place = Place(who.id, f"attack {attack}, after everyone has acted; {reason}", veiled=True)
                yield Placing((attack, count), f"attack {attack}, count {count}", place)
        at_end = _options(fight).long_spells_end_round
        for who in entrants:
            casting = _long_spell(fight, who)
            if casting and casting.due_round == fight.round:
                reason = f"a spell begun in round {casting.began_round}"
                place = Place(who.id, reason, completes_casting=True, veiled=True)
                yield Placing(
                    (ROUND_END if at_end else ZERO,), "end of round" if at_end else "initiative zero", place
                )
        yield from kept_turns(entrants, (DOWN,))

    def forbids(self, fight: Fight, actor: Combatant, action: ActionRecorded) -> str:
        name = quoted(actor.name)
        if casting := _long_spell(fight, actor):
            if actor.id in fight.castings:
                return f"{name} cannot move or act while casting. Wait for round {casting.due_round}."
            if action.kind not in ("spell", "half_move"):
                return f"{name} has the finished spell and a half-move in this round. Record one of those."
        elif action.kind == "spell" and not any(
            casting.combatant_id == actor.id for casting in fight.completed
        ):
            innate = actor.id in fight.declarations and fight.declarations[actor.id].form is not None
            if not innate or _modifiers(fight, actor)[0] != "innate_ability":
                return f"{name} has no spell going off now. Declare a spell before the roll."
        return ""

    def notices(self, fight: Fight) -> Iterator[Notice]:
        if not _by_side(fight) and len(fight.standing()) >= GROUP_MODE_FROM:
            yield Notice(f"With {GROUP_MODE_FROM} or more combatants, group mode is advised.")
