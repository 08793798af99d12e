"""The service over Connect and gRPC-Web, which browsers and curl can speak."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

from connectrpc.code import Code
from connectrpc.errors import ConnectError
from connectrpc.method import IdempotencyLevel, MethodInfo, StreamType
from connectrpc.request import RequestContext
from connectrpc.server import ConnectASGIApplication, Endpoint
from google.protobuf.message import Message
from protobuf.wkt import Any as Packed

from turnlog_service.pool import Payer
from turnlog_service.runtime.access import ANONYMOUS, Grant
from turnlog_service.transport.admission import HUGE_REQUEST_BYTES, SMALL_REQUEST_BYTES, Admission
from turnlog_service.transport.calls import (
    SERVICE,
    Call,
    bad_message,
    counted,
    drop_frames,
    error_info,
    parsed,
    serialized,
    too_large,
)
from turnlog_service.transport.connect_bodies import (
    Body,
    Codec,
    Gzip,
    discard_body,
    send_in_pieces,
    to_json,
)
from turnlog_service.transport.json_requests import as_binary, cap_for
from turnlog_service.transport.meter import Meter
from turnlog_service.transport.metrics import CALLS
from turnlog_service.transport.time_slices import time_slices
from turnlog_service.transport.unpacking import unpacked

T = TypeVar("T")

_Context = RequestContext[Any, Any]
# Converting JSON takes microseconds for each value, so a larger message is converted in the background.
_SMALL_BYTES = 4_000
_WRONG_METHOD, _WRONG_CONTENT_TYPE = 405, 415
# The present call's admission, what reads its body, and its connection's meter.
_EXCHANGE: ContextVar[tuple[Admission, Any, Meter | None]] = ContextVar("exchange")


def _with_base64(limit: int) -> int:
    """JSON holds bytes as base64."""
    return limit * 4 // 3


def _size(context: _Context) -> int | None:
    """The request's, if its headers tell it."""
    length, encoding = map(context.request_headers.get, ("content-length", "content-encoding"))
    return int(length) if length and encoding in (None, "identity") else None


def _authorization(context: _Context) -> str:
    return context.request_headers.get("authorization") or ""


def _claim(grant: Grant) -> None:
    if grant is not ANONYMOUS and (meter := _EXCHANGE.get()[2]):
        meter.claim(grant.scope)


def _connect_error(call: Call, error: Exception) -> ConnectError:
    refusal = counted(call.method.name, error)
    info = error_info(refusal)
    detail = Packed(type_url=info.type_url, value=info.value)
    return ConnectError(Code[refusal.code.name], refusal.message, [detail])


