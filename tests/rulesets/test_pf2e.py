"""The rules of Pathfinder's Player Core, with its errata of 2026, that the `pf2e` ruleset applies."""

import re

import pytest

from tests.rulesets.duel import ADA, Duel

STRIKE = {"name": "Strike", "attack_bonus": 10, "damage": "1d8+4[slashing]"}
BLAST = {"name": "Blast", "save": "reflex", "save_dc": 20, "damage": "7[fire]", "half_on_save": True}
ORC = {"armor_class": 18, "stats": {"reflex": 8}}


def pf2e(**sheets):
    return Duel("pf2e", system="pf2e", **{"Orc": ORC} | sheets)


@pytest.mark.parametrize(
    ("armor_class", "face", "outcome"),
    [
        (18, 18, "critical hit"),
        (18, 17, "hit"),
        (18, 8, "hit"),
        (18, 7, "miss"),
        (22, 3, "miss"),
        (22, 2, "critical miss"),
        (30, 20, "critical hit"),
        (31, 20, "hit"),
        (40, 20, "miss"),
        (1, 1, "hit"),
        (11, 1, "miss"),
        (12, 1, "critical miss"),
    ],
)
def test_ten_over_or_under_is_critical_and_a_natural_20_or_1_moves_one_step(armor_class, face, outcome):
    duel = pf2e(Orc={"armor_class": armor_class})
    assert duel.use(STRIKE, "Orc", faces=[face, 3]) == [outcome]
    assert 50 - duel.hp("Orc") == {"hit": 7, "critical hit": 14}.get(outcome, 0)


@pytest.mark.parametrize(
    ("face", "outcome", "damage"),
    [(20, "critical success", 0), (12, "success", 3), (11, "failure", 7), (2, "critical failure", 14)],
)
def test_a_basic_save_gives_none_half_full_or_double(face, outcome, damage):
    duel = pf2e()
    assert (duel.use(BLAST, "Orc", faces=[face]), duel.hp("Orc")) == ([outcome], 50 - damage)


@pytest.mark.parametrize(("rolled", "half"), [("1", 1), ("1[fire]+1[cold]", 1), ("3[fire]+3[cold]", 3)])
def test_half_is_of_the_total_and_half_of_1_is_1(rolled, half):
    duel = pf2e()
    duel.use(BLAST | {"damage": rolled}, "Orc", faces=[12])
    assert duel.hp("Orc") == 50 - half


@pytest.mark.parametrize(
    ("tags", "bonuses"), [([], ["+10", "+5", "", ""]), (["agile"], ["+10", "+6", "+2", "+2"])]
)
def test_further_attacks_in_a_turn_take_a_penalty(tags, bonuses):
    duel, strike = pf2e(), STRIKE | {"tags": tags}
    for bonus in bonuses:
        assert duel.dice_of(strike, "Orc") == f"1d20{bonus}"
        duel.use(strike, "Orc", faces=[2])
    duel.to_next_turn_of("Ada")
    assert duel.dice_of(strike, "Orc") == "1d20+10"


def test_the_penalty_grows_within_one_command_and_spares_a_reaction():
    duel = pf2e()
    assert duel.use(STRIKE | {"damage": "1"}, "Orc", "Orc", faces=[9, 9]) == ["hit", "miss"]
    assert duel.use(STRIKE | {"damage": "1"}, "Orc", faces=[9], reaction=True) == ["hit"]


def test_a_damage_roll_deals_at_least_1():
    duel = pf2e()
    assert (duel.hurt("Orc", "1d4-3", faces=[1]), duel.hurt("Orc", 0)) == (1, 0)
    duel.use(STRIKE | {"damage": "1d4-3"}, "Orc", faces=[18, 1])
    assert duel.hp("Orc") == 47


