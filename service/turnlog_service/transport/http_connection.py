"""One connection to the HTTP port."""

from typing import Any

from httptools import HttpParserUpgrade, HttpRequestParser
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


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
    """Java's HttpClient and `curl --http2` offer to upgrade to HTTP/2, which a server may pass over.
    httptools takes every offer as accepted, and so would drop the request's body."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.parser = _Parser(self)

    def declines_upgrade(self) -> bool:
        return self.parser.should_upgrade() and any(
            name == b"upgrade" and value.lower() != b"websocket" for name, value in self.headers
        )

    def head_without_upgrade(self) -> bytes:
        version = self.parser.get_http_version().encode()
        start = b"%b %b HTTP/%b" % (self.parser.get_method(), self.url, version)
        headers = (b"%b: %b" % header for header in self.headers if header[0] != b"upgrade")
        return b"\r\n".join([start, *headers, b"", b""])

    def on_headers_complete(self) -> None:
        if not self.declines_upgrade():
            super().on_headers_complete()

    def on_message_complete(self) -> None:
        if not self.declines_upgrade():
            super().on_message_complete()
