"""An encounter's state and turn order as one caller may see them."""

from collections.abc import Hashable

from google.protobuf.wrappers_pb2 import BytesValue

from turnlog.v1.access_pb2 import ROLE_GAME_MASTER, ROLE_PLAYER, ROLE_SPECTATOR
from turnlog.v1.view_pb2 import View
from turnlog_service.encounter.state import Caller, Encounter
from turnlog_service.encounter.system import System
from turnlog_service.encounter.undo import redoable, undoable
from turnlog_service.views.board import Board
from turnlog_service.views.prompts import prompts

_PUBLIC = Caller("", "", ROLE_SPECTATOR)
_MAX_AUDIENCES = 64


def audience(caller: Caller) -> Hashable:
    """Callers with the same audience see the same."""
    return caller if caller.role == ROLE_PLAYER else caller.game_master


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
        self._serialized = self._wrapped = b""

    def _marked_yours(self, key: str, plain: bytes) -> bytes:
        kept = self._yours.get(key)
        if kept is None or kept[0] is not plain:
            view = View.FromString(plain)
            view.combatants[0].yours = True
            kept = self._yours[key] = (plain, view.SerializeToString())
        return kept[1]

    def serialized(self, encounter: Encounter, head: bytes) -> bytes:
        if encounter is self._shown:
            return self._serialized
        caller, own = self._caller, self._caller.combatant_ids
        board = self._public or self._board
        board.show(encounter, head)
        # A player of visible party members knows no more of the fight than a spectator does.
        if board is self._public and not own.isdisjoint(board.veiled):
            board = self._board
            board.show(encounter, head)
        roster, asked = board.roster, board.prompts
        if own:
            roster = roster.copy()
            for key in own:
                if key in roster:
                    roster[key] = self._marked_yours(key, roster[key])
            if board is self._public and not own.isdisjoint(board.prompted):
                fight = encounter.fight
                asked = View(
                    prompts=prompts(self._system, fight, board.sight(caller, fight))
                ).SerializeToString()
        undo, redo = undoable(encounter, caller), redoable(encounter, caller) if encounter.undone else 0
        if undo != self._standing[0] or redo != self._standing[1]:
            standing = View(role=self._role, undo_revision=undo, redo_revision=redo)
            self._standing = (undo, redo, standing.SerializeToString())
        self._serialized = b"".join((board.rest, *roster.values(), asked, self._standing[2]))
        self._shown, self._wrapped = encounter, b""
        return self._serialized

    def wrapped(self, encounter: Encounter, head: bytes) -> bytes:
        """A serialized message whose field 1 is the view, such as `WatchTurnOrderResponse`."""
        if encounter is not self._shown or not self._wrapped:
            wrapper = BytesValue()
            wrapper.value = self.serialized(encounter, head)
            self._wrapped = wrapper.SerializeToString()
        return self._wrapped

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
