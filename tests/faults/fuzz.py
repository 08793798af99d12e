"""Random requests to every method, beside another table: `python -m tests.faults.fuzz`.

It fails if that table waits 250 ms for a turn, if the server takes 1 GiB, or if an answer is INTERNAL or too
large for a stock gRPC client. The seed fixes the rounds, apart from what the server's dice and ids change.
"""

import argparse
import asyncio
import contextlib
import gzip
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from itertools import cycle, islice, product
from pathlib import Path
from random import Random
from typing import NamedTuple

import uvloop
from grpc.aio import AioRpcError

from tests.faults import fuzz_calls
from tests.faults.cluster import channel, running
from tests.faults.fuzz_fight import ROLES, SHAPES, Fight
from tests.faults.fuzz_requests import Requests
from tests.faults.neighbour import Neighbour
from tests.faults.table import note
from tests.postgres import Postgres
from tests.transport.wire import SERVICE
from turnlog_service.systems import registry
from turnlog_service.transport.process import allow_many_files

MOST_SECONDS, MOST_MIB = 0.25, 1024
_FAULTS = {"INTERNAL", "UNKNOWN", "DATA_LOSS", "DEADLINE_EXCEEDED", fuzz_calls.TOO_LARGE}
_WAYS = ("once", "flood", "stalled", "given up")
_FLOOD, _FLOOD_BYTES, _FLOOD_SECONDS = 128, 1500 * 2**20, 3
ROUNDS_FOR_ALL_MOVES, _SUBMITS_IN_A_ROUND = 12, 50


class Move(NamedTuple):
    method: str
    role: str
    protocol: str


class Round(NamedTuple):
    number: int
    shape: str
    system_id: str
    moves: list


# The owner comes twice, since some methods are the owner's alone.
_ALL_MOVES = [
    Move(method.name, role, protocol)
    for method, role, protocol in product(SERVICE.methods, ("owner", *ROLES), fuzz_calls.PROTOCOLS)
    if protocol == "grpc" or not method.client_streaming
]


def rounds(seed):
    """Each has a fight of its own, its share of all moves, and many more `Submit`s."""
    random, deck, systems = Random(seed), _ALL_MOVES.copy(), list(registry.installed())
    random.shuffle(systems)
    for number, (shape, system_id) in enumerate(zip(cycle(SHAPES), cycle(systems), strict=False)):
        if not (share := number % ROUNDS_FOR_ALL_MOVES):
            random.shuffle(deck)
        moves = deck[share::ROUNDS_FOR_ALL_MOVES] + [
            Move("Submit", random.choice(("game master", "player")), random.choice(fuzz_calls.PROTOCOLS))
            for _ in range(_SUBMITS_IN_A_ROUND)
        ]
        random.shuffle(moves)
        yield Round(number, shape, system_id, moves)


