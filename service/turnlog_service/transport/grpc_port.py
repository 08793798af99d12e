"""The native gRPC port, with health and reflection."""

import asyncio
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing
from typing import Any, NoReturn

import grpc
from google.protobuf.message import Message
from google.rpc import status_pb2
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection, reflection_pb2_grpc
from grpc_status import rpc_status

from turnlog_service.runtime.access import ANONYMOUS, Grant
from turnlog_service.transport.admission import SMALL_REQUEST_BYTES, Admission
from turnlog_service.transport.calls import (
    MAX_REQUEST_BYTES,
    SERVICE,
    Call,
    bad_message,
    counted,
    drop_frames,
    error_info,
    parsed,
    serialized,
    status_message,
    too_large,
)
from turnlog_service.transport.config import Config, cannot_listen
from turnlog_service.transport.grpc_meter import Credit, GrpcMeter
from turnlog_service.transport.metrics import CALLS
from turnlog_service.transport.time_slices import time_slices
from turnlog_service.transport.unpacking import unpacked, unpacked_at_once

_Context = grpc.aio.ServicerContext[Any, Any]

_OPTIONS = (
    # Or else another gRPC server could join the port, and be sent the clients' tokens.
    ("grpc.so_reuseport", 0),
    ("grpc.max_receive_message_length", MAX_REQUEST_BYTES),
    # Or else a client could send megabytes on each call that has not been let in.
    ("grpc.http2.bdp_probe", 0),
    # Bookkeeping for each call that nothing here reads.
    ("grpc.enable_channelz", 0),
    ("grpc.keepalive_time_ms", 60_000),
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.min_ping_interval_without_data_ms", 5_000),
    # A connection that says nothing, or makes no call, is closed. A client opens another when it needs one.
    ("grpc.server_handshake_timeout_ms", 20_000),
    ("grpc.max_connection_idle_ms", 300_000),
    # Room for a node's watchers and its spare connections, of which the meter closes the oldest.
    ("grpc.max_allowed_incoming_connections", 15_000),
    # Room for all of a node's watchers, and too little for one connection to fill the queue below.
    ("grpc.max_concurrent_streams", 11_000),
    # gRPC would unpack 33 MiB for any stranger. See `_is_packed`.
    ("grpc.per_message_decompression", 0),
    ("grpc.server.max_pending_requests", 20_000),
    ("grpc.server.max_pending_requests_hard_limit", 30_000),
)


async def _abort(context: _Context, method: str, error: Exception) -> NoReturn:
    refusal = counted(method, error)
    status = rpc_status.to_status(
        status_pb2.Status(code=refusal.code, message=status_message(refusal), details=[error_info(refusal)])
    )
    await context.abort(status.code, status.details, status.trailing_metadata)


def _authorization(context: _Context) -> str:
    metadata: Any = context.invocation_metadata()
    for key, value in metadata:
        if key == "authorization":
            return str(value)
    return ""


def _is_packed(data: bytes) -> bool:
    """gRPC does not say. But no protobuf message starts as gzip does, and only a field 15 as deflate does."""
    return data.startswith((b"\x1f", b"\x78"))


async def _read(call: Call, context: _Context, grant: Grant, credit: Credit) -> bytes | None:
    """Gives the next message, or None after the last."""
    if (data := await credit.read(context.read(), call.most_bytes(grant))) is None:
        return None
    return await unpacked(data, call.most_bytes(grant), call.lane(grant)) if _is_packed(data) else data


def _parsed(call: Call, data: bytes, grant: Grant) -> Message:
    if len(data) > call.most_bytes(grant):
        raise too_large(call, call.most_bytes(grant))
    return parsed(call, data)


async def _each_parsed(call: Call, context: _Context, grant: Grant, credit: Credit) -> AsyncIterator[Message]:
    while (data := await _read(call, context, grant, credit)) is not None:
        yield _parsed(call, data, grant)


def _credit(meter: GrpcMeter, context: _Context, grant: Grant) -> Credit:
    """Begins a call's credit. What a stranger's call earns goes to no connection."""
    credit = Credit() if grant is ANONYMOUS else meter.credit(context.peer())
    credit.begin_call()
    context.add_done_callback(lambda _: credit.end_call())  # type: ignore[arg-type]
    return credit


