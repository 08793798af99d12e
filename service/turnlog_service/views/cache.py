"""Remembers the latest views of one encounter, so that each is made once. It gives what `view.view` would."""

from collections.abc import Hashable, Sequence
from operator import attrgetter
from typing import NamedTuple, TypeVar

from msgspec import Struct

from turnlog.v1.event_pb2 import Event
from turnlog.v1.view_pb2 import View
from turnlog_service.encounter.rules import Rules
from turnlog_service.encounter.state import Caller, Encounter, Fight
from turnlog_service.views import view
from turnlog_service.views.changes import as_own, change, rest_of_change
from turnlog_service.views.history import public_record
from turnlog_service.views.knowledge import SPECTATOR, Knowledge, audience, knows_only_the_public
from turnlog_service.views.pieces import NOTHING, Asked, CombatantPiece, Pieces, updated
from turnlog_service.views.prompts import NO_COMPANY, Awaited, Company, notices, prompts
from turnlog_service.wire import MAX_ANSWER_BYTES

T = TypeVar("T")

_MOST_AUDIENCES = 64
_NO_PIECES = (NOTHING, NOTHING)
_whole = attrgetter("whole")


def _remember(kept: dict[Hashable, T], key: Hashable, value: T) -> None:
    if len(kept) >= _MOST_AUDIENCES and key not in kept:
        kept.clear()
    kept[key] = value


def _viewer(caller: Caller, fight: Fight) -> Caller:
    """A player who knows no more than a spectator gets the spectator's pieces, in which nobody is `yours`."""
    return SPECTATOR if caller is SPECTATOR or knows_only_the_public(caller, fight) else caller


def _with_own(pieces: Pieces, caller: Caller) -> dict[str, CombatantPiece]:
    combatants = pieces.combatants.copy()
    for key in caller.combatant_ids:
        if piece := combatants.get(key):
            combatants[key] = piece.as_yours()
    return combatants


class Sight(Struct, frozen=True):
    """All the parts of one audience's view of one moment."""

    encounter: Encounter
    company: Company
    pieces: Pieces
    asked: Asked
    standpoint: bytes


class News(NamedTuple):
    sight: Sight
    # Whether `message` is a serialized `View`, or else a `ViewChange`.
    whole: bool
    message: bytes


