"""A player says what they do, and never how it comes out."""

from random import Random

import pytest
from google.protobuf.descriptor import FieldDescriptor

from tests.encounter.fights import effects, hurt, refused, to_turn, until
from turnlog.v1.command_pb2 import Command
from turnlog.v1.dice_pb2 import ROLL_SOURCE_SERVICE
from turnlog_service.dice.sources import PlainDice
from turnlog_service.encounter.checks import player_fields
from turnlog_service.encounter.ruleset import first_face
from turnlog_service.refusal import Refusal
from turnlog_service.testing.play import SPECTATOR, Play, command, player

ADA = player("A")
STRICT = {"forbid_player_entered_rolls": True}
SWORD = {"name": "Sword", "attack_bonus": 5, "damage": "1d8"}
STATS = {
    "dnd5e": ({"wisdom_save": 2}, "wisdom"),
    "pf2e": ({"will": 2}, "will"),
    "old-school": ({"save_spells": 12, "thac0": 15}, "spells"),
}


def duel(ruleset="dnd5e", settings=None, **foe):
    """It is the turn of A, whom Ada plays. B is another player's, and X a foe."""
    play = Play("dnd5e", settings=settings, ruleset=ruleset)
    stats, save = STATS[ruleset]
    hold = {"name": "Hold", "save": save, "save_dc": 13, "effects": [{"name": "Held"}]}
    sheet = {"max_hp": 50, "armor_class": 15, "stats": stats, "actions": [SWORD, hold]}
    sheets = {"A": {"player_character": True}, "B": {"player_character": True}, "X": foe}
    entries = [
        {"id": key, "sheet": {"name": key, **sheet, **more}, "initiative": 9 - index}
        for index, (key, more) in enumerate(sheets.items())
    ]
    play.do("add_combatants", entries=entries)
    play.do("start_fight")
    return play


LOADED = [
    "20",
    "1d20min20",
    "1d20rr<20",
    "100d20kh1",
    "1d1+19",
    "{1d20,20}kh1",
    "max(1d20,20)",
    "1d20*0+20",
    "3d20ro<20kh1",
    "{3d20kh1,3d20kh1,3d20kh1}kh1",
    "1d20*0+38+1d2",
    "4d100",
]
OUTSIZED = ["1d20+500", "1d20*100", "1d20+50d6"]
NUMBERS = [1, 2, 5, 20, 1000, -1000]


def leaves(descriptor, path=()):
    """The path to each plain field, at any depth."""
    for field in descriptor.fields:
        if field.message_type and field.message_type.file.package == "turnlog.v1":
            yield from leaves(field.message_type, (*path, field))
        else:
            yield (*path, field)


def fill(message, path, random):
    *outer, field = path
    for step in outer:
        message = getattr(message, step.name)
        if step.is_repeated:
            message = message[0] if message else message.add()
    if field.message_type:
        if field.message_type.full_name == "google.protobuf.Struct":
            getattr(message, field.name)["modifier"] = random.choice((100, -100, 2))
        return
    if field.enum_type:
        value = random.choice(field.enum_type.values).number
    elif field.cpp_type == FieldDescriptor.CPPTYPE_STRING:
        value = random.choice((*LOADED, *OUTSIZED, "1d20+3", "X", "B", "success", "held"))
    elif field.cpp_type == FieldDescriptor.CPPTYPE_BOOL:
        value = True
    else:
        value = random.choice(NUMBERS if field.cpp_type == FieldDescriptor.CPPTYPE_INT32 else NUMBERS[:-1])
    if field.is_repeated:
        getattr(message, field.name).append(value)
    else:
        setattr(message, field.name, value)


