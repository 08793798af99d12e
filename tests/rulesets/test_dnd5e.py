"""The rules of the SRD 5.1 and 5.2 that the `dnd5e` ruleset applies."""

import pytest

from tests.encounter.fights import refused
from tests.rulesets.duel import ADA, FIREBALL, SWORD, Duel
from turnlog_service.testing.play import Play

IN_2024 = {"rules": "2024"}
ORC = {"armor_class": 15, "stats": {"dexterity_save": 2, "strength_save": 0, "wisdom_save": 0}}
SHOVE = {"name": "Shove", "save": "strength", "save_dc": 10}
CHARM = {"name": "Charm", "save": "wisdom", "save_dc": 10}
HELPLESS = ("Paralyzed", "Petrified", "Stunned", "Unconscious")


@pytest.mark.parametrize(
    ("armor_class", "faces", "outcome", "damage"),
    [
        (15, [9, 4], "miss", 0),
        (15, [10, 4], "hit", 7),
        (30, [19, 4], "miss", 0),
        (30, [20, 4, 6], "critical hit", 13),
        (2, [1, 4], "miss", 0),
        (2, [2, 4], "hit", 7),
    ],
)
def test_an_attack_hits_at_the_armour_class_and_a_20_doubles_only_the_dice(
    armor_class, faces, outcome, damage
):
    duel = Duel(Orc={"armor_class": armor_class})
    assert (duel.use(SWORD, "Orc", faces=faces), duel.hp("Orc")) == ([outcome], 50 - damage)


def test_a_critical_hit_doubles_the_dice_of_every_part():
    duel, bite = Duel(Orc=ORC), SWORD | {"damage": "1d10+8[piercing]+1d6[fire]"}
    duel.use(bite, "Orc", faces=[20, 1, 2, 3, 4])
    assert duel.said()[-1] == "Orc takes 18 damage (11 piercing, 7 fire) from Ada (32/50 hp, hurt)."


def test_advantage_and_disadvantage_cancel_however_many_there_are():
    duel = Duel(Orc=ORC)
    assert duel.dice_of(SWORD, "Orc", advantage=True) == "2d20kh1+5"
    assert duel.dice_of(SWORD, "Orc", disadvantage=True, modifier=-2) == "2d20kl1+3"
    duel.give("Invisible", "Ada").give("Blinded", "Orc")
    assert duel.dice_of(SWORD, "Orc", advantage=True, disadvantage=True) == "1d20+5"


def test_only_the_die_that_counts_is_a_natural_20_or_1():
    duel = Duel(Orc=ORC)
    assert duel.use(SWORD, "Orc", faces=[20, 3], circumstances={"disadvantage": True}) == ["miss"]
    assert duel.use(SWORD, "Orc", faces=[1, 12, 4], circumstances={"advantage": True}) == ["hit"]


def test_a_save_succeeds_at_the_dc_and_takes_half_of_one_roll_rounded_down():
    duel = Duel(Orc=ORC, Imp=ORC).load(3, 4, 13, 12)
    assert duel.use(FIREBALL, "Orc", "Imp") == ["success", "failure"]
    assert (duel.hp("Orc"), duel.hp("Imp")) == (47, 43)


def test_a_save_has_no_natural_20_or_1():
    duel = Duel(Orc=ORC)
    assert duel.use(CHARM | {"save_dc": 21}, "Orc", faces=[20]) == ["failure"]
    assert duel.use(CHARM | {"save_dc": 1}, "Orc", faces=[1]) == ["success"]


def test_half_of_several_types_is_half_of_their_total():
    duel = Duel(Orc=ORC)
    duel.use(FIREBALL | {"damage": "7[fire]+7[radiant]"}, "Orc", faces=[20])
    assert duel.hp("Orc") == 43


def test_magic_resistance_gives_advantage_against_spells_alone():
    duel = Duel(Orc={"stats": {"wisdom_save": 1, "magic_resistance": True}})
    assert duel.dice_of(CHARM | {"category": "CATEGORY_SPELL"}, "Orc") == "2d20kh1+1"
    assert duel.dice_of(CHARM, "Orc") == "1d20+1"


