"""One invented legendary creature in every format of the fifth edition, and what it must be read as."""

import json
from textwrap import fill

from tests.rosters.reading import hit

ABILITIES = ("strength", "dexterity", "constitution", "intelligence", "wisdom", "charisma")
SCORES = (20, 12, 17, 8, 13, 15)
WEAPONS = "bludgeoning, piercing, and slashing from nonmagical attacks that aren't silvered"
TRAITS = {
    "Legendary Resistance (2/Day)": "Twice a day the wyrm turns a failed save into a success.",
    "Magic Resistance": "The wyrm shrugs off spells.",
    "Regeneration": "The wyrm regains 5 hit points at the start of its turn. If the wyrm takes cold or "
    "radiant "
    "damage, this trait doesn't work on its next turn.",
}
ACTIONS = {
    "Multiattack": "The wyrm makes three attacks: one with its bite and two with its claws.",
    "Bite": "Melee Weapon Attack: +8 to hit, reach 10 ft., one target. Hit: 16 (2d10 + 5) piercing damage "
    "plus "
    "3 (1d6) fire damage.",
    "Claw": "Melee Weapon Attack: +8 to hit, reach 5 ft., one target. Hit: 12 (2d6 + 5) slashing damage.",
    "Slag Breath (Recharge 5-6)": "Each creature in a 30-foot cone must make a DC 14 Dexterity saving throw, "
    "taking 28 (8d6) fire damage on a failed save, or half as much damage on a successful one.",
}
ACTIONS_2024 = {
    "Multiattack": "The wyrm makes one Bite attack and two Claw attacks.",
    "Bite": "Melee Attack Roll: +8, reach 10 ft. Hit: 16 (2d10 + 5) Piercing damage plus 3 (1d6) Fire "
    "damage.",
    "Claw": "Melee Attack Roll: +8, reach 5 ft. Hit: 12 (2d6 + 5) Slashing damage.",
    "Slag Breath (Recharge 5\u20136)": "Dexterity Saving Throw: DC 14, each creature in a 30-foot Cone. "
    "Failure: 28 (8d6) Fire damage. Success: Half damage.",
}
LEGENDARY = {"Swipe (Costs 2 Actions)": "The wyrm makes one claw attack."}

CLAW = hit(8, "2d6+5[slashing]")
ITS_ACTIONS = {
    "Multiattack": {"multiattack": ["Bite", "Claw", "Claw"]},
    "Bite": hit(8, "2d10+5[piercing]+1d6[fire]"),
    "Claw": CLAW,
    "Slag Breath": {
        "damage": "8d6[fire]",
        "save": "dexterity",
        "save_dc": 14,
        "half_on_save": True,
        "recharge": 5,
    },
    "Swipe": CLAW | {"legendary_cost": 2},
}
ITS_STATS = {
    **{f"{name}_save": save for name, save in zip(ABILITIES, (5, 4, 3, -1, 4, 2), strict=True)},
    "ascending_armor_class": 17,
    "condition_immunities": ["frightened", "poisoned"],
    "magic_resistance": True,
}
ITS_RESISTANCES = ["cold"] + [
    f"{kind} unless magical or silvered" for kind in ("bludgeoning", "piercing", "slashing")
]


def listed(features, name="name", text="desc"):
    return [{name: title, text: words} for title, words in features.items()]


def _open5e_action(title, text, kind="ACTION"):
    # The listed attack is wrong, as it is in Open5e's own data.
    wrong = [{"to_hit_mod": 8, "damage_type": {"name": "Thunder"}}]
    return {"name": title.partition(" (")[0], "desc": text, "action_type": kind, "attacks": wrong}


_BASE = {"name": "Slag Wyrm", "hit_points": 102, "size": "Large", "challenge_rating": 7}
_DEFENCES = {"damage_immunities": "fire", "condition_immunities": "frightened, poisoned"}
_V2_ACTIONS = [_open5e_action(*action) for action in ACTIONS.items()]
_V2_ACTIONS[3] |= {"uses_type": "RECHARGE_ON_ROLL", "uses_param": 5}
_V2_ACTIONS += [
    _open5e_action(*one, "LEGENDARY_ACTION") | {"legendary_action_cost": 2} for one in LEGENDARY.items()
]
_V2 = _BASE | _DEFENCES | {
    "armor_class": 17, "hit_dice": "12d10+36", "challenge_rating": "7.000",
    "damage_resistances": ["cold", "bludgeoning"], "damage_resistances_display": f"cold; {WEAPONS}",
    **{f"ability_score_{name}": score for name, score in zip(ABILITIES, SCORES, strict=True)},
    "saving_throw_dexterity": 4, "saving_throw_wisdom": 4,
}  # fmt: skip
_STATBLOCK = _DEFENCES | {
    "name": "Slag Wyrm", "size": "Large", "ac": "17 (natural armor)", "hp": 102, "hit_dice": "12d10 + 36",
    "cr": 7,
    "stats": SCORES, "saves": [{"dexterity": 4}, {"wisdom": 4}], "damage_resistances": f"cold; {WEAPONS}",
    "traits": listed(TRAITS), "actions": listed(ACTIONS), "legendary_actions": listed(LEGENDARY),
}  # fmt: skip