def legal_commands(play):
    """One for each way in which a player's request can lead to a roll or an outcome."""
    use = {"turn": play.fight.turn, "target_ids": ["X"]}
    record = {**use, "actor_id": "A", "kind": "attack"}
    save, owed = play.fight.combatants["A"].sheet.actions[1], play.view(ADA).prompts[-1].id
    return [
        command("use_action", name="Sword", **use),
        command("use_action", name="Hold", **use),
        command("use_action", made_up=SWORD, **use),
        command("use_action", made_up=save, **use),
        command("record_action", roll={"expression": "1d20+5"}, damage={"expression": "1d8"}, **record),
        command("record_action", damage={"expression": "1d8"}, **record),
        command("roll_due", prompt_id=owed),
        command("roll_dice", dice={"expression": "1d20"}),
        command("damage", target_ids=["X"], amount={"expression": "1d6"}),
    ]


def played_with(play, sent, d20):
    """The events of a request when its first d20s show this face. The rest are random, since a die may be
    rolled again for as long as it shows one face."""
    trial, fixed, random = play.branch(), [d20] * 300, Random(0)
    trial.dice = PlainDice(
        lambda low, high: fixed.pop() if fixed and high == 20 else random.randint(low, high)
    )
    return trial.submit([sent], ADA)


def verdicts(events):
    """Each outcome, with the face that it rests on."""
    rolls = {event.sequence: event.rolled.roll for event in events if event.HasField("rolled")}
    assert all(roll.source == ROLL_SOURCE_SERVICE for roll in rolls.values())
    assert not any(event.action_recorded.outcome for event in events)
    assert not any(event.damaged.critical and not event.damaged.judged_sequence for event in events)
    attempts = [event.judged.attempt for event in events if event.HasField("judged")]
    return [
        (first_face(rolls[attempt.roll_sequence]), attempt.total, attempt.against) for attempt in attempts
    ]


@pytest.mark.parametrize("ruleset", STATS)
def test_where_the_service_rolls_no_field_of_a_players_command_sets_a_face_or_an_outcome(ruleset):
    play, random = duel(ruleset, STRICT), Random(1)
    play.do("use_action", actor_ids=["X"], name="Hold", target_ids=["A"], reaction=True)
    accepted = judged = 0
    for base in legal_commands(play):
        (kind, payload), *_ = base.ListFields()
        paths = list(leaves(payload.DESCRIPTOR, (kind,)))
        for chosen in [[path] for path in paths * 8] + [random.sample(paths, 2) for _ in range(40)]:
            sent = Command.FromString(base.SerializeToString())
            for path in chosen:
                fill(sent, path, random)
            try:
                low = verdicts(played_with(play, sent, 2))
            except Refusal:
                continue
            high = verdicts(played_with(play, sent, 19))
            accepted, judged = accepted + 1, judged + len(low)
            for (face, total, against), (other_face, _, _) in zip(low, high, strict=False):
                assert (face, other_face) == (2, 19), sent
                assert abs(total - against) < 40, sent
    assert (accepted > 500, judged > 300) == (True, True)


def test_a_field_is_refused_until_it_is_named(monkeypatch):
    play = duel()
    assert play.do("add_note", ADA, text="Hello", public=True)
    monkeypatch.setitem(player_fields._FREE, "AddNote", "text")
    monkeypatch.setattr(player_fields, "is_free", player_fields.is_free.__wrapped__)
    with refused("GAME_MASTER_ONLY", "'public'"):
        play.do("add_note", ADA, text="Hello", public=True)


def test_the_table_names_only_fields_that_exist():
    pool = Command.DESCRIPTOR.file.pool
    for table in (player_fields._FREE, player_fields._ENTERED):
        for name, fields in table.items():
            assert set(fields.split()) <= set(pool.FindMessageTypeByName(f"turnlog.v1.{name}").fields_by_name)


@pytest.mark.parametrize("expression", ["1d20", "d20-1", "3d20kh1+7", "1d20ro1+5+1d4", "2d20kl1[blinded]+3"])
def test_honest_dice_to_hit_pass_where_the_service_rolls(expression):
    events = duel(settings=STRICT).do(
        "use_action", ADA, made_up={"attack_dice": expression}, target_ids=["X"]
    )
    assert [event.judged.attempt.called for event in events if event.HasField("judged")] == [False]


