"""Random requests to every method, beside another table: `python -m tests.faults.fuzz`.

It fails if that table waits 250 ms for a turn, if the server takes 1 GiB, or if an answer is INTERNAL or too
large for a stock gRPC client. It also fails if a method is never accepted, since its work then goes untested.
The seed fixes the rounds, apart from what the server's dice and ids change.
"""

import argparse
import contextlib
import sys
import tempfile
import time
from collections import Counter
from itertools import cycle, islice, product
from pathlib import Path
from random import Random
from typing import NamedTuple

import uvloop

from tests.faults import fuzz_calls
from tests.faults.account import Account
from tests.faults.cluster import running
from tests.faults.fuzz_fight import ROLES, SHAPES, Fight
from tests.faults.fuzz_moves import RAW_FRAMES, SMALL_COMMANDS, Move, play
from tests.faults.neighbour import MOST_MIB, MOST_SECONDS, Neighbour
from tests.faults.raw_frames import TRANSPORTS
from tests.postgres import Postgres
from tests.transport.wire import SERVICE
from turnlog_service.systems import registry
from turnlog_service.transport.process import allow_many_files

_FAULTS = {"INTERNAL", "UNKNOWN", "DATA_LOSS", "DEADLINE_EXCEEDED", fuzz_calls.TOO_LARGE}
ROUNDS_FOR_ALL_MOVES, _SUBMITS_IN_A_ROUND = 12, 50


class Round(NamedTuple):
    number: int
    shape: str
    system_id: str
    moves: list


_ALL_MOVES = [
    *(
        Move(method.name, role, protocol)
        for method, role, protocol in product(SERVICE.methods, ROLES, fuzz_calls.PROTOCOLS)
        if protocol == "grpc" or not method.client_streaming
    ),
    *(Move(RAW_FRAMES, role, transport) for role in ("player", "stranger") for transport in TRANSPORTS),
]
PLAIN_MOVES = [Move(method.name, "owner", "grpc", plain=True) for method in SERVICE.methods]
_WRITERS = ("game master", "player", "member")
_COSTLY = ("GetOdds", "Simulate", "ExportEncounter", "ReadRoster", "Submit", "ListEvents", "WatchEvents")


def rounds(seed):
    """Each has its own fight, a plain call of each method, its share of all moves, and more `Submit`s."""
    random, deck, systems = Random(seed), _ALL_MOVES.copy(), list(registry.installed())
    random.shuffle(systems)
    for number, (shape, system_id) in enumerate(zip(cycle(SHAPES), cycle(systems), strict=False)):
        if not (share := number % ROUNDS_FOR_ALL_MOVES):
            random.shuffle(deck)
        moves = deck[share::ROUNDS_FOR_ALL_MOVES] + [
            Move("Submit", random.choice(_WRITERS), random.choice(fuzz_calls.PROTOCOLS))
            for _ in range(_SUBMITS_IN_A_ROUND)
        ]
        moves += [Move(SMALL_COMMANDS, role, "grpc") for role in _WRITERS]
        moves += [
            Move(method, "many tables", random.choice(fuzz_calls.PROTOCOLS))
            for method in random.sample(_COSTLY, 2)
        ]
        random.shuffle(moves)
        yield Round(number, shape, system_id, PLAIN_MOVES + moves)


class Fuzzer:
    def __init__(self, node, neighbour, seed, verbose=False):
        self._node, self._neighbour, self._seed, self._verbose = node, neighbour, seed, verbose
        self.statuses, self.waits, self.failures = Counter(), [], []
        self.peak_mib = self.repeats = self._internal = 0

    async def _judge(self, place, statuses=()):
        """Notes what has failed since the last call. Says whether there was a long wait of unclear cause."""
        waits, peak = await self._neighbour.waits(), self._node.status("VmHWM")
        peak = max(peak, self.peak_mib, *(wait.mib for wait in waits))
        longest = max(waits)
        self.waits += waits
        found = [f"it got {status}" for status in _FAULTS.intersection(statuses)]
        internal = self._node.internal_errors()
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

    async def _clear(self):
        """Deletes all but the other table."""
        call = self._owner.call
        for account_id in ("", self._host.id):
            while campaigns := (await call("ListCampaigns", account_id=account_id)).campaigns:
                for campaign in campaigns:
                    await call("DeleteCampaign", campaign_id=campaign.campaign_id)
            while True:
                listed = (await call("ListEncounters", account_id=account_id)).encounters
                if not (ids := {found.encounter_id for found in listed} - {self._neighbour.encounter_id}):
                    break
                for encounter_id in ids:
                    await call("DeleteEncounter", encounter_id=encounter_id)

    async def _round(self, plan):
        """Gives the moves, by their numbers, during which the other table waited for no clear cause."""
        name, suspects = f"round {plan.number} ({plan.shape} {plan.system_id})", {}
        random = Random(f"{self._seed} {plan.number}")
        fight = Fight(self._host, self._spare_account.id, random, plan.shape, plan.system_id)
        await fight.open()
        if await self._judge(f"{name}, opening"):
            suspects["opening"] = f"{name}, opening"
        for index, move in enumerate(plan.moves):
            random, began = Random(f"{self._seed} {plan.number} {index}"), time.monotonic()
            if (move.method, move.protocol) == (RAW_FRAMES, "grpc"):
                # gRPC queues all calls in one line, so the promise here is only to those on the other port.
                self.waits += await self._neighbour.waits(then_over_connect=True)
            words, statuses = await play(self._node, random, fight, move)
            self.statuses.update({(move.method, status): count for status, count in statuses.items()})
            if move.method.startswith("Delete") and await fight.is_gone():
                await self._clear()
                await fight.open()
            await (fight.move_along() if random.random() < 0.3 else fight.look())
            place = f"{name}, move {index}: {words} in {time.monotonic() - began:.1f} s"
            if await self._judge(place, statuses):
                suspects[index] = place
        await self._clear()
        if await self._judge(f"{name}, deleting"):
            suspects["deleting"] = f"{name}, deleting"
        return suspects

    async def run(self, plans):
        stub = self._node.stub
        # The quota must not keep a round from its fight, whatever its floods have stored.
        self._host = await Account.create(stub, logs=100_000, megabytes=100_000)
        self._owner, self._spare_account = Account(stub), await Account.create(stub)
        for plan in plans:
            # A wait while the server was not computing may be the machine's doing. Then it does not recur.
            if suspects := await self._round(plan):
                self.repeats += 1
                for key in suspects.keys() & (await self._round(plan)).keys():
                    self.failures.append(f"{suspects[key]}: the other table waited twice at this point")


async def fuzz(cluster, seed, plans, verbose=False):
    (node,) = cluster.nodes
    with Neighbour(node) as neighbour:
        fuzzer = Fuzzer(node, neighbour, seed, verbose)
        await fuzzer.run(plans)
    tried = {method for method, _ in fuzzer.statuses} - {RAW_FRAMES}
    if cluster.postgres:
        # PostgreSQL is backed up with its own tools, so the server rightly refuses.
        tried.discard("BackUp")
    fuzzer.failures += [
        f"{name} was never accepted" for name in sorted(tried) if not fuzzer.statuses[name, "OK"]
    ]
    return fuzzer


async def _run(folder, postgres, options):
    async with running(folder, postgres, alone=True) as cluster:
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
    for name in (*SERVICE.methods_by_name, SMALL_COMMANDS):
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
