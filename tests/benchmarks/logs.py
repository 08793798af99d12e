"""The rows about long logs: replay from disk, and whether a log's length slows anything."""

import time
from contextlib import closing

import apsw

from tests.benchmarks import peer_eventsourcing as peer
from tests.benchmarks import work
from turnlog.v1.command_pb2 import Command
from turnlog.v1.encounter_pb2 import CreateEncounterRequest, CreateEncounterResponse, SubmitRequest
from turnlog_service.log.sqlite import SqliteStore
from turnlog_service.runtime.calls.encounters import EncounterCalls
from turnlog_service.runtime.node import Node

LONG, SHORT = 100_000, 1_000


class Log:
    """One encounter in a database of its own, played through the service's handlers."""

    def __init__(self, path):
        self.path, self.step = path, 0

    async def __aenter__(self):
        self.node = Node(SqliteStore(self.path), "token")
        self.grant = await self.node.access.authenticate("Bearer token")
        self.calls = EncounterCalls(self.node)
        return self

    async def __aexit__(self, *error):
        await self.node.close()

    async def open(self):
        start = time.perf_counter()
        self.live = await self.node.encounter(self.grant, self.id)
        return time.perf_counter() - start

    async def play(self):
        command = work.command(self.step, self.live.now.state.fight.turn)
        self.step += 1
        request = SubmitRequest(
            request_id=str(self.step), encounter_id=self.id, commands=[command], brief=True
        )
        await self.calls.submit(request, self.grant)

    async def fill(self, events):
        async with self:
            commands = [*work.opening(), Command(roll_due={})]
            request = CreateEncounterRequest(request_id="first", system_id=work.SYSTEM, commands=commands)
            created = await self.calls.create_encounter(request, self.grant)
            self.id = CreateEncounterResponse.FromString(created).view.encounter_id
            await self.open()
            while self.live.now.state.sequence < events:
                await self.play()
        return self


async def turnlog_replay(log):
    with closing(apsw.Connection(str(log.path))) as database:
        database.execute("DELETE FROM snapshots")
    async with log:
        seconds = await log.open()
        state = log.live.now.state
        return {"per_second": state.revision / seconds, "events_per_second": state.sequence / seconds}


def fill_peer(path):
    fights, fight = peer.Fights(path), peer.Fight()
    for step in range(LONG):
        peer.apply(fight, work.command(step, fight.turn))
    fights.save(fight)
    fights.close()
    return fight.id


async def peer_replay(path, fight_id):
    fights = peer.Fights(path, cached=False)
    start = time.perf_counter()
    fight = fights.repository.get(fight_id)
    seconds = time.perf_counter() - start
    fights.close()
    return {"per_second": fight.version / seconds}


async def open_and_command(log):
    """Means over eight opens, 16 commands apart, so that each distance from a snapshot counts alike."""
    opening = commanding = 0.0
    for _ in range(8):
        async with log:
            opening += await log.open()
            start = time.perf_counter()
            for _ in range(16):
                await log.play()
            commanding += time.perf_counter() - start
    return {"open_ms": opening / 8 * 1000, "command_ms": commanding / 128 * 1000}
