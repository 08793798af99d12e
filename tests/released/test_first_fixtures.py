"""The fixtures in 0.1.0/: a fight in each system, stored unfinished and archived once it had ended."""

import io

import pytest

from tests.audit.fights import export, play
from tests.released.fixtures import FIRST, archives, fights, serve
from tests.slow import slow
from turnlog import Client
from turnlog_service.audit.verify import verify


def gist(view):
    return {
        "head": view.head,
        "revision": view.revision,
        "round": view.round,
        "turn": view.turn,
        "active": list(view.active_combatant_ids),
        "order": [" ".join(place.combatant_id for place in slot.places) for slot in view.slots],
        "hp": {who.id: who.vitals.hp for who in view.combatants},
    }


@pytest.mark.parametrize("store", ["sqlite", *slow("migrated")])
def test_its_database_opens_and_plays_on(store, tmp_path, request):
    database = None if store == "sqlite" else request.getfixturevalue("database")
    with serve(FIRST, tmp_path, store, database) as server, Client(server.address, server.token) as owner:
        for known in fights(FIRST).values():
            key = known["id"]
            assert gist(owner.get_encounter(key)) == known["stored"]
            with Client(server.address, known["player"]) as player:
                assert player.get_encounter(key).head == known["stored"]["head"]
            owner.undo(key)
            play(owner, key, 10)
            owner.end_fight(key)
            findings = verify(io.BytesIO(export(owner, key)), known["stored"]["head"])
            assert findings.rolls["verified"] and not findings.rolls["not yet revealed"]


def test_its_archives_verify_and_import(server):
    with Client(server.address, server.token) as owner:
        for system_id, known in fights(FIRST).items():
            whole, redacted = (archives(FIRST)[f"{system_id}{whose}.jsonl"] for whose in ("", "-player"))
            for archive in (whole, redacted):
                assert verify(io.BytesIO(archive), known["archived"]["head"]).rolls["verified"]
            imported = owner.import_encounter(whole)
            assert gist(owner.get_encounter(imported.encounter_id)) == known["archived"]
