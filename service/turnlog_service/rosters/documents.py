"""JSON files: finds the records that a reader knows, however they are wrapped."""

import re
from contextlib import suppress
from types import ModuleType

import msgspec

from turnlog_service.refusal import over_limit
from turnlog_service.rosters import (
    dnd_beyond,
    fantasy_statblocks,
    five_e_database,
    five_e_tools,
    foundry,
    improved_initiative,
    open5e,
    own_json,
    pathbuilder,
    plain_objects,
    roll20,
)
from turnlog_service.rosters.reading import Reading, unreadable
from turnlog_service.rosters.records import Record

# Open5e's records have the fewest marks of their own, so it follows 5e-database.
_READERS = (
    own_json,
    five_e_database,
    open5e,
    improved_initiative,
    foundry,
    roll20,
    five_e_tools,
    dnd_beyond,
    pathbuilder,
    fantasy_statblocks,
)
_JSON = re.compile(r'\s*(?:\{\s*(?:["}]|$)|"?\[\s*(?:[\[\]{"]|$))')
_MAX_WRAPPERS = 8
# Parsed JSON takes up to thirty times its size, so the limit on a file's size is not enough.
_MAX_VALUES = 3_000_000


def is_json(text: str) -> bool:
    return bool(_JSON.match(text))


def _current(lines: list[object]) -> list[object]:
    """Of a file with a document on each line. Foundry's `.db` appends a document again when it changes."""
    documents = {Record(line)["_id"].text or index: line for index, line in enumerate(lines)}
    return [document for document in documents.values() if not Record(document)["$$deleted"].true]


def _reader_of(record: Record) -> ModuleType | None:
    known = next((reader for reader in _READERS if reader.recognises(record)), None)
    if known or not plain_objects.recognises(record):
        return known
    # Plain objects have the fewest marks of all, and are read as a whole list.
    first = Record(record.value[0]) if isinstance(record.value, list) else record
    return None if any(reader.recognises(first) for reader in _READERS) else plain_objects


class _Search:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._values = 0

    def parse(self, text: str) -> object:
        self._values += sum(map(text.count, ",[{"))
        if self._values > _MAX_VALUES:
            raise over_limit(f"A JSON roster may hold at most {_MAX_VALUES:,} values.", "Split it.")
        try:
            return msgspec.json.decode(text)
        except msgspec.DecodeError as error:
            if "trailing characters" not in str(error) or not text.lstrip().startswith("{"):
                raise
            return _current(msgspec.json.Decoder().decode_lines(text))

    def visit(self, value: object, depth: int = 0) -> None:
        """Pages, dumps, exports and backups are lists, objects, and JSON inside strings."""
        if isinstance(value, str) and is_json(value):
            with suppress(msgspec.DecodeError):
                value = self.parse(value)
        if not isinstance(value, dict | list) or depth > _MAX_WRAPPERS:
            return
        record = Record(value)
        if reader := _reader_of(record):
            self._reading.formats[reader.FORMAT] = None
            reader.read(record, self._reading)
            return
        if record.has("results") and record["next"]:
            self._reading.remark("This is one page of a longer list.")
        for inner in value.values() if isinstance(value, dict) else value:
            self.visit(inner, depth + 1)


def read(texts: list[str], reading: Reading) -> None:
    if texts[0].startswith('{"turnlog_archive"'):
        raise unreadable("The file is a turnlog archive, not a roster. Load it with `turnlog import`.")
    search = _Search(reading)
    try:
        for text in texts:
            search.visit(search.parse(text))
    except msgspec.DecodeError as error:
        raise unreadable(f"The file's JSON is damaged: {error}. Export it again.") from None
    except RecursionError:
        raise unreadable("The file's JSON is nested too deeply. Export it again.") from None
