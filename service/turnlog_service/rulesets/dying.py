"""What rulesets share in which a dying character rolls once a round."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.dice_pb2 import Die, Roll
from turnlog.v1.event_pb2 import Attempt
from turnlog_service.encounter.ruleset import Check, Contest, Ruleset, first_face
from turnlog_service.encounter.state import PASSING_ROLL, Combatant, Fight
from turnlog_service.encounter.system import Ask, RollCall
from turnlog_service.encounter.table import Table
from turnlog_service.encounter.toolkit import change_vitals, make_roll, once_a_round


def is_dying(who: Combatant) -> bool:
    return who.hp == 0 and not (who.defeated or who.stable)


class _DyingRoll(Check):
    def __init__(self, ruleset: "RollsWhileDying") -> None:
        self._ruleset = ruleset

    def purpose(self, fight: Fight, attempt: Attempt) -> str:
        return self._ruleset.dying_purpose(fight.combatants[attempt.target_id])

    def contest(self, fight: Fight, attempt: Attempt) -> Contest:
        contest = self._ruleset.dying_contest(fight, fight.combatants[attempt.target_id])
        assert contest is not None
        return contest

    def land(self, table: Table, attempt: Attempt, roll: Roll | None) -> None:
        if roll is None:
            # An outcome that was called counts as an ordinary face that would have given it.
            judge = self.contest(table.fight, attempt).judge
            face = next(face for face in range(19, 1, -1) if judge(face, face) == attempt.outcome)
            roll = Roll(dice=[Die(face=face)], total=face)
        _land(self._ruleset, attempt.target_id, table, roll)


def _land(ruleset: "RollsWhileDying", combatant_id: str, table: Table, roll: Roll) -> None:
    who = table.fight.combatants[combatant_id]
    change_vitals(table, ruleset.after_dying_roll(table.fight, who, first_face(roll), roll.total))


class RollsWhileDying(Ruleset, ABC):
    """The d20 is due as their turn starts. If it is still owed as the turn ends, the service rolls it."""

    # The id of the check, and the save that conditions take it for.
    dying_check: ClassVar[str] = "death_save"
    dying_save: ClassVar[str] = "death"

    def __init__(self) -> None:
        self.checks = {**self.checks, self.dying_check: _DyingRoll(self)}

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

    def dying_contest(self, fight: Fight, who: Combatant) -> Contest | None:
        """With None the roll has no outcome: `dying_dice` are rolled, and only change their vitals."""
        return None

    def dying_dice(self, fight: Fight, who: Combatant) -> str:
        return "1d20"

    @abstractmethod
    def after_dying_roll(self, fight: Fight, who: Combatant, face: int, total: int) -> Combatant:
        """With their new vitals."""

    def _due(self, fight: Fight, who: Combatant) -> Ask | None:
        key = f"{PASSING_ROLL}dying {who.id}"
        if key in fight.rolls or not self.must_roll(fight, who):
            return None
        if self.dying_contest(fight, who):
            return once_a_round(
                self, fight, Attempt(target_id=who.id, save=self.dying_save, check=self.dying_check, key=key)
            )

        def land(table: Table, total: int) -> None:
            _land(self, who.id, table, table.events[-1].rolled.roll)

        return RollCall(
            key, self.dying_dice(fight, who), self.dying_purpose(who), (who.id,), optional=True, then=land
        )

    def asks(self, fight: Fight) -> Iterator[Ask]:
        if not (turn := fight.active) or not turn.unable_ids:
            return
        own = set(turn.waiting_ids).difference(turn.extra_ids)
        for key in turn.unable_ids:
            if key in own and (ask := self._due(fight, fight.combatants[key])):
                yield ask

    def end_turn(self, table: Table, combatant: Combatant) -> None:
        turn = table.fight.active
        # Someone who fell in this very turn rolls in their next.
        was_down = turn is None or combatant.id in turn.unable_ids
        if was_down and isinstance(call := self._due(table.fight, combatant), RollCall):
            make_roll(table, call)
