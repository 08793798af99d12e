"""The service over Connect and gRPC-Web, which browsers and curl can speak."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from contextvars import ContextVar
from typing import Any

from connectrpc.code import Code
from connectrpc.compat import google_protobuf_json_codec
from connectrpc.errors import ConnectError
from connectrpc.method import IdempotencyLevel, MethodInfo, StreamType
from connectrpc.request import RequestContext
from connectrpc.server import ConnectASGIApplication, Endpoint
from google.protobuf.message import Message
from protobuf.wkt import Any as Packed

from turnlog_service.runtime.access import Grant
from turnlog_service.transport.calls import SERVICE, Call, as_refusal, error_info, serialized
from turnlog_service.transport.metrics import CALLS

_Context = RequestContext[Any, Any]
_STRICT_JSON = google_protobuf_json_codec(ignore_unknown_fields=False)
# Reading JSON takes microseconds for each value, during which every table waits.
_GAME_MASTER_COMMAS, _GUEST_COMMAS = 100_000, 10_000
_max_commas = ContextVar("max_commas", default=_GUEST_COMMAS)


class _Binary:
    def name(self) -> str:
        return "proto"

    def encode(self, message: Message | bytes) -> bytes:
        return serialized(message)

    def decode(self, data: bytes | bytearray, message_class: type[Message]) -> Message:
        return message_class.FromString(bytes(data))


class _Json:
    def __init__(self, response_type: type[Message]) -> None:
        self._parse = response_type.FromString

    def name(self) -> str:
        return "json"

    def decode(self, data: bytes | bytearray, message_class: type[Message]) -> Any:
        if data.count(b",") > (limit := _max_commas.get()):
            raise ValueError(f"A JSON request may hold at most {limit:,} commas. Send less, or binary.")
        return _STRICT_JSON.decode(data, message_class)

    def encode(self, message: Message | bytes) -> bytes:
        return _STRICT_JSON.encode(self._parse(message) if isinstance(message, bytes) else message)


def _connect_error(call: Call, error: Exception) -> ConnectError:
    refusal = as_refusal(call.method.name, error)
    info = error_info(refusal)
    detail = Packed(type_url=info.type_url, value=info.value)
    return ConnectError(Code[refusal.code.name], refusal.message, [detail])


class ConnectMethod(ConnectASGIApplication[None]):
    """One method as an ASGI application, since the library has one size limit for each application."""

    def __init__(self, call: Call) -> None:
        self._call = call
        streams = call.method.server_streaming
        method = MethodInfo(
            name=call.method.name,
            service_name=SERVICE.full_name,
            input=call.request_type,
            output=call.response_type,
            idempotency_level=IdempotencyLevel.UNKNOWN,
            stream_type=StreamType.SERVER_STREAM if streams else StreamType.UNARY,
        )
        endpoint: Any = (
            Endpoint.server_stream(method, self._streaming)
            if streams
            else Endpoint.unary(method, self._unary)
        )
        super().__init__(
            service=None,
            endpoints=lambda _: {self.path: endpoint},
            interceptors=[self],
            # JSON holds bytes as base64.
            read_max_bytes=call.max_request_bytes * 4 // 3,
            codecs=[_Binary(), _Json(call.response_type)],
        )

    @property
    def path(self) -> str:
        return f"/{SERVICE.full_name}/{self._call.method.name}"

    async def _grant(self, context: _Context) -> Grant:
        return await self._call.authenticate(context.request_headers.get("authorization") or "")

    async def on_start(self, ctx: _Context) -> None:
        """Runs before the body is read, so that a stranger's is never parsed."""
        CALLS[self._call.method.name] += 1
        try:
            game_master = (await self._grant(ctx)).caller.game_master
            _max_commas.set(_GAME_MASTER_COMMAS if game_master else _GUEST_COMMAS)
        except Exception as error:
            raise _connect_error(self._call, error) from None

    async def on_end(self, token: None, ctx: _Context, error: Exception | None) -> None:
        pass

    async def _unary(self, request: Any, context: _Context) -> Any:
        try:
            return await self._call.handler(request, await self._grant(context))
        except Exception as error:
            raise _connect_error(self._call, error) from None

    async def _streaming(self, request: Any, context: _Context) -> AsyncIterator[Any]:
        # nginx would otherwise hold messages back until its buffer is full.
        context.response_headers["x-accel-buffering"] = "no"
        try:
            async with aclosing(self._call.handler(request, await self._grant(context))) as responses:
                async for response in responses:
                    yield response
        except Exception as error:
            raise _connect_error(self._call, error) from None
