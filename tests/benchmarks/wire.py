"""Bare clients for the load generator. A library's would cost more than the servers that it measures."""

import asyncio
import base64
import struct
from collections import deque


class Link(asyncio.Protocol):
    """One connection, and the messages that have come in on it."""

    def __init__(self):
        self._buffer = b""
        self._messages = deque()
        self._waiter = None
        self._future = asyncio.get_running_loop().create_future

    @classmethod
    async def to(cls, port):
        return (await asyncio.get_running_loop().create_connection(cls, "127.0.0.1", port))[1]

    def connection_made(self, transport):
        self.write, self.close = transport.write, transport.abort

    def connection_lost(self, error):
        self.deliver(ConnectionError("The server closed the connection"))

    def data_received(self, data):
        buffer, start = self._buffer + data, 0
        while end := self.parse(buffer, start):
            start = end
        self._buffer = buffer[start:]

    def deliver(self, message):
        self._messages.append(message)
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    async def receive(self):
        if not self._messages:
            self._waiter = self._future()
            await self._waiter
        message = self._messages.popleft()
        if isinstance(message, Exception):
            raise message
        return message


def _frame(kind, flags, stream, payload=b""):
    return struct.pack(">IBI", len(payload) << 8 | kind, flags, stream) + payload


class Grpc(Link):
    """HTTP/2 with one call at a time, always to the same method."""

    DATA, HEADERS, RESET, SETTINGS, PING, WINDOW = 0, 1, 3, 4, 6, 8

    def connection_made(self, transport):
        super().connection_made(transport)
        self._stream, self._headers, self._body, self._answered = -1, None, b"", False
        window = 2**31 - 1
        settings = _frame(self.SETTINGS, 0, 0, struct.pack(">HI", 4, window))
        self.write(
            b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
            + settings
            + _frame(self.WINDOW, 0, 0, (window - 65535).to_bytes(4))
        )

    def aim(self, path, token):
        pairs = {":method": "POST", ":scheme": "http", ":path": path, ":authority": "localhost"}
        pairs |= {"content-type": "application/grpc", "te": "trailers", "authorization": f"Bearer {token}"}
        self._headers = b"".join(
            b"\x40%c%s%c%s" % (len(k), k.encode(), len(v), v.encode()) for k, v in pairs.items()
        )
        # Later calls name the same headers by their places in the HPACK table, as real clients do.
        self._indexed = bytes(0x80 | 61 + index for index in range(len(pairs), 0, -1))
        return self

    def _open(self):
        self._stream += 2
        headers, self._headers, self._answered = self._headers, self._indexed, False
        return _frame(self.HEADERS, 4, self._stream, headers)

    def _data(self, message, last):
        return _frame(self.DATA, last, self._stream, b"\0" + len(message).to_bytes(4) + message)

    def call(self, message):
        self.write(self._open() + self._data(message, True))

    def send(self, message):
        self.write((self._open() if self._stream < 0 else b"") + self._data(message, False))

    def parse(self, buffer, start):
        if len(buffer) < start + 9:
            return 0
        head, flags, stream = struct.unpack_from(">IBI", buffer, start)
        kind, end = head & 255, start + 9 + (head >> 8)
        if len(buffer) < end:
            return 0
        if kind == self.DATA:
            body = self._body + buffer[start + 9 : end]
            while len(body) >= 5 and len(body) >= (size := 5 + int.from_bytes(body[1:5])):
                self._answered = True
                self.deliver(body[5:size])
                body = body[size:]
            self._body = body
        elif kind == self.HEADERS and flags & 1 and stream == self._stream and not self._answered:
            self.deliver(RuntimeError(f"The call was refused: {buffer[start + 9 : end]!r}"))
        elif kind in (self.SETTINGS, self.PING) and not flags & 1:
            self.write(_frame(kind, 1, 0, buffer[start + 9 : end] if kind == self.PING else b""))
        return end


