"""SQLite's one writing connection, with one sync for many requests."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from queue import SimpleQueue
from threading import Thread
from time import perf_counter

import apsw
from msgspec import Struct

from turnlog_service.log.sqlite_schema import insert_revisions
from turnlog_service.log.store import Conflict, Outcome, RevisionRow, Tally, unavailable

_log = logging.getLogger(__name__)

Job = Callable[[apsw.Connection], object]
Waiter = asyncio.Future[None]

# SQLite takes at most 32,766 values in a statement.
_MOST_ROWS = 500


class _Batch(Struct):
    rows: list[RevisionRow]
    # For the jobs, then for the rows.
    waiting: list[Outcome]
    began: float
    conflicts: list[Conflict | None] = []


def _insert(rows: Sequence[RevisionRow], connection: apsw.Connection) -> None:
    connection.execute(insert_revisions(len(rows)), [*chain.from_iterable(rows)])


def _settle(waiter: Waiter, error: BaseException | None) -> None:
    if waiter.cancelled():
        return
    if error:
        waiter.set_exception(error)
    else:
        waiter.set_result(None)


class Writer:
    """Commits all that is queued together. What arrives during the sync makes the next batch."""

    def __init__(self, connection: apsw.Connection) -> None:
        # Whether the last commit failed.
        self.failing = False
        self.tally = Tally()
        self._connection = connection
        self._rows: list[RevisionRow] = []
        self._after_rows: list[Outcome] = []
        self._jobs: list[tuple[Job, Outcome]] = []
        self._idle = asyncio.Event()
        self._idle.set()
        # An executor's futures would cost several times as much for each commit. None ends the thread.
        self._batches: SimpleQueue[tuple[asyncio.AbstractEventLoop, _Batch] | None] = SimpleQueue()
        Thread(target=self._commit_batches, name="turnlog-commit", daemon=True).start()

    def _wake(self) -> None:
        if self._idle.is_set():
            self._idle.clear()
            asyncio.get_running_loop().call_soon(self._begin)

    def append(self, row: RevisionRow, then: Outcome) -> None:
        if not self._rows:
            self._wake()
        self._rows.append(row)
        self._after_rows.append(then)

    def run(self, job: Job) -> Waiter:
        """Queues a short job, which is stored whole or not at all, even if nobody waits for it."""
        waiter = asyncio.get_running_loop().create_future()
        self._jobs.append((job, partial(_settle, waiter)))
        self._wake()
        return waiter

    def _attempt(self, job: Job) -> Conflict | None:
        """Adds a job to the open transaction, or to a new one."""
        if not self._connection.in_transaction:
            self._connection.execute("BEGIN IMMEDIATE")
        try:
            with self._connection:
                job(self._connection)
        except apsw.ConstraintError:
            return Conflict()
        return None

    def _begin(self) -> None:
        jobs, self._jobs = self._jobs, []
        waiting = [then for _, then in jobs] + self._after_rows[:_MOST_ROWS]
        batch = _Batch(self._rows[:_MOST_ROWS], waiting, perf_counter())
        del self._rows[:_MOST_ROWS], self._after_rows[:_MOST_ROWS]
        try:
            batch.conflicts += [self._attempt(job) for job, _ in jobs]
        except Exception as failure:
            self._end(batch, failure)
        else:
            self._batches.put((asyncio.get_running_loop(), batch))

    def _commit(self, batch: _Batch) -> None:
        """The thread must win the interpreter back after each statement, so one holds all the rows."""
        try:
            if batch.rows:
                _insert(batch.rows, self._connection)
            batch.conflicts += [None] * len(batch.rows)
        except apsw.ConstraintError:
            batch.conflicts += [self._attempt(partial(_insert, [row])) for row in batch.rows]
        if self._connection.in_transaction:
            self._connection.execute("COMMIT")

    def _commit_batches(self) -> None:
        for loop, batch in iter(self._batches.get, None):
            try:
                self._commit(batch)
            except Exception as failure:
                loop.call_soon_threadsafe(self._end, batch, failure)
            else:
                loop.call_soon_threadsafe(self._end, batch, None)

    def _end(self, batch: _Batch, failure: Exception | None) -> None:
        if failure:
            if not self.failing:
                _log.error("A write to the database failed: %s", failure)
            self._roll_back()
        else:
            self.tally.commits += 1
            self.tally.seconds += perf_counter() - batch.began
        self.failing = failure is not None
        for index, then in enumerate(batch.waiting):
            try:
                then(unavailable() if failure else batch.conflicts[index])
            except Exception:
                _log.exception("A step after a commit failed")
        if self._rows or self._jobs:
            self._begin()
        else:
            self._idle.set()

    def _roll_back(self) -> None:
        try:
            if self._connection.in_transaction:
                self._connection.execute("ROLLBACK")
        except apsw.Error as error:
            _log.error("A rollback failed: %s", error)

    async def close(self) -> None:
        while not self._idle.is_set():
            await self._idle.wait()
        self._batches.put(None)
        self._connection.close()
