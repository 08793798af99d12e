"""One viewer's share of a log, kept only until a document is made of it.

It holds what that viewer's archive would, without the JSON, which is most of the cost of an archive.
"""

import pickle
from collections.abc import Iterator
from typing import IO

from turnlog.v1.event_pb2 import Event
from turnlog_service.audit.archive import Header
from turnlog_service.audit.entries import Entry, Sealed
from turnlog_service.audit.survey import Survey


class Extract:
    def __init__(self, header: Header, spool: IO[bytes]) -> None:
        """`spool` is an empty file that nobody else can write to."""
        self.header, self._spool, self._count = header, spool, 0
        self.survey = Survey(header.revisions)

    def add(self, sealed: Sealed) -> None:
        for entry in sealed.entries:
            self.survey.note(entry.event)
        rows = [(e.event.SerializeToString(), e.digest, e.disclosure, e.open_roll) for e in sealed.entries]
        pickle.dump((sealed.revision, sealed.head, rows), self._spool)
        self._count += 1

    def revisions(self) -> Iterator[Sealed]:
        self._spool.seek(0)
        for _ in range(self._count):
            revision, head, rows = pickle.load(self._spool)
            entries = [
                Entry(Event.FromString(event), digest, disclosure, open_roll=open_roll)
                for event, digest, disclosure, open_roll in rows
            ]
            yield Sealed(revision, head, entries)
