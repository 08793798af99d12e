"""Lets a table's calls in a few at a time, before their requests are read.

A call that waits costs next to nothing, so a flood takes no more memory than a few calls do.
"""

import asyncio
from collections.abc import Hashable, Iterator
from typing import NamedTuple
from weakref import WeakValueDictionary

from google.protobuf.descriptor import MethodDescriptor

from turnlog.v1.access_pb2 import ROLE_OWNER
from turnlog_service.refusal import Refusal, exhausted
from turnlog_service.runtime.access import ANONYMOUS, Grant
from turnlog_service.transport.time_slices import time_slices

SMALL_REQUEST_BYTES = 2**16
_GRACE_SECONDS = 2
_LULL_SECONDS = 0.003
_REST_SECONDS = 0.1


class _Limit(NamedTuple):
    """How many at once. A table's game masters count apart from its guests, who so cannot lock them out."""

    name: str
    of_a_token: int
    of_a_table: int
    of_the_owner: int


# Calls that have one answer, until it is sent.
_CALLS = _Limit("calls", 4, 16, 32)
# Requests that are being read, and large ones until their call ends.
_REQUESTS = _Limit("requests", 2, 3, 3)
# Calls that take a stream of requests. The owner may open any number.
_STREAMS = _Limit("streams", 4, 16, 0)


class _Places(asyncio.Semaphore):
    _queued = 0

    async def acquire_after_flood(self) -> None:
        """One that had to wait goes on waiting while more pour in.

        gRPC takes in one call for each pass of the event loop. Short passes let it get through a flood, to
        the other tables' calls behind that.
        """
        waits = self.locked()
        self._queued += waits
        await self.acquire()
        try:
            seen = 0
            while waits and seen != self._queued:
                seen = self._queued
                await asyncio.sleep(_LULL_SECONDS)
        except asyncio.CancelledError:
            self.release()
            raise


_semaphores: WeakValueDictionary[Hashable, _Places] = WeakValueDictionary()


def _places(limit: _Limit, grant: Grant) -> Iterator[_Places]:
    sizes: dict[Hashable, int] = {grant: limit.of_the_owner}
    if grant.caller.role != ROLE_OWNER:
        sizes = {grant: limit.of_a_token, (grant.scope, grant.caller.game_master): limit.of_a_table}
    for holder, size in sizes.items():
        if size:
            key = (limit.name, holder)
            yield _semaphores.get(key) or _semaphores.setdefault(key, _Places(size))


class Admission:
    """The places that one call holds. Call `end` whatever happens."""

    def __init__(self) -> None:
        self._grant, self._task = ANONYMOUS, asyncio.current_task()
        self.cut_off = False
        self._for_call: list[_Places] = []
        self._for_request: list[_Places] = []

    async def begin(self, grant: Grant, method: MethodDescriptor) -> None:
        # Strangers hold no places, since one of them could then keep all from everyone.
        if grant is ANONYMOUS:
            await time_slices().wait("calls without a token")
            return
        self._grant = grant
        grant.on_revoked.add(self._cut_off_soon)
        if method.client_streaming:
            for place in _places(_STREAMS, grant):
                # A stream may stay open for hours, so one too many does not wait.
                if place.locked():
                    raise _too_many_streams()
                await place.acquire()
                self._for_call.append(place)
        elif not method.server_streaming:
            for place in _places(_CALLS, grant):
                await place.acquire_after_flood()
                self._for_call.append(place)

    async def wait_to_read(self) -> None:
        for place in _places(_REQUESTS, self._grant):
            await place.acquire()
            self._for_request.append(place)

    def has_read(self, size: int) -> None:
        if size <= SMALL_REQUEST_BYTES:
            _release(self._for_request)

    def _cut_off_soon(self) -> None:
        asyncio.get_running_loop().call_later(_GRACE_SECONDS, self._cut_off)

    def _cut_off(self) -> None:
        """A revoked token's calls end by themselves, unless their client has stopped sending or reading."""
        if self._task:
            self.cut_off = True
            self._task.cancel()
            self.end()

    def end(self) -> None:
        self._task = None
        self._grant.on_revoked.discard(self._cut_off_soon)
        _release(self._for_call)
        if self._for_request:
            # Joining, unpacking and parsing a large request take the event loop's time, so it gets a rest.
            asyncio.get_running_loop().call_later(_REST_SECONDS, _release, self._for_request)


def _too_many_streams() -> Refusal:
    cause = (
        f"A token may send on {_STREAMS.of_a_token} streams at once, "
        f"and an encounter's guests or game masters on {_STREAMS.of_a_table}."
    )
    return exhausted("TOO_MANY_STREAMS", cause, "Close one, or use Submit.")


def _release(places: list[_Places]) -> None:
    while places:
        places.pop().release()