def _foundry(items):
    abilities = {name[:3]: {"value": score} for name, score in zip(ABILITIES, SCORES, strict=True)}
    abilities["dex"]["proficient"] = abilities["wis"]["proficient"] = 1
    physical = ["bludgeoning", "piercing", "slashing"]
    system = {
        "abilities": abilities,
        "attributes": {"hp": {"value": 102, "max": 102, "formula": "12d10 + 36"}, "ac": {"calc": "flat",
        "flat": 17}},
        "details": {"cr": 7},
        "resources": {"legact": {"max": 3}, "legres": {"max": 2, "value": 2}},
        "traits": {"size": "lg", "dr": {"value": ["cold", *physical], "bypasses": ["mgc", "sil"]},
                   "di": {"value": ["fire"]}, "ci": {"value": ["frightened", "poisoned"]}},
    }  # fmt: skip
    traits = [item(name.partition(" (")[0], text) for name, text in TRAITS.items()]
    return {"name": "Slag Wyrm", "type": "npc", "system": system, "items": traits + items}


def item(name, text, kind="feat", **system):
    return {
        "_id": name,
        "name": name,
        "type": kind,
        "system": {"description": {"value": f"<p>{text}</p>"}, **system},
    }


def part(number, sides, damage_type, **more):
    return {"number": number, "denomination": sides, "types": [damage_type], **more}


def activity(kind, activation="action", cost=1, **more):
    return {"one": {"type": kind, "activation": {"type": activation, "value": cost}, **more}}


def _natural(name, base, *parts):
    attack = activity("attack", damage={"includeBase": True, "parts": parts})
    text = "[[/attack extended]]. [[/damage average extended]]."
    return item(name, text, "weapon", type={"value": "natural"}, damage={"base": base}, activities=attack)


_ACTION = {"type": "action", "cost": 1}
_FOUNDRY_3 = [
    item("Multiattack", ACTIONS["Multiattack"], activation=_ACTION),
    item("Bite", "It bites.", "weapon", activation=_ACTION, actionType="mwak", ability="str",
         damage={"parts": [["2d10 + @mod", "piercing"], ["1d6", "fire"]]}),
    item("Claw", ACTIONS["Claw"], "weapon", activation=_ACTION, actionType="mwak",
         damage={"parts": [["2d6 + @mod", "slashing"]]}),
    item("Slag Breath", ACTIONS["Slag Breath (Recharge 5-6)"], activation=_ACTION, actionType="save",
         recharge={"value": 5}, save={"ability": "dex", "scaling": "con"}, damage={"parts": [["8d6",
             "fire"]]}),
    item("Swipe", "The wyrm makes one claw attack.", activation={"type": "legendary", "cost": 2}),
]  # fmt: skip
_FOUNDRY_5 = [
    item("Multiattack", "The [[lookup @name lowercase]]{monster} makes one [[/item .Bite]] attack and two "
         "[[/item Claw]] attacks.", activities=activity("utility")),
    _natural("Bite", part(2, 10, "piercing"), part(1, 6, "fire")),
    _natural("Claw", part(2, 6, "slashing")),
    item("Slag Breath", "<em>Dexterity Saving Throw:</em> DC [[lookup @save.dc.value activity=one]], a "
    "cone.</p>"
         "<p><em>Failure:</em> [[/damage average]] damage.</p><p><em>Success:</em> Half damage.",
         uses={"max": "1", "recovery": [{"period": "recharge", "formula": "5"}]},
         activities=activity("save", save={"ability": ["dex"], "dc": {"calculation": "con"}},
                             damage={"onSave": "half", "parts": [part(8, 6, "fire")]})),
    item("Swipe", "It makes one [[/item Claw]] attack.", activities=activity("utility", "legendary", 2)),
]  # fmt: skip
_TAGGED = {
    "Multiattack": ACTIONS["Multiattack"],
    "Bite": "{@atk mw} {@hit 8} to hit, reach 10 ft., one target. {@h}16 ({@damage 2d10 + 5}) piercing "
    "damage plus "
    "3 ({@damage 1d6}) fire damage.",
    "Claw": "{@atkr m} {@hit 8}, reach 5 ft. {@h}12 ({@damage 2d6 + 5}) Slashing damage.",
    "Slag Breath {@recharge 5}": "{@actSave dex} {@dc 14}, each creature in a "
    "{@variantrule Cone [Area]|XPHB|Cone}. "
    "{@actSaveFail} 28 ({@damage 8d6}) Fire damage. {@actSaveSuccess} Half damage.",
}


