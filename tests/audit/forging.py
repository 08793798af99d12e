"""Rewrites archives as a careful forger would, with fresh checks and, if asked, a fresh chain."""

import io

from turnlog.v1.event_pb2 import Event
from turnlog_service.audit import archive
from turnlog_service.audit.entries import Entry, whole_entry
from turnlog_service.log import chain


def read(data):
    return list(archive.read_revisions(io.BytesIO(data)))


def write(revisions, audience="game master"):
    writer = archive.Writer(archive.Header.of(audience, len(revisions), revisions[-1].head))
    return writer.first_line + b"".join(map(writer.lines, revisions))


def rehash(revisions):
    """Numbers and hashes the events afresh, as whoever runs the server could."""
    head, sequence = chain.GENESIS, 0
    for sealed in revisions:
        for index, entry in enumerate(sealed.entries):
            entry.event.sequence = sequence = sequence + 1
            entry.event.revision = sealed.revision
            # Serializing is not canonical, so an unchanged event keeps its bytes.
            if entry.event != Event.FromString(entry.stored):
                sealed.entries[index] = whole_entry(entry.salt, entry.event.SerializeToString())
        head = sealed.head = chain.link(head, sealed.revision, [entry.digest for entry in sealed.entries])
    return revisions


def recheck(lines):
    checks = archive.Checks()
    return b"".join(checks.close(archive.without_check(line)) + b"\n" for line in lines)


def find(revisions, wanted):
    """The first revision and entry whose event is wanted."""
    return next((sealed, entry) for sealed in revisions for entry in sealed.entries if wanted(entry.event))


def downgrade(sealed, entry, disclosure, event, open_roll=0):
    sealed.entries[sealed.entries.index(entry)] = Entry(event, entry.digest, disclosure, open_roll=open_roll)
