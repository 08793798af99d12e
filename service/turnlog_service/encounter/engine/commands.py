"""Which function carries out each kind of command.

Each function makes all its checks before its first event. `decide` relies on that to check a player's
commands without carrying them out.
"""

from collections.abc import Callable, Mapping
from typing import Any

import msgspec
from google.protobuf.struct_pb2 import Struct

from turnlog.v1 import command_pb2 as cmd
from turnlog.v1 import event_pb2 as ev
from turnlog.v1.view_pb2 import PHASE_ENDED, PHASE_TURNS
from turnlog_service.encounter import concentration, forms, limits
from turnlog_service.encounter.actions import declarations, record_action, use_action
from turnlog_service.encounter.cast import combatants, sides
from turnlog_service.encounter.checks import player_fields
from turnlog_service.encounter.engine import rounds
from turnlog_service.encounter.health import counters, damage, effects
from turnlog_service.encounter.rolls import overruling
from turnlog_service.encounter.rules import Rules
from turnlog_service.encounter.table import Table
from turnlog_service.encounter.turns import active_turn, answers, correcting, moving
from turnlog_service.refusal import Refusal, invalid, not_now

Handler = Callable[[Table, Any], None]


def checked_options(rules: Rules, given: Struct) -> Struct:
    options = forms.checked(rules.system.options_type, given, "options")
    rules.system.check_options(forms.pack(options))
    return options


def checked_ruleset_options(rules: Rules, given: Struct) -> Struct:
    return forms.checked(rules.ruleset.options_type, given, "ruleset's options")


def _ended() -> Refusal:
    return not_now("FIGHT_ENDED", "The fight has ended.", "Undo that, or start a new encounter.")


def _configure(table: Table, command: cmd.Configure) -> None:
    fight, given = table.fight, command.HasField("options")
    options = checked_options(table.rules, command.options) if given else Struct.FromString(fight.options)
    if fight.phase == PHASE_ENDED and (
        forms.pack(options) != fight.options
        or command.HasField("ruleset_options")
        or (command.HasField("settings") and command.settings != fight.settings)
    ):
        raise _ended()
    if (
        forms.pack(options) != fight.options
        and fight.phase < PHASE_TURNS
        and (fight.declarations or fight.initiative_results())
    ):
        raise not_now(
            "ROUND_UNDER_WAY", "Declarations or rolls rest on these options.", "Settle the order first."
        )
    settings = command.settings if command.HasField("settings") else fight.settings
    limits.number(settings.turn_seconds, "A turn's seconds")
    configured = ev.Configured(
        name=limits.name(command.name) or fight.name, settings=settings, options=options
    )
    configured.external_ids.update(limits.external_ids({**fight.external_ids, **command.external_ids}))
    if command.HasField("ruleset_options"):
        configured.ruleset_options.MergeFrom(checked_ruleset_options(table.rules, command.ruleset_options))
    elif fight.ruleset_options:
        configured.ruleset_options.MergeFromString(fight.ruleset_options)
    table.emit(configured)


def _edit_combatant(table: Table, command: cmd.EditCombatant) -> None:
    if not table.caller.game_master:
        raise player_fields.game_master_only("edit_combatant")
    combatants.edit_combatant(table, command)


def _set_group(table: Table, command: cmd.SetGroup) -> None:
    before = {group.id: group for group in table.fight.groups.values()}
    sides.set_group(table, command)
    group = sides.require(table.fight.groups, command.group.name or command.name, "group")
    if group.separate_initiative and group.id in before and not before[group.id].separate_initiative:
        correcting.roll_anew(table, [who.id for who in table.fight.standing() if who.group == group.name])


def _roll_dice(table: Table, command: cmd.RollDice) -> None:
    roller = table.own(command.combatant_id) if command.combatant_id else None
    table.roll(command.dice, limits.name(command.purpose, "A roll's purpose"), roller)