def _row(kind, fields):
    return {"model": f"api_v2.creature{kind}", "pk": kind, "fields": fields | {"parent": "w"}}


def _entries(features):
    return [{"name": title, "entries": [text]} for title, text in features.items()]


DOCUMENTS = {
    "5e-database": _BASE | dict(zip(ABILITIES, SCORES, strict=True)) | {
        "index": "slag-wyrm", "armor_class": [{"value": 17}], "hit_points_roll": "12d10+36",
        "proficiencies": [{"value": 4, "proficiency": {"index": f"saving-throw-{key}"}} for key in ("dex",
        "wis")],
        "damage_resistances": ["cold", WEAPONS], "damage_immunities": ["fire"],
        "condition_immunities": [{"name": "Frightened"}, {"name": "Poisoned"}],
        "special_abilities": listed(TRAITS), "legendary_actions": listed(LEGENDARY),
        "actions": [*listed(ACTIONS)[:3], listed(ACTIONS)[3] | {"name": "Slag Breath",
        "usage": {"min_value": 5}}],
    },
    "Open5e v1": _BASE | _DEFENCES | dict(zip(ABILITIES, SCORES, strict=True)) | {
        "armor_class": 17, "hit_dice": "12d10+36", "dexterity_save": 4, "wisdom_save": 4,
        "damage_resistances": f"cold; {WEAPONS}", "special_abilities": listed(TRAITS),
        "actions": listed(ACTIONS),
        "legendary_actions": listed(LEGENDARY),
    },
    "Open5e v2": _V2 | {"traits": listed(TRAITS), "actions": _V2_ACTIONS},
    "Open5e dump": [
        {"model": "api_v2.creature", "pk": "w", "fields": _V2},
        *(_row("action", one) for one in _V2_ACTIONS),
        *(_row("trait", one) for one in listed(TRAITS)),
    ],
    "Improved Initiative": {
        "Name": "Slag Wyrm", "Type": "Large dragon", "HP": {"Value": 102, "Notes": "(12d10+36)"},
        "AC": {"Value": 17}, "Challenge": "7",
        "Abilities": {name[:3].title(): score for name, score in zip(ABILITIES, SCORES, strict=True)},
        "Saves": [{"Name": "Dex", "Modifier": 4}, {"Name": "Wis", "Modifier": 4}],
        "DamageResistances": ["cold", *WEAPONS.split(", ")], "DamageImmunities": ["fire"],
        "ConditionImmunities": ["frightened", "poisoned"], "Traits": listed(TRAITS, "Name", "Content"),
        "Actions": listed(ACTIONS, "Name", "Content"), "LegendaryActions": listed(LEGENDARY, "Name",
        "Content"),
    },
    "5etools": {"monster": [{
        "name": "Slag Wyrm", "size": ["L"], "ac": [{"ac": 17}, {"ac": 19, "condition": "curled up"}],
        "hp": {"average": 102, "formula": "12d10 + 36"}, "cr": {"cr": "7", "lair": "8"},
        **{name[:3]: score for name, score in zip(ABILITIES, SCORES, strict=True)},
        "save": {"dex": "+4", "wis": "+4"}, "immune": ["fire"], "conditionImmune": ["frightened", "poisoned"],
        "resist": ["cold", {"resist": ["bludgeoning", "piercing", "slashing"], "cond": True,
                            "note": "from nonmagical attacks that aren't silvered"}],
        "trait": _entries(TRAITS), "action": _entries(_TAGGED), "legendary": _entries(LEGENDARY),
    }]},
    "Foundry 3": _foundry(_FOUNDRY_3),
    "Foundry 5": _foundry(_FOUNDRY_5),
    "Fantasy Statblocks": _STATBLOCK,
}  # fmt: skip


