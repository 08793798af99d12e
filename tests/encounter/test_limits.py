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


def crowd(size, ruleset="dnd5e", **sheet):
    """A is up, and the others share the next slot."""
    play = Play("dnd5e", ruleset=ruleset)
    first = {"id": "A", "sheet": {"name": "A", "player_character": True}, "initiative": 9}
    play.do(
        "add_combatants", entries=[first, entry(size, max_hp=9, **sheet)["entries"][0] | {"initiative": 1}]
    )
    play.do("start_fight")
    return play, list(play.fight.combatants)[1:]


def moving_on_from_unjudged_attacks(size):
    play, ids = crowd(size, "plain")
    play.do("use_action", made_up={"attack": True}, target_ids=ids)
    play.do("end_turn")
    return lambda: play.do("move_on")


def rolling_the_last_half_of_many_saves(size):
    play, ids = crowd(size, player_character=True)
    play.do("use_action", made_up={"save": "wisdom"}, target_ids=ids)
    return lambda: play.do("roll_due", player(*ids[size // 2 :]))


def rolling_everyones_death_save(size):
    play, ids = crowd(size, player_character=True)
    play.do("damage", target_ids=ids, amount={"expression": "9"})
    play.do("end_turn")
    return lambda: play.do("roll_due")


def dealing_many_types_to_many_defences(size):
    play, ids = crowd(2, resistances=[f"type{number}" for number in range(size // 2)])
    damage = "+".join(f"1[{number}]" for number in range(size // 3))
    return lambda: play.do("damage", target_ids=ids, amount={"expression": damage})


@pytest.mark.parametrize(
    "prepare",
    [
        moving_on_from_unjudged_attacks,
        rolling_the_last_half_of_many_saves,
        rolling_everyones_death_save,
        dealing_many_types_to_many_defences,
    ],
)
def test_the_work_of_actions_grows_in_step_with_their_size(prepare):
    prepare(10)()
    small, large = (calls_made(prepare(size)) for size in (50, 200))
    assert large < 8 * small


def test_an_actions_effects_count_together():
    play, ids = crowd(500)
    with refused("LIMIT_EXCEEDED", "2,000 effects"):
        play.do("use_action", made_up={"effects": [{"name": name} for name in "abcde"]}, target_ids=ids)


def test_a_crowd_leaves_no_more_effects_than_their_bearer_has_room_for():
    play, _ = crowd(101, actions=[{"name": "Spit", "effects": [{"name": "Wet"}]}])
    play.do("end_turn")
    play.do("use_action", group="Z", name="Spit", target_ids=["A"])
    assert (len(play.fight.effects), play.events()[-1].text) == (100, "A has too many effects to gain Wet.")


def test_a_player_cannot_give_a_turn_more_rolls_than_a_revision_holds():
    play, ids = crowd(5)
    burning = {"name": "Burning", "source_id": "A", "recurring": {"damage": f"200d6[{'x' * 40}]"}}
    with refused("LIMIT_EXCEEDED", "1,000 effects"):
        for _ in range(100):
            play.do("apply_effect", player("A"), bearer_ids=ids, **burning)
    assert "turn_began" in kinds(play.do("end_turn"))


def test_a_view_has_room_for_all_the_actions_and_offers_that_sheets_can_hold():
    actions = [{"name": f"{number:0200}", "uses": 1} for number in range(100)]
    with refused("LIMIT_EXCEEDED", "1,800,000 bytes"):
        crowd(30, actions=actions)
    play, _ = crowd(29, actions=actions)
    play.do("end_turn")
    assert play.view().ByteSize() < 2_000_000
    play, ids = crowd(2, counters=[{"name": name, "max": 1, "turns_save": True} for name in "abc"])
    play.do("use_action", made_up={"save": "wisdom"}, target_ids=ids, outcome="OUTCOME_FAILURE")
    assert sum(prompt.optional for prompt in play.view().prompts) == 2


def test_overrules_in_a_request_and_the_outcomes_that_are_kept_for_them():
    play, ids = crowd(1)
    misses = {"made_up": {"attack": True}, "outcome": "OUTCOME_MISS"}
    play.do("use_action", target_ids=ids, **misses)
    there_and_back = [Command(overrule={"outcome": f"OUTCOME_{name}"}) for name in ("HIT", "MISS")]
    play.submit(there_and_back * 25)
    with refused("LIMIT_EXCEEDED", "50 outcomes"):
        play.submit(there_and_back * 26)
    for _ in range(2):
        play.do("use_action", target_ids=ids * 3000, **misses)
    assert len(play.fight.recent.events) <= 5_000
