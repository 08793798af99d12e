"""The default store: one SQLite file, one writing connection, and one sync for many requests."""

import asyncio
import json
import logging
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import apsw
from filelock import FileLock, Timeout

from turnlog_service.log.sqlite_schema import open_writer
from turnlog_service.log.store import (
    Conflict,
    EncounterRow,
    Link,
    ParticipantRow,
    RevisionRow,
    Store,
    unavailable,
)
from turnlog_service.refusal import Code, Refusal, not_now

_log = logging.getLogger(__name__)
_INSERT_REVISION = "INSERT INTO revisions VALUES (?, ?, ?, ?, ?, ?, ?, ?)"

_Job = Callable[[], object]
_Waiter = asyncio.Future[None]


def _participant(row: Sequence[Any]) -> ParticipantRow:
    return ParticipantRow(*row)._replace(combatant_ids=tuple(json.loads(row[5])), revoked=bool(row[6]))


class SqliteStore(Store):
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = FileLock(f"{path}.lock", thread_local=False)
        try:
            self._lock.acquire(blocking=False)
            self._writer = open_writer(path)
            self._reader = apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY)
        except Timeout:
            raise not_now(
                "FOLDER_IN_USE",
                f"Another turnlog is using {path.parent}. Stop it, or choose another data folder.",
            ) from None
        except apsw.Error as error:
            self._lock.release()
            raise not_now("BAD_DATABASE", f"Cannot open {path}: {error}. Restore a backup.") from None
        self._thread = ThreadPoolExecutor(1, "turnlog-commit")
        self._appends: list[tuple[RevisionRow, _Waiter]] = []
        self._jobs: list[tuple[_Job, _Waiter]] = []
        self._flusher: asyncio.Task[None] | None = None

    def _waiter(self) -> _Waiter:
        loop = asyncio.get_running_loop()
        if self._flusher is None:
            self._flusher = loop.create_task(self._flush())
        return loop.create_future()

    async def _flush(self) -> None:
        """Commits all that is queued together. What arrives during the sync makes the next batch."""
        while self._appends or self._jobs:
            appends, jobs, self._appends, self._jobs = self._appends, self._jobs, [], []
            errors: dict[_Waiter, Exception] = {}
            waiters = [waiter for _, waiter in (*appends, *jobs)]
            try:
                # Inserts are quick, and a thread would have to win the interpreter back after each one.
                self._writer.execute("BEGIN IMMEDIATE")
                for row, waiter in appends:
                    try:
                        self._writer.execute(_INSERT_REVISION, row)
                    except apsw.ConstraintError:
                        errors[waiter] = Conflict()
                await asyncio.get_running_loop().run_in_executor(self._thread, self._commit, jobs, errors)
            except apsw.Error as error:
                _log.error("A write to the database failed: %s", error)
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

    def _commit(self, jobs: Sequence[tuple[_Job, _Waiter]], errors: dict[_Waiter, Exception]) -> None:
        for job, waiter in jobs:
            try:
                with self._writer:
                    job()
            except apsw.ConstraintError:
                errors[waiter] = Conflict()
            except apsw.Error:
                raise
            except Exception as error:
                errors[waiter] = error
        self._writer.execute("COMMIT")

    def _roll_back(self) -> None:
        try:
            if self._writer.in_transaction:
                self._writer.execute("ROLLBACK")
        except apsw.Error as error:
            _log.error("A rollback failed: %s", error)

    def _write(self, job: _Job) -> _Waiter:
        waiter = self._waiter()
        self._jobs.append((job, waiter))
        return waiter

    def _execute(self, sql: str, *values: Any) -> _Waiter:
        return self._write(lambda: self._writer.execute(sql, values))

    def _select(self, sql: str, *values: Any) -> list[Any]:
        try:
            return self._reader.execute(sql, values).fetchall()
        except apsw.CorruptError as error:
            _log.error("The database is damaged: %s", error)
            raise Refusal(
                Code.DATA_LOSS, "LOG_DAMAGED", "The database is damaged here. Restore a backup."
            ) from None
        except apsw.Error as error:
            _log.error("A read from the database failed: %s", error)
            raise unavailable() from None

    async def create(self, encounter: EncounterRow, revisions: Iterable[RevisionRow]) -> None:
        def job() -> None:
            self._writer.execute("INSERT INTO encounters VALUES (?, ?, ?, ?)", encounter)
            self._writer.executemany(_INSERT_REVISION, revisions)

        await self._write(job)

    def append(self, row: RevisionRow) -> _Waiter:
        waiter = self._waiter()
        self._appends.append((row, waiter))
        return waiter

    async def delete(self, encounter_id: str) -> None:
        await self._execute("DELETE FROM encounters WHERE id = ?", encounter_id)

    async def encounter(self, encounter_id: str) -> EncounterRow | None:
        rows = self._select("SELECT * FROM encounters WHERE id = ?", encounter_id)
        return EncounterRow(*rows[0]) if rows else None

    async def encounters(self, before: tuple[int, str] | None, limit: int) -> Sequence[EncounterRow]:
        sql = (
            "SELECT * FROM encounters WHERE (created_ms, id) < (?, ?) "
            "ORDER BY created_ms DESC, id DESC LIMIT ?"
        )
        return [EncounterRow(*row) for row in self._select(sql, *(before or (2**62, "")), limit)]

    async def latest(self, encounter_id: str) -> int:
        return (
            self._select("SELECT max(revision) FROM revisions WHERE encounter_id = ?", encounter_id)[0][0]
            or 0
        )

    async def read(self, encounter_id: str, after: int, limit: int) -> Sequence[Link]:
        sql = (
            "SELECT revision, head, body, checksum FROM revisions "
            "WHERE encounter_id = ? AND revision > ? ORDER BY revision LIMIT ?"
        )
        return self._select(sql, encounter_id, after, limit)

    async def request(self, encounter_id: str, request_key: str) -> tuple[int, bytes] | None:
        sql = "SELECT revision, request_digest FROM revisions WHERE encounter_id = ? AND request_key = ?"
        return next(iter(self._select(sql, encounter_id, request_key)), None)

    async def restored(self, encounter_id: str, after: int, through: int) -> Sequence[int]:
        sql = (
            "SELECT restores FROM revisions "
            "WHERE encounter_id = ? AND revision > ? AND revision <= ? AND restores > 0"
        )
        return [restores for (restores,) in self._select(sql, encounter_id, after, through)]

    async def snapshot(self, encounter_id: str, at_most: int) -> tuple[int, bytes] | None:
        sql = (
            "SELECT revision, state FROM snapshots "
            "WHERE encounter_id = ? AND revision <= ? ORDER BY revision DESC LIMIT 1"
        )
        return next(iter(self._select(sql, encounter_id, at_most)), None)

    def keep_snapshot(self, encounter_id: str, revision: int, state: bytes) -> None:
        # A write goes ahead whether or not anyone waits for it.
        self._execute(
            "INSERT OR REPLACE INTO snapshots VALUES (?, ?, ?)", encounter_id, revision, state
        ).cancel()

    async def participant(self, token_hash: bytes) -> ParticipantRow | None:
        rows = self._select("SELECT * FROM participants WHERE token_hash = ?", token_hash)
        return _participant(rows[0]) if rows else None

    async def participants(self, encounter_id: str) -> Sequence[ParticipantRow]:
        rows = self._select("SELECT * FROM participants WHERE encounter_id = ? ORDER BY rowid", encounter_id)
        return [_participant(row) for row in rows]

    async def add_participant(self, row: ParticipantRow) -> None:
        values = (*row[:5], json.dumps(row.combatant_ids), *row[6:])
        await self._execute("INSERT INTO participants VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *values)

    async def assign(self, token_hash: bytes, combatant_ids: Sequence[str]) -> None:
        sql = "UPDATE participants SET combatant_ids = ? WHERE token_hash = ?"
        await self._execute(sql, json.dumps(list(combatant_ids)), token_hash)

    async def revoke(self, token_hash: bytes) -> None:
        await self._execute("UPDATE participants SET revoked = 1 WHERE token_hash = ?", token_hash)

    async def close(self) -> None:
        while self._flusher:
            await self._flusher
        self._thread.shutdown()
        self._reader.close()
        self._writer.close()
        self._lock.release()
