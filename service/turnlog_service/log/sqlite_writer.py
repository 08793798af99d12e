"""SQLite's one writing connection, with one sync for many requests."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from time import perf_counter

import apsw

from turnlog_service.log.sqlite_schema import insert_revisions
from turnlog_service.log.store import Conflict, Outcome, RevisionRow, Tally, unavailable

_log = logging.getLogger(__name__)

Job = Callable[[apsw.Connection], object]
Waiter = asyncio.Future[None]

# SQLite takes at most 32,766 values in a statement.
_MOST_ROWS = 500


def _settle(waiter: Waiter, error: BaseException | None) -> None:
    if waiter.cancelled():
        return
    if error:
        waiter.set_exception(error)
    else:
        waiter.set_result(None)


class Writer:
    def __init__(self, connection: apsw.Connection) -> None:
        # Whether the last commit failed.
        self.failing = False
        self.tally = Tally()
        self._connection = connection
        self._thread = ThreadPoolExecutor(1, "turnlog-commit")
        self._appends: list[tuple[RevisionRow, Outcome]] = []
        self._jobs: list[tuple[Job, Outcome]] = []
        self._flusher: asyncio.Task[None] | None = None

    def append(self, row: RevisionRow, then: Outcome) -> None:
        self._appends.append((row, then))
        self._flusher = self._flusher or asyncio.create_task(self._flush())

    def run(self, job: Job) -> Waiter:
        """Queues a short job, which is stored whole or not at all, even if nobody waits for it."""
        waiter = asyncio.get_running_loop().create_future()
        self._jobs.append((job, partial(_settle, waiter)))
        self._flusher = self._flusher or asyncio.create_task(self._flush())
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

    def _insert(self, rows: Sequence[RevisionRow], connection: apsw.Connection) -> None:
        connection.execute(insert_revisions(len(rows)), [*chain.from_iterable(rows)])

    def _commit(self, rows: Sequence[RevisionRow]) -> Sequence[Conflict | None]:
        """Runs on the thread, which must win the interpreter back after each statement. So there is one."""
        conflicts: Sequence[Conflict | None] = [None] * len(rows)
        try:
            if rows:
                self._insert(rows, self._connection)
        except apsw.ConstraintError:
            conflicts = [self._attempt(partial(self._insert, [row])) for row in rows]
        if self._connection.in_transaction:
            self._connection.execute("COMMIT")
        return conflicts

    async def _flush(self) -> None:
        """Commits all that is queued together. What arrives during the sync makes the next batch."""
        loop = asyncio.get_running_loop()
        while self._appends or self._jobs:
            appends, self._appends = self._appends[:_MOST_ROWS], self._appends[_MOST_ROWS:]
            jobs, self._jobs = self._jobs, []
            began, waiting = perf_counter(), [*jobs, *appends]
            errors: list[Exception | None]
            try:
                errors = [self._attempt(job) for job, _ in jobs]
                errors += await loop.run_in_executor(self._thread, self._commit, [row for row, _ in appends])
                self.tally.commits += 1
                self.tally.seconds += perf_counter() - began
                self.failing = False
            except Exception as failure:
                if not self.failing:
                    _log.error("A write to the database failed: %s", failure)
                self.failing = True
                errors = [unavailable() for _ in waiting]
                self._roll_back()
            for (_, then), error in zip(waiting, errors, strict=True):
                try:
                    then(error)
                except Exception:
                    _log.exception("A step after a commit failed")
        self._flusher = None

    def _roll_back(self) -> None:
        try:
            if self._connection.in_transaction:
                self._connection.execute("ROLLBACK")
        except apsw.Error as error:
            _log.error("A rollback failed: %s", error)

    async def close(self) -> None:
        while self._flusher:
            await self._flusher
        self._thread.shutdown()
        self._connection.close()
