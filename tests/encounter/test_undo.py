import pytest

from tests.encounter.fights import (
    effects,
    gathered,
    hurt,
    kinds,
    refused,
    shown,
    to_last_turn,
    to_round,
    under_way,
    until,
)
from turnlog.v1.command_pb2 import Command
from turnlog.v1.view_pb2 import PHASE_SETUP
from turnlog_service.dice import notation, seeds
from turnlog_service.testing.play import Play, player


def test_17_an_effect_that_expired_comes_back_with_its_time(system_id):
    play = under_way(system_id)
    play.do("apply_effect", name="Poisoned", bearer_ids=["A"], duration={"rounds": 1})
    poison = shown(play, "A").effects[0]
    until(play, lambda: not effects(play))
    play.do("undo")
    assert list(shown(play, "A").effects) == [poison]


def test_18_undo_goes_back_to_the_beginning_and_no_further_and_redo_all_the_way_forward(system_id):
    play = under_way(system_id)
    to_round(play, 3)
    fights = [state.fight for state in play.states[1:]]
    for earlier in reversed(fights[:-1]):
        play.do("undo")
        assert play.fight == earlier
    assert (play.fight.phase, play.view().undo_revision) == (PHASE_SETUP, 0)
    with refused("NOTHING_TO_UNDO"):
        play.do("undo")
    for later in fights[1:]:
        play.do("redo")
        assert play.fight == later
    with refused("NOTHING_TO_REDO"):
        play.do("redo")


def test_19_undo_across_a_round_with_a_skipped_turn_makes_the_real_turn_active(system_id):
    play = under_way(system_id)
    last = play.branch()
    to_last_turn(last)
    for name in last.active:
        play.do("set_vitals", combatant_id=name, defeated=True)
    to_last_turn(play)
    real, revision = play.active, play.state.revision
    to_round(play, 2)
    for _ in range(play.state.revision - revision):
        play.do("undo")
    assert (play.fight.round, play.active) == (1, real)
    assert not set(real) & set(last.active)


@pytest.mark.parametrize("misclick", ["reset_round", "end_fight"])
def test_20_a_reset_or_an_end_can_be_undone(system_id, misclick):
    play = under_way(system_id)
    before = play.fight
    play.do(misclick)
    play.do("undo")
    assert play.fight == before


def test_20_no_roll_comes_from_a_revealed_seed(system_id):
    play = under_way(system_id)
    old = play.do("end_fight")[1].seed_revealed.seed
    promised = play.do("undo")[1].seed_committed.commitment
    roll = play.do("roll_dice", dice={"expression": "9d1000"})[0].rolled.roll
    new = bytes.fromhex(play.do("rotate_seed")[0].seed_revealed.seed)
    assert new.hex() != old
    assert seeds.commitment(new) == promised
    assert roll.dice == notation.roll("9d1000", seeds.seeded_faces(new, seeds.NO_ENTROPY, roll.number)).dice


def test_redoing_the_end_reveals_the_new_seed_too():
    play = gathered("chain")
    play.do("end_fight")
    play.do("undo")
    assert kinds(play.do("redo")) == ["redone", "seed_revealed", "seed_revealed"]


def test_an_undone_roll_stays_in_the_log_and_its_number_is_not_used_again():
    play = Play("chain")
    play.do("roll_dice", dice={"expression": "1d20"})
    play.do("undo")
    assert play.do("roll_dice", dice={"expression": "1d20"})[0].rolled.roll.number == 2
    assert play.events(revision=2)[0].event.rolled.roll.number == 1


def test_a_new_step_ends_what_could_be_redone():
    play = gathered("chain")
    play.do("undo")
    hurt(play, "A", 1)
    with refused("NOTHING_TO_REDO"):
        play.do("redo")


def test_two_presses_of_undo_take_back_one_revision():
    play = gathered("chain")
    revision = play.view().undo_revision
    play.do("undo", revision=revision)
    with refused("REVISION_PASSED"):
        play.do("undo", revision=revision)


def test_a_player_undoes_and_redoes_only_their_own_latest_step_and_never_a_roll():
    play, ada, bo = gathered("chain"), player("A"), player("B")
    with refused("NOT_YOURS"):
        play.do("undo", ada)
    hurt(play, "B", 3, by=ada)
    assert (play.view(ada).undo_revision, play.view(bo).undo_revision) == (play.state.revision, 0)
    play.do("undo", ada)
    with refused("NOT_YOURS"):
        play.do("redo", bo)
    play.do("redo", ada)
    assert shown(play, "B").vitals.hp == 17
    for faces in ([], [4]):
        play.do("roll_dice", ada, dice={"expression": "1d6", "faces": faces})
        with refused("NOT_YOURS"):
            play.do("undo", ada)


def test_an_undo_is_alone_in_its_request():
    with refused("NOT_ALONE"):
        gathered("chain").submit([Command(undo={}), Command(start_fight={})])
