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


class _Moment(Struct, frozen=True):
    """The revision that was last shown, with what has been made of it so far."""

    encounter: Encounter
    company: Company
    due: Awaited
    # By audience. The sights of players who only look on are also kept by their `view.Rights`.
    asked: dict[Hashable, Asked] = {}
    sights: dict[Hashable, Sight] = {}
    # By the `id` of the sight that each leads to, with the sight that it leads from.
    changes: dict[Hashable, tuple[Sight, News]] = {}


class ViewCache:
    """It only adds or replaces whole entries, so threads may share it."""

    def __init__(self, rules: Rules, encounter_id: str) -> None:
        self._rules, self._encounter_id = rules, encounter_id
        self._company = NO_COMPANY
        # By audience. A revision is drawn before it is stored, while readers still want the one before.
        self._pieces: dict[Hashable, tuple[Pieces, Pieces]] = {}
        self._views: dict[Hashable, News] = {}
        self._shared_change = (NOTHING, NOTHING, b"")
        self._moment: _Moment | None = None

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

    def _moment_of(self, encounter: Encounter) -> _Moment:
        moment = self._moment
        if moment is None or moment.encounter is not encounter or moment.company is not self._company:
            due = Awaited.of(self._rules, encounter.fight)
            moment = self._moment = _Moment(encounter, self._company, due)
        return moment

    def _asked(self, viewer: Caller, moment: _Moment) -> Asked:
        if (asked := moment.asked.get(key := audience(viewer))) is None:
            knowledge = Knowledge(viewer, moment.encounter.fight)
            shown = prompts(self._rules, knowledge, moment.due, moment.company)
            _remember(moment.asked, key, asked := Asked.of(shown, notices(self._rules, knowledge)))
        return asked

    def _sight(self, caller: Caller, moment: _Moment, head: bytes) -> Sight:
        encounter, fight = moment.encounter, moment.encounter.fight
        if sight := moment.sights.get(key := audience(caller)):
            return sight
        viewer = _viewer(caller, fight)
        answering = caller if viewer is caller or moment.due.concerns(caller) else viewer
        rights = view.rights_of(caller, encounter)
        # Players who only look on have one sight between them.
        shared_key = rights if answering is SPECTATOR else key
        if (sight := moment.sights.get(shared_key)) is None:
            standpoint = view.standpoint(rights, self._encounter_id, encounter, head, moment.company)
            pieces, asked = self._pieces_of(viewer, fight), self._asked(answering, moment)
            sight = Sight(encounter, moment.company, pieces, asked, standpoint.SerializeToString())
            _remember(moment.sights, shared_key, sight)
        _remember(moment.sights, key, sight)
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

    def _since(self, caller: Caller, moment: _Moment, shown: Sight, sight: Sight) -> News:
        old, new, kept = shown.pieces, sight.pieces, moment.changes.get(id(sight))
        if kept and kept[0] is shown:
            news = kept[1]
        else:
            message = change(old, new) if caller.game_master else self._between(old, new)
            news = News(sight, False, message + rest_of_change(shown.asked, sight.asked, sight.standpoint))
            _remember(moment.changes, id(sight), (shown, news))
        for own in caller.combatant_ids:
            if (before := old.combatants.get(own)) is not (now := new.combatants.get(own)):
                news = News(sight, False, news.message + as_own(before, now))
        return news if len(news.message) < MAX_ANSWER_BYTES else self._whole(caller, sight)

    def view(self, caller: Caller, encounter: Encounter, head: bytes) -> bytes:
        """A serialized `View`."""
        return self.news(caller, None, encounter, head).message

    def news(self, caller: Caller, shown: Sight | None, encounter: Encounter, head: bytes) -> News:
        """What has changed since this caller was `shown` something, or else the whole view."""
        moment = self._moment_of(encounter)
        sight = self._sight(caller, moment, head)
        return self._since(caller, moment, shown, sight) if shown else self._whole(caller, sight)

    def change(self, caller: Caller, before: Fight, after: Fight) -> bytes:
        """A serialized `ViewChange`, apart from prompts, notices and `view.standpoint`."""
        old = self.pieces(caller, before) if before.system_id else NOTHING
        return self._between(old, self.pieces(caller, after))

    def public_record(self, before: Fight, after: Fight, events: Sequence[Event]) -> bytes:
        return public_record(before, after, events, self.change(SPECTATOR, before, after))
