"""The server of a stand-in tabletop. It serves its page and passes every message to every client in order."""

import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

STANDINS = Path(__file__).with_name("standins")


class _Handler(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def _answer(self, kind, body):
        self.send_response(200)
        self.send_header("content-type", kind)
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["content-length"])))
        with self.server.changed:
            self.server.heard.append(message)
            self.server.changed.notify_all()
        self._answer("text/plain", b"")

    def do_GET(self):
        relay = self.server
        if self.path in relay.scripts:
            self._answer("text/javascript", relay.scripts[self.path])
        elif self.path.startswith("/after/"):
            start = int(self.path.removeprefix("/after/"))
            with relay.changed:
                relay.changed.wait_for(lambda: len(relay.heard) > start or relay.closed)
            self._answer("application/json", json.dumps(relay.heard[start:]).encode())
        else:
            super().do_GET()


class Relay(ThreadingHTTPServer):
    """`heard` is all that any player's browser could have read."""

    def __init__(self, scripts=None):
        super().__init__(("127.0.0.1", 0), partial(_Handler, directory=STANDINS))
        self.scripts = scripts or {}
        self.heard = []
        self.closed = False
        self.changed = threading.Condition()
        self.url = f"http://localhost:{self.server_port}"

    def handle_error(self, request, address):
        """A page that is closed hangs up on its waiting request."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *error):
        with self.changed:
            self.closed = True
            self.changed.notify_all()
        self.shutdown()
        self.server_close()
