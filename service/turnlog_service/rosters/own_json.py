"""The JSON that `turnlog roster --json` and `turnlog bestiary --json` print, perhaps edited since."""

from google.protobuf.json_format import ParseDict, ParseError

from turnlog.v1.combatant_pb2 import Entry, Sheet
from turnlog_service.refusal import quoted
from turnlog_service.rosters.reading import Reading, unreadable
from turnlog_service.rosters.records import Record
from turnlog_service.rosters.stat_blocks import hide

FORMAT = "turnlog's JSON"
_OF_THE_ENTRY = ("count", "hp", "temp_hp", "initiative", "effects")


def recognises(record: Record) -> bool:
    actions = record["actions"]
    named = isinstance(actions.value, list) and all(action.has("name") for action in actions.items)
    return record.has("name", "player_character") and named


def read(record: Record, reading: Reading) -> None:
    given = {key: field.value for key, field in record.fields.items() if field}
    sheet = {key: value for key, value in given.items() if key in Sheet.DESCRIPTOR.fields_by_name}
    own = {key: given[key] for key in _OF_THE_ENTRY if key in given}
    reading.ignored_columns |= dict.fromkeys(key for key in given if key not in (*sheet, *own, "hidden"))
    try:
        entry = ParseDict({"sheet": sheet, **own}, Entry())
    except (ParseError, TypeError, ValueError) as error:
        cause = str(error).partition("\n")[0].rpartition("field: ")[2][:200]
        raise unreadable(f"Cannot read {quoted(record['name'].text)}: {cause} See docs/rosters.md.") from None
    entry.count = entry.count or 1
    hide(entry, record["hidden"].true)
    reading.add(entry)
