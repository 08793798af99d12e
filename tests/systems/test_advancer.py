from itertools import combinations_with_replacement, product

import pytest
from google.protobuf.struct_pb2 import Struct
from msgspec.structs import replace

from tests.encounter.fights import awaited, hit, hurt, kinds, reasons, refused, to_round, to_turn
from turnlog_service.encounter.forms import pack
from turnlog_service.encounter.state import Declaration
from turnlog_service.testing.play import Play, player

SWORD = {"action": "melee"}
ARROW = {"action": "missile"}


def timed(action, segments, in_melee=False):
    return {"action": action, "segments": segments, "in_melee": in_melee}


def spell(segments, in_melee=False):
    return timed("spell", segments, in_melee)


def round_of(dice, party, foes, traits=None, **foe_sheet):
    """The party rolls the first die and the foes the second."""
    play = Play("advancer")
    for name in (*party, *foes):
        sheet = {"player_character": True} if name in party else foe_sheet
        play.add(name, max_hp=20, traits=(traits or {}).get(name, {}), **sheet)
    play.do("start_fight")
    next_round(play, dice, party, foes)
    return play


def next_round(play, dice, party, foes):
    for name, declaration in (party | foes).items():
        play.declare(name, **declaration)
    sides = [prompt for prompt in awaited(play) if prompt.dice == "1d6"]
    for prompt, face in zip(sides, dice, strict=True):
        play.do("roll_due", prompt_id=prompt.id, faces=[face])


def test_case_1_immediate_attacks_and_spells():
    play = round_of((5, 2), {"arrow": ARROW, "three": spell(3)}, {"sword": SWORD, "one": spell(1)})
    assert play.order == [("segment 1", ["arrow"]), ("segment 3", ["three", "one"]), ("segment 5", ["sword"])]
    assert reasons(play, "one") == ["1-segment spell + the lower die, lost 2 to 5"]


def test_case_2_a_hit_in_the_spells_own_slot_does_not_spoil_it():
    play = round_of((5, 2), {"mage": spell(3, in_melee=True)}, {"sword": SWORD})
    assert play.order == [("segment 5", ["mage", "sword"])]
    assert "casting_completed" in kinds(play.log[-1])
    assert "spell_lost" not in kinds(hit(play, "sword", "mage", "melee", damage="50"))
    assert kinds(play.do("record_action", actor_id="mage", kind="spell")) == ["action_recorded"]


def test_case_3_an_earlier_hit_loses_the_spell():
    play = round_of((4, 3), {"mage": spell(5)}, {"arrow": ARROW})
    assert play.order == [("segment 4", ["arrow"]), ("segment 5", ["mage"])]
    assert "spell_lost" in kinds(hit(play, "arrow", "mage", "missile"))
    assert kinds(play.do("end_turn")) == ["turn_ended", "slot_skipped", "round_opened"]


def test_case_4_a_losers_melee_spell_follows_rule_5():
    play = round_of((5, 1), {"wand": timed("device", 3)}, {"mage": spell(1, in_melee=True)})
    assert play.order == [("segment 2", ["mage"]), ("segment 3", ["wand"])]


def test_case_5_the_footnote_wins_and_the_reason_says_so():
    play = round_of((5, 1), {"A": spell(4), "B": spell(5, True)}, {"X": SWORD, "Y": spell(2, True)})
    assert play.order == [(f"segment {n}", [name]) for n, name in zip((4, 5, 6, 7), "AXBY", strict=True)]
    assert "rule 5 alone puts it before" in reasons(play, "Y")[0]


def test_the_remark_on_rule_5_does_not_tell_players_what_a_foe_declared():
    play = round_of((1, 5), {"Y": spell(2, True)}, {"A": spell(4), "B": spell(5, True)})
    assert "rule 5" in play.view().slots[-1].places[0].note
    assert "rule 5" not in str(play.view(player("Y")))


def test_case_6_a_tie():
    play = round_of((4, 4), {"sword": SWORD, "two": spell(2, True)}, {"claws": SWORD, "six": spell(6)})
    assert play.order == [("segment 2", ["two"]), ("segment 4", ["sword", "claws"]), ("segment 6", ["six"])]


def test_case_7_opening_and_closing():
    traits = {"sword": {"pace": "slowed"}, "fighter": {"routines": "two"}}
    play = round_of((6, 3), {"sword": SWORD}, {"fighter": SWORD, "charge": timed("charge", 2)}, traits)
    assert play.order == [
        ("opening", ["fighter"]),
        ("segment 2", ["charge"]),
        ("closing", ["sword"]),
        ("closing", ["fighter"]),
    ]


