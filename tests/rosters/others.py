"""Invented characters, and creatures of Pathfinder and of the old school, in each format."""

from tests.rosters.wyrms import activity, item, part


def _modifier(kind, subject, value=None, **more):
    return {"type": kind, "subType": subject, "value": value, "restriction": "", **more}


def _gear(name, equipped=True, **definition):
    return {"equipped": equipped, "isAttuned": False, "definition": {"name": name, **definition}}


DND_BEYOND = {"success": True, "data": {
    "name": "Odile", "baseHitPoints": 40, "removedHitPoints": 7, "temporaryHitPoints": 3,
    "stats": [{"id": number, "value": value} for number, value in enumerate((12, 16, 13, 10, 14, 8), 1)],
    "overrideStats": [{"id": 6, "value": 18}],
    "classes": [
        {"level": 5, "isStartingClass": True,
         "classFeatures": [{"definition": {"id": 1, "requiredLevel": 1}}, {"definition": {"id": 2,
         "requiredLevel": 7}}]},
        {"level": 1, "isStartingClass": False, "classFeatures": [{"definition": {"id": 3,
            "requiredLevel": 1}}]},
    ],
    "modifiers": {
        "race": [_modifier("bonus", "dexterity-score", 2), _modifier("bonus", "constitution-score", 1),
                 _modifier("resistance", "poison"), _modifier("bonus", "hit-points-per-level", 1),
                 _modifier("advantage", "saving-throws", restriction="against poison")],
        "class": [_modifier("proficiency", "dexterity-saving-throws", componentId=1),
                  _modifier("proficiency", "martial-weapons", componentId=1),
                  _modifier("set", "extra-attacks", 1, componentId=1),
                  _modifier("advantage", "initiative", componentId=2),
                  _modifier("proficiency", "wisdom-saving-throws", componentId=3)],
        "feat": [_modifier("bonus", "initiative", 5)],
    },
    "feats": [{"definition": {"name": "Alert"}}],
    "inventory": [
        _gear("Scale Mail", armorClass=14, armorTypeId=2),
        _gear("Shield", armorClass=2, armorTypeId=4),
        _gear("Plate", False, armorClass=18, armorTypeId=3),
        _gear("Ring", canAttune=True, grantedModifiers=[_modifier("bonus", "armor-class", 1)]),
        _gear("Rapier, +1", type="Rapier", attackType=1, categoryId=2, damage={"diceString": "1d8"},
            magic=True,
              damageType="Piercing", properties=[{"name": "Finesse"}], grantedModifiers=[_modifier("bonus",
                  "magic", 1)]),
    ],
}}  # fmt: skip

PATHBUILDER = {"success": True, "build": {
    "name": "Hesper", "level": 4, "abilities": {"str": 18, "dex": 12, "con": 14, "int": 10, "wis": 8,
    "cha": 10},
    "attributes": {"ancestryhp": 8, "classhp": 10, "bonushp": 2, "bonushpPerLevel": 1},
    "proficiencies": {"perception": 4, "fortitude": 4, "reflex": 2, "will": 0},
    "acTotal": {"acTotal": 21},
    "weapons": [{"name": "Longsword", "die": "d8", "pot": 1, "str": "striking", "damageType": "S",
        "attack": 13,
                 "damageBonus": 4, "extraDamage": ["1d6 Fire", "1d6 Precision"]}],
}}  # fmt: skip

FOUNDRY_CASTER = {"name": "Ilse", "type": "character", "system": {
    "abilities": {"str": {"value": 8}, "dex": {"value": 14}, "wis": {"value": 16}},
    "attributes": {"hp": {"value": 20, "max": 31}, "spellcasting": "wis", "init": {"roll": {"mode": 1}}},
    "spells": {"spell1": {"value": 1, "override": 4}},
}, "items": [
    item("Cleric", "", "class", levels=5),
    item("Cinder", "", "spell", level=0, activities=activity(
        "save", save={"ability": ["dex"], "dc": {"calculation": "spellcasting"}},
        damage={"onSave": "none", "parts": [part(1, 8, "radiant", scaling={"mode": "whole", "number": 1})]})),
    item("Mend", "", "spell", level=1, activities=activity("heal", healing=part(2, 8, "healing",
        bonus="@mod"))),
    item("Glow", "", "spell", level=0, activities=activity("utility")),
    item("Dagger", "", "weapon", proficient=1, properties=["fin", "mgc"], magicalBonus=1,
        damage={"base": part(1, 4, "piercing")},
         activities=activity("attack", damage={"includeBase": True})),
]}  # fmt: skip

