"""Floods of small frames, written straight to a socket of the server under test."""

import asyncio
from contextlib import suppress

from tests.transport.wire import SERVICE

TRANSPORTS = ("websocket", "http", "grpc")
_WATCH = f"/{SERVICE.full_name}/WatchTurnOrder"
_PIECE_BYTES = 2**16
WEBSOCKET_HANDSHAKE = (
    f"GET {_WATCH} HTTP/1.1\r\nHost: 127.0.0.1\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
).encode()


def _websocket_frame(opcode, payload=b"", last=True):
    """The payload is under 126 bytes, and its mask is zero."""
    return bytes([0x80 | opcode if last else opcode, 0x80 | len(payload)]) + bytes(4) + payload


EMPTY_PONG = _websocket_frame(10)


def _websocket_floods(token, request):
    call = _websocket_frame(1, f"Bearer {token}".encode()) + _websocket_frame(2, request)
    return {
        "pongs": (b"", EMPTY_PONG),
        "pongs during a watch": (call, EMPTY_PONG),
        "pings during a watch": (call, _websocket_frame(9)),
        "messages during a watch": (call, _websocket_frame(2)),
        "empty fragments": (_websocket_frame(1, last=False), _websocket_frame(0, last=False)),
        "fragments of a byte": (_websocket_frame(1, last=False), _websocket_frame(0, b"x", last=False)),
    }


def _http_floods(token, request):
    head = (
        f"POST /{SERVICE.full_name}/GetEncounter HTTP/1.1\r\nHost: 127.0.0.1\r\n"
        f"Authorization: Bearer {token}\r\nContent-Type: application/proto\r\n"
    ).encode()
    chunked = head + b"Transfer-Encoding: chunked\r\n\r\n"
    return {
        "empty lines": (b"", b"\r\n"),
        "headers": (head, b"a: b\r\n"),
        "chunks of a byte": (chunked, b"1\r\nx\r\n"),
        "trailers": (chunked + b"0\r\n", b"a: b\r\n"),
        "pipelined requests": (b"", head + b"Content-Length: %d\r\n\r\n%b" % (len(request), request)),
    }


def _http2_frame(kind, payload=b"", stream=0, flags=0):
    return len(payload).to_bytes(3) + bytes([kind, flags]) + stream.to_bytes(4) + payload


def _grpc_floods(token, request):
    headers = {
        ":method": "POST",
        ":scheme": "http",
        ":path": _WATCH,
        ":authority": "127.0.0.1",
        "te": "trailers",
        "content-type": "application/grpc",
        "authorization": f"Bearer {token}",
    }
    block = "".join(f"\0{chr(len(name))}{name}{chr(len(value))}{value}" for name, value in headers.items())

    def call(stream):
        return _http2_frame(1, block.encode(), stream, flags=4)

    preface = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + _http2_frame(4) + _http2_frame(4, flags=1)
    message = len(request).to_bytes(5) + request
    cancelled = b"".join(
        call(stream) + _http2_frame(0, message, stream, flags=1) + _http2_frame(3, (8).to_bytes(4), stream)
        for stream in range(1, 10_000, 2)
    )
    return {
        "pings": (preface, _http2_frame(6, bytes(8))),
        "settings": (preface, _http2_frame(4)),
        "window updates": (preface, _http2_frame(8, (1).to_bytes(4))),
        "frames of no known kind": (preface, _http2_frame(99)),
        "empty data frames": (preface + call(1), _http2_frame(0, stream=1)),
        "empty continuations": (preface + _http2_frame(1, stream=1), _http2_frame(9, stream=1)),
        "calls that are cancelled at once": (preface + cancelled, _http2_frame(99)),
    }


def floods(transport, token, request):
    """By name: what to send first, and the frame to repeat. `request` names an encounter."""
    make = {"websocket": _websocket_floods, "http": _http_floods, "grpc": _grpc_floods}[transport]
    return make(token, request)


async def _discard(reader):
    with suppress(OSError):
        while await reader.read(_PIECE_BYTES):
            pass


async def _write(writer, opening, frame, size):
    piece = frame * (_PIECE_BYTES // len(frame))
    with suppress(OSError):
        writer.write(opening)
        for _ in range(0, size, len(piece)):
            await writer.drain()
            if writer.is_closing():
                return
            writer.write(piece)


async def flood(node, transport, opening, frame, size, seconds):
    """Sends `size` bytes of frames. Says whether the server closed the connection within `seconds`."""
    port = node.port if transport == "grpc" else int(node.http_address.rpartition(":")[2])
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    try:
        if transport == "websocket":
            writer.write(WEBSOCKET_HANDSHAKE)
            answer = await reader.readuntil(b"\r\n\r\n")
            assert answer.startswith(b"HTTP/1.1 101"), answer
        async with asyncio.timeout(seconds):
            await asyncio.gather(_write(writer, opening, frame, size), _discard(reader))
    except TimeoutError:
        return False
    finally:
        writer.transport.abort()
    return True
