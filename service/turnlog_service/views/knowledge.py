"""How well a viewer knows each combatant, and what follows from that for sheets, vitals, effects and
places."""

from collections.abc import Hashable, Iterable, MutableSequence, Sequence
from enum import IntEnum
from functools import cached_property

from turnlog.v1.access_pb2 import ROLE_GAME_MASTER, ROLE_PLAYER, ROLE_SPECTATOR
from turnlog.v1.combatant_pb2 import Sheet, Vitals
from turnlog.v1.effect_pb2 import Effect
from turnlog.v1.turn_pb2 import Place
from turnlog_service.encounter.state import Caller, Combatant, Fight, Result
from turnlog_service.views.shown_fields import FOE_SHEET, FOE_VITALS, keep_only

GAME_MASTER = Caller("", "", ROLE_GAME_MASTER)
# What this viewer knows is public. No sender has the id, so it is shown nobody's private notes or rolls.
SPECTATOR = Caller(":spectator", "", ROLE_SPECTATOR)


class Acquaintance(IntEnum):
    UNSEEN = 0
    FOE = 1
    FOE_WITH_HIT_POINTS = 2
    # One's own combatant, or one of the party. To the game master, everyone.
    ALLY = 3


UNSEEN, FOE, FOE_WITH_HIT_POINTS, ALLY = Acquaintance


def acquaintance(caller: Caller, fight: Fight, combatant_id: str) -> Acquaintance:
    who = fight.combatants.get(combatant_id)
    if who is None or (fight.prepared and not caller.game_master):
        return UNSEEN
    if caller.game_master or combatant_id in caller.combatant_ids:
        return ALLY
    if who.hidden:
        return UNSEEN
    return ALLY if fight.in_party(who) else FOE_WITH_HIT_POINTS if who.sheet.show_hp else FOE


def audience(caller: Caller) -> Hashable:
    """Callers with the same audience are shown the same."""
    return caller if caller.role == ROLE_PLAYER else caller.game_master


def knows_only_the_public(caller: Caller, fight: Fight) -> bool:
    """Whether a caller knows no more of the combatants than a spectator does."""
    for key in caller.combatant_ids:
        if key in fight.combatants and acquaintance(SPECTATOR, fight, key) != ALLY:
            return False
    return not caller.game_master


class Knowledge:
    """What one viewer may know of one moment of a fight."""

    def __init__(self, caller: Caller, fight: Fight) -> None:
        self.caller = caller
        self.fight = fight
        self.everything = caller.game_master

    def of(self, combatant_id: str) -> Acquaintance:
        return acquaintance(self.caller, self.fight, combatant_id)

    def sees(self, combatant_id: str) -> bool:
        return self.of(combatant_id) > UNSEEN

    def knows_hit_points(self, combatant_id: str) -> bool:
        return self.of(combatant_id) >= FOE_WITH_HIT_POINTS

    def is_ally(self, combatant_id: str) -> bool:
        return self.of(combatant_id) == ALLY

    def seen(self, combatant_ids: Iterable[str]) -> list[str]:
        return list(filter(self.sees, combatant_ids))

    def sees_combatant(self, who: Combatant) -> bool:
        return self.everything or (not self.fight.prepared and (not who.hidden or self.caller.plays(who.id)))

    def sees_effect(self, effect: Effect) -> bool:
        return self.everything or (not effect.secret and self.sees(effect.bearer_id))

    def sees_result(self, result: Result) -> bool:
        return self.everything or not result.secret or any(map(self.caller.plays, result.combatant_ids))

    @cached_property
    def sides(self) -> set[str]:
        """The names of the sides that the viewer knows of: those with a member in sight."""
        if self.everything:
            return set(self.fight.sides)
        return {who.side for who in self.fight.combatants.values() if self.sees_combatant(who)}

    # Each of these takes a message that holds only `SHOWN` fields, and clears what this viewer may not know.

    def narrow_sheet(self, combatant_id: str, sheet: Sheet) -> None:
        if not self.is_ally(combatant_id):
            keep_only(sheet, FOE_SHEET)

    def narrow_vitals(self, combatant_id: str, vitals: Vitals) -> None:
        if not self.knows_hit_points(combatant_id):
            keep_only(vitals, FOE_VITALS)

    def narrow_effect(self, effect: Effect) -> None:
        if not self.sees(effect.source_id):
            effect.source_id = ""
        # An effect that an unseen turn times looks like one that ends with the round.
        if effect.expiry.combatant_id and not self.sees(effect.expiry.combatant_id):
            keep_only(effect.expiry, "round")

    def narrow_place(self, place: Place, reached: bool) -> None:
        """Why a foe stands where it does is told once the slot is reached."""
        if not (reached or self.is_ally(place.combatant_id)):
            keep_only(place, "combatant_id extra")

    def narrow_places(self, places: MutableSequence[Place], reached: bool) -> None:
        """Until then a foe's veiled place is not shown at all."""
        for index in reversed(range(len(places))):
            place = places[index]
            known = self.of(place.combatant_id)
            if known == UNSEEN or (known < ALLY and place.veiled and not reached):
                del places[index]
            else:
                self.narrow_place(place, reached)


class KnowledgeMidRevision(Knowledge):
    """For an event in a revision that adds, edits or removes combatants.

    What neither end of the revision shows was never on a screen, and stays unknown: a combatant who is added
    and then hidden in one request, say.
    """

    def __init__(self, moments: Sequence[Fight], before: Knowledge, after: Knowledge) -> None:
        """The first of `moments` that holds a combatant says how well they are known at the event."""
        super().__init__(after.caller, moments[0])
        self._moments, self._before, self._after = moments, before, after

    def of(self, combatant_id: str) -> Acquaintance:
        fight = next((fight for fight in self._moments if combatant_id in fight.combatants), self.fight)
        at_the_ends = max(self._before.of(combatant_id), self._after.of(combatant_id))
        return min(acquaintance(self.caller, fight, combatant_id), at_the_ends)

    @cached_property
    def sides(self) -> set[str]:
        return self._before.sides | self._after.sides
