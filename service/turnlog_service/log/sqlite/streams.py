"""Streams in SQLite. A long one is written and removed in many commits, so that no table waits."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial

import apsw

from turnlog_service.log.database import Statement, unavailable
from turnlog_service.log.shielding import shielded
from turnlog_service.log.sqlite.database import SqliteDatabase
from turnlog_service.log.sqlite.schema import FILLING, GOING, LIVE
from turnlog_service.log.sqlite.writer import Write
from turnlog_service.log.streams import PAGE_BYTES, ReadRevision, RevisionRow, StreamRow, Streams, batches
from turnlog_service.refusal import Refusal

_PAGES_AT_ONCE = 1000
_NEW_STREAM = (
    f"INSERT INTO streams ({', '.join(StreamRow._fields)}, "
    f"stage) VALUES ({'?, ' * len(StreamRow._fields)}{FILLING})"
)
# Each run removes about a megabyte of a stream, and the last one its row.
_REMOVE_SOME = [
    f"UPDATE streams SET stage = {GOING} WHERE id = ?1",
    "DELETE FROM participants WHERE stream_id = ?1",
    "DELETE FROM snapshots WHERE rowid IN (SELECT rowid FROM snapshots WHERE stream_id = ?1 LIMIT 8)",
    """DELETE FROM revisions WHERE rowid IN (
        SELECT row FROM (
            SELECT row, sum(size) OVER (ROWS UNBOUNDED PRECEDING) - size AS earlier
            FROM (SELECT rowid AS row, length(body) AS size FROM revisions WHERE stream_id = ?1 LIMIT 250)
        ) WHERE earlier < 1000000
    )""",
    "DELETE FROM streams WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM revisions WHERE stream_id = ?1)",
]


class SqliteStreams(Streams):
    def __init__(self, database: SqliteDatabase) -> None:
        super().__init__(database)
        self._rows, self._submit = database.rows, database.writer.submit
        self._closing = False
        # A crash may have cut a deletion's last step short.
        self._untidy = True
        self._long_writes: dict[str, asyncio.Task[None]] = {}
        with self._rows(f"SELECT id FROM streams WHERE stage != {LIVE}") as unfinished:
            for (stream_id,) in unfinished:
                self._sweep_later(stream_id)

    def _in_turn(self, stream_id: str, write: Callable[[], Awaitable[None]]) -> asyncio.Task[None]:
        """Starts a write of many commits, once the earlier ones on that id have ended."""
        earlier = self._long_writes.get(stream_id)

        async def run() -> None:
            try:
                if earlier:
                    await asyncio.wait([earlier])
                await write()
            finally:
                if self._long_writes[stream_id] is task:
                    del self._long_writes[stream_id]

        task = self._long_writes[stream_id] = asyncio.create_task(run())
        return task

    async def _sweep(
        self, stream_id: str, even_if_live: bool = False, also: Sequence[Statement] = ()
    ) -> None:
        """Removes a stream, or what a deletion or an unfinished creation has left of it."""
        statements = [Statement(sql, [stream_id]) for sql in _REMOVE_SOME]
        sql = f"SELECT 1 FROM streams WHERE id = ? AND (stage != {LIVE} OR ?)"
        while await self._database.select(sql, stream_id, even_if_live):
            if self._closing:
                raise unavailable()
            await self._submit(Write(statements=[*statements, *also], urgent=True, then=self._give_room_back))
            also = ()

    def _give_room_back(self, connection: apsw.Connection) -> None:
        """Shrinks the file by a few megabytes, and empties the write-ahead log of what was deleted."""
        self._untidy = True
        connection.set_busy_timeout(20)
        # A backup that is being read holds this up.
        with suppress(apsw.BusyError):
            connection.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
            freed = len(connection.execute(f"PRAGMA incremental_vacuum({_PAGES_AT_ONCE})").fetchall())
            connection.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
            self._untidy = freed == _PAGES_AT_ONCE
        connection.set_busy_timeout(2000)

    async def tidy(self) -> None:
        """Goes on giving room back where a deletion had to leave off."""
        if self._untidy:
            await self._submit(Write(urgent=True, then=self._give_room_back))

    def _sweep_later(self, stream_id: str) -> None:
        async def sweep() -> None:
            # The next start tries again.
            with suppress(Refusal):
                await self._sweep(stream_id)

        self._in_turn(stream_id, sweep)

    async def _create(
        self, row: StreamRow, revisions: Iterable[RevisionRow], also: Sequence[Statement]
    ) -> None:
        await self._sweep(row.id)
        opening = [Statement(_NEW_STREAM, row)]
        closing = [Statement(f"UPDATE streams SET stage = {LIVE} WHERE id = ?", [row.id]), *also]
        try:
            pieces = batches(revisions)
            batch = next(pieces, [])
            while batch:
                following = next(pieces, [])
                if self._closing:
                    raise unavailable()
                await self._submit(Write(batch, () if following else closing, before=opening))
                batch, opening = following, []
        except Exception:
            self._sweep_later(row.id)
            raise

    async def create(self, row: StreamRow, revisions: Iterable[RevisionRow], *also: Statement) -> None:
        # `revisions` may read from a file of the caller's.
        await shielded(self._in_turn(row.id, partial(self._create, row, revisions, also)), wait=True)

    def append(self, row: RevisionRow, follows: bytes, *also: Statement) -> Awaitable[None]:
        return self._submit(Write((row,), also))

    async def delete(self, stream_id: str, *also: Statement) -> None:
        await shielded(
            self._in_turn(stream_id, partial(self._sweep, stream_id, even_if_live=True, also=also))
        )

    async def read(self, stream_id: str, after: int, through: int) -> Sequence[ReadRevision]:
        sql = (
            "SELECT revision, head, body, checksum FROM revisions "
            "WHERE stream_id = ? AND revision > ? AND revision <= ? ORDER BY revision"
        )
        page, size = [], 0
        with self._rows(sql, stream_id, after, through) as rows:
            for row in rows:
                page.append(row)
                size += len(row[2])
                if size >= PAGE_BYTES:
                    break
        return page

    async def close(self) -> None:
        self._closing = True
        while self._long_writes:
            await asyncio.wait(self._long_writes.values())
