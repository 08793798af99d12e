"""Turns a stored encounter into a file, a little at a time."""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing

from turnlog.v1.access_pb2 import ROLE_PLAYER
from turnlog.v1.audit_pb2 import ExportEncounterResponse
from turnlog_service.audit.archive import Writer
from turnlog_service.audit.documents import Format, render
from turnlog_service.audit.entries import redacted, unpacked
from turnlog_service.audit.verify import Verifier
from turnlog_service.encounter.state import Caller
from turnlog_service.runtime.audit_spool import spooled
from turnlog_service.runtime.room import Room

PART_BYTES = 256 * 1024
# A part goes out this often even when it is empty, so that a long export shows progress.
_PART_SECONDS = 0.5

# The next bytes of a file, and how many revisions are done.
_Pieces = AsyncGenerator[tuple[bytes, int]]


async def _archive(room: Room, caller: Caller, through: int, head: bytes) -> _Pieces:
    if caller.game_master:
        writer = Writer("game master", through, head)
        yield writer.first_line, 0
        async for page in room.history.pages(0, through):
            for revision, head, body, _ in page:
                yield writer.lines(unpacked(revision, head, body)), revision
    else:
        writer = Writer("player" if caller.role == ROLE_PLAYER else "spectator", through, head)
        yield writer.first_line, 0
        async for committed in room.revisions(0, through):
            sealed = unpacked(committed.after.revision, committed.head, committed.body)
            yield writer.lines(redacted(sealed, committed.shown_to(caller).events)), sealed.revision


async def _document(archive: _Pieces, through: int, chosen: Format) -> _Pieces:
    """Made from the caller's own archive, so it can hold nothing that the archive does not."""
    with spooled() as spool:
        async for lines, done in archive:
            spool.write(lines)
            yield b"", done // 2
        for data, done in render(Verifier(spool), chosen):
            yield data, (through + done) // 2


async def export(room: Room, caller: Caller, chosen: Format) -> AsyncGenerator[ExportEncounterResponse]:
    total = room.state.revision
    pieces = _archive(room, caller, total, room.head)
    part = ExportEncounterResponse(
        file_name=chosen.file_name(room.state.fight.name), media_type=chosen.media_type
    )
    waiting, due = bytearray(), time.monotonic() + _PART_SECONDS

    def next_part(done: int) -> ExportEncounterResponse:
        nonlocal part
        full, part = part, ExportEncounterResponse()
        full.data, full.done, full.total = bytes(waiting[:PART_BYTES]), done, total
        del waiting[:PART_BYTES]
        return full

    async with aclosing(_document(pieces, total, chosen) if chosen.start else pieces) as source:
        async for data, done in source:
            waiting += data
            while len(waiting) >= PART_BYTES or time.monotonic() > due:
                yield next_part(done)
                due = time.monotonic() + _PART_SECONDS
            await asyncio.sleep(0)
    yield next_part(total)
