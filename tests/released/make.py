"""Makes this version's fixtures: `python -m tests.released.make`. Run it for a release, and keep them.

The folder gets a database with an unfinished fight in each installed system, and an archive of each fight
once it has ended. Its seeds and tokens guard nothing.
"""

import inspect
import json
import lzma
import tempfile
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

from tests.audit.fights import export, fight
from tests.server import Server
from turnlog import Client
from turnlog_service.audit import archive
from turnlog_service.systems import registry
from turnlog_service.views import narrate


def gist(view):
    """What must not change, however a later version words or arranges its views."""
    return {
        "head": view.head,
        "revision": view.revision,
        "round": view.round,
        "turn": view.turn,
        "active": list(view.active_combatant_ids),
        "order": [" ".join(place.combatant_id for place in slot.places) for slot in view.slots],
        "hp": {who.id: who.vitals.hp for who in view.combatants},
    }


def wording():
    """The edition of the sentences, and a fingerprint of the code that words them."""
    return [archive.WORDING, sha256(inspect.getsource(narrate).encode()).hexdigest()]


def make(folder):
    folder.mkdir(exist_ok=True)
    fights = {}
    with (
        tempfile.TemporaryDirectory() as data,
        Server(Path(data)) as server,
        Client(server.address, server.token) as owner,
    ):
        for system_id in registry.installed():
            made = fight(server, owner, system_id, end=False, steps=5)
            fights[system_id] = {"id": made.id, "player": made.token, "stored": gist(made.view)}
        files = {"database.sqlite3": b"".join(part.data for part in owner.back_up())}
        for system_id, known in fights.items():
            known["archived"] = gist(owner.end_fight(known["id"]).view)
            files[f"{system_id}.jsonl"] = export(owner, known["id"])
            with Client(server.address, known["player"]) as player:
                files[f"{system_id}-player.jsonl"] = export(player, known["id"])
    for name, content in files.items():
        (folder / f"{name}.xz").write_bytes(lzma.compress(content))
    (folder / "wording.json").write_text(json.dumps(wording()) + "\n")
    (folder / "fights.json").write_text(json.dumps(fights, indent=1) + "\n")


if __name__ == "__main__":
    make(Path(__file__).with_name(version("turnlog")))
