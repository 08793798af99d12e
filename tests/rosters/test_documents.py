import json

import pytest

from tests.rosters import files
from tests.rosters.files import actor, known, numbers, read
from turnlog.v1.combatant_pb2 import VISIBILITY_HIDDEN
from turnlog_service.refusal import Refusal

BESTIARY = [files.DATABASE | {"name": name} for name in ("Imp", "Imp Lord", "Will-o'-Bog")]


@pytest.mark.parametrize("source", files.WIGHTS)
def test_one_creature_reads_the_same_from_every_source(source):
    response = read(files.WIGHTS[source])
    sheet = response.entries[0].sheet
    assert source.startswith(response.format)
    assert numbers(response) == [("Fen Wight", 1, 52, None, "8d8+16", 14, 2)]
    assert (sheet.dexterity, sheet.concentration_bonus) == (15, 5)
    assert (sheet.resistances[0], sheet.resistances[-1]) == ("cold", "slashing unless magical")


@pytest.mark.parametrize(
    ("document", "bonus"),
    [
        (files.OPEN5E_V2 | {"initiative_bonus": 8}, 8),
        (files.OPEN5E_V2 | {"initiative_bonus": 0}, 0),
        (files.STAT_BLOCK | {"InitiativeModifier": 6}, 8),
        (actor("@prof * 2"), 8),
        (actor("+1 + @abilities.con.mod"), 5),
        (actor(-3), -1),
    ],
)
def test_a_stated_initiative_bonus_wins_over_dexterity(document, bonus):
    assert numbers(read(document))[0][-1] == bonus


def test_a_2024_monster_without_its_bonus_gets_a_remark():
    assert not read(files.DATABASE).remarks
    assert "Dexterity" in read(files.DATABASE | {"url": "/api/2024/monsters/fen-wight"}).remarks[0]


@pytest.mark.parametrize("formula", ["1d4", "@scale.monk.die"])
def test_a_formula_with_no_fixed_value_stays_unknown(formula):
    response = read(actor(formula))
    assert numbers(response)[0][-1] is None
    assert formula in response.remarks[0]


@pytest.mark.parametrize(
    "document",
    [
        {"name": "Imp", "hit_points": None},
        {"name": "Imp", "hit_points": "varies", "armor_class": {}},
        {"Name": "Imp", "HP": {"Value": None}},
        {"name": "Imp", "system": {"attributes": {"hp": {"max": None}, "ac": {"calc": "default"}}}},
    ],
)
def test_an_unknown_value_never_becomes_zero(document):
    assert numbers(read(document)) == [("Imp", 1, None, None, "", None, None)]


@pytest.mark.parametrize(
    ("kind", "value", "total"), [("light", 11, 17), ("medium", 14, 18), ("heavy", 18, 20)]
)
def test_foundry_armor_class_is_worked_out_from_what_is_worn(kind, value, total):
    document = actor(ac={"calc": "default", "flat": 3})
    document["system"]["abilities"]["dex"]["value"] = 18
    document["items"] = [
        {"system": {"equipped": worn, "type": {"value": of}, "armor": {"value": worth}}}
        for of, worth, worn in ((kind, value, True), ("shield", 2, True), ("light", 12, False))
    ]
    assert read(document).entries[0].sheet.armor_class == total


def test_a_saved_fight_keeps_hit_points_initiative_and_secrets():
    grey, ida, _ = read(files.SAVED_FIGHT).entries
    assert (grey.sheet.name, grey.hp, grey.initiative, grey.sheet.visibility) == (
        "Grey",
        9,
        18,
        VISIBILITY_HIDDEN,
    )
    assert (ida.sheet.player_character, ida.temp_hp, ida.initiative) == (True, 4, 7)


def test_a_fight_saved_before_the_roll_has_no_initiative():
    fight = {"Combatants": [one | {"Initiative": 0} for one in files.SAVED_FIGHT["Combatants"]]}
    assert [known(entry, "initiative") for entry in read(fight).entries] == [None] * 3


def test_a_backup_offers_its_saved_fights_and_creatures_by_name():
    backup = {"SavedEncounters.1": json.dumps(files.SAVED_FIGHT), "Creatures.2": json.dumps(files.STAT_BLOCK)}
    assert "'At the ford'" in read(backup).remarks[0]
    assert read(backup, "at the ford").entries == read(files.SAVED_FIGHT).entries
    assert numbers(read(backup, "Fen Wight x2")) == [("Fen Wight", 2, 52, None, "8d8+16", 14, 2)]


def test_a_foundry_combat_is_ordered_by_its_decimals():
    entries = read(files.DOCUMENTS["Foundry combat"]).entries
    found = [(e.sheet.name, known(e, "initiative"), known(e, "hp"), e.sheet.max_hp) for e in entries]
    assert found == [("Quick", 12, None, 52), ("Slow", 12, 0, 52), ("Late", None, None, 52)]
    assert "no hit points" in read(files.COMBAT).remarks[0]


@pytest.mark.parametrize("wrap", [lambda rows: rows, lambda rows: json.dumps(json.dumps(rows))])
def test_roll20_is_read_from_the_top_of_the_round(wrap):
    entries = read(wrap(files.TURNORDER)).entries
    found = [(e.sheet.name, e.initiative) for e in entries]
    assert found == [("Ida", 19), ("Grey", 11), ("Token -Mx01", 11), ("Rising tide", 3)]


def test_a_playing_card_is_no_initiative_total():
    entry = read([{"id": "-1", "pr": "QH", "custom": "Ida"}]).entries[0]
    assert (known(entry, "initiative"), entry.sheet.note) == (None, "Roll20 initiative: QH")


def test_picks_take_names_and_counts_in_their_own_order():
    found = numbers(read(BESTIARY, "will-o\u2019-bog", "IMP x6"))
    assert [one[:2] for one in found] == [("Will-o'-Bog", 1), ("Imp", 6)]


@pytest.mark.parametrize(
    ("pick", "message"),
    [("Imps x2", "Did you mean 'Imp'"), ("lord", "'Imp Lord'"), ("Yeti", "such as"), ("Imp x0", "nobody")],
)
def test_a_bad_pick_shows_the_way_out(pick, message):
    with pytest.raises(Refusal, match=message):
        read(BESTIARY, pick)


@pytest.mark.parametrize(
    "content", ["", '""', "[]", "{}", '[{"name": "Fog", "level": 1}]', "Name,HP\n", "a,b\n1,2"]
)
def test_a_file_with_nobody_in_it_says_what_was_looked_for(content):
    with pytest.raises(Refusal, match=r"no combatants\. Looked for: .*Name column.*Open5e"):
        read(content)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: '[{"name": "Imp",', "JSON is damaged"),
        (lambda: '{"turnlog_archive":1}\n{"revision":1}\n', "turnlog import"),
        (lambda: "[" * 100_000, "nested too deeply"),
        (lambda: b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not xlsx, nor text"),
        (lambda: b" " * (32 * 2**20 + 1), "32 MiB"),
        (lambda: "[" + "[]," * 2_000_000 + "[]]", "3,000,000 values"),
        (lambda: "Name\n" + "Imp x1000\n" * 21, "20,000 combatants"),
        (lambda: {"combatants": [{"actorId": "a"}] * 200_000}, "20,000 combatants"),
        (lambda: "Name" + "," * 3_000_000, "2,000,000 cells"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(make, message):
    with pytest.raises(Refusal, match=message):
        read(make())
