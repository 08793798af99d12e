"""What rulesets share in which a dying character rolls once a round."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import partial

from turnlog.v1 import event_pb2 as ev
from turnlog_service.encounter.health.damage import change_vitals
from turnlog_service.encounter.ruleset import Ruleset, first_face
from turnlog_service.encounter.state import PASSING_ROLL, Combatant, Fight
from turnlog_service.encounter.system import Ask, RollCall
from turnlog_service.encounter.table import Table
from turnlog_service.encounter.turns.answers import make_roll

_ROLL = f"{PASSING_ROLL}dying "


def is_dying(who: Combatant) -> bool:
    return who.hp == 0 and not (who.defeated or who.stable)


class RollsWhileDying(Ruleset, ABC):
    """The d20 is due as their turn starts. If it is still owed as the turn ends, the service rolls it."""

    def must_roll(self, fight: Fight, who: Combatant) -> bool:
        return is_dying(who) and not self.rolls_elsewhere(who)

    def rolls_elsewhere(self, who: Combatant) -> bool:
        """Whether another program, such as a tabletop, keeps the count of their dying."""
        return False

    def after_damage(self, table: Table, damage: ev.Damaged) -> None:
        who = table.fight.combatants[damage.target_id]
        if damage.taken and is_dying(who) and self.rolls_elsewhere(who):
            text = f"{who.name} is hurt and at 0 hit points. They roll elsewhere, so count their dying there."
            table.emit(ev.Ruled(text=text, combatant_ids=[who.id], public=table.fight.in_party(who)))

    @abstractmethod
    def dying_purpose(self, who: Combatant) -> str:
        """Such as "a death save"."""

    def dying_dice(self, fight: Fight, who: Combatant) -> str:
        return "1d20"

    @abstractmethod
    def after_dying_roll(self, fight: Fight, who: Combatant, face: int, total: int) -> Combatant:
        """With their new vitals."""

    def _rolled(self, combatant_id: str, table: Table, total: int) -> None:
        who, face = table.fight.combatants[combatant_id], first_face(table.events[-1].rolled.roll)
        change_vitals(table, self.after_dying_roll(table.fight, who, face, total))

    def _call(self, fight: Fight, who: Combatant) -> RollCall:
        key, then = _ROLL + who.id, partial(self._rolled, who.id)
        return RollCall(
            key, self.dying_dice(fight, who), self.dying_purpose(who), (who.id,), optional=True, then=then
        )

    def asks(self, fight: Fight) -> Iterator[Ask]:
        if not (turn := fight.active) or not turn.unable_ids:
            return
        own = set(turn.waiting_ids).difference(turn.extra_ids)
        for key in turn.unable_ids:
            if _ROLL + key not in fight.rolls and key in own and self.must_roll(fight, fight.combatants[key]):
                yield self._call(fight, fight.combatants[key])

    def end_turn(self, table: Table, combatant: Combatant) -> None:
        turn = table.fight.active
        # Someone who fell in this very turn rolls in their next.
        if self.must_roll(table.fight, combatant) and (turn is None or combatant.id in turn.unable_ids):
            call = self._call(table.fight, combatant)
            if call.key not in table.fight.rolls:
                make_roll(table, call)
