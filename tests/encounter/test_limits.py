import sys

import pytest
from msgspec.structs import replace

from tests.encounter.fights import gathered, kinds, refused, to_turn
from turnlog.v1.command_pb2 import Command
from turnlog_service.testing.play import SPECTATOR, Play, player

NOTE = Command(add_note={"text": "n"})


def entry(count=0, **sheet):
    return {"entries": [{"count": count, "sheet": {"name": "Z"} | sheet}]}


@pytest.mark.parametrize(
    ("command", "at_limit", "past_it", "named"),
    [
        ("add_combatants", entry(996), entry(997), "1,000 combatants"),
        ("add_combatants", entry(name="Z x996"), entry(name="Z x999999999"), "1,000 combatants"),
        ("add_combatants", entry(2, name="n" * 200), entry(name="n" * 201), "200 characters"),
        ("add_combatants", entry(note="n" * 4000), entry(note="n" * 4001), "4,000 characters"),
        ("add_combatants", entry(max_hp=10**6), entry(max_hp=10**6 + 1), "1,000,000"),
        ("add_combatants", entry(immunities=["a"] * 100), entry(immunities=["a"] * 101), "100 entries"),
        ("add_note", {"text": "n" * 4000}, {"text": "n" * 4001}, "4,000 characters"),
        ("configure", {"name": "n" * 200}, {"name": "n" * 201}, "200 characters"),
        (
            "configure",
            {"options": {"dice": ["spell d8"] * 100}},
            {"options": {"dice": ["x"] * 101}},
            "100 values",
        ),
        ("roll_dice", {"dice": {"expression": "1000d6"}}, {"dice": {"expression": "1001d6"}}, "1,000 dice"),
    ],
)
def test_a_limit_can_be_reached_and_its_refusal_names_it(command, at_limit, past_it, named):
    play = gathered("greyhawk")
    with refused("LIMIT_EXCEEDED", named):
        play.do(command, **past_it)
    assert play.do(command, **at_limit)


def test_a_player_cannot_fill_a_revision_with_text():
    play, note = gathered("chain"), Command(add_note={"text": "n" * 4000})
    with refused("LIMIT_EXCEEDED", "100,000 bytes"):
        play.submit([note] * 25, player("A"))
    assert len(play.submit([note] * 24, player("A"))) == 24


def test_commands_in_a_request():
    play = Play("chain")
    assert len(play.submit([NOTE] * 1000)) == 1000
    with refused("LIMIT_EXCEEDED", "1,000 commands"):
        play.submit([NOTE] * 1001)


def test_effects_on_a_combatant():
    play, hex_a = gathered("chain"), Command(apply_effect={"name": "Hex", "bearer_ids": ["A"]})
    play.submit([hex_a] * 100)
    with refused("LIMIT_EXCEEDED", "100 effects"):
        play.submit([hex_a])


def test_a_full_log_can_still_be_ended():
    play = Play("chain")
    play.states[-1] = replace(play.state, sequence=999_999)
    play.submit([NOTE])
    with refused("LIMIT_EXCEEDED", "1,000,000 events"):
        play.submit([NOTE])
    assert "seed_revealed" in kinds(play.do("end_fight"))


def calls_made(work):
    """A measure of work that no busy machine disturbs."""
    count = 0

    def counting(frame, event, argument):
        nonlocal count
        count += 1

    sys.setprofile(counting)
    try:
        work()
    finally:
        sys.setprofile(None)
    return count


def battle(system_id, size):
    """Everyone joins, is placed, bears an effect, is hit, and is shown to a spectator."""
    play = Play(system_id)
    sheets = ({"name": "Hero", "player_character": True, "max_hp": 9}, {"name": "Orc", "max_hp": 9})
    play.do("add_combatants", entries=[{"sheet": sheet, "count": size // 2} for sheet in sheets])
    play.do("set_group", group={"name": "Orc", "separate_initiative": system_id != "savage-worlds"})
    everyone = list(play.fight.combatants)
    to_turn(play)
    play.do("apply_effect", name="Slowed", bearer_ids=everyone, duration={"until": "UNTIL_END_OF_NEXT_TURN"})
    play.do("damage", target_ids=everyone, amount={"expression": "1d4"})
    assert len(play.events(SPECTATOR)) > size == len(play.view(SPECTATOR).combatants)


def test_work_grows_in_step_with_the_number_of_combatants(system_id):
    battle(system_id, 10)
    small, large = (calls_made(lambda size=size: battle(system_id, size)) for size in (100, 400))
    assert large < 6 * small


def test_a_run_of_commands_does_not_cost_a_pass_over_the_fight_each(system_id):
    def work(size):
        play = Play(system_id)
        play.do("add_combatants", **entry(size, max_hp=9))
        play.do("start_fight")
        hits = [
            Command(damage={"target_ids": [key], "amount": {"expression": "1"}})
            for key in play.fight.combatants
        ]
        return calls_made(lambda: play.submit(hits))

    assert work(400) < 6 * work(100)
