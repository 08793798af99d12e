import pytest

from tests.encounter.fights import (
    actors,
    gathered,
    hurt,
    kinds,
    refused,
    shown,
    to_round,
    to_turn,
    under_way,
    until,
)
from turnlog.v1.combatant_pb2 import Health
from turnlog_service.encounter.system import Reactions
from turnlog_service.testing.play import SPECTATOR, Play, player


def alone(**sheet):
    play = Play("chain")
    play.add("X", **sheet)
    return play


def heal(play, target, amount, **fields):
    return play.do("heal", target_ids=[target], amount={"expression": str(amount)}, **fields)


def vitals(play, name="X"):
    return shown(play, name).vitals


@pytest.mark.parametrize(
    ("defences", "damage_type", "taken"),
    [
        (["resistances"], "FIRE", 3),
        (["resistances"], "cold", 7),
        (["resistances"], "", 7),
        (["vulnerabilities"], "fire", 14),
        (["resistances", "vulnerabilities"], "fire", 6),
        (["immunities", "vulnerabilities"], " fire ", 0),
    ],
)
def test_typed_damage(defences, damage_type, taken):
    play = alone(max_hp=20, **{field: ["Fire"] for field in defences})
    hurt(play, "X", 7, damage_type=damage_type)
    assert vitals(play).hp == 20 - taken


@pytest.mark.parametrize(("damage", "word"), [(0, "UNHURT"), (9, "HURT"), (10, "BLOODIED"), (99, "DOWN")])
def test_health_as_a_word(damage, word):
    play = alone(max_hp=20)
    hurt(play, "X", damage)
    assert Health.Name(shown(play, "X", SPECTATOR).vitals.health) == f"HEALTH_{word}"


def test_temporary_hit_points_go_first_and_do_not_add_up():
    play = alone(max_hp=20)
    heal(play, "X", 5, temporary=True)
    heal(play, "X", 3, temporary=True)
    hurt(play, "X", 7)
    assert (vitals(play).hp, vitals(play).temp_hp) == (18, 0)


def test_healing_stops_at_full_and_brings_back_the_defeated():
    play = alone(max_hp=20)
    hurt(play, "X", 50)
    heal(play, "X", 5, temporary=True)
    assert (vitals(play).hp, vitals(play).defeated) == (0, True)
    assert heal(play, "X", 50)[0].healed.gained == 20
    assert (vitals(play).hp, vitals(play).defeated) == (20, False)


def test_unknown_hit_points_stay_unknown():
    play = alone()
    hurt(play, "X", 500)
    assert (vitals(play).HasField("hp"), Health.Name(vitals(play).health)) == (False, "HEALTH_HURT")


@pytest.mark.parametrize(
    ("amount", "left"), [("1d4-9", 20), ("7/2", 17), ("{3, 8}kh1", 12), ("{3, 8}dh1", 17)]
)
def test_an_amount_is_any_expression_and_never_negative(amount, left):
    play = alone(max_hp=20)
    hurt(play, "X", amount)
    assert vitals(play).hp == left


def test_a_fireball_is_one_roll_one_revision_and_one_undo():
    play = gathered("chain")
    fireball = {"expression": "2d6", "faces": [6, 5]}
    events = play.do("damage", target_ids=list("XYX"), half_target_ids=["Y", "A"], amount=fireball)
    assert kinds(events) == ["rolled", "damaged", "damaged", "damaged"]
    assert [vitals(play, name).hp for name in "ABXY"] == [15, 20, 9, 15]
    play.do("undo")
    assert [vitals(play, name).hp for name in "ABXY"] == [20] * 4


def test_hit_points_follow_a_new_maximum_and_cannot_pass_it():
    play = alone(max_hp=20)
    play.do("edit_combatant", combatant_id="X", sheet={"max_hp": 30})
    hurt(play, "X", 5)
    play.do("edit_combatant", combatant_id="X", sheet={"max_hp": 40})
    assert vitals(play).hp == 25
    with refused("BAD_HIT_POINTS"):
        play.do("set_vitals", combatant_id="X", hp=41)


def test_a_downed_character_keeps_a_turn_and_a_defeated_foe_is_skipped(system_id):
    play = gathered(system_id)
    play.do("damage", target_ids=["A", "X"], amount={"expression": "20"})
    events = to_turn(play, "A")
    assert play.fight.round == 1
    with refused("ACTION_NOT_ALLOWED", "no state to act"):
        play.do("record_action", actor_id="A", kind="other")
    assert "X" not in actors(events + to_round(play, 3))


def test_one_reaction_a_round_where_the_system_has_them(system_id):
    play = under_way(system_id)
    reactor = next(name for name in "ABXY" if name not in play.active)

    def react():
        return kinds(play.do("record_action", player(reactor), actor_id=reactor, kind="other", reaction=True))

    react()
    if play.system.reactions is not Reactions.UNLIMITED:
        with refused("ACTION_NOT_ALLOWED", "used their reaction"):
            react()
        until(play, lambda: not shown(play, reactor).reacted)
        by_turn = play.system.reactions is Reactions.PER_TURN
        assert reactor in play.active if by_turn else play.fight.round == 2
    assert react() == ["action_recorded"]


def test_an_action_out_of_turn_is_refused(system_id):
    play = under_way(system_id)
    with refused("ACTION_NOT_ALLOWED", "not the turn"):
        play.do(
            "record_action", actor_id=next(name for name in "ABXY" if name not in play.active), kind="other"
        )
