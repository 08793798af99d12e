"""The round's slots in a board, kept serialized, so that a new turn costs only the slots that it passes."""

from bisect import bisect_right

from turnlog.v1 import turn_pb2
from turnlog.v1.turn_pb2 import SLOT_STATUS_ACTIVE, SLOT_STATUS_DONE, SLOT_STATUS_WAITING
from turnlog.v1.view_pb2 import View
from turnlog_service.encounter.order import place_message
from turnlog_service.encounter.state import Fight, Rank, Slot, by_rank
from turnlog_service.views.sight import Sight


def _serialized(slot: Slot, status: turn_pb2.SlotStatus.ValueType, sight: Sight) -> bytes:
    if sight.caller.game_master:
        places = [place_message(place) for place in slot.places]
    else:
        places = sight.places(slot.places, reached=status != SLOT_STATUS_WAITING)
    shown = turn_pb2.Slot(id=slot.id, label=slot.label, status=status, once=slot.once, places=places)
    return View(slots=[shown]).SerializeToString() if places else b""


class Slots:
    """Good for as long as the sight's levels stay the same."""

    def __init__(self) -> None:
        # What `_joined` shows: the slots, the rank reached, the slots passed and the active one's id.
        self._basis: tuple[tuple[Slot, ...], Rank, frozenset[str], str] | None = None
        self._joined = b""
        self._parts: list[bytes] = []
        # By slot id: its position, the slot, and its bytes in each status that it has had.
        self._kept: dict[str, tuple[int, Slot, dict[int, bytes]]] = {}

    def _lay_out(self, slots: tuple[Slot, ...]) -> None:
        old, self._kept, self._parts = self._kept, {}, [b""] * len(slots)
        for position, slot in enumerate(slots):
            kept = old.get(slot.id)
            self._kept[slot.id] = (position, slot, kept[2] if kept and kept[1] == slot else {})

    def shown(self, fight: Fight, active_id: str, sight: Sight) -> bytes:
        """As part of a `View`."""
        slots, last = fight.slots, self._basis
        basis = (slots, fight.reached, fight.passed, active_id)
        if basis == last:
            return self._joined
        self._basis = None
        if last and last[0] == slots and last[2] == fight.passed:
            low, high = sorted((last[1], fight.reached))
            stale = {*range(bisect_right(slots, low, key=by_rank), bisect_right(slots, high, key=by_rank))}
            for key in (last[3], active_id):
                if key in self._kept:
                    stale.add(self._kept[key][0])
        else:
            self._lay_out(slots)
            stale = {*range(len(slots))}
        for position in stale:
            slot = slots[position]
            if slot.id == active_id:
                status = SLOT_STATUS_ACTIVE
            else:
                status = SLOT_STATUS_WAITING if fight.waiting(slot) else SLOT_STATUS_DONE
            known = self._kept[slot.id][2]
            if status not in known:
                known[status] = _serialized(slot, status, sight)
            self._parts[position] = known[status]
        self._basis, self._joined = basis, b"".join(self._parts)
        return self._joined
