"""JSON objects whose keys are a spreadsheet's headings, as Kobold+ Fight Club's monsters are."""

from turnlog_service.rosters import spreadsheet
from turnlog_service.rosters.columns import columns
from turnlog_service.rosters.reading import Reading, check_total
from turnlog_service.rosters.records import Record
from turnlog_service.rosters.rows import Header

FORMAT = "JSON"
_MARKS = {"hp", "max_hp", "current_hp", "armor_class", "init", "bonus", "total"}
_MAX_KEYS = 256


def _is_combatant(record: Record) -> bool:
    keys = record.value if isinstance(record.value, dict) and len(record.value) <= _MAX_KEYS else {}
    return bool(_MARKS & columns([key for key, value in keys.items() if Record(value).text]).keys())


def recognises(record: Record) -> bool:
    rows = record.value
    return _is_combatant(Record(rows[0]) if isinstance(rows, list) and rows else record)


def _cell(value: Record) -> str:
    return (
        {True: "yes", False: "no"}[value.value] if isinstance(value.value, bool) else value.listed.strip(", ")
    )


def read(record: Record, reading: Reading) -> None:
    check_total(len(record.items))
    objects = [item.fields for item in record.items or [record]]
    headings = list(dict.fromkeys(key for fields in objects for key in fields))[:_MAX_KEYS]
    grid = ([_cell(fields[key]) if key in fields else "" for key in headings] for fields in objects)
    if found := columns(headings):
        lines = list(spreadsheet.filled(grid, reading))
        spreadsheet.read_table(Header("Object", headings, found, forgiving=True), lines, reading)
