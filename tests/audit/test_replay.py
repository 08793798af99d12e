"""A player's or spectator's archive replays to what they saw, at every revision."""

import io
from contextlib import suppress
from operator import attrgetter
from random import Random

import pytest

from tests.audit import forging, independent
from tests.audit.fights import export, fight, play
from tests.released.fixtures import RELEASES, archives, as_read_by, fights
from tests.slow import every_system, slow
from turnlog import Client, commands
from turnlog.v1.access_pb2 import ROLE_SPECTATOR
from turnlog.v1.combatant_pb2 import Entry, Sheet
from turnlog.v1.view_pb2 import View
from turnlog_service.audit.archive import Header, Writer
from turnlog_service.audit.entries import Redactor, unpacked
from turnlog_service.audit.replay import Playback
from turnlog_service.encounter.engine.decide import Decision
from turnlog_service.log.streams import StreamRow
from turnlog_service.refusal import Refusal
from turnlog_service.runtime.encounter import sealed
from turnlog_service.runtime.history import StateAt
from turnlog_service.testing.play import Play, player
from turnlog_service.testing.random_commands import ONLOOKERS, RandomCommands
from turnlog_service.views.cache import ViewCache

NOT_RECORDED = ("prompts", "notices", "undo_revision", "redo_revision")
# One plays a hidden combatant, and one plays foes.
INSIDERS = (player("unseen0"), player("goblin1", "marked"))


def without(view, *fields):
    copy = View.FromString(view.SerializeToString())
    for field in fields:
        copy.ClearField(field)
    return copy


def replayed(data):
    playback = Playback(io.BytesIO(data))
    return [playback.view() for done in playback.steps() if done]


def check_replays_to(data, seen, *ignored, read=lambda view: view):
    for got, view in zip(replayed(data), seen, strict=True):
        assert read(without(got, *ignored)) == read(without(view, *NOT_RECORDED, *ignored))


def stored(game):
    """A game's revisions as a server would store them."""
    point, views = StateAt(game.states[0]), ViewCache(game.rules, "play")
    for events, state in zip(game.log, game.states[1:], strict=True):
        draft = sealed(StreamRow("play", game.system.id, 0, b""), point, Decision(events, state), views)
        point = point.after(state, draft.head, draft.body)
        yield unpacked(point.revision, point.head, draft.body)


def archive_of(game, revisions, caller):
    writer, redactor = (
        Writer(Header.of(caller, len(revisions), revisions[-1].head)),
        Redactor(game.rules, caller),
    )
    lines = (
        writer.lines(whole if caller.game_master else redactor.redacted(whole, before.fight, after.fight))
        for whole, before, after in zip(revisions, game.states, game.states[1:], strict=False)
    )
    return writer.first_line + b"".join(lines)


def check_random_fight(system_id, seed, requests):
    game, random = Play(system_id, seed=seed), Random(seed)
    source = RandomCommands(game, random)
    game.submit([source.cast()])
    for _ in range(requests):
        insider = random.choice(INSIDERS)
        caller, request = (
            source.request() if random.random() < 0.9 else (insider, source.commands(insider, 2))
        )
        # Taking the cast back would leave nothing to play with.
        if game.state.step.revision > 2 or not any(one.HasField("undo") for one in request):
            with suppress(Refusal):
                game.submit(request, caller)
    revisions = list(stored(game))
    assert len(revisions) > requests // 4
    for caller in (*ONLOOKERS[1:], *INSIDERS):
        data, seen = (
            archive_of(game, revisions, caller),
            [game.view(caller, one.revision) for one in revisions],
        )
        check_replays_to(data, seen, "head")
        told = [[logged.event for logged in game.events(caller, one.revision)] for one in revisions]
        assert [one.events for one in forging.read(data)] == told
    # The last of them knows most, so the specification is held to that one.
    independent.verify(data)
    for got, view in zip(independent.views(data), seen, strict=True):
        for who in got.get("combatants", ()):
            who.update({"yours": True} if who["id"] in caller.combatant_ids else {})
        assert got == independent.as_json(
            without(view, *NOT_RECORDED, "encounter_id", "revision", "head", "role")
        )


@pytest.mark.parametrize("system_id", every_system(quick=["adnd2e", "chain", "dnd5e", "savage-worlds"]))
@pytest.mark.parametrize("seed", [0, *slow(1)])
def test_in_a_random_fight(system_id, seed):
    check_random_fight(system_id, seed, 150)


