"""Makes a release's fixtures: `python -m tests.released.make [FOLDER]`. Run it once, and never change them.

It needs PostgreSQL. The seeds and tokens in the fixtures guard nothing.

| File | Holds |
|---|---|
| `database.sqlite3.xz`, `postgres.sql.xz` | the fights of `scenes.py`, and what `campaign.py` sets up |
| `archives.tar.xz` | each viewer's archive of each of those fights |
| `fights.json.xz` | their tokens and views, what their rules read, and how the release played on |
| `campaign.tar.xz`, `campaign.json.xz` | the same two things for the campaign |
| `programs.tar.xz` | the Python client, its manual, and the example plug-in |
| `protos.binpb.gz` | the protos, for `buf breaking` |
"""

import io
import json
import lzma
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path

import turnlog
from tests.audit.campaigns import unzipped
from tests.audit.fights import export
from tests.postgres import Postgres
from tests.released import campaign
from tests.released.fixtures import SAME_OWNER
from tests.released.pinned import as_json, as_the_ruleset_reads, as_the_system_reads, events_in
from tests.released.scenes import SCENES, set_up, wind_up
from tests.released.table import Table
from tests.server import TURNLOG, Server
from turnlog import Client, commands
from turnlog.v1.access_pb2 import ROLE_SPECTATOR
from turnlog.v1.event_pb2 import Event
from turnlog_service.rulesets import registry as rulesets
from turnlog_service.systems import registry
from turnlog_service.transport.server import DATABASE_FILE

CHECKOUT = Path(turnlog.__file__).parents[3]
PROGRAMS = ("clients/python/turnlog", "docs/python.md", "examples")
MOVES_AFTER = 24


def output(*command, **options):
    return subprocess.run(command, stdout=subprocess.PIPE, check=True, **options).stdout


def play_scene(server, owner, name, archives):
    table = set_up(server, owner, name)
    first_moves = SCENES[name].play(table)
    repeated = owner.submit(table.id, commands.add_note(name), request_id=name).revision
    wind_up(table)
    tokens = {
        "player": owner.invite(table.id, "Ann", combatant_ids=["ada"]).token,
        "hidden player": owner.invite(table.id, "Sam", combatant_ids=["shade"]).token,
        "spectator": owner.invite(table.id, role=ROLE_SPECTATOR).token,
    }
    gone = owner.invite(table.id, "Gone")
    owner.revoke(table.id, gone.participant.id)
    views = {}
    for viewer, token in {"game master": server.token, **tokens}.items():
        with Client(server.address, token) as client:
            views[viewer] = as_json(client.get_encounter(table.id))
            archives[f"{name}/{viewer}.jsonl"] = export(client, table.id)
    return {
        "id": table.id,
        "tokens": tokens,
        "revoked": gone.token,
        "revision_of_note": repeated,
        "views": views,
        "read": as_the_system_reads(archives[f"{name}/game master.jsonl"]),
        "ruleset read": as_the_ruleset_reads(archives[f"{name}/game master.jsonl"]),
        "sequel": [("redo", {}), ("redo", {}), *first_moves],
    }


def play_on(table, first_moves):
    stored = table.view.revision
    for index in range(len(first_moves) + MOVES_AFTER):
        move = first_moves[index] if index < len(first_moves) else table.next_move()
        yield {"move": move, "refused": table.attempt(move), "view": as_json(table.view)}
    for revision in table.client.list_events(table.id, after_revision=stored, kinds="rolled"):
        drawn = [logged.text for logged in revision.events if logged.event.rolled.roll.number]
        assert not drawn, f"No later version can repeat these rolls in {table.view.name}: {drawn}"


def postgres_dump(data):
    """Plain SQL, without the commands that only psql knows."""
    with Postgres() as cluster:
        url = cluster.new_database()
        output(TURNLOG, "migrate", "--data", data, "--database", url)
        dump = output("pg_dump", "--no-owner", "--no-privileges", "--rows-per-insert=1000", url)
    return re.sub(rb"(?m)^\\(un)?restrict .*\n", b"", dump)


def tar(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def check_coverage(fights, archives, campaign_archives):
    assert {one.system_id for one in SCENES.values()} == set(registry.installed()), "A system has no scene"
    played_under = {known["views"]["game master"]["ruleset_id"] for known in fights.values()}
    assert played_under == set(rulesets.installed()), "A ruleset has no scene"
    whole = [content for name, content in archives.items() if "game master" in name]
    whole += [
        log for name, log in unzipped(campaign_archives["imported.zip"]).items() if name.endswith(".jsonl")
    ]
    kinds = {event.WhichOneof("kind") for archive in whole for event in events_in(archive)}
    missing = {field.name for field in Event.DESCRIPTOR.oneofs_by_name["kind"].fields} - kinds
    assert not missing, f"No scene has these kinds of event: {missing}"


def make(folder, scratch):
    if folder.exists():
        sys.exit(f"{folder} exists, and a release's fixtures are never made again. Name another folder.")
    data, archives, campaign_archives = scratch / "data", {}, {}
    with Server(data, env=SAME_OWNER) as server, Client(server.address, server.token) as owner:
        fights = {name: play_scene(server, owner, name, archives) for name in SCENES}
        saga = campaign.set_up(server, owner, campaign_archives)
    check_coverage(fights, archives, campaign_archives)
    files = {
        "database.sqlite3": (data / DATABASE_FILE).read_bytes(),
        "postgres.sql": postgres_dump(shutil.copytree(data, scratch / "moved")),
        "archives.tar": tar(archives),
        "campaign.tar": tar(campaign_archives),
        "programs.tar": output("git", "archive", "HEAD", *PROGRAMS, cwd=CHECKOUT),
    }
    with Server(data, env=SAME_OWNER) as server, Client(server.address, server.token) as owner:
        for known in fights.values():
            known["sequel"] = list(play_on(Table(owner, known["id"]), known["sequel"]))
        with Client(server.address, saga["tokens"]["game master"]) as gm:
            saga["sequel"] = list(campaign.play_on(gm, saga["id"]))
    files["fights.json"] = json.dumps(fights).encode()
    files["campaign.json"] = json.dumps(saga).encode()
    folder.mkdir()
    for name, content in files.items():
        (folder / f"{name}.xz").write_bytes(lzma.compress(content, preset=9 | lzma.PRESET_EXTREME))
    buf = Path(TURNLOG).with_name("buf")
    output(buf, "build", CHECKOUT / "proto", "--exclude-source-info", "-o", folder / "protos.binpb.gz")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        named = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name(version("turnlog"))
        make(named, Path(temporary))