@pytest.mark.parametrize(
    ("defences", "taken"),
    [
        ({"immunities": ["fire"], "vulnerabilities": ["fire"]}, 5),
        ({"resistances": ["fire"]}, 5 + 3),
        ({"resistances": ["fire", "all"]}, 2 + 3),
        ({"vulnerabilities": ["fire"]}, 5 + 14),
        ({"resistances": ["fire"], "vulnerabilities": ["fire"]}, 5 + 6),
        ({"resistances": ["slashing; fire"]}, 2 + 3),
    ],
)
def test_each_type_meets_immunity_then_resistance_once_then_vulnerability(defences, taken):
    assert Duel(Orc=defences).hurt("Orc", "1d8 [slashing] + 2d6 [fire]", faces=[5, 3, 4]) == taken


@pytest.mark.parametrize(
    ("written", "tags", "taken"),
    [
        ("slashing from nonmagical attacks", [], 5),
        ("slashing from nonmagical attacks", ["Magic"], 10),
        ("piercing and slashing from nonmagical attacks that aren't silvered", ["silver"], 10),
        ("piercing and slashing from nonmagical attacks that aren't silvered", ["adamantine"], 5),
        ("slashing unless adamantine", ["adamantine"], 10),
    ],
)
def test_an_actions_tags_answer_a_defences_condition(written, tags, taken):
    duel = Duel(Orc={"resistances": [written]})
    duel.use({"damage": "10[slashing]", "tags": tags}, "Orc")
    assert duel.hp("Orc") == 50 - taken


@pytest.mark.parametrize("condition", ["Incapacitated", *HELPLESS])
def test_the_incapacitated_cannot_act_and_lose_concentration(condition):
    duel = Duel().give("Bless", "Ada", source_id="Orc", concentration=True).give(condition, "Orc")
    assert duel.borne("Ada") == []
    duel.do("end_turn")
    for reaction in (False, True):
        with refused("ACTION_NOT_ALLOWED", "no state to act"):
            duel.use(SWORD, "Ada", actor_ids=["Orc"], reaction=reaction)


@pytest.mark.parametrize(
    ("condition", "attacking", "attacked"),
    [
        ("Blinded", "2d20kl1", "2d20kh1"),
        ("Invisible", "2d20kh1", "2d20kl1"),
        ("Poisoned", "2d20kl1", "1d20"),
        ("Restrained", "2d20kl1", "2d20kh1"),
        ("Prone", "2d20kl1", "1d20"),
        ("Frightened", "1d20", "1d20"),
        ("Charmed", "1d20", "1d20"),
        ("Exhaustion 2", "1d20", "1d20"),
        ("Exhaustion 3", "2d20kl1", "1d20"),
    ],
)
def test_conditions_give_advantage_and_disadvantage(condition, attacking, attacked):
    assert Duel().give(condition, "Ada").dice_of(SWORD, "Orc") == f"{attacking}+5"
    assert Duel().give(condition, "Orc").dice_of(SWORD, "Orc") == f"{attacked}+5"


def test_what_depends_on_range_or_sight_waits_to_be_told():
    prone = Duel().give("Prone", "Orc")
    assert prone.dice_of(SWORD, "Orc", close=True) == "2d20kh1+5"
    assert prone.dice_of(SWORD, "Orc", far=True) == "2d20kl1+5"
    assert Duel().give("Frightened", "Ada").dice_of(SWORD, "Orc", fear_in_sight=True) == "2d20kl1+5"


@pytest.mark.parametrize("condition", HELPLESS)
def test_the_helpless_are_easy_to_hit_and_fail_strength_and_dexterity_saves(condition):
    duel = Duel(Orc=ORC).give(condition, "Orc")
    assert duel.dice_of(SWORD, "Orc") == "2d20kh1+5"
    assert duel.use(SHOVE, "Orc") + duel.use(SHOVE | {"save": "dex"}, "Orc") == ["failure"] * 2
    assert duel.load(10).use(CHARM, "Orc") == ["success"]
    close = duel.use(SWORD | {"damage": "1"}, "Orc", faces=[10, 2], circumstances={"close": True})
    assert close == ["critical hit" if condition in ("Paralyzed", "Unconscious") else "hit"]


