"""What rulesets share in which a dying character rolls once a round."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import partial

from turnlog_service.encounter.answers import make_roll
from turnlog_service.encounter.damage import change_vitals
from turnlog_service.encounter.ruleset import Ruleset
from turnlog_service.encounter.state import PASSING_ROLL, Combatant, Fight
from turnlog_service.encounter.system import Ask, RollCall
from turnlog_service.encounter.table import Table


def is_dying(who: Combatant) -> bool:
    return who.hp == 0 and not (who.defeated or who.stable)


class RollsWhileDying(Ruleset, ABC):
    """The d20 is due as their turn starts. If it is still owed as the turn ends, the service rolls it."""

    def must_roll(self, fight: Fight, who: Combatant) -> bool:
        return is_dying(who)

    @abstractmethod
    def dying_purpose(self, who: Combatant) -> str:
        """Such as "a death save"."""

    @abstractmethod
    def after_dying_roll(self, fight: Fight, who: Combatant, face: int) -> Combatant:
        """With their new vitals."""

    def _rolled(self, combatant_id: str, table: Table, face: int) -> None:
        change_vitals(table, self.after_dying_roll(table.fight, table.fight.combatants[combatant_id], face))

    def _call(self, who: Combatant) -> RollCall:
        key, then = f"{PASSING_ROLL}dying {who.id}", partial(self._rolled, who.id)
        return RollCall(key, "1d20", self.dying_purpose(who), (who.id,), optional=True, then=then)

    def asks(self, fight: Fight) -> Iterator[Ask]:
        turn = fight.active
        for key in turn.unable_ids if turn else ():
            if (
                turn
                and key in turn.waiting_ids
                and key not in turn.extra_ids
                and self.must_roll(fight, fight.combatants[key])
            ):
                yield self._call(fight.combatants[key])

    def end_turn(self, table: Table, combatant: Combatant) -> None:
        turn = table.fight.active
        # Someone who fell in this very turn rolls in their next.
        if self.must_roll(table.fight, combatant) and (turn is None or combatant.id in turn.unable_ids):
            call = self._call(combatant)
            if call.key not in table.fight.rolls:
                make_roll(table, call)
