"""What the view says of saved actions, and of who may use them, is what the server then does."""

import pytest

from turnlog.v1 import view_pb2 as pb
from turnlog_service.refusal import Refusal
from turnlog_service.testing.play import SPECTATOR, Play

ACTIONS = [
    {"name": "Sword", "attack_bonus": 7, "damage": "1d8+4[slashing]", "text": "It glows."},
    {
        "name": "Hex",
        "save": "wisdom",
        "save_dc": 13,
        "effects": [{"name": "Slow", "duration": {"rounds": 2}}],
    },
    {"name": "Mend", "healing": "1d4", "uses": 1},
    {"name": "Parry", "reaction": True},
    {"name": "Tail", "damage": "1", "legendary_cost": 3},
]


def duel(system_id="dnd5e"):
    play = Play(system_id, ruleset="dnd5e")
    ann = {"name": "Ann", "player_character": True, "max_hp": 20, "actions": ACTIONS}
    orc = {"name": "Orc", "max_hp": 500, "armor_class": 10, "actions": ACTIONS[:4]}
    entries = [{"id": "Ann", "sheet": ann, "initiative": 1}, {"id": "Orc", "sheet": orc, "initiative": 20}]
    play.do("add_combatants", entries=entries)
    play.do("start_fight")
    return play


def test_each_saved_action_has_a_summary_and_says_when_it_is_offered():
    actions = duel().view().combatants[0].actions
    assert [(one.summary, one.declarable, one.between_fights) for one in actions] == [
        ("+7 to hit; 1d8+4[slashing]", True, False),
        ("DC 13 wisdom save; Slow (2 rounds)", True, False),
        ("heals 1d4; 1 a day", True, True),
        ("reaction", False, False),
        ("always hits; 1; legendary, costs 3", False, False),
    ]


def accepted(play, name, reaction):
    try:
        play.branch().do("use_action", actor_ids=["Ann"], name=name, target_ids=["Orc"], reaction=reaction)
    except Refusal:
        return False
    return True


def offered(who, at):
    barred = {pb.OUT_OF_TURN_REACTION: who.cannot_react, pb.OUT_OF_TURN_BETWEEN_TURNS: who.unable}
    return at not in who.used_up and not barred.get(who.actions[at].out_of_turn, True)


STEPS = {
    "fresh": None,
    "reacted": ("use_action", {"actor_ids": ["Ann"], "name": "Parry"}),
    "spent": ("set_counter", {"combatant_id": "Ann", "name": "Mend", "left": 0}),
    "tired": ("set_counter", {"combatant_id": "Ann", "name": "Legendary actions", "left": 2}),
    "held": ("apply_effect", {"name": "Held", "bearer_ids": ["Ann"], "incapacitates": True}),
    "down": ("damage", {"target_ids": ["Ann"], "amount": {"expression": "20"}}),
}


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("system_id", ["dnd5e", "pf2e"])
def test_what_is_offered_out_of_turn_is_what_is_accepted(system_id, step):
    play = duel(system_id)
    if STEPS[step]:
        play.do(STEPS[step][0], **STEPS[step][1])
    assert play.active == ["Orc"]
    ann = play.view().combatants[0]
    assert [offered(ann, at) for at in range(len(ACTIONS))] == [
        accepted(play, action.name, reaction=not action.legendary_cost) for action in ann.sheet.actions
    ]


def test_players_learn_nothing_of_a_foes_actions_or_of_a_secret_effect():
    play = duel()
    play.do("use_action", actor_ids=["Orc"], name="Mend", target_ids=["Orc"], reaction=True)
    play.do("apply_effect", name="Held", bearer_ids=["Ann"], incapacitates=True, secret=True)
    ann, orc = play.view().combatants
    assert (ann.unable, orc.cannot_react, orc.used_up) == (True, True, [2])
    ann, orc = play.view(SPECTATOR).combatants
    assert not (ann.unable or ann.cannot_react or orc.actions or orc.cannot_react or orc.used_up)


def test_only_the_systems_that_roll_a_d20_take_totals(system_id):
    assert Play(system_id).view(SPECTATOR).takes_totals == (system_id in ("dnd5e", "pf2e"))