class Connect(Link):
    """Unary Connect calls in binary over HTTP/1.1."""

    def aim(self, path, token):
        self._head = (
            f"POST {path} HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/proto\r\n"
            f"connect-protocol-version: 1\r\nauthorization: Bearer {token}\r\ncontent-length: "
        ).encode()
        return self

    def call(self, message):
        self.write(b"%s%d\r\n\r\n%s" % (self._head, len(message), message))

    def parse(self, buffer, start):
        body = buffer.find(b"\r\n\r\n", start) + 4
        if body < 4:
            return 0
        head = buffer[start:body].lower()
        if b"content-length:" in head:
            last = end = body + int(head.split(b"content-length:")[1].split(b"\r")[0])
        else:
            last = buffer.find(b"\r\n0\r\n\r\n", body)
            body, end = buffer.find(b"\r\n", body) + 2, last + 7
        if last < 0 or len(buffer) < end:
            return 0
        self.deliver(buffer[body:last] if head[9:12] == b"200" else RuntimeError(buffer[start:end]))
        return end


class ConnectStream(Connect):
    """One server-streaming Connect call, as a browser makes it."""

    _streaming = False

    def call(self, message):
        self._head = self._head.replace(b"application/proto", b"application/connect+proto")
        super().call(b"\0" + len(message).to_bytes(4) + message)

    def parse(self, buffer, start):
        if not self._streaming:
            self._streaming = b"\r\n\r\n" in buffer
            return buffer.find(b"\r\n\r\n") + 4 if self._streaming else 0
        body = buffer.find(b"\r\n", start) + 2
        if body < 2 or len(buffer) < (end := body + int(buffer[start : body - 2], 16) + 2):
            return 0
        # The server writes each message as one chunk. A flag marks the stream's end.
        self.deliver(RuntimeError(buffer[body:end]) if buffer[body] else buffer[body + 5 : end - 2])
        return end


class WebSocket(Link):
    _upgraded = False

    def ask_for(self, path):
        key = base64.b64encode(bytes(16)).decode()
        self.write(
            f"GET {path} HTTP/1.1\r\nhost: localhost\r\nupgrade: websocket\r\n"
            f"connection: upgrade\r\nsec-websocket-key: {key}\r\nsec-websocket-version: 13\r\n\r\n".encode()
        )

    def send(self, data, binary=False):
        size = bytes([128 | len(data)]) if len(data) < 126 else b"\xfe" + len(data).to_bytes(2)
        self.write((b"\x82" if binary else b"\x81") + size + bytes(4) + data)

    def opened(self):
        pass

    def parse(self, buffer, start):
        if not self._upgraded:
            if b"\r\n\r\n" not in buffer:
                return 0
            self._upgraded = True
            self.opened()
            return buffer.find(b"\r\n\r\n") + 4
        if len(buffer) < start + 2:
            return 0
        size = buffer[start + 1]
        body = start + 2 + (0 if size < 126 else 2 if size == 126 else 8)
        end = body + (size if size < 126 else int.from_bytes(buffer[start + 2 : body]))
        if len(buffer) < end:
            return 0
        self.take(buffer[start], buffer[body:end])
        return end


class SocketStream(WebSocket):
    """One streamed call of turnlog's, as the page makes it."""

    def aim(self, path, token):
        self._path, self._token = path, token
        return self

    def call(self, message):
        self._request = message
        self.ask_for(self._path)

    def opened(self):
        self.send(f"Bearer {self._token}".encode())
        self.send(self._request, binary=True)

    def take(self, kind, data):
        # A heartbeat is empty, and only a response is binary.
        if data:
            self.deliver(data if kind == 0x82 else RuntimeError(data))


class SocketIo(WebSocket):
    async def join(self, namespace):
        self.ask_for("/socket.io/?EIO=4&transport=websocket")
        await self.receive()
        self.send(f"40/{namespace},".encode())
        await self.receive()
        return self

    def take(self, kind, data):
        if data == b"2":
            self.send(b"3")
        elif b'["matchData"' not in data[:32]:
            self.deliver(data)
