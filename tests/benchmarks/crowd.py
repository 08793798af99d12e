"""A busy node: what one table's big job costs the others, and the memory that many tables take."""

import asyncio
import statistics
import time
from functools import partial

import psutil
import uvloop

from tests.benchmarks import drivers, work
from turnlog import Client
from turnlog.v1.audit_pb2 import EXPORT_FORMAT_REPORT

EVENTS = 100_000


async def _meanwhile(server, job):
    """Another table's latency while the job runs."""
    table, taken = await drivers.turnlog_table(server), []
    start, running = time.perf_counter(), asyncio.ensure_future(asyncio.to_thread(job))
    while not running.done():
        began = time.perf_counter()
        await table.play()
        taken.append((time.perf_counter() - began) * 1000)
        await asyncio.sleep(0.002)
    running.result()
    table.close()
    p99 = statistics.quantiles(taken, n=100, method="inclusive")[-1]
    return {"job_s": time.perf_counter() - start, "p99_ms": p99, "worst_ms": max(taken)}


def neighbours(server):
    with Client(server.address, server.token) as client:
        key = client.create_encounter(work.SYSTEM, commands=work.opening()).encounter_id
        # Each damage is two events.
        for _ in range(EVENTS // 8):
            client.submit(key, *work.DAMAGE[:4], brief=True)
        parts = []
        jobs = {
            "idle": partial(time.sleep, 2),
            "export": lambda: parts.extend(part.data for part in client.export_encounter(key)),
            "import": lambda: client.import_encounter(b"".join(parts)),
            "fork": partial(client.fork_encounter, key),
            "history": lambda: sum(1 for _ in client.list_events(key)),
            "report": lambda: list(client.export_encounter(key, EXPORT_FORMAT_REPORT)),
        }
        for name, job in jobs.items():
            yield name, uvloop.run(_meanwhile(server, job))


def memory(server):
    """1,000 tables of twelve, each with five players watching, after a round's worth of commands."""
    process = psutil.Process(server.process.pid)

    async def fill():
        empty = process.memory_info().rss
        tables = [await drivers.turnlog_table(server, players=work.PLAYERS) for _ in range(1000)]
        for _ in range(2 * work.COMBATANTS):
            await asyncio.gather(*(table.play() for table in tables))
        figures = {"empty_mb": empty / 1e6, "full_mb": process.memory_info().rss / 1e6}
        for table in tables:
            table.close()
        return figures

    yield "1000 tables", uvloop.run(fill())
