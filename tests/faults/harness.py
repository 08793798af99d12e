"""A fault run. The seed fixes the mix of commands and the order of faults; the machine sets the timing."""

import asyncio
import contextlib
import math
import os
import time
from collections import Counter
from random import Random

from tests.faults import flow_back, forked
from tests.faults.clients import REQUEST, Clients
from tests.faults.cluster import OWNER
from tests.faults.evenings import Evenings
from tests.faults.table import PATIENCE, Table

_WRITERS = 3
# The sender's name reaches the database only in a revision. A request's id is looked up before that.
_IN_A_REVISION = "Game master"


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not condition():
            await asyncio.sleep(0.01)


class _Faults:
    def __init__(self, cluster, tables, tally, random):
        self._cluster, self._tables, self._tally, self._random = cluster, tables, tally, random
        # Whoever holds it keeps the disk from being filled.
        self.disk_has_room = asyncio.Lock()
        self.others = [self.cut_before_commit, self.cut_after_commit, self.stalled_reader, self.disk_full]
        if cluster.postgres:
            self.others += [
                self.database_cut_before_commit,
                self.database_cut_after_commit,
                self.lost_notifications,
                self.database_crash,
            ]

    async def kill(self):
        node = self._random.choice(self._cluster.nodes)
        await asyncio.sleep(self._random.uniform(0, 0.01))
        await node.kill()
        await node.start()

    async def _kill_at(self, moment):
        node = self._random.choice(self._cluster.nodes)
        os.kill(node.pid, moment)
        await until(lambda: not node.alive)
        await node.kill()
        await node.start()

    async def kill_before_flow_back(self):
        await self._kill_at(flow_back.BEFORE)

    async def kill_after_flow_back(self):
        await self._kill_at(flow_back.AFTER)

    async def _cut(self, proxy, after, marker=REQUEST):
        cuts = proxy.cuts
        proxy.cut(marker.encode(), after=after)
        await until(lambda: proxy.cuts > cuts)

    async def cut_before_commit(self):
        await self._cut(self._random.choice(self._cluster.nodes).proxy, after=False)

    async def cut_after_commit(self):
        await self._cut(self._random.choice(self._cluster.nodes).proxy, after=True)

    async def database_cut_before_commit(self):
        await self._cut(self._cluster.database_proxy, after=False, marker=_IN_A_REVISION)

    async def database_cut_after_commit(self):
        await self._cut(self._cluster.database_proxy, after=True, marker=_IN_A_REVISION)

    async def stalled_reader(self):
        self._random.choice(self._tables).stalled_until = time.monotonic() + 2

    async def disk_full(self):
        async with self.disk_has_room:
            failures = self._tally["retries after UNAVAILABLE"]
            async with self._cluster.disk_full():
                await until(lambda: self._tally["retries after UNAVAILABLE"] > failures + 10)
                for clients in self._tables:
                    await clients.look(Random(0))
            # The server takes up to a second to find that there is room again.
            await self._progress(self._tally["commands acknowledged"] + 30)

    async def lost_notifications(self):
        await self._cluster.lose_notifications()

    async def database_crash(self):
        await asyncio.to_thread(forked.aside, self._cluster.postgres.restart)

    async def inflict(self, kills, commands, report):
        """Spreads the faults over the commands, so that each meets a busy server."""
        plan = [self.kill] * kills + self.others * max(1, kills // 25)
        plan += [self.kill_before_flow_back, self.kill_after_flow_back] * math.ceil(kills / 10)
        self._random.shuffle(plan)
        for done, fault in enumerate([*plan, None]):
            share = commands * (done + self._random.uniform(0.5, 1)) / len(plan) if fault else commands
            await self._progress(max(share, self._tally["commands acknowledged"] + 30))
            if fault:
                await fault()
                self._tally[f"fault: {fault.__name__.replace('_', ' ')}"] += 1
                report(self._tally)

    async def _progress(self, commands):
        await until(lambda: self._tally["commands acknowledged"] >= commands)


async def run(cluster, seed, kills, commands, tables=4, report=lambda tally: None):
    """Gives each table's record, and a tally of what happened. `report` gets the tally after each fault."""
    tally, done, stub = Counter(), asyncio.Event(), cluster.nodes[0].stub
    opened = [await Table.open(stub) for _ in range(tables)]
    tokens = [(await table.invite(stub, "ida"), await table.invite(stub)) for table in opened]
    everyone = [Clients(cluster.nodes, table, tally) for table in opened]
    seeds = Random(seed)

    def random():
        return Random(seeds.random())

    faults = _Faults(cluster, everyone, tally, random())
    evenings = Evenings(cluster.nodes, tally, random(), faults.disk_has_room)
    async with asyncio.TaskGroup() as group:
        # Only a kill can come between a fight and its campaign.
        writers, watchers = [group.create_task(evenings.play(done))] if kills else [], []
        for clients, (player, spectator) in zip(everyone, tokens, strict=True):
            writers += [group.create_task(clients.write(random(), n, done)) for n in range(_WRITERS)]
            watchers += [
                group.create_task(clients.watch_events(random(), "game master", OWNER)),
                group.create_task(clients.watch_events(random(), "spectator", spectator)),
                group.create_task(clients.watch_views(random(), player)),
            ]
        await faults.inflict(kills, commands, report)
        done.set()
        await asyncio.wait(writers)
        for clients in everyone:
            await clients.submit(random(), "last", [{"end_fight": {}}])
        # A watcher that never catches up is the stream checker's to report.
        with contextlib.suppress(TimeoutError):
            await until(lambda: all(clients.caught_up() for clients in everyone))
        for watcher in watchers:
            watcher.cancel()
    # What counts is what a fresh process finds in the store.
    node = cluster.nodes[-1]
    await node.kill()
    await node.start()
    await evenings.look_back()
    everyone[0].record.party = evenings.found
    for table, clients, (_, spectator) in zip(opened, everyone, tokens, strict=True):
        clients.record.archive = await table.archive(node.stub)
        clients.record.spectator_archive = await table.archive(node.stub, spectator)
    return [clients.record for clients in everyone], tally
