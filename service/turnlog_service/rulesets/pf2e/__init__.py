"""Pathfinder 2e: four degrees of success, numbered defences, and dying by steps."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial

from turnlog.v1 import command_pb2 as cmd
from turnlog.v1 import event_pb2 as ev
from turnlog.v1.combatant_pb2 import Sheet
from turnlog.v1.odds_pb2 import Difficulty
from turnlog.v1.rulesets_pb2 import Pf2eCircumstances, Pf2eStats
from turnlog_service.encounter.forms import slug, typed
from turnlog_service.encounter.ruleset import (
    Amounts,
    Contest,
    Modifier,
    Outcome,
    circumstances_of,
    d20,
    halved,
    known,
    saves_at,
)
from turnlog_service.encounter.state import Combatant, Fight
from turnlog_service.encounter.table import Table
from turnlog_service.encounter.toolkit import (
    change_vitals,
    defences,
    defences_of,
    killed,
    stabilized,
)
from turnlog_service.rulesets.dying import RollsWhileDying
from turnlog_service.rulesets.pf2e import difficulty
from turnlog_service.rulesets.pf2e.conditions import (
    CONDITIONS,
    FLAT,
    OFF_GUARD,
)
from turnlog_service.rulesets.pf2e.weaknesses import after_defences

DYING, WOUNDED = "dying", "wounded"
DEAD_AT = 4
RECOVERY_DC = 10
# From the worst degree of success to the best.
_ATTACKS = (cmd.OUTCOME_CRITICAL_MISS, cmd.OUTCOME_MISS, cmd.OUTCOME_HIT, cmd.OUTCOME_CRITICAL_HIT)
_SAVES = (
    cmd.OUTCOME_CRITICAL_FAILURE,
    cmd.OUTCOME_FAILURE,
    cmd.OUTCOME_SUCCESS,
    cmd.OUTCOME_CRITICAL_SUCCESS,
)
_RECOVERY = (+2, +1, -1, -2)


def degree(dc: int, face: int, total: int) -> int:
    """From 0, a critical failure, to 3, a critical success."""
    by_total = (total > dc - 10) + (total >= dc) + (total >= dc + 10)
    return max(0, min(3, by_total + (face == 20) - (face == 1)))


def _outcome(outcomes: Sequence[Outcome], dc: int | None, face: int, total: int) -> Outcome:
    return cmd.OUTCOME_UNSPECIFIED if dc is None else outcomes[degree(dc, face, total)]


def _recovery_dc(who: Combatant) -> int:
    """Someone who was set to 0 hit points by hand has no dying value yet."""
    return RECOVERY_DC + max(1, who.mark(DYING))


def _wounded(fight: Fight, who: Combatant) -> int:
    """The service keeps it as a mark, and people give it as a condition."""
    return max(who.mark(WOUNDED), fight.conditions(who.id).get(WOUNDED, 0))


def _dying_at(fight: Fight, who: Combatant, value: int) -> Combatant:
    who = who.marked({DYING: min(value, DEAD_AT)})
    return killed(who) if value >= DEAD_AT - fight.conditions(who.id).get("doomed", 0) else who


class Pf2e(RollsWhileDying):
    id = "pf2e"
    # The third action is taken to go on moving.
    attacks_in_turn = 2
    highest_bonus = 45
    name = "Pathfinder 2e"
    summary = "Four degrees of success, the multiple attack penalty, numbered defences, conditions and dying."
    stats_type = Pf2eStats
    circumstances_type = Pf2eCircumstances
    conditions = CONDITIONS
    saves = ("fortitude", "reflex", "will", FLAT)
    damage_types = (
        *("acid", "bleed", "bludgeoning", "cold", "electricity", "fire", "force", "mental", "piercing"),
        *("poison", "precision", "slashing", "sonic", "spirit", "vitality", "void"),
    )
    tags = ("agile", defences.MAGICAL, "silvered", "cold iron", "adamantine", "holy", "unholy")
    attack_outcomes = (cmd.OUTCOME_MISS, cmd.OUTCOME_HIT, cmd.OUTCOME_CRITICAL_HIT, cmd.OUTCOME_CRITICAL_MISS)
    save_outcomes = (_SAVES[2], _SAVES[1], _SAVES[3], _SAVES[0])
    dying_check, dying_save = "recovery_check", FLAT
    unused_sheet_fields = ("concentration_bonus",)

    def remarks(self, sheet: Sheet) -> Iterator[str]:
        for stored in (*sheet.resistances, *sheet.vulnerabilities):
            if (defence := defences.read(stored)).amount is None:
                yield (
                    f"{sheet.name}: {stored} does nothing until it has a number, "
                    f"such as {defence.damage_type} 5."
                )

    def difficulty(self, fight: Fight, party: Sequence[Combatant], foes: Sequence[Combatant]) -> Difficulty:
        return difficulty.rate(party, foes)

    def attack(self, fight: Fight, attempt: ev.Attempt) -> Contest:
        action = attempt.action
        whole = action.attack_dice or action.HasField("attack_bonus")
        dc = known(fight.combatants[attempt.target_id].sheet, "armor_class") if whole else None
        return Contest(action.attack_dice or d20(action.attack_bonus), partial(_outcome, _ATTACKS, dc), dc)

    def save(self, fight: Fight, attempt: ev.Attempt) -> Contest:
        dc, who = known(attempt.action, "save_dc"), fight.combatants[attempt.target_id]
        if attempt.save == FLAT:
            return Contest("1d20", partial(saves_at, dc), dc)
        bonus = known(typed(Pf2eStats, who.stats), attempt.save) if attempt.save in self.saves else None
        dc = None if bonus is None else dc
        return Contest(d20(bonus), partial(_outcome, _SAVES, dc), dc)

    def modifiers(self, fight: Fight, attempt: ev.Attempt) -> Iterator[Modifier]:
        if attempt.earlier_attacks and not attempt.save:
            each = 4 if "agile" in attempt.action.tags else 5
            yield Modifier(source="Further attack", bonus=-each * min(2, attempt.earlier_attacks))
        if attempt.HasField("circumstances") and attempt.save != FLAT:
            given = circumstances_of(Pf2eCircumstances, attempt)
            yield Modifier(source="Circumstances", bonus=given.modifier)
            if given.off_guard and not attempt.save:
                yield OFF_GUARD

    def damage_dealt(self, rolled: Amounts, outcome: Outcome, half_on_save: bool) -> Amounts:
        if outcome == cmd.OUTCOME_CRITICAL_SUCCESS or (outcome == cmd.OUTCOME_SUCCESS and not half_on_save):
            return {}
        if not any(rolled.values()):
            rolled = dict.fromkeys(list(rolled)[:1], 1)
        if outcome == cmd.OUTCOME_SUCCESS:
            # Half of 1 is still 1.
            return rolled if sum(rolled.values()) == 1 else halved(rolled)
        doubles = outcome == cmd.OUTCOME_CRITICAL_HIT or (
            outcome == cmd.OUTCOME_CRITICAL_FAILURE and half_on_save
        )
        return {kind: 2 * amount for kind, amount in rolled.items()} if doubles else rolled

    def damage_taken(self, fight: Fight, target: Combatant, dealt: Amounts, tags: Collection[str]) -> Amounts:
        return after_defences(defences_of(self, fight, target), dealt, tags)

    def immune(self, fight: Fight, who: Combatant, condition: str) -> bool:
        return condition in map(slug, typed(Pf2eStats, who.stats).condition_immunities)

    def fallen(self, fight: Fight, who: Combatant, left_over: int, critical: bool) -> Combatant:
        if who.max_hp and left_over + (who.hp or 0) >= 2 * who.max_hp:
            return killed(who)
        if self.rolls_elsewhere(who):
            return who
        return _dying_at(fight, who, (who.mark(DYING) or _wounded(fight, who)) + 1 + critical)

    def recovered(self, fight: Fight, who: Combatant, healed: bool) -> Combatant:
        return who.marked({DYING: 0, WOUNDED: _wounded(fight, who) + 1}) if who.mark(DYING) else who

    def rolls_elsewhere(self, who: Combatant) -> bool:
        return typed(Pf2eStats, who.stats).rolls_elsewhere

    def dying_purpose(self, who: Combatant) -> str:
        return f"a recovery check, DC {_recovery_dc(who)}"

    def dying_contest(self, fight: Fight, who: Combatant) -> Contest:
        return Contest("1d20", partial(_outcome, _SAVES, _recovery_dc(who)), _recovery_dc(who))

    def after_dying_roll(self, fight: Fight, who: Combatant, face: int, total: int) -> Combatant:
        who = who.marked({DYING: max(1, who.mark(DYING))})
        value = who.mark(DYING) + _RECOVERY[degree(_recovery_dc(who), face, total)]
        return _dying_at(fight, who, value) if value > 0 else stabilized(self, fight, who)

    def rested(self, fight: Fight, who: Combatant, long: bool) -> int:
        """At the least: the sheet has no Constitution modifier to multiply the level by."""
        return max(1, typed(Pf2eStats, who.stats).level) * long

    def after_rest(self, table: Table, combatant: Combatant, long: bool) -> None:
        if combatant.mark(WOUNDED) and combatant.hp == combatant.max_hp:
            change_vitals(table, combatant.marked({WOUNDED: 0}))