@pytest.mark.parametrize("expression", ["1d20min10+7", "6d10kh3", "1d100"])
def test_any_dice_pass_for_a_roll_that_nothing_judges(expression):
    play, dice = duel(settings=STRICT), {"expression": expression}
    assert play.do("roll_dice", ADA, dice=dice)
    assert play.do("record_action", ADA, actor_id="A", kind="spell", target_ids=["X"], roll=dice)


@pytest.mark.parametrize(
    "figures", [{"attack_dice": "1d2+9"}, {"attack_bonus": 99}, {"save": "wisdom", "save_dc": 99}]
)
def test_a_sheet_does_not_vouch_for_its_own_figures(figures):
    play = duel(settings=STRICT)
    play.do("edit_combatant", combatant_id="A", sheet={"actions": [{"name": "Doom", **figures}]})
    with refused("ENTERED_ROLLS_FORBIDDEN"):
        play.do("use_action", ADA, name="Doom", target_ids=["X"])


def test_a_declaration_does_not_fix_initiative_where_the_service_rolls():
    play = Play("adnd2e", settings=STRICT)
    play.add("A", player_character=True)
    with refused("ENTERED_ROLLS_FORBIDDEN"):
        play.declare("A", ADA, weapon="dagger", modifier=-100)
    play = Play("greyhawk", {"weapon_damage_dice": True})
    play.add("A", player_character=True)
    with refused("BAD_DECLARATION"):
        play.declare("A", ADA, actions=["melee"], damage_dice="1d1")


@pytest.mark.parametrize("expression", LOADED)
def test_a_players_loaded_dice_are_marked_where_entered_rolls_are_allowed(expression):
    play = duel()
    play.do("use_action", ADA, made_up={"attack_dice": expression}, target_ids=["X"])
    assert "(called by Player)" in play.events(SPECTATOR)[-1].text


def test_a_players_own_outcome_is_marked():
    play = duel()
    play.do("use_action", ADA, name="Sword", target_ids=["X"], outcome="OUTCOME_CRITICAL_HIT")
    assert "A critically hits X (called by Player)." in [event.text for event in play.events(SPECTATOR)]
    play.do("record_action", ADA, actor_id="A", kind="attack", target_ids=["X"], outcome="OUTCOME_HIT")
    assert play.events(SPECTATOR)[0].text == "A acts: attack on X: a hit (called by Player)."


@pytest.mark.parametrize("targets", [["X"], ["B"], ["A", "X"]])
def test_a_player_never_calls_someone_elses_save(targets):
    with refused("NOT_YOURS", "someone else's save"):
        duel().do("use_action", ADA, name="Hold", target_ids=targets, outcome="OUTCOME_FAILURE")


def test_a_called_hit_does_not_call_the_save_that_follows_it():
    play = duel()
    sting = {**SWORD, "save": "wisdom", "save_dc": 13}
    events = play.do("use_action", ADA, made_up=sting, target_ids=["X"], outcome="OUTCOME_HIT")
    assert [event.judged.attempt.called for event in events if event.HasField("judged")] == [True, False]


def test_the_figures_of_a_games_best_characters_pass_where_the_service_rolls():
    play = duel("pf2e", STRICT)
    for action in ({"attack_bonus": 33}, {"attack_dice": "2d20kh1+5+1d4"}, {"save": "will", "save_dc": 44}):
        assert play.do("use_action", ADA, made_up=action, target_ids=["X"], circumstances={"modifier": -2})


def test_where_the_service_rolls_the_game_master_calls_a_check_that_has_no_bonus():
    play = duel(settings=STRICT)
    play.do("apply_effect", name="Bless", bearer_ids=["A"], source_id="A", concentration=True)
    hurt(play, "A", 4)
    assert not [prompt for prompt in play.view(ADA).prompts if "oncentration" in prompt.text and prompt.yours]
    play.choose("Lost")
    assert effects(play) == []


def test_a_player_makes_up_no_legendary_action():
    play = duel()
    to_turn(play, "X")
    with refused("GAME_MASTER_ONLY", "legendary cost"):
        play.do("use_action", ADA, actor_ids=["A"], made_up={**SWORD, "legendary_cost": 1}, target_ids=["X"])


