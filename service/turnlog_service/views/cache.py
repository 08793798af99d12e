"""Remembers the latest views of one encounter, so that each is made once. It gives what `view.view` would."""

from collections.abc import Hashable, Sequence
from operator import attrgetter
from typing import TypeVar

from turnlog.v1.event_pb2 import Event
from turnlog.v1.view_pb2 import CombatantView, View
from turnlog_service.encounter.rules import Rules
from turnlog_service.encounter.state import Caller, Encounter, Fight
from turnlog_service.views import view
from turnlog_service.views.changes import change
from turnlog_service.views.history import public_record
from turnlog_service.views.knowledge import SPECTATOR, Knowledge, audience, knows_only_the_public
from turnlog_service.views.pieces import NOTHING, CombatantPiece, Pieces, updated
from turnlog_service.views.prompts import NO_COMPANY, Awaited, Company, notices, prompts
from turnlog_service.wire import MAX_ANSWER_BYTES

T = TypeVar("T")

_MOST_AUDIENCES = 64
_YOURS = CombatantView(yours=True).SerializeToString()
_whole = attrgetter("whole")


def _remember(kept: dict[Hashable, T], key: Hashable, value: T) -> None:
    if len(kept) >= _MOST_AUDIENCES and key not in kept:
        kept.clear()
    kept[key] = value


class ViewCache:
    """All that it keeps is immutable, so threads may share it."""

    def __init__(self, rules: Rules, encounter_id: str) -> None:
        self._rules, self._encounter_id = rules, encounter_id
        self._company = NO_COMPANY
        # By audience. A revision is drawn before it is stored, while readers still want the one before.
        self._pieces: dict[Hashable, tuple[Pieces, Pieces]] = {}
        self._views: dict[Hashable, tuple[Encounter, bytes]] = {}
        # The latest fight shown, what it awaits, and the prompts and notices of each audience so far.
        self._asked: tuple[Fight, Awaited, dict[Hashable, bytes]] | None = None

    def keep_company(self, company: Company) -> None:
        """For a campaign's fight: who plays whom from now on."""
        self._company, self._views, self._asked = company, {}, None

    def pieces(self, caller: Caller, fight: Fight) -> Pieces:
        """A player who knows no more than a spectator gets the spectator's, in which nobody is `yours`."""
        if caller is not SPECTATOR and knows_only_the_public(caller, fight):
            caller = SPECTATOR
        newer, older = self._pieces.get(audience(caller), (NOTHING, NOTHING))
        for kept in (newer, older):
            if kept.fight is fight:
                return kept
        pieces = updated(self._rules.system, newer, caller, fight)
        _remember(self._pieces, audience(caller), (pieces, newer))
        return pieces

    def _prompts(self, caller: Caller, fight: Fight) -> bytes:
        asked = self._asked
        if asked is None or asked[0] is not fight:
            asked = self._asked = (fight, Awaited.of(self._rules, fight), {})
        _, due, worded = asked
        if not due.concerns(caller) and knows_only_the_public(caller, fight):
            caller = SPECTATOR
        if (key := audience(caller)) not in worded:
            knowledge = Knowledge(caller, fight)
            shown = View(
                prompts=prompts(self._rules, knowledge, due, self._company),
                notices=notices(self._rules, knowledge),
            )
            worded[key] = shown.SerializeToString()
        return worded[key]

    def view(self, caller: Caller, encounter: Encounter, head: bytes) -> bytes:
        """A serialized `View`."""
        views = self._views
        kept = views.get(audience(caller))
        if kept and kept[0] is encounter:
            return kept[1]
        pieces = self.pieces(caller, encounter.fight)
        combatants = pieces.combatants.copy()
        for key in caller.combatant_ids:
            if piece := combatants.get(key):
                combatants[key] = CombatantPiece.of(piece.sheet, piece.condition + _YOURS)
        own = view.standpoint(caller, self._encounter_id, encounter, head, self._company)
        own.active_combatant_ids.extend(pieces.active_ids)
        own.next_combatant_ids.extend(pieces.next_ids)
        parts = (own.SerializeToString(), pieces.frame, pieces.moment, self._prompts(caller, encounter.fight))
        whole = b"".join((*parts, *map(_whole, combatants.values()), *map(_whole, pieces.slots.values())))
        if len(whole) > MAX_ANSWER_BYTES:
            whole = view.fitted(View.FromString(whole)).SerializeToString()
        _remember(views, audience(caller), (encounter, whole))
        return whole

    def change(self, caller: Caller, before: Fight, after: Fight) -> bytes:
        """A serialized `ViewChange`, apart from prompts, notices and `view.standpoint`."""
        old = self.pieces(caller, before) if before.system_id else NOTHING
        return change(old, self.pieces(caller, after))

    def public_record(self, before: Fight, after: Fight, events: Sequence[Event]) -> bytes:
        return public_record(before, after, events, self.change(SPECTATOR, before, after))