@pytest.mark.parametrize("dice", [(1, 6), (6, 1), (5, 5)])
def test_case_8_a_long_spell_runs_into_the_next_round_whatever_its_dice(dice):
    play = round_of((3, 1), {"mage": spell(14)}, {"orc": SWORD})
    assert play.order == [("segment 3", ["orc"])]
    play.do("end_turn")
    with refused("CANNOT_DECLARE"):
        play.declare("mage", **SWORD)
    next_round(play, dice, {}, {"orc": SWORD})
    assert ("segment 4", ["mage"]) in play.order


def test_a_long_caster_stays_exposed_and_declares_again_after_losing_the_spell():
    play = round_of((3, 1), {"mage": spell(25)}, {"orc": SWORD})
    to_round(play, 2)
    to_turn(play, "orc")
    assert "spell_lost" in kinds(hit(play, "orc", "mage", "melee"))
    play.do("end_turn")
    assert [list(prompt.combatant_ids) for prompt in awaited(play)] == [["mage"], ["orc"]]


def _sign(a, b):
    return (a > b) - (a < b)


def by_the_text(winner, loser, high, low):
    """-1 when the winner's action is first, 0 when they are simultaneous, 1 when the loser's is first."""
    n, m = winner.get("segments"), loser.get("segments")
    if high == low:
        return _sign(n or high, m or high)  # Rule 6
    if not n:
        return -1  # Rule 1
    if winner["action"] == "spell" and winner["in_melee"]:
        if not m:
            return _sign(n + low, high)  # Rule 4
        if loser["in_melee"]:
            return _sign(n + low, high + m)  # Its footnote
        return _sign(n + low, m + low)  # The summary
    if n == 1:
        return -1  # Rule 2
    return _sign(n, m + low) if m else _sign(n, high)  # Rules 5 and 3


def test_every_one_against_one_pairing_has_the_texts_verdict():
    actions = [
        SWORD,
        *map(timed, *zip(*product(("spell", "device"), range(1, 11), (False, True)), strict=True)),
    ]
    forms = []
    for action in actions:
        form = Struct()
        form.update(action)
        forms.append((action, Declaration(pack(form), "")))
    compared = 0
    for low, high in combinations_with_replacement(range(1, 7), 2):
        play = round_of((high, low), {"W": SWORD}, {"L": SWORD})
        for (winner, first), (loser, second) in product(forms, repeat=2):
            fight = replace(play.fight, declarations={"W": first, "L": second})
            ranks = {p.place.combatant_id: p.rank for p in play.system.placings(fight, fight.standing())}
            assert _sign(ranks["W"], ranks["L"]) == by_the_text(winner, loser, high, low), (winner, loser)
            compared += 1
    assert compared == 21 * 41 * 41


@pytest.mark.parametrize(
    "action", ["melee", "missile", "turn undead", "breath", "gaze", "at-will power", "device"]
)
def test_immediate_actions_and_a_device_that_needs_no_time(action):
    play = round_of((4, 2), {"W": {"action": action}}, {"L": {"action": action}})
    assert play.order == [("segment 1", ["W"]), ("segment 4", ["L"])]


@pytest.mark.parametrize(("action", "segment"), [("delay", 5), ("charge", 3)])
def test_a_losers_delay_takes_the_lower_die_and_a_charge_does_not(action, segment):
    play = round_of((6, 2), {"W": timed(action, 3)}, {"L": timed(action, 3)})
    assert (play.order[0][0], play.order[-1][0]) == ("segment 3", f"segment {segment}")


@pytest.mark.parametrize(("dice", "opening"), [((2, 5), [["L"], ["W"]]), ((3, 3), [["W", "L"]])])
def test_in_the_opening_winners_precede_losers_and_a_tie_is_shared(dice, opening):
    play = round_of(dice, {"W": ARROW}, {"L": SWORD}, {name: {"pace": "hasted"} for name in "WL"})
    assert play.order == [("opening", names) for names in opening]


def test_the_middle_of_three_routines_falls_as_usual():
    play = round_of((2, 5), {"F": SWORD}, {"orc": spell(1)}, {"F": {"routines": "three"}})
    assert [label for label, names in play.order if "F" in names] == ["opening", "segment 5", "closing"]


