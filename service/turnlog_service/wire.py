"""Puts serialized messages inside others, so that a large one is not parsed only to be serialized again."""

from functools import lru_cache

from google.protobuf.wrappers_pb2 import UInt32Value

# A stock gRPC client takes 4 MiB in one message. This leaves room for an answer's few other fields.
MAX_ANSWER_BYTES = 4 * 2**20 - 1024

_LENGTH_DELIMITED = 2
# The key of a higher one takes a second byte.
_LAST_FIELD = 15


@lru_cache(maxsize=4096)
def _opening(number: int, size: int) -> bytes:
    if not 1 <= number <= _LAST_FIELD:
        raise ValueError(f"Cannot encode field {number}: its number must be from 1 to {_LAST_FIELD}.")
    if size >= 2**32:
        raise ValueError(f"Cannot encode a field of {size:,} bytes: its size must fit in 32 bits.")
    varint = UInt32Value(value=size).SerializeToString()[1:] or b"\0"
    return bytes([number << 3 | _LENGTH_DELIMITED]) + varint


def as_field(number: int, message: bytes) -> bytes:
    """A serialized message that has only this field. Raises `ValueError` if it cannot be encoded."""
    return _opening(number, len(message)) + message
