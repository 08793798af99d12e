"""The hash chain over stored events. It hashes the stored bytes, never a new serialization."""

import os
import zlib
from collections.abc import Iterable, Sequence
from hashlib import sha256

from turnlog.v1.event_pb2 import Event
from turnlog.v1.log_pb2 import StoredRevision

GENESIS = bytes(32)
SALT_BYTES = 16


def digest(salt: bytes, event: bytes) -> bytes:
    return sha256(salt + event).digest()


def link(head: bytes, revision: int, digests: Iterable[bytes]) -> bytes:
    """The head after a revision."""
    return sha256(head + revision.to_bytes(4, "big") + b"".join(digests)).digest()


def salted(body: bytes) -> list[tuple[bytes, bytes]]:
    """Each event of a stored revision: its salt and its bytes."""
    stored = StoredRevision.FromString(body)
    salts = stored.salts
    return [(salts[i * SALT_BYTES : (i + 1) * SALT_BYTES], event) for i, event in enumerate(stored.events)]


def digests_of(body: bytes) -> list[bytes]:
    return [digest(salt, event) for salt, event in salted(body)]


def seal(head: bytes, revision: int, events: Sequence[Event]) -> tuple[bytes, bytes]:
    """A new revision's body to store, and the head after it."""
    stored, digests, start = StoredRevision(), [], 0
    stored.salts = salts = os.urandom(SALT_BYTES * len(events))
    add = stored.events.append
    for event in events:
        add(encoded := event.SerializeToString())
        digests.append(digest(salts[start : (start := start + SALT_BYTES)], encoded))
    return stored.SerializeToString(), link(head, revision, digests)


def checksum(head: bytes, body: bytes) -> int:
    """Tells a row that the disk has damaged, at a fraction of the chain's cost."""
    return zlib.crc32(body, zlib.crc32(head))
