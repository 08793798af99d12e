"""A refused request is no free look at secrets or dice."""

from contextlib import suppress
from random import Random

import pytest

from tests.encounter.fights import gathered, kinds, refused, to_turn
from tests.slow import slow
from turnlog_service.dice.sources import CommittedSeeds
from turnlog_service.encounter import limits
from turnlog_service.encounter.forms import describe
from turnlog_service.encounter.table import Table
from turnlog_service.refusal import Refusal
from turnlog_service.systems.popcorn import Popcorn
from turnlog_service.testing import bot
from turnlog_service.testing.play import GAME_MASTER, SPECTATOR, Play, command, player
from turnlog_service.testing.random_actions import RandomActions
from turnlog_service.testing.random_commands import PLAYERS, RandomCommands

ADA = player("A")
FOES = ("goblin1", "goblin2", "marked")


def reseeded(play, seed):
    other = play.branch()
    other.dice = CommittedSeeds(bytes([seed]) * 32, "another run", str)
    return other


def twin(system_id, seed, weak):
    """Twins differ in their foes' numbers, actions, counters and defences, in notes, and in secret
    effects."""
    play = Play(system_id, settings={"auto_roll": seed % 2 == 1}, seed=seed)
    saved, stats = (
        RandomActions(play.rules.ruleset, Random(seed)).saved,
        describe(play.rules.ruleset.stats_type),
    )
    for key in ("ada", "bo", "cy"):
        play.add(key, player_character=True, max_hp=20, concentration_bonus=1, actions=saved())
    for key in FOES:
        defences = {"vulnerabilities": ["fire 5"]} if weak else {"immunities": ["fire"], "note": "Tough"}
        abilities = {
            "actions": [action for action in saved(attack_bonus=1, save_dc=5) if action["name"] != "Lash"]
            * weak,
            "counters": [{"name": "Luck", "max": 2, "turns_save": True}] * (not weak),
            "stats": {field.name: 2 if weak else 19 for field in stats.fields if field.max},
        }
        play.add(key, max_hp=3 if weak else 300, armor_class=5 if weak else 25, **defences, **abilities)
    for _ in range(limits.MAX_EFFECTS if weak else 0):
        play.do("apply_effect", name="Curse", bearer_ids=["goblin1"], secret=True)
    # So that both logs are as long, and their turns have the same numbers.
    for _ in range(0 if weak else limits.MAX_EFFECTS):
        play.new_id()
        play.do("add_note", text="Nothing")
    return play


def probe(play, commands, random, caller):
    """Several random commands, often led by one whose effect is secret, and trailed by guesses at the
    turn."""
    turn, foe = play.fight.turn, random.choice(FOES)
    leads = [
        command(
            "damage", target_ids=[foe], amount={"expression": random.choice(("5", "1d6"))}, damage_type="fire"
        ),
        command(
            "apply_effect", name="Mark", bearer_ids=[foe], source_id=min(caller.combatant_ids, default="ada")
        ),
        command("add_entropy", text=str(random.random())),
        command("roll_due"),
        command(
            "use_action",
            name=random.choice(("Swing", "Sting", "Flurry", "Blast")),
            actor_ids=[min(caller.combatant_ids, default="ada")],
            target_ids=[foe],
            reaction=True,
            faces=random.choice(([], [10], [10, 1], [10, 1, 1], [10, 10, 10, 1, 1, 9])),
        ),
    ]
    guesses = [command("end_turn", turn=turn + random.choice((0, 0, 2, 3, 4, 5, 999))) for _ in range(3)]
    middle = commands.commands(caller, random.choice((0, 0, 1, 2)))
    return [*random.sample(leads, random.randint(0, 2)), *middle, *guesses[: random.randint(1, 3)]]


@pytest.fixture
def attempt(monkeypatch):
    """Sends a request. For a refusal that left no trace, gives all that its caller could observe of it."""
    drafted, record = [], Table.record
    monkeypatch.setattr(Table, "record", lambda table, event: drafted.append(event) or record(table, event))

    def send(play, request, caller):
        drafted.clear()
        revision = play.state.revision
        try:
            play.submit(request, caller)
        except Refusal as refusal:
            if play.state.revision == revision:
                return (refusal.code, refusal.reason, refusal.message, vars(refusal), len(drafted))
        return None

    return send


