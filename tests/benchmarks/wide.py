"""`make bench-wide`: every system, size, store and interface, with no peer. Name parts to run only those."""

import argparse
import io
import json
import statistics
import tempfile
import time
from itertools import product
from pathlib import Path
from random import Random

from tests.benchmarks import crowd, features, interfaces, measure, moving, work
from tests.postgres import Postgres
from tests.server import Server
from tests.transport.wire import Api
from turnlog import Client
from turnlog.v1.audit_pb2 import EXPORT_FORMAT_REPORT
from turnlog_service.audit.verify import verify
from turnlog_service.systems import registry
from turnlog_service.testing.bot import answer
from turnlog_service.transport.process import allow_many_files

SIZES = (6, 60, 600)


def fight_of(client, system, size):
    """Milliseconds for each thing that a table does, through the Python client."""
    view, random, turns = (
        client.create_encounter(system.id, commands=work.opening(size, size // 2)),
        Random(0),
        [],
    )
    while view.round < 2:
        commands = answer(system, view, random, "1d8+3")
        began = time.perf_counter()
        view = client.submit(view.encounter_id, *commands).view
        turns.append(time.perf_counter() - began)
    figures = {"round": sum(turns) * 1000, "request": statistics.median(turns) * 1000}
    key = view.encounter_id

    def export(*how):
        return b"".join(part.data for part in client.export_encounter(key, *how))

    archive = export()
    tasks = {
        "view": lambda: client.get_encounter(key),
        "undo": lambda: client.undo(key),
        "travel": lambda: client.get_encounter(key, revision=view.revision // 2),
        "fork": lambda: client.fork_encounter(key),
        "export": export,
        "import": lambda: client.import_encounter(archive),
        "verify": lambda: verify(io.BytesIO(archive)),
        "report": lambda: export(EXPORT_FORMAT_REPORT),
    }
    return figures | {
        name: measure.milliseconds(task, 3 if size < 600 else 1) for name, task in tasks.items()
    }


def systems(server):
    with Client(server.address, server.token) as client:
        for system in registry.installed().values():
            for size in SIZES:
                yield f"{system.id} {size}", fight_of(client, system, size)


def changes(server):
    """The bytes that a player's page gets in a whole round."""
    with Client(server.address, server.token) as client:
        for system in registry.installed().values():
            sent = {}
            for size in SIZES[1:]:
                view, random = (
                    client.create_encounter(system.id, commands=work.opening(size, size // 2)),
                    Random(0),
                )
                token = client.invite(view.encounter_id, combatant_ids=["c0"]).token
                watch = Api(server, token=token).call(
                    "WatchTurnOrder", encounter_id=view.encounter_id, changes=True
                )
                shown, sent[f"kb_{size}"] = next(watch).view.revision, 0
                while view.round < 2:
                    view = client.submit(view.encounter_id, *answer(system, view, random, "1d8+3")).view
                    while shown < view.revision:
                        message = next(watch)
                        shown = max(shown, message.change.view.revision)
                        sent[f"kb_{size}"] += message.ByteSize() / 1000
                watch.close()
            yield system.id, sent


PARTS = {
    "systems": systems,
    "interfaces": interfaces.interfaces,
    "features": features.features,
    "listing": features.listing,
    "changes": changes,
    "neighbours": crowd.neighbours,
    "memory": crowd.memory,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", default=[*PARTS, "migrations"], help=", ".join([*PARTS, "migrations"])
    )
    parser.add_argument("--stores", nargs="+", default=["sqlite", "postgresql"])
    arguments = parser.parse_args()
    allow_many_files()
    results = {}

    def note(title, rows):
        for name, figures in rows:
            results[f"{title} {name}"] = {key: round(value, 2) for key, value in figures.items()}
            print(
                f"{title} {name}".ljust(40),
                "  ".join(f"{k} {v:,.1f}" for k, v in figures.items()),
                flush=True,
            )

    with tempfile.TemporaryDirectory(dir=measure.BUILD) as folder, Postgres() as postgres:
        for part, store in product([part for part in arguments.parts if part in PARTS], arguments.stores):
            flags = ("--database", postgres.new_database()) if store == "postgresql" else ()
            with Server(Path(folder) / f"{part}-{store}", "--log-level", "warning", *flags) as server:
                note(f"{part} {store}", PARTS[part](server))
        if "migrations" in arguments.parts:
            note("migrations", moving.migrations(Path(folder), postgres))
    (measure.BUILD / "bench-wide.json").write_text(json.dumps(results, indent=2) + "\n")


main()
