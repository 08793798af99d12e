import re

import pytest
from playwright.sync_api import expect

from tests.web.fight import button, dialog, entry, headline, member, results, send_dialog, several
from turnlog import commands
from turnlog.v1.action_pb2 import Action, Counter
from turnlog.v1.command_pb2 import OUTCOME_CRITICAL_HIT, OUTCOME_HIT, OUTCOME_MISS

# With a plain number as its roll to hit, an attack comes out the same each time.
SWORD = Action(name="Sword", attack_dice="15", damage="6[slashing]")
BOW = Action(name="Bow", attack_bonus=5, damage="1d8+3[piercing]")
FIREBALL = Action(name="Fireball", save="dexterity", save_dc=15, half_on_save=True, damage="10[fire]")
CLUMSY, NIMBLE = {"dexterity_save": -50}, {"dexterity_save": 50}


def hero(name, initiative, *actions, **sheet):
    return entry(name, initiative, player_character=True, armor_class=14, actions=actions, **sheet)


def hit_points(fight):
    return {who.sheet.name: who.vitals.hp for who in fight.view.combatants}


def test_an_attack_is_three_taps_on_a_phone_and_is_overruled_from_the_result_and_the_log(new_fight):
    fight = new_fight(cast=[hero("Ash", 20, SWORD), entry("Ogre", 5, armor_class=13), entry("Imp", 4)])
    phone, master = fight.player(), fight.game_master()
    button(phone, "Sword").tap()
    button(dialog(phone), "Imp").tap()  # A slip of the finger is mended by the right tap.
    button(dialog(phone), "Ogre").tap()
    button(phone, "Attack Ogre").tap()
    expect(results(phone)).to_have_text([re.compile("^Hit.*Ash → Ogre.*6 slashing hurt$")])
    expect(results(phone)).to_be_in_viewport()
    expect(results(phone)).not_to_contain_text("13")
    expect(results(master)).to_contain_text(["against 13"])

    button(results(master), "Overrule").click()
    expect(button(dialog(master), "Hit")).to_have_count(0)
    button(master, "Miss").click()
    master.get_by_label("Why").fill("half cover")
    send_dialog(master, "Overrule")
    expect(results(phone)).to_have_text([re.compile("^Miss")])
    expect(master.locator(".transcript s")).to_have_count(2)
    assert hit_points(fight) == {"Ash": 30, "Ogre": 30, "Imp": 30}

    fight.end_turn()
    expect(phone.locator(".transcript")).to_contain_text("Count 5")
    expect(results(phone)).to_have_text([re.compile("^Miss")])
    fight.end_turn()
    expect(results(master)).to_have_count(0)
    button(master.locator(".transcript p", has_text="half cover"), "Overrule").click()
    button(master, "Hit").click()
    send_dialog(master, "Overrule")
    assert hit_points(fight)["Ogre"] == 24


def test_a_fireball_is_one_request_that_spares_the_fallen_and_asks_players_for_their_saves(new_fight):
    party = [hero(name, 5, stats=NIMBLE) for name in ("Ash", "Bree", "Cai")]
    cast = [entry("Mage", 20, actions=[FIREBALL], side="Cult"), entry("Rat", 1, count=3, stats=CLUMSY)]
    fight = new_fight(cast=[*cast, *party])
    before = fight.submit(commands.damage(fight.who("Rat 3").id, 30))
    master, phone = fight.game_master(), fight.player()
    button(master, "Fireball").click()
    for name in ("Everyone", "Mage"):
        button(dialog(master), name).click()
    send_dialog(master, re.compile("^Use on .* and 4 more"))
    assert fight.view.revision == before.revision + 1

    expect(headline(phone)).to_have_text("The table waits for you")
    expect(button(phone, "Skip")).to_have_count(0)
    button(phone, "Roll").tap()
    button(master.get_by_role("group", name="Bree: roll"), "Failure").click()
    button(master.get_by_role("group", name="Cai: roll"), "Skip").click()
    expect(master.get_by_role("form", name="Dice that are due")).to_have_count(0)
    expect(results(master)).to_have_count(4)
    assert list(hit_points(fight).values()) == [30, 20, 20, 0, 25, 20, 30]
    success, failure = (phone.locator(".outcome", has_text=word).first for word in ("Success", "Failure"))
    expect(results(phone)).to_have_count(4)
    assert success.bounding_box()["height"] == failure.bounding_box()["height"] < 30

    fight.submit(*(commands.damage("mage", 1) for _ in range(6)))
    expect(results(master)).to_have_count(10)
    expect(results(master).last).to_be_in_viewport(ratio=0.9)


def test_a_group_attacks_in_one_request_and_a_legendary_action_takes_the_same_way(new_fight):
    tail = Action(name="Tail", attack_dice="20", damage="9", legendary_cost=2)
    cast = [entry("Orc", 20, count=3, actions=[SWORD]), entry("Dragon", 1, actions=[tail])]
    fight = new_fight(cast=[*cast, hero("Ash", 10)])
    page = fight.game_master()
    button(page.get_by_role("group", name=f"Turn of {several('Orc', 3)}"), "Sword").click()
    button(page.get_by_role("group", name="Who", exact=True), "Orc 3").click()
    everyone = button(page.get_by_role("group", name="Targets"), "Everyone")
    everyone.click()
    button(page, re.compile("^Attack ")).click()
    expect(page.get_by_role("alert")).to_contain_text("at most 2 targets")
    everyone.click()
    button(dialog(page), "Ash").click()
    send_dialog(page, "Attack Ash")
    assert (fight.view.revision, hit_points(fight)["Ash"]) == (2, 18)

    page.keyboard.press("n")
    expect(button(page, "Tail")).to_be_visible()
    page.keyboard.type("1ash\n\n")
    expect(headline(page)).to_have_text("Ash")
    expect(results(page)).to_contain_text(["Dragon → Ash"])
    assert (hit_points(fight)["Ash"], fight.who("Dragon").counters[0].left) == (9, 1)


