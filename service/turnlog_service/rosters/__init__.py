"""Combatants from other programs' files: one reader per format, told apart by content."""

from collections.abc import Sequence

import chardet

from turnlog.v1.roster_pb2 import ReadRosterResponse
from turnlog_service.refusal import invalid, over_limit
from turnlog_service.rosters import delimited, documents, workbook
from turnlog_service.rosters.picks import pick
from turnlog_service.rosters.reading import MAX_BYTES, Reading, unreadable

# A few accents say too little to choose among all the world's code pages.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_NOBODY = (
    "The file holds no combatants. Looked for: rows under a header with a Name column (CSV, TSV or xlsx), "
    "and JSON from 5e-database, Open5e, Improved Initiative, Foundry or Roll20's turnorder."
)


def _text(data: bytes) -> str:
    found = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=MAX_BYTES)["encoding"]
    try:
        return data.decode(found or "")
    except (LookupError, UnicodeError):
        message = (
            "The file is not text or xlsx, or holds control codes. Save it as xlsx, CSV (UTF-8) or JSON."
        )
        raise unreadable(message) from None


def read_roster(data: bytes, picks: Sequence[str] = ()) -> ReadRosterResponse:
    """What a file would import. Every entry can be added under any system."""
    if len(data) > MAX_BYTES:
        raise over_limit(f"A roster file may have at most {MAX_BYTES // 2**20} MiB. Split it.")
    reading = Reading()
    if data.startswith(b"PK\x03\x04"):
        workbook.read(data, reading)
    elif documents.is_json(text := _text(data)):
        documents.read(text, reading)
    else:
        delimited.read(text, reading)
    if not reading.entries:
        raise invalid("NO_COMBATANTS", _NOBODY)
    entries = pick(reading, picks)
    return ReadRosterResponse(
        format=", ".join(reading.formats),
        entries=entries,
        ignored_columns=reading.ignored_columns,
        remarks=reading.remarks_on(entries),
    )
