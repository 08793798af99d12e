"""Choosing a saved action is the declaration, and that action is the one offered when the turn comes."""

import pytest

from tests.encounter.fights import gathered, refused, shown, to_round, to_turn, until
from turnlog.v1.turn_pb2 import PROMPT_KIND_DECLARE
from turnlog_service.systems import registry
from turnlog_service.testing.play import player

ADA = player("A")
ACTIONS = [
    {"name": "Long sword", "attack": True, "damage": "1d8"},
    {"name": "Mace", "attack": True},
    {"name": "Flail of Doom", "attack": True, "speed": 9},
    {"name": "Sling", "attack": True, "category": "CATEGORY_RANGED"},
    {"name": "Claw", "attack": True, "category": "CATEGORY_NATURAL"},
    {"name": "Frenzy", "multiattack": ["Claw", "Claw"]},
    {"name": "Two blows", "multiattack": ["Long sword", "Mace"]},
    {"name": "Fireball", "casting_time": 3, "damage": "2", "uses": 1},
    {"name": "Summons", "casting_time": 14},
    {"name": "Breath", "category": "CATEGORY_BREATH", "damage": "2"},
    {"name": "Wand", "category": "CATEGORY_DEVICE"},
    {"name": "Gaze", "category": "CATEGORY_POWER"},
    {"name": "Spark", "category": "CATEGORY_CANTRIP"},
    {"name": "Hide"},
    {"name": "Parry", "reaction": True},
]
DECLARING = [key for key, system in registry.installed().items() if system.declaration_type]


def armed(system_id):
    play = gathered(system_id)
    play.do("edit_combatant", combatant_id="A", sheet={"actions": ACTIONS})
    play.do("start_fight")
    return play


def own_prompt(play):
    return next((prompt for prompt in play.view(ADA).prompts if prompt.yours and prompt.actions), None)


@pytest.mark.parametrize(
    ("system", "action", "words"),
    [
        ("advancer", "Long sword", "Long sword (melee)"),
        ("advancer", "Sling", "Sling (missile)"),
        ("advancer", "Fireball", "Fireball (3-segment spell)"),
        ("advancer", "Breath", "Breath (breath)"),
        ("adnd2e", "Long sword", "long sword"),
        ("adnd2e", "Mace", "Mace (footman's mace)"),
        ("adnd2e", "Flail of Doom", "Flail of Doom (weapon speed 9)"),
        ("adnd2e", "Two blows", "Two blows (long sword)"),
        ("adnd2e", "Frenzy", "Frenzy (medium natural weapons)"),
        ("adnd2e", "Fireball", "Fireball (spell, casting time 3)"),
        ("adnd2e", "Summons", "Summons (1-round spell)"),
        ("greyhawk", "Sling", "Sling (ranged)"),
        ("greyhawk", "Fireball", "Fireball (spell)"),
        ("side", "Fireball", "Fireball (spell)"),
        ("side", "Sling", "Sling (fight)"),
    ],
)
def test_the_system_makes_its_declaration_of_an_action(system, action, words):
    play = armed(system)
    play.do("declare", ADA, combatant_ids=["A"], action=action.lower())
    assert shown(play, "A").declared == words


@pytest.mark.parametrize("system", DECLARING)
def test_every_action_that_is_offered_can_be_declared_and_is_then_used_without_its_name(system):
    start = armed(system)
    assert own_prompt(start).actions == [action["name"] for action in ACTIONS[:-1]]
    for name in own_prompt(start).actions:
        play = start.branch()
        play.do("declare", ADA, combatant_ids=["A"], action=name)
        until(play, lambda play=play: "A" in play.active and getattr(own_prompt(play), "declared_action", ""))
        assert own_prompt(play).declared_action == name
        assert play.fight.round == 1 or name == "Summons"
        events = play.do("use_action", ADA, target_ids=["X"])
        assert any(event.HasField("action_recorded") for event in events)


@pytest.mark.parametrize("system", DECLARING)
def test_a_spell_that_is_used_up_cannot_be_declared_or_repeated(system):
    play = armed(system)
    play.do("declare", ADA, combatant_ids=["A"], action="Fireball")
    to_turn(play, "A")
    play.do("use_action", ADA, target_ids=["X"])
    to_round(play, 2)
    prompt = own_prompt(play)
    assert (prompt.kind, prompt.can_repeat, "Fireball" in prompt.actions) == (
        PROMPT_KIND_DECLARE,
        False,
        False,
    )
    for again in ({"action": "Fireball"}, {"repeat": True}):
        with refused("USED_UP"):
            play.do("declare", ADA, combatant_ids=["A"], **again)


def test_fields_of_the_form_are_added_to_the_action():
    play = armed("advancer")
    play.do("declare", combatant_ids=["A"], action="Fireball", declaration={"in_melee": True, "segments": 5})
    assert shown(play, "A").declared == "Fireball (5-segment spell in melee)"


@pytest.mark.parametrize(("action", "count"), [("Long sword", 6), ("Flail of Doom", 10), ("Fireball", 4)])
def test_in_2e_an_actions_speed_is_added_to_the_die(action, count):
    play = armed("adnd2e")
    play.do("declare", combatant_ids=["A"], action=action)
    play.do("declare", combatant_ids=list("BXY"), nothing=True)
    play.roll("A", 1)
    to_turn(play, "A")
    assert play.fight.slots_of("A")[0].label == f"count {count}"


@pytest.mark.parametrize(
    ("added", "dice"),
    [
        ({"actions": ["move"]}, "1d6 + 1d6"),
        ({"actions": ["melee", "move"]}, "1d6 + 1d6"),
        ({"actions": ["move", "move"]}, "1d6 + 1d6 + 1d6"),
        ({"actions": ["spell"], "bonus": ["ranged"]}, "1d6 + 1d10 + 1d4"),
    ],
)
def test_in_greyhawk_what_is_added_rolls_beside_the_sword(added, dice):
    play = armed("greyhawk")
    play.do("declare", ADA, combatant_ids=["A"], action="Long sword", declaration=added)
    play.do("declare", combatant_ids=list("BXY"), nothing=True)
    assert [prompt.dice for prompt in play.view(ADA).prompts if prompt.dice] == [dice]
    to_turn(play, "A")
    assert own_prompt(play).declared_action == "Long sword" and "Long sword" in own_prompt(play).actions


def test_in_2e_situations_and_a_modifier_add_to_an_actions_own():
    play, own = gathered("adnd2e"), {"situations": ["higher_ground"], "modifier": -1}
    play.do("edit_combatant", combatant_id="A", sheet={"actions": [ACTIONS[0] | {"declaration": own}]})
    play.do("start_fight")
    more = {"situations": ["hindered"], "modifier": 4}
    play.do("declare", combatant_ids=["A"], action="Long sword", declaration=more)
    assert shown(play, "A").declared == "long sword, higher ground -1, hindered 3, modifier 3"
