"""Using actions: who, on whom, with whose dice, and what waits for an answer."""

import pytest

from tests.encounter.fights import kinds, refused
from tests.rulesets.duel import ADA, BO, FIREBALL, SWORD, Duel, outcomes
from tests.systems.seating import offered
from turnlog_service.testing.play import command

FOE = {"armor_class": 15, "stats": {"dexterity_save": 2, "constitution_save": 0}}
HERO = {"armor_class": 15, "stats": {"dexterity_save": 1}, "actions": [SWORD, FIREBALL]}
BITE = {"name": "Bite", "attack_bonus": 5, "damage": "1d10[piercing]"}
CLAW = {"name": "Claw", "attack_bonus": 5, "damage": "2d4[slashing]"}
BEAST = {"actions": [BITE, CLAW, {"name": "Multiattack", "multiattack": ["Bite", "Claw", "Claw"]}]}
STING = BITE | {
    "save": "con",
    "save_dc": 12,
    "save_damage": "2d6[poison]",
    "half_on_save": True,
    "hit_effects": [{"name": "Grappled"}],
    "effects": [{"name": "Poisoned"}],
}


def faces_of(play):
    return [
        [die.face for die in event.rolled.roll.dice] for event in play.log[-1] if event.HasField("rolled")
    ]


def test_one_command_rolls_judges_and_deals_and_is_one_undo():
    duel = Duel(Ada=HERO, Orc=FOE)
    before = duel.fight
    duel.load(12, 4).use("sword", "Orc", by=ADA)
    assert duel.said()[2:] == [
        "Ada hits Orc (17 against 15).",
        "Ada rolls 1d8+3[slashing] for damage: [4] = 7.",
        "Orc takes 7 slashing damage from Ada (43/50 hp, hurt).",
    ]
    assert [duel.said(ADA)[index] for index in (2, 4)] == [
        "Ada hits Orc.",
        "Orc takes 7 slashing damage from Ada (hurt).",
    ]
    duel.do("undo")
    assert duel.fight == before


def test_a_miss_rolls_no_damage_and_leaves_no_effect():
    duel = Duel(Orc=FOE)
    assert (duel.load(2).use(STING, "Orc"), duel.hp("Orc"), duel.borne("Orc")) == (["miss"], 50, [])


@pytest.mark.parametrize(
    ("face", "hp", "borne"), [(11, 40, ["Grappled", "Poisoned"]), (12, 43, ["Grappled"])]
)
def test_a_hit_can_call_for_a_save(face, hp, borne):
    duel = Duel(Orc=FOE)
    duel.load(face).use(STING, "Orc", faces=[15, 5, 2, 3])
    assert (duel.hp("Orc"), duel.borne("Orc")) == (hp, borne)


def test_a_multiattack_is_dealt_out_over_the_targets_in_turn():
    duel = Duel(Ada=BEAST, Orc=FOE, Imp=FOE)
    duel.load(15, 9, 15, 1, 1, 15, 2, 2).use("Multiattack", "Orc", "Imp")
    assert (duel.hp("Orc"), duel.hp("Imp")) == (50 - 9 - 4, 50 - 2)


def test_attacks_on_someone_who_falls_go_to_the_next_target_or_are_not_made():
    duel = Duel(Ada=BEAST, Orc=FOE | {"max_hp": 5}, Imp=FOE)
    alone = duel.branch()
    assert alone.use("Multiattack", "Orc", faces=[15, 15, 15, 9]) == ["hit"]
    duel.use("Multiattack", "Orc", "Orc", "Imp", faces=[15, 15, 15, 9, 1, 1, 2, 2])
    assert duel.hp("Imp") == 44
    with refused("TARGETS_DEFEATED"):
        duel.use("Bite", "Orc")


