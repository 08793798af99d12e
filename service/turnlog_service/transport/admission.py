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
from turnlog_service.transport.bursts import Load
from turnlog_service.transport.time_slices import time_slices

SMALL_REQUEST_BYTES = 2**16
# More than a guest may send.
HUGE_REQUEST_BYTES = 2**21
# So many calls may overlap in a row before a burst is held back. A stream counts only while it opens.
FREE_OF_A_TABLE, FREE_OF_AN_ACCOUNT = 8, 12
_OPENING_SECONDS = 0.1
_GRACE_SECONDS = 2
_REST_SECONDS = 0.1


class _Limit(NamedTuple):
    """How many at once. A table's game masters count apart from its guests, who so cannot lock them out."""

    name: str
    of_a_token: int
    of_a_table: int
    of_the_owner: int
    of_an_account: int = 0


# Calls that have one answer, until it is sent.
_CALLS = _Limit("calls", 4, 16, 32)
# Requests that are being read, and large ones until their call ends.
_REQUESTS = _Limit("requests", 2, 3, 3)
# Each takes several times its size in memory, so an account's tables share these.
_HUGE_REQUESTS = _Limit("huge requests", 0, 1, 1, of_an_account=2)
# Calls that take a stream of requests. The owner may open any number.
_STREAMS = _Limit("streams", 4, 16, 0)


_semaphores: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()
_loads: WeakValueDictionary[Hashable, Load] = WeakValueDictionary()


def _load(holder: Hashable, free: int, account: str) -> Load:
    return _loads.get(holder) or _loads.setdefault(holder, Load(free, account))


def _places(limit: _Limit, grant: Grant) -> Iterator[asyncio.Semaphore]:
    sizes: dict[Hashable, int] = {grant: limit.of_the_owner}
    if grant.caller.role != ROLE_OWNER:
        sizes = {grant: limit.of_a_token, (grant.scope, grant.caller.game_master): limit.of_a_table}
    if limit.of_an_account:
        sizes[grant.paying_account] = limit.of_an_account
    for holder, size in sizes.items():
        if size:
            key = (limit.name, holder)
            yield _semaphores.get(key) or _semaphores.setdefault(key, asyncio.Semaphore(size))


class Admission:
    """The places that one call holds. Call `end` whatever happens."""

    def __init__(self) -> None:
        self._grant, self._task = ANONYMOUS, asyncio.current_task()
        self.cut_off = False
        self._loads: list[Load] = []
        self._for_call: list[asyncio.Semaphore] = []
        self._for_request: list[asyncio.Semaphore] = []

    async def arrive(self, known: Grant, method: MethodDescriptor) -> None:
        """Holds back a table's or an account's burst of calls, before even their tokens are checked.

        `known` is the token's grant if that is in memory. All other calls count as one table's.
        """
        account, streams = known.paying_account, method.client_streaming or method.server_streaming
        load = _load((known.scope, known.caller.game_master), FREE_OF_A_TABLE, account)
        # A table's own flood does not count to its account, whose other tables it would hold back.
        for each in [load] if load.full else [load, _load(account, FREE_OF_AN_ACCOUNT, account)]:
            self._loads.append(each)
            await each.enter(short=not streams)
        if streams:
            asyncio.get_running_loop().call_later(_OPENING_SECONDS, self._stop_counting)

    def _stop_counting(self) -> None:
        while self._loads:
            self._loads.pop().calls -= 1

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
            await _acquire(_CALLS, grant, self._for_call)

    async def wait_to_read(self, huge: bool) -> None:
        """`huge` says that the request may have over `HUGE_REQUEST_BYTES`."""
        if huge:
            await _acquire(_HUGE_REQUESTS, self._grant, self._for_request)
        await _acquire(_REQUESTS, self._grant, self._for_request)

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
        self._stop_counting()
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


async def _acquire(limit: _Limit, grant: Grant, held: list[asyncio.Semaphore]) -> None:
    for place in _places(limit, grant):
        await place.acquire()
        held.append(place)


def _release(places: list[asyncio.Semaphore]) -> None:
    while places:
        places.pop().release()
