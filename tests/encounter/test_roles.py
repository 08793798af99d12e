import pytest

from tests.encounter.fights import gathered, hurt, refused, shown, to_turn
from turnlog.v1.access_pb2 import ROLE_OWNER
from turnlog.v1.command_pb2 import Command
from turnlog_service.encounter.state import Caller
from turnlog_service.refusal import Code, Refusal
from turnlog_service.testing.play import GAME_MASTER, SPECTATOR, player

OWNER = Caller("owner", "Owner", ROLE_OWNER)
ADA, BO = player("A"), player("B")
ONE = {"expression": "1"}


def setting_up():
    play = gathered("greyhawk")
    play.do("set_side", side={"name": "Empty"})
    play.do("set_group", group={"name": "Pack"})
    return play


def declared():
    play = setting_up()
    play.declare("A", actions=["move"])
    return play


def on_adas_turn():
    play = declared()
    play.do("apply_effect", name="Blessed", bearer_ids=["A"])
    to_turn(play, "A")
    return play


def after_a_hit():
    play = on_adas_turn()
    play.do("edit_combatant", combatant_id="A", sheet={"counters": [{"name": "Luck", "max": 1}]})
    play.do("apply_effect", name="Flying", bearer_ids=["A"], source_id="A", concentration=True)
    bite = {"name": "Bite", "attack_bonus": 0, "damage": "20"}
    play.do("use_action", actor_ids=["X"], made_up=bite, target_ids=["B"], faces=[20], reaction=True)
    return play


def after_adas_step():
    play = setting_up()
    hurt(play, "B", 1, by=ADA)
    return play


def after_adas_undo():
    play = after_adas_step()
    play.do("undo", ADA)
    return play


# Each command: a fight in which it is legal, its fields, and the players who may send it.
COMMANDS = {
    "add_combatants": (setting_up, {"entries": [{"sheet": {"name": "Z"}}]}, ()),
    "edit_combatant": (setting_up, {"combatant_id": "A", "sheet": {"max_hp": 99}}, ()),
    "remove_combatants": (setting_up, {"combatant_ids": ["A"]}, ()),
    "set_side": (setting_up, {"side": {"name": "Wolves"}}, ()),
    "remove_side": (setting_up, {"name": "Empty"}, ()),
    "set_group": (setting_up, {"group": {"name": "Band"}}, ()),
    "remove_group": (setting_up, {"name": "Pack"}, ()),
    "configure": (setting_up, {"name": "Ambush"}, ()),
    "start_fight": (setting_up, {}, ()),
    "declare": (setting_up, {"combatant_ids": ["A"], "nothing": True}, (ADA,)),
    "roll_due": (declared, {"combatant_id": "A"}, (ADA,)),
    "choose": (
        on_adas_turn,
        lambda play: {"prompt_id": play.view(ADA).prompts[-1].id, "option_id": "delay"},
        (ADA,),
    ),
    "record_action": (on_adas_turn, {"actor_id": "A", "kind": "move"}, (ADA,)),
    "end_turn": (on_adas_turn, {}, (ADA,)),
    "move_on": (on_adas_turn, {}, ()),
    "move_in_order": (on_adas_turn, {"combatant_id": "A"}, ()),
    "set_initiative": (on_adas_turn, {"combatant_id": "X", "total": 3}, ()),
    "reset_round": (on_adas_turn, {}, ()),
    "end_fight": (on_adas_turn, {}, ()),
    "roll_dice": (setting_up, {"combatant_id": "A", "dice": {"expression": "1d6"}}, (ADA,)),
    "damage": (setting_up, {"target_ids": ["X"], "amount": ONE}, (ADA, BO)),
    "heal": (setting_up, {"target_ids": ["X"], "amount": ONE, "source_id": "A"}, (ADA,)),
    "set_vitals": (setting_up, {"combatant_id": "A", "hp": 1}, ()),
    "apply_effect": (setting_up, {"name": "Hexed", "bearer_ids": ["X"], "source_id": "A"}, (ADA,)),
    "remove_effect": (on_adas_turn, lambda play: {"effect_id": shown(play, "A").effects[0].id}, (ADA,)),
    "add_note": (setting_up, {"text": "Hello"}, (ADA, BO)),
    "undo": (after_adas_step, {}, (ADA,)),
    "redo": (after_adas_undo, {}, (ADA,)),
    "add_entropy": (setting_up, {"text": "salt"}, (ADA, BO)),
    "rotate_seed": (setting_up, {}, ()),
    "use_action": (on_adas_turn, {"actor_ids": ["A"], "made_up": {"name": "Run"}, "kind": "move"}, (ADA,)),
    "overrule": (after_a_hit, {"outcome": "OUTCOME_MISS"}, ()),
    "set_counter": (after_a_hit, {"combatant_id": "A", "name": "Luck", "spend": 1}, (ADA,)),
    "drop_concentration": (after_a_hit, {"combatant_id": "A"}, (ADA,)),
    "stabilize": (after_a_hit, {"target_id": "B"}, (ADA, BO)),
}


