"""The views that a player's or spectator's archive of format 2 records."""

from collections.abc import Container

from google.protobuf.message import DecodeError

from turnlog.changes import apply_change
from turnlog.v1.log_pb2 import PublicRecord
from turnlog.v1.view_pb2 import View, ViewChange
from turnlog_service.audit.archive import Damaged
from turnlog_service.audit.containment import contains
from turnlog_service.audit.entries import Sealed

# Their own hidden combatants and veiled places can change these altogether.
_OF_OWN_TURNS = ("next_combatant_ids", "next_round", "turn_began_ms")
# The fields of a `View` in which a player can know more than a spectator.
_OWN_FIELDS = {"sides", "combatants", "slots", "active_slot_id", "active_combatant_ids", *_OF_OWN_TURNS}
# A player's own view is made at the export, and the public record of release 0.2.0 lacks this.
_OWN_FIELDS.add("takes_totals")


def _adds_to(own: View, public: View, own_ids: Container[str]) -> bool:
    if any(
        field.name not in _OWN_FIELDS and getattr(public, field.name) != value
        for field, value in own.ListFields()
    ):
        return False
    expected = View()
    expected.CopyFrom(public)
    # A slot in which only hidden combatants still act is active to their players alone.
    for slot in expected.slots:
        if slot.id == own.active_slot_id != public.active_slot_id:
            slot.ClearField("status")
    for name in _OF_OWN_TURNS:
        expected.ClearField(name)  # type: ignore[arg-type]
    for who in expected.combatants:
        if who.id in own_ids:
            who.ClearField("status")
    return contains(own, expected)


class RecordedViews:
    """Follows an archive's revisions in order."""

    def __init__(self, own_ids: Container[str]) -> None:
        """`own_ids` are the combatants of the archive's reader."""
        self._own_ids = own_ids
        self._public = View()
        # The archive's own reader's.
        self.view = View()

    def follow(self, sealed: Sealed) -> None:
        try:
            if sealed.public_record is None:
                change = ViewChange.FromString(sealed.view_change or b"")
            else:
                change = PublicRecord.FromString(sealed.public_record).view_change
            self.view = self._public = apply_change(self._public, change)
            if sealed.own_view is not None:
                self.view = apply_change(self._public, ViewChange.FromString(sealed.own_view))
        except (KeyError, DecodeError):
            raise Damaged(sealed.revision, "its view does not follow from the one before") from None
        if sealed.own_view is not None and not _adds_to(self.view, self._public, self._own_ids):
            raise Damaged(sealed.revision, "a player's own view does not agree with what everyone may see")