class ViewCache:
    """All that it keeps is immutable, so threads may share it."""

    def __init__(self, rules: Rules, encounter_id: str) -> None:
        self._rules, self._encounter_id = rules, encounter_id
        self._company = NO_COMPANY
        # By audience. A revision is drawn before it is stored, while readers still want the one before.
        self._pieces: dict[Hashable, tuple[Pieces, Pieces]] = {}
        self._sights: dict[Hashable, Sight] = {}
        self._views: dict[Hashable, News] = {}
        # Each with what it was made from.
        self._changes: dict[Hashable, tuple[Sight, News]] = {}
        self._shared_change = (NOTHING, NOTHING, b"")
        # The latest fight shown, what it awaits, and the prompts and notices of each audience so far.
        self._asked: tuple[Fight, Company, Awaited, dict[Hashable, Asked]] | None = None

    def keep_company(self, company: Company) -> None:
        """For a campaign's fight: who plays whom from now on."""
        self._company = company

    def _pieces_of(self, viewer: Caller, fight: Fight) -> Pieces:
        newer, older = self._pieces.get(key := audience(viewer), _NO_PIECES)
        if newer.fight is fight:
            return newer
        if older.fight is fight:
            return older
        pieces = updated(self._rules.system, newer, viewer, fight)
        _remember(self._pieces, key, (pieces, newer))
        return pieces

    def pieces(self, caller: Caller, fight: Fight) -> Pieces:
        return self._pieces_of(_viewer(caller, fight), fight)

    def _prompts(self, caller: Caller, viewer: Caller, fight: Fight, company: Company) -> Asked:
        asked = self._asked
        if asked is None or asked[0] is not fight or asked[1] is not company:
            asked = self._asked = (fight, company, Awaited.of(self._rules, fight), {})
        _, _, due, worded = asked
        if viewer is not caller and due.concerns(caller):
            viewer = caller
        if (key := audience(viewer)) not in worded:
            knowledge = Knowledge(viewer, fight)
            worded[key] = Asked.of(
                prompts(self._rules, knowledge, due, company), notices(self._rules, knowledge)
            )
        return worded[key]

    def _sight(self, caller: Caller, encounter: Encounter, head: bytes) -> Sight:
        sight, company, fight = self._sights.get(key := audience(caller)), self._company, encounter.fight
        if sight is None or sight.encounter is not encounter or sight.company is not company:
            viewer = _viewer(caller, fight)
            pieces, asked = self._pieces_of(viewer, fight), self._prompts(caller, viewer, fight, company)
            standpoint = view.standpoint(caller, self._encounter_id, encounter, head, company)
            sight = Sight(encounter, company, pieces, asked, standpoint.SerializeToString())
            _remember(self._sights, key, sight)
        return sight

    def _whole(self, caller: Caller, sight: Sight) -> News:
        kept, pieces = self._views.get(audience(caller)), sight.pieces
        if kept and kept.sight is sight:
            return kept
        ids = View(active_combatant_ids=pieces.active_ids, next_combatant_ids=pieces.next_ids)
        parts = (sight.standpoint, ids.SerializeToString(), pieces.frame, pieces.moment, sight.asked.notices)
        listed = (*_with_own(pieces, caller).values(), *pieces.slots.values())
        whole = b"".join((*parts, *sight.asked.prompts, *map(_whole, listed)))
        if len(whole) > MAX_ANSWER_BYTES:
            whole = view.fitted(View.FromString(whole)).SerializeToString()
        _remember(self._views, audience(caller), news := News(sight, True, whole))
        return news

    def _between(self, old: Pieces, new: Pieces) -> bytes:
        """Most players see what the public record says has changed, so the latest is kept."""
        kept = self._shared_change
        if kept[0] is not old or kept[1] is not new:
            kept = self._shared_change = (old, new, change(old, new))
        return kept[2]

    def _since(self, caller: Caller, shown: Sight, sight: Sight) -> News:
        kept = self._changes.get(key := audience(caller))
        if kept and kept[0] is shown and kept[1].sight is sight:
            return kept[1]
        old, new = shown.pieces, sight.pieces
        message = change(old, new) if caller.game_master else self._between(old, new)
        for own in caller.combatant_ids:
            if old.combatants.get(own) is not new.combatants.get(own):
                message += as_own(old.combatants.get(own), new.combatants.get(own))
        message += rest_of_change(shown.asked, sight.asked, sight.standpoint)
        news = News(sight, False, message) if len(message) < MAX_ANSWER_BYTES else self._whole(caller, sight)
        _remember(self._changes, key, (shown, news))
        return news

    def view(self, caller: Caller, encounter: Encounter, head: bytes) -> bytes:
        """A serialized `View`."""
        return self._whole(caller, self._sight(caller, encounter, head)).message

    def news(self, caller: Caller, shown: Sight | None, encounter: Encounter, head: bytes) -> News:
        """What has changed since this caller was `shown` something, or else the whole view."""
        sight = self._sight(caller, encounter, head)
        return self._since(caller, shown, sight) if shown else self._whole(caller, sight)

    def change(self, caller: Caller, before: Fight, after: Fight) -> bytes:
        """A serialized `ViewChange`, apart from prompts, notices and `view.standpoint`."""
        old = self.pieces(caller, before) if before.system_id else NOTHING
        return self._between(old, self.pieces(caller, after))

    def public_record(self, before: Fight, after: Fight, events: Sequence[Event]) -> bytes:
        return public_record(before, after, events, self.change(SPECTATOR, before, after))
