"""The calls with which the owner hosts other game masters."""

import asyncio
import math

from turnlog.v1 import access_pb2 as pb
from turnlog_service.encounter import limits
from turnlog_service.log.access import ParticipantRow
from turnlog_service.log.database import Conflict
from turnlog_service.log.shielding import shielded
from turnlog_service.log.streams import OWNER
from turnlog_service.refusal import invalid, not_found, over_limit
from turnlog_service.runtime.access import Grant, token_from, token_hash
from turnlog_service.runtime.node import Node
from turnlog_service.runtime.quota import MEGABYTE
from turnlog_service.runtime.requests import RequestId

MAX_ACCOUNTS = 2_000
USUAL_QUOTA = pb.Quota(logs=2_000, megabytes=1_000)


class AccountCalls:
    def __init__(self, node: Node) -> None:
        self._node, self._records = node, node.store.access
        self._listing = asyncio.Lock()

    async def _row(self, account_id: str) -> ParticipantRow | None:
        row = await self._records.by_id(None, account_id)
        return row if row and row.role == pb.ROLE_GAME_MASTER else None

    async def _account(self, row: ParticipantRow) -> pb.Account:
        account = pb.Account(id=row.id, name=row.name, revoked=row.revoked)
        if usage := await self._records.usage(row.id):
            account.quota.logs, account.quota.megabytes = usage.most_logs, usage.most_megabytes
            account.used.logs, account.used.megabytes = usage.logs, math.ceil(usage.stored_bytes / MEGABYTE)
        return account

    def _token(self, account_id: str, request: RequestId) -> str:
        """Derived, so that a repeat gives the same token although only its hash is stored."""
        return token_from(self._node.access.signed(f"account:{account_id}:{request.key}"))

    async def create_account(
        self, request: pb.CreateAccountRequest, grant: Grant
    ) -> pb.CreateAccountResponse:
        grant.check_owner()
        request_id, name = (
            RequestId(grant.caller, request.request_id, request),
            limits.required_name(request.name, "The name"),
        )
        key = request_id.derived_id()
        token = self._token(key, request_id)
        if (row := await self._row(key)) is None:
            if await self._records.count_accounts() >= MAX_ACCOUNTS:
                raise over_limit(
                    f"A server may have at most {MAX_ACCOUNTS:,} accounts.", "Hand on a revoked one."
                )
            row = ParticipantRow(
                token_hash(token), key, None, name, pb.ROLE_GAME_MASTER, (), False, request_id.digest
            )
            asked = request.quota
            try:
                await self._records.add_account(
                    row, asked.logs or USUAL_QUOTA.logs, asked.megabytes or USUAL_QUOTA.megabytes
                )
            except Conflict:
                row = await self._row(key) or row
        request_id.check_repeats(row.request_digest)
        return pb.CreateAccountResponse(account=await self._account(row), token=token)

    async def list_accounts(self, request: pb.ListAccountsRequest, grant: Grant) -> pb.ListAccountsResponse:
        grant.check_account()
        if grant.account_id != OWNER:
            own = await self._row(grant.account_id)
            return pb.ListAccountsResponse(accounts=[await self._account(own)] if own else [])
        accounts = []
        # The owner's calls take turns, so that a flood of them reads one list at a time.
        async with self._listing:
            for row in await self._records.without_stream():
                if row.role == pb.ROLE_GAME_MASTER:
                    accounts.append(await self._account(row))
                    # A look at SQLite gives no other call its turn.
                    await asyncio.sleep(0)
        return pb.ListAccountsResponse(accounts=accounts)

    async def update_account(
        self, request: pb.UpdateAccountRequest, grant: Grant
    ) -> pb.UpdateAccountResponse:
        grant.check_owner()
        if (row := await self._row(request.account_id)) is None:
            raise not_found("UNKNOWN_ACCOUNT", "There is no account with that id.", "Take one from the list.")
        if request.revoke and request.new_token:
            raise invalid(
                "BAD_FIELD", "An account is either revoked or given a new token.", "Ask for one of the two."
            )
        quota, token = (await self._account(row)).quota, ""
        quota.MergeFrom(request.quota)
        row = row._replace(name=limits.name(request.name) or row.name, revoked=row.revoked or request.revoke)
        if request.new_token:
            token = self._token(row.id, RequestId(grant.caller, request.request_id, request))
            row = row._replace(token_hash=token_hash(token), revoked=False)

        async def whole(changed: ParticipantRow) -> None:
            try:
                await self._records.change_account(changed, quota.logs, quota.megabytes)
            finally:
                await self._node.participants_changed("")

        # A caller who gives up must not leave an ended token working in memory.
        await shielded(whole(row))
        return pb.UpdateAccountResponse(account=await self._account(row), token=token)
