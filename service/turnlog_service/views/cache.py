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
from turnlog_service.views.prompts import NO_SEATS, Awaited, Seats, notices, prompts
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


class ViewSnapshot(Struct, frozen=True):
    """All the parts of one audience's view of one moment."""

    encounter: Encounter
    seats: Seats
    pieces: Pieces
    asked: Asked
    standpoint: bytes


class ViewUpdate(NamedTuple):
    snapshot: ViewSnapshot
    # Whether `message` is a serialized `View`, or else a `ViewChange`.
    whole: bool
    message: bytes


class _Moment(Struct, frozen=True):
    """The revision that was last shown, with what has been made of it so far."""

    encounter: Encounter
    seats: Seats
    due: Awaited
    # By audience. The sights of players who only look on are also kept by their `view.Rights`.
    asked: dict[Hashable, Asked] = {}
    snapshots: dict[Hashable, ViewSnapshot] = {}
    # By the `id` of the snapshot that each leads to, with the snapshot that it leads from.
    changes: dict[Hashable, tuple[ViewSnapshot, ViewUpdate]] = {}


class ViewCache:
    """It only adds or replaces whole entries, so threads may share it."""

    def __init__(self, rules: Rules, encounter_id: str) -> None:
        self._rules, self._encounter_id = rules, encounter_id
        self._seats = NO_SEATS
        # By audience. A revision is drawn before it is stored, while readers still want the one before.
        self._pieces: dict[Hashable, tuple[Pieces, Pieces]] = {}
        self._views: dict[Hashable, ViewUpdate] = {}
        self._shared_change = (NOTHING, NOTHING, b"")
        self._moment: _Moment | None = None

    def set_seats(self, seats: Seats) -> None:
        """For a campaign's fight: who plays whom from now on."""
        self._seats = seats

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
        if moment is None or moment.encounter is not encounter or moment.seats is not self._seats:
            due = Awaited.of(self._rules, encounter.fight)
            moment = self._moment = _Moment(encounter, self._seats, due)
        return moment

    def _asked(self, viewer: Caller, moment: _Moment) -> Asked:
        if (asked := moment.asked.get(key := audience(viewer))) is None:
            knowledge = Knowledge(viewer, moment.encounter.fight)
            shown = prompts(self._rules, knowledge, moment.due, moment.seats)
            _remember(moment.asked, key, asked := Asked.of(shown, notices(self._rules, knowledge)))
        return asked

    def _snapshot(self, caller: Caller, moment: _Moment, head: bytes) -> ViewSnapshot:
        encounter, fight = moment.encounter, moment.encounter.fight
        if snapshot := moment.snapshots.get(key := audience(caller)):
            return snapshot
        viewer = _viewer(caller, fight)
        answering = caller if viewer is caller or moment.due.concerns(caller) else viewer
        rights = view.rights_of(caller, encounter)
        # Players who only look on have one snapshot between them.
        shared_key = rights if answering is SPECTATOR else key
        if (snapshot := moment.snapshots.get(shared_key)) is None:
            standpoint = view.standpoint(rights, self._encounter_id, encounter, head, moment.seats)
            pieces, asked = self._pieces_of(viewer, fight), self._asked(answering, moment)
            snapshot = ViewSnapshot(encounter, moment.seats, pieces, asked, standpoint.SerializeToString())
            _remember(moment.snapshots, shared_key, snapshot)
        _remember(moment.snapshots, key, snapshot)
        return snapshot

    def _whole(self, caller: Caller, snapshot: ViewSnapshot) -> ViewUpdate:
        kept, pieces = self._views.get(audience(caller)), snapshot.pieces
        if kept and kept.snapshot is snapshot:
            return kept
        ids = View(active_combatant_ids=pieces.active_ids, next_combatant_ids=pieces.next_ids)
        parts = (
            snapshot.standpoint,
            ids.SerializeToString(),
            pieces.frame,
            pieces.moment,
            snapshot.asked.notices,
        )
        listed = (*_with_own(pieces, caller).values(), *pieces.slots.values())
        whole = b"".join((*parts, *snapshot.asked.prompts, *map(_whole, listed)))
        if len(whole) > MAX_ANSWER_BYTES:
            whole = view.fitted(View.FromString(whole)).SerializeToString()
        _remember(self._views, audience(caller), update := ViewUpdate(snapshot, True, whole))
        return update

    def _between(self, old: Pieces, new: Pieces) -> bytes:
        """Most players see what the public record says has changed, so the latest is kept."""
        kept = self._shared_change
        if kept[0] is not old or kept[1] is not new:
            kept = self._shared_change = (old, new, change(old, new))
        return kept[2]

    def _since(
        self, caller: Caller, moment: _Moment, shown: ViewSnapshot, snapshot: ViewSnapshot
    ) -> ViewUpdate:
        old, new, kept = shown.pieces, snapshot.pieces, moment.changes.get(id(snapshot))
        if kept and kept[0] is shown:
            update = kept[1]
        else:
            message = change(old, new) if caller.game_master else self._between(old, new)
            update = ViewUpdate(
                snapshot, False, message + rest_of_change(shown.asked, snapshot.asked, snapshot.standpoint)
            )
            _remember(moment.changes, id(snapshot), (shown, update))
        for own in caller.combatant_ids:
            if (before := old.combatants.get(own)) is not (now := new.combatants.get(own)):
                update = ViewUpdate(snapshot, False, update.message + as_own(before, now))
        return update if len(update.message) < MAX_ANSWER_BYTES else self._whole(caller, snapshot)

    def view(self, caller: Caller, encounter: Encounter, head: bytes) -> bytes:
        """A serialized `View`."""
        return self.update_for(caller, None, encounter, head).message

    def update_for(
        self, caller: Caller, shown: ViewSnapshot | None, encounter: Encounter, head: bytes
    ) -> ViewUpdate:
        """What has changed since this caller was `shown` something, or else the whole view."""
        moment = self._moment_of(encounter)
        snapshot = self._snapshot(caller, moment, head)
        return self._since(caller, moment, shown, snapshot) if shown else self._whole(caller, snapshot)

    def change(self, caller: Caller, before: Fight, after: Fight) -> bytes:
        """A serialized `ViewChange`, apart from prompts, notices and `view.standpoint`."""
        old = self.pieces(caller, before) if before.system_id else NOTHING
        return self._between(old, self.pieces(caller, after))

    def public_record(self, before: Fight, after: Fight, events: Sequence[Event]) -> bytes:
        return public_record(before, after, events, self.change(SPECTATOR, before, after))
