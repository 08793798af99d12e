"""SQLite's one writing connection, with one sync for many requests."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from time import perf_counter

import apsw

from turnlog_service.log.sqlite_schema import INSERT_REVISION
from turnlog_service.log.store import Conflict, RevisionRow, Tally, unavailable

_log = logging.getLogger(__name__)

Job = Callable[[apsw.Connection], object]
Waiter = asyncio.Future[None]


class Writer:
    def __init__(self, connection: apsw.Connection) -> None:
        # Whether the last commit failed.
        self.failing = False
        self.tally = Tally()
        self._connection = connection
        self._thread = ThreadPoolExecutor(1, "turnlog-commit")
        self._appends: list[tuple[RevisionRow, Waiter]] = []
        self._jobs: list[tuple[Job, Waiter]] = []
        self._flusher: asyncio.Task[None] | None = None

    def _waiter(self) -> Waiter:
        loop = asyncio.get_running_loop()
        if self._flusher is None:
            self._flusher = loop.create_task(self._flush())
        return loop.create_future()

    def append(self, row: RevisionRow) -> Waiter:
        waiter = self._waiter()
        self._appends.append((row, waiter))
        return waiter

    def run(self, job: Job) -> Waiter:
        """Queues a short job, which is stored whole or not at all, even if nobody waits for it."""
        waiter = self._waiter()
        self._jobs.append((job, waiter))
        return waiter

    async def _flush(self) -> None:
        """Commits all that is queued together. What arrives during the sync makes the next batch."""
        connection = self._connection
        while self._appends or self._jobs:
            appends, jobs, self._appends, self._jobs = self._appends, self._jobs, [], []
            errors: dict[Waiter, Exception] = {}
            waiters = [waiter for _, waiter in (*appends, *jobs)]
            began = perf_counter()
            try:
                # Inserts are quick, and a thread would have to win the interpreter back after each one.
                connection.execute("BEGIN IMMEDIATE")
                for row, waiter in appends:
                    try:
                        connection.execute(INSERT_REVISION, row)
                    except apsw.ConstraintError:
                        errors[waiter] = Conflict()
                for job, waiter in jobs:
                    try:
                        with connection:
                            job(connection)
                    except apsw.ConstraintError:
                        errors[waiter] = Conflict()
                await asyncio.get_running_loop().run_in_executor(self._thread, connection.execute, "COMMIT")
                self.tally.commits += 1
                self.tally.seconds += perf_counter() - began
                self.failing = False
            except Exception as error:
                if not self.failing:
                    _log.error("A write to the database failed: %s", error)
                self.failing = True
                errors = {waiter: unavailable() for waiter in waiters}
                self._roll_back()
            for waiter in waiters:
                if waiter.cancelled():
                    continue
                if waiter in errors:
                    waiter.set_exception(errors[waiter])
                else:
                    waiter.set_result(None)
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
