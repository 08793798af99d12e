import pytest

from tests.encounter.fights import awaited, hit, hurt, kinds, reasons, refused, to_round, to_turn
from turnlog_service.systems import registry
from turnlog_service.systems.adnd2e.modifiers import SPEEDS
from turnlog_service.testing.play import Play

SWORD = {"weapon": "short sword"}
GROUP = {"mode": "group"}


def individuals(options=None, **actors):
    """Each actor is a die's face, a declaration and perhaps traits. A face of 0 is not rolled."""
    play = Play("adnd2e", options)
    for name, (_, _, *traits) in actors.items():
        play.add(name, max_hp=20, traits=traits[0] if traits else {})
    play.do("start_fight")
    declare_and_roll(play, **actors)
    return play


def declare_and_roll(play, **actors):
    for name, (_, declaration, *_) in actors.items():
        play.declare(name, **declaration)
    for name, (face, *_) in actors.items():
        if face:
            play.roll(name, face)


def sides(options=GROUP, **members):
    """Each member is a side and a declaration."""
    play = Play("adnd2e", options)
    for name, (side, _) in members.items():
        play.add(name, side=side, max_hp=20)
    play.do("start_fight")
    for name, (_, declaration) in members.items():
        play.declare(name, **declaration)
    return play


def roll(play, **faces):
    for name, face in faces.items():
        play.roll(name, face)


def counts(play):
    return [(label.removeprefix("count "), *names) for label, names in play.order]


def modifier(declaration, **traits):
    return int(counts(individuals(A=(1, declaration, traits)))[0][0]) - 1


def test_case_1_the_handbooks_example():
    hasted, troll = {"situations": ["hasted"]}, ({"action": "natural weapons"}, {"size": "large"})
    play = individuals(
        hammer=(2, {"weapon": "warhammer +4", **hasted}),
        troll=(1, *troll),
        axe=(2, {"weapon": "7", **hasted}),
        wizard=(9, {"casting_time": 1, **hasted}),
        second_troll=(5, *troll),
    )
    assert counts(play) == [("0", "hammer"), ("7", "troll", "axe"), ("10", "wizard"), ("11", "second_troll")]
    assert reasons(play, "hammer") == ["d10 2 + warhammer (+4) 0 - hasted 2"]


@pytest.mark.parametrize(("face", "lost"), [(2, True), (3, False)])
def test_case_2_only_a_strictly_earlier_hit_loses_the_spell(face, lost):
    play = individuals(wizard=(3, {"casting_time": 3}), goblin=(face, SWORD))
    assert counts(play) == ([("5", "goblin"), ("6", "wizard")] if lost else [("6", "wizard", "goblin")])
    hit(play, "goblin", "wizard", "attack")
    play.do("end_turn")
    seen = kinds(event for events in play.log for event in events)
    assert ("spell_lost" in seen, "casting_completed" in seen, play.fight.round) == (lost, not lost, 2)


def test_case_3_only_tied_sides_roll_again():
    play = sides(A=("Party", SWORD), orc=("Orcs", SWORD), wolf=("Wolves", SWORD))
    roll(play, A=4, orc=4, wolf=7)
    assert [list(prompt.combatant_ids) for prompt in awaited(play)] == [["A"], ["orc"]]
    roll(play, A=9, orc=2)
    assert counts(play) == [("2", "orc"), ("7", "wolf"), ("9", "A")]


def test_a_new_face_that_ties_a_third_side_is_rolled_again_by_both():
    play = sides(A=("Party", SWORD), orc=("Orcs", SWORD), wolf=("Wolves", SWORD))
    roll(play, A=4, orc=4, wolf=7)
    roll(play, A=7, orc=2)
    roll(play, A=1, wolf=3)
    assert counts(play) == [("1", "A"), ("2", "orc"), ("3", "wolf")]


def test_from_the_third_roll_on_a_side_keeps_the_face_that_it_had_alone():
    play = sides(A=("Party", SWORD), orc=("Orcs", SWORD), wolf=("Wolves", SWORD))
    roll(play, A=4, orc=4, wolf=7)
    roll(play, A=5, orc=5)
    roll(play, A=7, orc=2)
    assert [list(prompt.combatant_ids) for prompt in awaited(play)] == [["A"]]
    roll(play, A=9)
    assert counts(play) == [("2", "orc"), ("7", "wolf"), ("9", "A")]