def test_the_restrained_dodge_with_disadvantage():
    duel = Duel(Orc=ORC).give("Restrained", "Orc")
    assert (duel.dice_of(SHOVE | {"save": "dex"}, "Orc"), duel.dice_of(SHOVE, "Orc")) == ("2d20kl1+2", "1d20")


@pytest.mark.parametrize(("options", "poison"), [({}, 0), (IN_2024, 5)])
def test_the_petrified_resist_all_damage_and_cannot_be_poisoned(options, poison):
    duel = Duel(options=options).give("Petrified", "Orc").give("Poisoned", "Orc")
    assert (duel.borne("Orc"), duel.hurt("Orc", 10), duel.hurt("Orc", 10, "poison")) == (
        ["Petrified"],
        5,
        poison,
    )


def test_in_2024_exhaustion_takes_2_a_level_off_every_d20():
    duel = Duel(options=IN_2024, Ada={"concentration_bonus": 1}).give("Exhaustion 2", "Ada")
    assert duel.dice_of(SWORD, "Orc") == "1d20+1"
    duel.give("Bless", "Ada", source_id="Ada", concentration=True).hurt("Ada", 1)
    assert duel.asked() == [("Ada: roll concentration, DC 10", "1d20-3")]
    duel.hurt("Ada", 49)
    duel.to_next_turn_of("Ada")
    duel.roll("Ada", 13)
    assert duel.life("Ada") == ("", {"failures": 1})
    duel.to_next_turn_of("Ada")
    duel.roll("Ada", 20)
    assert duel.hp("Ada") == 1


def test_in_2024_the_grappled_attack_all_but_the_grappler_with_disadvantage():
    for options, others in (({}, "1d20+5"), (IN_2024, "2d20kl1+5")):
        duel = Duel(options=options, Imp={}).give("Grappled", "Ada", source_id="Orc")
        assert (duel.dice_of(SWORD, "Orc"), duel.dice_of(SWORD, "Imp")) == ("1d20+5", others)


def test_a_condition_immunity_is_honoured_under_any_name():
    duel = Duel(Orc={"stats": {"condition_immunities": ["Paralyzed"]}})
    duel.give("Hold Person", "Orc", condition="paralyzed")
    assert (duel.said(), duel.borne("Orc")) == (["Orc is immune to Hold Person."], [])


@pytest.mark.parametrize(
    ("options", "damage", "dc"), [({}, 21, 10), ({}, 23, 11), ({}, 90, 45), (IN_2024, 90, 30)]
)
def test_the_concentration_dc_is_10_or_half_the_damage_and_in_2024_at_most_30(options, damage, dc):
    duel = Duel(options=options, Ada={"max_hp": 200, "stats": {"constitution_save": 12}})
    duel.give("Ward", "Ada", source_id="Ada", concentration=True).hurt("Ada", damage)
    assert duel.asked() == [(f"Ada: roll concentration, DC {dc}", "1d20+12")]
    duel.roll("Ada", 18)
    assert duel.borne("Ada") == ["Ward"] * (dc <= 30)


def test_the_edition_is_the_systems_unless_the_ruleset_has_its_own():
    for own, edition in (({}, "2024"), ({"rules": "2014"}, "2014")):
        play = Play("dnd5e", IN_2024, ruleset_options=own)
        assert play.rules.ruleset.edition(play.fight) == edition


def test_one_casting_has_effects_of_several_names_and_casting_again_ends_them():
    hold = {"name": "Hold", "concentration": True, "effects": [{"name": "Held"}, {"name": "Glowing"}]}
    duel = Duel(Imp={})
    duel.use(hold, "Orc")
    assert duel.borne("Orc") == ["Held", "Glowing"]
    duel.use(hold, "Imp")
    assert (duel.borne("Orc"), duel.borne("Imp")) == ([], ["Held", "Glowing"])


def test_the_same_spell_by_hand_is_one_casting_in_a_turn_and_a_new_one_in_the_next():
    duel, held = Duel(Imp={}, Rat={}), {"source_id": "Ada", "concentration": True}
    duel.give("Held", "Orc", **held).give("Held", "Rat", **held).give(
        "Slowed", "Orc", same_casting=True, **held
    )
    assert (duel.borne("Orc"), duel.borne("Rat")) == (["Held", "Slowed"], ["Held"])
    duel.to_next_turn_of("Ada")
    duel.give("Held", "Imp", **held)
    assert (duel.borne("Orc"), duel.borne("Rat"), duel.borne("Imp")) == ([], [], ["Held"])


