"""Turns a request's commands into events, or refuses all of them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from google.protobuf.struct_pb2 import Struct

from turnlog.v1 import command_pb2 as cmd
from turnlog.v1 import event_pb2 as ev
from turnlog.v1.access_pb2 import ROLE_PLAYER
from turnlog.v1.view_pb2 import PHASE_ENDED, PHASE_TURNS
from turnlog_service.encounter import (
    answers,
    combatants,
    effects,
    forms,
    limits,
    order,
    rounds,
    sides,
    turns,
    undo,
    vitals,
)
from turnlog_service.encounter.replay import FORMAT_VERSION, evolve
from turnlog_service.encounter.state import Encounter, Step
from turnlog_service.encounter.table import Table
from turnlog_service.refusal import denied, invalid, not_now, over_limit


def _options(table: Table, given: Struct) -> Struct:
    options = forms.checked(table.system.options_type, given, "options")
    table.system.check_options(forms.pack(options))
    return options


def _configure(table: Table, command: cmd.Configure) -> None:
    fight = table.fight
    options = (
        _options(table, command.options) if command.HasField("options") else Struct.FromString(fight.options)
    )
    if (
        forms.pack(options) != fight.options
        and fight.phase < PHASE_TURNS
        and (fight.declarations or effects.initiative_results(fight))
    ):
        raise not_now(
            "ROUND_UNDER_WAY", "Declarations or rolls rest on these options. Settle the order first."
        )
    settings = command.settings if command.HasField("settings") else fight.settings
    table.emit(
        ev.Configured(name=limits.name(command.name) or fight.name, settings=settings, options=options)
    )


def _roll_dice(table: Table, command: cmd.RollDice) -> None:
    roller = table.own(command.combatant_id) if command.combatant_id else None
    table.roll(command.dice, limits.name(command.purpose, "A roll's purpose"), roller)


def _add_note(table: Table, command: cmd.AddNote) -> None:
    if not (text := limits.note(command.text)):
        raise invalid("MISSING_FIELD", "The note is empty. Write something.")
    table.emit(ev.NoteAdded(text=text, public=command.public))


def _add_entropy(table: Table, command: cmd.AddEntropy) -> None:
    text = limits.required_name(command.text, "The entropy's text")
    table.commit_seeds()
    table.emit(ev.EntropyAdded(text=text))


def _rotate_seed(table: Table, command: cmd.RotateSeed) -> None:
    table.reveal_seeds()
    table.commit_seeds()


_Handler = Callable[[Table, Any], None]
_FOR_PLAYERS: Mapping[str, _Handler] = {
    "declare": answers.declare,
    "roll_due": answers.roll_due,
    "choose": answers.choose,
    "record_action": turns.record_action,
    "end_turn": turns.end_turn,
    "roll_dice": _roll_dice,
    "damage": vitals.damage,
    "heal": vitals.heal,
    "apply_effect": effects.apply_effect,
    "remove_effect": effects.remove_effect,
    "add_note": _add_note,
    "add_entropy": _add_entropy,
}
_HANDLERS: Mapping[str, _Handler] = {
    **_FOR_PLAYERS,
    "add_combatants": combatants.add_combatants,
    "edit_combatant": combatants.edit_combatant,
    "remove_combatants": combatants.remove_combatants,
    "set_side": sides.set_side,
    "remove_side": sides.remove_side,
    "set_group": sides.set_group,
    "remove_group": sides.remove_group,
    "configure": _configure,
    "start_fight": rounds.start_fight,
    "move_on": rounds.move_on,
    "move_in_order": order.move_in_order,
    "reset_round": rounds.reset_round,
    "end_fight": rounds.end_fight,
    "set_vitals": vitals.set_vitals,
    "rotate_seed": _rotate_seed,
}
# These name no turn or prompt. A run of them moves the fight on once, since each look costs a pass over it.
_UNPROMPTED = frozenset(
    (
        "add_combatants",
        "edit_combatant",
        "declare",
        "roll_dice",
        "damage",
        "heal",
        "set_vitals",
        "apply_effect",
        "remove_effect",
        "add_note",
        "add_entropy",
    )
)


def _carry_out(table: Table, commands: Sequence[cmd.Command]) -> None:
    if len(commands) > limits.MAX_COMMANDS:
        raise over_limit(f"A request may hold at most {limits.MAX_COMMANDS:,} commands. Split it.")
    game_master, behind = table.caller.game_master, False
    for command in commands:
        kind = command.WhichOneof("kind")
        if behind and kind not in _UNPROMPTED:
            rounds.advance(table)
        if kind is None:
            raise invalid(
                "MISSING_FIELD", "A command is empty, or newer than this server. Set one of its kinds."
            )
        if kind not in _HANDLERS:
            raise invalid("NOT_ALONE", "An undo or redo must be alone in its request. Send it by itself.")
        if not game_master and kind not in _FOR_PLAYERS:
            raise denied("GAME_MASTER_ONLY", f"Only the game master may send {kind}. Ask them.")
        if table.drew and not game_master:
            # A later command could be built to fail on a bad roll, and so take that roll back unseen.
            raise invalid(
                "ROLL_NOT_LAST", "A player's roll must come last in its request. Send the rest after."
            )
        if table.fight.phase == PHASE_ENDED and kind != "add_note":
            raise not_now("FIGHT_ENDED", "The fight has ended. Undo that, or start a new encounter.")
        _HANDLERS[kind](table, getattr(command, kind))
        if not (behind := kind in _UNPROMPTED):
            rounds.advance(table)
    if behind:
        rounds.advance(table)


def _outcome(table: Table, past: Mapping[int, Encounter]) -> Encounter:
    before, events = table.encounter, table.events
    sequence = before.sequence + len(events)
    # A full log can still be ended, so that its seeds are revealed.
    if sequence > limits.MAX_EVENTS and not events[0].HasField("fight_ended"):
        raise over_limit(
            f"An encounter may hold at most {limits.MAX_EVENTS:,} events. End it and start anew."
        )
    if past or table.fight is before.fight:
        return evolve(table.system, before, events, past)
    # The table has applied every event already.
    step = Step(before.revision + 1, before.step.revision, table.caller.id, table.rolled)
    return Encounter(table.fight, table.ledger, step, (), step.revision, sequence)


def decide(table: Table, commands: Sequence[cmd.Command], past: Mapping[int, Encounter]) -> Encounter:
    """Fills `table.events` and gives the state after them. `past` holds what `undo.needs_past` names."""
    game_master = table.caller.game_master
    if not game_master and table.caller.role != ROLE_PLAYER:
        raise denied("SPECTATOR", "A spectator only watches. Ask the game master for a player's invitation.")
    if not commands:
        raise invalid("MISSING_FIELD", "commands is empty. Give at least one.")
    if not game_master and sum(command.ByteSize() for command in commands) > limits.MAX_PLAYER_BYTES:
        raise over_limit(f"A player's request may have at most {limits.MAX_PLAYER_BYTES:,} bytes. Split it.")
    if len(commands) == 1 and commands[0].WhichOneof("kind") in ("undo", "redo"):
        undo.jump(table, commands[0], past)
    else:
        _carry_out(table, commands)
    return _outcome(table, past)


def create(table: Table, created: ev.EncounterCreated, commands: Sequence[cmd.Command]) -> Encounter:
    """Decides revision 1 on an empty table."""
    table.emit(
        ev.EncounterCreated(
            format_version=FORMAT_VERSION,
            encounter_id=created.encounter_id,
            name=limits.name(created.name) or "Encounter",
            system_id=table.system.id,
            options=_options(table, created.options),
            settings=created.settings,
            parent=created.parent if created.HasField("parent") else None,
        )
    )
    table.commit_seeds()
    _carry_out(table, commands)
    return _outcome(table, {})
