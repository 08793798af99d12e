"""What is meant once happens once, and to those who are meant."""

import re
from threading import Event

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
    send_dialog,
    several,
    shows,
)
from turnlog import commands
from turnlog.v1.action_pb2 import Action

SUBMIT = "**/Submit"


def lose_answers(page, address):
    """Until the event that it gives is set. To remove the route would race with a request under way."""
    mended = Event()

    def pass_on(route):
        if mended.is_set():
            route.continue_()
        else:
            route.fetch()
            route.abort()

    page.route(address, pass_on)
    return mended


def type_damage(page, amount, targets="og"):
    page.keyboard.press("d")
    expect(page.get_by_label("Amount")).to_be_focused()
    page.keyboard.type(amount)
    page.keyboard.press("Tab")
    page.keyboard.type(f"{targets}\n\n")


def middle(target):
    box = target.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def barrier(page):
    """Requests go in order, so once this one is answered, any that a tap made has been too."""
    page.keyboard.type("rd6\n")
    expect(page.locator(".toast .total")).to_be_visible()


def test_damage_that_is_entered_again_while_unanswered_lands_once(new_fight):
    fight = new_fight()
    page = fight.game_master()
    mended = lose_answers(page, SUBMIT)
    waiting = page.get_by_role("status", name="Waiting to be sent")
    type_damage(page, "5")
    expect(waiting).to_contain_text("5 damage to Ogre")
    page.keyboard.press("Escape")
    expect(waiting).to_contain_text("The server cannot be reached")
    expect(waiting).not_to_contain_text("fetch")
    type_damage(page, "5")
    mended.set()
    expect(dialog(page)).to_have_count(0)
    expect(waiting).to_have_count(0)
    assert [(hit.taken, hit.source_id) for hit in fight.events("damaged")] == [(5, "ash")]


@pytest.mark.slow
def test_what_waits_can_be_given_up_and_a_late_answer_leaves_another_dialog_open(new_fight):
    fight = new_fight()
    page = fight.game_master()
    held = []
    page.route(SUBMIT, lambda route: held.append(route))
    type_damage(page, "9")
    button(page, "Stop trying").click()
    expect(dialog(page).get_by_role("alert")).to_contain_text("Sending has stopped")
    page.keyboard.press("Escape")

    for amount, outcome in (("5", member(page, "Ogre").get_by_text("25")), ("2d", page.locator(".refusal"))):
        with page.expect_request(SUBMIT):
            type_damage(page, amount)
        page.keyboard.press("Escape")
        page.keyboard.type("eSlo")
        expect(button(page, "Stop trying")).to_be_visible()
        held[-1].continue_()
        expect(button(page, "Stop trying")).to_have_count(0)
        expect(outcome).to_be_visible()
        expect(page.get_by_label("Effect", exact=True)).to_have_value("Slo")
        page.keyboard.press("Escape")
    assert fight.who("Ogre").vitals.hp == 25


@pytest.mark.slow
def test_a_form_that_is_sent_again_after_a_timeout_makes_one_fight(server, owner, open_page):
    page = open_page(f"{server.url}/#token={server.token}", **DESKTOP)
    mended = lose_answers(page, "**/CreateEncounter")
    button(page, "New fight").first.click()
    with page.expect_request("**/CreateEncounter"):
        page.keyboard.type("Made once\n")
    page.clock.set_system_time("2100-01-01")
    expect(dialog(page).get_by_role("alert")).to_contain_text("cannot be reached")
    mended.set()
    button(page, "Create the fight").click()
    expect(page.locator(".board")).to_be_visible()
    assert [summary.name for summary in owner.list_encounters()].count("Made once") == 1


def test_a_second_tap_half_a_second_later_ends_no_other_turn(new_fight):
    fight = new_fight()
    page = fight.game_master()
    # The page's timers stand still, so that the half second is the same on a busy machine.
    page.clock.install(time=0)
    page.clock.pause_at(10)
    spot = middle(button(page, "End turn"))
    page.mouse.click(*spot)
    expect(headline(page)).to_have_text("Ogre")
    page.clock.run_for(500)
    page.mouse.click(*spot)
    barrier(page)
    assert fight.view.active_combatant_ids == ["ogre"]
    page.clock.run_for(1000)
    page.mouse.click(*spot)
    expect(headline(page)).to_have_text("Bree")


def test_a_double_click_declares_for_one(new_fight):
    actions = [Action(name="Club", attack=True)]
    fight = new_fight("advancer", cast=[entry(name, actions=actions) for name in ("Ogre", "Imp")])
    page = fight.game_master()
    button(page, "Club").first.dblclick(delay=60)
    barrier(page)
    assert [made.combatant_id for made in fight.events("declared")] == ["ogre"]


@pytest.mark.slow
def test_typed_names_pick_whom_they_mean_and_the_defeated_are_in_no_bunch(new_fight):
    fight = new_fight(cast=[*CAST, entry("Goblin", 1, count=3)])
    fight.submit(commands.damage(fight.who("Goblin 2").id, 30))
    page = fight.game_master()
    picked = dialog(page).get_by_role("group", name="Targets").locator("[aria-pressed=true]:not(:has(b))")

    type_damage(page, "-5", "gob\ngob\ngob")
    expect(picked).to_have_text(["Goblin 1", "Goblin 3"])
    expect(dialog(page).get_by_role("alert")).to_contain_text("cannot be negative")
    page.get_by_label("Amount").fill("5")
    button(page, several("Goblin", 2)).click()
    button(page, "Everyone").click()
    expect(picked).to_have_text(["Ash", "Ogre", "Bree", "Goblin 1", "Goblin 3"])
    button(page, "Everyone").click()

    search = page.get_by_label("Targets: find by name")
    search.fill("ogr")
    button(dialog(page), "Ogre").click()
    search.fill("gob")
    button(page, "Deal damage").click()
    expect(search).to_have_js_property("validationMessage", "Pick whom you mean, or clear this.")
    search.fill("ash")
    search.fill("bre")
    send_dialog(page, "Deal damage")
    assert [hit.target_id for hit in fight.events("damaged")][1:] == ["ogre", "bree"]


def test_a_turn_that_passes_under_an_open_form_is_refused_in_the_tables_words(new_fight):
    fight = new_fight()
    phone = fight.player()
    button(phone, "Act…").tap()
    button(phone, "Other").tap()
    shows(phone, fight.end_turn().revision)
    button(phone, re.compile("^Use$")).tap()
    expect(phone.get_by_role("alert")).to_contain_text("That turn is over")
