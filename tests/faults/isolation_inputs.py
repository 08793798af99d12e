"""The inputs of the isolation run.

Each takes the cluster and a multiple. It gives what it saw in words, and claims that must all be true.
"""

import asyncio
import time
from collections import Counter
from contextlib import asynccontextmanager, suppress
from itertools import chain, repeat
from random import Random

from grpc import StatusCode
from grpc.aio import AioRpcError

from tests.faults import packed_files, raw_frames
from tests.faults.account import Account, costly_actions
from tests.faults.cluster import bearer, blocking_channel
from tests.faults.fuzz_calls import status_of
from tests.faults.table import PATIENCE
from tests.transport.wire import message
from turnlog.v1.service_pb2_grpc import EncounterServiceStub

MB = 10**6
_REFUSALS = {"INVALID_ARGUMENT", "RESOURCE_EXHAUSTED", "FAILED_PRECONDITION", "OUT_OF_RANGE"}
_QUICK_SECONDS, _GIVE_UP_SECONDS = 3, 15
# How long costly work goes on beside another account's.
_LOAD_SECONDS = 5
_START = {"start_fight": {}}
_BLOW = [{"name": "Blow", "attack_bonus": 5, "damage": "2d6"}]


def _duel(actions=_BLOW, max_hp=30):
    sheet = {"max_hp": max_hp, "armor_class": 14, "actions": actions}
    return [
        {"id": "ida", "sheet": sheet | {"name": "Ida", "player_character": True}},
        {"id": "ogre", "sheet": sheet | {"name": "Ogre", "actions": _BLOW}},
    ]


async def _timed(call):
    began, status = time.monotonic(), "given up"
    with suppress(TimeoutError):
        status = await asyncio.wait_for(status_of(call), _GIVE_UP_SECONDS)
    return status, time.monotonic() - began


async def _read_all(stream):
    async for _ in stream:
        pass


async def _players_roster(cluster, data):
    node = cluster.nodes[0]
    host = await Account.create(node.stub)
    player = (await host.invite(await host.campaign(_duel()[:1]), "PLAYER", ["ida"])).token
    ordinary = packed_files.shared_string_workbook(rows=1, letters=8)
    await host.call("ReadRoster", player, data=ordinary)
    before = node.status("VmHWM")
    status, seconds = await _timed(host.call("ReadRoster", player, data=data))
    grown = node.status("VmHWM") - before
    after = await status_of(host.call("ReadRoster", player, data=ordinary))
    return f"{len(data):,} bytes got {status} in {seconds:.1f} s, and the server grew by {grown:.0f} MiB", {
        "it is refused": status in _REFUSALS,
        f"the answer comes within {_QUICK_SECONDS} s": seconds < _QUICK_SECONDS,
        "the server grows by under 16 MiB": grown < 16,
        "an ordinary workbook is read afterwards": after == "OK",
    }


async def shared_string(cluster, times):
    return await _players_roster(cluster, packed_files.shared_string_workbook(19_000, times * MB))


async def wide_row(cluster, times):
    return await _players_roster(cluster, packed_files.wide_workbook(times * 3_000_000))


async def pongs(cluster, times):
    size = times * 6 * MB
    closed = await raw_frames.flood(
        cluster.nodes[0], "websocket", b"", raw_frames.EMPTY_PONG, size, _QUICK_SECONDS
    )
    return f"{size // MB} MB with no token", {f"the connection is closed within {_QUICK_SECONDS} s": closed}


@asynccontextmanager
async def _under_way(calls):
    """Gives a count of the calls' statuses, which is filled as the block ends."""
    tasks, statuses = [asyncio.create_task(status_of(call)) for call in calls], Counter()
    try:
        yield statuses
    finally:
        statuses.update(task.result() if task.done() else "given up" for task in tasks)
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


