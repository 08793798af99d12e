"""Reads one stream's past from the store."""

import logging
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Generic, NamedTuple, Protocol, TypeVar

from msgspec import Struct

from turnlog_service.log import chain
from turnlog_service.log.snapshots import SnapshotCodec
from turnlog_service.log.store import Store
from turnlog_service.log.streams import ReadRevision, StreamRow
from turnlog_service.refusal import Code, Refusal, not_found
from turnlog_service.runtime.background import Lane

_log = logging.getLogger(__name__)

S = TypeVar("S")
T = TypeVar("T")

SNAPSHOT_EVERY = 128
_JUMPS_REACH = 20_000


def unknown_encounter() -> Refusal:
    return not_found("UNKNOWN_ENCOUNTER", "There is no encounter with that id.", "Check it against the list.")


def unknown_campaign() -> Refusal:
    return not_found("UNKNOWN_CAMPAIGN", "There is no campaign with that id.", "Check it against the list.")


class StateAt(Struct, Generic[S], frozen=True):
    """A stream just after one revision."""

    state: S
    revision: int = 0
    head: bytes = chain.GENESIS
    # The bytes stored so far.
    size: int = 0

    def after(self, state: S, head: bytes, body: bytes) -> "StateAt[S]":
        return StateAt(state, self.revision + 1, head, self.size + len(body))


class Committed(Struct, Generic[S], frozen=True):
    """A stored revision, with the stream before and after it."""

    before: StateAt[S]
    after: StateAt[S]
    body: bytes


class Reducer(Protocol[S]):
    """How one kind of stream is folded."""

    initial: S
    # For a `StateAt[S]`.
    snapshots: SnapshotCodec

    def replay(self, start: S, targets: Iterable[int]) -> Callable[[bytes], S]:
        """A function that takes each next revision's body. Undos among those go back to `targets`."""


class _Kept(NamedTuple):
    """A snapshot: where in the log's bytes it was kept, and its own size."""

    at: int = 0
    size: int = 0


class _Fold(Generic[S]):
    def __init__(self, point: StateAt[S], apply: Callable[[bytes], S], snapshot_bytes: int) -> None:
        self.point, self._apply = point, apply
        self.last_snapshot = _Kept(point.size, snapshot_bytes)

    def skip(self, page: Sequence[ReadRevision]) -> None:
        size, apply = self.point.size, self._apply
        for _, _, body, _ in page:
            state = apply(body)
            size += len(body)
        self.point = StateAt(state, page[-1][0], page[-1][1], size)

    def steps(self, page: Sequence[ReadRevision]) -> Iterator[Committed[S]]:
        for _, head, body, _ in page:
            before = self.point
            self.point = before.after(self._apply(body), head, body)
            yield Committed(before, self.point, body)


class History(Generic[S]):
    def __init__(self, store: Store, row: StreamRow, reducer: Reducer[S], lane: Lane) -> None:
        self._store, self._row, self._reducer, self._lane = store, row, reducer, lane
        self._last_snapshot = _Kept()

    async def _unreadable(self, revision: int) -> Refusal:
        # A deletion takes revisions away from under a reader.
        if not self._row.is_same_log(await self._store.directory.find(self._row.id)):
            return unknown_encounter()
        _log.error("A log is damaged", extra={"fields": {"encounter": self._row.id, "revision": revision}})
        self._store.directory.forget_summary(self._row.id)
        cause = f"Revision {revision} is damaged or missing."
        return Refusal(
            Code.DATA_LOSS, "LOG_DAMAGED", cause, "Restore it from a backup or archive.", revision=revision
        )

    async def pages(self, after: int, through: int) -> AsyncIterator[Sequence[ReadRevision]]:
        """The stored revisions in a range, each checked for damage."""
        while after < through:
            page = await self._store.streams.read(self._row.id, after, through)
            for revision, head, body, checksum in page or [(0, b"", b"", 0)]:
                after += 1
                if revision != after or chain.checksum(head, body) != checksum:
                    raise await self._unreadable(after)
            yield page

    async def _keep(self, point: StateAt[S], last: _Kept, large: bool = True) -> _Kept:
        """Unless the log has grown too little since the last: snapshots must not outweigh it many times."""
        if (point.size - last.at) * 4 < last.size:
            return last
        encode = partial(self._reducer.snapshots.encode, point)
        snapshot = await self._lane.run(encode) if large else encode()
        self._store.streams.keep_snapshot(self._row.id, point.revision, snapshot)
        return _Kept(point.size, len(snapshot))

    async def keep_snapshot(self, point: StateAt[S], large: bool = True) -> None:
        """Of the log's end, if one is due."""
        self._last_snapshot = await self._keep(point, self._last_snapshot, large)

    async def _start(self, at_most: int, through: int, known: StateAt[S] | None) -> _Fold[S]:
        """A fold from the latest point that no undo up to `through` reaches behind."""
        streams, stream_id = self._store.streams, self._row.id
        while True:
            stored = None if known else await streams.snapshot(stream_id, at_most)
            start = known.revision if known else stored[0] if stored else 0
            targets = await streams.restored(stream_id, start, through)
            earliest = min(targets, default=start)
            point = known if known or stored else StateAt(self._reducer.initial)
            if stored and earliest >= start:
                decode = partial(self._reducer.snapshots.decode, stored[1])
                point = await self._lane.run(decode) if len(stored[1]) > 2**16 else decode()
                # It may be left from an earlier log with this id.
                point = point if point and point.head == stored[2] else None
            if point and earliest >= start:
                return _Fold(
                    point, self._reducer.replay(point.state, targets), len(stored[1]) if stored else 0
                )
            at_most, known = min(earliest, start - 1), None

    async def _fold_to(
        self, revision: int, through: int, known: StateAt[S] | None = None, is_end: bool = False
    ) -> _Fold[S]:
        fold = await self._start(revision, through, known)
        async for page in self.pages(fold.point.revision, revision):
            await self._lane.run(partial(fold.skip, page))
            # So many revisions in a row mean that snapshots are missing, as after an upgrade.
            # The last page ends wherever the reader likes, who could so have one kept at every revision.
            if len(page) > 2 * SNAPSHOT_EVERY and (fold.point.revision < revision or is_end):
                fold.last_snapshot = await self._keep(fold.point, fold.last_snapshot)
        return fold

    async def undone(self, after: int, through: int, latest: int) -> set[int]:
        """The revisions in a range that the log, up to `latest`, has gone back behind."""
        # An undo reaches back only so far, and then its redo must come before any other step.
        standing, found = min(latest, through + _JUMPS_REACH), set[int]()
        for revision, restores in await self._store.streams.jumps(self._row.id, after, standing):
            if revision <= standing:
                found.update(range(max(restores, after) + 1, min(revision, through + 1)))
                standing = restores
        return found

    async def at(self, revision: int) -> StateAt[S]:
        """The revision must exist."""
        return (await self._fold_to(revision, revision)).point

    async def latest(self) -> StateAt[S]:
        revision = max(1, await self._store.streams.latest(self._row.id))
        fold = await self._fold_to(revision, revision, is_end=True)
        self._last_snapshot = fold.last_snapshot
        return fold.point

    async def map(
        self, after: int, through: int, each: Callable[[Committed[S]], T], known: StateAt[S] | None = None
    ) -> AsyncGenerator[list[T]]:
        """Calls `each` in the background with every revision of a range. `known` is the point at `after`."""
        fold = await self._fold_to(after, through, known)
        async for page in self.pages(after, through):
            async for results in self._lane.in_slices(map(each, fold.steps(page))):
                yield results
