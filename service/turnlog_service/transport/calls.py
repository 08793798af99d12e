"""The service's methods, each matched to its handler by name, and the errors that leave them."""

import logging
import re
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Any

from google.protobuf import any_pb2, message_factory
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import DecodeError, Message
from google.rpc import error_details_pb2
from msgspec import Struct, field

from turnlog.v1 import service_pb2
from turnlog_service.pool import Pool
from turnlog_service.refusal import Refusal, as_refusal, invalid, over_limit
from turnlog_service.runtime.access import ANONYMOUS, Grant
from turnlog_service.runtime.background import Lane
from turnlog_service.runtime.calls.accounts import AccountCalls
from turnlog_service.runtime.calls.campaigns import CampaignCalls
from turnlog_service.runtime.calls.copies import CopyCalls
from turnlog_service.runtime.calls.encounters import EncounterCalls
from turnlog_service.runtime.calls.events import EventCalls
from turnlog_service.runtime.calls.exports import ExportCalls
from turnlog_service.runtime.calls.imports import ImportCalls
from turnlog_service.runtime.calls.joining import JoiningCalls
from turnlog_service.runtime.calls.odds import OddsCalls
from turnlog_service.runtime.calls.participants import ParticipantCalls
from turnlog_service.runtime.calls.rosters import RosterCalls
from turnlog_service.runtime.calls.sign_in import SignInCalls
from turnlog_service.runtime.calls.storage import StorageCalls
from turnlog_service.runtime.calls.watches import WatchCalls
from turnlog_service.runtime.node import Node
from turnlog_service.transport.metrics import REFUSALS

_log = logging.getLogger(__name__)

SERVICE = service_pb2.DESCRIPTOR.services_by_name["EncounterService"]
# A roster file of 32 MiB has to fit.
MAX_REQUEST_BYTES = 33 * 2**20
_REQUEST_BYTES = {
    "ReadRoster": MAX_REQUEST_BYTES,
    "ImportEncounter": MAX_REQUEST_BYTES,
    "ImportArchive": MAX_REQUEST_BYTES,
    "CreateEncounter": 6 * 2**20,
    "Simulate": 2**21,
    "Submit": 6 * 2**20,
    "SubmitStream": 6 * 2**20,
    "ListSystems": 2**12,
    "SignIn": 2**12,
    "GetJoinOffer": 2**12,
    "AskToJoin": 2**14,
    "CreateCampaign": 6 * 2**20,
}
_USUAL_REQUEST_BYTES = 2**18
# A player's commands fit in this, even as JSON.
_GUEST_REQUEST_BYTES = 2**20
_NEEDS_NO_TOKEN = {"ListSystems", "SignIn", "GetJoinOffer", "AskToJoin"}
_HANDLER_TYPES = (
    AccountCalls,
    CampaignCalls,
    CopyCalls,
    JoiningCalls,
    EncounterCalls,
    EventCalls,
    ExportCalls,
    ImportCalls,
    OddsCalls,
    ParticipantCalls,
    RosterCalls,
    SignInCalls,
    StorageCalls,
    WatchCalls,
)
# Clients drop a status of over 8 KiB, which holds the message twice and once at up to thrice its size.
_MOST_MESSAGE_BYTES, _MOST_FACT_BYTES = 1500, 700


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
    # Says whose token an authorization holds, without a look at the store.
    known: Callable[[str], Grant] = lambda authorization: ANONYMOUS
    # Where a caller's large messages are converted.
    lane: Callable[[Grant], Lane] = lambda grant: Lane()
    # Where the largest are.
    pool: Pool = field(default_factory=Pool)

    def most_bytes(self, grant: Grant) -> int:
        limit = self.max_request_bytes
        return limit if grant.caller.game_master else min(limit, _GUEST_REQUEST_BYTES)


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
                node.access.known,
                lambda grant: node.lane(grant.scope),
                node.pool,
            )
        )
    return found


def too_large(call: Call, limit: int) -> Refusal:
    return over_limit(
        f"A {call.method.name} request may have at most {limit:,} bytes.", "Send less.", limit=limit
    )


def bad_message(call: Call, why: str) -> Refusal:
    return invalid("BAD_MESSAGE", f"The request is no {call.method.input_type.name}: {why[:500]}")


def parsed(call: Call, data: bytes) -> Message:
    try:
        return call.request_type.FromString(data)
    except DecodeError:
        raise bad_message(call, "it cannot be parsed. Check the client's generated code.") from None


def drop_frames(error: BaseException) -> None:
    """A call's error ends up in a cycle, and through its frames would keep the request until a collection."""
    error.__traceback__ = error.__cause__ = error.__context__ = None


def counted(method: str, error: Exception) -> Refusal:
    """Counts a call's error, logs it if it was not foreseen, and gives what the caller is told."""
    if not isinstance(error, Refusal):
        _log.error("A call failed", exc_info=error, extra={"fields": {"method": method}})
    refusal = as_refusal(error)
    drop_frames(refusal)
    REFUSALS[method, refusal.code.name] += 1
    return refusal


def _cut(text: str, most_bytes: int) -> str:
    return text.encode()[:most_bytes].decode(errors="ignore")


def status_message(refusal: Refusal) -> str:
    return _cut(refusal.message, _MOST_MESSAGE_BYTES)


def serialized(response: Message | bytes) -> bytes:
    return response if isinstance(response, bytes) else response.SerializeToString()


def error_info(refusal: Refusal) -> any_pb2.Any:
    packed, metadata = (
        any_pb2.Any(),
        {name: _cut(fact, _MOST_FACT_BYTES) for name, fact in refusal.metadata.items()},
    )
    packed.Pack(error_details_pb2.ErrorInfo(reason=refusal.reason, domain="turnlog", metadata=metadata))
    return packed