def test_a_spell_with_no_effects_leaves_one_to_lose_and_concentration_can_be_dropped():
    duel = Duel(Orc=ORC, Imp=ORC)
    duel.use(SWORD | {"name": "Flame blade", "concentration": True}, "Orc", "Imp", faces=[2, 2])
    assert duel.borne("Ada") == ["Flame blade"]
    duel.do("drop_concentration", ADA, combatant_id="Ada")
    assert duel.borne("Ada") == []
    with refused("NOT_CONCENTRATING"):
        duel.do("drop_concentration", ADA, combatant_id="Ada")


def felled(**options):
    duel = Duel(options=options, Ada={"max_hp": 12})
    duel.do("end_turn")
    duel.hurt("Ada", 12)
    return duel


@pytest.mark.parametrize(
    ("faces", "life", "hp"),
    [
        ([10, 9], ("", {"successes": 1, "failures": 1}), 0),
        ([10, 9, 19, 2, 10], ("stable", {}), 0),
        ([9, 10, 2, 9], ("dead", {"successes": 1, "failures": 3}), 0),
        ([1], ("", {"failures": 2}), 0),
        ([1, 1], ("dead", {"failures": 3}), 0),
        ([1, 20], ("", {}), 1),
    ],
)
def test_a_death_save_is_due_as_the_turn_starts(faces, life, hp):
    duel = felled()
    for face in faces:
        duel.to_next_turn_of("Ada")
        assert duel.asked(ADA) == [("Ada: roll a death save", "1d20")]
        duel.roll("Ada", face, by=ADA)
        assert duel.asked() == []
    assert (duel.life("Ada"), duel.hp("Ada")) == (life, hp)


def test_whoever_rolls_a_20_acts_in_that_turn():
    duel = felled()
    duel.to_next_turn_of("Ada")
    duel.roll("Ada", 20)
    assert duel.use(SWORD, "Orc", faces=[1]) == ["miss"]


def test_the_service_makes_a_death_save_that_is_still_owed_as_the_turn_ends():
    duel = felled()
    duel.to_next_turn_of("Ada")
    duel.load(4).do("end_turn")
    assert duel.life("Ada") == ("", {"failures": 1})


def test_damage_at_0_is_a_failure_and_a_critical_hit_two():
    duel = felled()
    duel.do("stabilize", target_id="Ada")
    duel.hurt("Ada", 11)
    assert duel.life("Ada") == ("", {"failures": 1})
    assert duel.use(SWORD | {"damage": "1"}, "Ada", faces=[3, 20]) == ["critical hit"]
    assert duel.life("Ada")[0] == "dead"


@pytest.mark.parametrize(("first", "second", "life"), [(6, 17, ""), (6, 18, "dead"), (12, 12, "dead")])
def test_damage_left_over_that_reaches_the_maximum_kills(first, second, life):
    duel = Duel(Ada={"max_hp": 12})
    duel.hurt("Ada", first)
    duel.hurt("Ada", second)
    assert duel.life("Ada")[0] == life


def test_healing_clears_the_count_and_does_not_raise_the_dead():
    duel = felled()
    duel.hurt("Ada", 1)
    duel.heal("Ada", 5, temporary=True)
    assert duel.life("Ada") == ("", {"failures": 1})
    duel.heal("Ada", 3)
    assert (duel.life("Ada"), duel.hp("Ada")) == (("", {}), 3)
    duel.hurt("Ada", 99)
    duel.heal("Ada", 3)
    assert (duel.life("Ada")[0], duel.hp("Ada")) == ("dead", 0)
    duel.do("set_vitals", combatant_id="Ada", hp=1)
    assert (duel.life("Ada"), duel.fight.combatants["Ada"].defeated) == (("", {}), False)


