"""The service's methods, each matched to its handler by name, and the errors that leave them."""

import logging
import re
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Any

from google.protobuf import any_pb2, message_factory
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message
from google.rpc import error_details_pb2
from msgspec import Struct

from turnlog.v1 import service_pb2
from turnlog_service.refusal import Code, Refusal
from turnlog_service.runtime.access import ANONYMOUS, Grant
from turnlog_service.runtime.audit import AuditCalls
from turnlog_service.runtime.encounters import EncounterCalls
from turnlog_service.runtime.node import Node
from turnlog_service.runtime.participants import ParticipantCalls
from turnlog_service.runtime.rosters import RosterCalls
from turnlog_service.runtime.watches import WatchCalls
from turnlog_service.transport.metrics import REFUSALS

_log = logging.getLogger(__name__)

SERVICE = service_pb2.DESCRIPTOR.services_by_name["EncounterService"]
# A roster file of 32 MiB has to fit.
MAX_REQUEST_BYTES = 33 * 2**20
_REQUEST_BYTES = {"ReadRoster": MAX_REQUEST_BYTES, "ImportEncounter": MAX_REQUEST_BYTES, "ListSystems": 2**12}
_USUAL_REQUEST_BYTES = 6 * 2**20
_NEEDS_NO_TOKEN = {"ListSystems"}
_HANDLER_TYPES = (
    AuditCalls,
    RosterCalls,
    EncounterCalls,
    ParticipantCalls,
    WatchCalls,
)


class Call(Struct, frozen=True):
    method: MethodDescriptor
    request_type: type[Message]
    response_type: type[Message]
    # Takes the request, or an iterator of them, and a `Grant`. Gives the response, or an iterator of them.
    # A response may come serialized already.
    handler: Callable[[Any, Grant], Any]
    authenticate: Callable[[str], Awaitable[Grant]]
    max_request_bytes: int
    # Holds a call that takes a stream, and ends it with its token or the server.
    incoming: Callable[[Grant], AbstractAsyncContextManager[object]] = nullcontext


async def _anyone(authorization: str) -> Grant:
    return ANONYMOUS


def calls(node: Node) -> list[Call]:
    handlers = [handler_type(node) for handler_type in _HANDLER_TYPES]
    found = []
    for method in SERVICE.methods:
        name = re.sub(r"\B(?=[A-Z])", "_", method.name).lower()
        (handler,) = (getattr(group, name) for group in handlers if hasattr(group, name))
        found.append(
            Call(
                method,
                message_factory.GetMessageClass(method.input_type),
                message_factory.GetMessageClass(method.output_type),
                handler,
                _anyone if method.name in _NEEDS_NO_TOKEN else node.access.authenticate,
                _REQUEST_BYTES.get(method.name, _USUAL_REQUEST_BYTES),
                node.incoming if method.client_streaming else nullcontext,
            )
        )
    return found


def as_refusal(method: str, error: Exception) -> Refusal:
    """Counts a call's error. An unexpected one's text could hold a secret, so the caller does not get it."""
    if not isinstance(error, Refusal):
        _log.error("A call failed", exc_info=error, extra={"fields": {"method": method}})
        error = Refusal(Code.INTERNAL, "INTERNAL", "The server failed. Its log says where; please report it.")
    REFUSALS[method, error.code.name] += 1
    return error


def serialized(response: Message | bytes) -> bytes:
    return response if isinstance(response, bytes) else response.SerializeToString()


def error_info(refusal: Refusal) -> any_pb2.Any:
    packed = any_pb2.Any()
    packed.Pack(error_details_pb2.ErrorInfo(reason=refusal.reason, domain="turnlog"))
    return packed
