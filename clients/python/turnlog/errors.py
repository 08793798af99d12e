"""The one error that the clients raise."""

from collections.abc import Mapping
from typing import Any

import grpc


class TurnlogError(Exception):
    """A call that failed. `message` names the cause and the way out.

    `reason` is the server's word for the cause, such as "UNKNOWN_COMBATANT". It is `UNREACHABLE` when no
    answer came, and a write may then have been stored: send it again with the same `request_id` to find out.
    `metadata` has what the message is about, such as a `limit`, and its `cause` without the way out.
    """

    UNREACHABLE = "UNREACHABLE"

    def __init__(
        self,
        code: grpc.StatusCode,
        reason: str,
        message: str,
        request_id: str = "",
        metadata: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(code, reason, message, request_id, metadata)
        self.code = code
        self.reason = reason
        self.message = message
        self.request_id = request_id
        self.metadata = dict(metadata or {})

    def __str__(self) -> str:
        return self.message


NO_ANSWER = {grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED, grpc.StatusCode.DEADLINE_EXCEEDED}
GIVE_GRPC_PORT = "Give the gRPC port as HOST:PORT, such as 127.0.0.1:7420. `turnlog serve` prints it."
# How versions of gRPC say that something answered, but not in HTTP/2.
_NOT_GRPC = ("Failed parsing HTTP/2", "http1.x server")


def from_rpc(error: Any, address: str, request_id: str) -> TurnlogError:
    """Takes a failed call of either `grpc` or `grpc.aio`, which share methods but no type."""
    from google.rpc import error_details_pb2, status_pb2

    code, message, info = error.code(), error.details() or "", error_details_pb2.ErrorInfo()
    for key, value in error.trailing_metadata() or ():
        if key == "grpc-status-details-bin":
            for detail in status_pb2.Status.FromString(value).details:
                detail.Unpack(info)
    if not info.reason and code in NO_ANSWER:
        if any(sign in message for sign in _NOT_GRPC):
            cause = f"What answers at {address} does not speak gRPC. It may be turnlog's HTTP port."
            return TurnlogError(
                code, TurnlogError.UNREACHABLE, f"{cause} {GIVE_GRPC_PORT}", request_id, {"cause": cause}
            )
        message = f"No answer from turnlog at {address}: {message}"
        return TurnlogError(code, TurnlogError.UNREACHABLE, message, request_id)
    return TurnlogError(code, info.reason or code.name, message, request_id, dict(info.metadata))
