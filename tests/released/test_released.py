"""What a released version wrote, every later version must open."""

import io
import json
import lzma
from pathlib import Path

import pytest

from tests.audit.fights import export, play
from tests.released.make import gist, wording
from tests.server import Server
from turnlog import Client
from turnlog_service.audit.verify import verify
from turnlog_service.transport.server import DATABASE_FILE

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/fights.json"))
assert RELEASES
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def read(release, name):
    return lzma.decompress((release / f"{name}.xz").read_bytes())


def fights(release):
    return json.loads((release / "fights.json").read_text()).items()


@each_release
def test_its_database_opens_and_plays_on(release, tmp_path):
    (tmp_path / DATABASE_FILE).write_bytes(read(release, "database.sqlite3"))
    with Server(tmp_path) as server, Client(server.address, server.token) as owner:
        for _, known in fights(release):
            key = known["id"]
            assert gist(owner.get_encounter(key)) == known["stored"]
            with Client(server.address, known["player"]) as player:
                assert player.get_encounter(key).head == known["stored"]["head"]
            owner.undo(key)
            play(owner, key, 10)
            owner.end_fight(key)
            findings = verify(io.BytesIO(export(owner, key)), known["stored"]["head"])
            assert findings.rolls["verified"] and not findings.rolls["not yet revealed"]


@each_release
def test_its_archives_verify_and_import(release, server):
    with Client(server.address, server.token) as owner:
        for system_id, known in fights(release):
            for name in (f"{system_id}-player.jsonl", f"{system_id}.jsonl"):
                assert verify(io.BytesIO(read(release, name)), known["archived"]["head"]).rolls["verified"]
            imported = owner.import_encounter(read(release, f"{system_id}.jsonl"))
            assert gist(owner.get_encounter(imported.encounter_id)) == known["archived"]


@each_release
def test_new_sentences_come_with_a_new_wording(release):
    """Or else `verify` would call that release's honest archives edited."""
    then, now = json.loads((release / "wording.json").read_text()), wording()
    assert now == then or now[0] > then[0], "views/narrate.py has changed: raise WORDING in audit/archive.py"
