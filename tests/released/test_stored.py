"""What a released version stored, every later version must open whole, and play on as that version did."""

import io
import json
from operator import attrgetter

import pytest
from google.protobuf.json_format import ParseDict

from tests.audit import independent
from tests.audit.fights import export
from tests.released.fixtures import FIRST, RELEASES, archives, as_read_by, fights, serve
from tests.released.pinned import as_the_system_reads, events_in
from tests.released.table import Table
from turnlog import Client, TurnlogError, commands
from turnlog.v1.turn_pb2 import PROMPT_KIND_DECLARE, PROMPT_KIND_ROLL
from turnlog.v1.view_pb2 import View
from turnlog_service.audit import archive
from turnlog_service.audit.entries import Names
from turnlog_service.audit.verify import verify

each_release = pytest.mark.parametrize("release", RELEASES, ids=attrgetter("name"))


def facts(release, view):
    """A view without the sentences that are worded as it is shown, and the fields that a release lacked."""
    view = ParseDict(view, View()) if isinstance(view, dict) else as_read_by(release, view)
    for worded in (*view.prompts, *view.notices):
        worded.ClearField("text")
    return view


def outcome(release, view):
    """Of a view that play has led to anew, so that its ids, its head and its slots' sentences are others."""
    view = facts(release, view)
    view.encounter_id, view.head, view.turn, view.active_slot_id = "", "", 0, ""
    # Which dice may be rolled before all have declared is a rule of play, and no part of what was stored.
    if any(prompt.kind == PROMPT_KIND_DECLARE for prompt in view.prompts):
        for prompt in [prompt for prompt in view.prompts if prompt.kind == PROMPT_KIND_ROLL]:
            view.prompts.remove(prompt)
    for named in (*view.slots, *view.prompts):
        named.id = ""
    for place in (place for slot in view.slots for place in slot.places):
        place.reason = place.note = ""
    return view


def play_on(release, owner, encounter_id, known):
    table = Table(owner, encounter_id)
    for step in known["sequel"]:
        assert table.attempt(step["move"]) == step["refused"], step["move"]
        assert outcome(release, table.view) == outcome(release, step["view"]), step["move"]
    table.do("roll_dice", dice={"expression": "1d20"})
    table.do("end_fight")


def check_opens_whole(release, server, owner, name, known, whole):
    key = known["id"]
    for viewer, token in {"game master": server.token, **known["tokens"]}.items():
        with Client(server.address, token) as client:
            assert facts(release, client.get_encounter(key)) == facts(release, known["views"][viewer]), (
                name,
                viewer,
            )
    assert events_in(export(owner, key)) == events_in(whole)
    assert owner.submit(key, commands.add_note(name), request_id=name).revision == known["revision_of_note"]
    with Client(server.address, known["revoked"]) as gone, pytest.raises(TurnlogError) as caught:
        gone.get_encounter(key)
    assert caught.value.reason == "BAD_TOKEN"


@pytest.mark.parametrize("store", ["sqlite", "postgres", "migrated"])
@each_release
def test_its_database_opens_whole_and_plays_on_to_a_verified_end(release, store, tmp_path, request):
    database = None if store == "sqlite" else request.getfixturevalue("database")
    with serve(release, tmp_path, store, database) as server, Client(server.address, server.token) as owner:
        shown = [known["views"]["game master"] for known in fights(release).values()]
        listed = {one.encounter_id: (one.name, one.round, one.revision) for one in owner.list_encounters()}
        assert listed == {
            view["encounter_id"]: (view["name"], view["round"], view["revision"]) for view in shown
        }
        for name, known in fights(release).items():
            key, head = known["id"], known["views"]["game master"]["head"]
            check_opens_whole(
                release, server, owner, name, known, archives(release)[f"{name}/game master.jsonl"]
            )
            play_on(release, owner, key, known)
            findings = verify(io.BytesIO(export(owner, key)), head)
            assert findings.all_proved and set(findings.rolls) <= {"verified", "entered by hand"}
            assert findings.rolls["verified"] >= 4
            with Client(server.address, known["tokens"]["hidden player"]) as player:
                assert verify(io.BytesIO(export(player, key)), head).header.head == findings.header.head


@each_release
def test_its_archives_verify_import_and_play_on(release, server):
    for file_name, data in archives(release).items():
        head = fights(release)[file_name.partition("/")[0]]["views"]["game master"]["head"]
        assert verify(io.BytesIO(data), head).rolls["verified"] == independent.verify(data, head) > 0
    with Client(server.address, server.token) as owner:
        for name, known in fights(release).items():
            key = owner.import_encounter(archives(release)[f"{name}/game master.jsonl"]).encounter_id
            assert outcome(release, owner.get_encounter(key)) == outcome(
                release, known["views"]["game master"]
            )
            play_on(release, owner, key, known)


@each_release
def test_its_systems_read_the_same_options_traits_declarations_and_memory(release):
    for name, known in fights(release).items():
        now = as_the_system_reads(archives(release)[f"{name}/game master.jsonl"])
        for read, then in zip(now, known["read"], strict=True):
            # Only 0.1.0 kept this one.
            memory = {key: value for key, value in then["memory"].items() if key != "reshuffled"}
            assert read == then | {"memory": memory}, name


def test_a_deck_that_lost_a_card_unseen_keeps_its_size_secret_until_it_is_reshuffled(server):
    """In 0.1.0 a hidden combatant's card left the deck, so the next die would be a face short."""
    with Client(server.address, server.token) as owner:
        data = archives(FIRST.with_name("0.1.0-more"))["cards_with_no_joker/game master.jsonl"]
        table = Table(owner, owner.import_encounter(data).encounter_id)
        table.play_until(lambda view: view.round == 2)
        with Client(server.address, owner.invite(table.id, combatant_ids="ada").token) as ada:

            def dice_of(client):
                prompts = client.get_encounter(table.id).prompts
                return [p.dice for p in prompts if p.kind == PROMPT_KIND_ROLL and "ada" in p.combatant_ids]

            assert (dice_of(owner), dice_of(ada)) == (["1d48"], [""])
            events = ada.roll_due(table.id).events
            assert any(logged.text.startswith("Ada draws") for logged in events)
            assert not any(logged.event.HasField("rolled") for logged in events)
            table.view = owner.get_encounter(table.id)
            if not any("joker" in logged.text for logged in events):
                table.choose("red joker")
            table.play_until(lambda view: view.round == 3)
            assert dice_of(ada) == ["1d54"]


@pytest.mark.parametrize("release", [FIRST, *RELEASES], ids=attrgetter("name"))
def test_new_sentences_come_with_a_new_wording(release):
    """Or else `verify` would call that release's honest archives edited."""
    for data in archives(release).values():
        names, changed = Names(), []
        for sealed in archive.read_revisions(io.BytesIO(data)):
            names.follow(sealed)
            changed += [
                (entry.text, now) for entry in sealed.entries if (now := names.tell(entry)) != entry.text
            ]
        wording = json.loads(data.splitlines()[0])["wording"]
        assert not changed or wording < archive.WORDING, "Raise WORDING in audit/archive.py"