def test_those_of_a_group_who_are_able_act_in_one_command():
    duel = Duel(Ada=HERO, Bo=HERO, start=False)
    duel.do(
        "add_combatants", entries=[{"sheet": {"name": "Wolf x4", "max_hp": 5, **BEAST}, "initiative": 100}]
    )
    duel.do("start_fight")
    first, second, *_ = duel.active
    duel.hurt(first, 5)
    duel.do("end_turn", combatant_id=first)
    duel.do("end_turn", combatant_id=second)
    with refused("AMBIGUOUS_ACTOR", "Wolf 3, Wolf 4"):
        duel.use("Bite", "Ada")
    assert duel.load(15, 3, 15, 4).use("Bite", "Ada", "Bo", group="wolf") == ["hit", "hit"]
    assert (duel.hp("Ada"), duel.hp("Bo")) == (47, 46)


def test_healing_and_effects_go_to_the_user_unless_someone_is_named():
    mend = {"name": "Mend", "healing": "1d8+2", "effects": [{"name": "Blessed"}]}
    duel = Duel(Ada={"actions": [mend, {"name": "Twice", "multiattack": ["Mend", "Mend"]}]}, Bo={})
    for name in ("Ada", "Bo"):
        duel.hurt(name, 30)
    duel.use("Mend", "Bo", by=ADA, faces=[5])
    duel.use("Twice", by=ADA, faces=[1, 2])
    duel.use({"healing": "4", "temporary": True}, by=ADA)
    assert (duel.hp("Ada"), duel.hp("Bo"), duel.fight.combatants["Ada"].temp_hp) == (27, 27, 4)
    assert duel.borne("Ada") == duel.borne("Bo") == ["Blessed"]


def test_a_reaction_comes_out_of_turn_and_once():
    duel = Duel(Ada=HERO, Orc=FOE | BEAST)
    with refused("ACTION_NOT_ALLOWED", "not the turn"):
        duel.use("Bite", "Ada")
    assert duel.use("Bite", "Ada", reaction=True, faces=[2]) == ["miss"]
    with refused("ACTION_NOT_ALLOWED", "used their reaction"):
        duel.use("Bite", "Ada", reaction=True)


def breathed_on():
    duel = Duel(Ada=HERO, Orc=FOE, Bo=HERO, Imp=FOE)
    duel.do("end_turn")
    assert duel.load(4, 4, 20).use(FIREBALL, "Ada", "Imp", "Bo") == ["success"]
    return duel


def test_a_player_characters_save_is_their_players_to_roll():
    duel = breathed_on()
    assert duel.asked(ADA) == [(f"{name}: roll the dexterity save", "1d20+1") for name in ("Ada", "Bo")]
    assert [prompt.combatant_ids for prompt in duel.view(ADA).prompts if prompt.yours] == [["Ada"]]
    with refused("NOT_YOURS"):
        duel.roll("Bo", 20, by=ADA)
    duel.roll("Ada", 14, by=ADA)
    duel.load(13).do("roll_due", BO)
    assert (duel.hp("Ada"), duel.hp("Bo"), duel.hp("Imp"), duel.asked()) == (46, 42, 46, [])


@pytest.mark.parametrize(("option", "hp"), [("success", 46), ("failure", 42), ("skip", 50)])
def test_the_game_master_can_answer_or_skip_it_and_a_player_cannot(option, hp):
    duel = breathed_on()
    prompt = next(prompt for prompt in duel.view(ADA).prompts if prompt.yours)
    with refused("PROMPT_PASSED"):
        duel.do("choose", ADA, prompt_id=prompt.id, option_id=option)
    duel.do("choose", prompt_id=prompt.id, option_id=option)
    assert (duel.hp("Ada"), len(duel.asked())) == (hp, 1)


def test_owed_saves_hold_up_the_next_turn_until_they_are_made_or_their_maker_leaves():
    duel = breathed_on()
    duel.do("end_turn")
    duel.do("remove_combatants", combatant_ids=["Orc", "Ada"])
    assert (duel.active, len(duel.asked())) == ([], 1)
    duel.load(1).do("move_on")
    assert (duel.active, duel.hp("Bo")) == (["Bo"], 42)


