"""The rules of B/X (as in the OSE SRD), 1e (as in OSRIC) and 2e that the `old-school` ruleset applies."""

import pytest

from tests.encounter.fights import gathered, kinds, refused, to_turn
from tests.rulesets.duel import ADA, Duel
from tests.systems.seating import offered
from turnlog_service.rulesets.hit_dice import hit_point_dice
from turnlog_service.testing.play import Play

AXE = {"name": "Axe", "attack": True, "damage": "1d8"}
BREATH = {"name": "Breath", "save": "breath", "damage": "9[fire]", "half_on_save": True}


def old_school(edition="bx", start=True, **sheets):
    return Duel("old-school", {"edition": edition} | sheets.pop("options", {}), start=start, **sheets)


def faces_that_hit(duel, action=AXE):
    return [face for face in range(1, 21) if duel.branch().use(action, "Orc", faces=[face, 1]) == ["hit"]]


@pytest.mark.parametrize(
    ("edition", "attacker", "target", "lowest"),
    [
        ("bx", {"thac0": 19}, {"armor_class": 6}, 13),
        ("2e", {"thac0": 15}, {"armor_class": -2}, 17),
        ("2e", {"thac0": 15}, {"armor_class": 0}, 15),
        ("bx", {"thac0": 19}, {"armor_class": 6, "stats": {"ascending_armor_class": 13}}, 13),
        ("bx", {"attack_bonus": 0}, {"armor_class": 6, "stats": {"ascending_armor_class": 13}}, 13),
        ("bx", {"attack_bonus": 2}, {"armor_class": 6}, 11),
        ("bx", {"thac0": 17}, {"armor_class": 13}, 11),
        ("1e", {"thac0": 20}, {"armor_class": 14}, 14),
    ],
)
def test_an_attack_hits_at_thac0_less_the_armour_class_however_that_is_written(
    edition, attacker, target, lowest
):
    duel = old_school(edition, Ada={"stats": attacker}, Orc=target)
    assert faces_that_hit(duel) == [*range(lowest, 21)]
    assert faces_that_hit(duel, AXE | {"attack_bonus": 2})[0] == lowest - 2


def test_as_an_option_a_low_armour_class_is_ascending_too():
    sheets = {"Ada": {"stats": {"attack_bonus": 1}}, "Orc": {"armor_class": 9}}
    assert faces_that_hit(old_school(options={"ascending_armor_class": True}, **sheets))[0] == 8
    assert faces_that_hit(old_school(**sheets))[0] == 9


@pytest.mark.parametrize("edition", ["bx", "2e"])
def test_a_20_always_hits_a_1_always_misses_and_nothing_doubles(edition):
    duel = old_school(edition, Ada={"stats": {"thac0": 20}}, Orc={"armor_class": -9})
    assert faces_that_hit(duel) == [20]
    assert faces_that_hit(duel, AXE | {"attack_bonus": 40})[0] == 2
    duel.use(AXE, "Orc", faces=[20, 8])
    assert duel.hp("Orc") == 42


@pytest.mark.parametrize(
    ("armor_class", "needed"), [(10, 10), (1, 19), (0, 20), (-5, 20), (-6, 21), (-10, 25)]
)
def test_1e_has_a_first_level_fighters_row_of_repeating_20s_and_no_natural_hit_or_miss(armor_class, needed):
    duel = old_school("1e", Ada={"stats": {"thac0": 20}}, Orc={"armor_class": armor_class})
    assert faces_that_hit(duel) == [*range(needed, 21)]
    assert faces_that_hit(duel, AXE | {"attack_bonus": 9})[0] == needed - 9


def test_a_hit_deals_at_least_1():
    duel = old_school(Ada={"stats": {"thac0": 19}}, Orc={"armor_class": 9})
    duel.use(AXE | {"damage": "1d4-3"}, "Orc", faces=[15, 1])
    duel.do(
        "record_action",
        actor_id="Ada",
        kind="attack",
        target_ids=["Orc"],
        damage={"expression": "1d4-3", "faces": [1]},
    )
    assert duel.hp("Orc") == 48


