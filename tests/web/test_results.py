"""The result panel shows what stands."""

import re

from playwright.sync_api import expect

from tests.web.fight import LAPTOP, button, entry, results
from turnlog import commands
from turnlog.v1.action_pb2 import Action, Counter
from turnlog.v1.command_pb2 import OUTCOME_MISS
from turnlog.v1.effect_pb2 import EffectPlan

HOLD = Action(name="Hold", save="wisdom", save_dc=40, effects=[EffectPlan(condition="paralyzed")])
CLUB = Action(name="Club", attack_dice="15", damage="20")


def test_a_legendary_resistance_takes_the_condition_out_of_the_result(new_fight):
    resistance = Counter(name="Legendary Resistance", max=3, turns_save=True)
    dragon = entry("Dragon", 5, counters=[resistance], stats={"wisdom_save": 0})
    fight = new_fight(cast=[entry("Ash", 20, player_character=True, actions=[HOLD]), dragon])
    phone, master = fight.player(), fight.game_master()
    fight.submit(commands.use_action(fight.view.turn, "Hold", ["dragon"]))
    expect(results(phone)).to_have_text([re.compile("^Failure"), re.compile("gains Paralyzed")])
    button(master, "Spend one, and succeed").click()
    for page in phone, master:
        expect(results(page)).to_have_text([re.compile("^Success")])
    fight.submit(commands.undo())
    expect(results(phone)).to_have_text([re.compile("^Failure"), re.compile("gains Paralyzed")])


def test_a_later_blow_no_longer_says_down_once_an_earlier_one_is_overruled(new_fight):
    ogre = entry("Ogre", 20, actions=[CLUB, Action(name="Both", multiattack=["Club", "Club"])])
    fight = new_fight(cast=[ogre, entry("Ash", 5, player_character=True, armor_class=10)])
    phone = fight.player()
    answer = fight.owner.use_action(fight.id, fight.view.turn, "Both", "ash")
    expect(results(phone).filter(has_text="down")).to_have_count(1)
    first = next(logged.event for logged in answer.events if logged.event.HasField("judged"))
    fight.submit(commands.overrule(OUTCOME_MISS, sequence=first.sequence))
    expect(results(phone)).to_have_text([re.compile("^Hit.*20 damage\\s*$"), re.compile("^Miss")])


def test_a_check_is_named_and_marked_as_called_and_goes_with_the_hit_that_called_for_it(new_fight):
    bite = Action(name="Bite", attack_bonus=30, damage="4")
    ash = entry("Ash", 5, player_character=True, armor_class=10, concentration_bonus=0)
    fight = new_fight(cast=[entry("Wolf", 20, actions=[bite]), ash])
    phone, master = fight.player(), fight.game_master(**LAPTOP)
    fight.submit(
        commands.apply_effect("Bless", ["ash"], source_id="ash", concentration=True),
        commands.apply_effect("Restrained", ["ash"], condition="restrained"),
    )
    fight.submit(commands.use_action(fight.view.turn, "Bite", ["ash"], faces=[5, 6]))
    button(master, "Lost").click()
    lines = ["^Hit", "^Failure.*concentration check.*called", "loses concentration"]
    for page in phone, master:
        expect(results(page)).to_have_text([*map(re.compile, lines)])
    expect(results(master).first).to_contain_text("Restrained: advantage")
    expect(button(master.locator(".results"), "Overrule")).to_have_count(1)
    fight.submit(commands.overrule(OUTCOME_MISS))
    expect(results(phone)).to_have_text([re.compile("^Miss"), re.compile("gains Bless")])