async def _beside_another_account(stub, calls):
    """While the calls are under way, another account asks for ordinary odds and a short simulation."""
    other = await Account.create(stub)
    fight = await other.fight(_duel(), _START, settings={"auto_roll": True})
    # The first call may have to start a worker.
    await other.call("GetOdds", encounter_id=fight)
    async with _under_way(calls) as statuses:
        await asyncio.sleep(_LOAD_SECONDS / 2)
        odds, odds_seconds = await _timed(other.call("GetOdds", encounter_id=fight))
        run, run_seconds = await _timed(_read_all(other.call("Simulate", encounter_id=fight, fights=20)))
        await asyncio.sleep(_LOAD_SECONDS / 2)
    seen = (
        f"{dict(statuses)}; another account's odds {odds} in {odds_seconds:.2f} s, "
        f"its simulation {run} in {run_seconds:.1f} s"
    )
    return seen, {
        "each call is answered, refused or still under way": set(statuses) <= {"OK", "given up", *_REFUSALS},
        f"another account gets odds within {_QUICK_SECONDS} s": odds == "OK"
        and odds_seconds < _QUICK_SECONDS,
        "another account's simulation ends within 10 s": run == "OK" and run_seconds < 10,
    }


async def odds(cluster, times):
    host, players = await Account.create(cluster.nodes[0].stub), {}
    for _ in range(36 * times):
        fight = await host.fight(_duel(costly_actions()), _START, settings={"auto_roll": True})
        players[fight] = (await host.invite(fight, "PLAYER", ["ida"])).token

    async def ask(fight):
        await host.call("GetOdds", players[fight], encounter_id=fight, armor_classes=range(10, 20))

    return await _beside_another_account(host.stub, map(ask, players))


async def simulations(cluster, times):
    host, masters = await Account.create(cluster.nodes[0].stub), {}
    for _ in range(4 * times):
        fight = await host.fight(_duel(max_hp=200))
        masters[fight] = (await host.invite(fight, "GAME_MASTER")).token

    async def simulate(fight):
        await _read_all(host.call("Simulate", masters[fight], encounter_id=fight, fights=10_000))

    return await _beside_another_account(host.stub, map(simulate, [*masters, *masters]))


def _edit(**sheet):
    return {"edit_combatant": {"combatant_id": "ida", "sheet": sheet}}


def _wide_names(random, count):
    """Each has 200 letters of three bytes, drawn at random so that a database cannot compress them."""
    return ["".join(chr(random.randrange(0x4E00, 0x9F00)) for _ in range(200)) for _ in range(count)]


async def _change_armour_class(host, campaign, player):
    """Gives the number of changes that were accepted, of 460."""
    accepted = 0
    while accepted < 460:
        try:
            await host.submit(campaign, _edit(armor_class=accepted), token=player)
            accepted += 1
        except AioRpcError as error:
            if error.code().name not in _REFUSALS:
                raise
            # Only the limit on a player's pace passes by itself.
            if "a second" not in error.details():
                break
            await asyncio.sleep(0.25)
    return accepted


async def _large_sheet(cluster, host, times):
    """A multiple is so many players at once."""
    campaign, random = await host.campaign(_duel()), Random(1)
    players = [(await host.invite(campaign, "PLAYER", ["ida"])).token for _ in range(times)]
    await host.submit(campaign, {"damage": {"target_ids": ["ida"], "amount": {"expression": "5"}}})
    before = await cluster.stored_bytes()
    edits = [
        *(_edit(counters=[{"name": name, "max": 1} for name in _wide_names(random, 50)]) for _ in range(2)),
        *(
            _edit(**{kind: _wide_names(random, 97)})
            for kind in ("resistances", "immunities", "vulnerabilities")
        ),
    ]
    for edit in edits:
        await status_of(host.submit(campaign, edit, token=players[0]))
    party = (await host.call("GetEncounter", encounter_id=campaign)).view.combatants
    size = max(who.sheet.ByteSize() for who in party)
    changes = sum(await asyncio.gather(*(_change_armour_class(host, campaign, one) for one in players)))
    written = (await cluster.stored_bytes() - before) / MB
    commands = {
        "heal": {"heal": {"target_ids": ["ida"], "amount": {"expression": "1"}}},
        "undo": {"undo": {}},
        "remove": {"remove_combatants": {"combatant_ids": ["ida"]}},
    }
    return f"a sheet of {size:,} bytes, and {changes:,} changes that wrote {written:.0f} MB", {
        "the sheet grows, but stays within 60,000 bytes": 20_000 < size <= 60_000,
        "the player can change it": changes > 0,
        # A player's budget is 20 MB of revisions. The disk also holds snapshots and the database's own log.
        "each player writes under 40 MB": written < 40 * times,
        **{
            f"the game master can {name}": await status_of(host.submit(campaign, command)) == "OK"
            for name, command in commands.items()
        },
    }


