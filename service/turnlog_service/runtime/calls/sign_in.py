"""Links that sign one device in as the owner, once. So the owner token itself is never printed."""

import asyncio
import hmac
import re
import secrets
import time

from turnlog.v1 import access_pb2 as pb
from turnlog_service.log.access import ParticipantRow
from turnlog_service.log.database import Conflict
from turnlog_service.refusal import Refusal
from turnlog_service.runtime.access import Grant, token_from, token_hash, unauthenticated
from turnlog_service.runtime.node import Node
from turnlog_service.runtime.requests import RequestId

_GOOD_FOR_SECONDS = 3600
_CODE = re.compile(r"([0-9a-f]{16}-([0-9]{1,12}))-([0-9a-f]{32})")


async def _signature(node: Node, ticket: str) -> str:
    """It is good in this copy of the store alone, since a backup does not know that it has been used."""
    return node.access.signed(f"sign-in code:{ticket}:{await node.store.directory.copy_name()}").hex()[:32]


async def new_code(node: Node) -> str:
    """Nothing is stored until it is used."""
    ticket = f"{secrets.token_hex(8)}-{int(time.time()) + _GOOD_FOR_SECONDS}"
    return f"{ticket}-{await _signature(node, ticket)}"


def _refused(cause: str) -> Refusal:
    return unauthenticated("BAD_SIGN_IN", cause, "For a new one, run `turnlog link` on the server's machine.")


class SignInCalls:
    def __init__(self, node: Node) -> None:
        self._node, self._access, self._records = node, node.access, node.store.access
        # Calls without a token must not take all the connections to the store.
        self._one_at_a_time = asyncio.Lock()

    async def create_sign_in(self, request: pb.CreateSignInRequest, grant: Grant) -> pb.CreateSignInResponse:
        grant.check_owner()
        return pb.CreateSignInResponse(code=await new_code(self._node))

    async def sign_in(self, request: pb.SignInRequest, grant: Grant) -> pb.SignInResponse:
        RequestId(grant.caller, request.request_id, request)
        code = _CODE.fullmatch(request.code.strip())
        async with self._one_at_a_time:
            right = await _signature(self._node, code[1]) if code else ""
        if not code or not hmac.compare_digest(code[3], right):
            raise _refused("This sign-in link is not from this server, or is cut short.")
        ticket = code[1]
        if int(code[2]) < time.time():
            raise _refused("This sign-in link is over an hour old.")
        token = token_from(self._access.signed(f"sign-in token:{ticket}:{request.request_id}"))
        row = ParticipantRow(
            token_hash(token), ticket, None, "", pb.ROLE_OWNER, (), False, self._access.signed(ticket)
        )
        async with self._one_at_a_time:
            try:
                # On a full disk the owner must get in, to delete something.
                await self._records.add(row, urgent=True)
            except Conflict:
                if not await self._records.by_token(row.token_hash):
                    raise _refused("This sign-in link has been used.") from None
        return pb.SignInResponse(token=token)
