"""The costliest known inputs, and ten times each, beside another table: `python -m tests.faults.isolation`.

Each goes to a server of its own, whose memory is capped at 1 GiB. It fails if the other table waits 250 ms
for a turn, if the server dies or takes 1 GiB with its workers, or if the input does not end as it should.
"""

import argparse
import asyncio
import contextlib
import resource
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

from grpc.aio import AioRpcError

from tests.faults.cluster import running
from tests.faults.isolation_inputs import INPUTS
from tests.faults.limits import CAP
from tests.faults.neighbour import MOST_MIB, MOST_SECONDS, Neighbour
from tests.postgres import Postgres
from turnlog_service.transport.process import allow_many_files

STORES = ("sqlite", "postgres")
_SECONDS_FOR_AN_INPUT = 150


async def measure(cluster, send, times):
    """Gives the figures in words, and what failed."""
    node, seen, failures = cluster.nodes[0], "", []
    resource.prlimit(node.pid, resource.RLIMIT_DATA, (CAP, CAP))
    with Neighbour(node) as neighbour:
        try:
            async with asyncio.timeout(_SECONDS_FOR_AN_INPUT):
                seen, checks = await send(cluster, times)
            failures += [f"not so: {claim}" for claim, holds in checks.items() if not holds]
        except AioRpcError as error:
            failures.append(f"a call got {error.code().name}: {error.details()}")
        except TimeoutError:
            failures.append(f"it took over {_SECONDS_FOR_AN_INPUT} s")
        try:
            waits = await neighbour.waits()
        except (EOFError, OSError):
            return seen, [*failures, "the other table was cut off" if node.alive else "the server died"]
    slowest, peak = max(waits), max(node.status("VmHWM"), *(wait.mib for wait in waits))
    if slowest.seconds >= MOST_SECONDS:
        failures.append(f"the other table waited, while the server computed {slowest.server_seconds:.2f} s")
    if peak >= MOST_MIB:
        failures.append("the server and its workers took 1 GiB")
    if node.internal_errors():
        failures.append("the server counted an INTERNAL error")
    return f"slowest turn {slowest.seconds * 1000:4.0f} ms, peak {peak:4.0f} MiB; {seen}", failures


async def _passes(store, postgres, name, times):
    began = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="turnlog-isolation-") as folder:
        async with running(Path(folder), postgres, alone=True) as cluster:
            figures, failures = await measure(cluster, INPUTS[name], times)
    verdict = f". FAILED: {'; '.join(failures)}" if failures else ""
    print(f"{store:9}{name:14}x{times:<3}{time.monotonic() - began:3.0f} s, {figures}{verdict}", flush=True)
    return not failures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", choices=STORES, nargs="+", default=STORES)
    parser.add_argument("--input", choices=INPUTS, nargs="+", default=INPUTS)
    parser.add_argument("--times", type=int, nargs="+", default=(1, 10), help="multiples of each input")
    options, passed = parser.parse_args(), []
    allow_many_files()
    for store in options.store:
        with Postgres() if store == "postgres" else contextlib.nullcontext() as postgres:
            for name, times in product(options.input, options.times):
                passed.append(asyncio.run(_passes(store, postgres, name, times)))
    print(f"{sum(passed)} of {len(passed)} passed.")
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
