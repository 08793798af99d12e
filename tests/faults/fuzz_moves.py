"""What the fuzz run does in one move. Each kind gives what was done in words, and the statuses."""

import asyncio
import gzip
import time
from collections import Counter
from contextlib import suppress
from functools import partial
from itertools import cycle, islice
from typing import NamedTuple

from grpc.aio import AioRpcError

from tests.faults import fuzz_calls, raw_frames
from tests.faults.cluster import channel
from tests.faults.fuzz_plain import plain_request
from tests.faults.fuzz_requests import Requests
from tests.faults.table import note
from tests.transport.wire import SERVICE, message

RAW_FRAMES, SMALL_COMMANDS = "raw frames", "small commands"
_WAYS = ("once", "flood", "stalled", "given up")
_FLOOD, _FLOOD_BYTES, _FLOOD_SECONDS = 128, 1500 * 2**20, 3
_RAW_BYTES, _RAW_SECONDS = 6_000_000, 0.5
_SMALL_COMMANDS, _SMALL_SECONDS = 300, 2


class Move(NamedTuple):
    # The name of an RPC, `RAW_FRAMES` or `SMALL_COMMANDS`.
    method: str
    role: str
    protocol: str
    # A request that the server should accept, sent once.
    plain: bool = False


def _sender(node, random, connection, move, request, fight):
    """A function of the seat, the request's number and what to await before reading."""
    method, data = SERVICE.methods_by_name[move.method], fuzz_calls.encoded(request, move.protocol)
    # It is packed only once, so it cannot name many fights.
    packs = move.protocol != "grpc" and move.role != "many tables" and random.random() < 0.2
    packed = gzip.compress(data, 1) if packs else b""
    inner = getattr(request, "request", request)
    request_id = getattr(inner, "request_id", "").encode()

    def send(seat, number, stall):
        # With an id of its own, each request of a flood is carried out.
        own = data.replace(request_id, b"%016x" % number, 1) if number and len(request_id) == 16 else data
        if seat.encounter_id != fight.id:
            own = own.replace(fight.id.encode(), seat.encounter_id.encode(), 1)
        if move.protocol == "grpc":
            return fuzz_calls.over_grpc(connection, method, seat.token, own, stall)
        as_json = move.protocol == "connect-json"
        return fuzz_calls.over_connect(node.http_address, method, seat.token, own, stall, as_json, packed)

    return send, len(data)


async def _give_up(random, send):
    for _ in range(40):
        with suppress(TimeoutError):
            await asyncio.wait_for(send(number=random.getrandbits(60)), random.uniform(0, 0.05))


async def _call(node, random, fight, move):
    method = SERVICE.methods_by_name[move.method]
    if move.plain or random.random() < 0.2:
        request = plain_request(random, fight, method)
    else:
        request = Requests(random, fight, move.role).make(method)
    (how,) = random.choices(_WAYS, (16, 2, 0.6, 1) if move.method == "Submit" else (4, 4, 2, 1))
    seats = fight.seats[move.role][: random.choice((1, 8))]
    if move.plain:
        how = "once"
    elif move.role == "many tables":
        how, seats = random.choice(("flood", "stalled")), fight.seats[move.role]
    async with channel(node.port) as connection:
        send, size = _sender(node, random, connection, move, request, fight)
        # The owner may open any number of streams, each with a request on its way.
        room = _FLOOD_BYTES // (10 if method.client_streaming and move.role == "owner" else 1)
        count = 1 if how in ("once", "given up") else min(_FLOOD, room // max(size, 1))
        reading, first = asyncio.Event(), random.getrandbits(60)
        calls = [
            asyncio.create_task(send(seat, number and first + number, reading.wait))
            for number, seat in enumerate(islice(cycle(seats), count))
        ]
        if how == "stalled":
            # Meanwhile the fight goes on, so that there is more to send them.
            for _ in range(3):
                await asyncio.sleep(0.2)
                with suppress(AioRpcError, TimeoutError):
                    await asyncio.wait_for(fight.submit(*[note("x" * 4_000)] * 200), 1)
        reading.set()
        if how == "given up":
            await _give_up(random, partial(send, seats[0], stall=reading.wait))
        # What is left of a flood by then is given up, which a server must stand too.
        done, left = await asyncio.wait(calls, timeout=None if how == "once" else _FLOOD_SECONDS)
        for call in left:
            call.cancel()
        await asyncio.gather(*left, return_exceptions=True)
    commands = getattr(getattr(request, "request", request), "commands", ())
    kinds = Counter(command.WhichOneof("kind") for command in commands)
    return f"{how}, {size:,} bytes {dict(kinds) or ''}", Counter(call.result() for call in done)


async def _raw_frames(node, random, fight, move):
    """Each flood that the transport has, one after the other."""
    request = message("WatchTurnOrder", encounter_id=fight.id).SerializeToString()
    floods = raw_frames.floods(move.protocol, fight.seats[move.role][0].token, request)
    statuses, connections = Counter(), random.choice((1, 8))
    for name, (opening, frame) in floods.items():
        flood = partial(raw_frames.flood, node, move.protocol, opening, frame, _RAW_BYTES, _RAW_SECONDS)
        for closed in await asyncio.gather(*(flood() for _ in range(connections))):
            statuses[f"{name}: {'closed' if closed else 'left open'}"] += 1
    return f"on {connections} connections", statuses


async def _small_commands(node, random, fight, move):
    """They go to a character with a large sheet, in the fight or in the campaign's party."""
    encounter_id, who = (fight.campaign_id, "hero") if move.role == "member" else (fight.id, "c0")
    one = {"target_ids": [who], "source_id": who, "amount": {"expression": "1"}}
    commands = random.choice(
        (
            [{"edit_combatant": {"combatant_id": who, "sheet": {"armor_class": n}}} for n in (11, 12)],
            [{"damage": one}, {"heal": one}],
            [{"damage": one}, {"undo": {}}, {"redo": {}}, {"undo": {}}],
            [{"apply_effect": {"name": "Hexed", "bearer_ids": [who], "source_id": who}}, {"undo": {}}],
        )
    )
    statuses, end = Counter(), time.monotonic() + _SMALL_SECONDS

    async def play(seat):
        for command in cycle(commands):
            if statuses.total() >= _SMALL_COMMANDS or time.monotonic() > end:
                return
            status = await fuzz_calls.status_of(fight.host.submit(encounter_id, command, token=seat.token))
            statuses[status] += 1

    # A player can undo only their own last step, so with undos one plays alone.
    seats = fight.seats[move.role][: 1 if {"undo": {}} in commands else None]
    await asyncio.gather(*map(play, seats))
    return ", ".join(kind for command in commands for kind in command), statuses


async def play(node, random, fight, move):
    kind = {RAW_FRAMES: _raw_frames, SMALL_COMMANDS: _small_commands}.get(move.method, _call)
    words, statuses = await kind(node, random, fight, move)
    return f"{move.method} by the {move.role} over {move.protocol}, {words}", statuses