def test_case_4_in_group_mode_only_a_caster_adds_to_the_die():
    play = sides(A=("Party", SWORD), cleric=("Party", {"casting_time": 5}), orc=("Orcs", SWORD))
    roll(play, A=3, orc=6)
    assert counts(play) == [("3", "A"), ("6", "orc"), ("8", "cleric")]


def long_spell(options=None):
    return individuals(options, mage=(0, {"casting_rounds": 2, "name": "Summoning"}), orc=(5, SWORD))


def test_case_5_a_long_spell_goes_off_on_initiative_zero():
    play = long_spell()
    for face, declaration in ((5, SWORD), (1, {"situations": ["hasted"]})):
        for reaction in (False, True):
            with refused("ACTION_NOT_ALLOWED"):
                play.do("record_action", actor_id="mage", kind="move", reaction=reaction)
        play.do("end_turn")
        with refused("CANNOT_DECLARE"):
            play.declare("mage", **SWORD)
        declare_and_roll(play, orc=(face, declaration))
    assert (play.fight.round, counts(play)) == (3, [("initiative zero", "mage"), ("-1", "orc")])
    assert "casting_completed" in kinds(play.log[-1])
    assert [option.id for option in awaited(play)[0].options] == ["spell", "half_move"]


def test_case_5_a_hit_in_round_2_loses_it():
    play = long_spell()
    to_round(play, 2)
    to_turn(play)
    assert "spell_lost" in kinds(hit(play, "orc", "mage", "attack"))
    to_round(play, 3)
    assert [list(prompt.combatant_ids) for prompt in awaited(play)] == [["mage"], ["orc"]]


def test_by_option_a_long_spell_finishes_at_the_end_of_its_last_round():
    play = long_spell({"long_spells_end_round": True})
    play.do("end_turn")
    declare_and_roll(play, orc=(10, {"weapon": "arquebus", "attacks": 2}))
    assert (play.fight.round, play.order[-1]) == (2, ("end of round", ["mage"]))


def test_a_reset_round_brings_back_the_long_spell_that_went_off_in_it():
    play = long_spell()
    to_turn(play, "mage")
    play.do("reset_round")
    to_turn(play)
    assert (play.fight.round, play.active) == (3, ["mage"])


def test_damage_that_temporary_hit_points_absorb_still_loses_the_spell():
    play = individuals(wizard=(3, {"casting_time": 3}), goblin=(1, SWORD))
    play.do("set_vitals", combatant_id="wizard", temp_hp=9)
    assert "spell_lost" in kinds(hurt(play, "wizard", 2))


@pytest.mark.parametrize(
    ("declaration", "expected"),
    [
        ({"weapon": "Long Sword"}, 5),
        ({"weapon": "longsword +2"}, 3),
        ({"weapon": "+5 dagger"}, 0),
        ({"weapon": 9}, 9),
        ({"weapon": "dagger", "second_weapon": "battle axe"}, 7),
        ({"weapon": "two handed sword"}, 10),
        ({"weapon": "footman's mace"}, 7),
        ({"weapon": "awl pike"}, 13),
        ({"action": "scroll", "casting_time": 4}, 4),
        ({"casting_time": 0}, 0),
        ({"casting_time": 4, "situations": ["hasted", "slowed"]}, 6),
        ({"action": "breath weapon"}, 1),
        ({"action": "innate ability"}, 3),
        ({"action": "rod"}, 1),
        ({"action": "staff"}, 2),
        ({"action": "wand"}, 3),
        ({"action": "ring"}, 3),
        ({"action": "miscellaneous item"}, 3),
        ({"action": "potion"}, 4),
        ({"situations": ["set against charge"]}, -2),
        ({"situations": ["higher ground"]}, -1),
        ({"situations": ["waiting"]}, 1),
        ({"situations": ["wading or slippery"]}, 2),
        ({"situations": ["hindered"]}, 3),
        ({"situations": ["deep water"]}, 4),
        ({"situations": ["foreign environment"]}, 6),
        ({"modifier": -7}, -7),
    ],
)
def test_modifiers(declaration, expected):
    assert modifier(declaration) == expected


