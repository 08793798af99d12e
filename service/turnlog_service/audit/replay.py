"""An archive's state at any revision: by the real rules for a game master's, by its recorded views for
others'."""

from collections.abc import Iterator

from turnlog.v1.access_pb2 import ROLE_GAME_MASTER, ROLE_PLAYER, ROLE_SPECTATOR
from turnlog.v1.view_pb2 import View
from turnlog_service import games
from turnlog_service.audit.archive import Damaged
from turnlog_service.audit.entries import Sealed
from turnlog_service.audit.first_format import evolve_redacted
from turnlog_service.audit.recorded_views import RecordedViews
from turnlog_service.audit.verify import Checked, Source, Verifier
from turnlog_service.encounter.engine.replay import Replay
from turnlog_service.encounter.state import Caller, Encounter, Fight
from turnlog_service.log import chain
from turnlog_service.refusal import Code, Refusal
from turnlog_service.systems import registry
from turnlog_service.views.knowledge import GAME_MASTER
from turnlog_service.views.view import view

_ROLES = {"game master": ROLE_GAME_MASTER, "player": ROLE_PLAYER, "spectator": ROLE_SPECTATOR}


class ArchiveFold:
    """Folds a game master's archive. Events that verify can still be nonsense, which is damage, not a
    crash."""

    def __init__(self, verifier: Verifier) -> None:
        self.rules = games.STAND_INS
        self._verifier = verifier
        self._replay = Replay(registry.STAND_IN, ())
        self._head = chain.GENESIS

    @property
    def state(self) -> Encounter:
        return self._replay.state

    def apply(self, sealed: Sealed) -> None:
        if sealed.revision == 1:
            self._replay = Replay(
                registry.for_replay(self._verifier.created.system_id), self._verifier.first_pass.targets
            )
        step, undo = self.state.step, sealed.entries[0].event.undone
        if undo.revision and (undo.revision, undo.restores) != (step.revision, step.before):
            raise Damaged(sealed.revision, "it undoes a revision that is not the latest")
        try:
            self._replay.apply(sealed.events)
        except Exception:
            raise Damaged(sealed.revision, "its events cannot be replayed") from None
        self.rules = games.rules_of(self.state.fight) if sealed.revision == 1 else self.rules
        self._head = sealed.head

    def view(self, caller: Caller) -> View:
        try:
            return view(self.rules, caller, self._verifier.created.encounter_id, self.state, self._head)
        except Exception:
            raise Damaged(self.state.revision, "the fight after it cannot be shown") from None


class Playback:
    """The state at one revision. The whole archive is verified on the way."""

    def __init__(self, file: Source, revision: int | None = None) -> None:
        self.verifier = Verifier(file, through=revision or 0)
        last = self.verifier.header.revisions
        if revision is not None and not 1 <= revision <= last:
            cause = f"There is no revision {revision}."
            raise Refusal(Code.OUT_OF_RANGE, "NO_SUCH_REVISION", cause, f"Ask for 1 to {last}.")
        self._through, self._revision, self._head = revision or last, 0, b""
        # One of these three is used, by the kind of archive.
        self._fold, self._fight = ArchiveFold(self.verifier), Fight()
        self._recorded = RecordedViews(self.verifier.header.combatant_ids)

    def _observe(self, checked: Checked) -> None:
        sealed, header = checked.sealed, self.verifier.header
        if sealed.revision > self._through:
            return
        self._revision, self._head = sealed.revision, sealed.head
        if header.complete:
            self._fold.apply(sealed)
        elif header.turnlog_archive == 1:
            # Leaving out the revisions that are undone gives the same state as undoing them.
            for event in () if checked.void else sealed.events:
                self._fight = evolve_redacted(self._fight, event)
        else:
            self._recorded.follow(sealed)

    def steps(self) -> Iterator[int]:
        return self.verifier.steps(self._observe)

    @property
    def caveat(self) -> str:
        """How the view differs from the one that the server gave, if it does."""
        header = self.verifier.header
        if header.complete:
            rules = self._fold.rules
            missing = "system" if rules.system is games.STAND_INS.system else "ruleset"
            installed = missing == "ruleset" and rules.ruleset is not games.STAND_INS.ruleset
            return "" if installed else f"It has no prompts, because its {missing} is not installed."
        if header.turnlog_archive == 1:
            return (
                "This older archive shows everyone as last seen, "
                "and a latecomer's slot last until it is reached."
            )
        unproved = (
            "" if self.verifier.findings.all_proved else " Not all of it is proved: see `turnlog verify`."
        )
        return f"An archive without the secrets holds no prompts.{unproved}"

    def view(self) -> View:
        """As far as the steps have come."""
        header, shown = self.verifier.header, View()
        if header.complete:
            shown = self._fold.view(GAME_MASTER)
        elif header.turnlog_archive == 1:
            shown = view(games.STAND_INS, GAME_MASTER, "", Encounter(self._fight), b"")
        else:
            shown.CopyFrom(self._recorded.view)
        if self.caveat:
            shown.ClearField("prompts")
        shown.encounter_id, shown.role = self.verifier.created.encounter_id, _ROLES[header.audience]
        shown.revision, shown.head = self._revision, self._head.hex()
        for who in shown.combatants:
            who.yours = who.id in header.combatant_ids
        return shown
