"""The hash chain over stored events. It hashes the stored bytes, never a new serialization."""

import os
import struct
import zlib
from collections.abc import Iterable, Sequence
from hashlib import sha256

from turnlog.v1.event_pb2 import Event
from turnlog.v1.log_pb2 import StoredRevision
from turnlog_service.fields import as_field

GENESIS = bytes(32)
SALT_BYTES = 16
_EVENTS, _SALTS = StoredRevision.EVENTS_FIELD_NUMBER, StoredRevision.SALTS_FIELD_NUMBER

# Asking the system for randomness gives up the interpreter, so salts are drawn many at a time.
_SALT_RUN = struct.Struct(f"{SALT_BYTES}s" * 256)
_unused_salts: list[bytes] = []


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
    body, salts, digests = [], [], []
    for event in events:
        if not _unused_salts:
            _unused_salts.extend(_SALT_RUN.unpack(os.urandom(_SALT_RUN.size)))
        encoded, salt = event.SerializeToString(), _unused_salts.pop()
        body.append(as_field(_EVENTS, encoded))
        salts.append(salt)
        digests.append(digest(salt, encoded))
    body.append(as_field(_SALTS, b"".join(salts)))
    return b"".join(body), link(head, revision, digests)


def checksum(head: bytes, body: bytes) -> int:
    """Tells a row that the disk has damaged, at a fraction of the chain's cost."""
    return zlib.crc32(body, zlib.crc32(head))
