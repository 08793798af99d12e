"""Migrations: from the first release's schema, and from SQLite to PostgreSQL."""

import lzma
import subprocess
import time
from contextlib import closing
from itertools import product
from pathlib import Path

import apsw

from tests.server import TURNLOG, Server

RELEASED = Path(__file__).parents[1] / "released" / "0.1.0" / "database.sqlite3.xz"
_COPY = """
INSERT INTO encounters SELECT :new, system_id, created_ms, master_seed, stage FROM encounters WHERE id = :old;
INSERT INTO revisions SELECT :new, revision, request_key, request_digest, restores, head, body, checksum
FROM revisions WHERE encounter_id = :old
"""


def _many_times_over(path, copies):
    """The released fights, each under more ids."""
    path.write_bytes(lzma.decompress(RELEASED.read_bytes()))
    with closing(apsw.Connection(str(path))) as database, database:
        first = [key for (key,) in database.execute("SELECT id FROM encounters")]
        for number, key in product(range(1, copies), first):
            ids = {"old": key, "new": f"{key}n{number}"}
            database.execute(_COPY, ids)
        return database.execute("SELECT count(*) FROM revisions").get


def migrations(folder, postgres):
    for copies in (40, 400):
        data = folder / f"released-{copies}"
        data.mkdir()
        revisions, start = _many_times_over(data / "turnlog.sqlite3", copies), time.perf_counter()
        with Server(data):
            upgraded = time.perf_counter() - start
        start = time.perf_counter()
        subprocess.check_output([TURNLOG, "migrate", "--data", data, "--database", postgres.new_database()])
        yield (
            f"{revisions} revisions",
            {"first_start_s": upgraded, "to_postgresql_s": time.perf_counter() - start},
        )
