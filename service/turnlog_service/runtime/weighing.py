"""Measures the memory that a loaded stream holds: its states, and the views that are kept of them."""

import gc
import sys
from collections import deque
from functools import cache

from google.protobuf.message import Message
from msgspec import Struct

from turnlog_service.views.cache import ViewCache

# Its task, queue and locks.
_STREAM_BYTES = 12_000
# Python cannot see inside a message. These two are fitted to what a process really grows by.
_MESSAGE_BYTES, _TIMES_SERIALIZED = 1_800, 14
# Anything else, such as the store or a ruleset, is shared with other streams.
_HOLDERS = (Struct, dict, tuple, list, deque, set, frozenset, ViewCache)


@cache
def _is_holder(kind: type) -> bool:
    return issubclass(kind, _HOLDERS)


@cache
def _is_message(kind: type) -> bool:
    return issubclass(kind, Message)


def weigh(held: object) -> int:
    """The bytes of a stream that holds this. References are followed, so a new field or cache is counted
    too. It may run on any thread."""
    total, seen = _STREAM_BYTES, set[int]()
    holders = [held]
    while holders:
        for found in gc.get_referents(holders.pop()):
            if id(found) not in seen:
                seen.add(id(found))
                kind: type = type(found)
                if _is_holder(kind):
                    holders.append(found)
                    total += sys.getsizeof(found)
                elif kind is str or kind is bytes:
                    total += sys.getsizeof(found)
                elif _is_message(kind):
                    total += _MESSAGE_BYTES + _TIMES_SERIALIZED * found.ByteSize()
    return total
