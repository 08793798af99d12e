"""Every field that a player may set in a command. A new field is refused until it is named here.

A player says what they do, and never how it comes out. `views/shown_fields.py` is the same table for reading.
"""

from functools import cache

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from turnlog.v1.command_pb2 import Settings
from turnlog_service.refusal import Refusal, denied

# By the name of the message. The commands' own checks say for which combatants.
_FREE = {
    "Command": "declare roll_due choose record_action use_action end_turn roll_dice damage heal stabilize "
    "set_counter drop_concentration apply_effect remove_effect add_note add_entropy undo redo "
    "edit_combatant rest set_absent",
    "AddEntropy": "text",
    "AddNote": "text public",
    "ApplyEffect": "name bearer_ids source_id duration concentration incapacitates condition value recurring "
    "same_casting",
    "Choose": "prompt_id option_id",
    "Damage": "target_ids amount damage_type source_id tags ignore_defences",
    "Declare": "combatant_ids declaration repeat nothing round action",
    "DropConcentration": "combatant_id",
    "EditCombatant": "combatant_id sheet fields portable",
    "EndTurn": "turn combatant_id",
    "Heal": "target_ids amount source_id temporary",
    "RecordAction": "turn actor_id kind name target_ids reaction roll damage damage_type",
    "Redo": "revision",
    "RemoveEffect": "effect_id end_concentration",
    "Rest": "combatant_ids long",
    "RollDice": "dice combatant_id purpose",
    "RollDue": "prompt_id combatant_id",
    "SetAbsent": "combatant_ids absent",
    "SetCounter": "combatant_id name left spend",
    "Stabilize": "target_id",
    "Undo": "revision",
    "UseAction": "turn actor_ids name made_up target_ids ask_for_faces circumstances reaction kind",
    # Parts of commands
    "Action": "name attack attack_bonus attack_dice damage save save_dc half_on_save save_damage healing "
    "temporary effects hit_effects concentration tags multiattack uses recharge counter reaction category "
    "speed casting_time declaration text",
    "Counter": "name max refresh recharge turns_save",
    "Dice": "expression secret",
    "Duration": "rounds until combatant_id",
    "EffectPlan": "name condition value duration timed_by_source recurring incapacitates",
    "Recurring": "damage healing at_end stopped_by save save_dc",
    "Sheet": "name max_hp hp_dice armor_class initiative_bonus dexterity concentration_bonus resistances "
    "immunities vulnerabilities traits stats actions counters challenge_rating",
}
# These say how a roll came out, so they need a table that lets players enter their own.
_ENTERED = {
    "Damage": "critical half_target_ids",
    "Dice": "faces",
    "RecordAction": "outcome",
    "Rest": "full_hit_points",
    "RollDue": "faces",
    "UseAction": "faces outcome",
}
# A sheet is checked by the command that edits it, for what the edit changes.
_CHECKED_LATER = "turnlog.v1.EditCombatant.sheet"


def _is_named(table: dict[str, str], field: FieldDescriptor) -> bool:
    assert field.containing_type is not None
    return field.name in table.get(field.containing_type.name, "").split()


@cache
def is_free(field: FieldDescriptor) -> bool:
    return _is_named(_FREE, field)


def entering_forbidden(what: str, way_out: str, field: str) -> Refusal:
    cause = f"This table lets the service roll, so a player cannot give {what}."
    return denied("ENTERED_ROLLS_FORBIDDEN", cause, way_out, field=field)


def _check_field(field: FieldDescriptor, settings: Settings) -> None:
    words = field.name.removesuffix("_ids").replace("_", " ")
    if _is_named(_ENTERED, field):
        if settings.forbid_player_entered_rolls:
            raise entering_forbidden(f"'{words}'", f"Leave out the {words}.", field.name)
    elif field.containing_oneof and field.containing_oneof.full_name == "turnlog.v1.Command.kind":
        raise game_master_only(field.name)
    else:
        cause = f"Only the game master may give '{words}'."
        raise denied("GAME_MASTER_ONLY", cause, "Leave it out, or ask them.", field=field.name)


def game_master_only(command: str) -> Refusal:
    return denied("GAME_MASTER_ONLY", "Only the game master may do this.", "Ask them.", command=command)


def check(message: Message, settings: Settings) -> None:
    """Refuses a player's command, or a part of one, that sets a field which they may not."""
    for field, value in message.ListFields():
        if not is_free(field):
            _check_field(field, settings)
        inner = field.message_type
        if inner and inner.file.package == "turnlog.v1" and field.full_name != _CHECKED_LATER:
            for part in value if field.is_repeated else (value,):
                check(part, settings)
