"""History, the CSV and the transcript agree on what an overrule took back."""

import csv
import io

import pytest

from turnlog import Client, commands
from turnlog.v1.access_pb2 import ROLE_SPECTATOR
from turnlog.v1.action_pb2 import Action
from turnlog.v1.combatant_pb2 import Entry, Sheet
from turnlog.v1.command_pb2 import OUTCOME_CRITICAL_HIT, OUTCOME_MISS
from turnlog.v1.effect_pb2 import EffectPlan
from turnlog_service.audit.sheets import write_events, write_rolls
from turnlog_service.audit.transcript import write_transcript
from turnlog_service.audit.verify import Verifier

CLAW = Action(name="Claw", attack_dice="15", damage="4", hit_effects=[EffectPlan(name="Slowed")])


@pytest.fixture
def owner(server):
    with Client(server.address, server.token) as client:
        yield client


@pytest.fixture
def clawed(owner):
    """Ann is hit, fails to keep her concentration, and a turn passes."""
    ghoul = Entry(id="ghoul", initiative=20, sheet=Sheet(name="Ghoul", actions=[CLAW]))
    ann = Entry(
        id="ann",
        initiative=5,
        sheet=Sheet(name="Ann", player_character=True, max_hp=30, armor_class=9, concentration_bonus=0),
    )
    bless = commands.apply_effect("Bless", ["ann"], source_id="ann", concentration=True)
    setup = [commands.add_combatants(ghoul, ann), commands.start_fight(), bless]
    view = owner.create_encounter("dnd5e", commands=setup)
    key = view.encounter_id
    owner.use_action(key, view.turn, "Claw", "ann")
    owner.roll_due(key, combatant_id="ann", faces=[1])
    owner.end_turn(key, view.turn)
    return key


def taken_back(client, key, **options):
    listed = [logged for revision in client.list_events(key, **options) for logged in revision.events]
    return {logged.event.sequence: logged.event.WhichOneof("kind") for logged in listed if logged.overruled}


def written(write, client, key, **options):
    out = io.StringIO()
    archive = io.BytesIO(b"".join(part.data for part in client.export_encounter(key)))
    list(write(Verifier(archive), out, **options))
    return out.getvalue().splitlines()


def test_all_that_followed_from_a_hit_is_marked_for_everyone_on_any_page(server, owner, clawed):
    assert not taken_back(owner, clawed)
    owner.overrule(clawed, OUTCOME_MISS)
    marked = taken_back(owner, clawed)
    assert [*marked.values()] == [
        "judged",
        "damaged",
        "effect_applied",
        "judged",
        "concentration_settled",
        "effect_ended",
    ]
    assert taken_back(owner, clawed, page_size=1) == marked
    assert [*taken_back(owner, clawed, kinds=["damaged"]).values()] == ["damaged"]
    with Client(server.address, owner.invite(clawed, role=ROLE_SPECTATOR).token) as spectator:
        assert taken_back(spectator, clawed, page_size=2) == marked
        rows = csv.DictReader(written(write_events, spectator, clawed))
        assert [int(row["sequence"]) for row in rows if row["overruled"] == "yes"] == [*marked]
    lines = written(write_transcript, owner, clawed, markdown=False)
    assert sum(line.endswith("(overruled)") for line in lines) == len(marked)


def test_an_overrule_that_is_undone_takes_nothing_back(owner, clawed):
    owner.overrule(clawed, OUTCOME_MISS)
    marked = taken_back(owner, clawed)
    owner.undo(clawed)
    assert taken_back(owner, clawed) == taken_back(owner, clawed, page_size=1) == {}
    owner.redo(clawed)
    assert taken_back(owner, clawed, page_size=1) == marked


def test_concentration_that_stays_lost_is_not_marked(owner, clawed):
    owner.damage(clawed, "ann", 1)
    owner.overrule(clawed, OUTCOME_CRITICAL_HIT)
    assert [*taken_back(owner, clawed).values()] == ["judged", "damaged", "effect_applied"]


def test_the_game_master_is_told_how_far_back_an_overrule_reaches(owner, clawed):
    (hit, *_), view = owner.list_events(clawed, kinds=["judged"]), owner.get_encounter(clawed)
    assert view.overrule_from == hit.events[0].event.sequence
    while view.round < 3:
        assert view.overrule_from
        view = owner.end_turn(clawed, view.turn).view
    assert not view.overrule_from


def test_the_csv_files_name_a_check_mark_a_called_outcome_and_list_modifiers(owner, clawed):
    view = owner.apply_effect(clawed, "Poisoned", ["ann"], condition="poisoned").view
    owner.use_action(clawed, view.turn, Action(name="Jab", attack_bonus=1), "ghoul", faces=[1, 1])
    owner.use_action(clawed, view.turn, Action(name="Jab", attack_bonus=1), "ghoul", outcome=OUTCOME_MISS)
    rows = [row for row in csv.DictReader(written(write_events, owner, clawed)) if row["kind"] == "judged"]
    assert [(row["attempt"], row["called"]) for row in rows] == [
        ("attack", "no"),
        ("concentration check", "no"),
        ("attack", "no"),
        ("attack", "yes"),
    ]
    assert [*csv.DictReader(written(write_rolls, owner, clawed))][-1]["modifiers"] == "Poisoned: disadvantage"
