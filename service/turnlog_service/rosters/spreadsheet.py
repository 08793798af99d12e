"""A grid of cells as game masters keep it: a title, a header somewhere, then a row per combatant."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, dropwhile, islice

from msgspec.structs import replace

from turnlog.v1.combatant_pb2 import Entry
from turnlog_service.refusal import Refusal, invalid, quoted
from turnlog_service.rosters.columns import columns
from turnlog_service.rosters.meanings import settle_meanings
from turnlog_service.rosters.notations import plain
from turnlog_service.rosters.reading import Reading, check_total, unreadable
from turnlog_service.rosters.row_figures import add_figures
from turnlog_service.rosters.rows import Header, Row, entry_of, is_unknown, leading_number, total_of
from turnlog_service.rosters.sheets import label, set_aside
from turnlog_service.rosters.stat_blocks import add_fight

Line = tuple[int, Sequence[str]]

ROWS_BEFORE_HEADER = 30
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u2060\ufeff"))
_FOOTER = re.compile(r"(?:grand |sub)?totals?:?|sum|average|#(?![0-9]).*", re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?[0-9]{1,3}(?:[.,][0-9]+)?")
_OWN_EXPORT = ["revision", "sequence", "round", "time"]


def filled(grid: Iterable[Sequence[str]], reading: Reading) -> Iterator[Line]:
    """The rows that hold something, with their numbers."""
    for number, row in enumerate(grid, 1):
        reading.count_cells(len(row) or 1)
        if any(row):
            cells = [unicodedata.normalize("NFC", cell).translate(_INVISIBLE).strip() for cell in row]
            if not all(is_unknown(cell) or cell.startswith("```") for cell in cells):
                yield number, cells


def _entry(row: Row, reading: Reading) -> tuple[Entry, float | None]:
    """With its initiative total."""
    cells = list(row.cells)
    left_out: dict[int, str] = {}
    while True:
        try:
            entry = entry_of(row)
            break
        except Refusal as refusal:
            index = int(refusal.facts.get("column", 0)) - 1
            if not row.header.forgiving or index in (-1, row.header.columns["name"], *left_out):
                raise
            left_out[index], cells[index] = cells[index], ""
            row = replace(row, cells=cells)
    for index, cell in left_out.items():
        set_aside(reading, entry.sheet, label(row.header.headings[index]), cell)
    if leading_number(row.text("armor_class")) is None and row.text("armor_class"):
        set_aside(reading, entry.sheet, "Armor class", row.text("armor_class"))
    add_figures(reading, entry.sheet, row)
    return entry, total_of(row)


def read_table(header: Header, lines: Sequence[Line], reading: Reading) -> None:
    rows = [Row(header, *line) for line in lines]
    header = replace(header, columns=settle_meanings(header, rows, reading))
    for index, heading in enumerate(header.headings[:256]):
        if index not in header.columns.values() and (
            heading or any(any(c[index : index + 1]) for _, c in lines)
        ):
            reading.ignored_columns[quoted(heading)[1:-1] or f"column {index + 1}"] = None
    fighters = []
    for number, cells in lines:
        row, place = Row(header, number, cells), f"{header.where} {number}"
        if any(cells[len(header.headings) :]):
            problem = "has more cells than the header. Put quotes around a cell that holds the separator."
            raise invalid("BAD_CELL", f"{place} {problem}")
        given = [cell for cell in cells if cell]
        if _FOOTER.fullmatch(given[0]) and row.text("name") in ("", given[0]):
            reading.remark(f"{place}, {quoted(given[0])}, was left out as no combatant.")
        elif not any(map(row.text, header.columns)):
            reading.remark(f"{place} has nothing in the columns that are read, and was left out.")
        elif not (fighter := _entry(row, reading))[0].count:
            reading.remark(f"{place} has a count of 0, and was left out.")
        else:
            if len(given) == 1 and len(header.columns) > 1:
                reading.remark(
                    f"{place} has only the name {quoted(given[0])}. If it is a heading, delete it."
                )
            fighters.append(fighter)
    if any(total and total % 1 for _, total in fighters):
        add_fight(reading, fighters)
    else:
        for entry, _ in fighters:
            reading.add(entry)


def is_name_and_number(cells: Sequence[str]) -> bool:
    return len(cells) > 1 and leading_number(cells[0]) is None and bool(_NUMBER.fullmatch(plain(cells[1])))


def _read_without_header(top: Sequence[Line], rest: Iterable[Line], reading: Reading, where: str) -> None:
    """Several initiative trackers keep only a name and a number on each line."""

    def is_title(line: Line) -> bool:
        return not any(line[1][1:]) or line[1][0].startswith(("#", "//"))

    opening = list(dropwhile(is_title, top))
    if not opening or not is_name_and_number(opening[0][1]):
        return
    for number, cells in top[: len(top) - len(opening)]:
        if not cells[0].startswith(("#", "//", "sep=")):
            reading.remark(f"{where} {number}, {quoted(cells[0])}, was left out as a title.")
    rows = []
    for number, cells in chain(opening, rest):
        if any(cells[2:]) and not is_title((number, cells)):
            raise unreadable(
                f"{where} {number} has several values, and no header says what they are. "
                "Put a row such as Name, HP, AC, Init Bonus above it."
            )
        rows.append((number, cells[:2]))
        check_total(len(rows))
    reading.remark("There is no header, so each row was read as Name and Init. For hit points, add Name, HP.")
    read_table(Header(where, ["Name", "Init"], {"name": 0, "init": 1}), rows, reading)


def read(lines: Iterator[Line], reading: Reading, where: str = "Row") -> None:
    top = list(islice(lines, ROWS_BEFORE_HEADER))
    if top and list(top[0][1][: len(_OWN_EXPORT)]) == _OWN_EXPORT:
        raise unreadable(
            "The file is a spreadsheet of turnlog's events or rolls, not a roster. "
            "To play the same combatants again, use `turnlog fork`, or `turnlog import` with an archive."
        )
    scores = [len(columns(cells)) for _, cells in top]
    if not any(scores):
        _read_without_header(top, lines, reading, where)
        return
    # A title such as "Monsters" looks like a header of one column, so a wider header wins.
    start = next(index for index, score in enumerate(scores) if score >= min(2, max(scores)))
    tables: list[tuple[Header, list[Line]]] = []
    for seen, (number, cells) in enumerate(chain(top[start:], lines)):
        check_total(seen)
        # Party and foes are often two tables on one sheet. A header holds no bare number.
        found = {} if tables and any(map(str.isdigit, cells)) else columns(cells)
        if not tables or len(found) > 1 or cells == tables[-1][0].headings:
            tables.append((Header(where, cells, found), []))
        else:
            tables[-1][1].append((number, cells))
    for header, table in tables:
        read_table(header, table, reading)
