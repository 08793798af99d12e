"""xlsx workbooks. Each visible worksheet that has a header is read."""

import io
import warnings
from collections.abc import Iterator
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from turnlog_service.refusal import Refusal, over_limit, quoted
from turnlog_service.rosters import spreadsheet
from turnlog_service.rosters.reading import MAX_CELLS, Reading, unreadable

# Parsing XML is slow, and this holds several thousand full rows.
_MAX_UNPACKED = 16 * 2**20
_NO_WORKBOOK = "The file is no xlsx workbook, or is damaged. Save it again as xlsx or CSV."


def _unpacked(data: bytes, reading: Reading) -> io.BytesIO:
    """The workbook without its pictures. No part is inflated past the size that it declares."""
    copy = io.BytesIO()
    with ZipFile(io.BytesIO(data)) as packed, ZipFile(copy, "w") as unpacked:
        parts = {
            part.filename: part for part in packed.infolist() if part.filename.endswith((".xml", ".rels"))
        }
        if sum(part.file_size for part in parts.values()) > _MAX_UNPACKED:
            cause = f"A workbook may unpack to at most {_MAX_UNPACKED // 2**20} MiB."
            raise over_limit(cause, "Save the roster alone, or as CSV.")
        for name, part in parts.items():
            if part.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                raise unreadable(_NO_WORKBOOK)
            with packed.open(part) as content:
                unpacked.writestr(name, xml := content.read(part.file_size))
            # A row is built whole before its cells can be counted, which takes seconds.
            if (cells := sum(map(xml.count, (b"<c ", b"<c>", b"<c/")))) > MAX_CELLS:
                reading.count_cells(cells)
    return copy


def _sheets(data: bytes, reading: Reading) -> Iterator[tuple[str, list[spreadsheet.Line]]]:
    # Importing it takes longer than reading most rosters.
    from openpyxl import load_workbook

    # It warns of styles and extensions that it drops, none of which hold a cell's value.
    warnings.filterwarnings("ignore", module="openpyxl")
    try:
        for sheet in load_workbook(
            _unpacked(data, reading), read_only=True, data_only=True, keep_links=False
        ).worksheets:
            if sheet.sheet_state == "visible":
                # Some programs declare a wrong size, which would cut rows off.
                sheet.reset_dimensions()
                grid = (["" if cell is None else str(cell) for cell in row] for row in sheet.values)
                yield sheet.title, list(spreadsheet.filled(grid, reading))
    except Refusal:
        raise
    # A damaged workbook fails with whatever the zip, XML or openpyxl code happens to raise.
    except Exception:
        raise unreadable(_NO_WORKBOOK) from None


def read(data: bytes, reading: Reading) -> None:
    reading.formats["xlsx"] = None
    for title, lines in _sheets(data, reading):
        before = len(reading.entries)
        with reading.part(title):
            spreadsheet.read(iter(lines), reading, f"Sheet {quoted(title)}, row")
        if lines and len(reading.entries) == before:
            reading.remark(f"The sheet {quoted(title)} has no rows under a Name column, and was left out.")