def test_natural_weapons_go_by_size():
    sizes = ("tiny", "small", "medium", "large", "huge", "gargantuan")
    assert [modifier({"action": "natural_weapons"}, size=size) for size in sizes] == [0, 3, 3, 6, 9, 12]


@pytest.mark.parametrize(
    ("declaration", "message"),
    [
        ({"weapon": "long swrod"}, "Try long sword"),
        ({"action": "spell"}, "A spell takes time"),
        ({"casting_time": 1, "casting_rounds": 1}, "either its casting time or"),
        ({"action": "wand", "casting_time": 1}, "Only a spell or scroll"),
        ({"action": "weapon"}, "needs a weapon"),
        ({"action": "weapon", "second_weapon": "dagger"}, "needs a weapon"),
        ({"action": "potion", "weapon": "dagger"}, "Only a weapon attack"),
        ({"action": "natural_weapons", "attacks": 3}, "claw, claw, bite"),
    ],
)
def test_a_declaration_that_does_not_add_up_is_refused(declaration, message):
    with refused("BAD_DECLARATION", message):
        modifier(declaration)


def test_further_attacks_wait_for_everyone_and_then_go_in_order():
    twice = {"weapon": "dagger", "attacks": 2}
    play = individuals(A=(5, twice), B=(1, twice), slow=(10, {"weapon": "arquebus"}))
    assert [names[0] for _, names in play.order] == ["B", "A", "slow", "B", "A"]


def test_a_spell_must_be_declared_before_the_roll():
    play = individuals(A=(1, SWORD), B=(0, SWORD))
    with refused("ALREADY_ROLLED"):
        play.declare("A", casting_time=1)
    play.roll("B", 9)
    with refused("ACTION_NOT_ALLOWED", "Declare a spell before the roll"):
        play.do("record_action", actor_id="A", kind="spell")


def test_monsters_share_a_die_once_all_have_declared_and_keep_their_own_modifiers():
    play = Play("adnd2e")
    for name in "XY":
        play.add(name, group="Goblins")
    play.do("start_fight")
    play.declare("X", **SWORD)
    with refused("NO_ROLL_DUE"):
        play.do("roll_due")
    declare_and_roll(play, Y=(4, {"casting_time": 1}))
    assert counts(play) == [("5", "Y"), ("7", "X")]


@pytest.mark.parametrize(
    ("number", "options", "advised"), [(14, {}, False), (15, {}, True), (15, GROUP, False)]
)
def test_group_mode_is_advised_from_15_and_not_enforced(number, options, advised):
    play = Play("adnd2e", options)
    play.do("add_combatants", entries=[{"sheet": {"name": "Orc"}, "count": number}])
    to_turn(play)
    assert ("group mode" in str(play.view().notices)) == advised


def test_group_mode_takes_ten_sides_and_no_more():
    play = sides(**{f"C{n}": (f"Side {n}", SWORD) for n in range(10)})
    play.do("roll_due")
    assert [count for count, _ in counts(play)] == [str(n) for n in range(1, 11)]
    assert len(play.log[-1]) < 150
    with refused("TOO_MANY_SIDES"):
        sides(**{f"C{n}": (f"Side {n}", SWORD) for n in range(11)})


def test_by_option_tied_sides_are_simultaneous():
    play = sides(GROUP | {"simultaneous_ties": True}, A=("Party", SWORD), orc=("Orcs", SWORD))
    roll(play, A=4, orc=4)
    assert counts(play) == [("4", "A", "orc")]


def test_by_option_side_members_add_their_own_modifiers():
    play = sides(GROUP | {"group_modifiers": True}, A=("Party", {"weapon": "voulge"}), orc=("Orcs", SWORD))
    roll(play, A=1, orc=4)
    assert counts(play) == [("7", "orc"), ("11", "A")]


def test_the_surprised_declare_nothing_in_round_1():
    play = Play("adnd2e")
    play.add("A")
    play.add("X", surprised=True)
    to_turn(play)
    assert [names for _, names in play.order] == [["A"]]
    to_turn(play, "X")
    assert play.fight.round == 2


def test_the_form_suggests_the_tables_weapons():
    fields = registry.describe(registry.require("adnd2e")).declaration.fields
    assert [choice.id for field in fields if field.name == "weapon" for choice in field.choices] == sorted(
        SPEEDS
    )
