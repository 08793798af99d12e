"""The event loop that a server runs on, and the signals that stop it."""

import asyncio
import signal
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from selectors import SelectorKey, SelectSelector
from typing import Any

# On Windows, select() fails when it is given over 512 sockets.
_SOCKETS_AT_ONCE = 500
_POLL_SECONDS = 0.01
# SIGBREAK is Windows' Ctrl-Break.
_STOP_SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGBREAK")]


class _BatchSelector(SelectSelector):
    """Takes any number of sockets. It can wait for one batch only, so it polls when there are more."""

    def select(self, timeout: float | None = None) -> list[tuple[SelectorKey, int]]:
        if len(self.get_map()) <= _SOCKETS_AT_ONCE:
            return super().select(timeout)
        keys, ready = list(self.get_map().values()), list[tuple[SelectorKey, int]]()
        wait = _POLL_SECONDS if timeout is None else min(timeout, _POLL_SECONDS)
        # The oldest come last and are waited for, since the loop's own wake-up socket is among them.
        for start in reversed(range(0, len(keys), _SOCKETS_AT_ONCE)):
            with SelectSelector() as batch:
                for key in keys[start : start + _SOCKETS_AT_ONCE]:
                    batch.register(key.fileobj, key.events, key.data)
                ready += batch.select(0 if ready or start else wait)
        return ready


def _new_loop() -> asyncio.AbstractEventLoop:
    try:
        import uvloop
    except ImportError:
        # Windows has no uvloop, and psycopg refuses asyncio's default loop there.
        return asyncio.SelectorEventLoop(_BatchSelector())
    return uvloop.new_event_loop()


def run(main: Coroutine[Any, Any, None]) -> None:
    with asyncio.Runner(loop_factory=_new_loop) as runner:
        runner.run(main)


@contextmanager
def stop_signal() -> Iterator[asyncio.Event]:
    """An event that Ctrl-C or SIGTERM sets. The loop's own `add_signal_handler` is missing on Windows."""
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    before = [
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set)) for number in _STOP_SIGNALS
    ]
    try:
        yield stop
    finally:
        for number, handler in zip(_STOP_SIGNALS, before, strict=True):
            signal.signal(number, handler)
