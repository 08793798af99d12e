"""The one error that callers are meant to see."""

from enum import IntEnum


class Code(IntEnum):
    """gRPC's status codes, without importing gRPC."""

    INVALID_ARGUMENT = 3
    NOT_FOUND = 5
    ALREADY_EXISTS = 6
    PERMISSION_DENIED = 7
    RESOURCE_EXHAUSTED = 8
    FAILED_PRECONDITION = 9
    ABORTED = 10
    OUT_OF_RANGE = 11
    INTERNAL = 13
    UNAVAILABLE = 14
    DATA_LOSS = 15
    UNAUTHENTICATED = 16


class Refusal(Exception):
    """A request that changes nothing. The message names the cause and the way out, and holds no secret."""

    def __init__(self, code: Code, reason: str, message: str) -> None:
        super().__init__(code, reason, message)
        self.code = code
        self.reason = reason
        self.message = message

    def __str__(self) -> str:
        return self.message


def invalid(reason: str, message: str) -> Refusal:
    """The request is wrong in any state."""
    return Refusal(Code.INVALID_ARGUMENT, reason, message)


def not_now(reason: str, message: str) -> Refusal:
    """The request is wrong in the present state."""
    return Refusal(Code.FAILED_PRECONDITION, reason, message)


def denied(reason: str, message: str) -> Refusal:
    return Refusal(Code.PERMISSION_DENIED, reason, message)


def not_found(reason: str, message: str) -> Refusal:
    return Refusal(Code.NOT_FOUND, reason, message)


def too_late(reason: str, message: str) -> Refusal:
    """The moment that the request names has passed."""
    return Refusal(Code.ABORTED, reason, message)


def over_limit(message: str) -> Refusal:
    return Refusal(Code.INVALID_ARGUMENT, "LIMIT_EXCEEDED", message)


def quoted(text: str) -> str:
    """A caller's text, short enough for a status message and free of control characters."""
    return repr(text if len(text) <= 60 else text[:60] + "…")
