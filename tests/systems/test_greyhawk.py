import pytest

from tests.encounter.fights import awaited, effects, hurt, kinds, reasons, refused, to_round, to_turn
from turnlog_service.testing.play import Play

RANGED = {"actions": ["ranged"]}


def declared(declaration, options=None, **sheet):
    play = Play("greyhawk", options)
    play.add("A", player_character=True, max_hp=20, **sheet)
    play.do("start_fight")
    play.declare("A", **declaration)
    return play


def dice_for(declaration, options=None, **traits):
    return awaited(declared(declaration, options, traits=traits))[0].dice


def in_order(*names, options=None):
    """Each has declared a spell, and they roll 1, 2, 3 and so on."""
    play = Play("greyhawk", options)
    for name in names:
        play.add(name, player_character=True, max_hp=20)
    play.do("start_fight")
    for face, name in enumerate(names, 1):
        play.declare(name, actions=["spell"])
        play.roll(name, face)
    return play


def act(play, actor, kind, **fields):
    return kinds(play.do("record_action", actor_id=actor, kind=kind, **fields))


def offers(play, combatant_id):
    prompts = (p for p in play.view().prompts if combatant_id in p.combatant_ids)
    return [option.id for prompt in prompts for option in prompt.options]


@pytest.mark.parametrize(
    ("category", "sides"),
    [
        ("ranged", 4),
        ("light melee", 4),
        ("melee", 6),
        ("move", 6),
        ("swap gear", 6),
        ("other", 6),
        ("heavy melee", 8),
        ("spell", 10),
    ],
)
def test_each_category_has_its_die(category, sides):
    assert dice_for({"actions": [category]}) == f"1d{sides}"


@pytest.mark.parametrize(
    ("declaration", "traits", "dice", "faces", "total"),
    [
        ({"actions": ["move", "heavy_melee"]}, {}, "1d6 + 1d8", (4, 7), 11),
        ({"action_set": ["light_melee", "melee"]}, {}, "1d6", (5,), 5),
        ({"actions": ["light_melee", "move"], "bonus": ["light_melee"]}, {}, "1d4 + 1d6 + 1d4", (2, 1, 3), 6),
        (
            {"actions": ["spell", "move"], "bonus": ["ranged"]},
            {"alert": True},
            "1d8 + 1d4 + 1d4",
            (8, 4, 1),
            13,
        ),
        ({"actions": ["move", "spell"]}, {"advantage": True}, "{1d6 + 1d10, 1d6 + 1d10}kl1", (1, 9, 6, 2), 8),
        (
            {"actions": ["move", "spell"]},
            {"disadvantage": True},
            "{1d6 + 1d10, 1d6 + 1d10}kh1",
            (1, 9, 6, 2),
            10,
        ),
        (RANGED, {"advantage": True, "disadvantage": True}, "1d4", (3,), 3),
    ],
    ids=["case 1", "case 2", "case 3", "case 4", "case 6", "disadvantage", "both cancel"],
)
def test_the_sum_is_the_initiative_and_no_modifier_applies(declaration, traits, dice, faces, total):
    play = declared(declaration, traits=traits, initiative_bonus=5, dexterity=20)
    assert awaited(play)[0].dice == dice
    play.roll("A", *faces)
    assert play.order == [(f"count {total}", ["A"])]


def test_the_reason_gives_the_pool_that_was_kept():
    play = declared({"actions": ["move", "spell"]}, traits={"advantage": True})
    play.roll("A", 1, 9, 6, 2)
    assert reasons(play, "A") == ["move d6 6 + spell d10 2, the lower of two pools"]


def test_case_4_a_face_too_high_for_the_smaller_die_is_refused():
    play = declared({"actions": ["spell", "move"], "bonus": ["ranged"]}, traits={"alert": True})
    with refused("BAD_FACES", "1 to 8, not 9"):
        play.roll("A", 9, 4, 1)


@pytest.mark.parametrize(("choice", "dice"), [("move", "1d4 + 1d6"), ("attack", "1d6 + 1d4")])
def test_case_5_rakish_audacity_improves_one_of_two_dice(choice, dice):
    assert dice_for({"actions": ["move", "melee"], "rakish": choice}, rakish_audacity=True) == dice
    with refused("BAD_DECLARATION", "needs a declared attack"):
        dice_for({"actions": ["move", "spell"], "rakish": choice}, rakish_audacity=True)


def test_case_7_surprise_adds_ten_and_forbids_reactions_for_that_round():
    play = declared(RANGED, surprised=True)
    play.roll("A", 2)
    assert play.order == [("count 12", ["A"])]
    with refused("ACTION_NOT_ALLOWED", "surprised"):
        act(play, "A", "melee", reaction=True)
    play.do("end_turn")
    play.do("declare", repeat=True)
    play.roll("A", 2)
    assert play.order == [("count 2", ["A"])]
    assert act(play, "A", "melee", reaction=True) == ["action_recorded"]