def _remove_effect(table: Table, command: cmd.RemoveEffect) -> None:
    effect = effects.remove_effect(table, command.effect_id, as_its_source=command.end_concentration)
    if command.end_concentration:
        concentration.end(table, effect.source_id)


def _add_note(table: Table, command: cmd.AddNote) -> None:
    if not (text := limits.note(command.text)):
        raise invalid("MISSING_FIELD", "The note is empty.", "Write something.", field="text")
    table.emit(ev.NoteAdded(text=text, public=command.public))


def _add_entropy(table: Table, command: cmd.AddEntropy) -> None:
    text = limits.required_name(command.text, "The entropy's text")
    table.commit_seeds()
    table.emit(ev.EntropyAdded(text=text))


def _rotate_seed(table: Table, command: cmd.RotateSeed) -> None:
    table.reveal_seeds()
    table.commit_seeds()


_HANDLERS: Mapping[str, Handler] = {
    "declare": declarations.declare,
    "roll_due": answers.roll_due,
    "choose": answers.choose,
    "record_action": record_action.record_action,
    "use_action": use_action.use_action,
    "end_turn": active_turn.end_turn,
    "roll_dice": _roll_dice,
    "damage": damage.damage,
    "heal": damage.heal,
    "stabilize": damage.stabilize,
    "set_counter": counters.set_counter,
    "drop_concentration": concentration.drop,
    "apply_effect": effects.apply_effect,
    "remove_effect": _remove_effect,
    "add_note": _add_note,
    "add_entropy": _add_entropy,
    "add_combatants": combatants.add_combatants,
    "edit_combatant": _edit_combatant,
    "remove_combatants": combatants.remove_combatants,
    "set_side": sides.set_side,
    "remove_side": sides.remove_side,
    "set_group": _set_group,
    "remove_group": sides.remove_group,
    "configure": _configure,
    "start_fight": rounds.start_fight,
    "move_on": rounds.move_on,
    "move_in_order": moving.move_in_order,
    "set_initiative": correcting.set_initiative,
    "reset_round": rounds.reset_round,
    "end_fight": rounds.end_fight,
    "set_vitals": damage.set_vitals,
    "overrule": overruling.overrule,
    "rotate_seed": _rotate_seed,
}
# These name no turn or prompt, so they do not need the fight to have been carried forward first.
UNPROMPTED = frozenset(
    (
        "add_combatants",
        "edit_combatant",
        "declare",
        "roll_dice",
        "damage",
        "heal",
        "set_vitals",
        "set_counter",
        "apply_effect",
        "remove_effect",
        "add_note",
        "add_entropy",
    )
)


class Commands(msgspec.Struct, frozen=True):
    """The commands that one kind of log takes."""

    handlers: Mapping[str, Handler]
    # For a command that is not among them.
    out_of_place: Callable[[], Refusal]

    def kind_of(self, table: Table, command: cmd.Command) -> str:
        """Refuses a command that the caller may not send now, whatever it says."""
        kind = command.WhichOneof("kind")
        if kind is None:
            cause = "A command is empty, or newer than this server."
            raise invalid("MISSING_FIELD", cause, "Set one of its kinds.")
        if kind in ("undo", "redo"):
            raise invalid("NOT_ALONE", "An undo or redo must be alone in its request.", "Send it by itself.")
        if kind not in self.handlers:
            raise self.out_of_place()
        if not table.caller.game_master:
            player_fields.check(command, table.fight.settings)
        if table.fight.phase == PHASE_ENDED and kind not in ("add_note", "configure"):
            raise _ended()
        return kind

    def carry_out(self, table: Table, command: cmd.Command) -> None:
        kind = self.kind_of(table, command)
        self.handlers[kind](table, getattr(command, kind))


IN_A_FIGHT = Commands(
    _HANDLERS,
    lambda: invalid(
        "CAMPAIGN_ONLY", "This is done in a campaign, between fights.", "Send it to the campaign."
    ),
)