def test_with_a_latecomer_and_someone_who_is_hidden_again(server, owner):
    def entry(name, initiative, **sheet):
        return Entry(id=name, sheet=Sheet(name=name, **sheet), initiative=initiative)

    first = (entry("Ada", 20, player_character=True), entry("Orc", 10), entry("Imp", 5))
    key = owner.create_encounter("dnd5e", commands=[commands.add_combatants(*first)]).encounter_id
    tokens = [
        owner.invite(key, role=ROLE_SPECTATOR),
        *(owner.invite(key, combatant_ids=k) for k in ("Ada", "Imp")),
    ]
    viewers = [Client(server.address, invited.token) for invited in tokens]
    live = [[viewer.get_encounter(key)] for viewer in viewers]
    for command in (
        commands.start_fight(),
        commands.add_combatants(entry("Bo", 15, player_character=True)),
        commands.hide("Imp"),
        commands.undo(),
        commands.redo(),
    ):
        owner.submit(key, command)
        for viewer, seen in zip(viewers, live, strict=True):
            seen.append(viewer.get_encounter(key))
    orders = []
    for viewer, seen in zip(viewers, live, strict=True):
        with viewer:
            check_replays_to(data := export(viewer, key), seen)
        orders.append([slot.places[0].combatant_id for slot in replayed(data)[-1].slots])
    assert orders == [["Ada", "Bo", "Orc"], ["Ada", "Bo", "Orc"], ["Ada", "Bo", "Orc", "Imp"]]


def check_on_server(server, owner, key, hidden_id, *ignored, **options):
    last = owner.get_encounter(key).revision
    for invited in (owner.invite(key, role=ROLE_SPECTATOR), owner.invite(key, combatant_ids=hidden_id)):
        with Client(server.address, invited.token) as viewer:
            seen = [viewer.get_encounter(key, revision=number + 1) for number in range(last)]
            check_replays_to(export(viewer, key), seen, *ignored, **options)


def test_in_a_fork_that_undoes_into_its_parent(server, owner, system_id):
    made = fight(server, owner, system_id, end=False, steps=4)
    key = owner.fork_encounter(made.id, revision=made.view.revision - 2, name="What if").encounter_id
    owner.undo(key)
    play(owner, key, 4)
    check_on_server(server, owner, key, "lurker")


@pytest.mark.slow
@pytest.mark.parametrize("release", RELEASES, ids=attrgetter("name"))
def test_in_a_released_log_that_is_played_on_and_in_its_fork(server, owner, release):
    def read(view):
        """The views that a release has hashed lack the fields that came after it."""
        return as_read_by(release, view) if release.name != "0.1.0" else view

    for name, known in fights(release).items():
        key = owner.import_encounter(archives(release)[f"{name}/game master.jsonl"]).encounter_id
        for viewer, plays in (("player", "ada"), ("hidden player", "shade")):
            with Client(server.address, owner.invite(key, combatant_ids=plays).token) as client:
                got = independent.as_json(as_read_by(release, replayed(export(client, key))[-1]))
            assert got == {
                field: value for field, value in known["views"][viewer].items() if field not in NOT_RECORDED
            }
        owner.undo(key)
        play(owner, key, 4)
        # An archive names the encounter by the id that it was created with.
        check_on_server(server, owner, key, "shade", "encounter_id", read=read)
    check_on_server(server, owner, owner.fork_encounter(key, revision=40).encounter_id, "shade", read=read)


@pytest.mark.parametrize("release", RELEASES, ids=attrgetter("name"))
def test_a_released_archive_replays_to_the_round_and_the_vitals_that_were_seen(release):
    """An archive of format 1 records no views, so no more can be asked of every release."""
    for name, known in fights(release).items():
        for viewer in known["tokens"]:
            playback = Playback(io.BytesIO(archives(release)[f"{name}/{viewer}.jsonl"]))
            list(playback.steps())
            got, seen = independent.as_json(as_read_by(release, playback.view())), known["views"][viewer]
            for field in ("head", "round", "phase", "active_combatant_ids"):
                assert got.get(field) == seen.get(field), (name, viewer)
            vitals = {who["id"]: who["vitals"] for who in got["combatants"]}
            assert all(vitals[who["id"]] == who["vitals"] for who in seen["combatants"]), (name, viewer)