@pytest.mark.parametrize(
    ("defences", "dealt", "tags", "taken"),
    [
        ({"resistances": ["fire 5"]}, "20[fire]", [], 15),
        ({"resistances": ["fire 5"]}, "3[fire]+4[cold]", [], 4),
        ({"vulnerabilities": ["cold 10"]}, "10[cold]", [], 20),
        ({"immunities": ["fire"], "vulnerabilities": ["fire 5"]}, "9[fire]", [], 0),
        ({"vulnerabilities": ["fire 5"], "resistances": ["all 6"]}, "2[fire]", [], 1),
        ({"resistances": ["fire 5", "all 3"]}, "9[fire]", [], 4),
        ({"resistances": ["fire 5", "all 6"]}, "9[fire]+4[cold]", [], 4),
        ({"resistances": ["all 5"]}, "4[fire]+7[slashing]", [], 6),
        ({"resistances": ["physical 5 except silver"]}, "7[bleed]", [], 2),
        ({"resistances": ["physical 5 except silver"]}, "7[slashing]", ["silver"], 7),
        ({"vulnerabilities": ["cold iron 5; fire 2; slashing 1"]}, "7[slashing]+3[fire]", ["Cold Iron"], 18),
        ({"vulnerabilities": ["silver 5"]}, "7[slashing]", ["silvered"], 12),
        ({"vulnerabilities": ["silver 5"]}, "7[slashing]", [], 7),
        ({"resistances": ["piercing 6"]}, "4[piercing]+5[precision]", [], 3),
        ({"immunities": ["precision"]}, "4[piercing]+5[precision]", [], 4),
        ({"immunities": ["piercing"]}, "4[piercing]+5[precision]", [], 0),
    ],
)
def test_immunity_comes_first_then_each_weakness_and_each_resistance_once(defences, dealt, tags, taken):
    assert pf2e(Orc=defences).hurt("Orc", dealt, tags=tags) == taken


def test_a_weakness_is_added_after_doubling_and_one_with_no_number_is_remarked_on():
    duel = pf2e(Orc=ORC | {"vulnerabilities": ["slashing 5"]})
    duel.use(STRIKE, "Orc", faces=[18, 3])
    assert duel.hp("Orc") == 50 - 19
    duel.add("Imp", resistances=["fire"])
    assert "Imp: fire does nothing until it has a number, such as fire 5." in duel.said()


def test_persistent_damage_comes_as_the_turn_ends_and_a_flat_15_ends_it():
    duel = (
        pf2e().give("Persistent damage", "Orc", recurring={"damage": "1d6[fire]"}).give("Sickened 3", "Orc")
    )
    duel.do("end_turn")
    assert duel.hp("Orc") == 50
    duel.load(4, 14).to_next_turn_of("Orc")
    assert (duel.hp("Orc"), len(duel.borne("Orc"))) == (46, 2)
    duel.load(2, 15).do("end_turn")
    assert (duel.hp("Orc"), duel.borne("Orc")) == (44, ["Sickened 3"])


def test_one_action_leaves_persistent_damage_of_two_types_and_renews_each():
    effects = [
        {"name": "Persistent damage", "recurring": {"damage": dice}} for dice in ("1[fire]", "2[bleed]")
    ]
    duel = pf2e()
    for _ in range(2):
        duel.use({"effects": effects}, "Orc")
        assert [effect.recurring.damage for effect in duel.fight.effects.values()] == ["1[fire]", "2[bleed]"]


def test_frightened_drops_by_1_as_the_turn_ends_and_the_worst_counts():
    duel = pf2e()
    for name in ("Frightened 2", "Frightened"):
        duel.use({"effects": [{"name": name}]}, "Ada")
    assert duel.dice_of(STRIKE, "Orc") == "1d20+8"
    duel.to_next_turn_of("Ada")
    assert duel.borne("Ada") == ["Frightened 1"]
    duel.do("end_turn")
    assert duel.borne("Ada") == []


