"""Side initiative, as in B/X and Old-School Essentials: a d6 per side and round, then phases."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from turnlog.v1 import event_pb2 as ev
from turnlog.v1 import side_pb2 as pb
from turnlog.v1.action_pb2 import Action
from turnlog.v1.side_pb2 import SideDeclaration, SideMemory, SideOptions, SideTraits
from turnlog.v1.turn_pb2 import Casting
from turnlog.v1.view_pb2 import PHASE_TURNS
from turnlog_service.encounter.forms import typed
from turnlog_service.encounter.state import Combatant, Fight, Place
from turnlog_service.encounter.system import Placing, RollCall, System
from turnlog_service.encounter.toolkit import saved_actions
from turnlog_service.refusal import quoted
from turnlog_service.systems.declaring import acting, declared, titled
from turnlog_service.systems.ranking import (
    Team,
    join_seated,
    next_in_tie,
    rerolled_until_apart,
    rolled_once,
    side_teams,
)

SLOW = "slow weapons"
# A side's phases in order, each with the kinds of action that it is for. The last waits for all sides.
PHASES = {
    "movement": ("move",),
    "missiles": ("missile",),
    "spells": ("spell",),
    "melee": ("melee",),
    SLOW: ("melee", "missile"),
}


def _options(fight: Fight) -> SideOptions:
    return typed(SideOptions, fight.options)


def _whole_fight(fight: Fight) -> bool:
    """An order that is settled stays of its kind, even if the option changes."""
    if fight.phase == PHASE_TURNS:
        return SideMemory.FromString(fight.memory).whole_fight
    return _options(fight).whole_fight


def _phases(fight: Fight, who: Combatant) -> tuple[str, ...]:
    made = declared(SideDeclaration, fight, who)
    if fight.surprised(who):
        return ()
    if who.id in fight.castings:
        return ("spells",)
    if fight.unable(who) or (made and made.action == pb.SIDE_INTENT_RETREAT):
        return ("movement",)
    return (
        ("movement", SLOW) if typed(SideTraits, who.traits).slow_weapon else ("movement", "missiles", "melee")
    )


def _dice(fight: Fight, sides: Sequence[Team]) -> tuple[list[RollCall], dict[str, int]]:
    """The rolls that are due, and the faces that stand."""
    die = 20 if _whole_fight(fight) else 6
    # More sides than faces could never all differ, and a side that comes late loses its ties.
    if _options(fight).reroll_ties and len(sides) <= die and fight.phase != PHASE_TURNS:
        return rerolled_until_apart(fight, sides, f"1d{die}")
    return rolled_once(fight, sides, f"1d{die}")


def _newcomers(fight: Fight, entrants: Sequence[Combatant]) -> tuple[list[Placing], list[Team]]:
    """The places of those whose side has one, and the sides that need one."""
    sides = side_teams(fight, fight.combatants.values())
    side_of = {member.id: side.key for side in sides for member in side.members}
    joining = join_seated(fight, entrants, lambda who: side_of[who.id])
    joined = {placing.place.combatant_id for placing in joining}
    return joining, side_teams(fight, (who for who in entrants if who.id not in joined))


class SideBySide(System):
    id = "side"
    name = "Side initiative (B/X)"
    summary = (
        "Spells and retreats are declared, then each side rolls a d6, highest first. "
        "A side moves, shoots, casts and fights in that order, and a caster hit before then loses the spell."
    )
    ruleset = "old-school"
    unused_sheet_fields = ("initiative_bonus",)
    options_type = SideOptions
    traits_type = SideTraits
    declaration_type = SideDeclaration
    action_kinds = ("melee", "missile", "spell", "move", "other")
    samples = ({"action": "fight"}, {"action": "spell", "name": "Sleep"}, {"action": "retreat"})
    effects_by_round = True
    reduces = frozenset({"order_settled"})

    def reduce(self, fight: Fight, event: ev.Event) -> bytes:
        return SideMemory(whole_fight=_options(fight).whole_fight).SerializeToString()

    def keeps_order(self, fight: Fight) -> bool:
        return _whole_fight(fight) and _options(fight).whole_fight

    def declares(self, fight: Fight, combatant: Combatant) -> bool:
        return not _whole_fight(fight) and not fight.surprised(combatant)

    def declares_first(self, fight: Fight) -> bool:
        return True

    def declaration_of(self, action: Action) -> Mapping[str, object]:
        return (
            {"action": "spell", "name": action.name}
            if action.category in saved_actions.SPELLS
            else {"action": "fight"}
        )

    def word_declaration(self, fight: Fight, combatant: Combatant, form: bytes) -> str:
        made = typed(SideDeclaration, form)
        action = {pb.SIDE_INTENT_SPELL: "spell", pb.SIDE_INTENT_RETREAT: "retreat"}.get(made.action, "fight")
        return titled(made.name, action)

    def rolls_due(self, fight: Fight, entrants: Sequence[Combatant]) -> Iterable[RollCall]:
        return _dice(fight, _newcomers(fight, entrants)[1])[0]

    def castings(self, fight: Fight, entrants: Sequence[Combatant]) -> Iterator[Casting]:
        for who, made in acting(SideDeclaration, fight, entrants):
            if made.action == pb.SIDE_INTENT_SPELL and not fight.surprised(who):
                name, now = made.name or "a spell", fight.round
                yield Casting(combatant_id=who.id, name=name, began_round=now, due_round=now, spell=True)

    def places_alone(self, fight: Fight) -> bool:
        return True

    def placings(self, fight: Fight, entrants: Sequence[Combatant]) -> Iterator[Placing]:
        joining, sides = _newcomers(fight, entrants)
        yield from joining
        faces, whole_fight = _dice(fight, sides)[1], _whole_fight(fight)
        for side in sides:
            face = faces[side.key]
            rank = next_in_tie(fight, (-face,))
            for who in side.members:
                if whole_fight:
                    yield Placing(rank, f"count {face}", Place(who.id, f"side's d20 {face}"))
                    continue
                for phase in _phases(fight, who):
                    place = Place(
                        who.id, f"side's d6 {face}", completes_casting=phase == "spells", veiled=True
                    )
                    yield Placing((int(phase == SLOW), -face, list(PHASES).index(phase)), phase, place)

    def forbids(self, fight: Fight, actor: Combatant, action: ev.ActionRecorded) -> str:
        if fight.surprised(actor):
            return f"{quoted(actor.name)} is surprised, and does nothing in round 1. Wait for round 2."
        if action.reaction or action.kind == "other" or not fight.active or _whole_fight(fight):
            return ""
        phase = next((slot.label for slot in fight.slots if slot.id == fight.active.slot_id), "")
        # A slot that the game master moved is no longer a phase.
        if phase in PHASES and action.kind not in PHASES[phase]:
            return f"This phase is for {phase}. Record {' or '.join(PHASES[phase])}, or end the turn."
        return ""
