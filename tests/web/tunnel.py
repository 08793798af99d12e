"""A relay on loopback that behaves as tunnels do: an answer is held back until it is whole, and WebSockets
pass."""

import socket
import socketserver
from contextlib import contextmanager, suppress
from threading import Thread

_LAST_CHUNK = b"0\r\n\r\n"


class _Relay(socketserver.BaseRequestHandler):
    def _requests(self, upstream):
        with suppress(OSError):
            while data := self.request.recv(2**16):
                if not self.server.passes_sockets:
                    data = data.replace(b"Upgrade: websocket\r\n", b"")
                upstream.sendall(data)
            upstream.shutdown(socket.SHUT_RDWR)

    def handle(self):
        held = b""
        with suppress(OSError), socket.create_connection(self.server.target) as upstream:
            self.server.open.add(self)
            Thread(target=self._requests, args=[upstream], daemon=True).start()
            while data := upstream.recv(2**16):
                held += data
                streamed = b"transfer-encoding: chunked" in held.partition(b"\r\n\r\n")[0]
                if self in self.server.silent or (
                    streamed and self.server.holds and not held.endswith(_LAST_CHUNK)
                ):
                    continue
                self.request.sendall(held)
                held = b""


class _Tunnel(socketserver.ThreadingTCPServer):
    daemon_threads, request_queue_size = True, 64

    def go_silent(self):
        """The connections that are open deliver nothing more, and nobody is told."""
        self.silent = set(self.open)


@contextmanager
def tunnel(server, *, holds=True, passes_sockets=True):
    with _Tunnel(("127.0.0.1", 0), _Relay) as relay:
        relay.target = ("127.0.0.1", int(server.url.rpartition(":")[2]))
        relay.holds, relay.passes_sockets, relay.open, relay.silent = holds, passes_sockets, set(), set()
        relay.url = f"http://127.0.0.1:{relay.server_address[1]}"
        Thread(target=relay.serve_forever, args=[0.01], daemon=True).start()
        yield relay
        relay.shutdown()
