"""The call that reads history."""

from collections.abc import Callable, Container
from contextlib import aclosing

from turnlog.v1 import encounter_pb2 as pb
from turnlog.v1.event_pb2 import Event
from turnlog.v1.log_pb2 import Revision
from turnlog_service.encounter.limits import MAX_NAME
from turnlog_service.encounter.state import Caller, Encounter
from turnlog_service.refusal import invalid, over_limit, quoted
from turnlog_service.runtime.access import Grant
from turnlog_service.runtime.calls.encounters import out_of_range
from turnlog_service.runtime.encounter import LiveEncounter, shown
from turnlog_service.runtime.history import Committed
from turnlog_service.runtime.node import Node
from turnlog_service.views.history import combatants_named

_KINDS = [field.name for field in Event.DESCRIPTOR.oneofs_by_name["kind"].fields]
# A page ends before the revision that would take it past this, counted before any filter.
_PAGE_BYTES = 1_000_000
MOST_IN_A_PAGE = 1_000


async def read_page(
    encounter: LiveEncounter,
    caller: Caller,
    after: int,
    most: int,
    wanted: Callable[[Event], bool] | None = None,
    undone: Container[int] = (),
) -> list[Revision]:
    """The next revisions, at least one, with only the wanted events."""

    def read(committed: Committed[Encounter]) -> tuple[Revision, int]:
        whole = shown(committed, caller)
        # An undo itself, or a change of seeds, is no step that could be taken back.
        if whole.revision in undone and committed.after.state.step.revision == whole.revision:
            for logged in whole.events:
                logged.undone = True
        events = (logged for logged in whole.events if wanted and wanted(logged.event))
        return Revision(
            revision=whole.revision, head=whole.head, events=events
        ) if wanted else whole, whole.ByteSize()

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
            undone = await encounter.history.undone(after, after + most, now.revision)
            page = await read_page(encounter, grant.caller, after, most, wanted, undone) if most else []
        return pb.ListEventsResponse(
            revisions=[revision for revision in page if revision.events],
            next_after_revision=page[-1].revision if page and page[-1].revision < now.revision else 0,
            revision=now.revision,
            head=now.head.hex(),
        )
