"""Sends a request over gRPC or Connect, and gives its status. It can leave the answer unread."""

import asyncio
import re
from contextlib import suppress

from google.protobuf import json_format
from grpc import StatusCode
from grpc.aio import AioRpcError

from tests.faults.cluster import bearer
from tests.faults.table import PATIENCE
from tests.transport.wire import SERVICE
from turnlog.v1.encounter_pb2 import SubmitStreamResponse

PROTOCOLS = ("grpc", "connect", "connect-json")
TOO_LARGE = "an answer of over 4 MiB"
_CONNECT_ERROR = re.compile(rb'\{(?:"error": ?\{)?"code": ?"([a-z_]+)"')
# A watch never ends, so a stream is left once it has been quiet for so long.
_QUIET_SECONDS = 0.3
# A simulation may rightly take minutes, so it is left after so long.
_SIMULATION_SECONDS = 3


def encoded(request, protocol):
    if protocol == "connect-json":
        try:
            return json_format.MessageToJson(request, indent=None, ensure_ascii=False).encode()
        except (ValueError, json_format.Error):
            # JSON has no form for a number that is not finite.
            return b"{"
    return request.SerializeToString()


async def status_of(call):
    try:
        await call
    except AioRpcError as error:
        return error.code().name
    return "OK"


async def _drain(read, method):
    """Reads until `read` gives nothing. Gives the last two pieces."""
    pieces, watch = [await read()], method.name.startswith("Watch")
    with suppress(TimeoutError):
        async with asyncio.timeout(_SIMULATION_SECONDS if method.name == "Simulate" else None):
            while pieces[-1]:
                async with asyncio.timeout(_QUIET_SECONDS if watch else PATIENCE):
                    pieces = [*pieces[-2:], await read()]
    return pieces


async def over_grpc(connection, method, token, data, stall):
    """`stall` is awaited before anything is read."""
    # On the wire, a stream of one request is the same as a single request.
    kind = connection.unary_stream if method.server_streaming else connection.unary_unary
    call = kind(f"/{SERVICE.full_name}/{method.name}")(data, metadata=bearer(token), timeout=PATIENCE)
    try:
        await stall()
        pieces = await (_drain(call.read, method) if method.server_streaming else call)
        if method.name == "SubmitStream" and pieces[0]:
            # It gives a refusal as an answer.
            code = SubmitStreamResponse.FromString(pieces[0]).refused.code
            return next(status.name for status in StatusCode if status.value[0] == code)
    except AioRpcError as error:
        too_large = "CLIENT: Received message larger" in error.details()
        return TOO_LARGE if too_large else error.code().name
    finally:
        call.cancel()
    return "OK"


async def over_connect(address, method, token, data, stall, as_json, compressed):
    encoding, streams = "json" if as_json else "proto", method.server_streaming
    headers = {
        "Host": "127.0.0.1",
        "Connection": "close",
        "Authorization": f"Bearer {token}",
        "Content-Type": f"application/{'connect+' * streams}{encoding}",
    }
    if streams:
        data = len(data).to_bytes(5) + data
    elif compressed:
        data = compressed
        headers |= {"Content-Encoding": "gzip", "Accept-Encoding": "gzip"}
    lines = [f"{name}: {value}" for name, value in (headers | {"Content-Length": len(data)}).items()]
    reader, writer = await asyncio.open_connection(*address.split(":"))
    try:
        writer.write(
            "\r\n".join([f"POST /{SERVICE.full_name}/{method.name} HTTP/1.1", *lines, "", ""]).encode()
        )
        for start in range(0, len(data), 2**18):
            writer.write(memoryview(data)[start : start + 2**18])
            await writer.drain()
        await stall()
        async with asyncio.timeout(PATIENCE):
            status = (await reader.readuntil(b"\r\n\r\n")).split()[1]
        tail = b"".join(await _drain(lambda: reader.read(2**18), method))
    except (OSError, asyncio.IncompleteReadError) as error:
        # A server that refuses a request before it has read it closes the connection.
        return "DEADLINE_EXCEEDED" if isinstance(error, TimeoutError) else "closed"
    finally:
        writer.transport.abort()
    if error := _CONNECT_ERROR.search(tail[-8192:]):
        return error[1].decode().upper()
    return "OK" if status == b"200" else "INTERNAL" if status == b"500" else f"HTTP {status.decode()}"
