"""What one connection to the HTTP port may use, whichever protocol it speaks.

Every byte and frame that arrives is charged to an allowance, and a connection that overdraws it is closed.
Only a request's body is given back, and an answer fills the allowance again. Nothing is counted by address,
since a tunnel brings everyone from the same one.
"""

import asyncio
from collections import OrderedDict
from collections.abc import Callable
from time import monotonic
from typing import Any, cast

from turnlog_service.transport.time_slices import time_slices

# A WebSocket's handshake, its token and its largest request have to fit.
ALLOWANCE_BYTES = 96 * 2**10
# For the pings of a WebSocket that stays open all evening.
BYTES_A_SECOND = 2**10
# A WebSocket frame or a header line takes work however short it is, so it costs this beside its bytes.
FRAME_BYTES = 64
# Whatever it holds, a piece of this size is parsed in a few milliseconds.
_PIECE_BYTES = 2**12
# A connection is spare while it carries no call that a token has been let in for.
MOST_SPARE = 4_000
SPARE_SECONDS = 75

# The spare connections of a port, and since when. The oldest comes first.
Spare = OrderedDict["Meter", float]


def close_stale(spare: Spare) -> None:
    """Closes the connections that have been spare for too long, and the oldest of too many."""
    stale = monotonic() - SPARE_SECONDS
    while spare and (len(spare) > MOST_SPARE or next(iter(spare.values())) < stale):
        spare.popitem(last=False)[0].abort()


class Meter(asyncio.BufferedProtocol):
    """Stands between a socket and a protocol. It is the protocol of the one, and the other's transport."""

    def __init__(self, spare: Spare, protocol: Callable[["Meter"], asyncio.Protocol]) -> None:
        self._spare, self._slices = spare, time_slices()
        self._left, self._counted = float(ALLOWANCE_BYTES), monotonic()
        self._buffer = memoryview(bytearray(_PIECE_BYTES))
        self._received = 0
        # What has arrived and waits for a time slice. Meanwhile the socket is not read.
        self._piece = b""
        self._paused_for_slice = self._paused_by_protocol = False
        self._table = ""
        self._protocol = protocol(self)

    def charge(self, size: float) -> None:
        """A negative size is given back. The allowance is checked after each piece."""
        self._left -= size

    def claim(self, table: str) -> None:
        """A token's call has been let in. Its table pays for the connection's time from now on."""
        self._table = table
        self._spare.pop(self, None)

    def release(self) -> None:
        """The connection has carried its call, or none yet."""
        if not self.is_closing():
            self._spare[self] = monotonic()
            self._spare.move_to_end(self)

    def refill(self) -> None:
        self._left = ALLOWANCE_BYTES

    def _read_piece(self) -> None:
        piece, self._piece = self._piece, b""
        if self.is_closing():
            return
        now = monotonic()
        earned, self._counted = (now - self._counted) * BYTES_A_SECOND, now
        self._left = min(ALLOWANCE_BYTES, self._left + earned) - len(piece)
        try:
            self._protocol.data_received(piece)
        except Exception:
            self.abort()
            raise
        if self._left < 0:
            self.abort()
        elif self._paused_for_slice:
            self._paused_for_slice = False
            self._resume()

    def _resume(self) -> None:
        if not (self._paused_for_slice or self._paused_by_protocol or self.is_closing()):
            self.socket.resume_reading()

    # What the socket calls.

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.socket = socket = cast(asyncio.Transport, transport)
        self.is_closing, self.get_extra_info = socket.is_closing, socket.get_extra_info
        self.close, self.abort = socket.close, socket.abort
        self._protocol.connection_made(cast(Any, self))
        self.release()
        close_stale(self._spare)

    def connection_lost(self, error: Exception | None) -> None:
        self._spare.pop(self, None)
        self._protocol.connection_lost(error)
        # The two refer to each other, and would otherwise wait for a collection.
        self._protocol = asyncio.Protocol()

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._buffer

    def buffer_updated(self, nbytes: int) -> None:
        self._piece += self._buffer[:nbytes]
        self._received += nbytes
        # Strangers who have sent little pay apart from the rest, so that a newcomer can show a token.
        payer = self._table or self._received < _PIECE_BYTES
        if not self._paused_for_slice and not self._slices.run(payer, self._read_piece):
            self._paused_for_slice = True
            self.socket.pause_reading()

    def pause_writing(self) -> None:
        self._protocol.pause_writing()

    def resume_writing(self) -> None:
        self._protocol.resume_writing()

    # What the protocol calls, beside those that `connection_made` takes from the socket.

    def write(self, data: bytes) -> None:
        if not self.is_closing():
            self.socket.write(data)

    def set_protocol(self, protocol: asyncio.Protocol) -> None:
        self._protocol = protocol

    def pause_reading(self) -> None:
        self._paused_by_protocol = True
        self.socket.pause_reading()

    def resume_reading(self) -> None:
        self._paused_by_protocol = False
        self._resume()