def test_what_cannot_be_seen_is_attacked_at_minus_4():
    assert old_school().give("Invisible", "Orc").dice_of(AXE, "Orc") == "1d20-4"
    assert old_school().give("Blinded", "Ada").dice_of(AXE, "Orc", modifier=1) == "1d20-3"


@pytest.mark.parametrize(("face", "outcome", "damage"), [(14, "failure", 9), (15, "success", 4)])
def test_a_save_succeeds_at_the_creatures_number_for_that_category(face, outcome, damage):
    duel = old_school(Orc={"stats": {"save_breath": 15, "save_spells": 2}})
    assert (duel.use(BREATH, "Orc", faces=[face]), duel.hp("Orc")) == ([outcome], 50 - damage)


@pytest.mark.parametrize(("edition", "outcome"), [("bx", "success"), ("1e", "failure")])
def test_in_1e_a_natural_1_never_saves(edition, outcome):
    duel = old_school(edition, Orc={"stats": {"save_breath": 4}})
    assert duel.use(BREATH, "Orc", faces=[1], circumstances={"modifier": 3}) == [outcome]


@pytest.mark.parametrize(
    ("written", "dice"),
    [("4+1", "4d8+1"), ("1-1", "1d8-1"), ("½", "1d4"), ("3**", "3d8"), ("6 + 3*", "6d8+3"), ("0", None)],
)
def test_hit_dice_are_d8s(written, dice):
    assert hit_point_dice(written) == dice


def test_hit_points_are_rolled_from_hit_dice_and_are_at_least_1():
    duel = old_school().load(1)
    duel.add("Goblin", stats={"hit_dice": "1-1"})
    assert duel.hp("Goblin") == 1
    with refused("BAD_FORM", "as hit dice"):
        duel.add("Imp", stats={"hit_dice": "lots"})


def band(edition, count=6, **stats):
    return old_school(edition, **{name: {"stats": stats} for name in ["Orc", *map(str, range(2, count + 1))]})


def test_morale_is_offered_at_the_first_death_and_when_half_are_down():
    duel, offers = band("bx", morale=7), []
    for name in ("6", "5", "4", "3", "2", "Orc"):
        duel.hurt(name, 50)
        offers.append("Skip" in offered(duel))
        assert "Skip" not in offered(duel, ADA)
        if offers[-1]:
            duel.choose("Skip")
    assert offers == [True, False, True, False, False, False]


@pytest.mark.parametrize(
    ("edition", "stats", "holding", "breaking"),
    [
        ("bx", {"morale": 7}, [3, 4], [4, 4]),
        ("2e", {"morale": 12}, [10, 2], [10, 3]),
        ("1e", {"hit_dice": "8+1"}, [90], [91]),
        ("1e", {"hit_dice": "½"}, [50], [51]),
        ("1e", {"morale": 7}, [3, 4], [4, 4]),
    ],
)
def test_morale_holds_at_or_under_the_score(edition, stats, holding, breaking):
    for faces, verdict in ((holding, "holds"), (breaking, "breaks")):
        duel = band(edition, 2, **stats)
        duel.hurt("2", 50)
        duel.load(*faces).choose("Roll")
        assert (duel.said()[-1], duel.said(ADA)) == (f"The morale of Orc {verdict}.", [])


def test_morale_takes_real_dice_and_an_unknown_score_is_left_to_the_game_master():
    duel = band("bx", 2)
    duel.hurt("2", 50)
    duel.choose("Use real dice")
    assert duel.asked() == [("Foes: roll morale", "2d6")]
    duel.roll("Orc", 1, 1)
    assert (duel.said()[-1], duel.asked()) == ("The morale of Orc has no score, so judge it.", [])


