"""The bytes of a Connect call: its two encodings, and how large ones are read and sent."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import lru_cache
from typing import Any
from weakref import WeakValueDictionary

from connectrpc.compat import google_protobuf_json_codec
from connectrpc.compression.gzip import GzipCompression
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass
from msgspec import Struct

from turnlog_service.transport.http_connection import MOST_BODY_BYTES

_JSON = google_protobuf_json_codec()
_PIECE_BYTES = 2**18
# At once, for an account or for all strangers.
MOST_DISCARDED = 2
_discarding: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()


class Body(Struct):
    """A request that is still to be parsed."""

    data: bytes
    is_json: bool
    is_packed: bool


class _Packed(bytes):
    """Bytes that are still to be unpacked."""


class Gzip(GzipCompression):
    """The library would unpack on the event loop, so this leaves that to `ConnectMethod`."""

    def decompress(self, data: bytes | bytearray | memoryview, read_max_bytes: int | None = None) -> bytes:
        return _Packed(data)


class Codec:
    """The library would convert on the event loop and for anyone, so this leaves that to `ConnectMethod`."""

    def __init__(self, name: str) -> None:
        self._name = name

    def name(self) -> str:
        return self._name

    def decode(self, data: bytes | bytearray, message_class: type[Message]) -> Any:
        return Body(bytes(data), self._name == "json", isinstance(data, _Packed))

    def encode(self, message: Any) -> bytes:
        return bytes(message)


# An audience's watchers all get the same message.
@lru_cache(maxsize=4)
def to_json(method: MethodDescriptor, response: bytes) -> bytes:
    return _JSON.encode(GetMessageClass(method.output_type).FromString(response))


async def send_in_pieces(send: Callable[[Any], Awaitable[None]], event: Any) -> None:
    """Each piece waits for the reader. Sent whole, an answer would stay in a buffer after its call."""
    body = event.get("body", b"")
    if len(body) <= _PIECE_BYTES:
        await send(event)
        return
    for start in range(0, len(body), _PIECE_BYTES):
        more = event["more_body"] or start + _PIECE_BYTES < len(body)
        await send(event | {"body": body[start : start + _PIECE_BYTES], "more_body": more})


async def discard_body(receive: Callable[[], Awaitable[Any]], size: int | None, account_id: str) -> bool:
    """Reads a refused request's body, since many clients read no answer until they have sent all.

    It says whether it has. That is a courtesy, which neither a flood nor an endless body gets.
    """
    places = _discarding.setdefault(account_id, asyncio.Semaphore(MOST_DISCARDED))
    if places.locked() or (size or 0) > MOST_BODY_BYTES:
        return False
    async with places:
        left = MOST_BODY_BYTES
        while left > 0 and (event := await receive()).get("more_body"):
            left -= len(event["body"])
    return left > 0
