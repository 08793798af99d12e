import pytest

from tests.encounter.fights import awaited, gathered, refused, shown
from turnlog.v1.combatant_pb2 import STANCE_HOSTILE, STANCE_PARTY
from turnlog_service.testing.play import Play


def added(*entries, system_id="greyhawk"):
    play = Play(system_id)
    play.do("add_combatants", entries=entries)
    return play


def names(play):
    return [who.sheet.name for who in play.view().combatants]


@pytest.mark.parametrize("name", ["Goblin x3", "Goblin (x3)", "Goblin \u00d73", " Goblin  X 3"])
def test_a_count_in_a_name_makes_a_numbered_group(name):
    play = added({"sheet": {"name": name, "max_hp": 7}})
    assert names(play) == ["Goblin 1", "Goblin 2", "Goblin 3"]
    assert {(who.sheet.group, who.vitals.hp) for who in play.view().combatants} == {("Goblin", 7)}


def test_names_that_are_taken_get_the_next_number():
    entries = ({"sheet": {"name": name}} for name in ("Orc", "orc", "Orc x2", "Sphinx 2", "Hex"))
    assert names(added(*entries)) == ["Orc", "orc 2", "Orc 3", "Orc 4", "Sphinx 2", "Hex"]


def test_hit_points_are_rolled_for_each_when_asked_for_or_not_given():
    sheet = {"name": "Rat x20", "hp_dice": "1d100"}
    for entry, varied in (({"sheet": sheet | {"max_hp": 7}}, False), ({"sheet": sheet}, True)):
        assert (len({who.vitals.hp for who in added(entry).view().combatants}) > 1) == varied
    play = added({"sheet": sheet | {"max_hp": 7}, "roll_hp": True})
    totals = [event.rolled.roll.total for event in play.log[-1] if event.HasField("rolled")]
    assert [who.vitals.max_hp for who in play.view().combatants] == totals


@pytest.mark.parametrize(("separate", "rolls"), [(False, 1), (True, 3)])
def test_a_group_shares_a_roll_unless_it_is_told_not_to(separate, rolls):
    play = added({"sheet": {"name": "Goblin x3"}})
    play.do("set_group", group={"name": "goblin", "separate_initiative": separate})
    play.do("start_fight")
    play.do("declare", group="Goblin", declaration={"actions": "ranged"})
    assert len(awaited(play)) == rolls


def test_an_ally_listed_before_the_characters_does_not_make_their_side_hostile():
    play = added(
        {"sheet": {"name": "Guard", "side": "Heroes"}},
        {"sheet": {"name": "Ada", "side": "Heroes", "player_character": True}},
        {"sheet": {"name": "Orc"}},
    )
    assert [(side.name, side.stance) for side in play.view().sides] == [
        ("Heroes", STANCE_PARTY),
        ("Foes", STANCE_HOSTILE),
    ]


def test_renaming_a_side_or_group_takes_its_members_along():
    play = added({"id": "X", "sheet": {"name": "X", "group": "Pack"}})
    play.do("set_side", name="foes", side={"name": "Orcs"})
    play.do("set_group", name="pack", group={"name": "Band"})
    assert (shown(play, "X").sheet.side, shown(play, "X").sheet.group) == ("Orcs", "Band")
    play.do("remove_group", name="Band")
    assert shown(play, "X").sheet.group == ""


def test_an_edit_changes_what_is_set_and_clears_what_is_named():
    sheet = {
        "name": "X",
        "armor_class": 12,
        "note": "n",
        "traits": {"alert": True},
        "external_ids": {"a": "1"},
    }
    play = added({"id": "X", "sheet": sheet})
    play.do(
        "edit_combatant",
        combatant_id="X",
        sheet={"traits": {"Rakish Audacity": "yes"}, "external_ids": {"b": "2"}},
    )
    play.do("edit_combatant", combatant_id="X", sheet={"note": "ignored"}, fields=["armor_class"])
    edited = shown(play, "X").sheet
    assert dict(edited.traits.items()) == {"alert": True, "rakish_audacity": True}
    assert (dict(edited.external_ids), edited.HasField("armor_class"), edited.note) == (
        {"a": "1", "b": "2"},
        False,
        "n",
    )


def entry(**sheet):
    return {"entries": [{"sheet": {"name": "Z"} | sheet}]}


@pytest.mark.parametrize(
    ("command", "fields", "reason"),
    [
        ("add_combatants", {}, "MISSING_FIELD"),
        ("add_combatants", entry(name="  "), "MISSING_FIELD"),
        ("add_combatants", entry(name="Orc x0"), "BAD_COUNT"),
        ("add_combatants", entry(name="Orc\x1b[2J"), "BAD_TEXT"),
        ("add_combatants", entry(hp_dice="lots"), "BAD_DICE"),
        ("add_combatants", entry(visibility=9), "BAD_VISIBILITY"),
        ("add_combatants", entry(traits={"alret": True}), "BAD_FORM"),
        ("add_combatants", entry(traits={"alert": "perhaps"}), "BAD_FORM"),
        ("add_combatants", entry(traits={"alert": float("nan")}), "BAD_FORM"),
        ("add_combatants", entry(traits={"alert": {"deep": 1}}), "BAD_FORM"),
        ("add_combatants", {"entries": [{"id": "A", "sheet": {"name": "Z"}}]}, "ID_TAKEN"),
        ("add_combatants", {"entries": [{"id": "a b", "sheet": {"name": "Z"}}]}, "BAD_ID"),
        ("edit_combatant", {"combatant_id": "A", "sheet": {"name": "b"}}, "NAME_TAKEN"),
        ("edit_combatant", {"combatant_id": "A", "fields": ["hp"]}, "BAD_FIELD"),
        ("remove_combatants", {"combatant_ids": ["A", "nobody"]}, "UNKNOWN_COMBATANT"),
        ("remove_side", {"name": "Foes"}, "SIDE_NOT_EMPTY"),
        ("set_side", {"side": {"name": "Foes", "stance": STANCE_PARTY}}, "TWO_PARTIES"),
        ("set_side", {"name": "Foes", "side": {"name": "party"}}, "NAME_TAKEN"),
        ("remove_group", {"name": "Pack"}, "UNKNOWN_GROUP"),
    ],
)
def test_a_mistake_is_refused_by_name(command, fields, reason):
    with refused(reason):
        gathered("greyhawk").do(command, **fields)


def test_reinforcements_join_their_namesakes_but_never_across_sides():
    play = Play("dnd5e")
    for name, side in (("Wolf x2", "Party"), ("Wolf x2", ""), ("Goblin x2", "Tribe"), ("Goblin x2", "")):
        play.do("add_combatants", entries=[{"sheet": {"name": name, "side": side}}])
    assert {(who.group, who.side) for who in play.fight.combatants.values()} == {
        ("Wolf", "Party"),
        ("Wolf (Foes)", "Foes"),
        ("Goblin", "Tribe"),
    }