def test_the_stable_roll_no_more_and_only_the_dying_can_be_tended():
    duel = felled()
    duel.do("stabilize", ADA, target_id="Ada")
    duel.to_next_turn_of("Ada")
    assert duel.asked() == []
    for name in ("Ada", "Orc"):
        with refused("NOT_DYING"):
            duel.do("stabilize", target_id=name)


def test_with_no_death_saves_a_character_is_only_down():
    duel = felled(no_death_saves=True)
    duel.hurt("Ada", 99)
    for _ in range(2):
        duel.to_next_turn_of("Ada")
    assert (duel.life("Ada"), duel.asked()) == (("", {}), [])


@pytest.mark.parametrize(
    ("rules", "condition", "dice"),
    [
        ("2014", "Stunned", "1d20"),
        ("2024", "Stunned", "2d20kl1"),
        ("2014", "Invisible", "1d20"),
        ("2024", "Invisible", "2d20kh1"),
    ],
)
def test_in_2024_conditions_bear_on_initiative(rules, condition, dice):
    play = Play("dnd5e", {"rules": rules})
    play.add("Ada")
    play.do("apply_effect", name=condition, bearer_ids=["Ada"])
    assert play.view().prompts[-1].dice.removesuffix("+0") == dice


@pytest.mark.parametrize(("called", "marks"), [("Failure", {"failures": 1}), ("Success", {"successes": 1})])
def test_a_death_save_that_is_called_counts_once_and_is_not_rolled_as_well(called, marks):
    duel = Duel()
    duel.hurt("Ada", 50)
    duel.to_next_turn_of("Ada")
    duel.choose(called)
    assert "(called by Game master)" in duel.said()[1]
    duel.do("end_turn")
    assert duel.life("Ada") == ("", marks)


@pytest.mark.parametrize(
    ("dice", "given", "rolled"),
    [
        ("1d20ro1+1d4+5", {"advantage": True}, "2d20ro1kh1+1d4+5"),
        ("1d4+d20+5", {"disadvantage": True, "modifier": -5}, "1d4+2d20kl1"),
        ("3d20kh1+5", {"advantage": True}, "3d20kh1+5"),
        ("3d20kh1+5", {"disadvantage": True}, "1d20+5"),
        ("1d20+-2", {"modifier": 2}, "1d20+-2+2"),
        ("2d10+1", {"advantage": True}, "{2d10+1,2d10+1}kh1"),
    ],
)
def test_an_actions_own_dice_take_advantage_on_their_d20_alone(dice, given, rolled):
    assert Duel().dice_of({"attack_dice": dice}, "Orc", **given) == rolled


def owing_a_check(**second):
    """Ada's first effect of a casting ends after the damage, and the second is left."""
    duel, casting = Duel(Ada={"concentration_bonus": 2}), {"source_id": "Ada", "concentration": True}
    duel.give("Mark", "Orc", **casting).hurt("Ada", 4)
    duel.give("Ward", "Ada", same_casting=True, **casting, **second)
    duel.do("remove_effect", effect_id=next(iter(duel.fight.effects)))
    return duel


def test_a_check_is_owed_for_as_long_as_the_casting_lasts_and_not_for_the_next():
    duel = owing_a_check()
    assert duel.asked(ADA) == [("Ada: roll concentration, DC 10", "1d20+2")]
    duel.do("remove_effect", effect_id=next(iter(duel.fight.effects)))
    assert duel.give("Bless", "Ada", source_id="Ada", concentration=True).asked() == []


def test_a_check_for_what_is_now_only_secret_is_the_game_masters():
    duel = owing_a_check(secret=True)
    assert not any("concentration" in prompt.text for prompt in duel.view(ADA).prompts)
    duel.choose("Lost")
    assert (duel.borne("Ada"), duel.said(ADA)) == ([], [])


def test_checks_that_nobody_rolls_are_counted_and_fall_due_as_the_casters_turn_ends():
    duel = Duel(Ada={"concentration_bonus": 2}).give("Bless", "Ada", source_id="Ada", concentration=True)
    for _ in range(3):
        duel.hurt("Ada", 1)
    assert duel.asked(ADA) == [("Ada: roll concentration, DC 10 (2 more to come)", "1d20+2")]
    duel.load(8, 7).do("end_turn")
    assert (duel.borne("Ada"), duel.asked(), duel.loaded) == ([], [], [])
