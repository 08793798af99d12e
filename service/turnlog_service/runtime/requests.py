"""Request ids, which make every write safe to repeat."""

from hashlib import sha256

from google.protobuf.message import Message

from turnlog_service.encounter.limits import MAX_NAME
from turnlog_service.encounter.state import Caller
from turnlog_service.refusal import Code, Refusal, invalid


class RequestId:
    """The request must stay as it is until its digest has been used."""

    __slots__ = ("_request", "key")

    def __init__(self, caller: Caller, request_id: str, request: Message) -> None:
        if not 0 < len(request_id) <= MAX_NAME or "\0" in request_id:
            message = (
                f"request_id must have 1 to {MAX_NAME} characters. Send a new random one with each request."
            )
            raise invalid("BAD_REQUEST_ID", message)
        # Scoped by sender, so that nobody can fetch another's answer or spoil their ids.
        self.key = f"{caller.id}:{request_id}"
        self._request = request

    @property
    def digest(self) -> bytes:
        return sha256(self._request.SerializeToString(deterministic=True)).digest()

    def derived_id(self) -> str:
        """An id for what the request makes, so that a repeat collides with the first."""
        return sha256(self.key.encode()).hexdigest()[:16]

    def check_repeats(self, first_digest: bytes) -> None:
        if first_digest != self.digest:
            message = "This request id was used for another request. Send a new one."
            raise Refusal(Code.ALREADY_EXISTS, "REQUEST_ID_REUSED", message)
