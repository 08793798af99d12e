"""D&D 5e, under the 2014 or the 2024 rules."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial

from turnlog.v1 import command_pb2 as cmd
from turnlog.v1 import event_pb2 as ev
from turnlog.v1.odds_pb2 import Difficulty
from turnlog.v1.rulesets_pb2 import Dnd5eCircumstances, Dnd5eRulesetOptions, Dnd5eStats
from turnlog_service.dice.notation import with_dice_doubled
from turnlog_service.encounter.forms import slug, typed
from turnlog_service.encounter.health import effects, vitals
from turnlog_service.encounter.ruleset import (
    Amounts,
    Contest,
    Outcome,
    circumstances_of,
    known,
    saves_at,
)
from turnlog_service.encounter.sheets import saved_actions
from turnlog_service.encounter.sheets.defences import MAGICAL
from turnlog_service.encounter.state import Combatant, Fight
from turnlog_service.encounter.system import Ask
from turnlog_service.encounter.table import Table
from turnlog_service.rulesets import halving
from turnlog_service.rulesets.dnd5e import concentration, conditions, difficulty
from turnlog_service.rulesets.dnd5e.conditions import conditions_of, d20_test, in_2024
from turnlog_service.rulesets.dying import RollsWhileDying

DEATH_SAVE_DC = 10
SUCCESSES, FAILURES = "successes", "failures"


def _has_death_saves(fight: Fight) -> bool:
    return not typed(Dnd5eRulesetOptions, fight.ruleset_options).no_death_saves


def _attack_outcome(armor_class: int | None, hit: Outcome, face: int, total: int) -> Outcome:
    if face == 20:
        return cmd.OUTCOME_CRITICAL_HIT
    if face == 1:
        return cmd.OUTCOME_MISS
    if armor_class is None:
        return cmd.OUTCOME_UNSPECIFIED
    return hit if total >= armor_class else cmd.OUTCOME_MISS


def _after_failures(who: Combatant, count: int) -> Combatant:
    who = who.marked({FAILURES: min(3, who.mark(FAILURES) + count)})
    return vitals.killed(who) if who.mark(FAILURES) == 3 else who


class Dnd5e(RollsWhileDying):
    id = "dnd5e"
    name = "D&D 5e"
    summary = "A d20 against armour class or a DC, with advantage, typed damage, conditions and death saves."
    options_type = Dnd5eRulesetOptions
    stats_type = Dnd5eStats
    circumstances_type = Dnd5eCircumstances
    conditions = conditions.CONDITIONS
    saves = ("strength", "dexterity", "constitution", "intelligence", "wisdom", "charisma")
    damage_types = halving.DAMAGE_TYPES
    tags = (MAGICAL, "silvered", "adamantine")

    def edition(self, fight: Fight) -> str:
        return "2024" if in_2024(fight) else "2014"

    def difficulty(self, fight: Fight, party: Sequence[Combatant], foes: Sequence[Combatant]) -> Difficulty:
        return difficulty.rate(party, foes, in_2024(fight))

    def attack(self, fight: Fight, attempt: ev.Attempt) -> Contest:
        action, given = attempt.action, circumstances_of(Dnd5eCircumstances, attempt)
        actor, target = fight.combatants[attempt.actor_id], fight.combatants[attempt.target_id]
        own, theirs = conditions_of(fight, actor), conditions_of(fight, target)
        advantage, disadvantage = (
            conditions.attack_edges(own, theirs, given) if own or theirs else (False, False)
        )
        if "grappled" in own and in_2024(fight):
            disadvantage = disadvantage or conditions.held_by_another(fight, actor.id, target.id)
        bonus = action.attack_bonus + given.modifier
        dice = d20_test(fight, own, bonus, advantage or given.advantage, disadvantage or given.disadvantage)
        whole = action.attack_dice or action.HasField("attack_bonus")
        armor_class = known(target.sheet, "armor_class") if whole else None
        critical = given.close and not conditions.HIT_CRITICALLY.isdisjoint(theirs)
        judge = partial(
            _attack_outcome, armor_class, cmd.OUTCOME_CRITICAL_HIT if critical else cmd.OUTCOME_HIT
        )
        return Contest(action.attack_dice or dice, judge, armor_class)

    def save(self, fight: Fight, attempt: ev.Attempt) -> Contest:
        who, given = fight.combatants[attempt.target_id], circumstances_of(Dnd5eCircumstances, attempt)
        own, stats = conditions_of(fight, who), typed(Dnd5eStats, who.stats)
        if attempt.save in ("strength", "dexterity") and not conditions.HELPLESS.isdisjoint(own):
            return Contest("", lambda face, total: cmd.OUTCOME_FAILURE)
        bonus = known(stats, f"{attempt.save}_save")
        if bonus is None and attempt.save == "constitution":
            bonus = known(who.sheet, "concentration_bonus")
        advantage = given.advantage or (
            stats.magic_resistance and MAGICAL in saved_actions.tags(attempt.action)
        )
        disadvantage = given.disadvantage or (attempt.save == "dexterity" and "restrained" in own)
        dc = None if bonus is None else known(attempt.action, "save_dc")
        dice = d20_test(fight, own, (bonus or 0) + given.modifier, advantage, disadvantage)
        return Contest(dice, partial(saves_at, dc), dc)

    def damage_dice(self, expression: str, outcome: Outcome) -> str:
        return with_dice_doubled(expression) if outcome == cmd.OUTCOME_CRITICAL_HIT else expression

    def damage_taken(self, fight: Fight, target: Combatant, dealt: Amounts, tags: Collection[str]) -> Amounts:
        petrified = bool(fight.effects) and "petrified" in fight.conditions(target.id)
        taken = halving.after_defences(target.sheet, dealt, tags, resists_all=petrified)
        return {**taken, "poison": 0} if petrified and "poison" in taken and not in_2024(fight) else taken

    def immune(self, fight: Fight, who: Combatant, condition: str) -> bool:
        if condition == "poisoned" and "petrified" in fight.conditions(who.id):
            return True
        return condition in map(slug, typed(Dnd5eStats, who.stats).condition_immunities)

    def fallen(self, fight: Fight, who: Combatant, left_over: int, critical: bool) -> Combatant:
        if not _has_death_saves(fight):
            return who
        if who.max_hp and left_over >= who.max_hp:
            return vitals.killed(who)
        return _after_failures(who, 1 + critical) if who.hp == 0 and not self.rolls_elsewhere(who) else who

    def recovered(self, fight: Fight, who: Combatant, healed: bool) -> Combatant:
        return who.marked({SUCCESSES: 0, FAILURES: 0})

    def must_roll(self, fight: Fight, who: Combatant) -> bool:
        return super().must_roll(fight, who) and _has_death_saves(fight)

    def rolls_elsewhere(self, who: Combatant) -> bool:
        return typed(Dnd5eStats, who.stats).rolls_elsewhere

    def dying_purpose(self, who: Combatant) -> str:
        return "a death save"

    def dying_dice(self, fight: Fight, who: Combatant) -> str:
        return d20_test(fight, conditions_of(fight, who), 0)

    def after_dying_roll(self, fight: Fight, who: Combatant, face: int, total: int) -> Combatant:
        if face == 20:
            return vitals.healed(self, fight, who, 1, temporary=False)[0]
        if total < DEATH_SAVE_DC:
            return _after_failures(who, 2 if face == 1 else 1)
        who = who.marked({SUCCESSES: who.mark(SUCCESSES) + 1})
        return vitals.stabilized(self, fight, who) if who.mark(SUCCESSES) >= 3 else who

    def after_rest(self, table: Table, combatant: Combatant, long: bool) -> None:
        if long:
            effects.lessen(table, combatant.id, "exhaustion")

    def after_damage(self, table: Table, damage: ev.Damaged) -> None:
        super().after_damage(table, damage)
        if table.fight.effects and damage.taken and table.fight.concentration(damage.target_id):
            dc = max(concentration.LOWEST_DC, damage.taken // 2)
            dc = min(dc, concentration.HIGHEST_DC_IN_2024) if in_2024(table.fight) else dc
            table.emit(ev.ConcentrationTested(combatant_id=damage.target_id, dc=dc))

    def asks(self, fight: Fight) -> Iterator[Ask]:
        yield from super().asks(fight)
        if fight.checks:
            yield from concentration.checks(fight)
