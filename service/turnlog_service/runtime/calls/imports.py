"""The calls that take in the archive of a fight or of a campaign."""

import asyncio
import io
from collections.abc import AsyncIterator
from functools import partial
from typing import IO
from weakref import WeakValueDictionary

from turnlog.v1 import audit_pb2 as pb
from turnlog_service.audit import zip_file
from turnlog_service.audit.archive import read_header
from turnlog_service.audit.campaign import CampaignVerifier, verifier_for
from turnlog_service.refusal import over_limit
from turnlog_service.rosters.reading import MAX_BYTES as MAX_BYTES_AT_ONCE
from turnlog_service.runtime.access import Grant
from turnlog_service.runtime.background import in_background
from turnlog_service.runtime.importing import CampaignImport, check_importable, import_fight
from turnlog_service.runtime.node import Node
from turnlog_service.runtime.requests import RequestId, create_once
from turnlog_service.runtime.spool import spooled

# So much of an upload holds its header, if it has one.
_HEADER_BYTES = 4096


def _check_request_id(grant: Grant, sent_id: str) -> None:
    RequestId(grant.caller, sent_id, pb.ImportEncounterRequest())


class ImportCalls:
    def __init__(self, node: Node) -> None:
        self._node = node
        # An account's imports take turns, so that together they cannot pass its quota.
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        # Each takes a thread, and holds a fight in memory.
        self._importing = asyncio.Semaphore(2)

    async def _import(self, grant: Grant, sent_id: str, file: IO[bytes]) -> pb.ImportEncounterResponse:
        node = self._node
        async with self._turns.setdefault(grant.account_id, asyncio.Lock()), self._importing:
            source = await in_background(partial(verifier_for, file))
            check_importable(source.header)
            campaign = isinstance(source, CampaignVerifier)
            # The heads stand for the whole archive, however the upload was cut.
            heads = await in_background(lambda: "".join(header.head for header in source.headers))
            request = RequestId(grant.caller, sent_id, pb.ImportEncounterResponse(head=heads))
            await create_once(
                node.store,
                request,
                CampaignImport(node, grant, request, source).run
                if isinstance(source, CampaignVerifier)
                else partial(import_fight, node, grant, request, source),
            )
        # A campaign gains the revision that gives its fights their new ids.
        key, revision = request.derived_id(), source.header.revisions + campaign
        _, head = await node.store.streams.end(key, revision)
        return pb.ImportEncounterResponse(
            encounter_id=key, revision=revision, head=(head or b"").hex(), campaign=campaign
        )

    async def import_encounter(
        self, parts: AsyncIterator[pb.ImportEncounterRequest], grant: Grant
    ) -> pb.ImportEncounterResponse:
        grant.check_account()
        sent_id, size = None, 0
        with spooled() as spool:
            async for part in parts:
                if sent_id is None:
                    _check_request_id(grant, sent_id := part.request_id)
                before, size = size, size + len(part.data)
                if size > zip_file.MAX_BYTES:
                    raise over_limit(f"An archive may have at most {zip_file.MAX_BYTES // 2**30} GiB.")
                spool.seek(before)
                spool.write(part.data)
                if before < _HEADER_BYTES <= size and not zip_file.is_zip(spool):
                    check_importable(read_header(spool))
            return await self._import(grant, sent_id or "", spool)

    async def import_archive(
        self, request: pb.ImportArchiveRequest, grant: Grant
    ) -> pb.ImportArchiveResponse:
        grant.check_account()
        _check_request_id(grant, request.request_id)
        if len(data := request.data) > MAX_BYTES_AT_ONCE:
            cause = f"An archive that is sent in one piece may have at most {MAX_BYTES_AT_ONCE // 2**20} MiB."
            raise over_limit(cause, "Use `turnlog import`.", limit=MAX_BYTES_AT_ONCE)
        done = await self._import(grant, request.request_id, io.BytesIO(data))
        return pb.ImportArchiveResponse(
            encounter_id=done.encounter_id, revision=done.revision, head=done.head, campaign=done.campaign
        )
