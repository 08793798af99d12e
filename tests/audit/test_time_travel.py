import pytest

from tests.audit.fights import entries, play
from turnlog import Client, TurnlogError, commands


def events(client, encounter_id, **filters):
    return [logged.event for page in client.list_events(encounter_id, **filters) for logged in page.events]


def test_any_revision_looks_later_as_it_did_live_to_each_viewer(server, owner):
    key = owner.create_encounter("advancer", commands=[commands.add_combatants(*entries())]).encounter_id
    with Client(server.address, owner.invite(key, combatant_ids=["aria"]).token) as player:
        live = []
        # Far enough to pass a snapshot, with undos on both sides of it.
        for step in range(140):
            owner.undo(key) if step % 9 == 8 else play(owner, key, 1, damage="1")
            live += [(client, client.get_encounter(key)) for client in (owner, player) if step % 4 == 0]
        assert all(client.get_encounter(key, revision=view.revision) == view for client, view in live)


def test_a_round_names_the_moment_its_order_was_settled(owner, played):
    view = owner.get_encounter(played.id, round=2)
    assert view.round == 2 and view.slots
    assert view == owner.get_encounter(played.id, revision=view.revision)


@pytest.mark.parametrize("at", [{"revision": 0}, {"revision": 9999}, {"round": 0}, {"round": 99}])
def test_a_moment_that_never_was_is_refused(owner, played, at):
    with pytest.raises(TurnlogError, match="There is no"):
        owner.get_encounter(played.id, **at)


def test_filters_pick_by_round_sender_kind_and_combatant(owner, played):
    everything = events(owner, played.id)
    assert events(owner, played.id, round=1, page_size=3) == [e for e in everything if e.round == 1] != []
    assert events(owner, played.id, sender="ann") == [e for e in everything if e.sender.name == "Ann"] != []
    hits = [e for e in everything if "aria" in (e.damaged.target_id, e.damaged.source_id)]
    assert events(owner, played.id, kinds=["damaged"], combatant_id="aria") == hits != []


def test_filters_cannot_find_what_is_hidden(server, owner, played):
    assert events(owner, played.id, combatant_id="lurker")
    with Client(server.address, played.token) as player:
        assert events(player, played.id, combatant_id="lurker") == []
        assert events(player, played.id, kinds=["effect_applied"]) == []
