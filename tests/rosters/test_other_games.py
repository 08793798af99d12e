"""Pathfinder, the old school, and the files that belong to no game."""

import json

import pytest

from tests.rosters import files, others
from tests.rosters.files import known, numbers, read
from tests.rosters.reading import actions, fields, hit
from turnlog.v1.combatant_pb2 import VISIBILITY_HIDDEN
from turnlog_service.refusal import Refusal
from turnlog_service.rosters.notations import dice_of_range


@pytest.mark.parametrize("content", [others.FOUNDRY_PF2E, others.PF2E_PASTE], ids=["Foundry", "paste"])
def test_a_creature_of_pathfinder(content):
    response = read(content)
    (entry,) = response.entries
    sheet = entry.sheet
    assert numbers(response) == [("Tomb Hound", 1, 45, None, "", 18, 9)]
    saves = {"fortitude": 10, "reflex": 8, "will": 6}
    assert fields(sheet.stats) == saves | {
        "level": -1,
        "ascending_armor_class": 18,
        "condition_immunities": ["paralyzed"],
    }
    assert sheet.resistances == ["physical 5 unless silvered", "cold 3"]
    assert (sheet.immunities, sheet.vulnerabilities) == (["poison"], ["vitality 5"])
    assert "effects" in sheet.note
    burning = {"name": "Persistent fire damage", "condition": "persistent_damage"}
    burning["recurring"] = {"damage": "1d4[fire]", "at_end": True}
    assert actions(entry) == {
        "Jaws": hit(12, "1d8+4[piercing]", tags=["agile", "magical"], effects=[burning]),
        "Grave Breath": {"damage": "4d6[void]", "save": "reflex", "save_dc": 19, "half_on_save": True},
    }
    assert fields(entry.effects[0].recurring) == {"healing": "5", "stopped_by": ["acid", "fire"]}


def test_a_character_of_pathbuilder():
    response = read(others.PATHBUILDER)
    (entry,) = response.entries
    assert numbers(response) == [("Hesper", 1, 8 + 2 + 4 * (10 + 2 + 1), None, "", 21, 4 + 4 - 1)]
    assert [entry.sheet.stats[save] for save in ("fortitude", "reflex", "will", "level")] == [10, 7, -1, 4]
    assert actions(entry) == {"Longsword": hit(13, "2d8+4[slashing]+1d6[fire]", tags=["magical"])}
    assert "Precision" in entry.sheet.actions[0].text


def strike(damage, **more):
    return {"attack": True, "damage": damage, **more}


@pytest.mark.parametrize("form", others.OLD_SCHOOL)
def test_an_old_school_creature_reads_the_same_from_every_format(form):
    response = read(others.OLD_SCHOOL[form])
    (entry,) = response.entries
    assert numbers(response) == [("Fen Ape", 1, 14, None, "3d8+1", 6, None)]
    saves = {
        f"save_{name}": 12 + index
        for index, name in enumerate(("death", "wands", "paralysis", "breath", "spells"))
    }
    assert fields(entry.sheet.stats, "hit_dice") == saves | {
        "thac0": 16,
        "morale": 8,
        "ascending_armor_class": 13,
    }
    assert actions(entry) == {
        "Claw": strike("1d4"),
        "Bite": strike("2d4"),
        "Rock": strike("1d6"),
        "Multiattack": {"multiattack": ["Claw", "Claw", "Bite"]},
    }


def test_a_module_gives_ranges_and_hit_points_for_each():
    text = 'The hall is dark. 3 bog men (AC 7; MV 9"; HD 1-1; hp 5, 4, 2; #AT 3; D 1-3/1-3/2-7; ML 7). '
    text += "They sulk."
    response = read(text)
    assert numbers(response) == [
        (f"bog men {n}", 1, hp, None, "1d8-1", 7, None) for n, hp in enumerate((5, 4, 2), 1)
    ]
    assert actions(response.entries[2]) == {
        "Attack": strike("1d3"),
        "Attack 2": strike("1d6+1"),
        "Multiattack": {"multiattack": ["Attack", "Attack", "Attack 2"]},
    }


def test_the_second_edition_has_a_line_for_each_figure():
    lines = (
        "Bog Man|CLIMATE/TERRAIN: Any swamp|NO. APPEARING: 2-8|ARMOR CLASS: -1|MOVEMENT: 6|HIT DICE: "
        "\u00bd|THAC0: 20|"
    )
    lines += "NO. OF ATTACKS: 2|DAMAGE/ATTACK: 2-8 (by weapon)|SPECIAL ATTACKS: Nil|SIZE: S (4' "
    lines += "tall)|MORALE: Steady (11-12)"
    response = read(lines.replace("|", "\n"))
    sheet = response.entries[0].sheet
    assert numbers(response) == [("Bog Man", 1, None, None, "1d4", -1, None)]
    assert (fields(sheet.stats), sheet.traits["size"]) == (
        {"thac0": 20, "morale": 11, "hit_dice": "1/2"},
        "small",
    )
    assert [action.damage or action.multiattack for action in sheet.actions] == ["2d4", ["Attack", "Attack"]]


