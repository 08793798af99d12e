"""The screens say where the round stands as the view does."""

from itertools import pairwise

import pytest
from playwright.sync_api import expect

from tests.web.fight import (
    CAST,
    button,
    entry,
    headline,
    member,
    more,
    send_dialog,
    several,
    shows,
    slot,
    status,
)
from turnlog import commands
from turnlog.v1.combatant_pb2 import Entry, Sheet
from turnlog.v1.command_pb2 import Settings

TV = {"viewport": {"width": 1920, "height": 1080}}


def roll(fight, *faces):
    due = [prompt for prompt in fight.view.prompts if prompt.dice and not prompt.optional]
    rolls = (commands.roll_due(prompt_id=p.id, faces=[face]) for p, face in zip(due, faces, strict=True))
    return fight.submit(*rolls)


@pytest.mark.parametrize(
    ("system", "spell", "weapon", "faces"),
    [
        ("adnd2e", {"casting_time": 3}, {"weapon": "dagger"}, (5, 1, 10)),
        ("advancer", {"segments": 6}, {"action": "melee"}, (1, 2)),
    ],
)
def test_a_lost_spell_stays_lost_and_its_caster_is_not_next(new_fight, system, spell, weapon, faces):
    fight = new_fight(system)
    fireball = commands.declare("ash", {"action": "spell", "name": "Fireball"} | spell)
    fight.submit(fireball, commands.declare(["ogre", "bree"], weapon))
    assert roll(fight, *faces).active_combatant_ids == ["ogre"]
    page = fight.game_master()
    expect(slot(page, "Ash")).to_contain_text("Fireball")
    fight.submit(commands.damage("ash", 3))
    for _ in range(2):
        shows(page, fight.view.revision)
        expect(slot(page, "Ash").locator(".tag")).to_have_text("lost")
        expect(status(page, "Ash")).to_have_text("spell lost")
        expect(page.locator(".now")).not_to_contain_text("Ash")
        fight.end_turn()


def test_those_without_a_turn_are_not_waiting_and_a_closing_attack_is_to_come(new_fight):
    fight = new_fight("adnd2e")
    fight.submit(
        commands.declare("ash", {"weapon": "dagger", "attacks": 2}),
        commands.declare("ogre", {"weapon": "club"}),
        commands.declare("bree", nothing=True),
    )
    roll(fight, 1, 9)
    fight.end_turn()
    fight.submit(commands.add_combatants(entry("Jackal")))
    page = fight.game_master()
    expect(page.locator(".combatants .state")).to_have_text(
        ["waiting", "no action", "acting", "joins next round"]
    )
    expect(page.locator(".side h3 small")).to_have_text(["1 of 2 waiting", "2 standing"])
    expect(page.locator(".next")).to_have_text("Next: Ash")


def test_someone_who_cannot_act_is_told_so_and_offered_nothing(new_fight):
    fight = new_fight(start=False)
    fight.submit(commands.damage("ash", 30), commands.start_fight())
    phone = fight.player()
    expect(phone.get_by_role("group", name="Turn of Ash")).to_contain_text("cannot act")
    expect(phone.get_by_role("group", name="Turn of Ash").get_by_role("button")).to_have_text(["End turn"])
    expect(button(phone, "React")).to_have_count(0)
    shows(phone, fight.submit(commands.heal("ash", 5), commands.apply_effect("Stunned", "ash")).revision)
    expect(button(phone, "React")).to_have_count(0)
    fight.submit(commands.remove_effect(fight.who("Ash").effects[-1].id))
    expect(button(phone, "React")).to_be_visible()


def test_a_large_group_is_named_once_and_the_end_is_offered_when_no_foe_stands(new_fight):
    fight = new_fight(cast=[CAST[0], entry("Rat", 25, count=9)])
    page = fight.game_master()
    expect(headline(page)).to_have_text(several("Rat", 9))
    rats = [who.id for who in fight.view.combatants[1:]]
    fight.submit(commands.end_turn(fight.view.turn, rats[0]), commands.damage(rats[:-1], 30))
    expect(page.locator(".timeline .name")).to_have_text(["Rat 1", several("Rat", 8), "Ash"])
    expect(button(page, "End the fight…")).to_have_count(0)
    fight.submit(commands.damage(rats[-1], 30))
    button(page, "End the fight…").click()
    send_dialog(page, "End the fight")
    expect(headline(page)).to_have_text("The fight is over")


