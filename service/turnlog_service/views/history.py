"""A revision's events as one caller may see them. They look the same later as they did live."""

from collections.abc import Iterator, Sequence
from functools import partial

from google.protobuf.message import Message
from msgspec import Struct

from turnlog.v1.event_pb2 import Event
from turnlog.v1.log_pb2 import DISCLOSURE_PARTIAL, DISCLOSURE_WHOLE, DISCLOSURE_WITHHELD, LoggedEvent
from turnlog_service.encounter.state import Caller, Fight
from turnlog_service.views.narrate import narrate
from turnlog_service.views.redact import Moment, redact
from turnlog_service.views.sight import Sight


class Change(Struct, frozen=True):
    """An event, with the fight before and after it."""

    event: Event
    before: Fight
    after: Fight


def _name_in(fights: Sequence[Fight], combatant_id: str) -> str:
    return next((f.combatants[combatant_id].name for f in fights if combatant_id in f.combatants), "someone")


def disclose(caller: Caller, changes: Sequence[Change], digests: Sequence[bytes]) -> list[LoggedEvent]:
    """`changes` are one whole revision."""
    ends = (changes[0].before, changes[-1].after)
    secret_roll = any(change.event.rolled.roll.secret for change in changes)
    logged = []
    for change, digest in zip(changes, digests, strict=True):
        # Hit points are rolled before their combatant is added, so only the revision's end knows the roller.
        fights = (change.after, change.before, ends[1])
        event, disclosure = change.event, DISCLOSURE_WHOLE
        if not caller.game_master:
            event = redact(Moment(Sight(caller, fights, ends), event, change.before, secret_roll))
            if event != change.event:
                disclosure = DISCLOSURE_PARTIAL if event.WhichOneof("kind") else DISCLOSURE_WITHHELD
        text = narrate(event, partial(_name_in, fights))
        logged.append(LoggedEvent(event=event, disclosure=disclosure, text=text, digest=digest))
    return logged


_ID_FIELDS = {"combatant_id", "actor_id", "target_id", "source_id", "bearer_id"}
_ID_LISTS = {"combatant_ids", "target_ids", "overridden_ids"}


def combatants_named(message: Message) -> Iterator[str]:
    """The ids of the combatants that an event is about."""
    for field, value in message.ListFields():
        if field.name in _ID_FIELDS:
            yield value
        elif field.name in _ID_LISTS:
            yield from value
        elif field.message_type and field.name not in ("sheet", "declaration", "options", "roll"):
            for part in value if field.is_repeated else (value,):
                yield from combatants_named(part)