def tied(*scores):
    play = Play("greyhawk")
    for name, dexterity in zip("AB", scores, strict=True):
        play.add(name, player_character=True, dexterity=dexterity)
    play.do("start_fight")
    for name in "AB":
        play.declare(name, actions=["spell"])
        play.roll(name, 7)
    return play


def test_case_8_a_tie_goes_to_the_higher_dexterity_score():
    assert tied(14, 15).order == [("count 7", ["B"]), ("count 7", ["A"])]


def test_equal_scores_roll_off_until_they_differ():
    play = tied(14, 14)
    for a, b in ((9, 9), (3, 17)):
        play.roll("A", a)
        play.roll("B", b)
    assert play.order == [("count 7", ["B"]), ("count 7", ["A"])]
    assert reasons(play, "B") == ["spell d10 7; tie broken by roll-off 9, 17"]


def test_case_9_an_undeclared_action_is_refused_naming_what_was_declared():
    play = declared(RANGED)
    play.roll("A", 2)
    with refused("ACTION_NOT_ALLOWED", "declared ranged, not move"):
        act(play, "A", "move")
    with refused("ORDER_SETTLED"):
        play.declare("A", actions=["move"])


def test_a_lighter_melee_weapon_is_allowed_and_a_heavier_one_is_not():
    play = declared({"actions": ["melee"]})
    play.roll("A", 2)
    assert offers(play, "A") == ["melee", "light_melee", "delay"]


def test_a_declaration_is_no_duty():
    play = declared({"actions": ["move", "spell"]})
    play.roll("A", 2, 2)
    assert kinds(play.do("end_turn")) == ["turn_ended", "round_opened"]


def test_a_declaration_can_change_until_its_dice_are_rolled():
    play = Play("greyhawk")
    play.add("A")
    play.add("B")
    play.declare("A", **RANGED)
    play.declare("A", actions=["spell"])
    play.roll("A", 10)
    with refused("ALREADY_ROLLED"):
        play.declare("A", **RANGED)


@pytest.mark.parametrize(
    ("declaration", "dice"),
    [
        ({"actions": ["spell", "move", "ranged"], "alert": ["ranged"]}, "1d10 + 1d6 + 1d3"),
        ({"actions": ["melee"], "bonus": ["melee"]}, "1d4 + 1d6"),
        ({"actions": ["light_melee"], "rakish": "attack"}, "1d2"),
        ({"actions": ["move", "melee"], "rakish": "move"}, "1d3 + 1d4"),
    ],
)
def test_alert_lowers_different_categories_and_stacks_with_rakish_audacity(declaration, dice):
    assert dice_for(declaration, alert=True, rakish_audacity=True) == dice


def test_sizes_stop_at_d2():
    declaration = {"actions": ["ranged"], "rakish": "attack"}
    assert dice_for(declaration, {"dice": ["ranged d3"]}, alert=True, rakish_audacity=True) == "1d2"


@pytest.mark.parametrize(
    ("declaration", "traits", "message"),
    [
        (
            {"actions": ["spell", "move", "ranged"], "alert": "spell, move, ranged"},
            {"alert": True},
            "up to two",
        ),
        ({"actions": ["spell"], "bonus": ["spell"], "alert": "spell, spell"}, {"alert": True}, "different"),
        ({"actions": ["spell"], "alert": ["move"]}, {"alert": True}, "declared"),
        ({"actions": ["spell"], "alert": ["spell"]}, {}, "lacks Alert"),
        ({"actions": ["melee"], "rakish": "attack"}, {}, "lacks Rakish"),
        ({"actions": ["melee"], "rakish": "move"}, {"rakish_audacity": True}, "not declared"),
        ({}, {}, "at least one action"),
        ({"actions": ["spell"] * 21}, {}, "at most 20 dice"),
    ],
)
def test_a_declaration_that_the_rules_do_not_allow_is_refused(declaration, traits, message):
    with refused("BAD_DECLARATION", message):
        declared(declaration, traits=traits)


def test_the_largest_pool_can_be_rolled_with_advantage():
    play = declared({"actions": ["spell"] * 20}, traits={"advantage": True})
    assert len(play.do("roll_due")[0].rolled.roll.dice) == 40


def test_a_reaction_touches_no_order_and_comes_back_with_the_round():
    play = in_order("A", "B")
    before = (play.order, play.active, play.fight.turn)
    act(play, "B", "melee", reaction=True)
    assert (play.order, play.active, play.fight.turn) == before
    play.do("end_turn")
    with refused("ACTION_NOT_ALLOWED", "used their reaction"):
        act(play, "B", "melee", reaction=True)
    play.do("end_turn")
    assert act(play, "B", "melee", reaction=True) == ["action_recorded"]


