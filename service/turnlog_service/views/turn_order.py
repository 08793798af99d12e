"""An encounter's state and turn order as one caller may see them."""

from collections.abc import Hashable

from turnlog.v1.access_pb2 import ROLE_GAME_MASTER, ROLE_PLAYER, ROLE_SPECTATOR
from turnlog.v1.view_pb2 import View
from turnlog_service.encounter.state import Caller, Encounter
from turnlog_service.encounter.system import System
from turnlog_service.encounter.undo import redoable, undoable
from turnlog_service.fields import as_field
from turnlog_service.views.board import PROMPTS, Board

_PUBLIC = Caller("", "", ROLE_SPECTATOR)
_MAX_AUDIENCES = 64


def audience(caller: Caller) -> Hashable:
    """Callers with the same audience see the same."""
    return caller if caller.role == ROLE_PLAYER else caller.game_master


def _marked_yours(combatant: bytes) -> bytes:
    view = View.FromString(combatant)
    view.combatants[0].yours = True
    return view.SerializeToString()


class Viewer:
    """Builds one audience's views of one encounter: a board, and what is that audience's own."""

    def __init__(
        self, system: System, encounter_id: str, caller: Caller, public: Board | None = None
    ) -> None:
        self._system, self._caller = system, caller
        self._board = Board(system, encounter_id, caller)
        self._public = None if caller.game_master else public
        self._role = ROLE_GAME_MASTER if caller.game_master else caller.role
        self._yours: dict[str, tuple[bytes, bytes]] = {}
        self._standing = (0, 0, View(role=self._role).SerializeToString())
        self._shown: Encounter | None = None
        self._wrapped = b""

    def _parts(self, encounter: Encounter, head: bytes) -> list[bytes]:
        caller, own = self._caller, self._caller.combatant_ids
        board = self._public or self._board
        if board.encounter is not encounter:
            board.show(encounter, head)
        # A player of visible party members knows no more of the fight than a spectator does.
        if not own.isdisjoint(board.veiled):
            board = self._board
            if board.encounter is not encounter:
                board.show(encounter, head)
        parts = board.parts.copy()
        for key in own:
            if (position := board.positions.get(key)) is not None:
                kept = self._yours.get(key)
                if kept is None or kept[0] is not parts[position]:
                    kept = self._yours[key] = (parts[position], _marked_yours(parts[position]))
                parts[position] = kept[1]
        if board is self._public and not own.isdisjoint(board.awaited.combatant_ids):
            parts[PROMPTS] = board.awaited.shown(board.sight(caller, encounter.fight))
        undo, redo = undoable(encounter, caller), redoable(encounter, caller) if encounter.undone else 0
        if undo != self._standing[0] or redo != self._standing[1]:
            standing = View()
            standing.role, standing.undo_revision, standing.redo_revision = self._role, undo, redo
            self._standing = (undo, redo, standing.SerializeToString())
        parts.append(self._standing[2])
        return parts

    def wrapped(self, encounter: Encounter, head: bytes) -> bytes:
        """A serialized message whose field 1 is the view, such as `WatchTurnOrderResponse`."""
        if encounter is not self._shown:
            view = b"".join(self._parts(encounter, head))
            self._shown, self._wrapped = encounter, as_field(1, view)
        return self._wrapped

    def serialized(self, encounter: Encounter, head: bytes) -> bytes:
        return b"".join(self._parts(encounter, head))

    def view(self, encounter: Encounter, head: bytes) -> View:
        return View.FromString(self.serialized(encounter, head))


class Gallery:
    """The viewers of one live encounter, who share what they can."""

    def __init__(self, system: System, encounter_id: str) -> None:
        self._system, self._encounter_id = system, encounter_id
        self._public = Board(system, encounter_id, _PUBLIC)
        self._viewers: dict[Hashable, Viewer] = {}

    def viewer(self, caller: Caller) -> Viewer:
        key = audience(caller)
        viewer = self._viewers.get(key)
        if viewer is None:
            if len(self._viewers) >= _MAX_AUDIENCES:
                self._viewers.clear()
            viewer = self._viewers[key] = Viewer(self._system, self._encounter_id, caller, self._public)
        return viewer
