"""The calls that delete an encounter and back up the store."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path

from turnlog.v1 import audit_pb2 as pb
from turnlog_service.log.streams import CAMPAIGN
from turnlog_service.refusal import Refusal, exhausted, invalid
from turnlog_service.runtime.access import Grant
from turnlog_service.runtime.calls.exports import PART_BYTES
from turnlog_service.runtime.node import Node
from turnlog_service.runtime.reporting import report_fights
from turnlog_service.runtime.spool import needing_room

# Each is a copy of the whole store in the temporary folder.
MAX_BACKUPS = 2


class StorageCalls:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._backups = asyncio.Semaphore(MAX_BACKUPS)
        # A deletion can hold a connection to the store for long.
        self._deleting = asyncio.Semaphore(2)

    async def delete_encounter(
        self, request: pb.DeleteEncounterRequest, grant: Grant
    ) -> pb.DeleteEncounterResponse:
        grant.check_host()
        row = await self._node.row_of(grant, request.encounter_id)
        if row.kind == CAMPAIGN:
            raise invalid("FIGHT_ONLY", "That is a campaign.", "Delete it as one, with its fights.")
        if row.campaign_id:
            # Before it goes, for the wounds that it still owes; and after, for the campaign's list.
            with suppress(Refusal):
                await report_fights(self._node, row.campaign_id)
        async with self._deleting:
            await self._node.delete(row)
        if row.campaign_id:
            with suppress(Refusal):
                await report_fights(self._node, row.campaign_id)
        return pb.DeleteEncounterResponse()

    async def back_up(self, request: pb.BackUpRequest, grant: Grant) -> AsyncIterator[pb.BackUpResponse]:
        grant.check_owner()
        if self._backups.locked():
            cause = f"A node makes at most {MAX_BACKUPS} backups at once."
            raise exhausted("TOO_MANY_EXPORTS", cause, "Wait for one to finish.", limit=MAX_BACKUPS)
        async with self._backups:
            with needing_room(), tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                path = Path(folder, "backup.db")
                await self._node.store.back_up(path)
                total = path.stat().st_size
                with path.open("rb") as file:
                    while data := await asyncio.to_thread(file.read, PART_BYTES):
                        yield pb.BackUpResponse(data=data, total=total)
