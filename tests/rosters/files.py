"""Invented rosters in each format."""

import io
import json

from openpyxl import Workbook

from tests.rosters import others, wyrms
from turnlog_service.rosters import read_roster

ROWS = [
    ["Name", "Side", "HP", "AC", "Init Bonus", "Dex"],
    ["Zoë", "Party", "31", "17", "+1", "12"],
    ["Tamsin Ørn", "Party", "15/22", "13", "-1", "8"],
    ["Mire rat x3", "Vermin", "5 (2d4)", "12 (thick hide)", "+2", "14"],
    ["Bog hulk", "Vermin", "4d8+4", "", "", "17"],
]
# Name, count, full and present hit points, dice, armor class, initiative bonus.
ROWS_MEAN = [
    ("Zoë", 1, 31, None, "", 17, 1),
    ("Tamsin Ørn", 1, 22, 15, "", 13, -1),
    ("Mire rat", 3, 5, None, "2d4", 12, 2),
    ("Bog hulk", 1, None, None, "4d8+4", None, 3),
]


def text(rows=ROWS, separator=","):
    return "".join(separator.join(row) + "\r\n" for row in rows)


def xlsx(**sheets):
    book, saved = Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


def read(content, *picks):
    if not isinstance(content, str | bytes):
        content = json.dumps(content)
    return read_roster(content.encode() if isinstance(content, str) else content, picks)


def known(message, field):
    return getattr(message, field) if message.HasField(field) else None


def numbers(response):
    return [
        (e.sheet.name, e.count, known(e.sheet, "max_hp"), known(e, "hp"), e.sheet.hp_dice,
         known(e.sheet, "armor_class"), known(e.sheet, "initiative_bonus"))
        for e in response.entries
    ]  # fmt: skip


# One creature in every format: 52 hit points, armor class 14, Dexterity 15, Constitution save +5.
WEAPONS = "bludgeoning, piercing, and slashing from nonmagical attacks"
DATABASE = {
    "index": "fen-wight",
    "name": "Fen Wight",
    "armor_class": [{"type": "natural", "value": 14}, {"type": "spell", "value": 19}],
    "hit_points": 52,
    "hit_dice": "8d8",
    "hit_points_roll": "8d8+16",
    "dexterity": 15,
    "constitution": 14,
    "proficiencies": [{"value": 5, "proficiency": {"index": "saving-throw-con"}}],
    "damage_resistances": ["cold", WEAPONS],
}
OPEN5E_BASE = {"name": "Fen Wight", "armor_class": 14, "hit_points": 52, "hit_dice": "8d8 + 16"}
OPEN5E_V1 = OPEN5E_BASE | {"dexterity": 15, "constitution_save": 5, "damage_resistances": f"cold; {WEAPONS}"}
OPEN5E_V2 = OPEN5E_BASE | {
    "initiative_bonus": None,
    "ability_scores": {"dexterity": 15, "constitution": 14},
    "saving_throws": {"constitution": 5},
    "resistances_and_immunities": {
        "damage_resistances": [{"name": "Cold"}, {"name": "Slashing"}],
        "damage_resistances_display": f"cold; {WEAPONS}",
    },
}
OPEN5E_DUMP = OPEN5E_BASE | {
    "ability_score_dexterity": 15,
    "saving_throw_constitution": 5,
    "damage_resistances": ["cold", "slashing"],
    "nonmagical_attack_resistance": True,
}
STAT_BLOCK = {
    "Name": "Fen Wight",
    "HP": {"Value": 52, "Notes": "(8d8+16)"},
    "AC": {"Value": 14},
    "InitiativeModifier": 0,
    "Abilities": {"Dex": 15, "Con": 14},
    "Saves": [{"Name": "Con", "Modifier": 5}],
    "DamageResistances": ["cold", "bludgeoning", "piercing", "and slashing from nonmagical attacks"],
}


def actor(bonus="", key="system", **attributes):
    return {
        "_id": "wight",
        "name": "Fen Wight",
        "type": "npc",
        key: {
            "abilities": {"dex": {"value": 15}, "con": {"value": 14, "proficient": 1}},
            "details": {"cr": 5},
            "attributes": {
                "hp": {"value": 52, "max": 52, "formula": "8d8 + 16"},
                "ac": {"calc": "natural", "flat": 14},
                "init": {"bonus": bonus},
            }
            | attributes,
            "traits": {"dr": {"value": ["cold", "slashing"], "bypasses": ["mgc"]}},
        },
    }


SAVED_FIGHT = {
    "Name": "At the ford",
    "ActiveCombatantId": "b",
    "Combatants": [
        {"Id": "a", "StatBlock": STAT_BLOCK, "Alias": "Grey", "CurrentHP": 9, "Initiative": 18,
         "Hidden": True},
        {"Id": "b", "StatBlock": STAT_BLOCK | {"Name": "Ida", "Player": "player"}, "CurrentHP": 52,
         "TemporaryHP": 4, "Initiative": 7},
        {"Id": "c", "StatBlock": STAT_BLOCK | {"InitiativeModifier": 6}, "CurrentHP": 30, "Initiative": 7},
    ],
}  # fmt: skip
COMBAT = {
    "combatants": [
        {"actorId": "wight", "name": "Slow", "initiative": 12.08, "defeated": True},
        {"actorId": "wight", "name": "Late", "initiative": None},
        {"actorId": "wight", "name": "Quick", "initiative": 12.15, "hidden": True},
    ]
}
TURNORDER = [
    {"id": "-Mx01", "pr": "11", "custom": "", "_pageid": "-Page"},
    {"id": "-1", "pr": 3, "custom": "Rising tide"},
    {"id": "-1", "pr": 19.5, "custom": "Ida"},
    {"id": "-1", "pr": 11, "custom": "Grey"},
]

WIGHTS = {
    "5e-database": [DATABASE],
    "Open5e v1": {"count": 1, "results": [OPEN5E_V1]},
    "Open5e v2": OPEN5E_V2,
    "Open5e dump": [{"model": "api_v2.creature", "fields": OPEN5E_DUMP}],
    "Improved Initiative": [STAT_BLOCK],
    "Improved Initiative export": {
        "Creatures": ["x"],
        "Creatures.x": STAT_BLOCK,
        "Spells.y": {"Name": "Fog"},
    },
    "Improved Initiative backup": {"ImprovedInitiative.Creatures.x": json.dumps(STAT_BLOCK)},
    "Foundry": actor(),
    "Foundry, old": actor(key="data"),
}
DOCUMENTS = WIGHTS | {
    "saved fight": SAVED_FIGHT,
    "Foundry combat": {"actors": [actor("@prof")], "combats": [COMBAT]},
    "Roll20": TURNORDER,
    **{f"wyrm of {name}": json.loads(json.dumps(document)) for name, document in wyrms.DOCUMENTS.items()},
    **others.DOCUMENTS,
}
PASTES = wyrms.PASTES | others.PASTES
FILES = {name: json.dumps(document).encode() for name, document in DOCUMENTS.items()} | {
    "CSV": text().encode(),
    "xlsx": xlsx(Fight=ROWS),
    **{name: paste.encode() for name, paste in PASTES.items()},
}
