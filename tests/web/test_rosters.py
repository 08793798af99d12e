import json
import re

import pytest
from playwright.sync_api import expect

from tests.web.fight import button, dialog, entry, send_dialog
from turnlog import commands
from turnlog.v1.combatant_pb2 import STANCE_PARTY, VISIBILITY_HIDDEN


def drop(page, name, text):
    files = page.evaluate_handle(
        """([name, text]) => {
            const files = new DataTransfer();
            files.items.add(new File([text], name));
            return files;
        }""",
        [name, text],
    )
    page.dispatch_event("h1", "drop", {"dataTransfer": files})


def test_a_dropped_sheet_is_shown_before_anything_is_added(new_fight):
    fight = new_fight(cast=(), start=False)
    page = fight.game_master()
    drop(page, "foes.csv", "Name;HP;AC;Favourite soup\nGoblin x3;7;15;leek\nGhost;;11;none\n")
    expect(page.get_by_role("dialog")).to_contain_text("Ignored columns: Favourite soup")
    expect(page.get_by_role("row", name="Ghost").get_by_role("cell").nth(4)).to_have_text("?")
    assert not fight.view.combatants

    send_dialog(page, "Add 4 combatants")
    assert [who.sheet.name for who in fight.view.combatants] == ["Goblin 1", "Goblin 2", "Goblin 3", "Ghost"]
    assert not fight.who("Ghost").sheet.HasField("max_hp")


def test_a_bad_cell_is_named_and_nothing_can_be_added(new_fight):
    page = new_fight(cast=(), start=False).game_master()
    drop(page, "foes.csv", "Name,HP\nGoblin,7\nOgre,plenty\n")
    expect(page.get_by_role("alert")).to_contain_text("plenty")
    expect(page.get_by_role("dialog").get_by_role("button", name="Add")).to_have_count(0)


def test_monsters_are_picked_from_a_bestiary_by_name_and_count(new_fight):
    names = [
        f"Beast {first}{second}" for first in "abcdefghijklmnopqrst" for second in "abcdefghijklmnopqrst"
    ]
    bestiary = [
        {"index": name, "name": name, "hit_points": 11, "dexterity": 14, "armor_class": [{"value": 13}]}
        for name in [*names, "Wolf", "Wyvern"]
    ]
    fight = new_fight(cast=(), start=False)
    page = fight.game_master()
    button(page, "Paste, or a file").click()
    file = {"name": "monsters.json", "mimeType": "application/json", "buffer": json.dumps(bestiary).encode()}
    page.locator("input[type=file]").set_input_files(file)
    expect(button(page, "Add 0 combatants")).to_be_disabled()
    for name, count in (("Wolf", "2"), ("Wyvern", "1")):
        page.get_by_label("Find by name").fill(name.lower())
        page.get_by_label(f"How many of {name}").fill(count)
    send_dialog(page, "Add 3 combatants")
    added = [(who.sheet.name, who.vitals.hp) for who in fight.view.combatants]
    assert added == [("Wolf 1", 11), ("Wolf 2", 11), ("Wyvern", 11)]


@pytest.mark.slow
def test_pasted_text_is_previewed_where_side_player_character_and_hidden_are_set(new_fight):
    fight = new_fight(cast=(), start=False)
    page = fight.game_master(permissions=["clipboard-write"])
    page.evaluate("navigator.clipboard.writeText('Name\\tHP\\tSide\\nMira\\t20\\tReavers\\nGhost\\t9\\t')")
    page.keyboard.press("ControlOrMeta+v")
    expect(page.get_by_label("Side of Mira")).to_have_value("Reavers")
    page.get_by_label("Mira is a player character").check()
    page.get_by_label("Side of Ghost").fill("Undead")
    page.get_by_label("Ghost is hidden").check()
    send_dialog(page, "Add 2 combatants")
    mira, ghost = (who.sheet for who in fight.view.combatants)
    assert (mira.player_character, ghost.side, ghost.visibility) == (True, "Undead", VISIBILITY_HIDDEN)
    assert [side.name for side in fight.view.sides if side.stance == STANCE_PARTY] == ["Reavers"]


@pytest.mark.slow
def test_a_count_typed_after_a_search_adds_none_of_the_rows_out_of_sight(new_fight):
    fight = new_fight(cast=(), start=False)
    page = fight.game_master()
    drop(page, "foes.csv", "Name,HP\nGoblin,7\n" + "".join(f"Beast {letter},9\n" for letter in "abcdefghijk"))
    expect(button(page, "Add 12 combatants")).to_be_visible()
    page.get_by_label("Find by name").fill("goblin")
    page.get_by_label("How many of Goblin").fill("3")
    send_dialog(page, "Add 3 combatants")
    assert [who.sheet.name for who in fight.view.combatants] == ["Goblin 1", "Goblin 2", "Goblin 3"]


def test_a_few_letters_find_a_creature_that_is_ready_to_fight(new_fight):
    fight = new_fight(cast=[entry("Ash", -99, player_character=True, armor_class=10)], start=False)
    page = fight.game_master()
    page.keyboard.type("agob x2")
    expect(button(page, re.compile("^Goblin"))).to_contain_text("CR 1/4")
    expect(dialog(page)).to_contain_text("CC-BY-4.0")
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_label("Name", exact=True)).to_have_value("Goblin x2")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Added: Goblin x2")).to_be_visible()
    expect(page.get_by_label("Full hit points")).to_have_value("")
    page.keyboard.press("Escape")

    fight.submit(commands.start_fight(), commands.roll_due())
    button(page, "Scimitar").click()
    button(dialog(page), "Ash").click()
    send_dialog(page, "Attack Ash")
    assert [judged.attempt.against for judged in fight.events("judged")] == [10, 10]
    assert (fight.who("Goblin 2").vitals.hp, fight.who("Goblin 2").sheet.challenge_rating) == (7, "1/4")


@pytest.mark.slow
def test_a_file_whose_code_page_is_in_doubt_is_read_once_that_is_named(new_fight):
    page = new_fight(cast=(), start=False).game_master()
    button(page, "Paste, or a file").click()
    text = "Name,HP\nŻółć Błędów,7\nWładysław Łęcki,9\n"
    file = {"name": "foes.csv", "mimeType": "text/csv", "buffer": text.encode("cp1250")}
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_role("alert")).to_contain_text("code page")
    page.get_by_label("Encoding").fill("cp1250")
    expect(page.get_by_role("rowheader")).to_have_text(["Żółć Błędów", "Władysław Łęcki"])
