"""D&D 5e, under the 2014 or the 2024 rules."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial

from turnlog.v1 import command_pb2 as cmd
from turnlog.v1 import event_pb2 as ev
from turnlog.v1.odds_pb2 import Difficulty
from turnlog.v1.rulesets_pb2 import Dnd5eCircumstances, Dnd5eRulesetOptions, Dnd5eStats
from turnlog_service.dice.notation import with_dice_doubled
from turnlog_service.encounter.forms import slug, typed
from turnlog_service.encounter.ruleset import (
    Amounts,
    Contest,
    Modifier,
    Outcome,
    circumstances_of,
    d20,
    known,
    saves_at,
)
from turnlog_service.encounter.state import Combatant, Fight
from turnlog_service.encounter.table import Table
from turnlog_service.encounter.toolkit import defences, defences_of, killed, saved_actions, stabilized
from turnlog_service.rulesets import halving
from turnlog_service.rulesets.dnd5e import concentration, conditions, difficulty
from turnlog_service.rulesets.dnd5e.conditions import in_2024
from turnlog_service.rulesets.dying import RollsWhileDying

DEATH_SAVE_DC = 10
SUCCESSES, FAILURES = "successes", "failures"


def _has_death_saves(fight: Fight) -> bool:
    return not typed(Dnd5eRulesetOptions, fight.ruleset_options).no_death_saves


def _attack_outcome(armor_class: int | None, face: int, total: int) -> Outcome:
    if face == 20:
        return cmd.OUTCOME_CRITICAL_HIT
    if face == 1:
        return cmd.OUTCOME_MISS
    if armor_class is None:
        return cmd.OUTCOME_UNSPECIFIED
    return cmd.OUTCOME_HIT if total >= armor_class else cmd.OUTCOME_MISS


def _after_failures(who: Combatant, count: int) -> Combatant:
    who = who.marked({FAILURES: min(3, who.mark(FAILURES) + count)})
    return killed(who) if who.mark(FAILURES) == 3 else who


class Dnd5e(RollsWhileDying):
    id = "dnd5e"
    name = "D&D 5e"
    summary = "A d20 against armour class or a DC, with advantage, typed damage, conditions and death saves."
    options_type = Dnd5eRulesetOptions
    stats_type = Dnd5eStats
    circumstances_type = Dnd5eCircumstances
    conditions = conditions.CONDITIONS
    checks = concentration.CHECKS
    saves = ("strength", "dexterity", "constitution", "intelligence", "wisdom", "charisma")
    damage_types = halving.DAMAGE_TYPES
    tags = (defences.MAGICAL, "silvered", "adamantine")

    def edition(self, fight: Fight) -> str:
        return "2024" if in_2024(fight) else "2014"

    def difficulty(self, fight: Fight, party: Sequence[Combatant], foes: Sequence[Combatant]) -> Difficulty:
        return difficulty.rate(party, foes, in_2024(fight))

    def attack(self, fight: Fight, attempt: ev.Attempt) -> Contest:
        action = attempt.action
        whole = action.attack_dice or action.HasField("attack_bonus")
        armor_class = known(fight.combatants[attempt.target_id].sheet, "armor_class") if whole else None
        dice = action.attack_dice or d20(action.attack_bonus)
        return Contest(dice, partial(_attack_outcome, armor_class), armor_class)

    def save(self, fight: Fight, attempt: ev.Attempt) -> Contest:
        who = fight.combatants[attempt.target_id]
        bonus = known(typed(Dnd5eStats, who.stats), f"{attempt.save}_save")
        if bonus is None and attempt.save == "constitution":
            bonus = known(who.sheet, "concentration_bonus")
        dc = None if bonus is None else known(attempt.action, "save_dc")
        return Contest(d20(bonus), partial(saves_at, dc), dc)

    def modifiers(self, fight: Fight, attempt: ev.Attempt) -> Iterator[Modifier]:
        if attempt.HasField("circumstances"):
            given = circumstances_of(Dnd5eCircumstances, attempt)
            yield Modifier(
                source="Circumstances",
                bonus=given.modifier,
                advantage=given.advantage,
                disadvantage=given.disadvantage,
            )
        resists = (
            attempt.save and typed(Dnd5eStats, fight.combatants[attempt.target_id].stats).magic_resistance
        )
        if resists and defences.MAGICAL in saved_actions.tags(attempt.action):
            yield Modifier(source="Magic resistance", advantage=True)

    def damage_dice(self, expression: str, outcome: Outcome) -> str:
        return with_dice_doubled(expression) if outcome == cmd.OUTCOME_CRITICAL_HIT else expression

    def damage_taken(self, fight: Fight, target: Combatant, dealt: Amounts, tags: Collection[str]) -> Amounts:
        return halving.after_defences(defences_of(self, fight, target), dealt, tags)

    def immune(self, fight: Fight, who: Combatant, condition: str) -> bool:
        return condition in map(slug, typed(Dnd5eStats, who.stats).condition_immunities)

    def fallen(self, fight: Fight, who: Combatant, left_over: int, critical: bool) -> Combatant:
        if not _has_death_saves(fight):
            return who
        if who.max_hp and left_over >= who.max_hp:
            return killed(who)
        return _after_failures(who, 1 + critical) if who.hp == 0 and not self.rolls_elsewhere(who) else who

    def recovered(self, fight: Fight, who: Combatant, healed: bool) -> Combatant:
        return who.marked({SUCCESSES: 0, FAILURES: 0})

    def must_roll(self, fight: Fight, who: Combatant) -> bool:
        return super().must_roll(fight, who) and _has_death_saves(fight)

    def rolls_elsewhere(self, who: Combatant) -> bool:
        return typed(Dnd5eStats, who.stats).rolls_elsewhere

    def dying_purpose(self, who: Combatant) -> str:
        return "a death save"

    def dying_contest(self, fight: Fight, who: Combatant) -> Contest:
        return Contest("1d20", partial(saves_at, DEATH_SAVE_DC), DEATH_SAVE_DC)

    def after_dying_roll(self, fight: Fight, who: Combatant, face: int, total: int) -> Combatant:
        if face == 20:
            return self.healed(fight, who, 1)[0]
        if total < DEATH_SAVE_DC:
            return _after_failures(who, 2 if face == 1 else 1)
        who = who.marked({SUCCESSES: who.mark(SUCCESSES) + 1})
        return stabilized(self, fight, who) if who.mark(SUCCESSES) >= 3 else who

    def after_damage(self, table: Table, damage: ev.Damaged) -> None:
        super().after_damage(table, damage)
        if table.fight.effects and damage.taken:
            concentration.call_for_check(table, damage)
