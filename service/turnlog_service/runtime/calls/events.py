"""The call that reads history."""

from collections.abc import Callable, Container, Iterable
from contextlib import aclosing

from turnlog.v1 import encounter_pb2 as pb
from turnlog.v1.event_pb2 import Event
from turnlog.v1.log_pb2 import Revision
from turnlog_service.encounter.limits import MAX_NAME
from turnlog_service.encounter.state import Caller, Encounter
from turnlog_service.refusal import invalid, over_limit, quoted
from turnlog_service.runtime.access import Grant
from turnlog_service.runtime.calls.encounters import out_of_range
from turnlog_service.runtime.encounter import LiveEncounter, events_of, shown
from turnlog_service.runtime.history import Committed, StateAt
from turnlog_service.runtime.node import Node
from turnlog_service.views.history import combatants_named
from turnlog_service.views.overruled import Overruled

_KINDS = [field.name for field in Event.DESCRIPTOR.oneofs_by_name["kind"].fields]
# A page ends before the revision that would take it past this, counted before any filter.
_PAGE_BYTES = 1_000_000
MOST_IN_A_PAGE = 1_000
# Revisions. It bounds the search for overrules behind a page.
_MOST_IN_TWO_ROUNDS = 10_000


async def read_page(
    encounter: LiveEncounter,
    caller: Caller,
    after: int,
    most: int,
    keep: Callable[[Committed[Encounter], Revision], Revision] = lambda _, whole: whole,
) -> list[Revision]:
    """The next revisions, at least one. `keep` gives the part of each that is wanted."""

    def read(committed: Committed[Encounter]) -> tuple[Revision, int]:
        whole = shown(committed, caller)
        return keep(committed, whole), whole.ByteSize()

    page: list[Revision] = []
    through, total = min(encounter.now.revision, after + most), 0
    known = recent.before if (recent := encounter.recent(after + 1)) else None
    async with encounter.reading, aclosing(encounter.history.map(after, through, read, known)) as slices:
        async for revisions in slices:
            for revision, size in revisions:
                total += size
                if total > _PAGE_BYTES and page:
                    return page
                page.append(revision)
    return page


class _Listing:
    """Filters the revisions of one page, and marks the events that were undone or overruled."""

    def __init__(self, wanted: Callable[[Event], bool] | None, undone: Container[int]) -> None:
        self._wanted, self._undone = wanted, undone
        self._overruling: list[Event] = []
        # The stream after the latest revision that was read and stands.
        self._end: StateAt[Encounter] | None = None

    def keep(self, committed: Committed[Encounter], whole: Revision) -> Revision:
        if whole.revision not in self._undone:
            self._end = committed.after
            if any(logged.event.HasField("overruled") for logged in whole.events):
                self._overruling += [logged.event for logged in whole.events]
        # An undo itself, or a change of seeds, is no step that could be taken back.
        elif committed.after.state.step.revision == whole.revision:
            for logged in whole.events:
                logged.undone = True
        if wanted := self._wanted:
            events = (logged for logged in whole.events if wanted(logged.event))
            return Revision(revision=whole.revision, head=whole.head, events=events)
        return whole

    async def look_ahead(self, encounter: LiveEncounter, caller: Caller, through: int) -> None:
        """Reads on for as long as an overrule can reach the outcomes that were read."""
        if not (end := self._end) or not (recent := end.state.fight.recent) or end.revision >= through:
            return

        def reaches(committed: Committed[Encounter]) -> bool:
            if committed.after.revision in self._undone:
                return True
            if any(event.HasField("overruled") for event in events_of(committed.body)):
                self._overruling += [logged.event for logged in shown(committed, caller).events]
            later = committed.after.state.fight.recent
            return later is not None and later.round == recent.round

        later = encounter.history.map(end.revision, through, reaches, end)
        async with encounter.reading, aclosing(later) as slices:
            async for reached in slices:
                if not all(reached):
                    return

    def mark_overruled(self, page: Iterable[Revision]) -> None:
        overruled = Overruled(self._overruling)
        for revision in page if self._overruling else ():
            for logged in revision.events:
                logged.overruled = logged.event in overruled


def _filter(request: pb.ListEventsRequest) -> Callable[[Event], bool] | None:
    sender, combatant_id = request.sender, request.combatant_id
    if max(len(sender), len(combatant_id)) > MAX_NAME or len(request.kinds) > MAX_NAME:
        raise over_limit(
            f"A filter may have at most {MAX_NAME} characters or kinds.", "Shorten it.", limit=MAX_NAME
        )
    kinds, sender = set(request.kinds), sender.casefold()
    for kind in kinds.difference(_KINDS):
        raise invalid("UNKNOWN_KIND", f"{quoted(kind)} is no kind of event.", f"Use: {', '.join(_KINDS)}.")
    round_number = request.round if request.HasField("round") else None

    def wanted(event: Event) -> bool:
        return (
            round_number in (None, event.round)
            and (not kinds or event.WhichOneof("kind") in kinds)
            and (not sender or sender in (event.sender.id, event.sender.name.casefold()))
            and (not combatant_id or combatant_id in combatants_named(event))
        )

    return wanted if kinds or sender or combatant_id or round_number is not None else None


class EventCalls:
    def __init__(self, node: Node) -> None:
        self._node = node

    async def list_events(self, request: pb.ListEventsRequest, grant: Grant) -> pb.ListEventsResponse:
        async with grant.reading():
            encounter = await self._node.current(grant, request.encounter_id)
            now, after, wanted = encounter.now, request.after_revision, _filter(request)
            if after > now.revision:
                raise out_of_range(f"There is no revision {after}.", f"Start from 0 to {now.revision}.")
            most = min(request.page_size or 200, MOST_IN_A_PAGE, now.revision - after)
            through = min(now.revision, after + most + _MOST_IN_TWO_ROUNDS)
            listing = _Listing(wanted, await encounter.history.undone(after, through, now.revision))
            page = await read_page(encounter, grant.caller, after, most, listing.keep) if most else []
            await listing.look_ahead(encounter, grant.caller, through)
        listing.mark_overruled(page)
        return pb.ListEventsResponse(
            revisions=[revision for revision in page if revision.events],
            next_after_revision=page[-1].revision if page and page[-1].revision < now.revision else 0,
            revision=now.revision,
            head=now.head.hex(),
        )
