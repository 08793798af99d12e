"""The call that gives a fight or a campaign as a file."""

import time
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing

from turnlog.v1 import audit_pb2 as pb
from turnlog.v1.access_pb2 import ROLE_SPECTATOR
from turnlog_service.audit.documents import CAMPAIGN_ARCHIVE, FORMATS, Format
from turnlog_service.encounter.state import Caller
from turnlog_service.refusal import exhausted, invalid
from turnlog_service.runtime.access import Grant
from turnlog_service.runtime.encounter import LiveEncounter
from turnlog_service.runtime.exporting import Export
from turnlog_service.runtime.node import Node
from turnlog_service.views.knowledge import SPECTATOR

PART_BYTES = 256 * 1024
MAX_EXPORTS_OF_A_TOKEN = 4
# Of an encounter's guests together. Its game masters may run as many again.
MAX_EXPORTS = 12
# A part goes out this often even when it is empty, so that a long export shows progress.
_PART_SECONDS = 0.5


async def _parts(
    node: Node, stream: LiveEncounter, caller: Caller, chosen: Format
) -> AsyncGenerator[pb.ExportEncounterResponse]:
    export, fight = await Export.of(node, stream, caller), stream.now.state.fight
    pieces, kind = export.pieces(chosen), CAMPAIGN_ARCHIVE if export.campaign and not chosen.write else chosen
    title = fight.name if caller.game_master or not fight.prepared else ""
    part = pb.ExportEncounterResponse(
        file_name=kind.file_name(title, secrets=caller.role != ROLE_SPECTATOR), media_type=kind.media_type
    )
    waiting, due = bytearray(), time.monotonic() + _PART_SECONDS

    def next_part(done: int) -> pb.ExportEncounterResponse:
        nonlocal part
        full, part = part, pb.ExportEncounterResponse()
        full.data, full.done, full.total = bytes(waiting[:PART_BYTES]), done, export.total
        del waiting[:PART_BYTES]
        return full

    async with aclosing(pieces):
        async for data, done in pieces:
            waiting += data
            while len(waiting) >= PART_BYTES or time.monotonic() > due:
                yield next_part(done)
                due = time.monotonic() + _PART_SECONDS
    yield next_part(export.total)


class ExportCalls:
    def __init__(self, node: Node) -> None:
        self._node = node
        # By token, and by encounter and whether a game master asks.
        self._running: Counter[object] = Counter()

    async def export_encounter(
        self, request: pb.ExportEncounterRequest, grant: Grant
    ) -> AsyncIterator[pb.ExportEncounterResponse]:
        encounter, game_master = (
            await self._node.current(grant, request.encounter_id),
            grant.caller.game_master,
        )
        chosen = FORMATS.get(request.format or pb.EXPORT_FORMAT_ARCHIVE)
        if chosen is None:
            raise invalid("UNKNOWN_FORMAT", "This server has no such format.", "Use one of ExportFormat's.")
        table = (encounter.id, game_master)
        if self._running[table] >= MAX_EXPORTS or (
            self._running[grant] >= MAX_EXPORTS_OF_A_TOKEN and not game_master
        ):
            cause = (
                f"A token may run {MAX_EXPORTS_OF_A_TOKEN} exports at once, and an encounter {MAX_EXPORTS}."
            )
            raise exhausted("TOO_MANY_EXPORTS", cause, "Wait for one to finish.")
        self._running.update([grant, table])
        try:
            async with aclosing(
                _parts(self._node, encounter, SPECTATOR if request.as_spectator else grant.caller, chosen)
            ) as parts:
                async for part in parts:
                    grant.check_valid()
                    yield part
        finally:
            self._running -= Counter([grant, table])
