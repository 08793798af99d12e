"""AD&D 1e and 2e, and B/X: THAC0, saves by category, hit dice and morale."""

from collections.abc import Collection, Iterable, Iterator
from functools import partial

from turnlog.v1 import command_pb2 as cmd
from turnlog.v1 import rulesets_pb2 as pb
from turnlog.v1.combatant_pb2 import Sheet
from turnlog.v1.event_pb2 import Attempt
from turnlog.v1.rulesets_pb2 import OldSchoolCircumstances, OldSchoolOptions, OldSchoolStats
from turnlog_service.encounter.forms import pack, typed
from turnlog_service.encounter.ruleset import (
    HITS,
    Amounts,
    Condition,
    Contest,
    Modifier,
    Outcome,
    Ruleset,
    Situation,
    circumstances_of,
    d20,
    known,
    saves_at,
)
from turnlog_service.encounter.state import Combatant, Fight
from turnlog_service.encounter.system import Ask
from turnlog_service.encounter.table import Table
from turnlog_service.encounter.toolkit import change_vitals, defences, defences_of, killed
from turnlog_service.refusal import invalid, quoted
from turnlog_service.rulesets import halving
from turnlog_service.rulesets.dying import is_dying
from turnlog_service.rulesets.hit_dice import hit_point_dice
from turnlog_service.rulesets.old_school import side_rolls

BELOW_ZERO = "below 0"
DEAD_AT = 10
UNSEEN_PENALTY = 4
WORST_DESCENDING = 10


def _unseen(roll: Situation) -> Modifier | None:
    return Modifier(bonus=-UNSEEN_PENALTY, sort="unseen") if roll.is_attack else None


_HELPLESS = Condition("Cannot act.", incapacitates=True)
CONDITIONS = {
    "asleep": _HELPLESS,
    "blinded": Condition(f"Attacks at -{UNSEEN_PENALTY}.", on_own_roll=_unseen),
    "invisible": Condition(f"Is attacked at -{UNSEEN_PENALTY}.", on_opposing_roll=_unseen),
    "paralyzed": _HELPLESS,
    "petrified": _HELPLESS,
    "stunned": _HELPLESS,
    "unconscious": _HELPLESS,
}


def _options(fight: Fight) -> OldSchoolOptions:
    return typed(OldSchoolOptions, fight.ruleset_options)


def _stats(who: Combatant) -> OldSchoolStats:
    return typed(OldSchoolStats, who.stats)


def _armor_classes(fight: Fight, who: Combatant) -> tuple[int | None, int | None]:
    """The descending one and the ascending one, as far as the sheet gives them."""
    written, ascending = known(who.sheet, "armor_class"), known(_stats(who), "ascending_armor_class")
    if written is None or written == ascending:
        return None, ascending
    if written > WORST_DESCENDING or (_options(fight).ascending_armor_class and ascending is None):
        return None, written
    return written, ascending


def _to_hit(fight: Fight, attempt: Attempt, both_add_up_to: int) -> int | None:
    """The total that an attack must reach."""
    stats, action = _stats(fight.combatants[attempt.actor_id]), attempt.action
    descending, ascending = _armor_classes(fight, fight.combatants[attempt.target_id])
    if stats.HasField("thac0"):
        if descending is None:
            return None if ascending is None else stats.thac0 - (both_add_up_to - ascending)
        return stats.thac0 - descending
    if stats.HasField("attack_bonus") and ascending is None and descending is not None:
        return both_add_up_to - descending
    # With no THAC0, a bonus is only known to be the whole of it against ascending armour class.
    whole = stats.HasField("attack_bonus") or action.HasField("attack_bonus") or action.attack_dice
    return ascending if whole else None


def _attack_outcome(to_hit: int | None, naturals: bool, face: int, total: int) -> Outcome:
    if naturals and face in (1, 20):
        return cmd.OUTCOME_HIT if face == 20 else cmd.OUTCOME_MISS
    if to_hit is None:
        return cmd.OUTCOME_UNSPECIFIED
    return cmd.OUTCOME_HIT if total >= to_hit else cmd.OUTCOME_MISS


def _fails_on_1(number: int | None, face: int, total: int) -> Outcome:
    return cmd.OUTCOME_FAILURE if face == 1 else saves_at(number, face, total)


def _sunk(who: Combatant, by: int) -> Combatant:
    who = who.marked({BELOW_ZERO: min(DEAD_AT, who.mark(BELOW_ZERO) + by)})
    return killed(who) if who.mark(BELOW_ZERO) == DEAD_AT else who


