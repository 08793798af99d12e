"""The party goes into a fight as it stands at the start, and its wounds come back exactly once."""

from random import Random

import pytest

from tests.campaign.group import refused
from turnlog import commands
from turnlog.v1 import campaign_pb2 as pb
from turnlog.v1.combatant_pb2 import Entry, Sheet
from turnlog.v1.effect_pb2 import Recurring


def test_a_fight_takes_the_party_as_it_stands_at_the_start_and_not_as_it_was_prepared(group):
    fight = group.prepare()
    group.gm.damage(group.id, "ada", 7)
    group.gm.set_absent(group.id, "bo")
    view = group.gm.start_fight(fight).view
    assert {who.id: who.vitals.hp for who in view.combatants} == {"orc": 15, "ada": 23}


def test_hit_points_counters_and_lasting_effects_come_back_and_go_into_the_next_fight(group):
    gm, fight = group.gm, group.start()
    gm.submit(
        fight,
        commands.damage("ada", 12),
        commands.set_counter("ada", "Slots", spend=2),
        commands.apply_effect("Exhaustion 2", "ada"),
        commands.apply_effect("Blessed", "ada", rounds=10),
        commands.apply_effect("Held", "ada", recurring=Recurring(save="wisdom", save_dc=12)),
        commands.damage("bo", 99),
    )
    assert group.hp("ada") == 30
    gm.end_fight(fight)
    for where in (group.id, group.start("Next")):
        ada = group.character("ada", where)
        assert (ada.vitals.hp, ada.counters[0].left, [(e.name, e.value) for e in ada.effects]) == (
            18,
            1,
            [("Exhaustion", 2)],
        )
    assert group.character("bo").vitals.dead
    assert "bo" not in [who.id for who in gm.get_encounter(where).combatants]


def test_an_undone_end_gives_the_wounds_back_and_a_redone_one_counts_them_once(group):
    gm, fight = group.gm, group.start()
    gm.damage(fight, "ada", 12)
    gm.end_fight(fight)
    seen = [group.hp("ada")]
    for step in (gm.undo, gm.redo, gm.undo, gm.redo):
        step(fight)
        seen.append(group.hp("ada"))
    gm.configure(fight, name="Renamed after its end")
    assert [*seen, group.hp("ada")] == [18, 30, 18, 30, 18, 18]
    assert [(f.name, f.status) for f in group.view().fights] == [
        ("Renamed after its end", pb.FIGHT_STATUS_PAST)
    ]


def test_healing_between_an_end_and_its_undo_and_redo_stands(group):
    gm, fight = group.gm, group.start()
    gm.damage(fight, "ada", 12)
    gm.end_fight(fight)
    gm.heal(group.id, "ada", 5)
    gm.undo(fight)
    gm.redo(fight)
    assert (group.hp("ada"), list(group.view().clashes)) == (23, [])


@pytest.mark.parametrize(
    ("settlement", "hp"), [(pb.SETTLEMENT_BOTH, 15), (pb.SETTLEMENT_FIGHT, 20), (pb.SETTLEMENT_CAMPAIGN, 25)]
)
def test_a_character_hurt_in_two_running_fights_waits_for_the_game_master(group, settlement, hp):
    gm, first, second = group.gm, group.start("First"), group.start("Second")
    gm.damage(first, "ada", 5)
    gm.damage(second, "ada", 10)
    gm.damage(second, "bo", 3)
    gm.end_fight(first)
    gm.end_fight(second)
    (clash,) = group.view().clashes
    assert (group.hp("ada"), group.hp("bo"), clash.character_id) == (25, 27, "ada")
    assert [option.label.split(": ")[1] for option in clash.options] == ["15 hp", "20 hp", "25 hp"]
    gm.settle_clash(group.id, second, "ada", settlement)
    gm.configure(second, name="Renamed")
    assert (group.hp("ada"), list(group.view().clashes)) == (hp, [])
    with refused("NO_CLASH"):
        gm.settle_clash(group.id, second, "ada", settlement)


def test_two_fights_that_change_different_things_both_count_unasked(group):
    gm, first, second = group.gm, group.start("First"), group.start("Second")
    gm.damage(first, "ada", 5)
    gm.set_counter(second, "ada", "Slots", spend=1)
    gm.end_fight(first)
    gm.end_fight(second)
    ada = group.character("ada")
    assert (ada.vitals.hp, ada.counters[0].left, list(group.view().clashes)) == (25, 2, [])


def test_however_a_fight_is_undone_and_ended_again_the_party_stands_as_it_last_left_them(group):
    gm, fight, random = group.gm, group.start(), Random(5)
    for _ in range(40):
        view = gm.get_encounter(fight)
        ended, started = not view.prompts, view.round > 0
        steps = [commands.undo()] * bool(view.undo_revision) + [commands.redo()] * bool(view.redo_revision)
        if not ended:
            steps += (
                [commands.damage("ada", 1), commands.end_fight()] if started else [commands.start_fight()]
            )
        view = gm.submit(fight, random.choice(steps)).view
        assert group.hp("ada") == (30 if view.prompts else group.hp("ada", fight))
    assert not group.view().clashes


def test_an_undo_in_the_campaign_takes_back_a_rest_but_never_a_fights_wounds(group):
    gm, fight = group.gm, group.start()
    gm.submit(
        fight, commands.damage("ada", 12), commands.set_counter("ada", "Slots", spend=2), commands.end_fight()
    )
    gm.rest(group.id, long=True)
    assert (group.hp("ada"), group.character("ada").counters[0].left) == (30, 3)
    gm.undo(group.id)
    assert group.hp("ada") == 18
    with refused("NOTHING_TO_UNDO"):
        gm.undo(group.id)


def test_a_running_fight_that_is_moved_in_brings_its_characters_and_then_their_wounds(group):
    gm = group.gm
    cy = Entry(id="cy", sheet=Sheet(name="Cy", player_character=True, max_hp=20))
    fight = gm.create_encounter(
        "dnd5e", commands=[commands.add_combatants(cy), commands.start_fight()]
    ).encounter_id
    gm.damage(fight, "cy", 4)
    for _ in range(2):
        assert gm.move_encounter(fight, group.id, adopt_characters=True).campaign_id == group.id
    assert (group.hp("cy"), group.view().running_id) == (16, fight)
    gm.submit(fight, commands.damage("cy", 4), commands.end_fight())
    assert (group.hp("cy"), group.hp("ada")) == (12, 30)


def test_a_copy_is_prepared_as_the_fight_was_set_up_and_a_fork_changes_nobody(group):
    gm, fight = group.gm, group.start()
    gm.damage(fight, ["orc", "ada"], 9)
    copy, fork = gm.fork_encounter(fight, copy=True), gm.fork_encounter(fight)
    gm.end_fight(fork.encounter_id)
    assert [(who.id, who.vitals.hp) for who in copy.combatants] == [("orc", 15)]
    assert [f.status for f in group.view().fights] == [pb.FIGHT_STATUS_RUNNING, pb.FIGHT_STATUS_PREPARED]
    assert (fork.campaign_id, group.hp("ada")) == ("", 30)


def test_deleting_a_fight_keeps_its_wounds_and_deleting_the_campaign_takes_its_fights(group):
    gm, past, other = group.gm, group.start(), group.prepare()
    gm.submit(past, commands.damage("ada", 12), commands.end_fight())
    gm.delete_encounter(past)
    assert (group.hp("ada"), [f.encounter_id for f in group.view().fights]) == (18, [other])
    gm.delete_campaign(group.id)
    with refused("UNKNOWN_ENCOUNTER"):
        gm.get_encounter(other)
