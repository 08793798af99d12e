"""Stops work that has computed for too long.

Sheets within every limit can still multiply to hours of work, so the loops that multiply call `check`. It
counts the thread's own processor time, so a busy machine causes no refusal.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from math import inf

from turnlog_service.refusal import over_limit

_END = ContextVar("end", default=inf)


class _Spent(Exception):
    """It is no `Refusal`, which the tactics would take for an action that the rules do not allow."""


@contextmanager
def at_most(seconds: int, work: str, way_out: str) -> Iterator[None]:
    token = _END.set(time.thread_time() + seconds)
    try:
        yield
    except _Spent:
        cause = f"{work} may take at most {seconds} seconds to work out."
        raise over_limit(cause, way_out, limit=seconds) from None
    finally:
        _END.reset(token)


def check() -> None:
    if time.thread_time() > _END.get():
        raise _Spent
