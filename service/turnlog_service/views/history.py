"""A revision's events as one viewer may see them. They look the same later as they did live."""

from collections.abc import Iterator, Sequence
from functools import partial

from google.protobuf.message import Message

from turnlog.v1.event_pb2 import Event
from turnlog.v1.log_pb2 import (
    DISCLOSURE_PARTIAL,
    DISCLOSURE_WHOLE,
    DISCLOSURE_WITHHELD,
    Disclosure,
    LoggedEvent,
    PublicRecord,
)
from turnlog_service.encounter.events.evolve import APPLY, FINAL
from turnlog_service.encounter.state import Caller, Fight
from turnlog_service.views.knowledge import SPECTATOR, Knowledge, KnowledgeMidRevision
from turnlog_service.views.narrate import narrate
from turnlog_service.views.redact import Viewing, redact
from turnlog_service.wire import as_field

# The kinds of event that can change who is known, how well, or by what name.
_ROSTER_KINDS = frozenset(
    {
        "combatant_added",
        "combatant_edited",
        "combatant_removed",
        "side_set",
        "encounter_created",
        "party_taken",
        "joined_campaign",
    }
)
# The sentences of one revision are cut to this in all, so that it fits a stock gRPC client's largest message.
_MOST_TEXT_BYTES = 800_000
_REDACTED, _VIEW_CHANGE = PublicRecord.REDACTED_FIELD_NUMBER, PublicRecord.VIEW_CHANGE_FIELD_NUMBER


def _moments(
    before: Fight, after: Fight, events: Sequence[Event], kinds: Sequence[str]
) -> Iterator[Sequence[Fight]]:
    """For each event, the fights in which to look for a combatant, the nearest first."""
    # Hit points are rolled before their combatant is added, so only the revision's end knows the roller.
    moments: Sequence[Fight] = (after,) if _ROSTER_KINDS.isdisjoint(kinds) else (before, after)
    for event, kind in zip(events, kinds, strict=True):
        if kind in _ROSTER_KINDS:
            moments = (
                (APPLY.get(kind) or FINAL[kind])(moments[0], getattr(event, kind), event),
                moments[0],
                after,
            )
        yield moments


def _shown(
    caller: Caller, before: Fight, after: Fight, events: Sequence[Event]
) -> Iterator[tuple[Event, Sequence[Fight]]]:
    kinds = [event.WhichOneof("kind") or "" for event in events]
    sent_it = events[0].sender.id == caller.id
    secret_roll = "rolled" in kinds and any(event.rolled.roll.secret for event in events)
    first, last = Knowledge(caller, before), Knowledge(caller, after)
    viewing, known_at = Viewing(last, sent_it, secret_roll, before, after), None
    for event, kind, moments in zip(events, kinds, _moments(before, after, events, kinds), strict=True):
        if len(moments) > 1 and moments is not known_at:
            viewing = Viewing(KnowledgeMidRevision(moments, first, last), sent_it, secret_roll, before, after)
            known_at = moments
        yield event if caller.game_master else redact(event, kind, viewing), moments


def disclosure(shown: Event, event: Event) -> Disclosure.ValueType:
    if shown is event or shown == event:
        return DISCLOSURE_WHOLE
    return DISCLOSURE_PARTIAL if shown.WhichOneof("kind") else DISCLOSURE_WITHHELD


def redacted(caller: Caller, before: Fight, after: Fight, events: Sequence[Event]) -> list[Event]:
    """`events` are one whole revision, which led from `before` to `after`."""
    return [shown for shown, _ in _shown(caller, before, after, events)]


def _name_in(fights: Sequence[Fight], combatant_id: str) -> str:
    return next((f.combatants[combatant_id].name for f in fights if combatant_id in f.combatants), "someone")


def _cut(text: str, most_bytes: int) -> str:
    encoded = text.encode()
    return text if len(encoded) <= most_bytes else encoded[: most_bytes - 3].decode(errors="ignore") + "…"


def disclose(
    caller: Caller, before: Fight, after: Fight, events: Sequence[Event], digests: Sequence[bytes]
) -> list[LoggedEvent]:
    """As `redacted`, with a sentence for each event."""
    logged, room = [], _MOST_TEXT_BYTES // len(events)
    for event, digest, (shown, moments) in zip(
        events, digests, _shown(caller, before, after, events), strict=True
    ):
        text = _cut(narrate(shown, partial(_name_in, moments)), room)
        logged.append(LoggedEvent(event=shown, disclosure=disclosure(shown, event), text=text, digest=digest))
    return logged


def public_record(before: Fight, after: Fight, events: Sequence[Event], view_change: bytes) -> bytes:
    """A serialized `PublicRecord`. `view_change` is a spectator's, serialized."""
    pairs = zip(events, _shown(SPECTATOR, before, after, events), strict=True)
    parts = [as_field(_REDACTED, shown.SerializeToString()) for event, (shown, _) in pairs if shown != event]
    return b"".join(parts) + as_field(_VIEW_CHANGE, view_change)


_ID_FIELDS = {"combatant_id", "actor_id", "target_id", "source_id", "bearer_id", "character_id"}
_NAMING_NOBODY = {
    "external_ids",
    "encounter_ids",
    "prepared_ids",
    "spent",
    "action",
    "circumstances",
    "declaration",
    "options",
    "roll",
    "ruleset_options",
    "sheet",
}
_ID_LISTS = {"combatant_ids", "target_ids", "overridden_ids"}


def combatants_named(message: Message) -> Iterator[str]:
    """The ids of the combatants that an event is about."""
    for field, value in message.ListFields():
        if field.name in _ID_FIELDS:
            yield value
        elif field.name in _ID_LISTS:
            yield from value
        elif field.message_type and field.name not in _NAMING_NOBODY:
            for part in value if field.is_repeated else (value,):
                yield from combatants_named(part)
