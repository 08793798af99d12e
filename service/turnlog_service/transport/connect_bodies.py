"""The bytes of a Connect call: its two encodings, and how large ones are read and sent."""

from collections.abc import Awaitable, Callable
from functools import lru_cache
from typing import Any

from connectrpc.compat import google_protobuf_json_codec
from connectrpc.compression.gzip import GzipCompression
from google.protobuf import json_format
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass
from msgspec import Struct

from turnlog_service.refusal import over_limit
from turnlog_service.runtime.access import Grant
from turnlog_service.transport.calls import Call, bad_message
from turnlog_service.transport.http_connection import MOST_BODY_BYTES

_STRICT_JSON = google_protobuf_json_codec(ignore_unknown_fields=False)
_GAME_MASTER_COMMAS, _GUEST_COMMAS = 100_000, 10_000
_PIECE_BYTES = 2**18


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


def from_json(call: Call, grant: Grant, text: bytes) -> Message:
    limit = _GAME_MASTER_COMMAS if grant.caller.game_master else _GUEST_COMMAS
    if text.count(b",") > limit:
        raise over_limit(
            f"A JSON request may hold at most {limit:,} commas.", "Send less, or binary.", limit=limit
        )
    try:
        parsed: Message = _STRICT_JSON.decode(text, call.request_type)
    except (ValueError, RecursionError, json_format.Error) as error:
        raise bad_message(call, str(error)) from None
    return parsed


# An audience's watchers all get the same message.
@lru_cache(maxsize=4)
def to_json(method: MethodDescriptor, response: bytes) -> bytes:
    return _STRICT_JSON.encode(GetMessageClass(method.output_type).FromString(response))


async def send_in_pieces(send: Callable[[Any], Awaitable[None]], event: Any) -> None:
    """Each piece waits for the reader. Sent whole, an answer would stay in a buffer after its call."""
    body = event.get("body", b"")
    if len(body) <= _PIECE_BYTES:
        await send(event)
        return
    for start in range(0, len(body), _PIECE_BYTES):
        more = event["more_body"] or start + _PIECE_BYTES < len(body)
        await send(event | {"body": body[start : start + _PIECE_BYTES], "more_body": more})


async def discard_body(receive: Callable[[], Awaitable[Any]], size: int | None) -> None:
    """Many clients read no answer until they have sent all. One that would be closed first is not awaited."""
    left = MOST_BODY_BYTES if (size or 0) <= MOST_BODY_BYTES else 0
    while left > 0 and (event := await receive()).get("more_body"):
        left -= len(event["body"])
