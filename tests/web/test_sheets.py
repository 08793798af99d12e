import pytest
from playwright.sync_api import expect

from tests.web.fight import button, dialog, entry, member, more, send_dialog, shows
from turnlog import commands
from turnlog.v1.action_pb2 import Action, Counter
from turnlog.v1.command_pb2 import Settings
from turnlog.v1.effect_pb2 import EffectPlan, Recurring


def edit_sheet(page, name):
    button(member(page, name), name).click()
    button(page, "Edit the sheet").click()


def fill(page, fields):
    for label, text in fields.items():
        dialog(page).get_by_label(label, exact=True).fill(text)


@pytest.mark.slow
def test_editing_a_sheet_keeps_what_changed_meanwhile(new_fight):
    fight = new_fight(cast=[entry("Ash", 9, player_character=True), entry("Ogre", 5, armor_class=11)])
    page = fight.game_master()
    edit_sheet(page, "Ogre")
    fill(page, {"Name": "Grug", "Armour class": ""})
    shows(page, fight.submit(commands.damage("ogre", 7), commands.hide("ogre")).revision)
    send_dialog(page, "Save")
    grug = fight.who("Grug")
    assert (grug.vitals.hp, grug.sheet.HasField("armor_class")) == (23, False)
    expect(member(page, "Grug")).to_contain_text("hidden")


def test_actions_counters_and_stats_are_added_changed_and_removed(new_fight):
    actions = [Action(name="Club", attack_bonus=6, damage="2d8", text="Heavy."), Action(name="Roar")]
    fight = new_fight(cast=[entry("Ogre", 5, actions=actions)])
    page = fight.game_master()
    edit_sheet(page, "Ogre")
    button(page, "Remove Roar").click()
    button(page, "Edit Club").click()
    fill(page, {"Attack bonus": "7"})
    button(page, "Add a counter").click()
    fill(page, {"Counter": "Boulders", "How many": "3"})

    button(page, "Add an action").click()
    fill(page, {"Action": "Boulder", "Attack bonus": "9"})
    button(page.get_by_role("group", name="What it does"), "Save").click()
    page.get_by_label("Save", exact=True).select_option("strength")
    fill(page, {"DC": "14", "Damage": "3d6[bludgeoning]"})
    button(page, "Add an effect").click()
    page.get_by_label("Condition", exact=True).select_option("prone")
    page.get_by_text("More: uses").click()
    fill(page, {"Spends the counter": "Boulders"})

    button(page, "Add an action").click()
    fill(page, {"Action": "Flurry"})
    for name in ("Multiattack", "Club", "Club once more"):
        button(dialog(page), name).click()
    page.get_by_text("Saves and other statistics").click()
    page.get_by_text("More: group").click()
    fill(page, {"Wisdom save": "-2", "Resistances": "fire, cold; piercing, slashing unless magical"})
    send_dialog(page, "Save")

    sheet, prone = fight.who("Ogre").sheet, EffectPlan(name="Prone", condition="prone")
    boulder = {"save": "strength", "save_dc": 14, "damage": "3d6[bludgeoning]", "counter": "Boulders"}
    assert list(sheet.actions) == [
        Action(name="Club", attack=True, attack_bonus=7, damage="2d8", text="Heavy."),
        Action(name="Boulder", effects=[prone], **boulder),
        Action(name="Flurry", multiattack=["Club", "Club"]),
    ]
    assert (list(sheet.counters), dict(sheet.stats)) == (
        [Counter(name="Boulders", max=3)],
        {"wisdom_save": -2},
    )
    assert sheet.resistances == ["fire", "cold", "piercing unless magical", "slashing unless magical"]


def test_what_a_game_makes_no_use_of_is_neither_offered_nor_lost(new_fight):
    fight = new_fight("adnd2e", cast=[entry("Ogre", initiative_bonus=3)], settings=Settings(turn_seconds=45))
    page = fight.game_master()
    edit_sheet(page, "Ogre")
    expect(page.get_by_label("THAC0", exact=True)).to_be_attached()
    for label in ("Initiative bonus", "Concentration bonus"):
        expect(page.get_by_label(label)).to_have_count(0)
    fill(page, {"Armour class": "5"})
    send_dialog(page, "Save")
    assert (fight.who("Ogre").sheet.armor_class, fight.who("Ogre").sheet.initiative_bonus) == (5, 3)

    more(page, "Settings")
    page.get_by_label("At zero").select_option("dead")
    send_dialog(page, "Save")
    assert dict(fight.view.ruleset_options) == {"at_zero": "dead"}
    assert fight.view.settings.turn_seconds == 45


def test_a_condition_is_picked_with_its_value_and_what_it_does_each_turn(new_fight):
    fight = new_fight("pf2e")
    page = fight.game_master()
    page.keyboard.press("e")
    page.get_by_label("Condition").select_option("sickened")
    button(dialog(page), "Ogre").click()
    page.get_by_label("Lasts").select_option("For some rounds")
    page.get_by_text("Each turn:").click()
    fill(page, {"Value": "2", "Rounds": "3", "Ongoing damage": "4[poison]", "DC of that save": "18"})
    page.get_by_label("Save that ends it").select_option("fortitude")
    send_dialog(page, "Apply")
    expect(member(page, "Ogre")).to_contain_text("Sickened 2")
    (effect,) = fight.who("Ogre").effects
    assert (effect.condition, effect.source_id, effect.expiry.round) == ("sickened", "ash", 4)
    assert effect.recurring == Recurring(damage="4[poison]", save="fortitude", save_dc=18)

    button(member(page, "Ogre"), "Ogre").click()
    button(page, "End Sickened").click()
    expect(member(page, "Ogre")).not_to_contain_text("Sickened")
