"""The server of a stand-in tabletop. It serves its page and passes every message to every client in order."""

import json
import mimetypes
import threading
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from websockets import ConnectionClosed, Headers, Response
from websockets.sync.server import serve

STANDINS = Path(__file__).with_name("standins")


class Relay:
    """`heard` is all that any player's browser could have read."""

    def __init__(self, scripts=None):
        self.heard = []
        self._files = {f"/{file.name}": file.read_bytes() for file in STANDINS.iterdir()} | (scripts or {})
        self._clients, self._lock = set(), threading.Lock()
        self._server = serve(self._relay, "127.0.0.1", 0, process_request=self._file, compression=None)
        self.url = f"http://localhost:{self._server.socket.getsockname()[1]}"

    def _file(self, connection, request):
        path = urlsplit(request.path).path
        if path == "/":
            return None
        if path not in self._files:
            return connection.respond(404, "")
        headers = Headers({"content-type": mimetypes.guess_type(path)[0], "connection": "close"})
        return Response(200, "OK", headers, self._files[path])

    def _relay(self, client):
        with suppress(ConnectionClosed):
            with self._lock:
                client.send(json.dumps(self.heard))
                self._clients.add(client)
            for text in client:
                with self._lock:
                    self.heard.append(json.loads(text))
                    for other in self._clients:
                        with suppress(ConnectionClosed):
                            other.send(f"[{text}]")

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
