"""`make bench`: each row beside its peer, in one run. Name rows to run only those."""

import argparse
import json
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import uvloop

from tests.benchmarks import drivers, logs, measure, work
from tests.server import Server
from turnlog import Client
from turnlog_service.transport.process import allow_many_files

FANOUT = 500


class Bench:
    """One row's servers. Each contender gets a new one, which has done no other's work."""

    def __init__(self, folder, stack, runs, seconds):
        self.folder, self.runs, self.seconds = folder, runs, seconds
        self.stack = stack
        self.eventsourcing = stack.enter_context(
            measure.python_module("peer_eventsourcing", str(folder / "peer.db"))
        )
        self.boardgames = {mode: stack.enter_context(measure.boardgame(mode)) for mode in ("whole", "delta")}
        grpc_port = measure.free_port()
        http_port, pid = stack.enter_context(measure.python_module("empty", str(grpc_port)))
        self.empty = ({"grpc": grpc_port, "connect": http_port}, pid)

    async def side_by_side(self, **contenders):
        """They take turns, so that a slow spell of the machine falls on all alike."""
        runs = {name: [] for name in contenders}
        for _ in range(self.runs):
            for name, run in contenders.items():
                runs[name].append(await run())
        return {name: measure.medians(figures) for name, figures in runs.items()}

    def server(self):
        data = Path(tempfile.mkdtemp(dir=self.folder))
        return self.stack.enter_context(Server(data, "--log-level", "warning"))

    def ours(self, **how):
        server = self.server()
        table = partial(drivers.turnlog_table, server, **how)
        return partial(measure.rate, server.process.pid, table, self.seconds)

    def theirs(self, process, table, *how):
        port, pid = process
        return partial(measure.rate, pid, partial(table, port, *how), self.seconds)

    def boardgame_rates(self, watchers):
        return {
            f"peer_{mode}": self.theirs(process, drivers.boardgame_table, watchers)
            for mode, process in self.boardgames.items()
        }

    async def unary(self):
        return against_best_peer(
            await self.side_by_side(
                turnlog=self.ours(),
                peer=self.theirs(self.eventsourcing, drivers.eventsourcing_table),
                empty=self.theirs(self.empty, drivers.empty_table, "unary"),
                turnlog_with_view=self.ours(brief=False),
                turnlog_connect=self.ours(via="connect"),
                empty_connect=self.theirs(self.empty, drivers.empty_table, "connect"),
            )
        )

    async def streamed(self):
        empty = self.theirs(self.empty, drivers.empty_table, "stream")
        return against_best_peer(
            await self.side_by_side(turnlog=self.ours(via="stream"), **self.boardgame_rates(0), empty=empty)
        )

    async def table(self):
        return against_best_peer(
            await self.side_by_side(
                turnlog=self.ours(via="stream", players=work.PLAYERS),
                **self.boardgame_rates(work.PLAYERS),
                empty=self.theirs(self.empty, drivers.empty_table, "stream", work.PLAYERS),
                turnlog_connect=self.ours(via="stream", players=work.PLAYERS, watching="connect"),
                turnlog_grpc=self.ours(via="stream", players=work.PLAYERS, watching="grpc"),
                empty_grpc=self.theirs(self.empty, drivers.empty_table, "stream", work.PLAYERS, "grpc"),
            )
        )

    async def attack(self):
        return await self.side_by_side(
            turnlog=self.ours(players=work.PLAYERS, brief=False, attacks=True),
            turnlog_connect=self.ours(via="connect", players=work.PLAYERS, brief=False, attacks=True),
        )

    async def simulate(self):
        server = self.server()
        client = self.stack.enter_context(Client(server.address, server.token))

        async def run(fights=3000):
            start = time.perf_counter()
            *_, last = client.simulate(entries=work.skirmish(), variants=[work.SYSTEM], fights=fights)
            return {"per_second": last.results[0].fights / (time.perf_counter() - start)}

        # The workers start with the first.
        await run(200)
        return await self.side_by_side(turnlog=run)

    async def fanout(self):
        def timed(table, *how, **named):
            async def run():
                return await measure.latency(await table(*how, **named), 40)

            return run

        figures = await self.side_by_side(
            turnlog=timed(drivers.turnlog_table, self.server(), via="stream", spectators=FANOUT),
            **{
                f"peer_{mode}": timed(drivers.boardgame_table, port, FANOUT)
                for mode, (port, _) in self.boardgames.items()
            },
            empty=timed(drivers.empty_table, self.empty[0], "stream", FANOUT),
            turnlog_grpc=timed(
                drivers.turnlog_table, self.server(), via="stream", spectators=FANOUT, watching="grpc"
            ),
            empty_grpc=timed(drivers.empty_table, self.empty[0], "stream", FANOUT, "grpc"),
        )
        best = min(run["ms"] for name, run in figures.items() if name.startswith("peer"))
        return {"ratio": round(best / figures["turnlog"]["ms"], 2), **figures}

    async def replay(self):
        log, path = await logs.Log(self.folder / "replay.db").fill(logs.LONG), self.folder / "peer-replay.db"
        peer = partial(logs.peer_replay, path, logs.fill_peer(path))
        return against_best_peer(
            await self.side_by_side(turnlog=partial(logs.turnlog_replay, log), peer=peer)
        )

    async def long_log(self):
        long, short = [await logs.Log(self.folder / f"{n}.db").fill(n) for n in (logs.LONG, logs.SHORT)]
        figures = await self.side_by_side(
            long=partial(logs.open_and_command, long), short=partial(logs.open_and_command, short)
        )
        return {
            "ratio": round(min(figures["short"][key] / figures["long"][key] for key in figures["long"]), 2),
            **figures,
        }


def against_best_peer(figures):
    best = max(run["per_second"] for name, run in figures.items() if name.startswith("peer"))
    return {"ratio": round(figures["turnlog"]["per_second"] / best, 2), **figures}


ROWS = ("unary", "streamed", "table", "fanout", "attack", "simulate", "replay", "long_log")


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=ROWS, help=", ".join(ROWS))
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=1.5, help="the length of one timed run")
    arguments = parser.parse_args()
    allow_many_files()
    results = {}
    for row in arguments.rows:
        # Under build/, because a temporary folder may be in memory, where a sync costs nothing.
        with tempfile.TemporaryDirectory(dir=measure.BUILD) as folder, ExitStack() as stack:
            results[row] = await getattr(Bench(Path(folder), stack, arguments.runs, arguments.seconds), row)()
        print(f"{row}: {results[row]['ratio']}x" if "ratio" in results[row] else f"{row}:")
        for name, figures in results[row].items():
            if name != "ratio":
                print(f"  {name:18}", *(f" {key} {value:,.2f}" for key, value in figures.items()), flush=True)
    (measure.BUILD / "bench.json").write_text(json.dumps(results, indent=2) + "\n")


uvloop.run(main())