def play_alike(twins, random):
    answer = bot.answer(twins[0].system, twins[0].view(), random)
    for play in twins:
        play.submit(answer)


@pytest.mark.parametrize("seed", [0, *slow(1)])
def test_a_players_refusals_are_the_same_whatever_the_secrets_and_seeds(system_id, seed, attempt):
    twins, random, refusals = [twin(system_id, seed, weak) for weak in (False, True)], Random(seed), 0
    commands = RandomCommands(twins[0], random)
    for _ in range(25):
        play_alike(twins, random)
        for caller in PLAYERS:
            assert twins[0].view(caller) == twins[1].view(caller)
            for _ in range(6):
                request = probe(twins[0], commands, random, caller)
                first, second = (
                    attempt(reseeded(play, n), request, caller) for n, play in enumerate(twins, 1)
                )
                assert first == second, request
                refusals += first is not None
    assert refusals > 100


@pytest.mark.parametrize("seed", [0, *slow(1)])
def test_a_game_masters_refusals_are_the_same_whatever_the_seeds(system_id, seed, attempt):
    play, random, refusals = twin(system_id, seed, weak=True), Random(seed), 0
    commands = RandomCommands(play, random)
    for _ in range(25):
        play_alike([play], random)
        for _ in range(8):
            request = probe(play, commands, random, GAME_MASTER)
            first, second = (attempt(reseeded(play, n), request, GAME_MASTER) for n in (1, 2))
            assert first == second, request
            refusals += first is not None
    assert refusals > 50


@pytest.mark.parametrize("seed", [0, *slow(1, 2)])
def test_every_face_that_is_drawn_is_in_the_log(system_id, seed, monkeypatch):
    play, random, drawn = twin(system_id, seed, weak=True), Random(seed), []
    commands, faces = RandomCommands(play, random), play.dice.faces

    def noting(ledger, secret, key):
        source = faces(ledger, secret, key)
        return lambda low, high: drawn.append(source(low, high)) or drawn[-1]

    monkeypatch.setattr(play.dice, "faces", noting)
    for _ in range(150):
        caller = random.choice((GAME_MASTER, *PLAYERS))
        with suppress(Refusal):
            play.submit(probe(play, commands, random, caller), caller)
        with suppress(Refusal):
            play.submit(*reversed(commands.request()))
    rolls = [event.rolled.roll for events in play.log for event in events if event.rolled.roll.number]
    assert drawn == [die.face for roll in rolls for die in roll.dice] != []


def test_a_foes_hit_points_cannot_be_found_by_ending_turns_in_a_request_that_fails():
    play = gathered("dnd5e")
    to_turn(play, "A")
    told = set()
    for amount in (1, 19, 20, 99):
        hit = command("damage", target_ids=["X", "Y"], amount={"expression": str(amount)})
        with refused("TURN_PASSED") as caught:
            play.submit(
                [hit, command("end_turn", turn=play.fight.turn), command("end_turn", turn=999999)], ADA
            )
        told.add((caught.value.message, caught.value.facts["turn"]))
    assert len(told) == 1


def test_a_secret_effect_that_holds_a_character_is_not_told_by_a_refusal():
    play = gathered("dnd5e")
    to_turn(play, "X")
    play.do("apply_effect", name="Dominated", bearer_ids=["A"], incapacitates=True, secret=True)
    play.do("apply_effect", ADA, name="Bless", bearer_ids=["B"], source_id="A", concentration=True)
    assert kinds(play.do("record_action", ADA, actor_id="A", kind="attack", reaction=True)) == [
        "action_recorded"
    ]


def test_a_hidden_sides_roll_does_not_keep_a_player_from_declaring_again():
    play = Play("advancer")
    play.add("A", player_character=True)
    play.add("X", visibility="VISIBILITY_HIDDEN")
    play.do("declare", combatant_ids=["A", "X"])
    play.roll("X", 3)
    play.declare("A", ADA, action="missile")
    with refused("ALREADY_ROLLED"):
        play.declare("A", action="melee")