@pytest.mark.parametrize(
    ("conditions", "armor_class", "reflex"),
    [
        (["Off-guard"], 16, "+8"),
        (["Prone", "Grabbed"], 16, "+8"),
        (["Frightened 1", "Clumsy 2"], 16, "+6"),
        (["Sickened 1", "Off guard"], 15, "+7"),
        (["Unconscious"], 12, "+4"),
        (["Drained 2", "Stupefied 2"], 18, "+8"),
    ],
)
def test_penalties_of_one_kind_do_not_add_up(conditions, armor_class, reflex):
    duel = pf2e()
    for condition in conditions:
        duel.give(condition, "Orc")
    assert duel.dice_of(BLAST, "Orc") == f"1d20{reflex}"
    duel.use(STRIKE | {"damage": ""}, "Orc", faces=[2])
    assert re.search(rf"\(12 against {armor_class}[,)]", duel.said()[-1])


def test_a_frightened_casters_dc_is_lower():
    assert pf2e().give("Frightened 2", "Ada").use(BLAST, "Orc", faces=[10]) == ["success"]


def felled(*conditions, critical=False):
    duel = pf2e(Ada={"max_hp": 20})
    duel.do("end_turn")
    for condition in conditions:
        duel.give(condition, "Ada")
    duel.hurt("Ada", 20, critical=critical)
    return duel


@pytest.mark.parametrize(
    ("conditions", "critical", "life"),
    [
        ([], False, ("", {"dying": 1})),
        ([], True, ("", {"dying": 2})),
        (["Wounded 1"], True, ("", {"dying": 3})),
        (["Wounded 2"], True, ("dead", {"dying": 4})),
        (["Doomed 2"], True, ("dead", {"dying": 2})),
    ],
)
def test_at_0_a_character_is_dying(conditions, critical, life):
    assert felled(*conditions, critical=critical).life("Ada") == life


@pytest.mark.parametrize(
    ("face", "life"),
    [
        (20, ("stable", {"wounded": 1})),
        (12, ("", {"dying": 1})),
        (11, ("", {"dying": 3})),
        (3, ("", {"dying": 3})),
        (2, ("dead", {"dying": 4})),
    ],
)
def test_the_recovery_check_is_flat_against_10_plus_dying(face, life):
    duel = felled("Sickened 2", critical=True)
    duel.to_next_turn_of("Ada")
    assert duel.asked(ADA) == [("Ada: roll a recovery check, DC 12", "1d20")]
    duel.roll("Ada", face, by=ADA)
    assert duel.life("Ada") == life


def test_damage_worsens_dying_and_each_recovery_leaves_a_wound():
    duel = felled()
    duel.hurt("Ada", 1)
    assert duel.life("Ada") == ("", {"dying": 2})
    duel.heal("Ada", 1)
    duel.hurt("Ada", 1)
    assert duel.life("Ada") == ("", {"wounded": 1, "dying": 2})
    duel.do("stabilize", target_id="Ada")
    duel.heal("Ada", 1)
    assert duel.life("Ada") == ("", {"wounded": 2})


@pytest.mark.parametrize(("damage", "life"), [(39, ""), (40, "dead")])
def test_double_the_maximum_in_one_blow_kills(damage, life):
    duel = pf2e(Ada={"max_hp": 20})
    duel.hurt("Ada", damage)
    assert duel.life("Ada")[0] == life


def test_whoever_falls_before_their_turn_has_a_full_round_before_the_first_check():
    duel = pf2e(Bo={})
    duel.give("Persistent damage", "Bo", recurring={"damage": "1"}).do("end_turn")
    duel.hurt("Bo", 50)
    duel.to_next_turn_of("Bo")
    assert (duel.fight.round, duel.life("Bo")) == (2, ("", {"dying": 1}))


def test_the_log_explains_what_changed_the_dice_and_the_number_to_reach():
    duel = pf2e().give("Frightened 1", "Ada").give("Prone", "Ada").give("Clumsy 2", "Orc")
    duel.use(STRIKE | {"damage": ""}, "Orc", faces=[2])
    assert duel.said()[1:] == [
        "Ada rolls 1d20+7 (Frightened -1, Prone -2) for Strike: [2] = 9 (entered by hand).",
        "Ada misses Orc (9 against 16, Clumsy -2).",
    ]
