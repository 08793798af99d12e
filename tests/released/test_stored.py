"""What a released version stored, every later version must open whole, and play on as that version did."""

import io
import json
from operator import attrgetter

import pytest
from google.protobuf.json_format import ParseDict

from tests.audit import independent
from tests.audit.campaigns import unzipped, verified
from tests.audit.fights import export
from tests.campaign.group import refused
from tests.released import campaign
from tests.released.fixtures import (
    FIRST,
    FIRST_MORE,
    RELEASES,
    archives,
    as_read_by,
    fights,
    read,
    serve,
    unpacked,
)
from tests.released.pinned import as_json, as_the_ruleset_reads, as_the_system_reads, events_in
from tests.released.table import Table
from tests.slow import slow
from turnlog import Client, commands
from turnlog.v1.campaign_calls_pb2 import CampaignView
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
    # What the game master may call instead of a check is an offer of today's rules, and was never stored.
    for prompt in view.prompts:
        if prompt.kind == PROMPT_KIND_ROLL and prompt.optional:
            prompt.ClearField("options")
    return view


def outcome(release, view):
    """Of a view that play has led to anew, so its ids, head, times and slots' sentences are others."""
    view = facts(release, view)
    view.encounter_id, view.head, view.turn, view.active_slot_id = "", "", 0, ""
    view.ClearField("turn_began_ms")
    # Which dice may be rolled before all have declared is a rule of play, and no part of what was stored.
    if any(prompt.kind == PROMPT_KIND_DECLARE for prompt in view.prompts):
        for prompt in [prompt for prompt in view.prompts if prompt.kind == PROMPT_KIND_ROLL]:
            view.prompts.remove(prompt)
    for named in (*view.slots, *view.prompts):
        named.id = ""
    for effect in (effect for who in view.combatants for effect in who.effects):
        effect.id, effect.cast_in_turn, effect.judged_sequence = "", 0, 0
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
    with Client(server.address, known["revoked"]) as gone, refused("BAD_TOKEN"):
        gone.get_encounter(key)


def campaign_facts(release, view):
    """As `facts`, of a campaign."""
    view = ParseDict(view, CampaignView()) if isinstance(view, dict) else as_read_by(release, view)
    view.party.CopyFrom(facts(release, view.party))
    for clash in view.clashes:
        clash.text = ""
        for option in clash.options:
            option.label = ""
    return view


def logs_in(campaign_archive):
    return {
        name: events_in(log) for name, log in unzipped(campaign_archive).items() if name.endswith(".jsonl")
    }


def check_who_is_let_in(release, server, owner, known):
    assert [as_json(as_read_by(release, one)) for one in owner.list_accounts()] == known["accounts"]
    with Client(server.address, known["signed in"]) as device:
        assert device.list_accounts() == owner.list_accounts()
    for token in known["ended"]:
        with Client(server.address, token) as gone, refused("BAD_TOKEN"):
            gone.get_caller()
    with Client(server.address, known["waiting"]) as newcomer:
        view = newcomer.get_campaign(known["id"])
        assert view.you.waiting and not view.fights
        assert (
            newcomer.get_join_offer(known["views"]["game master"]["campaign"]["join_code"]).name == view.name
        )


def check_campaign_opens_whole_and_plays_on(release, server, known):
    key, whole = known["id"], unpacked(release, "campaign.tar")["game master.zip"]
    for viewer, token in known["tokens"].items():
        with Client(server.address, token) as client:
            (view, shown), then = campaign.shown_to(client, key), known["views"][viewer]
        assert campaign_facts(release, view) == campaign_facts(release, then["campaign"]), viewer
        assert [facts(release, one) for one in shown] == [facts(release, one) for one in then["fights"]], (
            viewer
        )
    with Client(server.address, known["tokens"]["game master"]) as gm:
        copy = known["imported"]["campaign_id"]
        assert [one.campaign_id for one in gm.list_campaigns()] == [copy, key]
        assert campaign_facts(release, gm.get_campaign(copy)) == campaign_facts(release, known["imported"])
        assert logs_in(export(gm, key)) == logs_in(whole)
        assert [as_json(as_read_by(release, one)) for one in campaign.library_of(gm, key)] == known["library"]
        assert campaign.found_by_external_id(gm) == known["external ids"]
        for either in (key, copy):
            assert list(campaign.play_on(gm, either)) == known["sequel"]
        assert verified(export(gm, key), known["views"]["game master"]["campaign"]["party"]["head"]).found
        gm.create_encounter(campaign_id=key)
        with refused("QUOTA_SPENT"):
            gm.create_encounter(campaign_id=key)


def check_campaign_archives_verify_import_and_play_on(release, owner, known):
    zipped = unpacked(release, "campaign.tar")
    for name, data in zipped.items():
        assert verified(data, known["views"]["game master"]["campaign"]["party"]["head"]).found, name
        assert independent.verify_campaign(data) > 0, name
    for name in ("game master.zip", "imported.zip"):
        key = owner.import_archive(zipped[name]).encounter_id
        assert [as_json(as_read_by(release, one)) for one in campaign.library_of(owner, key)] == known[
            "library"
        ]
        assert list(campaign.play_on(owner, key)) == known["sequel"]


@pytest.mark.parametrize("store", ["sqlite", *slow("postgres", "migrated")])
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
        if release != FIRST_MORE:
            saga = json.loads(read(release, "campaign.json"))
            check_who_is_let_in(release, server, owner, saga)
            check_campaign_opens_whole_and_plays_on(release, server, saga)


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
        if release != FIRST_MORE:
            saga = json.loads(read(release, "campaign.json"))
            check_campaign_archives_verify_import_and_play_on(release, owner, saga)


@each_release
def test_its_systems_and_rulesets_read_the_same_forms_and_memory(release):
    for name, known in fights(release).items():
        whole = archives(release)[f"{name}/game master.jsonl"]
        if release != FIRST_MORE:
            assert as_the_ruleset_reads(whole) == known["ruleset read"], name
        for now, then in zip(as_the_system_reads(whole), known["read"], strict=True):
            # Only 0.1.0 kept this one.
            memory = {key: value for key, value in then["memory"].items() if key != "reshuffled"}
            assert now == then | {"memory": memory}, name


def test_a_deck_that_lost_a_card_unseen_keeps_its_size_secret_until_it_is_reshuffled(server):
    """In 0.1.0 a hidden combatant's card left the deck, so the next die would be a face short."""
    with Client(server.address, server.token) as owner:
        data = archives(FIRST_MORE)["cards_with_no_joker/game master.jsonl"]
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