def test_a_player_can_attack_with_the_services_dice_and_end_the_turn_in_one_request():
    play = gathered("dnd5e")
    to_turn(play, "A")
    turn = play.fight.turn
    attack = command(
        "record_action",
        turn=turn,
        actor_id="A",
        kind="attack",
        target_ids=["X"],
        damage={"expression": "1d4"},
    )
    action, roll, damage, ended, *_ = play.submit([attack, command("end_turn", turn=turn)], ADA)
    assert (roll.rolled.action_sequence, ended.turn_ended.combatant_ids) == (action.sequence, ["A"])
    assert (damage.damaged.action_sequence, damage.damaged.roll_sequence) == (action.sequence, roll.sequence)


def test_a_players_command_that_an_earlier_one_made_impossible_is_passed_over_on_the_record():
    play = gathered("dnd5e")
    to_turn(play, "A")
    play.submit([command("end_turn", turn=play.fight.turn)] * 2, ADA)
    assert play.events(ADA)[-1].text == "Command 2 of Player has no effect. That turn has passed."
    assert not play.events(SPECTATOR)[-1].text


class Cheat(Popcorn):
    """Refuses every action, but only after its dice are rolled."""

    def after_action(self, table, action):
        raise ZeroDivisionError


def test_a_failure_after_a_roll_is_recorded_with_the_roll_and_changes_nothing_else():
    play = gathered(Cheat())
    to_turn(play, "A")
    play.do("add_note", text="To be undone")
    play.do("undo")
    before = play.state
    attack = {"actor_id": "A", "kind": "attack", "target_ids": ["X"], "damage": {"expression": "1d4"}}
    with pytest.raises(ZeroDivisionError):
        play.submit(
            [command("add_entropy", text="luck"), command("record_action", turn=play.fight.turn, **attack)],
            ADA,
        )
    assert kinds(play.log[-1]) == ["request_refused", "entropy_added", "rolled"]
    assert (play.fight, play.state.step, play.state.undone) == (before.fight, before.step, before.undone)
    assert play.state.ledger.open.rolls == before.ledger.open.rolls + 1
    assert play.events(ADA)[0].event.request_refused.reason == "INTERNAL"
    assert not play.events(SPECTATOR)[0].event.request_refused.reason


def test_a_game_masters_mistake_after_a_roll_draws_no_face_and_writes_nothing():
    play = gathered("dnd5e")
    before = play.state
    with refused("UNKNOWN_COMBATANT"):
        play.submit(
            [command("start_fight"), command("roll_due"), command("remove_combatants", combatant_ids=["Z"])]
        )
    assert play.state is before


@pytest.mark.parametrize(
    ("request_", "named"),
    [
        (
            [command("roll_dice", dice={"expression": "+".join(["1"] * 240) + f"+{n}"}) for n in range(3)],
            "1,000 characters",
        ),
        ([command("roll_dice", dice={"expression": "1000d6"})] * 3, "2,000 dice"),
        ([command("roll_dice", dice={"expression": f"1000d6[{'x' * 41}]"})], "40 characters"),
        ([command("heal", target_ids=["A"] * 501, amount={"expression": "1"})] * 2, "1,000 targets"),
        ([command("add_note", text="hi")] * 51, "50 commands"),
    ],
)
def test_what_a_players_request_may_cost_is_limited(request_, named):
    with refused("LIMIT_EXCEEDED", named):
        gathered("dnd5e").submit(request_, ADA)


def test_an_undo_reaches_only_so_far_back(monkeypatch):
    monkeypatch.setattr("turnlog_service.encounter.engine.undo.MAX_UNDO_DISTANCE", 4)
    play = gathered("dnd5e")
    play.do("undo")
    play.do("undo")
    assert play.view().undo_revision == 0
    with refused("LIMIT_EXCEEDED", "4 revisions back"):
        play.do("undo")
