"""Request ids, which make every write safe to repeat."""

from collections.abc import Awaitable, Callable
from hashlib import sha256

from google.protobuf.message import Message

from turnlog_service.encounter.limits import MAX_NAME
from turnlog_service.encounter.state import Caller
from turnlog_service.log.database import Conflict, unavailable
from turnlog_service.log.store import Store
from turnlog_service.refusal import Code, Refusal, invalid


class RequestId:
    __slots__ = ("digest", "key", "size")

    def __init__(self, caller: Caller, request_id: str, request: Message, within: str = "") -> None:
        """`within` is the campaign of a member who makes something. An import can bring any member id."""
        if not 0 < len(request_id) <= MAX_NAME or "\0" in request_id:
            cause = f"request_id must have 1 to {MAX_NAME} characters."
            raise invalid("BAD_REQUEST_ID", cause, "Send a new random one with each request.")
        # Scoped by sender, so that nobody can fetch another's answer or spoil their ids.
        self.key = f"{within}/{caller.id}:{request_id}" if within else f"{caller.id}:{request_id}"
        serialized = request.SerializeToString(deterministic=True)
        self.digest, self.size = sha256(serialized).digest(), len(serialized)

    def derived_id(self) -> str:
        """An id for what the request makes, so that a repeat collides with the first."""
        return sha256(self.key.encode()).hexdigest()[:16]

    def check_repeats(self, first_digest: bytes) -> None:
        if first_digest != self.digest:
            cause = "This request id was used for another request."
            raise Refusal(Code.ALREADY_EXISTS, "REQUEST_ID_REUSED", cause, "Send a new one.")


async def _made_before(store: Store, request: RequestId) -> bool:
    # A log that is still being stored, or being removed, has rows too.
    if not await store.directory.find(request.derived_id()):
        return False
    repeat = await store.streams.repeat(request.derived_id(), request.key)
    request.check_repeats(repeat.request_digest if repeat else b"")
    return True


async def create_once(store: Store, request: RequestId, create: Callable[[], Awaitable[None]]) -> None:
    """Calls `create` to store the stream with the request's `derived_id`, unless this is a repeat."""
    if await _made_before(store, request):
        return
    try:
        await create()
    except Conflict:
        if not await _made_before(store, request):
            raise unavailable() from None
