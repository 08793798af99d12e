import pytest

from tests.rosters import files, others, wyrms
from tests.rosters.files import numbers, read
from tests.rosters.reading import actions, fields, hit
from turnlog.v1 import action_pb2 as pb

FORMS = wyrms.DOCUMENTS | wyrms.PASTES


@pytest.mark.parametrize("form", FORMS)
def test_a_legendary_creature_reads_the_same_from_every_format(form):
    response = read(FORMS[form])
    (entry,) = response.entries
    sheet = entry.sheet
    assert numbers(response) == [("Slag Wyrm", 1, 102, None, "12d10+36", 17, 1)]
    assert actions(entry) == wyrms.ITS_ACTIONS
    assert fields(sheet.stats) == wyrms.ITS_STATS
    assert fields(sheet.traits) == {"size": "large", "legendary_actions": 3}
    assert (sheet.resistances, sheet.immunities, sheet.challenge_rating) == (
        wyrms.ITS_RESISTANCES,
        ["fire"],
        "7",
    )
    assert [fields(counter) for counter in sheet.counters] == [
        {"name": "Legendary resistance", "max": 2, "turns_save": True},
        {"name": "Legendary actions", "max": 3, "refresh": "REFRESH_TURN"},
    ]
    healing = {"healing": "5", "stopped_by": ["cold", "radiant"]}
    assert [fields(plan) for plan in entry.effects] == [
        {"name": "Regeneration", "recurring": healing, "secret": True}
    ]
    assert entry.portable


def test_one_paste_may_hold_stat_blocks_of_several_games():
    blocks = (
        wyrms.PASTES["2024"],
        others.OLD_SCHOOL["one line"],
        others.PF2E_PASTE,
        wyrms.PASTES["2014, from a PDF"],
    )
    together = read("\n".join(blocks)).entries
    assert list(together) == [read(block).entries[0] for block in blocks]


def test_an_object_in_an_action_is_no_creature():
    web = "Web. The target is held. The web can be cut (AC 10; hp 5;\nAC 10 again, 5 hit points).\n"
    assert len(read(wyrms.PASTES["2014"] + web).entries) == 1


def creature(*texts, **more):
    named = [dict(zip(("name", "desc"), text.split(". ", 1), strict=True)) for text in texts]
    return read({"name": "Imp", "hit_points": 9, "actions": named, **more})


