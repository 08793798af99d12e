"""Writes the archive of a fight that was played in memory, and is in no store."""

from collections.abc import Iterable

from turnlog_service import games
from turnlog_service.audit.archive import Header, Writer
from turnlog_service.audit.entries import unpacked
from turnlog_service.encounter.engine.decide import Decision
from turnlog_service.encounter.state import Caller, Encounter
from turnlog_service.log import chain
from turnlog_service.views.cache import ViewCache


def archive_of(decisions: Iterable[Decision], caller: Caller) -> bytes:
    """`caller` is a game master."""
    played = list(decisions)
    rules, before, head = games.rules_of(played[0].state.fight), Encounter(), chain.GENESIS
    views, revisions = ViewCache(rules, ""), []
    for decision in played:
        after = decision.state
        record = views.public_record(before.fight, after.fight, decision.events)
        body, head = chain.seal(head, after.revision, decision.events, record)
        revisions.append(unpacked(after.revision, head, body))
        before = after
    writer = Writer(Header.of(caller, len(revisions), head))
    return writer.first_line + b"".join(map(writer.lines, revisions))