def test_several_lines_are_several_creatures():
    text = "Newt x4: AC 9, HD 1 (3hp), Att 1 x bite (1d2 + poison)\nToads (2): AC 8, hp 6 each, Save F2"
    response = read(text)
    assert [one[:3] for one in numbers(response)] == [("Newt", 4, 3), ("Toads", 2, 6)]
    assert actions(response.entries[0]) == {"Bite": strike("1d2", save="death")}
    assert "'Toads': kept as text, to apply by hand: 'Saves'." in response.remarks


@pytest.mark.parametrize(
    ("text", "dice"),
    [
        ("1-6", "1d6"),
        ("2-12", "2d6"),
        ("2-5", "1d4+1"),
        ("4-14", "2d6+2"),
        ("1-8+1", "1d8+1"),
        ("1-7", "2d4-1"),
        ("6-1", ""),
    ],
)
def test_a_range_is_the_dice_that_give_it(text, dice):
    assert dice_of_range(text) == dice


def test_a_character_of_ose_has_armor_and_strength_counted():
    armor = {
        "type": "armor",
        "system": {"equipped": True, "type": "heavy", "ac": {"value": 3}, "aac": {"value": 16}},
    }
    system = others.FOUNDRY_OSE["system"] | {"scores": {"str": {"value": 16}, "dex": {"value": 13}}}
    items = [armor, others.FOUNDRY_OSE["items"][1]]
    (entry,) = read({"name": "Ulf", "type": "character", "system": system, "items": items}).entries
    assert (entry.sheet.armor_class, entry.sheet.stats["ascending_armor_class"]) == (2, 17)
    assert actions(entry) == {"Bite": hit(2, "2d4+2")}


def test_an_encounter_block_of_obsidian():
    response = read(others.ENCOUNTER_BLOCK, "Ford")
    assert numbers(response) == [
        ("Ferryman", 1, 9, None, "", 11, -1),
        ("Eel", 2, 5, None, "", 12, 3),
        ("Leech", 1, None, None, "", None, None),
        ("Old Grey", 1, 20, None, "", 13, None),
        ("Crab", 3, 4, None, "", None, None),
    ]
    assert (response.entries[0].sheet.side, response.entries[1].sheet.visibility) == (
        "Party",
        VISIBILITY_HIDDEN,
    )
    assert "'1d4' is no fixed number" in " ".join(response.remarks)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("creatures:\n  - a\n - b: [", "line 3"),
        ("a: &a [x]\ncreatures: [*a, *a]", "alias"),
        ("creatures: " + "[" * 99, "deeply"),
    ],
)
def test_a_bad_block_is_refused_with_its_cause(body, message):
    with pytest.raises(Refusal, match=message):
        read(f"```encounter\n{body}\n```")


def test_plain_objects_are_read_as_rows_and_one_odd_value_spoils_nothing():
    response = read(others.KOBOLD)
    eel, king = (entry.sheet for entry in response.entries)
    assert numbers(response) == [("Eel", 1, 5, None, "", 12, 3), ("Eel King", 1, None, None, "", 19, 12)]
    assert (eel.challenge_rating, eel.note, king.note) == ("1/4", "Armor class: 12, 10 on land", "hp: varies")
    assert (fields(eel.traits), fields(king.traits)) == (
        {"size": "small"},
        {"lair": True, "legendary_actions": 3},
    )


def test_a_database_of_foundry_has_a_document_on_each_line_and_the_last_of_an_id_holds():
    wight = files.actor()
    lines = [wight, wight | {"_id": "gone"}, wight | {"name": "Renamed"}, {"_id": "gone", "$$deleted": True}]
    assert [one[0] for one in numbers(read("".join(f"{json.dumps(line)}\n" for line in lines)))] == [
        "Renamed"
    ]


def test_a_combat_of_foundry_takes_actors_of_any_system():
    combat = {
        "combatants": [{"actorId": "h", "initiative": 9}, {"actorId": "h", "name": "Pup", "initiative": 7}]
    }
    entries = read({"actors": [others.FOUNDRY_PF2E | {"_id": "h"}], "combats": [combat]}).entries
    found = [(e.sheet.name, known(e, "initiative"), len(e.sheet.actions)) for e in entries]
    assert found == [("Tomb Hound", 9, 2), ("Pup", 7, 2)]