class OldSchool(Ruleset):
    id = "old-school"
    name = "Old school (AD&D, B/X)"
    summary = "THAC0 against armour class, saves by category, hit dice, morale and surprise."
    options_type = OldSchoolOptions
    stats_type = OldSchoolStats
    circumstances_type = OldSchoolCircumstances
    conditions = CONDITIONS
    checks = side_rolls.CHECKS
    saves = ("death", "wands", "paralysis", "breath", "spells")
    damage_types = halving.DAMAGE_TYPES
    tags = (defences.MAGICAL, "silvered")
    attack_outcomes = (cmd.OUTCOME_MISS, cmd.OUTCOME_HIT)
    unused_sheet_fields = ("concentration_bonus",)

    def edition(self, fight: Fight) -> str:
        return side_rolls.edition_of(fight)

    def complete_sheet(self, sheet: Sheet) -> None:
        if written := typed(OldSchoolStats, pack(sheet.stats)).hit_dice:
            if (dice := hit_point_dice(written)) is None:
                cause = f"Cannot read {quoted(written)} as hit dice."
                raise invalid("BAD_FORM", cause, "Write them like 4+1, 1-1 or 1/2.", field="hit_dice")
            sheet.hp_dice = sheet.hp_dice or dice

    def attack(self, fight: Fight, attempt: Attempt) -> Contest:
        action, stats = attempt.action, _stats(fight.combatants[attempt.actor_id])
        bonus = action.attack_bonus + (0 if stats.HasField("thac0") else stats.attack_bonus)
        # No armour is 9 [10] in B/X, and 10 [10] in AD&D.
        edition = self.edition(fight)
        to_hit = _to_hit(fight, attempt, 19 if edition == "bx" else 20)
        if edition == "1e" and to_hit and to_hit > 20:
            # Its tables give 20 six times over, in place of a rule for natural 20s and 1s.
            to_hit = max(20, to_hit - 5)
        judge = partial(_attack_outcome, to_hit, edition != "1e")
        return Contest(action.attack_dice or d20(bonus), judge, to_hit)

    def save(self, fight: Fight, attempt: Attempt) -> Contest:
        number = known(_stats(fight.combatants[attempt.target_id]), f"save_{attempt.save}")
        judge = _fails_on_1 if self.edition(fight) == "1e" else saves_at
        return Contest("1d20", partial(judge, number), number)

    def modifiers(self, fight: Fight, attempt: Attempt) -> Iterator[Modifier]:
        if attempt.HasField("circumstances"):
            given = circumstances_of(OldSchoolCircumstances, attempt)
            yield Modifier(source="Circumstances", bonus=given.modifier)

    def damage_dealt(self, rolled: Amounts, outcome: Outcome, half_on_save: bool) -> Amounts:
        if outcome in HITS and not any(rolled.values()):
            return dict.fromkeys(list(rolled)[:1], 1)
        return super().damage_dealt(rolled, outcome, half_on_save)

    def damage_taken(self, fight: Fight, target: Combatant, dealt: Amounts, tags: Collection[str]) -> Amounts:
        return halving.after_defences(defences_of(self, fight, target), dealt, tags)

    def fallen(self, fight: Fight, who: Combatant, left_over: int, critical: bool) -> Combatant:
        at_zero = _options(fight).at_zero
        if at_zero == pb.OLD_SCHOOL_AT_ZERO_LIVES_TO_MINUS_TEN:
            finished_off = who.hp == 0 and self.edition(fight) == "1e"
            return _sunk(who, DEAD_AT if finished_off else left_over)
        return killed(who) if at_zero == pb.OLD_SCHOOL_AT_ZERO_DEAD else who

    def recovered(self, fight: Fight, who: Combatant, healed: bool) -> Combatant:
        return who.marked({BELOW_ZERO: 0}) if healed else who

    def rested(self, fight: Fight, who: Combatant, long: bool) -> int:
        return int(long)

    def after_fall(self, table: Table, combatant: Combatant) -> None:
        side_rolls.offer_morale(table, combatant)

    def end_turn(self, table: Table, combatant: Combatant) -> None:
        if is_dying(combatant) and _options(table.fight).at_zero == pb.OLD_SCHOOL_AT_ZERO_LIVES_TO_MINUS_TEN:
            change_vitals(table, _sunk(combatant, 1))

    def asks(self, fight: Fight) -> Iterable[Ask]:
        return side_rolls.asks(self, fight)