MELEE = "Melee Weapon Attack: +4 to hit, reach 5 ft., one target. Hit: 5 (1d6 + 2) piercing damage"
ROLL = "Melee Attack Roll: +4, reach 5 ft. 5 (1d6 + 2) Piercing damage"
STAB = hit(4, "1d6+2[piercing]")
CON_12 = {"save": "constitution", "save_dc": 12}
MINUTE = {"duration": {"rounds": 10}}
REPEATS = "It can repeat the saving throw at the end of each of its turns."
TEXTS = {
    f"{MELEE}, or 6 (1d8 + 2) piercing damage if used with two hands, plus 2 (1d4) cold damage.": hit(
        4, "1d6+2[piercing]+1d4[cold]"),
    f"{MELEE}, or 9 (2d6 + 2) piercing damage plus 3 (1d6) cold damage while enlarged.": STAB,
    f"{ROLL}, plus 2 (1d4) Piercing damage if the attack roll had Advantage.": STAB,
    f"{ROLL}\u2014or 3 (1d4 + 1) Piercing damage if it is Bloodied\u2014plus 1 Acid damage.": hit(
        4, "1d6+2[piercing]+1[acid]"),
    "Melee or Ranged Attack Roll: \u22121, reach 5 ft. or range 20/60 ft. 1 Slashing damage.": hit(-1,
    "1[slashing]"),
    "Weapon Attack: +4 to hit, reach 5 ft. Hit: 5 (1 d6 + 2) piercing damage.": STAB,
    "Ranged Spell Attack: +6 to hit, range 60 ft. Hit: 2d6 fire damage.": hit(6, "2d6[fire]",
    tags=["magical"]),
    f"{ROLL}. If the target is a Large or smaller creature, it has the Prone condition.": STAB | {
        "effects": [{"name": "Prone"}]},
    f"{ROLL}. If the target is a Large or smaller creature and the imp moved 20+ feet, "
    "the target takes an extra "
    "3 (1d6) Piercing damage and has the Prone condition.": STAB,
    f"{MELEE}. The target is grappled (escape DC 12) if the imp has a hand free. Until this grapple ends, "
    "the "
    "target is restrained.": STAB,
    f"{MELEE}, and the target is grappled (escape DC 12). Until this grapple ends, "
    "the target is restrained and "
    "takes 3 (1d6) acid damage at the start of each of the imp's turns.": STAB | {"effects": [
        {"name": "Grappled", "recurring": {"damage": "1d6[acid]", "at_end": True}}, {"name": "Restrained"}]},
    f"{ROLL}, and the target has the Poisoned condition until the start of the imp's next "
    f"turn.": STAB | {"effects": [
        {"name": "Poisoned", "duration": {"until": "UNTIL_START_OF_TURN"}, "timed_by_source": True}]},
    f"{MELEE}, and the target must make a DC 12 Constitution saving throw, "
    "taking 7 (2d6) poison damage on a failed "
    "save, or half as much damage on a successful one. If this drops it, the target is "
    "paralyzed.": STAB | CON_12 | {
        "save_damage": "2d6[poison]", "half_on_save": True},
    f"{MELEE} and the target is knocked prone. It must succeed on a DC 12 Constitution saving throw or be "
    "poisoned "
    f"for 1 minute. {REPEATS}": STAB | CON_12 | {
        "hit_effects": [{"name": "Prone"}], "effects": [{"name": "Poisoned", "recurring": CON_12} | MINUTE]},
    f"{MELEE}. If the imp takes 30 damage, the imp must succeed on a DC 12 Constitution saving throw or "
    "fall prone.": STAB,
    "A foe must succeed on a DC 12 Constitution saving throw or be poisoned for 1 minute. "
    "Until this poison ends, "
    f"the target is paralyzed. {REPEATS}": CON_12 | {"effects": [{"name": "Paralyzed",
        "recurring": CON_12} | MINUTE]},
    "All nearby must make a DC 12 Constitution saving throw against this magic. On a failure, "
    "a target takes 9 (2d8) "
    "cold damage and is knocked prone. On a success, it takes half the damage and is not stunned.": CON_12 | {
        "damage": "2d8[cold]", "half_on_save": True, "effects": [{"name": "Prone"}], "tags": ["magical"]},
    "Constitution Saving Throw: DC 12, one creature. Failure: "
    "The target has the Blinded and Deafened conditions "
    "until the end of its next turn. Failure by 5 or More: The target has the Stunned "
    "condition.": CON_12 | {"effects": [
        {"name": name, "duration": {"until": "UNTIL_END_OF_NEXT_TURN"}} for name in ("Blinded", "Deafened")]},
    "The imp touches a friend, who regains 9 (2d8) hit points.": {"healing": "2d8"},
    "The imp gains 5 (1d10) Temporary Hit Points.": {"healing": "1d10", "temporary": True},
    "Each creature beside the imp takes 7 (2d6) fire damage.": {"damage": "2d6[fire]"},
    "If the imp is thrown, it takes 3 (1d6) bludgeoning damage.": {},
    "Melee Weapon Attack: +4 to hit, reach 5 ft. Hit: 900 (300d6) fire damage.": {},
}  # fmt: skip


@pytest.mark.parametrize("text", TEXTS)
def test_an_action_has_the_figures_that_its_text_gives_for_certain(text):
    response = creature(f"Deed. {text}")
    assert actions(response.entries[0]) == {"Deed": TEXTS[text]}
    assert response.entries[0].sheet.actions[0].text == text
    assert any("'Deed'" in remark for remark in response.remarks) == (not TEXTS[text])


def test_what_holds_only_for_some_kinds_of_creature_is_left_to_the_game_master():
    rider = (
        "If the target is a creature other than an elf, it must succeed on a DC 12 Constitution saving throw"
    )
    assert actions(creature(f"Claw. {MELEE}. {rider} or be paralyzed for 1 minute.").entries[0]) == {
        "Claw": STAB | CON_12,
        "Claw (failed save)": {"effects": [{"name": "Paralyzed"} | MINUTE]},
    }


