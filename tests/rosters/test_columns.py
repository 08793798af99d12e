"""The columns that make actions and statistics, and sheets with an odd header or none."""

import pytest

from tests.rosters.files import known, numbers, read
from tests.rosters.reading import actions, fields, hit
from turnlog_service.refusal import Refusal

TWICE = {"Multiattack": {"multiattack": ["Attack", "Attack"]}}


@pytest.mark.parametrize(
    ("headings", "cells", "made"),
    [
        ("Attack,Damage", "+4,1d8+2", {"Attack": hit(4, "1d8+2")}),
        ("To Hit,Dmg", "4,6 (1d8 + 2) Slashing", {"Attack": hit(4, "1d8+2[slashing]")}),
        (
            "Attack,Damage",
            "Bite \u22121,1d4 piercing + 2d6[fire]",
            {"Bite": hit(-1, "1d4[piercing]+2d6[fire]")},
        ),
        ("Attack,Damage", "+4,1d8+1d6+2", {"Attack": hit(4, "1d8+1d6+2")}),
        ("Attack", "Spear +3 (1d6+1)", {"Spear": hit(3, "1d6+1")}),
        ("Attack,Damage,Attacks", "+4,3,2", {"Attack": hit(4, "3")} | TWICE),
        ("Attack Bonus", "+4", {"Attack": {"attack": True, "attack_bonus": 4}}),
        ("Damage", "2-8", {"Attack": {"attack": True, "damage": "2d4"}}),
        ("#AT,Damage", "2,1-6/1-6", {"Attack": {"attack": True, "damage": "1d6"}} | TWICE),
        ("Attack", "Sting. Melee Attack Roll: +2. Hit: 2 (1d4) Acid damage.", {"Sting": hit(2, "1d4[acid]")}),
        ("Attack,Damage", ",", {}),
        ("HP,Damage", "20,12", {}),
    ],
)
def test_attack_and_damage_make_an_action(headings, cells, made):
    assert actions(read(f"Name,{headings}\nImp,{cells}").entries[0]) == made


@pytest.mark.parametrize(
    ("headings", "cells", "stats"),
    [
        ("THAC0,ML,Level", "17 [+2],9,3", {"thac0": 17, "morale": 9, "level": 3}),
        ("Death,Wands,Paralysis,Breath,Spells", "12,13,14,15,16",
         {"save_death": 12, "save_wands": 13, "save_paralysis": 14, "save_breath": 15, "save_spells": 16}),
        ("Spells,Breath", "3,2", {}),
        ("Fort,Ref,Will,AC", "+9,+7,-1,18", {"fortitude": 9, "reflex": 7, "will": -1,
            "ascending_armor_class": 18}),
        ("Dex Save,Con Save,Condition Immunities", "+5,+2,Prone",
         {"dexterity_save": 5, "constitution_save": 2, "condition_immunities": ["prone"]}),
        ("AC,HD", "6 [13],3**", {"ascending_armor_class": 13, "hit_dice": "3"}),
    ],
)  # fmt: skip
def test_statistics(headings, cells, stats):
    assert fields(read(f"Name,{headings}\nImp,{cells}").entries[0].sheet.stats) == stats


@pytest.mark.parametrize(
    ("heading", "cell"), [("Morale", "high"), ("HD", "3 to 7"), ("CR", "5.0E-01"), ("Level", "99")]
)
def test_a_figure_that_cannot_be_used_gets_a_remark_and_refuses_nothing(heading, cell):
    response = read(f"Name,{heading}\nImp,{cell}")
    assert not response.entries[0].sheet.stats and not response.entries[0].sheet.hp_dice
    assert heading.lower() in response.remarks[0].lower()


@pytest.mark.parametrize(
    ("cell", "rating"), [("0.25", "1/4"), ("\u00bd", "1/2"), ("1/8", "1/8"), ("5 (1800 XP)", "5"), ("0", "0")]
)
def test_challenge_ratings(cell, rating):
    assert read(f"Name,CR\nImp,{cell}").entries[0].sheet.challenge_rating == rating


@pytest.mark.parametrize(
    ("content", "counts"),
    [("Name,No.\nA,3\nB,1", [3, 1]), ("No.,Name\n1,A\n2,B", [1, 1]), ("Name,No.\nA,2-8", [1])],
)
def test_no_is_a_count_unless_it_numbers_the_rows(content, counts):
    assert [entry.count for entry in read(content).entries] == counts


@pytest.mark.parametrize(
    ("content", "bonus"),
    [
        ("Perception,Weaknesses\nA,9,fire 5", 9),
        ("Perception,Fort,Dex\nA,+9,+7,+2", 9),
        ("Perception\nA,+9", 9),
        ("Perception\nA,14", None),
        ("Perception,Dex\nA,+9,14", 2),
        ("Init,CR\nA,2,1\nB,14,20\nC,1,2", 2),
        ("Init\nA,2\nB,12\nC,-2", 2),
        ("Init,CR\nA,4,1\nB,14,20\nC,19,2", None),
    ],
)
def test_which_column_is_the_initiative_bonus(content, bonus):
    assert known(read(f"Name,{content}").entries[0].sheet, "initiative_bonus") == bonus


def test_decimals_break_ties():
    entries = read("Name;Init Roll\nA;14,12\nB;9\nC;14,5\nD;14,16").entries
    assert [(entry.sheet.name, entry.initiative) for entry in entries] == [
        ("C", 14),
        ("D", 14),
        ("A", 14),
        ("B", 9),
    ]


def test_a_markdown_table_loses_its_marks():
    names = ["**Imp**", "[[Bestiary/Eel\\|Eel]]", "[Newt](https://example.org/a_b)", "*Old_Toad*", "`Rat` x2"]
    table = "| **Name** | HD | HP |\n|:--|--:|--|\n" + "".join(f"| {name} | 2** | _7_ |\n" for name in names)
    assert [(one[0], one[2], one[4]) for one in numbers(read(table))] == [
        (name, 7, "2d8") for name in ("Imp", "Eel", "Newt", "Old_Toad", "Rat")
    ]


@pytest.mark.parametrize("heading", ["Hero Name", "unit_name", "TokenName"])
def test_a_heading_that_ends_in_name_holds_names(heading):
    assert numbers(read(f"Player Name,{heading},HP\nAnn,Odile,9"))[0][:3] == ("Odile", 1, 9)


@pytest.mark.parametrize("separator", ",;\t")
def test_names_and_numbers_need_no_header(separator):
    response = read("Friday\n# tonight\nOdile,+3\nEel x2,-1\n".replace(",", separator))
    assert [(one[0], one[1], one[-1]) for one in numbers(response)] == [("Odile", 1, 3), ("Eel", 2, -1)]
    assert "'Friday', was left out" in response.remarks[0] and "no header" in response.remarks[1]


def test_several_numbers_do_need_one_and_a_bad_number_is_named():
    with pytest.raises(Refusal, match="Row 2, column 2"):
        read("Odile,3\nEel,quick")
    with pytest.raises(Refusal, match=r"Row 1 has several values.*Name, HP"):
        read("Odile,31,17\nEel,5,12")


def test_a_party_never_becomes_foes_unannounced():
    sheet = "Name,Side\nOdile,{}\nEel,Vermin"
    assert read(sheet.format("The Adventurers")).entries[0].sheet.player_character
    assert not read(sheet.format("Adventurers")).remarks
    assert (
        "all are foes, on the sides 'Red Lanterns', 'Vermin'" in read(sheet.format("Red Lanterns")).remarks[0]
    )
