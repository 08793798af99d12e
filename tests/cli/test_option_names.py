"""A name of several words after an option, with no quotes."""

import pytest

DRAGON = "Adult Red Dragon"
CAST = (DRAGON, "Ogre", "Mira the Mage", "Bog witch", "Manticore")


@pytest.fixture
def lair(gm):
    gm("new Dark Lair --system dnd5e", *(f"add {name} --hp 50 --rolled 10" for name in CAST))
    return gm


def lost(gm, line):
    before = gm.hp()
    gm(line)
    return {name: before[name] - hp for name, hp in gm.hp().items() if hp != before[name]}


def test_only_the_targets_are_hurt(lair):
    lines = {
        "damage 4 ogre --by red dragon": {"Ogre": 4},
        "damage 4 ogre --by=adult red dragon --type fire": {"Ogre": 4},
        "damage 4 --by red dragon ogre bog witch": {"Ogre": 4, "Bog witch": 4},
        "damage --by red dragon 4 ogre": {"Ogre": 4},
        "damage 4 --by ogre red dragon": {DRAGON: 4},
        "damage 4 dragon --by red dragon": {DRAGON: 4},
        "damage 4 --half red dragon,bog witch ogre": {DRAGON: 2, "Bog witch": 2, "Ogre": 4},
        "damage 4 --half ogre, bog witch --half red dragon": {DRAGON: 2, "Bog witch": 2, "Ogre": 2},
        "heal 1 ogre --by red dragon": {"Ogre": -1},
        "damage 4 ogre -e dark lair": {"Ogre": 4},
    }
    assert {line: lost(lair, line) for line in lines} == lines


def test_only_the_targets_get_an_effect(lair):
    lair("start", "effect Slow ogre --rounds 2 --by red dragon")
    lair("effect --by bog witch Hex ogre --until-end-of-next red dragon")
    assert {name: len(who["effects"]) for name, who in lair.combatants().items() if "effects" in who} == {
        "Ogre": 2
    }


def test_actions_take_whole_names(lair):
    lair("action dragon Witch bane --damage 3", "start")
    lines = (
        "attack ogre --reaction --by red dragon --with witch bane",
        "attack --reaction --by red dragon --with witch bane ogre",
        "act attack ogre --reaction --damage 3 --by red dragon --name bog breath",
    )
    for line in lines:
        assert lost(lair, line) == {"Ogre": 3}
        lair("undo")


def test_commands_without_targets_take_whole_names(lair):
    lair("start", "move ogre --before red dragon", "move --swap bog witch ogre")
    assert f"{DRAGON} rolls d20 for Animal Handling" in lair(
        "check d20 --by red dragon --for Animal Handling"
    )
    assert "Animal Handling" in lair("log --combatant red dragon")


def test_a_text_runs_to_the_next_option(lair):
    lair("edit ogre --note hates the dragon --rename Big Tom --side Red Hand", "edit --side Red Hand witch")
    lair("add Imp --side Red Hand", "add --monster Young Red Dragon x2")
    sheets = {name: who["sheet"] for name, who in lair.combatants().items()}
    assert [name for name in sheets if sheets[name]["side"] == "Red Hand"] == ["Big Tom", "Bog witch", "Imp"]
    assert {name: s["note"] for name, s in sheets.items() if name in CAST and "note" in s} == {}
    assert list(sheets)[-2:] == ["Young Red Dragon 1", "Young Red Dragon 2"]


def test_words_with_two_readings_are_refused(lair):
    lair("add Dragon Cultist --hp 9")
    before = lair.view()
    message = lair.refused("damage 3 ogre --by red dragon")
    assert all(part in message for part in ("After --by", DRAGON, "Dragon Cultist", "quotes"))
    assert "are one name" in lair.refused("effect Slow --by bog witch")
    assert lair.view() == before
    assert lost(lair, "damage 3 ogre --by 'red dragon'") == {"Ogre": 3}
    assert lost(lair, "damage 3 ogre --by adult red dragon") == {"Ogre": 3}


def test_a_number_stays_with_its_name_unless_it_is_the_amount(lair):
    lair("add Cave Bear x2 --hp 9")
    assert lost(lair, "damage 3 ogre --by cave bear 2") == {"Ogre": 3}
    assert lost(lair, "damage --by cave bear 2 1 ogre") == {"Ogre": 1}
    assert "more than one" in lair.refused("damage 3 ogre --by cave bear")
    assert "'bog witch 2'" in lair.refused("damage 3 ogre --by bog witch 2")


def test_the_encounter_may_be_named_before_the_arguments(lair):
    lair("rename Damp Pit")
    assert lost(lair, "damage -e damp 4 ogre") == lost(lair, "damage 4 -e 'damp pit' ogre") == {"Ogre": 4}
    lair("add -e damp Cy --note old friend")
    assert lair.combatants()["Cy"]["sheet"]["note"] == "old friend"


def test_a_text_after_the_arguments_names_no_target(lair):
    assert DRAGON not in lair("edit --side Foes ogre --note hates dragon")
    lair("group Van ogre", "group Van --rename Big Red", "add -m Young Red Dragon --side Red Hand")
    lair("add --monster 'Giant Rat' Cy")
    sheets = {name: who["sheet"] for name, who in lair.combatants().items()}
    assert list(sheets) == [*CAST, "Young Red Dragon", "Giant Rat", "Cy"]
    assert sheets["Ogre"]["note"] == "hates dragon"
    assert {name: sheet["group"] for name, sheet in sheets.items() if "group" in sheet} == {"Ogre": "Big Red"}
    assert sheets["Young Red Dragon"]["side"] == "Red Hand"


def test_a_reason_needs_no_target_before_it(lair):
    lair("start", "attack ogre --reaction --by witch --bonus 3 --outcome hit --damage 3")
    assert "half cover" in lair("overrule miss --reason half cover")
    assert "Luck ogre" not in lair("overrule hit --reason Luck ogre")


def test_a_first_argument_needs_no_quotes(lair):
    def order(line):
        lair(line)
        names = {who["id"]: name for name, who in lair.combatants().items()}
        return [names[place["combatant_id"]] for slot in lair.view()["slots"] for place in slot["places"]]

    lair("add Cave Bear x2 --hp 9 --rolled 5", "start")
    assert order("move bog witch --last")[-1] == "Bog witch"
    assert order("move --after bog witch --from count 10 mira the mage")[-2:] == ["Bog witch", CAST[2]]
    assert order("move --swap cave bear 2 mira the mage")[-1] == "Cave Bear 2"
    assert f"roll of {DRAGON} counts as -2" in lair("initiative red dragon --rolled -2")
    assert DRAGON in lair("check -1d4 --by red dragon", "log --who red dragon")
    assert "Red Hand" in lair("side Red Hand --stance neutral")
    assert "Ann Lee" in lair("invite 'Ann Lee'", "revoke ann lee")
    assert "Deleted" in lair("rename Empty Lair", "delete Empty Lair --yes")
