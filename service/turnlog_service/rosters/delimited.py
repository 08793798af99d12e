"""CSV and TSV. The separator is the one under which a header appears."""

import csv
import io
from itertools import islice

from turnlog_service.rosters import markup, spreadsheet
from turnlog_service.rosters.columns import columns
from turnlog_service.rosters.reading import MAX_CELLS, Reading, unreadable

_FORMATS = {",": "CSV", ";": "CSV", "\t": "TSV", "|": "CSV"}
_OPENING = 100_000


def _fit(text: str, separator: str) -> tuple[int, int]:
    """The columns of the widest header, and how many rows are a name and a number."""
    rows = csv.reader(io.StringIO(text[:_OPENING], newline=None), delimiter=separator, skipinitialspace=True)
    top = list(islice(filter(any, rows), spreadsheet.ROWS_BEFORE_HEADER))
    return max((len(columns(row)) for row in top), default=0), sum(map(spreadsheet.is_name_and_number, top))


def has_header(text: str) -> bool:
    return any(_fit(text, separator)[0] > 1 for separator in _FORMATS)


def read(text: str, reading: Reading) -> None:
    separator = max(_FORMATS, key=lambda separator: _fit(text, separator))
    if not any(_fit(text, separator)):
        return
    if separator == "|":
        text = markup.without_marks(text.replace("\\|", "|"))
    reading.formats[_FORMATS[separator]] = None
    # One endless row would be built in memory before its cells could be counted.
    if (separators := text.count(separator)) > MAX_CELLS:
        reading.count_cells(separators)
    source = io.StringIO(text, newline=None)
    rows = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        spreadsheet.read(spreadsheet.filled(rows, reading), reading)
    except csv.Error as error:
        raise unreadable(
            f"Line {rows.line_num} cannot be read: {error}. Check the quotes up to it."
        ) from None
