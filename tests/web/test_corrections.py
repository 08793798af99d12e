"""The game master corrects one thing, with no undo."""

import pytest
from playwright.sync_api import expect

from tests.web.fight import (
    CAST,
    DESKTOP,
    button,
    dialog,
    entry,
    headline,
    member,
    more,
    send_dialog,
    slot,
    status,
)
from turnlog import commands


def order(page):
    return page.locator(".timeline .name")


def press(scope, name):
    """By keyboard, since a spot that was just clicked takes no other click for a moment."""
    button(scope, name).press("Enter")


def correct(page, place, what):
    if not place.locator(".reasons").count():
        place.get_by_role("button").first.press("Enter")
    press(place, what)


def settle(fight, declarations, faces):
    view = fight.submit(*(commands.declare(who, made) for who, made in declarations.items()))
    fight.submit(
        *(
            commands.roll_due(prompt_id=p.id, faces=[face])
            for p, face in zip(view.prompts, faces, strict=True)
        )
    )


def test_a_total_a_face_and_a_bonus_are_given_for_someone_who_is_there(new_fight):
    fight = new_fight(cast=[entry("Ash", player_character=True), *CAST[1:]])
    page = fight.game_master()
    press(member(page, "Ash"), "Ash")
    press(dialog(page), "Initiative")
    page.keyboard.type("12\n")
    expect(order(page)).to_have_text(["Ogre", "Ash", "Bree"])
    for way, typed, expected in (
        ("The dice", "3", ["Ogre", "Bree", "Ash"]),
        ("A bonus", "1d2+20", ["Ash", "Ogre", "Bree"]),
    ):
        correct(page, slot(page, "Ash"), "Initiative")
        press(dialog(page), way)
        page.keyboard.type(f"{typed}\n")
        expect(order(page)).to_have_text(expected)
    expect(headline(page)).to_have_text("Ash")


def test_two_swap_and_one_who_is_moved_before_the_active_turn_acts_next(new_fight):
    page = new_fight().game_master()
    correct(page, slot(page, "Ash"), "Move")
    press(dialog(page), "Swap")
    page.get_by_label("With", exact=True).select_option(label="Bree")
    send_dialog(page, "Swap")
    expect(order(page)).to_have_text(["Bree", "Ogre", "Ash"])
    expect(headline(page)).to_have_text("Bree")
    correct(page, slot(page, "Ash"), "Move")
    page.get_by_label("To", exact=True).select_option(index=0)
    send_dialog(page, "Move")
    expect(page.locator(".next")).to_have_text("Next: Ash")


@pytest.mark.slow
def test_one_of_three_places_moves_and_a_latecomer_is_placed(new_fight):
    fight = new_fight("adnd2e")
    dagger = {"weapon": "dagger"}
    settle(fight, {"ash": dagger | {"attacks": 3}, "ogre": dagger, "bree": dagger}, (3, 1, 5))
    page = fight.game_master()
    expect(order(page)).to_have_text(["Ogre", "Ash", "Bree", "Ash", "Ash"])
    correct(page, slot(page, "Ash").last, "Move")
    page.get_by_label("To", exact=True).select_option(index=2)
    send_dialog(page, "Move")
    expect(order(page)).to_have_text(["Ogre", "Ash", "Ash", "Bree", "Ash"])

    fight.submit(commands.add_combatants(entry("Jackal")))
    press(page.get_by_role("list", name="Not in the order"), "Place now")
    send_dialog(page, "Place")
    expect(page.locator(".next")).to_have_text("Next: Jackal")
    expect(status(page, "Jackal")).to_have_text("waiting")


def test_a_declaration_is_overridden_once_a_die_is_known_and_once_the_order_is(new_fight):
    fight = new_fight("adnd2e")
    view = fight.submit(commands.declare(["ash", "ogre", "bree"], {"weapon": "dagger"}))
    fight.submit(commands.roll_due(prompt_id=view.prompts[0].id, faces=[3]))
    page = fight.game_master(viewport={"width": 375, "height": 600})
    press(page.get_by_role("group", name="Ogre declares"), "Change")
    page.get_by_label("Weapon", exact=True).fill("club")
    press(page, "Declare for Ogre")
    expect(dialog(page).get_by_role("alert")).to_contain_text("Dice are known")
    expect(dialog(page).get_by_role("alert")).to_be_in_viewport(ratio=1)
    page.set_viewport_size(DESKTOP["viewport"])
    assert fight.who("Ogre").declared == "dagger"
    press(page, "Override for Ogre")
    expect(dialog(page)).to_have_count(0)

    fight.submit(*(commands.roll_due(combatant_id=who, faces=[5]) for who in ("ogre", "bree")))
    expect(order(page)).to_have_text(["Ash", "Bree", "Ogre"])
    correct(page, slot(page, "Bree"), "Declaration")
    page.get_by_label("Weapon", exact=True).fill("halberd")
    send_dialog(page, "Override for Bree")
    expect(order(page)).to_have_text(["Ash", "Ogre", "Bree"])
    assert [made.combatant_id for made in fight.events("declared") if made.override] == ["ogre", "bree"]


@pytest.mark.slow
def test_a_group_that_is_set_to_roll_separately_is_asked_for_its_rolls(new_fight):
    fight = new_fight(cast=[CAST[0], entry("Jackal", count=3)])
    fight.submit(commands.roll_due(prompt_id=fight.view.prompts[0].id, faces=[5]))
    page = fight.game_master()
    more(page, "Sides and groups")
    page.get_by_label("Each rolls their own initiative").check()
    send_dialog(page, "Save")
    expect(status(page, "Jackal 3")).to_have_text("to roll")
    press(page, "Roll all 3")
    expect(status(page, "Jackal 3")).not_to_have_text("to roll")


def test_a_player_on_hold_interrupts_a_group_which_then_goes_on(new_fight):
    fight = new_fight("savage-worlds", cast=[entry("Ash", player_character=True), entry("Orc", count=3)])
    for _ in range(2):
        deal = next(prompt for prompt in fight.view.prompts if prompt.options)
        fight.submit(commands.choose(deal.id, deal.options[0].id))
    master, phone = fight.game_master(), fight.player()
    press(phone, "Hold")
    expect(status(master, "Ash")).to_have_text("delaying")
    expect(button(master, "Interrupt now")).to_be_visible()
    press(phone, "Interrupt now")
    expect(headline(phone)).to_have_text("Your turn")
    press(phone, "End turn")
    expect(headline(master)).to_contain_text("Orc")
    assert (fight.view.round, len(fight.view.active_combatant_ids)) == (1, 3)
