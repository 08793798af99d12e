"""`make bench-wide`: every system, size, store and interface, with no peer. Name parts to run only those."""

import argparse
import io
import json
import statistics
import tempfile
import time
from pathlib import Path
from random import Random

from tests.benchmarks import crowd, interfaces, measure, work
from tests.postgres import Postgres
from tests.server import Server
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


PARTS = {
    "systems": systems,
    "interfaces": interfaces.interfaces,
    "neighbours": crowd.neighbours,
    "memory": crowd.memory,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, help=", ".join(PARTS))
    parser.add_argument("--stores", nargs="+", default=["sqlite", "postgresql"])
    arguments = parser.parse_args()
    allow_many_files()
    results = {}
    with tempfile.TemporaryDirectory(dir=measure.BUILD) as folder, Postgres() as postgres:
        for part in arguments.parts:
            for store in arguments.stores:
                flags = ("--database", postgres.new_database()) if store == "postgresql" else ()
                with Server(Path(folder) / f"{part}-{store}", *flags) as server:
                    for name, figures in PARTS[part](server):
                        row = f"{part} {store} {name}"
                        results[row] = {key: round(value, 2) for key, value in figures.items()}
                        print(f"{row:40}", "  ".join(f"{k} {v:,.1f}" for k, v in figures.items()), flush=True)
    (measure.BUILD / "bench-wide.json").write_text(json.dumps(results, indent=2) + "\n")


main()