def test_the_game_master_may_have_all_saves_rolled_at_once():
    duel = Duel(Ada=HERO, Bo=HERO)
    with refused("GAME_MASTER_ONLY"):
        duel.use("Fireball", "Bo", by=ADA, roll_saves=True)
    assert duel.load(1, 1, 20, 1).use("Fireball", "Ada", "Bo", roll_saves=True) == ["success", "failure"]


def test_physical_dice_can_be_asked_for_at_each_step():
    duel = Duel(Orc=FOE)
    duel.use(STING, "Orc", ask_for_faces=True)
    for asked, faces in (
        (("Ada: roll Bite", "1d20+5"), [20]),
        (("Ada: roll damage", "2d10[piercing]"), [3, 4]),
        (("Ada: roll damage", "2d6[poison]"), [1, 2]),
        (("Orc: roll the constitution save", "1d20"), [5]),
    ):
        assert duel.asked() == [asked]
        duel.do("roll_due", faces=faces)
    assert (duel.hp("Orc"), duel.asked()) == (40, [])


def test_a_player_who_asks_for_their_own_dice_does_not_hold_up_the_foes_saves():
    duel = Duel(Ada=HERO, Orc=FOE)
    duel.use("Fireball", "Orc", by=ADA, ask_for_faces=True)
    duel.load(1).roll("Ada", 3, 4, by=ADA)
    assert duel.hp("Orc") == 43


def test_the_service_rolls_what_has_no_faces():
    duel = Duel(Ada=BEAST, Orc=FOE)
    duel.load(7, 1).use("Multiattack", "Orc", faces=[15, 2])
    assert faces_of(duel) == [[15], [7], [2], [1]]


def test_a_miss_does_not_hand_its_damage_faces_to_the_next_attack():
    duel = Duel(Ada=BEAST, Orc=FOE)
    duel.use("Multiattack", "Orc", faces=[2, 20, 15, 9, 1, 2, 3, 4, 4, 4])
    assert faces_of(duel) == [[2], [20], [1, 2, 3, 4], [15], [4, 4]]


def test_the_game_masters_faces_may_begin_with_the_saves():
    duel = Duel(Orc=FOE, Imp=FOE, Bo=HERO).give("Stunned", "Imp")
    assert duel.use(FIREBALL, "Orc", "Imp", "Bo", faces=[20, 2, 3, 4]) == ["success", "failure", "failure"]
    assert faces_of(duel) == [[3, 4], [20], [2]]


@pytest.mark.parametrize(
    ("faces", "message"),
    [
        ([21], "1 to 20, not 21"),
        ([2, 2, 2, 11], "1 to 10, not 11"),
        ([2, 2, 2, 1, 1], "needs more faces"),
        ([20, 2, 2, 1], "'2d10.piercing.' needs more faces"),
        ([2, 2, 2, 1, 1, 1, 1, 1, 1], "takes 8 of the 9 faces"),
    ],
)
def test_faces_that_do_not_fit_are_refused_before_anything_happens_hit_or_miss(faces, message):
    for armor_class in (1, 30):
        duel = Duel(Ada=BEAST, Orc={"armor_class": armor_class})
        before = duel.state
        with refused("BAD_FACES", message):
            duel.use("Multiattack", "Orc", by=ADA, faces=faces)
        assert duel.state is before


def test_when_the_first_blow_changes_the_dice_of_the_second_they_are_asked_for():
    duel = Duel(Orc=FOE)
    assert duel.use(BITE | {"effects": [{"name": "Restrained"}]}, "Orc", "Orc", faces=[15, 15, 3, 4]) == [
        "hit"
    ]
    assert duel.asked() == [("Ada: roll Bite", "2d20kh1+5")]
    duel.roll("Ada", 15, 2)
    assert duel.hp("Orc") == 43