def test_real_dice_are_asked_for_at_each_step_and_a_condition_offers_its_circumstance(new_fight):
    fight = new_fight(cast=[hero("Ash", 20, BOW), entry("Ogre", 5, armor_class=13), entry("Imp", 4)])
    fight.submit(commands.apply_effect("Prone", "ogre"))
    page = fight.game_master()
    button(page, "Bow").click()
    button(page, "Real dice").click()
    page.reload()
    button(page, "Bow").click()
    expect(page.get_by_label("Within 5 feet")).to_be_hidden()
    button(dialog(page), "Ogre").click()
    page.get_by_label("Within 5 feet").check()
    send_dialog(page, "Attack Ogre")
    for dice, faces in (("advantage", "3 20"), ("2d8", "4 5")):
        expect(page.locator(".strip > div", has_text=dice).get_by_role("textbox")).to_be_focused()
        page.keyboard.type(f"{faces}\n")
    expect(results(page)).to_have_text([re.compile("^Critical hit.*25 against 13.*12 piercing")])
    assert [event.attempt.outcome for event in fight.events("judged")] == [OUTCOME_CRITICAL_HIT]


@pytest.mark.slow
def test_actions_are_made_up_and_taken_as_reactions(new_fight):
    parry = Action(name="Parry", reaction=True)
    fight = new_fight(cast=[entry("Ogre", 20, armor_class=16), hero("Ash", 5, SWORD, parry)])
    master, phone = fight.game_master(), fight.player()
    button(master, "Act…").click()
    master.get_by_label("Damage", exact=True).fill("4[cold]")
    button(master, "Attack").last.click()
    expect(master.get_by_role("alert")).to_have_text("Pick a target.")
    button(dialog(master), "Ash").click()
    expect(master.get_by_role("alert")).to_have_count(0)
    master.get_by_text("More: a known outcome").click()
    master.get_by_label("Outcome").select_option("Hit")
    send_dialog(master, "Attack Ash")

    button(phone, "React").tap()
    expect(button(phone, "Parry")).to_have_attribute("aria-pressed", "true")
    button(phone, "Sword").tap()
    button(dialog(phone), "Ogre").tap()
    send_dialog(phone, "Attack Ogre")
    assert [event.attempt.outcome for event in fight.events("judged")] == [OUTCOME_HIT, OUTCOME_MISS]
    assert (hit_points(fight), fight.who("Ash").reacted) == ({"Ogre": 30, "Ash": 26}, True)


def test_counters_concentration_dying_and_death(new_fight):
    arrows = Counter(name="Arrows", max=20)
    fight = new_fight(cast=[entry("Ogre", 20), hero("Ash", 5, SWORD, counters=[arrows])])
    fight.submit(commands.apply_effect("Blessed", "ash", source_id="ash", concentration=True))
    page = fight.game_master()
    button(member(page, "Ash"), "Ash").click()
    for step, left in (("Spend", 19), ("Spend", 18), ("Restore", 19)):
        button(page, f"{step} one of Arrows").press("Enter")
        expect(dialog(page)).to_contain_text(f"Arrows {left} of 20")
    button(page, "Drop concentration").click()
    expect(dialog(page)).not_to_contain_text("Blessed")

    fight.submit(commands.damage("ash", 30), commands.damage("ash", 1))
    expect(member(page, "Ash")).to_contain_text("failures 1")
    button(page, "Stabilize").click()
    expect(member(page, "Ash")).to_contain_text("stable")
    fight.end_turn()
    expect(page.locator(".turns")).to_contain_text("cannot act this turn")
    expect(page.locator(".turns button")).to_have_text(["End turn"])
    button(page, "Edit the sheet").click()
    page.get_by_label("Dead").check()
    send_dialog(page, "Save")
    expect(member(page, "Ash")).to_contain_text("dead")


def test_every_outcome_that_the_ruleset_leaves_to_the_game_master_is_asked_in_plain_sight(new_fight):
    fight = new_fight(cast=[entry("Orc", 20, count=3, actions=[SWORD]), hero("Ash", 5)], ruleset_id="plain")
    page = fight.game_master()
    page.keyboard.type("1ash\n\n")
    for left, outcome in ((3, "Hit"), (2, "Miss"), (1, "Skip")):
        expect(button(page, outcome)).to_have_count(left)
        button(page, outcome).first.press("Enter")
    expect(results(page).locator(".outcome")).to_have_text(["Hit", "Miss"])
    assert hit_points(fight)["Ash"] == 24


@pytest.mark.slow
def test_the_log_keeps_to_its_end_as_old_outcomes_pass_out_of_reach(new_fight):
    fight = new_fight(cast=[entry("Orc", 20, count=12, actions=[SWORD]), entry("Wall", 5, armor_class=30)])
    page = fight.game_master()
    orcs = [who.id for who in fight.view.combatants[:-1]]
    for round in range(1, 4):
        for orc in orcs[: 12 if round < 3 else 1]:
            fight.submit(commands.use_action(fight.view.turn, "Sword", "wall", actor_ids=orc))
        fight.end_turn()
        fight.end_turn()
        expect(page.locator(".transcript").get_by_text(f"Round {round + 1} opens")).to_be_in_viewport()
