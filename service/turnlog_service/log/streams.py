"""Event streams: their revisions, and snapshots of their states."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Iterable, Iterator, Sequence
from typing import NamedTuple

from turnlog_service.log.database import Database, Statement

OWNER = "owner"
ENCOUNTER, CAMPAIGN = "encounter", "campaign"
# A page of revisions ends with the one that passes this size.
PAGE_BYTES = 2**18
END = """
SELECT (SELECT max(revision) FROM revisions WHERE stream_id = ?),
    (SELECT head FROM revisions WHERE stream_id = ? AND revision = ?)
"""


class StreamRow(NamedTuple):
    id: str
    system_id: str
    created_ms: int
    # Every seed of the stream derives from it. It never leaves the server.
    master_seed: bytes
    account_id: str = OWNER
    kind: str = ENCOUNTER
    # Of an encounter, if it has one. It is the only field that can change, and only from empty.
    campaign_id: str = ""

    def is_same_log(self, other: "StreamRow | None") -> bool:
        """Another log may have been stored under this id since."""
        return other is not None and (other.id, other.master_seed) == (self.id, self.master_seed)


class RevisionRow(NamedTuple):
    stream_id: str
    revision: int
    # The sender's id and request id, unique in the stream, and a hash of the request.
    request_key: str
    request_digest: bytes
    # The revision that an undo or redo goes back to, else 0.
    restores: int
    head: bytes
    body: bytes
    checksum: int


# A revision as replay reads it: its number, head, body and checksum.
ReadRevision = tuple[int, bytes, bytes, int]


class Repeat(NamedTuple):
    """What a request made when it was first sent."""

    revision: int
    request_digest: bytes


def batches(revisions: Iterable[RevisionRow]) -> Iterator[list[RevisionRow]]:
    """Cuts a long log into pieces that take a few milliseconds each to write."""
    batch, size = [], 0
    for row in revisions:
        batch.append(row)
        size += len(row.body)
        if len(batch) == 500 or size > 2**20:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class Streams(ABC):
    def __init__(self, database: Database) -> None:
        self._database = database

    @abstractmethod
    async def create(self, row: StreamRow, revisions: Iterable[RevisionRow], *also: Statement) -> None:
        """Stores a stream with its first revisions. Raises `Conflict` if the id is taken."""

    @abstractmethod
    def append(self, row: RevisionRow, follows: bytes, *also: Statement) -> Awaitable[None]:
        """Stores the next revision, with `also` in its commit. `Conflict`: its number or request key is
        taken.

        A shared store also fails so unless the head before it is `follows`: a node's memory can outlive a
        deletion by another node, or a restore of the database.
        """

    @abstractmethod
    async def delete(self, stream_id: str, *also: Statement) -> None:
        """Removes a stream with all that belongs to it, and gives its room back. `also` is in the commit that
        takes it out of the directory."""

    @abstractmethod
    async def read(self, stream_id: str, after: int, through: int) -> Sequence[ReadRevision]:
        """The revisions in a range that exist, in order, up to about `PAGE_BYTES`."""

    async def latest(self, stream_id: str) -> int:
        """The last revision's number."""
        sql = "SELECT max(revision) FROM revisions WHERE stream_id = ?"
        return (await self._database.select(sql, stream_id))[0][0] or 0

    async def size(self, stream_id: str, through: int) -> int:
        """The bytes of its revisions up to that one. It looks at each."""
        sql = "SELECT sum(length(body)) FROM revisions WHERE stream_id = ? AND revision <= ?"
        return int((await self._database.select(sql, stream_id, through))[0][0] or 0)

    async def end(self, stream_id: str, known: int) -> tuple[int, bytes | None]:
        """The last revision's number, and the head at `known`, which shows whether it is the same log."""
        ((latest, head),) = await self._database.select(END, stream_id, stream_id, known)
        return latest or 0, head

    async def repeat(self, stream_id: str, request_key: str) -> Repeat | None:
        sql = "SELECT revision, request_digest FROM revisions WHERE stream_id = ? AND request_key = ?"
        rows = await self._database.select(sql, stream_id, request_key)
        return Repeat(*rows[0]) if rows else None

    async def restored(self, stream_id: str, after: int, through: int) -> Sequence[int]:
        """The `restores` of the undos and redos in a range of revisions."""
        return [restores for _, restores in reversed(await self.jumps(stream_id, after, through))]

    async def jumps(self, stream_id: str, after: int, through: int) -> Sequence[tuple[int, int]]:
        """The undos and redos in a range, newest first: each one's revision and its `restores`."""
        sql = (
            "SELECT revision, restores FROM revisions "
            "WHERE stream_id = ? AND revision > ? AND revision <= ? AND restores > 0 ORDER BY revision DESC"
        )
        return await self._database.select(sql, stream_id, after, through)

    async def snapshot(self, stream_id: str, at_most: int) -> tuple[int, bytes, bytes | None] | None:
        """The newest snapshot up to a revision: that revision, the snapshot, and the log's head there."""
        sql = (
            "SELECT revision, state, (SELECT head FROM revisions r "
            "WHERE r.stream_id = s.stream_id AND r.revision = s.revision) "
            "FROM snapshots s WHERE stream_id = ? AND revision <= ? ORDER BY revision DESC LIMIT 1"
        )
        return next(iter(await self._database.select(sql, stream_id, at_most)), None)

    def keep_snapshot(self, stream_id: str, revision: int, state: bytes) -> None:
        sql = (
            "INSERT INTO snapshots VALUES (?, ?, ?) "
            "ON CONFLICT (stream_id, revision) DO UPDATE SET state = excluded.state"
        )
        self._database.write_later(Statement(sql, (stream_id, revision, state)))