def test_undo_and_redo_say_what_they_concern(new_fight):
    fight = new_fight()
    fight.submit(commands.damage("ogre", 7))
    page = fight.game_master()
    for key, heading in (("u", "Undone"), ("y", "Redone")):
        page.keyboard.press(key)
        expect(page.locator(".toast li")).to_contain_text([heading, "Ogre takes 7"])


def test_the_turn_clock_counts_down_on_a_device_whose_own_clock_is_wrong(new_fight):
    fight = new_fight()
    page = fight.game_master()
    more(page, "Settings")
    page.get_by_label("Turn clock").fill("90")
    send_dialog(page, "Save")
    page.clock.install(time="2040-01-01")
    page.clock.pause_at("2040-01-02")
    shows(page, fight.end_turn().revision)
    clock = page.get_by_role("timer")
    expect(clock).to_have_text("1:30")
    page.clock.run_for(25_500)
    expect(clock).to_have_text("1:05")
    page.clock.fast_forward(100_000)
    expect(clock).to_have_text("0:00")


@pytest.mark.slow
def test_your_turn_stays_in_sight_of_a_phone_that_has_scrolled(new_fight):
    fight = new_fight(cast=[*CAST, entry("Rat", 1, count=20)])
    phone = fight.player("bree")
    button(phone, "Combatants").click()
    member(phone, "Rat 20").scroll_into_view_if_needed()
    fight.end_turn()
    fight.end_turn()
    expect(button(phone, "Your turn")).to_be_in_viewport(ratio=1)
    button(phone, "Your turn").click()
    expect(button(phone, "End turn")).to_be_in_viewport(ratio=1)
    expect(button(phone, "Your turn")).to_have_count(0)


@pytest.mark.slow
def test_few_and_many_fit_the_tv_with_whole_names(new_fight):
    fight = new_fight(cast=CAST[:1], settings=Settings(turn_seconds=60))
    tv = fight.spectator(**TV)
    for before, count in pairwise((1, 8, 9, 14, 16, 17, 33, 60)):
        name = "Hobgoblin warlord of the Iron Fang clan {}".format
        more_of_them = (
            Entry(initiative=number % 20, sheet=Sheet(name=name(number), player_character=number % 7 == 0))
            for number in range(before, count)
        )
        view = fight.submit(commands.add_combatants(*more_of_them))
        whole, smallest = tv.locator(f'[data-revision="{view.revision}"]').evaluate(
            """display => {
                const pane = display.querySelector(".combatants .scroll").getBoundingClientRect();
                const names = [...display.querySelectorAll(".combatants .name")];
                const whole = names.filter(name => {
                    const text = document.createRange();
                    text.selectNodeContents(name);
                    const box = text.getBoundingClientRect(), room = name.parentNode.getBoundingClientRect();
                    return box.right <= room.right + 1 && box.bottom <= Math.min(pane.bottom, innerHeight);
                });
                return [whole.length, parseFloat(getComputedStyle(names[0]).fontSize)];
            }"""
        )
        assert (whole, smallest >= 14) == (count, True)


@pytest.mark.slow
def test_the_tv_says_whom_the_table_waits_for_and_a_revoked_overlay_goes_blank(new_fight, server, open_page):
    fight = new_fight("greyhawk")
    tv = fight.spectator()
    invited = fight.owner.invite(fight.id, role="ROLE_SPECTATOR")
    overlay = open_page(f"{server.url}/#token={invited.token}&screen=overlay")
    expect(tv.locator(".now")).to_contain_text("Waiting for Ash and Bree to declare")
    expect(headline(tv)).to_have_text("Initiative")
    fight.submit(commands.declare("ash", nothing=True))
    expect(overlay.locator("body")).to_contain_text("Waiting for Bree to declare")
    fight.owner.revoke(fight.id, invited.participant.id)
    expect(overlay.locator("body")).to_have_text("")