def test_a_player_sets_aside_only_their_own_defences():
    play = duel(immunities=["fire"])
    with refused("NOT_YOURS", "defences"):
        hurt(play, "X", 5, by=ADA, damage_type="fire", ignore_defences=True)
    assert hurt(play, "A", 5, by=ADA, ignore_defences=True)


@pytest.mark.parametrize(
    "step",
    [
        command("damage", target_ids=["X"], amount={"expression": "7"}),
        command("heal", target_ids=["X"], amount={"expression": "7"}),
        command("apply_effect", name="Poisoned", bearer_ids=["X"], source_id="A"),
        command("use_action", turn=0, made_up={"damage": "7"}, target_ids=["X"], reaction=True),
    ],
)
@pytest.mark.parametrize("immune", [[], ["poisoned"]])
def test_a_player_cannot_undo_what_told_them_of_a_foe(step, immune):
    play = duel(stats={"condition_immunities": immune})
    play.submit([step], ADA)
    assert play.view(ADA).undo_revision == 0
    with refused("NOT_YOURS", "told you nothing of a foe"):
        play.do("undo", ADA)
    assert play.do("undo")


def test_a_player_undoes_a_slip_that_told_them_nothing():
    play = duel()
    for step in (lambda: hurt(play, "B", 7, by=ADA), lambda: play.do("end_turn", ADA)):
        step()
        play.do("undo", ADA)
    assert (play.active, play.fight.combatants["B"].hp) == (["A"], 50)


def test_a_player_cannot_end_their_turn_to_see_who_lies_in_wait():
    play = duel(visibility="VISIBILITY_ON_FIRST_TURN")
    until(play, lambda: play.active == ["B"])
    play.do("end_turn", player("B"))
    with refused("NOT_YOURS"):
        play.do("undo", player("B"))


def test_a_player_cannot_put_the_latest_step_out_of_the_game_masters_reach():
    play = duel()
    hurt(play, "A", 9)
    with refused("BUDGET_SPENT", "play does not go on"):
        for _ in range(2_001):
            play.do("add_entropy", ADA, text="salt")
    play.do("undo")
    assert play.fight.combatants["A"].hp == 50


def test_a_player_leaves_the_game_master_room_for_effects_and_prompts():
    play = duel()
    with refused("LIMIT_EXCEEDED", "50 effects"):
        for _ in range(100):
            play.do("apply_effect", ADA, name="Hex", bearer_ids=["X"], source_id="A")
    for _ in range(2):
        play.do("use_action", ADA, name="Sword", target_ids=["X"] * 100, ask_for_faces=True)
    play.do("apply_effect", name="Prone", bearer_ids=["X"])
    assert play.do("use_action", actor_ids=["X"], name="Hold", target_ids=["B"], reaction=True)


def test_players_share_their_half_of_the_room_for_effects():
    play, heavy = duel(), {"name": "Mend", "recurring": {"healing": f"200d6[{'x' * 38}]"}}
    for key in "AB":
        with refused("LIMIT_EXCEEDED", "1,000 effects"):
            for _ in range(50):
                play.do("apply_effect", player(key), bearer_ids=[key], source_id=key, **heavy)
    assert {effect.source_id for effect in play.fight.effects.values()} == {"A"}
    assert play.do("apply_effect", bearer_ids=["X"], **heavy)


@pytest.mark.parametrize("kind", ["stabilize", "heal", "remove_effect"])
def test_where_the_service_rolls_the_helpless_do_not_help_themselves(kind):
    play = duel(settings=STRICT)
    play.do("apply_effect", name="Paralyzed", bearer_ids=["A"], source_id="X")
    hurt(play, "A", 50)
    fields = {
        "stabilize": {"target_id": "A"},
        "heal": {"target_ids": ["A"], "amount": {"expression": "5"}},
        "remove_effect": {"effect_id": next(iter(play.fight.effects))},
    }[kind]
    with refused("ENTERED_ROLLS_FORBIDDEN", "nobody of yours can act"):
        play.do(kind, ADA, **fields)
    assert play.do(kind, player("A", "B"), **fields)