class Fuzzer:
    def __init__(self, node, neighbour, seed, verbose=False):
        self._node, self._neighbour, self._seed, self._verbose = node, neighbour, seed, verbose
        self.statuses, self.waits, self.failures = Counter(), [], []
        self.peak_mib = self.repeats = self._internal = 0

    def _sender(self, random, connection, move, request):
        """A function of the token, the request's number and what to await before reading."""
        method, data = SERVICE.methods_by_name[move.method], fuzz_calls.encoded(request, move.protocol)
        packs = move.protocol != "grpc" and random.random() < 0.2
        packed = gzip.compress(data, 1) if packs else b""
        inner = getattr(request, "request", request)
        request_id = getattr(inner, "request_id", "").encode()

        def send(token, number, stall):
            # With an id of its own, each request of a flood is carried out.
            own = data.replace(request_id, b"%016x" % number, 1) if number and len(request_id) == 16 else data
            if move.protocol == "grpc":
                return fuzz_calls.over_grpc(connection, method, token, own, stall)
            as_json = move.protocol == "connect-json"
            return fuzz_calls.over_connect(
                self._node.http_address, method, token, own, stall, as_json, packed
            )

        return send, len(data)

    async def _give_up(self, random, send):
        for _ in range(40):
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(send(number=random.getrandbits(60)), random.uniform(0, 0.05))

    async def _play(self, random, fight, move):
        """Gives what was done in words, and the statuses."""
        method = SERVICE.methods_by_name[move.method]
        request = Requests(random, fight, move.role).make(method)
        (how,) = random.choices(_WAYS, (16, 2, 0.6, 1) if move.method == "Submit" else (4, 4, 2, 1))
        tokens = fight.tokens[move.role][: random.choice((1, 8))]
        async with channel(self._node.port) as connection:
            send, size = self._sender(random, connection, move, request)
            # The owner may open any number of streams, each with a request on its way.
            room = _FLOOD_BYTES // (10 if method.client_streaming and move.role == "owner" else 1)
            count = 1 if how in ("once", "given up") else min(_FLOOD, room // max(size, 1))
            reading, first = asyncio.Event(), random.getrandbits(60)
            calls = [
                asyncio.create_task(send(token, number and first + number, reading.wait))
                for number, token in enumerate(islice(cycle(tokens), count))
            ]
            if how == "stalled":
                # Meanwhile the fight goes on, so that there is more to send them.
                for _ in range(3):
                    await asyncio.sleep(0.2)
                    with contextlib.suppress(AioRpcError, TimeoutError):
                        await asyncio.wait_for(fight.submit(*[note("x" * 4_000)] * 200), 1)
            reading.set()
            if how == "given up":
                await self._give_up(random, partial(send, tokens[0], stall=reading.wait))
            # What is left of a flood by then is given up, which a server must stand too.
            done, left = await asyncio.wait(calls, timeout=None if how == "once" else _FLOOD_SECONDS)
            for call in left:
                call.cancel()
            await asyncio.gather(*left, return_exceptions=True)
        commands = getattr(getattr(request, "request", request), "commands", ())
        kinds = Counter(command.WhichOneof("kind") for command in commands)
        words = (
            f"{move.method} by the {move.role} over {move.protocol}, {how}, "
            f"{size:,} bytes {dict(kinds) or ''}"
        )
        return words, Counter(call.result() for call in done)

    async def _judge(self, place, statuses=()):
        """Notes what has failed since the last call. Says whether there was a long wait of unclear cause."""
        waits, peak = await self._neighbour.waits(), self._node.status("VmHWM")
        peak = max(peak, self.peak_mib, *(wait.mib for wait in waits))
        longest = max(waits)
        self.waits += waits
        found = [f"it got {status}" for status in _FAULTS.intersection(statuses)]
        # This also counts those whose caller had given up.
        internal = sum(count for name, count in self._node.metrics().items() if '"INTERNAL"' in name)
        if internal > self._internal:
            found.append("the server counted an INTERNAL error")
        if peak > max(self.peak_mib, MOST_MIB):
            found.append(f"the server took {peak:.0f} MiB")
        if any(min(wait.seconds, wait.server_seconds) >= MOST_SECONDS for wait in waits):
            found.append(f"the other table waited {longest.seconds * 1000:.0f} ms for a busy server")
        self.peak_mib, self._internal = peak, internal
        self.failures += [f"{place}: {failure}" for failure in found]
        if self._verbose or found:
            figures = (
                f"server {max(wait.server_seconds for wait in waits) * 1000:.0f} of "
                f"{longest.seconds * 1000:.0f} ms, {self._node.status('VmRSS'):.0f} of {peak:.0f} MiB"
            )
            print(f"{'FAILED ' * bool(found)}{place}: {dict(statuses)}, {figures}", file=sys.stderr)
        return longest.seconds >= MOST_SECONDS and not found

    async def _clear(self, fight):
        listed = await fight.call("ListEncounters", page_size=500)
        for encounter_id in {found.encounter_id for found in listed.encounters} - {
            self._neighbour.encounter_id
        }:
            await fight.call("DeleteEncounter", encounter_id=encounter_id)

    async def _round(self, plan):
        """Gives the moves, by their numbers, during which the other table waited for no clear cause."""
        name, suspects = f"round {plan.number} ({plan.shape} {plan.system_id})", {}
        fight = Fight(self._node.stub, Random(f"{self._seed} {plan.number}"), plan.shape, plan.system_id)
        await fight.open()
        if await self._judge(f"{name}, opening"):
            suspects["opening"] = f"{name}, opening"
        for index, move in enumerate(plan.moves):
            random, began = Random(f"{self._seed} {plan.number} {index}"), time.monotonic()
            words, statuses = await self._play(random, fight, move)
            self.statuses.update({(move.method, status): count for status, count in statuses.items()})
            if (move.method, move.role) == ("DeleteEncounter", "owner"):
                await fight.open()
            await (fight.move_along() if random.random() < 0.3 else fight.look())
            place = f"{name}, move {index}: {words} in {time.monotonic() - began:.1f} s"
            if await self._judge(place, statuses):
                suspects[index] = place
        await self._clear(fight)
        if await self._judge(f"{name}, deleting"):
            suspects["deleting"] = f"{name}, deleting"
        return suspects

    async def run(self, plans):
        for plan in plans:
            # A wait while the server was not computing may be the machine's doing. Then it does not recur.
            if suspects := await self._round(plan):
                self.repeats += 1
                for key in suspects.keys() & (await self._round(plan)).keys():
                    self.failures.append(f"{suspects[key]}: the other table waited twice at this point")


async def fuzz(cluster, seed, plans, verbose=False):
    for idle in cluster.nodes[:-1]:
        await idle.kill()
    with Neighbour(cluster.nodes[-1]) as neighbour:
        fuzzer = Fuzzer(cluster.nodes[-1], neighbour, seed, verbose)
        await fuzzer.run(plans)
    return fuzzer


async def _run(folder, postgres, options):
    async with running(folder, postgres) as cluster:
        plans = islice(rounds(options.seed), options.first, options.first + options.rounds)
        return await fuzz(cluster, options.seed, plans, options.verbose)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", choices=("sqlite", "postgres"), default="sqlite")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=36, help="36 have each system with each shape of fight")
    parser.add_argument("--first", type=int, default=0, help="the round to begin with")
    parser.add_argument("--verbose", action="store_true", help="a line for each move")
    options, began = parser.parse_args(), time.monotonic()
    allow_many_files()
    database = Postgres() if options.store == "postgres" else contextlib.nullcontext()
    with tempfile.TemporaryDirectory(prefix="turnlog-fuzz-") as folder, database as postgres:
        fuzzer = uvloop.run(_run(Path(folder), postgres, options))
    print(f"{options.store}, seed {options.seed}, {options.rounds} rounds, {time.monotonic() - began:.0f} s")
    for name in SERVICE.methods_by_name:
        answers = {status: count for (method, status), count in fuzzer.statuses.items() if method == name}
        print(f"  {name:22}{sum(answers.values()):>8,} answered{answers.get('OK', 0):>8,} accepted")
    waits = sorted(wait.seconds * 1000 for wait in fuzzer.waits)
    print(
        f"The other table ended {len(waits):,} turns: 99% within {waits[len(waits) * 99 // 100]:.0f} ms, "
        f"the slowest in {waits[-1]:.0f} ms."
    )
    busy = max(min(wait.seconds, wait.server_seconds) for wait in fuzzer.waits)
    print(f"During any one, the server computed for at most {busy * 1000:.0f} ms.")
    print(f"Rounds repeated: {fuzzer.repeats}. Peak memory: {fuzzer.peak_mib:.0f} MiB.")
    print(*fuzzer.failures or ["Nothing failed."], sep="\n")
    sys.exit(bool(fuzzer.failures))


if __name__ == "__main__":
    main()