def _paragraphs(features, mark=""):
    return "".join(f"{mark}{title}.{mark} {text}\n" for title, text in features.items())


def _block(header, actions, mark="", heading=""):
    return (
        f"{header}\n{_paragraphs(TRAITS, mark)}{heading}Actions\n{_paragraphs(actions, mark)}"
        f"{heading}Legendary Actions\nThe wyrm can take 3 legendary actions.\n{_paragraphs(LEGENDARY, mark)}"
    )


_NAMES, _VALUES = ["STR", "DEX", "CON", "INT", "WIS", "CHA"], [f"{s} ({(s - 10) // 2:+})" for s in SCORES]
_LINES = {
    "Armor Class": "17 (natural armor)", "Hit Points": "102 (12d10 + 36)", "Speed": "30 ft., fly 60 ft.",
    "": "{scores}", "Saving Throws": "Dex +4, Wis +4", "Damage Resistances": f"cold; {WEAPONS}",
    "Damage Immunities": "fire", "Condition Immunities": "frightened, poisoned",
    "Senses": "darkvision 60 ft., passive Perception 11", "Challenge": "7 (2,900 XP) Proficiency Bonus +3",
}  # fmt: skip


def _header(scores, line="{} {}", title="Slag Wyrm\nLarge dragon, neutral evil"):
    lines = (line.format(label, value) if label else scores for label, value in _LINES.items())
    return "\n".join((title, *lines))


_PLAIN = _block(_header(" ".join(_NAMES) + "\n" + " ".join(_VALUES)), ACTIONS)
_TABLE = f"|{'|'.join(_NAMES)}|\n|{':-:|' * 6}\n|{'|'.join(_VALUES)}|"
_MARKDOWN = _block(
    _header(_TABLE, "- **{}** {}", "## Slag Wyrm\n*Large dragon, neutral evil*\n___"), ACTIONS, "***", "### "
)
_2024 = f"""Slag Wyrm
Large Dragon, Neutral Evil
AC 17 Initiative +1 (11)
HP 102 (12d10 + 36)
Speed 30 ft., Fly 60 ft.
MOD SAVE MOD SAVE MOD SAVE
Str 20 +5 +5 Dex 12 +1 +4 Con17 +3 +3
I nt 8 \u22121 \u22121 Wis 13 +1 +4 Cha 15 +2 +2
Resistances Cold; {WEAPONS}
Immunities Fire; Frightened, Poisoned
CR 7 (XP 2,900; PB +3)
Traits"""


def _as_in_a_pdf(text):
    narrow = "\n".join(fill(line, 48) for line in text.splitlines())
    return (
        narrow.replace("Slag Wyrm", "SLAG WYRM")
        .replace("piercing damage", "pierc-\ning damage")
        .replace("fi", "\ufb01")
    )


PASTES = {
    "2014": _PLAIN,
    "2014, from a web page": _block(_header("\n".join(f"{n}\n{v}" for n, v in zip(_NAMES, _VALUES,
    strict=True))), ACTIONS)
    .replace("\n", "\r\n\r\n").replace(" ft.", "\u00a0ft."),
    "2014, values under labels": _block(_header("\n".join(_NAMES + _VALUES), "{}\n{}"), ACTIONS),
    "2014, from a PDF": _as_in_a_pdf(_PLAIN),
    "2014, Markdown": f"# Monsters\n\nSome words on the lair.\n\n{_MARKDOWN}\n## Treasure\nGold. Lots of it.",
    "2014, Markdown in a quote": "".join(f"> {line}\n" for line in _MARKDOWN.splitlines()),
    "2014, Homebrewery": "{{monster,frame\n" + _MARKDOWN.replace("- **", "**").replace("s** ",
    "s** :: ") + "}}",
    "2024": _block(_2024, ACTIONS_2024),
    "2024, from a PDF": _as_in_a_pdf(_block(_2024, ACTIONS_2024)),
    "2024, from a web page": _block(_2024.replace(" +", "\t+").replace("Initiative", "\nInitiative"),
    ACTIONS_2024),
    "2024, without line breaks": _block(_2024, ACTIONS_2024).replace("\n", " "),
    "fenced JSON": f"Here it is:\n```json\n{json.dumps(DOCUMENTS['Open5e v1'], indent=1)}\n```\nEnjoy.",
    "Obsidian": "```statblock\n" + "".join(f"{key}: {json.dumps(value)}\n" for key,
    value in _STATBLOCK.items()) + "```",
}  # fmt: skip
