"""Turns a stored fight or campaign into a file. The server lists its logs, and a worker does the rest."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

from turnlog.v1.campaign_pb2 import FIGHT_STATUS_DELETED
from turnlog_service import games
from turnlog_service.audit.archive import Header, Writer
from turnlog_service.audit.campaign import OWN_FILE, CampaignVerifier, file_of, naming
from turnlog_service.audit.documents import Format, render
from turnlog_service.audit.entries import Redactor, Sealed, unpacked
from turnlog_service.audit.extract import Extract
from turnlog_service.audit.verify import Verifier
from turnlog_service.audit.zip_file import ZipWriter
from turnlog_service.encounter.state import Caller
from turnlog_service.log.directory import Listing
from turnlog_service.refusal import Refusal, too_late
from turnlog_service.runtime import reporting
from turnlog_service.runtime.campaign import LiveCampaign, reducer_for
from turnlog_service.runtime.encounter import LiveEncounter
from turnlog_service.runtime.node import Node
from turnlog_service.runtime.spool import spooled
from turnlog_service.runtime.stored_log import StoredLog

# The next bytes of a file, and how many revisions are done.
Pieces = Iterator[tuple[bytes, int]]

PIECE_BYTES = 2**18
_PIECE_SECONDS = 0.2
_FIGHTS_AT_ONCE = 200
_SMALL_LOGS, _SMALL_REVISIONS, _SMALL_BYTES = 20, 2_000, 2**20


class _Log(NamedTuple):
    stored: StoredLog
    header: Header
    # In a campaign: its file, and its name if it is a fight.
    file: str = ""
    name: str = ""


def _fights_changed() -> Refusal:
    cause = "The campaign has yet to take note of a fight that was added or deleted."
    return too_late("FIGHTS_CHANGED", cause, "Export again. If this lasts, the server's disk may be full.")


async def _stored_fights(node: Node, campaign_id: str) -> dict[str, Listing]:
    found: dict[str, Listing] = {}
    before = None
    while page := await node.store.directory.fights_of(campaign_id, before, _FIGHTS_AT_ONCE):
        found |= {fight.row.id: fight for fight in page}
        before = (page[-1].row.created_ms, page[-1].row.id)
    return found


async def _logs_of(node: Node, campaign: LiveCampaign, caller: Caller) -> list[_Log]:
    """The fights are looked at first, so none holds anything that rests on more of the campaign than is
    exported. They are not loaded, so none stays in memory."""
    store, stored = node.store, await _stored_fights(node, campaign.id)
    campaign = await reporting.up_to_date(node, campaign)
    now, fights = campaign.now, campaign.state.records.fights
    if caller.game_master and stored.keys() - fights.keys():
        raise _fights_changed()
    own = StoredLog.of(node, campaign.row, now.revision)
    logs = [_Log(own, Header.of(caller, now.revision, now.head), OWN_FILE)]
    for key, record in fights.items():
        if record.listing.status != FIGHT_STATUS_DELETED and (record.known or caller.game_master):
            seen = stored.get(key)
            row = seen.row if seen else await store.directory.find(key)
            revision = max(record.listing.revision, seen.revision if seen else 0)
            _, head = await store.streams.end(key, revision)
            if row is None or head is None or row.campaign_id != campaign.id:
                raise _fights_changed()
            log, name = StoredLog.of(node, row, revision), record.listing.name
            # Players do not know what a fight is called once its start is undone.
            logs.append(_Log(log, Header.of(caller, revision, head), file_of(key), name * caller.game_master))
    return logs


class Export:
    """Of what is stored as it begins."""

    def __init__(self, caller: Caller, logs: Sequence[_Log], campaign: bool) -> None:
        self._caller, self._logs, self.campaign = caller, logs, campaign
        self.total = sum(log.header.revisions for log in logs)

    @classmethod
    async def of(cls, node: Node, stream: LiveEncounter, caller: Caller) -> "Export":
        if isinstance(stream, LiveCampaign):
            return cls(caller, await _logs_of(node, stream, caller), campaign=True)
        now = stream.now
        log = _Log(StoredLog.of(node, stream.row, now.revision), Header.of(caller, now.revision, now.head))
        return cls(caller, [log], campaign=False)

    async def is_small(self, node: Node) -> bool:
        """Whether it is about as large as an evening's fights, which take seconds at most."""
        if self.total > _SMALL_REVISIONS or len(self._logs) > _SMALL_LOGS:
            return False
        sizes = [await node.store.streams.size(log.stored.row.id, log.stored.through) for log in self._logs]
        return sum(sizes) <= _SMALL_BYTES

    def _redacted(self, log: StoredLog) -> Iterator[Sealed]:
        reducer = reducer_for(log.row)
        apply, before = reducer.replay(reducer.initial, log.targets()), reducer.initial.fight
        redactor: Redactor | None = None
        for revision, head, body, _ in log.revisions():
            after = apply(body).fight
            redactor = redactor or Redactor(games.rules_of(after), self._caller)
            yield redactor.redacted(unpacked(revision, head, body), before, after)
            before = after

    def _revisions(self, log: _Log) -> Iterator[Sealed]:
        """As the caller's archive holds them."""
        try:
            if self._caller.game_master:
                # With no fold, so that even a log that cannot be played can be exported.
                yield from (unpacked(*row[:3]) for row in log.stored.revisions())
            else:
                yield from self._redacted(log.stored)
        except Refusal as refusal:
            if not self.campaign:
                raise
            if refusal.reason == "UNKNOWN_ENCOUNTER":
                raise _fights_changed() from None
            with naming(log.file, log.name):
                raise

    def _lines(self, log: _Log, pack: Callable[[bytes], bytes], done: int) -> Pieces:
        writer = Writer(log.header)
        yield pack(writer.first_line), done
        for sealed in self._revisions(log):
            yield pack(writer.lines(sealed)), done + sealed.revision

    def _zipped(self) -> Pieces:
        done = 0
        with closing(ZipWriter()) as zipped:
            for log in self._logs:
                zipped.begin(log.file)
                yield from self._lines(log, zipped.write, done)
                done += log.header.revisions
            for data in zipped.finish():
                yield data, done

    def _document(self, chosen: Format) -> Pieces:
        """Made from the revisions of the caller's archive, so it can hold nothing that the archive does
        not."""
        extracts, done = {}, 0
        with spooled() as spool:
            for log in self._logs:
                extract = extracts[log.file] = Extract(log.header, spool)
                for sealed in self._revisions(log):
                    yield b"", (done + extract.add(sealed)) // 2
                done += log.header.revisions
            source = CampaignVerifier(extracts) if self.campaign else Verifier(extract)
            for data, rendered in render(source, chosen):
                yield data, (self.total + rendered) // 2

    def _pieces(self, chosen: Format) -> Pieces:
        if chosen.write:
            return self._document(chosen)
        return self._zipped() if self.campaign else self._lines(self._logs[0], bytes, 0)

    def write(self, chosen: Format, put: Callable[[bytes, int], None]) -> None:
        """For a worker. It gives `put` the file's next bytes, and how many revisions are done."""
        waiting, due = bytearray(), time.monotonic() + _PIECE_SECONDS
        for data, done in self._pieces(chosen):
            waiting += data
            while len(waiting) >= PIECE_BYTES or time.monotonic() > due:
                put(bytes(waiting[:PIECE_BYTES]), done)
                del waiting[:PIECE_BYTES]
                due = time.monotonic() + _PIECE_SECONDS
        put(bytes(waiting), self.total)