class ConnectMethod(ConnectASGIApplication[None]):
    """One method as an ASGI application, since the library has one size limit for each application."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._most_bytes = _with_base64(call.max_request_bytes)
        streams = call.method.server_streaming
        self._content_types = [f"application/{'connect+' * streams}{codec}" for codec in ("json", "proto")]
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
            read_max_bytes=self._most_bytes,
            codecs=[Codec("proto"), Codec("json")],
            # Compressing happens on the event loop, so it must be quick.
            compressions=[Gzip(level=1)],
        )

    @property
    def path(self) -> str:
        return f"/{SERVICE.full_name}/{self._call.method.name}"

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        admission = Admission()
        _EXCHANGE.set((admission, receive, scope["state"].get("meter")))
        try:
            await super().__call__(scope, receive, partial(self._send, send))
        except asyncio.CancelledError:
            if not admission.cut_off:
                raise
        finally:
            admission.end()

    def _advice(self, status: int) -> str:
        name = self._call.method.name
        if status == _WRONG_METHOD:
            return f"{name} does not take this HTTP method. Send a POST."
        return (
            f"{name} does not take this Content-Type. Use {' or '.join(self._content_types)}, "
            "or application/grpc-web+proto for gRPC-Web."
        )

    async def _send(self, send: Any, event: Any) -> None:
        """The library refuses a wrong method or content type with no body, so this gives it one."""
        if (status := event.get("status")) not in (_WRONG_METHOD, _WRONG_CONTENT_TYPE):
            await send_in_pieces(send, event)
            return
        # The library's Accept-Post names the types of a call that does not stream, whatever the call.
        headers = [(name, value) for name, value in event["headers"] if name.lower() != b"accept-post"]
        headers += [(b"accept-post", ", ".join(self._content_types).encode())]
        await send(event | {"headers": [*headers, (b"content-type", b"application/json")]})
        body = json.dumps({"code": Code.INVALID_ARGUMENT.value, "message": self._advice(status)})
        # The library's empty body follows, and ends the answer.
        await send({"type": "http.response.body", "body": body.encode(), "more_body": True})

    def _check_size(self, size: int, grant: Grant) -> None:
        if size > (limit := _with_base64(self._call.most_bytes(grant))):
            raise too_large(self._call, limit)

    async def _grant(self, context: _Context) -> Grant:
        return await self._call.authenticate(_authorization(context))

    async def on_start(self, ctx: _Context) -> None:
        """Runs before the body is read, so that a stranger's is never parsed."""
        CALLS[self._call.method.name] += 1
        (admission, receive, _), size = _EXCHANGE.get(), _size(ctx)
        large = size is None or size > SMALL_REQUEST_BYTES
        try:
            await admission.arrive(self._call.known(_authorization(ctx)), self._call.method)
            grant = await self._grant(ctx)
            self._check_size(size or 0, grant)
            await admission.begin(grant, self._call.method)
            if large and grant is not ANONYMOUS:
                await admission.wait_to_read(huge=(size or self._call.most_bytes(grant)) > HUGE_REQUEST_BYTES)
            # Nothing limits how many streamed calls wait for their request, so those claim after it.
            if not self._call.method.server_streaming:
                _claim(grant)
        except Exception as error:
            account_id = self._call.known(_authorization(ctx)).paying_account
            if large and not await discard_body(receive, size, account_id):
                ctx.response_headers["connection"] = "close"
            raise _connect_error(self._call, error) from None

    async def on_end(self, token: None, ctx: _Context, error: Exception | None) -> None:
        """Words the library's own refusals of a request as turnlog's."""
        if not isinstance(error, ConnectError):
            return
        drop_frames(error)
        if error.code == Code.RESOURCE_EXHAUSTED and not error.details:
            raise _connect_error(self._call, too_large(self._call, self._most_bytes))
        if error.code == Code.INVALID_ARGUMENT and not error.details:
            raise _connect_error(self._call, bad_message(self._call, error.message))

    async def _converted(self, convert: Callable[[bytes], T], data: bytes, grant: Grant) -> T:
        if len(data) <= _SMALL_BYTES:
            # A flood of these, a few milliseconds each, would otherwise all run in one pass.
            await time_slices().wait(grant.scope)
            return convert(data)
        return await self._call.lane(grant).run(partial(convert, data))

    async def _request(self, body: Body, grant: Grant) -> Message:
        # The library keeps the body for as long as the call lasts.
        data, body.data = body.data, b""
        if body.is_packed:
            data = await unpacked(data, _with_base64(self._call.most_bytes(grant)), self._call.lane(grant))
        _EXCHANGE.get()[0].has_read(len(data))
        self._check_size(len(data), grant)
        if body.is_json:
            data = await self._as_binary(data, grant)
        return parsed(self._call, data)

    async def _as_binary(self, text: bytes, grant: Grant) -> bytes:
        convert = partial(as_binary, self._call.method.name)
        if len(text) <= SMALL_REQUEST_BYTES:
            return await self._converted(convert, text, grant)
        payer = Payer(grant.paying_account, (grant.scope, grant.caller.game_master))
        return await self._call.pool.run(payer, cap_for(len(text), self._most_bytes), partial(convert, text))

    async def _answer(self, body: Body, response: Message | bytes, grant: Grant) -> bytes:
        """In the request's encoding."""
        if not body.is_json:
            return serialized(response)
        return await self._converted(partial(to_json, self._call.method), serialized(response), grant)

    async def _unary(self, body: Any, context: _Context) -> Any:
        try:
            grant = await self._grant(context)
            response = await self._call.handler(await self._request(body, grant), grant)
            return await self._answer(body, response, grant)
        except Exception as error:
            raise _connect_error(self._call, error) from None

    async def _streaming(self, body: Any, context: _Context) -> AsyncIterator[Any]:
        # nginx would otherwise hold messages back until its buffer is full.
        context.response_headers["x-accel-buffering"] = "no"
        try:
            grant = await self._grant(context)
            request = await self._request(body, grant)
            _claim(grant)
            async with aclosing(self._call.handler(request, grant)) as responses:
                async for response in responses:
                    yield await self._answer(body, response, grant)
        except Exception as error:
            raise _connect_error(self._call, error) from None
