"""One viewer's share of a log, kept only until a document is made of it.

It holds what that viewer's archive would, without the JSON, which is most of the cost of an archive.
"""

import pickle
from collections.abc import Iterator
from typing import IO

from turnlog.v1.event_pb2 import Event
from turnlog_service.audit.archive import Header
from turnlog_service.audit.entries import Entry, Sealed
from turnlog_service.audit.first_pass import FirstPass


class Extract:
    def __init__(self, header: Header, spool: IO[bytes]) -> None:
        """Nobody else can write to `spool`. Several extracts can share it, if all are filled first."""
        self.header, self._spool, self._start, self._count = header, spool, spool.tell(), 0
        self.first_pass = FirstPass(header.revisions)

    def add(self, sealed: Sealed) -> int:
        """Gives the revision's number."""
        for entry in sealed.entries:
            self.first_pass.note(entry.event)
        rows = [
            (
                e.event.SerializeToString(),
                e.public and e.public.SerializeToString(),
                e.digest,
                e.disclosure,
                e.open_roll,
            )
            for e in sealed.entries
        ]
        members = (sealed.public_record, sealed.view_change, sealed.own_view)
        pickle.dump((sealed.revision, sealed.head, rows, members), self._spool)
        self._count += 1
        return sealed.revision

    def revisions(self) -> Iterator[Sealed]:
        self._spool.seek(self._start)
        for _ in range(self._count):
            revision, head, rows, members = pickle.load(self._spool)
            parse = Event.FromString
            entries = [
                Entry(parse(event), digest, disclosure, open_roll=open_roll, public=public and parse(public))
                for event, public, digest, disclosure, open_roll in rows
            ]
            yield Sealed(revision, head, entries, *members)
