"""Connects, watches and drops, over and over: `python -m tests.faults.churn`."""

import asyncio
import json
import os
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.faults.cluster import OWNER, channel, running
from tests.faults.harness import until
from tests.faults.table import Table
from tests.postgres import children_of
from turnlog.v1.service_pb2_grpc import EncounterServiceStub

_AT_ONCE = 10
_WARM_UP = 500
# An allocator wobbles by this much. Over 10,000 cycles it is what a leak of 300 bytes each would add.
_FLAT_MIB = 3


class Footprint(NamedTuple):
    mib: float
    files: int


async def _over_grpc(node, table):
    async with channel(node.port) as connection:
        assert (await table.views(EncounterServiceStub(connection)).read()).view.revision


async def _over_http(node, table):
    reader, writer = await asyncio.open_connection(*node.http_address.split(":"))
    message = json.dumps({"encounterId": table.id}).encode()
    writer.write(
        b"POST /turnlog.v1.EncounterService/WatchEvents HTTP/1.1\r\nHost: 127.0.0.1\r\n"
        b"Content-Type: application/connect+json\r\nAuthorization: Bearer %b\r\nContent-Length: %d\r\n\r\n%b"
        % (OWNER.encode(), 5 + len(message), len(message).to_bytes(5, "big") + message)
    )
    await reader.readuntil(b'"head"')
    writer.transport.abort()


async def _footprint_after(node, table, cycles):
    async def cycle(connect):
        for _ in range(cycles // _AT_ONCE):
            await connect(node, table)

    await asyncio.gather(*map(cycle, [_over_grpc, _over_http] * (_AT_ONCE // 2)))
    await until(lambda: not node.metrics()["turnlog_watchers"])
    await asyncio.sleep(0.5)
    return Footprint(node.status("VmRSS"), len(os.listdir(f"/proc/{node.pid}/fd")))


async def churn(cluster, cycles):
    """The server's footprint after a warm-up, and after the cycles. Half use each port."""
    node = cluster.nodes[0]
    table = await Table.open(node.stub)
    # A worker process starts after five seconds, and the server then holds two more files.
    await until(lambda: children_of(node.pid))
    return await _footprint_after(node, table, _WARM_UP), await _footprint_after(node, table, cycles)


def flat(before, after):
    return after.mib - before.mib < _FLAT_MIB and after.files <= before.files


async def main():
    with tempfile.TemporaryDirectory(prefix="turnlog-churn-") as folder:
        async with running(Path(folder)) as cluster:
            before, after = await churn(cluster, 10_000)
    print(
        f"10,000 cycles: {before.mib:.1f} to {after.mib:.1f} MiB, {before.files} to {after.files} open files"
    )
    return flat(before, after)


if __name__ == "__main__":
    sys.exit(0 if asyncio.run(main()) else 1)