def test_three_per_two_rounds_is_two_in_odd_rounds():
    play = round_of((5, 2), {"F": SWORD}, {"orc": SWORD}, {"F": {"routines": "three per two rounds"}})
    assert len(reasons(play, "F")) == 2
    to_round(play, 2)
    next_round(play, (5, 2), {"F": SWORD}, {"orc": SWORD})
    assert play.order == [("segment 1", ["F"]), ("segment 5", ["orc"])]


def test_routines_are_for_melee_only():
    play = round_of((5, 2), {"F": ARROW}, {"orc": SWORD}, {"F": {"routines": "two"}})
    assert play.order[0] == ("segment 1", ["F"])


@pytest.mark.parametrize("pace", ["hasted", "slowed"])
def test_pace_does_not_change_a_casting_time(pace):
    assert round_of((5, 2), {"W": spell(3)}, {"L": SWORD}, {"W": {"pace": pace}}).order[0] == (
        "segment 3",
        ["W"],
    )


def test_a_total_past_ten_stays_in_the_round():
    assert round_of((6, 5), {"W": SWORD}, {"L": spell(9)}).order[-1] == ("segment 14", ["L"])


def test_a_hit_does_not_spoil_a_device_and_a_miss_does_not_spoil_a_spell():
    play = round_of((2, 5), {"wand": timed("device", 3), "mage": spell(3)}, {"orc": SWORD})
    events = hit(play, "orc", "wand", "melee", damage="3")
    events += play.do(
        "record_action", actor_id="orc", kind="melee", target_ids=["mage"], outcome="OUTCOME_MISS"
    )
    assert "spell_lost" not in kinds(events)
    assert kinds(play.do("end_turn")).count("casting_completed") == 2


@pytest.mark.parametrize("declaration", [{"action": "spell"}, {"action": "charge"}, timed("missile", 2)])
def test_segments_must_fit_the_action(declaration):
    with refused("BAD_DECLARATION", "segments"):
        round_of((5, 2), {"W": declaration}, {"L": SWORD})


def test_everyone_declares_before_the_dice_and_nobody_after():
    play = Play("advancer")
    play.add("A", player_character=True)
    play.add("X")
    play.do("start_fight")
    play.declare("A", **SWORD)
    with refused("NO_ROLL_DUE"):
        play.do("roll_due")
    play.declare("X", **SWORD)
    play.roll("X", 3)
    with refused("ALREADY_ROLLED"):
        play.declare("A", **ARROW)


def test_three_sides_must_form_two_coalitions():
    play = Play("advancer")
    for name, side in (("A", "Party"), ("X", "Orcs"), ("Y", "Wolves")):
        play.add(name, side=side)
    with refused("TOO_MANY_SIDES", "two coalitions"):
        play.do("start_fight")
    for side in ("Orcs", "Wolves"):
        play.do("set_side", side={"name": side, "coalition": "Horde"})
    play.do("start_fight")
    next_round(play, (2, 6), {"A": SWORD}, {"X": SWORD, "Y": SWORD})
    assert play.order == [("segment 1", ["X", "Y"]), ("segment 6", ["A"])]


def test_a_third_side_that_arrives_later_rolls_with_the_partys_opponents():
    play = round_of((5, 2), {"A": SWORD}, {"X": SWORD})
    play.add("Y", side="Wolves")
    to_round(play, 2)
    next_round(play, (2, 6), {"A": SWORD}, {"X": SWORD, "Y": SWORD})
    assert play.order == [("segment 1", ["X", "Y"]), ("segment 6", ["A"])]


def test_the_surprised_declare_nothing_in_round_1():
    play = Play("advancer")
    play.add("A", player_character=True)
    play.add("X", surprised=True)
    play.do("start_fight")
    with refused("CANNOT_DECLARE"):
        play.declare("X", **SWORD)
    next_round(play, (2, 6), {"A": SWORD}, {})
    assert play.order == [("segment 6", ["A"])]
    play.do("end_turn")
    assert len(awaited(play)) == 2


def test_the_die_of_a_hidden_side_is_not_in_a_characters_reason():
    play = round_of((5, 2), {"A": SWORD}, {"X": SWORD}, visibility="VISIBILITY_HIDDEN")
    assert reasons(play, "A", player("A")) == ["immediate, won"]


def test_a_caster_who_falls_before_the_dice_casts_nothing_and_keeps_a_turn():
    play = round_of((5, 2), {"A": SWORD}, {"X": SWORD})
    to_round(play, 2)
    play.declare("A", **spell(3))
    hurt(play, "A", 20)
    next_round(play, (5, 2), {}, {"X": SWORD})
    assert (play.order, play.fight.castings) == ([("segment 5", ["X"]), ("down", ["A"])], {})
