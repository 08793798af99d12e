"""What one connection to the gRPC port may use.

gRPC reads its sockets by itself, and sets no limit on most kinds of frame. So the meter asks the system how
much each connection has sent, takes off what its calls with a token account for, and shuts down one that
overdraws the rest. The allowance is that of the HTTP port.
"""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable
from contextlib import suppress
from time import monotonic, process_time

from turnlog_service.transport import sockets
from turnlog_service.transport.calls import MAX_REQUEST_BYTES
from turnlog_service.transport.meter import ALLOWANCE_BYTES, BYTES_A_SECOND, MOST_SPARE
from turnlog_service.transport.sockets import Peer

_TICK_SECONDS = 0.1
# How many descriptors a tick looks at. A flood uses the processor, so the number grows with that use.
_FEWEST_LOOKS, _LOOKS_A_BUSY_SECOND = 32, 1_500
# A call's bytes arrive before its token is read, and gRPC may queue it for seconds behind other calls. So a
# connection is closed only when it has this many strikes, and each tick that finds it overdrawn is one.
_MOST_STRIKES = 50
# This is more than the most calls of a connection take to begin. Two ticks past it are enough.
_FLOOD_BYTES, _FLOOD_STRIKES = 4 * 2**20, 25
# A message's byte also pays for a part of the frame and the TLS record that it comes in.
_MESSAGE_BYTE_WORTH = 17 / 16
# For the window updates and the ping with which a client may answer a message.
_ANSWER_BYTES, _ANSWER_BYTE_WORTH = 256, 1 / 64
# Even a request that is too large for its call is read, so that its sender learns why it is refused.
_READ_BYTES = MAX_REQUEST_BYTES * _MESSAGE_BYTE_WORTH


class Credit:
    """What a client's calls with a token account for."""

    def __init__(self) -> None:
        # In bytes, since the client was first seen.
        self.earned = 0.0
        # For what is under way, whose size is not known yet. Without any, the connection is spare.
        self.lent = 0.0
        self.last_used = monotonic()

    def begin_call(self) -> None:
        """The allowance covers a call's headers, and the 64 KiB that it may send before it is read."""
        self.lent += ALLOWANCE_BYTES

    def end_call(self) -> None:
        self.lent -= ALLOWANCE_BYTES
        self.earned += ALLOWANCE_BYTES
        self.last_used = monotonic()

    async def read(self, message: Awaitable[object], most_bytes: int) -> bytes | None:
        """Gives the message that is being read, or None if there was no more."""
        # Of a read that is broken off, nobody knows how much had arrived.
        worth = most_bytes * _MESSAGE_BYTE_WORTH
        self.lent += _READ_BYTES
        try:
            data = await message
            if not isinstance(data, bytes):
                return None
            worth = _ANSWER_BYTES + len(data) * _MESSAGE_BYTE_WORTH
            return data
        finally:
            self.lent -= _READ_BYTES
            self.earned += worth

    def answered(self, size: int) -> None:
        self.earned += _ANSWER_BYTES + size * _ANSWER_BYTE_WORTH


class _Connection:
    def __init__(self, peer: Peer, credit: Credit) -> None:
        self.peer, self.credit = peer, credit
        self.strikes = 0
        self._left, self._counted = float(ALLOWANCE_BYTES), monotonic()
        self._received, self._earned = 0, 0.0

    def count(self, received: int) -> None:
        now = monotonic()
        seconds, earned = now - self._counted, self.credit.earned - self._earned
        # Unused credit halves each second. Bytes that are on their way are paid for, and nobody can save up.
        most = ALLOWANCE_BYTES + earned + max(0, self._left - ALLOWANCE_BYTES) * 0.5**seconds
        self._left = min(most, self._left + earned + seconds * BYTES_A_SECOND - (received - self._received))
        self._counted, self._received, self._earned = now, received, self.credit.earned
        overdrawn = -self._left - self.credit.lent
        if overdrawn <= 0:
            self.strikes = 0
        else:
            self.strikes += _FLOOD_STRIKES if overdrawn > _FLOOD_BYTES else 1


class GrpcMeter:
    def __init__(self) -> None:
        self._credits = defaultdict[Peer, Credit](Credit)
        # These three hold descriptors.
        self._connections: dict[int, _Connection] = {}
        self._overdrawn: set[int] = set()
        self._rest_of_sweep: list[int] = []
        self._sweep_began = monotonic()

    def credit(self, peer_name: str) -> Credit:
        return self._credits[sockets.peer_named(peer_name)]

    async def watch(self, port: int) -> None:
        """Sweeps the process's descriptors, a few at each tick. An overdrawn one is looked at in each."""
        used = process_time()
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            before, used = used, process_time()
            looks = _FEWEST_LOOKS + int((used - before) * _LOOKS_A_BUSY_SECOND)
            if not self._rest_of_sweep:
                # With no descriptor free, they cannot be listed.
                with suppress(OSError):
                    self._begin_sweep()
            due, self._overdrawn = self._overdrawn.union(self._rest_of_sweep[-looks:]), set()
            del self._rest_of_sweep[-looks:]
            for descriptor in due:
                self._look_at(descriptor, port)
            if not self._rest_of_sweep:
                self._close_spare(port)
                self._forget_gone()

    def _begin_sweep(self) -> None:
        self._sweep_began = monotonic()
        self._rest_of_sweep = sorted({*sockets.open_descriptors(), *self._connections}, reverse=True)

    def _look_at(self, descriptor: int, port: int) -> None:
        if not (found := sockets.received(descriptor, port)):
            self._connections.pop(descriptor, None)
            return
        peer, received = found
        connection = self._connections.get(descriptor)
        if not connection or connection.peer != peer:
            connection = self._connections[descriptor] = _Connection(peer, self._credits[peer])
        connection.count(received)
        if connection.strikes >= _MOST_STRIKES:
            sockets.shut_down(descriptor, port, peer)
        elif connection.strikes:
            self._overdrawn.add(descriptor)

    def _close_spare(self, port: int) -> None:
        """Closes the oldest of too many."""
        spare = [
            (each.credit.last_used, descriptor, each.peer)
            for descriptor, each in self._connections.items()
            if not each.credit.lent
        ]
        for _, descriptor, peer in sorted(spare)[:-MOST_SPARE]:
            sockets.shut_down(descriptor, port, peer)

    def _forget_gone(self) -> None:
        """A client that called during this sweep may have connected too late to be found by it."""
        for peer in self._credits.keys() - {each.peer for each in self._connections.values()}:
            credit = self._credits[peer]
            if not credit.lent and credit.last_used < self._sweep_began:
                del self._credits[peer]
