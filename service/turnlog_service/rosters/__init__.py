"""Combatants from other programs' files and from pasted text: one reader per format, told apart by
content."""

from collections.abc import Callable, Sequence

from turnlog.v1.combatant_pb2 import Entry
from turnlog.v1.roster_pb2 import ReadRosterResponse
from turnlog_service.refusal import invalid, over_limit
from turnlog_service.rosters import decoding, delimited, documents, markup, obsidian, pasted, workbook
from turnlog_service.rosters.picks import pick
from turnlog_service.rosters.reading import MAX_BYTES, Reading, listed

_NOBODY = (
    "The file holds no combatants. Looked for: rows under a header with a Name column (CSV, TSV or xlsx); "
    "stat blocks with an armor class and hit points or hit dice; Obsidian's encounter blocks; and JSON from "
    "5e-database, Open5e, 5etools, Improved Initiative, Kobold+ Fight Club, D&D Beyond, Pathbuilder, "
    "Foundry (dnd5e, pf2e or OSE) or Roll20's turnorder."
)


def _read_text(text: str, reading: Reading) -> None:
    if documents.is_json(text):
        documents.read([text], reading)
        return
    fenced = markup.fenced(text)
    if json_blocks := [content for _, content in fenced if documents.is_json(content)]:
        documents.read(json_blocks, reading)
    if yaml_blocks := obsidian.blocks(text, fenced):
        obsidian.read(yaml_blocks, reading)
    # A heading such as "Monsters" above a stat block looks like a header of one column.
    if not reading.entries and not delimited.has_header(text):
        pasted.read(text, reading)
    if not reading.entries:
        reading.formats.clear()
        delimited.read(text, reading)


def _remark_on_sides(entries: Sequence[Entry], reading: Reading) -> None:
    sheets = [entry.sheet for entry in entries]
    sides = dict.fromkeys(sheet.side for sheet in sheets if sheet.side)
    if sides and not any(sheet.player_character or sheet.side.casefold() == "party" for sheet in sheets):
        reading.remark(
            f"Nobody is marked as a player character, so all are foes, on the sides {listed(sides)}. "
            "If one side is the party, mark it, as with --party, or give the file a PC column."
        )


def read_roster(
    data: bytes,
    picks: Sequence[str] = (),
    encoding: str = "",
    change: Callable[[list[Entry]], None] | None = None,
) -> ReadRosterResponse:
    """What a file would import. Every entry can be added under any system and ruleset.

    `change` may alter or drop entries before the remarks on them are made.
    """
    if len(data) > MAX_BYTES:
        raise over_limit(f"A roster file may have at most {MAX_BYTES // 2**20} MiB.", "Split it.")
    reading = Reading()
    if data.startswith(b"PK\x03\x04"):
        workbook.read(data, reading)
    else:
        _read_text(decoding.text_of(data, encoding, reading), reading)
    if not reading.entries:
        raise invalid("NO_COMBATANTS", _NOBODY)
    entries = pick(reading, picks)
    if change:
        change(entries)
    _remark_on_sides(entries, reading)
    return ReadRosterResponse(
        format=", ".join(reading.formats),
        entries=entries,
        ignored_columns=reading.ignored_columns,
        remarks=reading.remarks_on(entries),
    )