FOUNDRY_PF2E = {"name": "Tomb Hound", "type": "npc", "system": {
    "attributes": {
        "ac": {"value": 18}, "hp": {"max": 45, "value": 45,
        "details": "regeneration 5 (deactivated by acid or fire)"},
        "immunities": [{"type": "poison"}, {"type": "paralyzed"}, {"type": "death-effects"}],
        "resistances": [{"type": "physical", "value": 5, "exceptions": ["silver"]}, {"type": "cold",
        "value": 3}],
        "weaknesses": [{"type": "vitality", "value": 5}],
    },
    "details": {"level": {"value": -1}}, "perception": {"mod": 9},
    "saves": {"fortitude": {"value": 10}, "reflex": {"value": 8}, "will": {"value": 6}},
}, "items": [
    item("Jaws", "", "melee", bonus={"value": 12}, traits={"value": ["agile", "magical", "reach-10"]},
        damageRolls={
        "a": {"damage": "1d8+4", "damageType": "piercing"},
        "b": {"damage": "1d4", "damageType": "fire", "category": "persistent"}}),
    item("Grave Breath", "It breathes a @Template[cone|distance:15] that deals @Damage[4d6[void]] damage "
         "(@Check[reflex|dc:19|basic] save).", "action", actionType={"value": "action"}),
]}  # fmt: skip
PF2E_PASTE = """Tomb Hound Creature \u20131
Medium Undead
Perception +9; darkvision
Str +4, Dex +3, Con +1, Int -4, Wis +1, Cha -1
AC 18; Fort +10, Ref +8, Will +6
HP 45, regeneration 5 (deactivated by acid or fire); Immunities poison, paralyzed,
death effects; Weaknesses vitality 5; Resistances physical 5 (except silver), cold 3
Speed 35 feet
Melee [one-action] jaws +12 [+8/+4] (agile, magical, reach 10 feet), Damage 1d8+4 piercing plus 1d4
persistent fire and Grab
Grave Breath [two-actions] It breathes a 15-foot cone that deals 4d6 void damage (DC 19 basic Reflex save).
"""

FOUNDRY_OSE = {"name": "Fen Ape", "type": "monster", "system": {
    "hp": {"hd": "3d8+1", "value": 14, "max": 14}, "ac": {"value": 6}, "aac": {"value": 13},
    "thac0": {"value": 16},
    "saves": {name: {"value": 12 + index} for index, name in enumerate(("death", "wand", "paralysis",
    "breath", "spell"))},
    "details": {"morale": 8},
}, "items": [
    item("Claw", "", "weapon", damage="1d4", pattern="red", counter={"max": 2}),
    item("Bite", "", "weapon", damage="2d4", pattern="red", counter={"max": 1}),
    item("Rock", "", "weapon", damage="1d6", pattern="green", missile=True),
]}  # fmt: skip
_ATTACKS = "[2 \u00d7 claw (1d4), 1 \u00d7 bite (2d4)] or 1 \u00d7 rock (1d6)"
OLD_SCHOOL = {
    "Foundry": FOUNDRY_OSE,
    "one line": f"**Fen Ape:** AC 6 [13], HD 3+1* (14hp), Att {_ATTACKS}, THAC0 16 [+3], MV 120\u2019 "
    "(40\u2019), "
    "SV D12 W13 P14 B15 S16 (3), ML 8, AL Neutral, XP 75",
    "from a PDF": f"FEN APE\nAC 6 [13], HD 3+1 (hp 14), Att "
    f"{_ATTACKS.replace(', ', ',' + chr(10))},\nTHAC0 16 [+3], "
    "MV 120' (40'), SV D12 W13\nP14 B15 S16 (3), ML 8\nShy: Flees from fire.",
    "a line for each": f"## Fen Ape\nIt lurks among the reeds.\n| Armour Class | 6 [13] |\n| Hit Dice | "
    "3+1 (14hp) |\n"
    f"| Attacks | {_ATTACKS} |\n| THAC0 | 16 [+3] |\n| Saving Throws | D12 W13 P14 B15 S16 (3) |\n| Morale "
    "| 8 |",
    "spreadsheet": f'Name,AC,HD,HP,Att,THAC0,Saves,ML\nFen Ape,6 [13],3+1,14,"{_ATTACKS}",16,D12 W13 P14 '
    "B15 S16,8",
}
ENCOUNTER_BLOCK = """Notes for tonight.
```encounter
name: Ford
creatures:
  - Ferryman, 9, 11, -1, ally
  - 2: Eel, 5, 12, 3, hidden
  - 1d4: Leech
  - [[Heron, Old Grey], 20, 13]
  - 3:
      creature: Crab
      hp: 4
```
"""
KOBOLD = [
    {
        "name": "Eel",
        "cr": "1/4",
        "size": "Small",
        "ac": "12, 10 on land",
        "hp": 5,
        "init": 3,
        "legendary": "",
    },
    {
        "name": "Eel King",
        "cr": 17,
        "ac": 19,
        "hp": "varies",
        "init": 12,
        "lair?": "lair",
        "legendary": "legendary",
    },
]
DOCUMENTS = {
    "D&D Beyond": DND_BEYOND,
    "Pathbuilder": PATHBUILDER,
    "Foundry caster": FOUNDRY_CASTER,
    "Foundry pf2e": FOUNDRY_PF2E,
    "Foundry OSE": FOUNDRY_OSE,
    "Kobold": KOBOLD,
}
PASTES = {"pf2e": PF2E_PASTE, "encounter block": ENCOUNTER_BLOCK}
PASTES |= {f"old school, {name}": text for name, text in OLD_SCHOOL.items() if isinstance(text, str)}