def test_entered_damage_waits_for_the_game_masters_word():
    duel = Duel()
    duel.use(SWORD, "Orc", by=ADA, faces=[15, 6])
    assert offered(duel)[-4:] == ["Miss", "Hit", "Critical hit", "Skip"]
    duel.choose("Hit")
    assert duel.hp("Orc") == 41


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"name": "Lance"}, "UNKNOWN_ACTION"),
        ({}, "MISSING_FIELD"),
        ({"name": "Sword", "target_ids": []}, "MISSING_FIELD"),
        ({"name": "Sword", "made_up": SWORD}, "BAD_ACTION"),
        ({"name": "Sword", "outcome": "OUTCOME_SUCCESS"}, "BAD_ACTION"),
        ({"name": "Sword", "circumstances": {"flanking": True}}, "BAD_FORM"),
        ({"name": "Sword", "turn": 1}, "TURN_PASSED"),
        ({"name": "Bite", "actor_ids": ["Orc"]}, "NOT_YOURS"),
        ({"name": "Bite", "group": "Orcs"}, "GAME_MASTER_ONLY"),
        ({"made_up": {"damage": "1", "healing": "1"}}, "BAD_ACTION"),
        ({"made_up": {"save_dc": 12}}, "BAD_ACTION"),
        ({"made_up": {"save": "luck"}}, "UNKNOWN_SAVE"),
        ({"made_up": {"damage": "201d6"}}, "LIMIT_EXCEEDED"),
        ({"made_up": {"multiattack": ["Lance"]}}, "BAD_ACTION"),
        ({"made_up": {"effects": [{"name": "Curse", "secret": True}]}}, "GAME_MASTER_ONLY"),
        ({"name": "Sword", "target_ids": ["Orc"] * 101}, "LIMIT_EXCEEDED"),
    ],
)
def test_a_players_mistake_is_refused(fields, reason):
    with refused(reason):
        Duel(Ada=HERO, Orc=BEAST).do("use_action", ADA, **{"target_ids": ["Orc"]} | fields)


@pytest.mark.parametrize(
    ("setting", "reason"),
    [
        ("forbid_player_damage", "PLAYER_DAMAGE_FORBIDDEN"),
        ("forbid_player_entered_rolls", "ENTERED_ROLLS_FORBIDDEN"),
    ],
)
def test_the_tables_settings_hold_for_actions(setting, reason):
    duel = Duel(Ada=HERO, Orc=FOE)
    duel.do("configure", settings={setting: True})
    with refused(reason):
        duel.use("Sword", "Orc", by=ADA, faces=[15])


def test_a_player_attacks_and_ends_the_turn_in_one_request():
    duel = Duel(Ada=HERO, Orc=FOE).load(15, 1)
    turn = duel.fight.turn
    duel.submit(
        [command("use_action", turn=turn, name="Sword", target_ids=["Orc"]), command("end_turn", turn=turn)],
        ADA,
    )
    assert (duel.hp("Orc"), duel.active) == (46, ["Orc"])


@pytest.mark.parametrize(
    ("face", "outcome", "hp"), [(15, "miss", 50), (18, "hit", 44), (20, "critical hit", 44)]
)
def test_a_recorded_roll_is_judged_and_its_damage_is_as_given(face, outcome, hp):
    duel = Duel(Orc={"armor_class": 18})
    dice = {"roll": {"expression": "1d20", "faces": [face]}, "damage": {"expression": "1d8", "faces": [6]}}
    events = duel.do("record_action", actor_id="Ada", kind="attack", target_ids=["Orc"], **dice)
    assert (outcomes(events), duel.hp("Orc")) == ([outcome], hp)


def test_a_recorded_miss_deals_nothing():
    duel = Duel()
    miss = {"outcome": "OUTCOME_MISS", "damage": {"expression": "6"}}
    assert kinds(duel.do("record_action", actor_id="Ada", kind="attack", target_ids=["Orc"], **miss)) == [
        "action_recorded"
    ]
