"""Streams in PostgreSQL. Unique keys settle every race; no lock is wider than a stream."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import nullcontext, suppress
from itertools import chain
from time import perf_counter

from turnlog_service.log.database import Conflict, Statement
from turnlog_service.log.postgres.database import (
    LONG_PATIENCE_SECONDS,
    PATIENCE_SECONDS,
    RUN,
    PostgresDatabase,
    placeholders,
)
from turnlog_service.log.streams import (
    END,
    PAGE_BYTES,
    ReadRevision,
    RevisionRow,
    StreamRow,
    Streams,
    batches,
)
from turnlog_service.refusal import Refusal

_NEW_STREAM = (
    f"INSERT INTO streams ({', '.join(StreamRow._fields)}) VALUES "
    f"({', '.join('?' * len(StreamRow._fields))}) "
    "ON CONFLICT DO NOTHING"
)
_APPEND = """
INSERT INTO revisions SELECT stream_id, %s, %s, %s, %s, %s, %s, %s FROM revisions
WHERE stream_id = %s AND revision = %s AND head = %s ON CONFLICT DO NOTHING
"""
_READ = f"""
SELECT revision, head, body, checksum FROM (
    SELECT *, sum(octet_length(body)) OVER (ORDER BY revision) - octet_length(body) AS earlier
    FROM revisions WHERE stream_id = ? AND revision > ? AND revision <= ?
) AS sized WHERE earlier < {PAGE_BYTES} ORDER BY revision
"""
_MOST_ROWS = 1000


class PostgresStreams(Streams):
    _database: PostgresDatabase

    async def create(self, row: StreamRow, revisions: Iterable[RevisionRow], *also: Statement) -> None:
        pieces = batches(revisions)
        first, second = next(pieces, []), next(pieces, [])
        patience = LONG_PATIENCE_SECONDS if second else PATIENCE_SECONDS
        async with self._database.connection(patience) as connection, connection.transaction():
            if not (await connection.execute(placeholders(_NEW_STREAM), row)).rowcount:
                raise Conflict
            async with connection.cursor().copy("COPY revisions FROM STDIN") as copy:
                for batch in chain((first, second), pieces):
                    for revision in batch:
                        await copy.write_row(revision)
                    await asyncio.sleep(0)
            for sql, values in also:
                await connection.execute(placeholders(sql), values)

    async def append(self, row: RevisionRow, follows: bytes, *also: Statement) -> None:
        """Each is a commit of its own: in a batch, one stream's lock would hold up the others."""
        began, database = perf_counter(), self._database
        async with database.connection() as connection, connection.transaction() if also else nullcontext():
            values = (*row[1:], row.stream_id, row.revision - 1, follows)
            if not (await connection.execute(_APPEND, values)).rowcount:
                raise Conflict
            for sql, more in also:
                await connection.execute(placeholders(sql), more)
        database.full = False
        database.stats.commits += 1
        database.stats.seconds += perf_counter() - began
        database.hints.tell(row.stream_id)

    async def delete(self, stream_id: str, *also: Statement) -> None:
        async with self._database.connection(LONG_PATIENCE_SECONDS) as connection, connection.transaction():
            await connection.execute("DELETE FROM streams WHERE id = %s", [stream_id])
            for sql, values in also:
                await connection.execute(placeholders(sql), values)
        self._database.hints.tell(stream_id)
        # Autovacuum would free the rows too, but perhaps not for hours.
        with suppress(Refusal):
            async with self._database.connection(LONG_PATIENCE_SECONDS) as connection:
                await connection.execute("VACUUM (SKIP_LOCKED) revisions, snapshots, summaries, participants")

    async def end(self, stream_id: str, known: int) -> tuple[int, bytes | None]:
        """This comes before each write, so no die is rolled before the node knows of a restore."""
        database = self._database
        ((latest, head, database.run),) = await database.select(f"{END}, {RUN}", stream_id, stream_id, known)
        return latest or 0, head

    async def read(self, stream_id: str, after: int, through: int) -> Sequence[ReadRevision]:
        return await self._database.select(_READ, stream_id, after, min(through, after + _MOST_ROWS))
