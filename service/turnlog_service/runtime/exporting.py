"""Turns a stored fight or campaign into a file, a little at a time."""

from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from contextlib import closing, suppress
from typing import NamedTuple, TypeVar

from turnlog.v1.campaign_pb2 import FIGHT_STATUS_DELETED
from turnlog_service import games
from turnlog_service.audit.archive import Header, Writer
from turnlog_service.audit.campaign import OWN_FILE, CampaignVerifier, file_of, naming
from turnlog_service.audit.documents import Format, render
from turnlog_service.audit.entries import Redactor, Sealed, unpacked
from turnlog_service.audit.extract import Extract
from turnlog_service.audit.verify import Verifier
from turnlog_service.audit.zip_file import ZipWriter
from turnlog_service.encounter.state import Caller, Encounter
from turnlog_service.log.directory import Listing
from turnlog_service.refusal import Refusal, too_late
from turnlog_service.runtime import reporting
from turnlog_service.runtime.campaign import LiveCampaign, reducer_for
from turnlog_service.runtime.encounter import LiveEncounter
from turnlog_service.runtime.history import Committed, History
from turnlog_service.runtime.node import Node
from turnlog_service.runtime.spool import spooled

T = TypeVar("T")

# The next bytes of a file, and how many revisions are done.
Pieces = AsyncGenerator[tuple[bytes, int]]

_FIGHTS_AT_ONCE = 200


class _Log(NamedTuple):
    history: History[Encounter]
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
    # A full disk is a time to export.
    with suppress(Refusal):
        await reporting.up_to_date(node, campaign)
    now, fights = campaign.now, campaign.state.book.fights
    if caller.game_master and stored.keys() - fights.keys():
        raise _fights_changed()
    logs = [_Log(campaign.history, Header.of(caller, now.revision, now.head), OWN_FILE)]
    for key, record in fights.items():
        if record.listing.status != FIGHT_STATUS_DELETED and (record.known or caller.game_master):
            seen = stored.get(key)
            row = seen.row if seen else await store.directory.find(key)
            revision = max(record.listing.revision, seen.revision if seen else 0)
            _, head = await store.streams.end(key, revision)
            if row is None or head is None or row.campaign_id != campaign.id:
                raise _fights_changed()
            history, name = History(store, row, reducer_for(row), campaign.lane), record.listing.name
            # Players do not know what a fight is called once its start is undone.
            logs.append(
                _Log(history, Header.of(caller, revision, head), file_of(key), name * caller.game_master)
            )
    return logs


class Export:
    """Of what is stored as it begins."""

    def __init__(self, stream: LiveEncounter, caller: Caller, logs: Sequence[_Log]) -> None:
        self._lane, self._caller, self._logs = stream.lane, caller, logs
        self.campaign = isinstance(stream, LiveCampaign)
        self.total = sum(log.header.revisions for log in logs)

    @classmethod
    async def of(cls, node: Node, stream: LiveEncounter, caller: Caller) -> "Export":
        if isinstance(stream, LiveCampaign):
            return cls(stream, caller, await _logs_of(node, stream, caller))
        now = stream.now
        return cls(stream, caller, [_Log(stream.history, Header.of(caller, now.revision, now.head))])

    async def _slices(self, log: _Log, each: Callable[[Sealed], T]) -> AsyncIterator[list[T]]:
        caller, through = self._caller, log.header.revisions
        if caller.game_master:
            # With no fold, so that even a log that cannot be played can be exported.
            async for page in log.history.pages(0, through):
                async for results in self._lane.in_slices(each(unpacked(*row[:3])) for row in page):
                    yield results
            return
        redactor: Redactor | None = None

        def redacted(committed: Committed[Encounter]) -> T:
            nonlocal redactor
            before, after = committed.before, committed.after
            redactor = redactor or Redactor(games.rules_of(after.state.fight), caller)
            whole = unpacked(after.revision, after.head, committed.body)
            return each(redactor.redacted(whole, before.state.fight, after.state.fight))

        async for results in log.history.map(0, through, redacted):
            yield results

    async def _each_revision(self, log: _Log, each: Callable[[Sealed], T]) -> AsyncIterator[list[T]]:
        """Calls `each` in the background with every revision as the caller's archive holds it."""
        try:
            async for results in self._slices(log, each):
                yield results
        except Refusal as refusal:
            if not self.campaign:
                raise
            if refusal.reason == "UNKNOWN_ENCOUNTER":
                raise _fights_changed() from None
            with naming(log.file, log.name):
                raise

    async def _lines(self, log: _Log, pack: Callable[[bytes], bytes], done: int) -> Pieces:
        writer = Writer(log.header)
        yield pack(writer.first_line), done
        async for pieces in self._each_revision(log, lambda sealed: pack(writer.lines(sealed))):
            yield b"".join(pieces), (done := done + len(pieces))

    async def _zipped(self) -> Pieces:
        done = 0
        with closing(ZipWriter()) as zipped:
            for log in self._logs:
                zipped.begin(log.file)
                async for piece in self._lines(log, zipped.write, done):
                    yield piece
                done += log.header.revisions
            async for pieces in self._lane.in_slices(zipped.finish()):
                yield b"".join(pieces), done

    async def _document(self, chosen: Format) -> Pieces:
        """Made from the revisions of the caller's archive, so it can hold nothing that the archive does
        not."""
        extracts, done = {}, 0
        with spooled() as spool:
            for log in self._logs:
                extract = extracts[log.file] = Extract(log.header, spool)
                async for added in self._each_revision(log, extract.add):
                    yield b"", (done := done + len(added)) // 2
            source = CampaignVerifier(extracts) if self.campaign else Verifier(extract)
            async for pieces in self._lane.in_slices(render(source, chosen)):
                yield b"".join(data for data, _ in pieces), (self.total + pieces[-1][1]) // 2

    def pieces(self, chosen: Format) -> Pieces:
        if chosen.write:
            return self._document(chosen)
        return self._zipped() if self.campaign else self._lines(self._logs[0], bytes, 0)
