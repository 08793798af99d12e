"""Finds, measures and shuts down the connections that gRPC has accepted in this process. Linux only.

gRPC owns their descriptors, and its threads may close one at any moment. The number then goes to another
file or socket.
"""

import os
import socket
import sys
from contextlib import suppress
from functools import lru_cache
from ipaddress import IPv6Address
from urllib.parse import unquote

# A client's host and port.
Peer = tuple[str, int]

# From linux/tcp.h: the option, and where `tcpi_bytes_received` lies in its answer.
_TCP_INFO, _RECEIVED = 11, slice(128, 136)


@lru_cache(maxsize=2**14)
def _peer(host: str, port: int) -> Peer:
    """Gives one spelling for an address that has several."""
    if ":" not in host:
        return host, port
    address = IPv6Address(host.partition("%")[0])
    return str(address.ipv4_mapped or address), port


@lru_cache(maxsize=2**14)
def peer_named(name: str) -> Peer:
    """Reads gRPC's name for a client, such as `ipv4:10.0.0.7:4711` or `ipv6:%5B::1%5D:4711`."""
    host, _, port = unquote(name).partition(":")[2].rpartition(":")
    return _peer(host.strip("[]"), int(port))


def open_descriptors() -> list[int]:
    return [int(name) for name in os.listdir("/proc/self/fd")]


def _client(connection: socket.SocketType, port: int) -> Peer | None:
    on_port = connection.family in (socket.AF_INET, socket.AF_INET6) and connection.getsockname()[1] == port
    return _peer(*connection.getpeername()[:2]) if on_port else None


def received(descriptor: int, port: int) -> tuple[Peer, int] | None:
    """Gives the client and the bytes that it has sent, or None for anything but a client of the port."""
    try:
        # This borrows the descriptor. Closing a duplicate of a file's would drop SQLite's locks on the file.
        connection = socket.SocketType(fileno=descriptor)
        try:
            if not (peer := _client(connection, port)):
                return None
            info = connection.getsockopt(socket.IPPROTO_TCP, _TCP_INFO, _RECEIVED.stop)
            return peer, int.from_bytes(info[_RECEIVED], sys.byteorder)
        finally:
            connection.detach()
    except OSError:
        return None


def shut_down(descriptor: int, port: int, peer: Peer) -> None:
    """gRPC then finds the connection broken, cancels its calls and closes it."""
    if not received(descriptor, port):
        return
    # A duplicate cannot change between the check and the shutdown. One of a file raises, and is left open.
    with suppress(OSError), socket.socket(fileno=os.dup(descriptor)) as connection:
        if _client(connection, port) == peer:
            connection.shutdown(socket.SHUT_RDWR)
