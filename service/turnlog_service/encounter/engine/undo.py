"""Undo and redo. Both are events that name an earlier state; the log itself never changes."""

from collections.abc import Mapping, Sequence

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.command_pb2 import Command
from turnlog.v1.view_pb2 import PHASE_ENDED
from turnlog_service.encounter.limits import MAX_UNDO_DISTANCE
from turnlog_service.encounter.state import Caller, Encounter
from turnlog_service.encounter.table import Table
from turnlog_service.refusal import denied, exhausted, not_now, over_limit, too_late


def _within_reach(encounter: Encounter, revision: int) -> int:
    return revision if encounter.revision - revision <= MAX_UNDO_DISTANCE else 0


def check_still_within_reach(after: Encounter) -> None:
    """Entropy, undos and redos are no steps, so a player's could put the latest step out of the game master's
    reach."""
    if after.revision - after.step.revision > MAX_UNDO_DISTANCE // 4:
        cause = f"A player may write at most {MAX_UNDO_DISTANCE // 4} revisions in which play does not go on."
        raise exhausted("BUDGET_SPENT", cause, "Play on first.", limit=MAX_UNDO_DISTANCE // 4)


def undoable(encounter: Encounter, caller: Caller) -> int:
    """The revision that the caller's undo would take back, or 0."""
    step = encounter.step
    allowed = caller.game_master or (step.sender_id == caller.id and not step.told)
    return step.revision if allowed and _within_reach(encounter, step.before) else 0


def redoable(encounter: Encounter, caller: Caller) -> int:
    """The revision that the caller's redo would restore, or 0."""
    revision, undoer_id = encounter.undone[-1] if encounter.undone else (0, "")
    return revision if caller.game_master or undoer_id == caller.id else 0


def needs_past(encounter: Encounter, commands: Sequence[Command]) -> int:
    """The revision whose state `decide` needs for these commands, or 0."""
    kind = commands[0].WhichOneof("kind") if len(commands) == 1 else None
    if kind == "undo":
        return _within_reach(encounter, encounter.step.before)
    return encounter.undone[-1][0] if kind == "redo" and encounter.undone else 0


def _check_named(named: int, actual: int) -> None:
    if named and named != actual:
        raise too_late("REVISION_PASSED", f"Revision {named} is no longer next in line.", "Look again first.")


def jump(table: Table, command: Command, past: Mapping[int, Encounter]) -> None:
    encounter, caller = table.encounter, table.caller
    target = needs_past(encounter, [command])
    if command.HasField("undo"):
        _check_named(command.undo.revision, encounter.step.revision)
        if encounter.step.before and not target:
            cause = f"An undo reaches at most {MAX_UNDO_DISTANCE:,} revisions back."
            raise over_limit(
                cause, "Fork the encounter at the revision that you want.", limit=MAX_UNDO_DISTANCE
            )
        if not target:
            raise not_now("NOTHING_TO_UNDO", "There is nothing to undo: no earlier step can be taken back.")
        if not undoable(encounter, caller):
            raise denied(
                "NOT_YOURS",
                "You can undo only your own latest step, if it has no roll and told you nothing of a foe.",
                "Ask the game master.",
            )
        event = table.draft(ev.Undone(revision=encounter.step.revision, restores=target))
    else:
        _check_named(command.redo.revision, target)
        if not target:
            raise not_now(
                "NOTHING_TO_REDO", "There is nothing to redo.", "Only the latest undo can be taken back."
            )
        if not redoable(encounter, caller):
            raise denied("NOT_YOURS", "You can redo only what you undid yourself.", "Ask the game master.")
        event = table.draft(ev.Redone(revision=target))
    table.fight = past[target].fight
    table.record(event)
    if table.fight.phase == PHASE_ENDED:
        table.reveal_seeds()
    else:
        table.commit_seeds()