@pytest.mark.parametrize(
    ("edition", "dice", "highest"), [("bx", "1d6", 2), ("1e", "1d6", 2), ("2e", "1d10", 3)]
)
def test_each_side_can_roll_for_surprise(edition, dice, highest):
    duel = old_school(edition, start=False)
    by_hand = duel.branch()
    by_hand.choose("Use real dice")
    assert by_hand.asked(ADA) == [("Party: roll surprise", dice)]
    duel.load(highest + 1, highest).choose("Roll")
    assert [who.sheet.surprised for who in duel.fight.combatants.values()] == [False, True]
    assert offered(duel) == []


@pytest.mark.parametrize(("system", "edition"), [("advancer", "1e"), ("adnd2e", "2e"), ("side", "bx")])
def test_the_edition_follows_from_the_system(system, edition):
    play = Play(system)
    assert play.rules.ruleset.edition(play.fight) == edition


@pytest.mark.parametrize(("at_zero", "life"), [("down", ""), ("dead", "dead")])
def test_at_0_a_character_is_down_or_dead(at_zero, life):
    duel = old_school(options={"at_zero": at_zero})
    duel.hurt("Ada", 99)
    assert duel.life("Ada") == (life, {})


def test_as_an_option_a_character_lives_to_minus_10_and_bleeds_until_tended():
    duel = old_school("2e", options={"at_zero": "lives_to_minus_ten"})
    duel.do("end_turn")
    duel.hurt("Ada", 57)
    duel.to_next_turn_of("Orc")
    assert duel.life("Ada") == ("", {"below 0": 8})
    tended = duel.branch()
    tended.do("stabilize", target_id="Ada")
    for play in (duel, tended) * 2:
        play.to_next_turn_of("Orc")
    assert (duel.life("Ada")[0], tended.life("Ada")) == ("dead", ("stable", {"below 0": 8}))


@pytest.mark.parametrize(
    ("edition", "life"), [("2e", ("", {"below 0": 3})), ("1e", ("dead", {"below 0": 10}))]
)
def test_in_1e_more_damage_kills_the_unconscious(edition, life):
    duel = old_school(edition, options={"at_zero": "lives_to_minus_ten"})
    duel.hurt("Ada", 52)
    duel.hurt("Ada", 1)
    assert duel.life("Ada") == life


def test_damage_calls_for_no_concentration_check():
    duel = old_school().give("Ward", "Ada", source_id="Ada", concentration=True)
    duel.hurt("Ada", 20)
    assert (duel.borne("Ada"), duel.fight.owed_checks) == (["Ward"], ())


@pytest.mark.parametrize(
    ("action", "outcome", "lost"),
    [
        (AXE, "MISS", False),
        (AXE | {"damage": ""}, "HIT", True),
        (BREATH, "SUCCESS", True),
        (BREATH | {"half_on_save": False}, "SUCCESS", False),
        (BREATH | {"damage": ""}, "FAILURE", True),
        ({"damage": "9[cold]"}, "UNSPECIFIED", False),
    ],
)
def test_a_spell_is_lost_to_a_hit_a_failed_save_or_real_damage(action, outcome, lost):
    play = gathered("adnd2e")
    play.do("edit_combatant", combatant_id="X", sheet={"immunities": ["cold"]})
    play.declare("X", casting_time=20)
    to_turn(play, "A")
    events = play.do(
        "use_action", actor_ids=["A"], made_up=action, target_ids=["X"], outcome=f"OUTCOME_{outcome}"
    )
    assert ("spell_lost" in kinds(events)) == lost


def test_one_morale_check_serves_all_who_have_one_score_and_can_be_called():
    brave = {"group": "Orcs", "stats": {"morale": 9}}
    duel = Duel("old-school", Orc=brave, Two=brave, Three=brave | {"stats": {"morale": 9, "thac0": 19}})
    duel.hurt("Orc", 50)
    duel.choose("Use real dice")
    duel.choose("Failure")
    assert duel.said()[1:] == [
        "Two fails the morale check (called by Game master).",
        "The morale of Orcs breaks.",
    ]