ARMS = (
    f"Bite. {MELEE}.",
    f"Claws. {MELEE}.",
    f"Flame Sword. {MELEE}.",
    f"Longbow. {MELEE.replace('Melee', 'Ranged')}.",
)


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        (
            "It can use its Roar. It then makes three attacks: one with its bite and two with its claw.",
            "Bite Claws Claws",
        ),
        ("It makes two sword attacks or three longbow attacks.", "Sword Sword"),
        ("It makes two attacks, using Longbow or Bite in any combination.", "Longbow Longbow"),
        ("It makes one Bite attack and uses Roar, or it makes two Claws attacks.", "Bite"),
        ("It makes two ranged attacks.", "Longbow Longbow"),
        ("It makes two melee attacks, each one with a different weapon.", "Bite Claws"),
        ("It makes two attacks, only one of which can be a bite.", "Bite Claws"),
        ("It attacks twice with its claws.", "Claws Claws"),
        ("It makes as many bite attacks as it has heads.", "Bite Bite Bite"),
        ("It makes 1d4 bite attacks.", ""),
        ("It makes 21 bite attacks.", ""),
        ("It makes two tail attacks.", ""),
    ],
)
def test_a_multiattack_is_the_first_routine_of_attacks(text, parts):
    heads = [{"name": "Heads", "desc": "It has three heads."}]
    action = creature(f"Multiattack. {text}", *ARMS, special_abilities=heads).entries[0].sheet.actions[0]
    assert [name.split()[-1] for name in action.multiattack] == parts.split()


@pytest.mark.parametrize("apart", [False, True])
def test_breath_weapons_share_one_recharge(apart):
    opening = "Breath Weapons (Recharge 5-6). It uses one of the following breath weapons."
    breaths = [
        f"{name} Breath. Foes must succeed on a DC 12 Constitution saving throw." for name in ("Fog", "Ash")
    ]
    texts = (
        [opening, *breaths]
        if apart
        else ["\n- **".join([opening, *breaths]).replace("Breath. ", "Breath.** ")]
    )
    shared = CON_12 | {"recharge": 5, "counter": "Breath Weapons"}
    assert actions(creature(*texts).entries[0]) == {"Fog Breath": shared, "Ash Breath": shared}


def test_usage_leaves_the_name_and_namesakes_are_told_apart():
    legendary = [
        {"name": "bite", "desc": "It makes one bite attack."},
        {"name": "Gust", "desc": "It uses its Puff."},
    ]
    puff = "Puff (Recharge 6). Foes must succeed on a DC 12 Constitution saving throw."
    texts = (
        f"Bite (Wolf Form Only). {MELEE}.",
        "Hex (3/Day). Odd.",
        "HEX (Recharges after a Short or Long Rest). Odd.",
    )
    entry = creature(
        *texts, puff, legendary_actions=legendary, legendary_desc="It can take two legendary actions."
    ).entries[0]
    assert actions(entry) == {
        "Bite": STAB,
        "Hex": {"uses": 3},
        "HEX 2": {"counter": "HEX (rest)"},
        "Puff": CON_12 | {"recharge": 6},
        "bite (legendary)": STAB | {"legendary_cost": 1},
        "Gust": CON_12 | {"recharge": 6, "counter": "Puff", "legendary_cost": 1},
    }
    assert entry.sheet.traits["legendary_actions"] == 2


def test_a_sheet_never_gets_more_actions_than_it_may_hold():
    response = creature("Multiattack. It makes two bite attacks.", *["Hum. Odd."] * 99, ARMS[0])
    assert len(response.entries[0].sheet.actions) == 100
    assert not response.entries[0].sheet.actions[0].multiattack
    assert "after the first 100" in " ".join(response.remarks)


def test_categories_and_magic_weapons():
    magic = [{"name": "Magic Weapons", "desc": "Its weapon attacks are magical."}]
    sheet = creature(*ARMS, f"Dagger. {MELEE}.", f"Maul. {MELEE}.", special_abilities=magic).entries[0].sheet
    found = [pb.Category.Name(action.category).removeprefix("CATEGORY_") for action in sheet.actions]
    assert found == ["NATURAL", "NATURAL", "MELEE", "RANGED", "LIGHT_MELEE", "HEAVY_MELEE"]
    assert all(action.tags == ["magical"] for action in sheet.actions)


def _with_trait(text):
    return files.OPEN5E_V1 | {"special_abilities": [{"name": "Wary", "desc": text}]}


