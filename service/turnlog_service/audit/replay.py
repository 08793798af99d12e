"""Folds a game master's archive with the real rules, and redacts it for others."""

from collections.abc import Callable, Iterator
from typing import IO

from turnlog.v1.access_pb2 import ROLE_GAME_MASTER, ROLE_SPECTATOR
from turnlog.v1.view_pb2 import View
from turnlog_service.audit.archive import Damaged
from turnlog_service.audit.board import Board
from turnlog_service.audit.entries import Sealed, redacted
from turnlog_service.audit.verify import Checked, Verifier
from turnlog_service.encounter.replay import Replay
from turnlog_service.encounter.state import Caller, Encounter
from turnlog_service.log import chain
from turnlog_service.refusal import Code, Refusal
from turnlog_service.systems import registry
from turnlog_service.views.history import Change, disclose
from turnlog_service.views.turn_order import Viewer

GAME_MASTER = Caller("", "", ROLE_GAME_MASTER)
# No sender has this id, so it is shown nobody's private notes or rolls.
SPECTATOR = Caller(":spectator", "", ROLE_SPECTATOR)


class Fold:
    """Events that verify can still be nonsense, such as damage to nobody. That is damage too, not a crash."""

    def __init__(self, verifier: Verifier) -> None:
        self._verifier = verifier
        self._replay = Replay(registry.STAND_IN, ())
        self._head = chain.GENESIS

    @property
    def state(self) -> Encounter:
        return self._replay.state

    def apply(self, sealed: Sealed) -> list[Change]:
        if sealed.revision == 1:
            system = registry.for_replay(self._verifier.created.system_id)
            self._replay = Replay(system, self._verifier.survey.targets)
        step, undo = self.state.step, sealed.entries[0].event.undone
        if undo.revision and (undo.revision, undo.restores) != (step.revision, step.before):
            raise Damaged(sealed.revision, "it undoes a revision that is not the latest")
        changes: list[Change] = []
        try:
            self._replay.apply(sealed.events, lambda *change: changes.append(Change(*change)))
        except Exception:
            raise Damaged(sealed.revision, "its events cannot be replayed") from None
        self._head = sealed.head
        return changes

    def view(self, caller: Caller) -> View:
        try:
            viewer = Viewer(self._replay.system, self._verifier.created.encounter_id, caller)
            return viewer.view(self.state, self._head)
        except Exception:
            raise Damaged(self.state.revision, "the fight after it cannot be shown") from None


class Playback:
    """The state at one revision. The whole archive is verified on the way."""

    def __init__(self, file: IO[bytes], revision: int | None = None) -> None:
        self.verifier = Verifier(file, through=revision or 0)
        last = self.verifier.header.revisions
        if revision is not None and not 1 <= revision <= last:
            message = f"There is no revision {revision}. Ask for 1 to {last}."
            raise Refusal(Code.OUT_OF_RANGE, "NO_SUCH_REVISION", message)
        self._revision = revision or last
        self._fold, self._board = Fold(self.verifier), Board()

    def _observe(self, checked: Checked) -> None:
        if checked.sealed.revision <= self._revision:
            self._board.apply(checked)
            if self.verifier.header.complete:
                self._fold.apply(checked.sealed)

    def steps(self) -> Iterator[int]:
        return self.verifier.steps(self._observe)

    @property
    def exact(self) -> bool:
        """Whether the view is the one that the server gave. That takes every event, and the rules."""
        return self.verifier.header.complete and self.verifier.created.system_id in registry.installed()

    def view(self) -> View:
        return self._fold.view(GAME_MASTER) if self.exact else self._board.view(self.verifier.header.audience)


def redact_archive(verifier: Verifier, keep: Callable[[Sealed], object]) -> Iterator[int]:
    """Hands on each revision of a game master's archive as a spectator would get it."""
    fold = Fold(verifier)

    def observe(checked: Checked) -> None:
        sealed = checked.sealed
        shown = disclose(SPECTATOR, fold.apply(sealed), [entry.digest for entry in sealed.entries])
        keep(redacted(sealed, shown))

    return verifier.steps(observe)
