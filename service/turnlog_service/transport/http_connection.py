"""One connection to the HTTP port."""

from functools import partial
from typing import Any

from httptools import HttpParserUpgrade, HttpRequestParser
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

from turnlog_service.transport.meter import FRAME_BYTES, Meter, Spare
from turnlog_service.transport.time_slices import time_slices

# More than any call takes, so that a client who reads only after sending still learns why it was refused.
MOST_BODY_BYTES = 64 * 2**20
# A body's byte also pays for a part of the chunk that it comes in.
_BODY_BYTE_WORTH = 1.25


async def in_time_slice(payer: str, application: Any, scope: Any, receive: Any, send: Any) -> None:
    await time_slices().wait(payer)
    await application(scope, receive, send)


class _Parser(HttpRequestParser):
    """After a declined upgrade, a new parser reads the request's head without the offer, and then the
    rest."""

    def __init__(self, connection: "HttpConnection") -> None:
        super().__init__(connection)
        # As uvicorn sets its own: a request is answered although more follows its `Connection: close`.
        self.set_dangerous_leniencies(lenient_data_after_close=True)
        self._connection = connection

    def feed_data(self, data: Any) -> None:
        connection = self._connection
        while True:
            try:
                return HttpRequestParser.feed_data(connection.parser, data)
            except HttpParserUpgrade as upgrade:
                if not connection.declines_upgrade():
                    raise
                head, data = connection.head_without_upgrade(), memoryview(data)[upgrade.args[0] :]
                connection.parser = _Parser(connection)
                connection.parser.feed_data(head)


class HttpConnection(HttpToolsProtocol):
    """Tells its meter what the bytes were for, and declines upgrades to anything but a WebSocket.

    Java's HttpClient and `curl --http2` offer to upgrade to HTTP/2, which a server may pass over.
    httptools takes every offer as accepted, and so would drop the request's body.
    """

    def __init__(self, meter: Meter, **keywords: Any) -> None:
        # uvicorn passes this state on to each request, and to a WebSocket.
        keywords["app_state"] = {"meter": meter}
        super().__init__(**keywords)
        self.parser = _Parser(self)
        self._meter = meter
        self._answering: RequestResponseCycle | None = None
        self._body_bytes = 0

    def declines_upgrade(self) -> bool:
        return self.parser.should_upgrade() and any(
            name == b"upgrade" and value.lower() != b"websocket" for name, value in self.headers
        )

    def head_without_upgrade(self) -> bytes:
        version = self.parser.get_http_version().encode()
        start = b"%b %b HTTP/%b" % (self.parser.get_method(), self.url, version)
        headers = (b"%b: %b" % header for header in self.headers if header[0] != b"upgrade")
        return b"\r\n".join([start, *headers, b"", b""])

    def on_header(self, name: bytes, value: bytes) -> None:
        self._meter.charge(FRAME_BYTES)
        super().on_header(name, value)

    def on_headers_complete(self) -> None:
        if not self.declines_upgrade():
            self._body_bytes = 0
            super().on_headers_complete()

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        self._answering = cycle
        # A pipelined request starts when the one before it ends, and not in the slice in which it was read.
        super()._start_asgi_task(cycle, partial(in_time_slice, "pipelined", app) if self.pipeline else app)

    def handle_websocket_upgrade(self) -> None:
        if self._answering:
            self.transport.abort()
        else:
            super().handle_websocket_upgrade()

    def connection_lost(self, exc: Exception | None) -> None:
        # uvicorn tells only the latest request, so a watch with another request behind it would go on.
        self.cycle = self._answering or self.cycle
        self.pipeline.clear()
        super().connection_lost(exc)

    def on_body(self, body: bytes) -> None:
        self._body_bytes += len(body)
        if self._body_bytes <= MOST_BODY_BYTES and not self.pipeline:
            self._meter.charge(-len(body) * _BODY_BYTE_WORTH)
        super().on_body(body)

    def on_response_complete(self) -> None:
        self._answering = None
        self._meter.release()
        if not self.pipeline:
            self._meter.refill()
        super().on_response_complete()

    def on_message_complete(self) -> None:
        if not self.declines_upgrade():
            super().on_message_complete()


def metered(spare: Spare, **keywords: Any) -> Meter:
    """Makes the protocol for each connection."""
    return Meter(spare, partial(HttpConnection, **keywords))
