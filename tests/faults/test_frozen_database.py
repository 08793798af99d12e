"""A PostgreSQL that keeps its connections open and answers nothing."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests.postgres import Postgres
from tests.transport.test_nodes import node
from tests.transport.test_roles import FIGHT, ROLL, ROWS, Club, Row
from tests.transport.wire import NOTE, Api, eventually, fetch

# These need nothing from the database when the owner calls, and simulates a roster.
ANSWERED = {"ListSystems", "GetCaller", "ReadRoster", "Simulate"}


@pytest.mark.slow
def test_every_call_ends_even_a_long_one_under_way_and_play_resumes(tmp_path):
    """A call that waited on would fail with DEADLINE_EXCEEDED, after a minute."""
    with Postgres() as cluster, node(tmp_path, cluster.url()) as server, ThreadPoolExecutor(64) as callers:
        club, rows = Club(server), {row.method: row for row in ROWS}
        club.words["SIGN_IN_CODE"] = club.owner.call("CreateSignIn").code

        def call(row, who="owner"):
            return callers.submit(lambda: club.answer(who, row, "grpc")[0])

        with psycopg.connect(cluster.url()) as rival, psycopg.connect(cluster.url(), autocommit=True) as spy:
            # The lock holds a deletion and a backup at their long statements.
            rival.execute("LOCK turnlog.participants")
            under_way = [
                call(Row("DeleteEncounter", set(), {"encounter_id": "LOOSE_FIGHT"})),
                call(rows["BackUp"]),
            ]
            eventually(lambda: spy.execute("SELECT FROM pg_locks WHERE NOT granted").rowcount == 2)
            with cluster.frozen():
                by_method = {name: call(row) for name, row in rows.items()}
                queued = [call(Row("Submit", set(), FIGHT | {"commands": ROLL})) for _ in range(20)]
                others = [*under_way, *queued, call(Row("GetEncounter", set(), FIGHT), "guest spectator")]
                assert {name: answer.result() for name, answer in by_method.items()} == {
                    name: "OK" if name in ANSWERED else "UNAVAILABLE" for name in rows
                }
                assert [answer.result() for answer in others] == ["UNAVAILABLE"] * len(others)
                eventually(lambda: fetch(f"{server.url}/healthz").status == 503)
        eventually(lambda: fetch(f"{server.url}/healthz").status == 200)
        assert Api(server).create().submit(NOTE).revision == 2
