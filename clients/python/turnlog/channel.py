"""What both clients know about their server: how to reach it, and when to try again."""

import random
import re
import time
from collections.abc import Callable
from typing import Any

import grpc

from turnlog.errors import GIVE_GRPC_PORT, NO_ANSWER, TurnlogError, from_rpc
from turnlog.methods import Methods
from turnlog.plans import Step
from turnlog.v1 import service_pb2
from turnlog.v1.service_pb2_grpc import EncounterServiceStub

DEFAULT_ADDRESS = "127.0.0.1:7420"

_METHODS = service_pb2.DESCRIPTOR.services_by_name["EncounterService"].methods_by_name
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 2.0
# A scheme that is not one of gRPC's own, or a path after the port.
_URL = re.compile(r"\s*(?!(dns|unix|unix-abstract|ipv4|ipv6|vsock|xds):)(\w[\w+.-]*://|[^/]+:\d+/)", re.I)
_OPTIONS = (
    # A view of a thousand combatants with their effects is far beyond the default of 4 MiB.
    ("grpc.max_receive_message_length", -1),
    # Pings find a connection that died without a word, so that its watches resume.
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
    # By default a channel waits up to two minutes before it tries a restarted server again.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", int(_LONGEST_PAUSE * 1000)),
    ("grpc.use_local_subchannel_pool", 1),
)


def is_loopback(address: str) -> bool:
    return address.rpartition(":")[0].lower() in ("127.0.0.1", "localhost", "[::1]")


class Channel(Methods):
    # `grpc` or `grpc.aio`.
    _grpc: Any

    def __init__(
        self,
        address: str = DEFAULT_ADDRESS,
        token: str = "",
        *,
        tls: bool | bytes = False,
        timeout: float = 60,
        retry_for: float = 30,
        on_retry: Callable[[TurnlogError], object] | None = None,
    ) -> None:
        """Connects at the first call.

        `tls` is True to trust the usual authorities, or the PEM certificates to trust. `timeout` is the
        seconds that one attempt may take; streams and calls that copy a log have none. A call without
        an answer is sent again for `retry_for` seconds, and a watch for ever. `on_retry` hears of each
        failure that will be retried.
        """
        if _URL.match(address):
            # It is not quoted, since a link may hold a token.
            message = f"The address is a URL. {GIVE_GRPC_PORT}"
            raise TurnlogError(grpc.StatusCode.INVALID_ARGUMENT, "BAD_ADDRESS", message)
        token = token.strip()
        if not (token.isascii() and token.isprintable()):
            message = "The token holds characters that no token has. Copy it again."
            raise TurnlogError(grpc.StatusCode.UNAUTHENTICATED, "BAD_TOKEN", message)
        self.address = address
        self._metadata = (("authorization", f"Bearer {token}"),) if token else ()
        self._timeout, self.retry_for, self.on_retry = timeout, retry_for, on_retry
        self._closed = False
        # A proxy's loopback is another machine's.
        options = (*_OPTIONS, ("grpc.enable_http_proxy", int(not is_loopback(address))))
        if tls is False:
            self._channel = self._grpc.insecure_channel(address, options)
        else:
            credentials = grpc.ssl_channel_credentials(None if tls is True else tls)
            self._channel = self._grpc.secure_channel(address, credentials, options)
        self._stub = EncounterServiceStub(self._channel)

    def _streams(self, step: Step[Any]) -> bool:
        return bool(_METHODS[step.rpc].server_streaming)

    def _send(self, step: Step[Any]) -> Any:
        if self._closed:
            raise TurnlogError(grpc.StatusCode.CANCELLED, "CLOSED", "The client is closed. Make a new one.")
        return getattr(self._stub, step.rpc)(
            step.upload() if step.upload else step.request,
            metadata=self._metadata,
            timeout=None if step.slow or self._streams(step) else self._timeout,
        )

    def _pause(self, step: Step[Any], failure: grpc.RpcError, failures: list[float]) -> float:
        """The seconds to wait before the next attempt, or the error if there is to be none.

        `failures` holds when the first few attempts since the last answer failed, and when the latest did.
        """
        error = from_rpc(failure, self.address, getattr(step.request, "request_id", ""))
        failures[8:] = [time.monotonic()]
        passing = error.code in NO_ANSWER or error.reason == "RATE_LIMITED"
        # After a broken connection the server may still count this client's old streams.
        passing |= error.reason == "TOO_MANY_WATCHERS" and len(failures) > 1
        patient = step.endless or failures[-1] - failures[0] < self.retry_for
        if not (passing and patient and step.repeatable):
            raise error from None
        if self.on_retry:
            self.on_retry(error)
        # Jitter keeps a restarted server from meeting all its watchers at once.
        return random.uniform(0.5, 1) * min(_LONGEST_PAUSE, _FIRST_PAUSE * 2.0 ** len(failures))