def test_there_is_no_ready():
    with refused("BAD_ACTION"):
        act(in_order("A"), "A", "ready")


def test_delayers_who_want_the_same_gap_go_by_their_original_totals():
    play = in_order("A", "B", "C", "D")
    play.choose("delay")
    play.choose("delay")
    play.choose("step_in", "B")
    play.choose("step_in", "A")
    taken = []
    while play.fight.round == 1:
        taken += play.active
        play.do("end_turn")
    assert taken == ["C", "A", "B", "D"]


def test_delayers_are_asked_before_the_round_ends_and_an_unused_delay_is_lost():
    play = in_order("A", "B")
    play.choose("delay")
    play.choose("delay")
    assert (play.fight.round, offers(play, "A"), offers(play, "B")) == (1, ["lose", "step_in"], [])
    play.choose("step_in")
    assert play.active == ["A"]
    play.do("end_turn")
    play.choose("lose", "B")
    assert (play.fight.round, play.fight.delaying) == (2, {})


def test_nobody_delays_after_acting_or_a_second_time():
    play = in_order("A", "B")
    play.choose("delay")
    act(play, "B", "spell")
    assert "delay" not in offers(play, "B")
    play.choose("step_in")
    play.do("end_turn")
    assert offers(play, "A") == ["spell", "cantrip"]


def test_those_who_cannot_act_or_declare_nothing_do_not_roll():
    play = in_order("A", "B", "C", "D")
    play.do("apply_effect", name="Stunned", bearer_ids=["A"], incapacitates=True)
    hurt(play, "B", 20)
    to_round(play, 2)
    play.do("declare", combatant_ids=["C"], nothing=True)
    play.do("declare", repeat=True)
    assert [list(prompt.combatant_ids) for prompt in awaited(play)] == [["D"]]
    play.roll("D", 4)
    assert play.order == [("count 4", ["D"]), ("down", ["B"])]


def test_a_latecomer_declares_in_the_next_round():
    play = in_order("A")
    play.add("late")
    assert (play.order, len(awaited(play))) == ([("count 1", ["A"])], 1)
    play.do("end_turn")
    assert [list(prompt.combatant_ids) for prompt in awaited(play)] == [["A"], ["late"]]


def test_an_effect_lasts_to_the_start_or_end_of_its_turns_round():
    play = in_order("A", "B", "C")
    for name, until in (("start", "UNTIL_START_OF_TURN"), ("end", "UNTIL_END_OF_NEXT_TURN")):
        play.do("apply_effect", name=name, bearer_ids=["A"], duration={"until": until})
    to_turn(play, "C")
    assert effects(play) == ["start", "end"]
    to_round(play, 2)
    assert effects(play) == ["end"]
    for face, name in enumerate("ABC", 1):
        play.declare(name, **RANGED)
        play.roll(name, face)
    to_turn(play, "C")
    assert effects(play) == ["end"]
    play.do("end_turn")
    assert effects(play) == []


def test_a_group_rolls_once_for_each_declaration():
    play = Play("greyhawk")
    play.do("add_combatants", entries=[{"sheet": {"name": "Goblin x3"}}])
    play.do("start_fight")
    play.do("declare", group="goblin", declaration=RANGED)
    assert [len(prompt.combatant_ids) for prompt in awaited(play)] == [3]
    play.declare(next(iter(play.fight.combatants)), actions=["spell"])
    assert [(prompt.dice, len(prompt.combatant_ids)) for prompt in awaited(play)] == [("1d10", 1), ("1d4", 2)]


def test_damage_dice_replace_the_attack_die_only_by_option():
    declaration = {"actions": ["move", "heavy_melee"], "damage_dice": "2d6"}
    assert dice_for(declaration) == "1d6 + 1d8"
    assert dice_for(declaration, {"weapon_damage_dice": True}) == "1d6 + 2d6"


@pytest.mark.parametrize("disrupts", [False, True])
def test_a_damaged_caster_is_limited_to_cantrips_only_by_option(disrupts):
    play = in_order("A", "B", options={"spell_disruption": disrupts})
    hurt(play, "B", 1)
    play.do("end_turn")
    assert offers(play, "B") == ["spell", "cantrip", "delay"][disrupts:]
    to_round(play, 2)
    play.do("declare", repeat=True)
    to_turn(play, "B")
    assert "spell" in offers(play, "B")


def test_a_table_can_have_its_own_dice():
    assert (
        dice_for({"actions": ["spell", "swap_gear"]}, {"dice": ["Spell d12", "swap gear: 1d8"]})
        == "1d12 + 1d8"
    )
    with refused("BAD_FORM", "spell d12"):
        Play("greyhawk", {"dice": ["sorcery d12"]})
