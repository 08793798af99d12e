"""The call that gives a fight or a campaign as a file."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import AsyncGenerator, AsyncIterator, Collection
from contextlib import aclosing, closing, suppress
from functools import partial

from turnlog.v1 import audit_pb2 as pb
from turnlog.v1.access_pb2 import ROLE_SPECTATOR
from turnlog_service.audit.documents import CAMPAIGN_ARCHIVE, FORMATS, Format
from turnlog_service.encounter.state import Caller
from turnlog_service.pool import Payer, callback
from turnlog_service.refusal import Refusal, exhausted, invalid
from turnlog_service.runtime import quota
from turnlog_service.runtime.access import Grant
from turnlog_service.runtime.encounter import LiveEncounter
from turnlog_service.runtime.exporting import Export
from turnlog_service.runtime.node import Node
from turnlog_service.runtime.payers import payer_for
from turnlog_service.runtime.spool import Backlog
from turnlog_service.runtime.stored_log import long_cap
from turnlog_service.views.knowledge import SPECTATOR

PART_BYTES = 256 * 1024
MAX_EXPORTS_OF_A_TOKEN = 4
# A client is far behind once so much waits for it.
_BEHIND_BYTES = 4 * PART_BYTES
# Of an encounter's guests together. Its game masters may run as many again.
MAX_EXPORTS = 12
# A part goes out this often even when it is empty, so that a long export shows progress.
_PART_SECONDS = 0.5
_EXPORTING = long_cap("An export", "Export the archive, or one fight at a time.")
# A short job does not wait for the long ones.
_SMALL_EXPORT = _EXPORTING._replace(seconds=60)


async def _check_room(node: Node, payer: Payer, backlog: Backlog, backlogs: Collection[Backlog]) -> None:
    """One export alone is never refused, so that even a full account can take its fights away."""
    on_disk = [one.size for one in backlogs if one.size > _BEHIND_BYTES]
    if backlog.size > _BEHIND_BYTES and len(on_disk) > 1:
        most = await quota.most_bytes(node.store, payer.account_id)
        if most is not None and sum(on_disk) > most:
            cause = f"An account's exports may have at most {most // quota.MEGABYTE:,} MB waiting to be read."
            raise exhausted("TOO_MANY_EXPORTS", cause, "Wait for one to finish.", limit=most)


async def _parts(
    node: Node, payer: Payer, stream: LiveEncounter, caller: Caller, chosen: Format, backlogs: set[Backlog]
) -> AsyncGenerator[pb.ExportEncounterResponse]:
    """`backlogs` are those of the exports with which this one shares its room."""
    export, fight = await Export.of(node, stream, caller), stream.now.state.fight
    kind = CAMPAIGN_ARCHIVE if export.campaign and not chosen.write else chosen
    title = fight.name if caller.game_master or not fight.prepared else ""
    part = pb.ExportEncounterResponse(
        file_name=kind.file_name(title, secrets=caller.role != ROLE_SPECTATOR), media_type=kind.media_type
    )
    done, backlog, has_more = 0, Backlog(), asyncio.Event()

    async def put(data: bytes, revisions: int) -> None:
        """It does not wait for the client, who could otherwise hold a worker by not reading."""
        nonlocal done
        done = revisions
        backlog.add(data)
        try:
            await _check_room(node, payer, backlog, backlogs)
        except Refusal:
            # Its client may never read on, so its room is given back at once.
            backlog.close()
            raise
        if backlog.size >= PART_BYTES:
            has_more.set()

    cap = _SMALL_EXPORT if await export.is_small(node) else _EXPORTING
    backlogs.add(backlog)
    job = asyncio.create_task(node.pool.run(payer, cap, partial(export.write, chosen, callback(put))))
    job.add_done_callback(lambda _: has_more.set())
    with closing(backlog):
        try:
            while True:
                if backlog.size < PART_BYTES and not job.done():
                    has_more.clear()
                    with suppress(TimeoutError):
                        await asyncio.wait_for(has_more.wait(), _PART_SECONDS)
                if finished := job.done():
                    job.result()
                part.data, part.done, part.total = backlog.take(PART_BYTES), done, export.total
                yield part
                if finished and not backlog.size:
                    return
                part = pb.ExportEncounterResponse()
        finally:
            backlogs.discard(backlog)
            job.cancel()
            await asyncio.gather(job, return_exceptions=True)


class ExportCalls:
    def __init__(self, node: Node) -> None:
        self._node = node
        # By token, and by encounter and whether a game master asks.
        self._running: Counter[object] = Counter()
        # By account, and whether a game master asks.
        self._backlogs: defaultdict[tuple[str, bool], set[Backlog]] = defaultdict(set)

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
            caller, payer = (
                SPECTATOR if request.as_spectator else grant.caller,
                payer_for(grant, encounter.row),
            )
            backlogs = self._backlogs[payer.account_id, game_master]
            async with aclosing(_parts(self._node, payer, encounter, caller, chosen, backlogs)) as parts:
                async for part in parts:
                    grant.check_valid()
                    yield part
        finally:
            self._running -= Counter([grant, table])
