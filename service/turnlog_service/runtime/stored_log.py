"""Lets a worker read a whole log, which it asks the server for a page at a time."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from turnlog_service.log.streams import ReadRevision, StreamRow
from turnlog_service.pool import Cap, callback
from turnlog_service.runtime.campaign import reducer_for
from turnlog_service.runtime.history import History
from turnlog_service.runtime.node import Node


def long_cap(work: str, way_out: str) -> Cap:
    """For a job that goes through whole logs. A message holds at most a snapshot, or a campaign's index."""
    return Cap(work, way_out, seconds=1800, message_bytes=32 * 2**20)


class StoredLog(NamedTuple):
    row: StreamRow
    through: int
    # The revisions after this one.
    page: Callable[[int], Sequence[ReadRevision]]
    # The revisions that its undos and redos go back to.
    targets: Callable[[], Sequence[int]]

    @classmethod
    def of(cls, node: Node, row: StreamRow, through: int) -> "StoredLog":
        history = History(node.store, row, reducer_for(row), node.lane(row.id))

        async def page(after: int) -> Sequence[ReadRevision]:
            return await anext(history.pages(after, through))

        targets = partial(node.store.streams.restored, row.id, 0, through)
        return cls(row, through, callback(page), callback(targets))

    def revisions(self) -> Iterator[ReadRevision]:
        """In the worker."""
        after = 0
        while after < self.through:
            yield from (page := self.page(after))
            after += len(page)
