"""Turns a request's commands into events, or refuses all of them. It is pure: the context brings the world.

A refused request leaves no trace, so it must not be a free look at dice or secrets. Three rules see to that:

- A player's commands are all checked against the fight as the request finds it, before any is carried out.
- A game master's commands may build on each other, so they are first tried with practice dice.
- A refusal that still comes too late is itself recorded, with every face that was drawn.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.access_pb2 import ROLE_PLAYER
from turnlog.v1.command_pb2 import Command
from turnlog.v1.event_pb2 import Event
from turnlog_service.dice.sources import PracticeDice
from turnlog_service.encounter import limits
from turnlog_service.encounter.checks import budget
from turnlog_service.encounter.engine import rounds, undo
from turnlog_service.encounter.engine.commands import (
    IN_A_FIGHT,
    UNPROMPTED,
    Commands,
    checked_options,
    checked_ruleset_options,
)
from turnlog_service.encounter.engine.replay import evolve, reducer
from turnlog_service.encounter.engine.telling import tells
from turnlog_service.encounter.events.evolve import FORMAT_VERSION, LEDGER_KINDS
from turnlog_service.encounter.request_context import RequestContext
from turnlog_service.encounter.state import Encounter, Step
from turnlog_service.encounter.table import Table
from turnlog_service.encounter.turns import answers
from turnlog_service.refusal import Refusal, as_refusal, denied, invalid, over_limit


class Context(RequestContext, frozen=True, kw_only=True):
    commands: Commands = IN_A_FIGHT


class Decision(Struct, frozen=True):
    """One revision, and the state after it."""

    events: list[Event]
    state: Encounter
    # Set when the events only record a refusal. The caller is refused once they are stored.
    failure: Exception | None = None


class _Passed(Exception):
    """A command has got through its checks."""


class _CheckingTable(Table):
    """Stops a command at its first event."""

    def record(self, event: Event) -> Event:
        raise _Passed


def _table(state: Encounter, context: Context, practice: bool = False, kind: type[Table] = Table) -> Table:
    used = replace(context, dice=PracticeDice(context.dice)) if practice else context
    return kind(state, used, reducer(context.rules.system))


def _check_each(state: Encounter, commands: Sequence[Command], context: Context) -> None:
    table = _table(state, context, practice=True, kind=_CheckingTable)
    for index, command in enumerate(commands):
        # Rolls that are not named may become due through the commands before them.
        if index and command.HasField("roll_due") and not command.roll_due.prompt_id:
            context.commands.kind_of(table, command)
            continue
        with suppress(_Passed):
            context.commands.carry_out(table, command)


def _carry_out_all(
    context: Context, table: Table, commands: Sequence[Command], checked: bool = False
) -> None:
    """`checked` commands can no longer be refused. One that an earlier one has made impossible is passed
    over."""
    if len(commands) > limits.MAX_COMMANDS:
        raise over_limit(f"A request may hold at most {limits.MAX_COMMANDS:,} commands.", "Split it.")
    # Carrying the fight forward and finding the rolls that are due each take a pass over the fight.
    # So a run of unprompted commands shares one, and so does a run of plain rolls.
    known = context.commands
    due: answers.DueRolls | None = None
    plain_so_far = False
    for index, command in enumerate(commands):
        kind = command.WhichOneof("kind")
        plain = bool(due and kind == "roll_due" and due.is_plain(command.roll_due))
        unprompted = kind in UNPROMPTED and commands[index - 1].WhichOneof("kind") in UNPROMPTED
        if index and not unprompted and not (plain and plain_so_far):
            _move_along(table, due)
            due = None
        count = len(table.events)
        try:
            if known.kind_of(table, command) == "roll_due":
                due = due or answers.DueRolls(table)
                plain_so_far = due.is_plain(command.roll_due)
                due.roll(command.roll_due)
            else:
                known.carry_out(table, command)
        except Refusal as refusal:
            if not (checked and index and len(table.events) == count):
                raise
            table.emit(ev.CommandPassedOver(index=index, reason=refusal.reason, message=refusal.cause))
    _move_along(table, due)


def _move_along(table: Table, due: answers.DueRolls | None) -> None:
    if due:
        due.finish()
    rounds.advance(table)


def _decision(table: Table) -> Decision:
    before, events = table.encounter, table.events
    if table.fight is before.fight or table.final:
        return Decision(events, evolve(table.system, before, events, {}))
    # The table has applied every event already.
    told = table.caller.role == ROLE_PLAYER and tells(table.fight, events)
    step = Step(before.revision + 1, before.step.revision, table.caller.id, told)
    sequence, spent = before.sequence + len(events), before.spent
    return Decision(events, Encounter(table.fight, table.ledger, step, (), step.revision, sequence, spent))


def _refusal_on_record(table: Table, context: Context, error: Exception) -> Decision:
    """Keeps the rolls that were made and all that verifying them needs, and nothing that touched the
    fight."""
    state, refusal = table.encounter, as_refusal(error)
    rolls = [index for index, event in enumerate(table.events, 1) if event.rolled.roll.number]
    kept = [
        event
        for event in table.events[: max(rolls, default=0)]
        if event.rolled.roll.number or event.WhichOneof("kind") in LEDGER_KINDS
    ]
    refused = ev.RequestRefused(code=refusal.code, reason=refusal.reason, message=refusal.message)
    blank = _table(state, replace(context, room=limits.MAX_REVISION_BYTES))
    events = [blank.record(blank.draft(refused)), *kept]
    for sequence, event in enumerate(events, state.sequence + 1):
        event.sequence, event.round = sequence, state.fight.round
    return Decision(events, evolve(context.rules.system, state, events, {}), error)


def _check_sender(state: Encounter, commands: Sequence[Command], context: Context) -> None:
    caller = context.caller
    if not caller.game_master and caller.role != ROLE_PLAYER:
        raise denied(
            "SPECTATOR", "A spectator only watches.", "Ask the game master for a player's invitation."
        )
    if not commands:
        raise invalid("MISSING_FIELD", "The request has no command.", "Give at least one.", field="commands")
    if not caller.game_master:
        budget.check(state, caller, commands)
    # A full log can still be ended, so that its seeds are revealed.
    elif state.sequence >= limits.MAX_EVENTS and not only_ends(commands):
        cause = f"An encounter may hold at most {limits.MAX_EVENTS:,} events."
        raise over_limit(cause, "End it and start anew.", limit=limits.MAX_EVENTS)


def only_ends(commands: Sequence[Command]) -> bool:
    return len(commands) == 1 and commands[0].HasField("end_fight")


def decide(state: Encounter, commands: Sequence[Command], context: Context) -> Decision:
    _check_sender(state, commands, context)
    decision = _decided(state, commands, context)
    if not context.caller.game_master:
        undo.check_still_within_reach(decision.state)
    return decision


def _decided(state: Encounter, commands: Sequence[Command], context: Context) -> Decision:
    rules, by_player, first = context.rules, not context.caller.game_master, commands[0].WhichOneof("kind")
    if len(commands) == 1 and first in ("undo", "redo"):
        table = _table(state, context)
        undo.jump(table, commands[0], context.past)
        return Decision(table.events, evolve(rules.system, state, table.events, context.past))

    # Adding combatants is the one command that rolls dice between its checks.
    if len(commands) > 1 or first == "add_combatants":
        if by_player:
            _check_each(state, commands, context)
        else:
            table = _table(state, context, practice=True)
            _carry_out_all(context, table, commands)
            if not table.drew:
                return _decision(table)

    table = _table(state, context)
    try:
        _carry_out_all(context, table, commands, checked=by_player)
    except Exception as error:
        if not (table.drew or (by_player and table.events)):
            raise
        return _refusal_on_record(table, context, error)
    return _decision(table)


def create(created: ev.EncounterCreated, commands: Sequence[Command], context: Context) -> Decision:
    """Decides revision 1."""
    rules, table = context.rules, _table(Encounter(), context)
    table.emit(
        ev.EncounterCreated(
            format_version=FORMAT_VERSION,
            encounter_id=created.encounter_id,
            name=limits.name(created.name) or ("Campaign" if created.campaign else "Encounter"),
            campaign=created.campaign,
            prepared=created.prepared,
            external_ids=limits.external_ids(created.external_ids),
            system_id=rules.system.id,
            options=checked_options(rules, created.options),
            ruleset_id=rules.ruleset.id,
            ruleset_options=checked_ruleset_options(rules, created.ruleset_options),
            settings=created.settings,
            parent=created.parent if created.HasField("parent") else None,
        )
    )
    table.commit_seeds()
    _carry_out_all(context, table, commands)
    return _decision(table)


def enact(state: Encounter, context: Context, act: Callable[[Table], None]) -> Decision:
    """Decides a revision that no command asks for, such as a campaign's note of a fight."""
    table = _table(state, context)
    act(table)
    return _decision(table) if table.events else Decision([], state)
