"""Each limit passed by ten times, under a memory cap, beside another fight:
`python -m tests.faults.limits`.
"""

import asyncio
import resource
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

from grpc.aio import AioRpcError

from tests.faults.cluster import bearer, channel, running
from tests.faults.table import PATIENCE, Table, note
from turnlog.v1.roster_pb2 import ReadRosterRequest
from turnlog.v1.service_pb2_grpc import EncounterServiceStub

CAP = 2**30


def _add(*entries):
    return {"add_combatants": {"entries": entries}}


def _roll(expression):
    return {"roll_dice": {"dice": {"expression": expression}}}


_IMPS = [{"id": f"imp{n}", "sheet": {"name": "Imp"}} for n in range(200)]
_HEX_ALL = {"apply_effect": {"name": "Hexed", "bearer_ids": [imp["id"] for imp in _IMPS]}}
# What is sent, how the refusal names the limit, and the commands.
_REQUESTS = (
    ("10,000 combatants", "1,000", [_add(*({"sheet": {"name": f"Imp {n}"}} for n in range(10_000)))]),
    ("10,000 combatants by count", "1,000", [_add({"sheet": {"name": "Imp x10000"}})]),
    (
        "1,000 effects",
        "100",
        [{"apply_effect": {"name": f"{n}", "bearer_ids": ["ida"]}} for n in range(1000)],
    ),
    ("20,000 effects in all", "2,000", [_add(*_IMPS), *[_HEX_ALL] * 100]),
    ("a revision of 20 MB", "2,000,000", [_roll(f"1000d6[{'a' * 40}]")] * 400),
    ("10,000 commands", "1,000", [note("a")] * 10_000),
    ("a name of 2,000 characters", "200", [_add({"sheet": {"name": "a" * 2000}})]),
    ("a note of 40,000 characters", "4,000", [note("a" * 40_000)]),
    ("dice of 5,000 characters", "500", [_roll("1+" * 2499 + "11")]),
    ("10,000 dice", "1,000", [_roll("10000d6")]),
    ("a die of 10,000,000 sides", "1,000,000", [_roll("d10000000")]),
    # So many brackets cannot also be closed within 500 characters.
    ("320 levels of brackets", "32", [_roll("(" * 320 + "1")]),
)


class Refused(NamedTuple):
    what: str
    # The slowest, where many calls were refused.
    seconds: float
    names_limit: bool


async def _attempt(make_call):
    """The seconds until a refusal, and its message; None if there was none."""
    began = time.monotonic()
    try:
        await make_call()
    except AioRpcError as error:
        return time.monotonic() - began, error.details()
    return None


async def _refused(what, limit, calls, at_once=1):
    pending, refusals = iter(calls), []

    async def caller():
        refusals.extend([refusal for call in pending if (refusal := await _attempt(call))])

    await asyncio.gather(*(caller() for _ in range(at_once)))
    assert refusals, f"{what}: nothing was refused"
    named = all(limit in message for _, message in refusals)
    return Refused(what, max(seconds for seconds, _ in refusals), named), len(refusals)


async def _watchers(what, limit, open_stream):
    streams = []

    async def watch():
        stream = open_stream()
        await stream.read()
        streams.append(stream)

    refused, _ = await _refused(what, f"{limit:,}", [watch] * (10 * limit), at_once=32)
    assert len(streams) == limit, f"{what}: {len(streams)} were let in"
    for stream in streams:
        stream.cancel()
    return refused


async def _quick(stub, table):
    for what, limit, commands in _REQUESTS:
        request = table.request(*commands)
        yield (await _refused(what, limit, [lambda r=request: stub.Submit(r, metadata=bearer())]))[0]
    roster = ReadRosterRequest(data=b" " * (320 * 2**20))
    # gRPC itself refuses it, and names the 33 MiB of a request in bytes.
    send = [lambda: stub.ReadRoster(roster, metadata=bearer(), timeout=PATIENCE)]
    yield (await _refused("a roster of 320 MiB", str(33 * 2**20), send))[0]
    assert await table.view(stub) == table.opening, "a refused request was stored"

    player = await table.invite(stub, "ida")
    writes = [lambda: table.submit(stub, _roll("d6"), token=player)] * 1000
    refused, refusals = await _refused("a burst of 1,000 writes by a player", "100", writes, at_once=32)
    assert (await table.view(stub)).revision == 1 + len(writes) - refusals, "a refused write was stored"
    yield refused
    yield await _watchers("320 watchers on a token", 32, lambda: table.views(stub, player))


async def _slow(stub, table):
    """These limits take a while to reach."""
    await asyncio.sleep(1)
    guests = cycle([await table.invite(stub) for _ in range(100)])
    yield await _watchers("20,000 watchers of an encounter", 2_000, lambda: table.views(stub, next(guests)))
    await asyncio.sleep(1)
    tables = cycle([await Table.open(stub) for _ in range(10)])
    yield await _watchers("100,000 watchers on a node", 10_000, lambda: next(tables).views(stub))
    fill = [lambda: table.submit(stub, *[note("a")] * 1000)] * 10_000
    refused, refusals = await _refused("10,000,000 events, 1,000 at a time", "1,000,000", fill)
    # The request that fills the log may pass the limit.
    assert refusals == 9000, f"{refusals} requests were refused"
    yield refused


async def overstep(cluster, slow=False):
    """Gives the refusals, the seconds that each turn took at the other table, and the peak memory in MiB."""
    node, done, turns = cluster.nodes[0], asyncio.Event(), []
    # This caps writable memory. A cap on address space would also count what threads merely reserve.
    resource.prlimit(node.pid, resource.RLIMIT_DATA, (CAP, CAP))

    async def play(table):
        turn = table.opening.turn
        while not done.is_set():
            began = time.monotonic()
            turn = (await table.submit(node.stub, {"end_turn": {"turn": turn}})).turn
            turns.append(time.monotonic() - began)
            await asyncio.sleep(0.02)

    async with channel(node.port) as connection, asyncio.TaskGroup() as group:
        group.create_task(play(await Table.open(node.stub)))
        stub = EncounterServiceStub(connection)
        parts = (_quick, _slow) if slow else (_quick,)
        refusals = [refused for part in parts async for refused in part(stub, await Table.open(stub))]
        done.set()
    return refusals, turns, node.status("VmHWM")


async def main():
    with tempfile.TemporaryDirectory(prefix="turnlog-limits-") as folder:
        async with running(Path(folder)) as cluster:
            refusals, turns, peak = await overstep(cluster, slow=True)
    for what, seconds, names_limit in refusals:
        print(f"{what:40}{seconds * 1000:7.0f} ms{'' if names_limit else '  (does not name the limit)'}")
    print(f"The other table ended {len(turns):,} turns, the slowest in {max(turns) * 1000:.0f} ms.")
    print(f"Peak memory: {peak:.0f} MiB.")
    return all(refused.seconds < 1 and refused.names_limit for refused in refusals)


if __name__ == "__main__":
    sys.exit(0 if asyncio.run(main()) else 1)