@pytest.mark.parametrize(
    ("document", "traits"),
    [
        (files.STAT_BLOCK | {"InitiativeAdvantage": True}, {"advantage": True}),
        (files.STAT_BLOCK | {"InitiativeSpecialRoll": "disadvantage"}, {"disadvantage": True}),
        ({"name": "Imp", "hp": {"average": 9}, "initiative": {"advantageMode": "adv"}}, {"advantage": True}),
        (files.actor() | {"flags": {"dnd5e": {"initiativeAdv": True}}}, {"advantage": True}),
        (_with_trait("It has advantage on initiative rolls."), {"advantage": True}),
        (_with_trait("While in fog, it has advantage on initiative rolls."), {}),
        (
            wyrms.PASTES["2014"] + "Lair Actions\nThe floor melts.",
            {"lair": True, "size": "large", "legendary_actions": 3},
        ),
    ],
)
def test_what_bears_on_initiative_becomes_a_trait(document, traits):
    assert fields(read(document).entries[0].sheet.traits) == traits


@pytest.mark.parametrize(
    ("text", "applied", "noted"),
    [
        ("fire and acid", ["fire", "acid"], ""),
        ("Cold; slashing damage", ["cold", "slashing"], ""),
        ("False", [], ""),
        ("fire 5, all 2", ["fire 5", "all 2"], ""),
        ("nonmagical piercing and slashing", ["piercing unless magical", "slashing unless magical"], ""),
        ("cold, slashing from nonmagical attacks not made with adamantine weapons",
         ["cold", "slashing unless magical or adamantine"], ""),
        ("acid; one of cold, fire, or thunder", ["acid"], "one of cold, fire, or thunder"),
        ("piercing from magic weapons", [], "piercing from magic weapons"),
        ("slashing from nonmagical attacks while in shadow", [],
            "slashing from nonmagical attacks while in shadow"),
        ("damage from spells", [], "damage from spells"),
    ],
)  # fmt: skip
def test_a_defence_is_applied_only_if_tags_can_answer_its_condition(text, applied, noted):
    response = read(files.OPEN5E_V1 | {"damage_resistances": text})
    sheet = response.entries[0].sheet
    assert (sheet.resistances, sheet.note.removeprefix("Resistances: ")) == (applied, noted)
    assert bool(response.remarks) == bool(noted)


def test_six_saves_of_zero_in_open5e_are_no_saves():
    zeros = {f"saving_throw_{name}": 0 for name in wyrms.ABILITIES}
    assert read(files.OPEN5E_DUMP | zeros).entries[0].sheet.stats["dexterity_save"] == 2


def test_a_character_of_dnd_beyond_is_worked_out():
    response = read(others.DND_BEYOND)
    (entry,) = response.entries
    # 40 + 6 levels of Constitution and of toughness; scale mail, 2 of Dexterity and a shield; Dexterity and
    # Alert.
    assert numbers(response) == [("Odile", 1, 58, 51, "", 18, 9)]
    stats = fields(entry.sheet.stats)
    assert [stats[key] for key in ("dexterity_save", "wisdom_save", "charisma_save", "level")] == [7, 2, 4, 6]
    assert (fields(entry.sheet.traits), entry.sheet.resistances, entry.temp_hp) == (
        {"alert": True},
        ["poison"],
        3,
    )
    assert actions(entry) == {
        "Rapier, +1": hit(8, "1d8+5[piercing]", tags=["magical"]),
        "Multiattack": {"multiattack": ["Rapier, +1"] * 2},
    }
    assert entry.sheet.player_character


def test_a_character_of_foundry_brings_weapons_and_spells():
    (entry,) = read(others.FOUNDRY_CASTER).entries
    assert actions(entry) == {
        "Cinder": {"damage": "2d8[radiant]", "save": "dexterity", "save_dc": 14},
        "Mend": {"healing": "2d8+3", "counter": "Level 1 slots"},
        "Dagger": hit(6, "1d4+3[piercing]", tags=["magical"]),
    }
    assert (entry.sheet.counters[0].max, entry.spent, entry.sheet.traits["advantage"]) == (
        4,
        {"Level 1 slots": 3},
        True,
    )
    assert "Glow" in entry.sheet.note
