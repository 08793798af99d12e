"""What one viewer may know of combatants, effects and slots. A field that is not named here stays secret."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import TypeVar

from google.protobuf.message import Message

from turnlog.v1 import turn_pb2
from turnlog.v1.combatant_pb2 import Sheet, Vitals
from turnlog.v1.effect_pb2 import Effect
from turnlog_service.encounter.state import Caller, Fight, Place

M = TypeVar("M", bound=Message)

_FOE_SHEET = "name side group player_character external_ids show_hp"
_PARTY_SHEET = (
    f"{_FOE_SHEET} max_hp hp_dice armor_class initiative_bonus dexterity concentration_bonus "
    "resistances immunities vulnerabilities visibility surprised traits"
)


# What is shown of a message that lies inside a shown field. Any other kind is shown empty.
_NESTED = {
    "Casting": "combatant_id name began_round due_round spell due_count",
    "Die": "sides face dropped fudge label",
    "Option": "id label combatant_id",
    "Parent": "encounter_id revision head",
    "Roll": "expression dice total source secret number",
    "Sender": "id name role",
    "Settings": "forbid_player_entered_rolls forbid_player_damage auto_roll",
}


@cache
def _plan(cls: type[Message], fields: str) -> dict[str, str | None]:
    """Each named field, with what to show of the message inside it. None copies the value."""
    plan: dict[str, str | None] = {}
    for field in cls.DESCRIPTOR.fields:
        if field.name in fields.split():
            inner = field.message_type
            plain = (
                inner is None or inner.GetOptions().map_entry or inner.full_name == "google.protobuf.Struct"
            )
            plan[field.name] = None if plain or inner is None else _NESTED.get(inner.name, "")
    return plan


def only(message: M, fields: str, **more: object) -> M:
    """A copy with just the fields that are named, apart by spaces, and those given."""
    cls = type(message)
    plan = _plan(cls, fields)  # type: ignore[arg-type]
    for field, value in message.ListFields():
        if (name := field.name) in plan:
            if (inner := plan[name]) is not None:
                value = [only(item, inner) for item in value] if field.is_repeated else only(value, inner)
            more[name] = value
    return cls(**more)


def shown_whole(message: M) -> M:
    """A message that is shown wherever it is shown at all, without fields that `_NESTED` lacks."""
    return only(message, _NESTED[message.DESCRIPTOR.name])


class Sight:
    """A player's or spectator's eyes on one moment of a fight."""

    def __init__(self, caller: Caller, fights: Sequence[Fight], ends: Sequence[Fight] = ()) -> None:
        """The first of `fights` that holds a combatant decides.

        For an event, `ends` are the fights before and after its revision. What neither shows was never on a
        screen, such as a combatant who is added and then hidden in one request.
        """
        self.caller = caller
        self._fights = fights
        self._ends = ends

    def _level_in(self, fight: Fight, combatant_id: str) -> int:
        who = fight.combatants.get(combatant_id)
        if who is None:
            return 0
        if combatant_id in self.caller.combatant_ids:
            return 3
        return 0 if who.hidden else 3 if fight.in_party(who) else 2 if who.sheet.show_hp else 1

    def level(self, combatant_id: str) -> int:
        """0: nothing. 1: a foe. 2: a foe and their hit points. 3: one's own, or the party's."""
        fight = next((fight for fight in self._fights if combatant_id in fight.combatants), None)
        level = self._level_in(fight, combatant_id) if fight else 0
        return (
            min(level, max(self._level_in(end, combatant_id) for end in self._ends)) if self._ends else level
        )

    def sees(self, combatant_id: str) -> bool:
        return self.level(combatant_id) > 0

    def counts(self, combatant_id: str) -> bool:
        return self.level(combatant_id) > 1

    def knows(self, combatant_id: str) -> bool:
        return self.level(combatant_id) > 2

    def seen(self, combatant_ids: Iterable[str]) -> list[str]:
        return list(filter(self.sees, combatant_ids))

    def id_or_blank(self, combatant_id: str) -> str:
        return combatant_id if self.sees(combatant_id) else ""

    def sees_side(self, name: str) -> bool:
        fights = self._ends or self._fights
        return any(
            who.side == name and self.caller.sees(who) for f in fights for who in f.combatants.values()
        )

    def sheet(self, combatant_id: str, sheet: Sheet) -> Sheet:
        return only(sheet, _PARTY_SHEET if self.knows(combatant_id) else _FOE_SHEET)

    def vitals(self, combatant_id: str, vitals: Vitals) -> Vitals:
        return only(
            vitals, "health defeated hp max_hp temp_hp" if self.counts(combatant_id) else "health defeated"
        )

    def effect(self, effect: Effect) -> Effect | None:
        if effect.secret or not self.sees(effect.bearer_id):
            return None
        shown = only(
            effect,
            "id name bearer_id concentration incapacitates",
            source_id=self.id_or_blank(effect.source_id),
        )
        if effect.HasField("expiry"):
            # An effect that an unseen turn times looks like one that ends with the round.
            timer_id = effect.expiry.combatant_id
            seen = not timer_id or self.sees(timer_id)
            shown.expiry.CopyFrom(only(effect.expiry, "round at_start combatant_id" if seen else "round"))
        return shown

    def places(self, places: Iterable[Place | turn_pb2.Place], reached: bool) -> list[turn_pb2.Place]:
        """Why a foe stands where it does is told once the slot is reached."""
        shown = []
        for place in places:
            level = self.level(place.combatant_id)
            if level > 2 or (level and reached):
                shown.append(
                    turn_pb2.Place(
                        combatant_id=place.combatant_id,
                        reason=place.reason,
                        completes_casting=place.completes_casting,
                        extra=place.extra,
                        veiled=place.veiled,
                    )
                )
            elif level and not place.veiled:
                shown.append(turn_pb2.Place(combatant_id=place.combatant_id, extra=place.extra))
        return shown
