"""What a faulty client may send on one connection, as raw bytes."""

import socket
from contextlib import suppress
from urllib.parse import urlsplit

from tests.transport.wire import SERVICE, message

PAGE = b"GET /table.js HTTP/1.1\r\nHost: x\r\nAccept-Encoding: gzip\r\n\r\n"
HANDSHAKE = (
    f"GET /{SERVICE.full_name}/WatchTurnOrder HTTP/1.1\r\nHost: x\r\nConnection: Upgrade\r\n"
    "Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"
    "Sec-WebSocket-Extensions: permessage-deflate\r\n\r\n"
).encode()
PING, PONG, TEXT, BINARY, MORE, FIRST, COMPRESSED = 0x89, 0x8A, 0x81, 0x82, 0x00, 0x01, 0xC1
HTTP2 = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0"


def dial(server, grpc=False):
    port = urlsplit(f"//{server.address}" if grpc else server.url).port
    return socket.create_connection(("127.0.0.1", port), timeout=8)


def frame(kind, data=b""):
    size = bytes([0x80 | len(data)]) if len(data) < 126 else b"\xfe" + len(data).to_bytes(2)
    return bytes([kind]) + size + bytes(4) + data


def http2_frame(kind, data=b"", flags=0, stream=0):
    return len(data).to_bytes(3) + bytes([kind, flags]) + stream.to_bytes(4) + data


def http2_call(path, token, stream=1):
    """The frame that begins a gRPC call. Each header is under 127 bytes."""
    headers = {":method": "POST", ":scheme": "http", ":path": path, ":authority": "x", "te": "trailers"}
    headers |= {"content-type": "application/grpc", "authorization": f"Bearer {token}"}
    block = "".join(f"\0{chr(len(name))}{name}{chr(len(value))}{value}" for name, value in headers.items())
    return http2_frame(1, block.encode(), flags=4, stream=stream)


def post(method, token, *headers, content_type="application/proto"):
    lines = [f"POST /{SERVICE.full_name}/{method} HTTP/1.1", "Host: x", f"Content-Type: {content_type}"]
    return "\r\n".join([*lines, f"Authorization: Bearer {token}", *headers, "", ""]).encode()


def shake_hands(connection, table=None):
    """Opens a WebSocket. With a table, it also begins to watch that. Gives the answer's head."""
    connection.sendall(HANDSHAKE)
    head = connection.recv(4096)
    assert head.startswith(b"HTTP/1.1 101")
    if table:
        request = message("WatchTurnOrder", encounter_id=table.id).SerializeToString()
        connection.sendall(frame(TEXT, f"Bearer {table.token}".encode()) + frame(BINARY, request))
        assert connection.recv(4096)[0] == BINARY
    return head


def until_closed(connection, *parts):
    """Sends the parts, and gives what came back. It times out if the server keeps the connection open."""
    answer = b""
    with suppress(ConnectionError):
        for part in parts:
            connection.sendall(part)
    with suppress(ConnectionError):
        while more := connection.recv(2**20):
            answer += more
    return answer
