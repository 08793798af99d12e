"""Lets work run to its end although its caller gives up."""

import asyncio
from collections.abc import Awaitable
from typing import Any, TypeVar

from turnlog_service.log.database import Conflict
from turnlog_service.refusal import Refusal

T = TypeVar("T")


def _log_if_unforeseen(task: "asyncio.Future[Any]") -> None:
    error = None if task.cancelled() else task.exception()
    if error and not isinstance(error, Refusal | Conflict):
        task.get_loop().call_exception_handler({"message": "A given-up call failed", "exception": error})


async def shielded(work: Awaitable[T], wait: bool = False) -> T:
    """As `asyncio.shield`, but a refusal that nobody is left to hear is not logged as an error.

    With `wait`, a caller who gives up still waits for the end, so what it has lent to the work stays open.
    """
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        task.add_done_callback(_log_if_unforeseen)
        if wait:
            await asyncio.wait([task])
        raise
