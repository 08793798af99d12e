"""The calls that take in the archive of a fight or of a campaign."""

import asyncio
import io
from collections import Counter
from collections.abc import AsyncIterator
from functools import partial
from typing import IO
from weakref import WeakValueDictionary

from turnlog.v1 import audit_pb2 as pb
from turnlog_service.audit import zip_file
from turnlog_service.audit.archive import read_header
from turnlog_service.pool import Cap
from turnlog_service.refusal import Refusal, exhausted, over_limit
from turnlog_service.rosters.reading import MAX_BYTES as MAX_BYTES_AT_ONCE
from turnlog_service.runtime import quota
from turnlog_service.runtime.access import Grant
from turnlog_service.runtime.archive_reading import check_importable, outline
from turnlog_service.runtime.importing import import_campaign, import_fight
from turnlog_service.runtime.node import Node
from turnlog_service.runtime.payers import payer_for
from turnlog_service.runtime.requests import RequestId, create_once
from turnlog_service.runtime.spool import lent, spooled

# So much of an upload holds its header, if it has one.
_HEADER_BYTES = 4096
_OPENING = Cap("Opening an archive", "Get a fresh export.", seconds=10)


def _checked_request_id(grant: Grant, sent_id: str) -> RequestId:
    return RequestId(grant.caller, sent_id, pb.ImportEncounterRequest())


def _check_start(spool: IO[bytes]) -> None:
    """So that nobody sends all of the wrong file before hearing of it."""
    spool.seek(0)
    start = io.BytesIO(spool.read(_HEADER_BYTES))
    spool.seek(0, io.SEEK_END)
    if not zip_file.is_zip(start):
        check_importable(read_header(start))


def _no_room(room: int) -> Refusal:
    cause = f"This account has room for {room:,} more bytes, and the archives that it is sending have more."
    way_out = "Send one at a time, delete old fights, or ask the server's owner for more room."
    return exhausted("QUOTA_SPENT", cause, way_out, limit=room)


class ImportCalls:
    def __init__(self, node: Node) -> None:
        self._node = node
        # An account's imports take turns, so that together they cannot pass its quota.
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        # The bytes that each account's uploads have spooled.
        self._spooled: Counter[str] = Counter()

    async def _import(self, grant: Grant, sent_id: str, file: IO[bytes]) -> pb.ImportEncounterResponse:
        node, opener = self._node, lent(file)
        async with self._turns.setdefault(grant.account_id, asyncio.Lock()):
            revisions, heads, fights = await node.pool.run(
                payer_for(grant), _OPENING, partial(outline, opener)
            )
            request = RequestId(grant.caller, sent_id, pb.ImportEncounterResponse(head=heads))
            await create_once(
                node.store,
                request,
                partial(import_fight, node, grant, request, opener)
                if fights is None
                else partial(import_campaign, node, grant, request, opener, fights),
            )
        # A campaign gains the revision that gives its fights their new ids.
        campaign = fights is not None
        key, revision = request.derived_id(), revisions + campaign
        _, head = await node.store.streams.end(key, revision)
        return pb.ImportEncounterResponse(
            encounter_id=key, revision=revision, head=(head or b"").hex(), campaign=campaign
        )

    async def _room(self, account_id: str, request: RequestId) -> int | None:
        """How much the account's uploads may spool together. None for the owner."""
        store = self._node.store
        if (left := await quota.bytes_left(store, account_id)) is None:
            return None
        # What an earlier attempt has stored must not keep its repeat out.
        if await store.directory.find(request.derived_id()) or await store.directory.without_their_campaign(
            account_id
        ):
            return await quota.most_bytes(store, account_id)
        return left

    async def import_encounter(
        self, parts: AsyncIterator[pb.ImportEncounterRequest], grant: Grant
    ) -> pb.ImportEncounterResponse:
        grant.check_account()
        account_id, sent_id, room, size = grant.account_id, None, None, 0
        try:
            with spooled() as spool:
                async for part in parts:
                    if sent_id is None:
                        sent_id = part.request_id
                        room = await self._room(account_id, _checked_request_id(grant, sent_id))
                    before, size = size, size + len(data := part.data)
                    self._spooled[account_id] += len(data)
                    if size > zip_file.MAX_BYTES:
                        raise over_limit(f"An archive may have at most {zip_file.MAX_BYTES // 2**30} GiB.")
                    if room is not None and self._spooled[account_id] > room:
                        raise _no_room(room)
                    spool.write(data)
                    if before < _HEADER_BYTES <= size:
                        _check_start(spool)
                return await self._import(grant, sent_id or "", spool)
        finally:
            self._spooled -= Counter({account_id: size})

    async def import_archive(
        self, request: pb.ImportArchiveRequest, grant: Grant
    ) -> pb.ImportArchiveResponse:
        grant.check_account()
        _checked_request_id(grant, request.request_id)
        if len(data := request.data) > MAX_BYTES_AT_ONCE:
            cause = f"An archive that is sent in one piece may have at most {MAX_BYTES_AT_ONCE // 2**20} MiB."
            raise over_limit(cause, "Use `turnlog import`.", limit=MAX_BYTES_AT_ONCE)
        done = await self._import(grant, request.request_id, io.BytesIO(data))
        return pb.ImportArchiveResponse(
            encounter_id=done.encounter_id, revision=done.revision, head=done.head, campaign=done.campaign
        )