async def sheet(cluster, times):
    """The players could fill the account's quota."""
    return await _large_sheet(cluster, await Account.create(cluster.nodes[0].stub, megabytes=20), times)


async def owners_sheet(cluster, times):
    return await _large_sheet(cluster, Account(cluster.nodes[0].stub), times)


async def upload(cluster, times):
    node, spooled, sent = cluster.nodes[0], 0, 0
    host = await Account.create(node.stub, megabytes=1)
    archive = await host.archive(await host.fight(_duel()))
    filler = (archive.splitlines(keepends=True)[-1] * MB)[:MB]

    def parts():
        nonlocal sent, spooled
        for data in chain([archive], repeat(filler, 600 * times)):
            yield message("ImportEncounter", data=data)
            sent, spooled = sent + len(data), max(spooled, node.spooled_bytes())
            # The check has failed by now, and need not fill the disk.
            if spooled > 1_000 * MB:
                return

    # gRPC's asyncio client can report INTERNAL in place of a refusal that comes while it writes.
    with blocking_channel(node.port) as connection:
        send = EncounterServiceStub(connection).ImportEncounter
        call = send.future(parts(), metadata=bearer(host.token), timeout=PATIENCE)
        code = await asyncio.to_thread(call.code)
    return f"{code.name} after {sent / MB:.0f} MB, of which {spooled / MB:.0f} MB were spooled", {
        "it is refused for the quota": code == StatusCode.RESOURCE_EXHAUSTED,
        "under 16 MB are spooled": spooled < 16 * MB,
        "the refusal comes within 100 MB": sent < 100 * MB,
    }


async def invitations(cluster, times):
    """A fight takes 1,000. After 50 refusals, the rest of that fight's are left out."""
    # Each ten fights need their megabyte.
    host = await Account.create(cluster.nodes[0].stub, megabytes=times)
    ids, (name,) = [f"{number:064}" for number in range(20)], _wide_names(Random(1), 1)
    entries = [{"id": key, "sheet": {"name": f"Imp {int(key)}"}} for key in ids]
    fights, statuses = [await host.fight(entries) for _ in range(10 * times)], Counter()

    async def fill(fight):
        own = Counter()
        while own.total() < 1_000 and own.total() - own["OK"] < 50:
            own[await status_of(host.invite(fight, "PLAYER", ids, name))] += 1
        statuses.update(own)

    await asyncio.gather(*map(fill, fights))
    stored = statuses["OK"] * len("".join([name, *ids]).encode()) / MB
    return f"{dict(statuses)}, with {stored:.1f} MB of names and ids", {
        "some are accepted, and the rest refused": set(statuses) == {"OK", "RESOURCE_EXHAUSTED"},
        "they stay within the quota": stored <= times,
    }


async def loaded_fights(cluster, times):
    node = cluster.nodes[0]
    host, before = await Account.create(node.stub), node.status("VmHWM")
    entries = [{"sheet": {"name": f"Imp {number}", "max_hp": 9}} for number in range(1_000)]
    fights = [await host.fight(entries) for _ in range(15 * times)]
    first = (await host.call("GetEncounter", encounter_id=fights[0])).view
    grown = node.status("VmHWM") - before
    return f"{len(fights)} fights of 1,000 combatants, and the server grew by {grown:.0f} MiB", {
        "the server grows by under 256 MiB": grown < 256,
        "the first fight still opens whole": len(first.combatants) == len(entries),
    }


INPUTS = {
    send.__name__.replace("_", "-"): send
    for send in (
        *(shared_string, wide_row, pongs, odds, simulations),
        *(sheet, owners_sheet, upload, invitations, loaded_fights),
    )
}
