"""Shows combatants who are in no encounter yet: those of a roster, or of the bestiary."""

import json
from collections.abc import Iterable, Iterator

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message
from google.protobuf.struct_pb2 import Struct

from turnlog.v1.action_pb2 import Action
from turnlog.v1.combatant_pb2 import VISIBILITY_VISIBLE, Entry
from turnlog_service.cli.output import render

_SHEET_VALUES = (
    *("max_hp", "initiative_bonus", "armor_class", "dexterity", "concentration_bonus"),
    *("hp_dice", "side", "initiative", "note", "challenge_rating"),
)
_ALWAYS_IN_AN_ACTION = dict.fromkeys(("name", "attack_bonus", "save_dc", "damage"))


def _fields(message: Message) -> dict[str, object]:
    return MessageToDict(message, preserving_proto_field_name=True)


def _form(form: Struct) -> dict[str, object]:
    """A `Struct` keeps whole numbers as floats."""
    return {
        key: int(value) if isinstance(value, float) else value for key, value in sorted(_fields(form).items())
    }


def _action(action: Action) -> dict[str, object]:
    return _ALWAYS_IN_AN_ACTION | _fields(action)


def _combatants(entry: Entry) -> Iterator[dict[str, object]]:
    sheet = entry.sheet
    known = {field.name: value for field, value in (*sheet.ListFields(), *entry.ListFields())}
    alike = {
        **{name: known.get(name) for name in _SHEET_VALUES},
        "hp": known.get("hp", known.get("max_hp")),
        "temp_hp": entry.temp_hp,
        "group": sheet.group or (sheet.name if entry.count > 1 else None),
        "player_character": sheet.player_character,
        "hidden": sheet.visibility > VISIBILITY_VISIBLE,
        "surprised": sheet.surprised,
        "resistances": list(sheet.resistances),
        "immunities": list(sheet.immunities),
        "vulnerabilities": list(sheet.vulnerabilities),
        "external_ids": dict(sheet.external_ids),
        "traits": _form(sheet.traits),
        "stats": _form(sheet.stats),
        "actions": [_action(action) for action in sheet.actions],
        "counters": [_fields(counter) for counter in sheet.counters],
        "effects": [_fields(effect) for effect in entry.effects],
    }
    for number in range(1, entry.count + 1):
        yield {"name": f"{sheet.name} {number}" if entry.count > 1 else sheet.name, **alike}


def print_json(entries: Iterable[Entry]) -> None:
    """One object for each combatant."""
    print(json.dumps([one for entry in entries for one in _combatants(entry)], indent=2))


def effects(entry: Entry) -> str:
    return ", ".join(f"{effect.name} {effect.recurring.healing}".strip() for effect in entry.effects)


def _cells(entry: Entry) -> dict[str, str]:
    """A row of a table, by its headings."""
    sheet = entry.sheet
    hit_points = [
        f"{entry.hp} of" if entry.HasField("hp") else "",
        str(sheet.max_hp) if sheet.HasField("max_hp") else "" if sheet.hp_dice else "?",
        f"({sheet.hp_dice})" if sheet.hp_dice else "",
        f"+{entry.temp_hp} temporary" if entry.temp_hp else "",
    ]
    marks = {
        "player character": sheet.player_character,
        "hidden": sheet.visibility > VISIBILITY_VISIBLE,
        "surprised": sheet.surprised,
        f"resists {', '.join(sheet.resistances)}": sheet.resistances,
        f"immune to {', '.join(sheet.immunities)}": sheet.immunities,
        f"vulnerable to {', '.join(sheet.vulnerabilities)}": sheet.vulnerabilities,
        effects(entry): entry.effects,
        "has a note": sheet.note,
    }
    return {
        "Name": f"{sheet.name} x{entry.count}" if entry.count > 1 else sheet.name,
        "Side": sheet.side or ("Party" if sheet.player_character else "Foes"),
        "CR": sheet.challenge_rating,
        "HP": " ".join(filter(None, hit_points)),
        "AC": str(sheet.armor_class) if sheet.HasField("armor_class") else "?",
        "Init bonus": f"{sheet.initiative_bonus:+}" if sheet.HasField("initiative_bonus") else "?",
        "Rolled": str(entry.initiative) if entry.HasField("initiative") else "",
        "Actions": ", ".join(action.name for action in sheet.actions),
        "Also": "; ".join(mark for mark, holds in marks.items() if holds),
    }


def print_table(entries: Iterable[Entry]) -> None:
    """There must be at least one."""
    rows = [_cells(entry) for entry in entries]
    render.print_table(list(rows[0]), (list(row.values()) for row in rows))
