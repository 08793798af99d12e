"""Lets several gRPC listeners share a port that no other server has."""

import errno
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from turnlog_service.transport.config import Config, cannot_listen

# A grpc.aio server takes in one call at a time, and waits for another thread after each. Several on one port
# take in calls side by side. Only Linux spreads connections over them.
LISTENERS = 32 if sys.platform == "linux" else 1
# gRPC listens on these too, whatever the hosts file says.
_ALSO = {"localhost": {"::1"}, "0.0.0.0": {"::"}}


def _addresses(host: str) -> set[str]:
    """gRPC listens on every address of a name."""
    found = set(_ALSO.get(host.lower(), ()))
    with suppress(OSError):
        found.update(str(info[4][0]) for info in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM))
    return found


@contextmanager
def claimed(config: Config) -> Iterator[int]:
    """Takes the port unshared, which fails if anything has it, and only then lets our listeners join."""
    if LISTENERS == 1:
        yield config.grpc_port
        return
    with ExitStack() as stack:
        claims = [stack.enter_context(config.listen(config.grpc_port, "--grpc-port"))]
        first, port = claims[0].getsockname()[:2]
        for host in _addresses(config.host) - {first}:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            try:
                claims.append(stack.enter_context(socket.create_server((host, port), family=family)))
            except OSError as error:
                # gRPC too passes over an address that this machine lacks.
                if error.errno == errno.EADDRINUSE:
                    raise cannot_listen(config.address(port), "--grpc-port") from None
        for claim in claims:
            claim.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        yield port
