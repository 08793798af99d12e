"""A dialog saves what its user changed, and keeps what someone else changed while it was open."""

import pytest
from playwright.sync_api import expect

from tests.web.fight import button, entry, more, row_menu, send_dialog, shows
from tests.web.group import panel
from tests.web.test_sheets import edit_sheet, fill
from turnlog import commands
from turnlog.v1.action_pb2 import Action
from turnlog.v1.combatant_pb2 import Sheet
from turnlog.v1.command_pb2 import Settings


def add_action(page, name):
    button(page, "Add an action").click()
    fill(page, {"Action": name})


def actions(sheet):
    return [action.name for action in sheet.actions]


@pytest.mark.slow
def test_a_player_and_the_game_master_each_add_an_action(group):
    page = group.player("Ann", "ada")
    row_menu(page, "Ada", "Edit the sheet")
    add_action(page, "Dagger")
    group.owner.submit(group.id, commands.edit_combatant("ada", Sheet(actions=[Action(name="Wand")])))
    send_dialog(page, "Save")
    assert actions(group.who("Ada").sheet) == ["Wand", "Dagger"]


def test_a_sheet_in_a_fight_and_the_settings(new_fight):
    had = [Action(name="Club", attack_bonus=6, damage="2d8"), Action(name="Roar")]
    fight = new_fight(cast=[entry("Ogre", 5, actions=had, stats={"wisdom_save": 1})])
    page = fight.game_master()
    edit_sheet(page, "Ogre")
    button(page, "Remove Roar").click()
    button(page, "Edit Club").click()
    page.get_by_text("Saves and other statistics").click()
    page.get_by_text("More: group").click()
    fill(page, {"Attack bonus": "7", "Wisdom save": "", "Strength save": "4", "Resistances": "fire"})
    theirs = [Action(name="Club", attack_bonus=6, damage="3d8"), Action(name="Kick")]
    meanwhile = Sheet(actions=theirs, stats={"charisma_save": -2}, resistances=["cold"])
    shows(page, fight.submit(commands.edit_combatant("ogre", meanwhile)).revision)
    send_dialog(page, "Save")
    sheet = fight.who("Ogre").sheet
    assert (actions(sheet), sheet.actions[0].attack_bonus, sheet.actions[0].damage) == (
        ["Club", "Kick"],
        7,
        "3d8",
    )
    assert dict(sheet.stats) == {"charisma_save": -2, "strength_save": 4}
    assert sheet.resistances == ["fire", "cold"]

    more(page, "Settings")
    fill(page, {"Turn clock, in seconds": "30"})
    page.get_by_label("No death saves").check()
    meanwhile = commands.configure(
        name="Bridge", settings=Settings(hide_odds=True), ruleset_options={"rules": "2024"}
    )
    shows(page, fight.submit(meanwhile).revision)
    send_dialog(page, "Save")
    assert (fight.view.name, fight.view.settings) == ("Bridge", Settings(hide_odds=True, turn_seconds=30))
    assert dict(fight.view.ruleset_options) == {"rules": "2024", "no_death_saves": True}


@pytest.mark.slow
def test_a_creature_of_the_library(group):
    group.owner.submit(group.id, commands.save_creatures(entry("Grue")))
    page = group.game_master()
    button(panel(page, "Library"), "Grue").click()
    add_action(page, "Bite")
    group.owner.submit(
        group.id, commands.save_creatures(entry("Grue", max_hp=9, actions=[Action(name="Lurk")]))
    )
    send_dialog(page, "Save")
    sheet = group.owner.search_bestiary("Grue", campaign_id=group.id).entries[0].sheet
    assert (actions(sheet), sheet.max_hp) == (["Bite", "Lurk"], 9)


@pytest.mark.slow
def test_whom_a_member_plays(group):
    member = group.owner.invite(group.id, "Ann", combatant_ids=["ada"]).participant.id
    page = group.game_master()
    row_menu(page, "Ann", "Change whom they play")
    button(page.get_by_role("dialog"), "Bo").click()
    group.owner.assign_combatants(group.id, member, ["ada", "cy"])
    send_dialog(page, "Save")
    expect(page.get_by_text("plays Ada, Bo and Cy")).to_be_visible()