def _method_handler(call: Call, meter: GrpcMeter) -> "grpc.RpcMethodHandler[Any, Any]":
    """Every method is served as if it took a stream. Or else gRPC would read a request before it is let
    in."""
    method = call.method

    async def let_in(context: _Context) -> tuple[Any, Grant, Credit]:
        CALLS[method.name] += 1
        time_slices().give_way()
        authorization, admission = _authorization(context), Admission()
        # The answer is sent after the handler has returned.
        context.add_done_callback(lambda _: admission.end())  # type: ignore[arg-type]
        # A call that is held back has sent its bytes already, so its credit does not wait with it.
        known = call.known(authorization)
        credit = _credit(meter, context, known)
        await admission.arrive(known, method)
        grant = await call.authenticate(authorization)
        if known is ANONYMOUS:
            credit = _credit(meter, context, grant)
        await admission.begin(grant, method)
        if method.client_streaming:
            return _each_parsed(call, context, grant, credit), grant, credit
        data: Any = b""
        if method.input_type.fields:
            # gRPC does not tell a request's size ahead, so any file is taken for a huge one.
            await admission.wait_to_read(huge=call.most_bytes(grant) == MAX_REQUEST_BYTES)
            if (data := await _read(call, context, grant, credit)) is None:
                raise bad_message(call, "the call holds no message.")
            admission.has_read(len(data))
        grant.check_valid()
        return _parsed(call, data, grant), grant, credit

    async def answer(context: _Context) -> Any:
        request, grant, credit = await let_in(context)
        async with call.incoming(grant):
            if not method.server_streaming:
                return await call.handler(request, grant)
            async with aclosing(call.handler(request, grant)) as responses:
                async for response in responses:
                    data = serialized(response)
                    credit.answered(len(data))
                    try:
                        await context.write(data)
                    except Exception:
                        # The reader has gone, so there is nobody to tell.
                        break
        return None

    async def handle(requests: AsyncIterator[bytes], context: _Context) -> Any:
        try:
            return await answer(context)
        except Exception as error:
            await _abort(context, method.name, error)
        except asyncio.CancelledError as cancelled:
            drop_frames(cancelled)
            raise

    if method.server_streaming:
        return grpc.stream_stream_rpc_method_handler(handle)
    return grpc.stream_unary_rpc_method_handler(handle, response_serializer=serialized)


class _Unpacking(grpc.GenericRpcHandler):
    """Lets health and reflection take compressed requests, which for them are all small."""

    def __init__(self, handlers: grpc.GenericRpcHandler) -> None:
        self._handlers = handlers

    def service(self, handler_call_details: grpc.HandlerCallDetails) -> Any:
        handler: Any = self._handlers.service(handler_call_details)

        def parse(data: bytes) -> Any:
            small = unpacked_at_once(data, SMALL_REQUEST_BYTES) if _is_packed(data) else data
            return handler.request_deserializer(small)

        return handler and handler._replace(request_deserializer=parse)


class _Unregistered:
    """Adds a service's handlers as generic ones only. Each registered method would slow every other call."""

    def __init__(self, server: grpc.aio.Server) -> None:
        self._server = server

    def add_generic_rpc_handlers(self, handlers: Sequence[grpc.GenericRpcHandler]) -> None:
        self._server.add_generic_rpc_handlers([_Unpacking(each) for each in handlers])

    def add_registered_method_handlers(self, service: str, handlers: object) -> None:
        pass


class GrpcPort:
    def __init__(
        self, calls: Sequence[Call], config: Config, credentials: grpc.ServerCredentials | None = None
    ) -> None:
        self._meter = GrpcMeter()
        self._metering: asyncio.Task[None] | None = None
        handlers = {call.method.name: _method_handler(call, self._meter) for call in calls}
        service = grpc.method_handlers_generic_handler(SERVICE.full_name, handlers)
        self._server = server = grpc.aio.server(handlers=[service], options=_OPTIONS)
        self._serving = False
        self._health = health.aio.HealthServicer()
        mirror = reflection.aio.ReflectionServicer(
            [SERVICE.full_name, health.SERVICE_NAME, reflection.SERVICE_NAME]
        )
        health_pb2_grpc.add_HealthServicer_to_server(self._health, _Unregistered(server))
        reflection_pb2_grpc.add_ServerReflectionServicer_to_server(mirror, _Unregistered(server))
        config.check_free(config.grpc_port, "--grpc-port")
        address = config.address(config.grpc_port)
        try:
            self.port = (
                server.add_secure_port(address, credentials)
                if credentials
                else server.add_insecure_port(address)
            )
        except RuntimeError:
            raise cannot_listen(address, "--grpc-port") from None

    async def report_health(self, serving: bool) -> None:
        if serving == self._serving:
            return
        self._serving = serving
        status = (
            health_pb2.HealthCheckResponse.SERVING if serving else health_pb2.HealthCheckResponse.NOT_SERVING
        )
        for service in ("", SERVICE.full_name):
            await self._health.set(service, status)

    async def start(self) -> None:
        await self.report_health(True)
        await self._server.start()
        if sys.platform == "linux":
            self._metering = asyncio.create_task(self._meter.watch(self.port))

    async def stop(self) -> None:
        if self._metering:
            self._metering.cancel()
        await self._health.enter_graceful_shutdown()
        await self._server.stop(grace=1)
