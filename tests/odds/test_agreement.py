"""The odds of each kind of judged roll, in each ruleset, agree with the rates of seeded play."""

import math
from collections import Counter
from random import Random
from statistics import fmean, stdev

import pytest

from tests.rulesets.duel import Duel
from tests.rulesets.examples import example
from turnlog.v1.action_pb2 import Action
from turnlog.v1.command_pb2 import OUTCOME_UNSPECIFIED
from turnlog_service.dice.sources import PlainDice
from turnlog_service.odds.attacks import Aim, outcomes
from turnlog_service.rulesets import registry

RUNS = 600
RULESETS = {
    **registry.installed(),
    "two-dice": example("two-dice").TwoDice(),
    "wounds": example("wounds").Wounds(),
}
# A save that the sheets have a figure for, those figures, and a condition that hinders its bearer.
GAMES = {
    "dnd5e": ("dexterity", {"dexterity_save": 2, "constitution_save": 1}, "Restrained"),
    "old-school": ("breath", {"save_breath": 12, "thac0": 17, "morale": 7}, "Blinded"),
    "pf2e": ("reflex", {"reflex": 2}, "Frightened 2"),
    "plain": ("luck", {}, "Tired"),
    "two-dice": ("luck", {}, "Shaken 1"),
    "wounds": ("agility", {"agility": 6, "fighting": 8, "spirit": 6, "toughness": 5}, "Distracted"),
}
ARMOUR = {"old-school": 5, "two-dice": 1, "wounds": 5}


def table(ruleset, **more):
    _, stats, condition = GAMES[ruleset]
    sheet = {"max_hp": 999, "armor_class": ARMOUR.get(ruleset, 13), "stats": stats, "resistances": ["fire 2"]}
    duel = Duel(RULESETS[ruleset], Ada=sheet, Orc=sheet, **dict.fromkeys(more, sheet))
    return duel.give(condition, "Ada").give(condition, "Orc")


def runs(duel, play):
    random = Random(7)
    for _ in range(RUNS):
        run = duel.branch()
        run.dice = PlainDice(random.randint)
        yield play(run)


def first_attempt(events):
    return next(event.judged.attempt for event in events if event.HasField("judged"))


def assert_rates(odds, played):
    """Each within three and a half standard errors."""
    assert len(played) > 1
    for outcome in {*odds.ways, *played}:
        share = odds.ways[outcome] / odds.ways.total()
        variance = share * (1 - share) * (1 / RUNS + (odds.samples and 1 / odds.samples))
        assert abs(played[outcome] / RUNS - share) <= 3.5 * math.sqrt(variance), outcome


def actions(save):
    attack = {"attack_bonus": 2, "damage": "1d8+3[slashing]+1d6[fire]"}
    saving = {"save": save, "save_dc": 13, "half_on_save": True}
    return {
        "attack": attack,
        "save": saving | {"damage": "4d6[fire]"},
        "attack and save": attack | saving | {"save_damage": "2d6[poison]"},
        "neither": {"damage": "2d4[fire]"},
    }


@pytest.mark.parametrize("kind", actions(""))
@pytest.mark.parametrize("ruleset", RULESETS)
def test_an_action(ruleset, kind):
    duel, action = table(ruleset), actions(GAMES[ruleset][0])[kind]
    ada, orc = duel.fight.combatants.values()
    odds = Aim(duel.rules, duel.fight, ada, orc).odds(Action(**action))
    played = list(runs(duel, lambda run: run.do("use_action", made_up=action, target_ids=["Orc"])))
    if ruleset == "plain" and kind != "neither":
        assert not odds.ListFields()[:-1]
        assert {events[-1].attempt_paused.attempt.outcome for events in played} == {OUTCOME_UNSPECIFIED}
        assert all(events[-1].HasField("attempt_paused") for events in played)
        return
    if ruleset == "wounds":
        # An Extra who is out makes no save, and odds do not follow the harm that far.
        played = list(
            runs(hardened(duel), lambda run: run.do("use_action", made_up=action, target_ids=["Orc"]))
        )
    taken = [sum(event.damaged.taken for event in events) for events in played]
    samples = odds.success.samples
    error = stdev(taken) * math.sqrt(1 / RUNS + (samples and 1 / samples))
    assert abs(fmean(taken) - odds.expected_damage) <= 3.5 * error
    if kind != "neither":
        attempts = [*map(first_attempt, played)]
        assert_rates(
            outcomes(duel.rules.ruleset, duel.fight, attempts[0]), Counter(a.outcome for a in attempts)
        )


def hardened(duel):
    duel.do("edit_combatant", combatant_id="Orc", sheet={"stats": {"toughness": 999}})
    return duel


def dying(duel):
    duel.hurt("Ada", 999)
    duel.to_next_turn_of("Ada")
    return lambda run: run.do("roll_due")


def concentrating(duel):
    duel.give("Exhaustion 3", "Ada").give("Bless", "Ada", source_id="Ada", concentration=True).hurt("Ada", 24)
    return lambda run: run.do("roll_due")


def held(duel):
    save = next(game[0] for key, game in GAMES.items() if RULESETS[key] is duel.rules.ruleset)
    duel.give("Web", "Orc", recurring={"save": save, "save_dc": 13}).do("end_turn")
    return lambda run: run.do("end_turn")


def answering(word):
    def choose(run):
        (prompt,) = (prompt for prompt in run.view().prompts if word in prompt.text)
        return run.do("choose", prompt_id=prompt.id, option_id="roll")

    return choose


def losing_heart(duel):
    duel.hurt("Rat", 999)
    return answering("morale")


def shaken(duel):
    duel.hurt("Ada", 9)
    return lambda run: run.do("roll_due")


CHECKS = [
    *((ruleset, held, "") for ruleset in GAMES if ruleset != "plain"),
    ("dnd5e", dying, "death_save"),
    ("dnd5e", concentrating, "concentration_check"),
    ("pf2e", dying, "recovery_check"),
    ("old-school", losing_heart, "morale_check"),
    ("old-school", None, "surprise_check"),
    ("wounds", shaken, "recovery_roll"),
]


@pytest.mark.parametrize(("ruleset", "prepare", "check"), CHECKS)
def test_a_repeated_save_or_a_check(ruleset, prepare, check):
    duel = table(ruleset, Rat={}) if prepare else Duel(ruleset, start=False)
    play = prepare(duel) if prepare else answering("surprise")
    attempts = [*map(first_attempt, runs(duel, play))]
    assert attempts[0].check == check
    assert_rates(outcomes(duel.rules.ruleset, duel.fight, attempts[0]), Counter(a.outcome for a in attempts))


def test_no_ruleset_has_a_check_that_is_left_out():
    own = {(key, check) for key, ruleset in RULESETS.items() for check in ruleset.checks}
    assert own == {(ruleset, check) for ruleset, _, check in CHECKS if check}
