import re

import pytest
from playwright.sync_api import expect

from tests.slow import slow
from tests.web.fight import LAPTOP, button, dialog, entry, member, send_dialog, several, shows
from turnlog import commands
from turnlog.v1.action_pb2 import CATEGORY_RANGED, CATEGORY_SPELL, Action
from turnlog.v1.view_pb2 import PHASE_TURNS

ACTIONS = (
    Action(name="Long sword", attack_bonus=3),
    Action(name="Short bow", attack_bonus=3, category=CATEGORY_RANGED),
    Action(name="Sleep", casting_time=1),
)
CHOICES = {"Ash": 0, "Bree": 2, "Cai": 1, "Ogre": 0, "Imp": 2, "Orc": 1}
SIX = [entry(name, player_character=index < 3, actions=ACTIONS) for index, name in enumerate(CHOICES)]


def row(page, name):
    return page.get_by_role("group", name=f"{name} declares")


def click_in_sight(target):
    expect(target).to_be_in_viewport(ratio=1)
    target.click()


def declared(fight, round):
    made = fight.events("declared", round=round)
    return {fight.who(name).id: ACTIONS[index].name for name, index in CHOICES.items()} == {
        one.combatant_id: one.action for one in made
    }


def next_round(fight, page):
    expect(page.locator(".turns")).to_be_visible()
    view = fight.view
    while view.phase == PHASE_TURNS:
        view = fight.submit(commands.move_on(view.turn))
    shows(page, view.revision)


@pytest.mark.parametrize("system", ["adnd2e", *slow("advancer", "greyhawk")])
def test_six_declare_and_roll_in_seven_clicks_and_again_in_two(new_fight, system):
    fight = new_fight(system, cast=SIX)
    page = fight.game_master(**LAPTOP)
    roll = button(page, re.compile(r"^Roll (all \d|both)"))
    for name, index in CHOICES.items():
        click_in_sight(button(row(page, name), ACTIONS[index].name))
    expect(page.locator(".declared.made")).to_have_count(6)
    click_in_sight(roll)
    expect(page.locator(".turns .chosen").first).to_be_visible()
    next_round(fight, page)

    expect(page.locator(".again > span")).to_have_text([ACTIONS[index].name for index in CHOICES.values()])
    click_in_sight(button(page, "Same as last round"))
    click_in_sight(roll)
    expect(page.locator(".turns")).to_be_visible()
    assert (declared(fight, 1), declared(fight, 2)) == (True, True)


def test_as_many_keys_do_the_same_and_real_dice_go_into_one_strip(new_fight):
    fight = new_fight("adnd2e", cast=SIX)
    page = fight.game_master(**LAPTOP)
    expect(row(page, "Orc")).to_be_visible()
    page.keyboard.type("".join(str(index + 1) for index in CHOICES.values()) + "n")
    next_round(fight, page)
    page.keyboard.type("sn")
    next_round(fight, page)
    assert (declared(fight, 1), declared(fight, 2)) == (True, True)

    page.keyboard.press("s")
    button(page, "Real dice").click()
    expect(page.get_by_label("Faces for Ash")).to_be_focused()
    expect(button(page, "Enter")).to_be_in_viewport(ratio=1)
    before = fight.view.revision
    page.keyboard.type("9\n8\n7\n6\n5\n4\n")
    expect(page.locator(".turns")).to_be_visible()
    assert [made.roll.total for made in fight.events("rolled", round=3)] == [9, 8, 7, 6, 5, 4]
    assert fight.view.revision == before + 1


def test_a_group_shares_a_row_until_some_declare_otherwise(new_fight):
    fight = new_fight("adnd2e", cast=[SIX[0], entry("Orc", count=3, actions=ACTIONS)])
    page = fight.game_master()
    button(row(page, several("Orc", 3)), "Other…").click()
    for name in ("Orc 1", "Orc 2", "Short bow", "Higher ground"):
        button(dialog(page), name).click()
    send_dialog(page, "Declare for Orc 3")
    button(row(page, several("Orc", 2)), "Long sword").click()
    button(row(page, several("Orc", 2)), "Change").click()
    send_dialog(page, "Declare nothing")
    expect(row(page, several("Orc", 2))).to_contain_text("nothing")
    assert [who.declared for who in fight.view.combatants[:3]] == ["", "nothing", "nothing"]
    assert re.match("short bow.*higher ground", fight.who("Orc 3").declared)


def test_a_saved_action_that_lacks_something_opens_the_form_which_outlives_others_answers(new_fight):
    web = Action(name="Web", category=CATEGORY_SPELL)
    fight = new_fight("adnd2e", cast=[entry("Ash", player_character=True, actions=[web]), SIX[1]])
    phone = fight.player()
    button(phone, "Web").tap()
    expect(dialog(phone).get_by_role("alert")).to_contain_text("its casting time")
    expect(dialog(phone).get_by_role("alert")).to_be_in_viewport()
    phone.get_by_label("Casting time").fill("3")
    shows(phone, fight.submit(commands.declare("bree", {"weapon": "dagger"})).revision)
    send_dialog(phone, "Declare for Ash")
    expect(member(phone, "Ash")).to_contain_text("Web (spell, casting time 3)")


def test_only_the_fields_that_a_choice_needs_are_shown_and_sent(new_fight):
    fight = new_fight("adnd2e", cast=[entry("Ogre")])
    page = fight.game_master(**LAPTOP)
    button(page, "Declare…").click()
    expect(page.get_by_label("Casting time")).to_have_count(0)
    page.get_by_label("Weapon", exact=True).fill("club")
    button(page, "Spell").click()
    expect(page.get_by_label("Weapon", exact=True)).to_have_count(0)
    expect(page.get_by_label("Casting time")).to_be_in_viewport(ratio=1)
    page.get_by_label("Casting time").fill("3")
    send_dialog(page, "Declare for Ogre")
    assert dict(fight.events("declared")[0].declaration) == {"action": "spell", "casting_time": 3}


def test_a_move_is_added_to_a_saved_attack(new_fight):
    fight = new_fight("greyhawk", cast=SIX[:1])
    page = fight.player()
    button(row(page, "Ash"), re.compile("^Other")).click()
    button(dialog(page), "Long sword").click()
    button(dialog(page).get_by_role("group", name="Actions", exact=True), "Move").click()
    send_dialog(page, "Declare for Ash")
    assert [prompt.dice for prompt in fight.view.prompts if prompt.dice] == ["1d6 + 1d6"]
    fight.submit(commands.roll_due())
    expect(page.locator(".turns .chosen")).to_contain_text("Long sword")