OF_CAMPAIGNS = [
    "rest",
    "set_absent",
    "save_creatures",
    "remove_creatures",
    "edit_member",
    "set_joining",
    "settle_clash",
]


@pytest.mark.parametrize("kind", OF_CAMPAIGNS)
def test_a_campaigns_command_is_refused_in_a_fight(kind):
    with pytest.raises(Refusal, match="campaign"):
        setting_up().do(kind)


@pytest.mark.parametrize(
    "kind", [field.name for field in Command.DESCRIPTOR.fields if field.name not in OF_CAMPAIGNS]
)
def test_every_command_with_each_role(kind):
    prepare, fields, players = COMMANDS[kind]
    play = prepare()
    fields = fields(play) if callable(fields) else fields
    for caller in (OWNER, GAME_MASTER, ADA, BO, SPECTATOR):
        if caller.game_master or caller in players:
            senders = {(e.sender.id, e.sender.role) for e in play.branch().do(kind, caller, **fields)}
            assert senders == {(caller.id, caller.role)}
        else:
            with pytest.raises(Refusal) as caught:
                play.do(kind, caller, **fields)
            # Someone else's prompt is answered like an unknown one.
            assert caught.value.code == (
                Code.ABORTED if (kind, caller) == ("choose", BO) else Code.PERMISSION_DENIED
            )


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        ("damage", {"target_ids": ["X"], "amount": ONE}),
        ("heal", {"target_ids": ["A"], "amount": ONE}),
        ("record_action", {"actor_id": "A", "kind": "move", "target_ids": ["X"], "damage": ONE}),
    ],
)
def test_the_game_master_can_keep_damage_and_healing_to_themself(kind, fields):
    play = on_adas_turn()
    play.do("configure", settings={"forbid_player_damage": True})
    with refused("PLAYER_DAMAGE_FORBIDDEN"):
        play.do(kind, ADA, **fields)
    assert play.do(kind, **fields)


def test_the_game_master_can_forbid_entered_rolls():
    play = declared()
    play.do("configure", settings={"forbid_player_entered_rolls": True})
    with refused("ENTERED_ROLLS_FORBIDDEN"):
        play.roll("A", 1, by=ADA)
    play.roll("A", 1)
    assert "entered" in play.events(ADA)[0].text


def test_a_player_cannot_apply_a_secret_effect():
    with refused("GAME_MASTER_ONLY"):
        setting_up().do("apply_effect", ADA, name="Hex", bearer_ids=["X"], source_id="A", secret=True)


def test_an_ended_fight_takes_only_notes():
    play = setting_up()
    play.do("end_fight")
    play.do("add_note", text="Loot: 30 gp")
    with refused("FIGHT_ENDED"):
        hurt(play, "X", 1)
