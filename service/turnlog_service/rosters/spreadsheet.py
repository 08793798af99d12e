"""A grid of cells as game masters keep it: a title, a header somewhere, then a row per combatant."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from turnlog_service.refusal import invalid, quoted
from turnlog_service.rosters.columns import columns
from turnlog_service.rosters.notations import plain
from turnlog_service.rosters.reading import Reading, check_total
from turnlog_service.rosters.rows import Header, Row, entry_of, is_unknown, leading_number

Line = tuple[int, Sequence[str]]

ROWS_BEFORE_HEADER = 30
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u2060\ufeff"))
_FOOTER = re.compile(r"(?:grand |sub)?totals?:?|sum|average|#(?![0-9]).*", re.IGNORECASE)
_HIGHEST_USUAL_BONUS = 10
_HIGHEST_USUAL_MODIFIER = 5


def filled(grid: Iterable[Sequence[str]], reading: Reading) -> Iterator[Line]:
    """The rows that hold something, with their numbers."""
    for number, row in enumerate(grid, 1):
        reading.count_cells(len(row) or 1)
        if any(row):
            cells = [unicodedata.normalize("NFC", cell).translate(_INVISIBLE).strip() for cell in row]
            if not all(is_unknown(cell) or cell.startswith("```") for cell in cells):
                yield number, cells


def _numbers(rows: Sequence[Row], meaning: str) -> tuple[list[int], bool]:
    """A column's numbers, and whether any has a plus sign."""
    texts = [plain(row.text(meaning)) for row in rows]
    numbers = [leading_number(re.split(r"[.,]", text)[0]) for text in texts]
    return [n for n in numbers if n is not None], any(text.startswith("+") for text in texts)


def _settle_meanings(header: Header, rows: Sequence[Row], reading: Reading) -> dict[str, int]:
    """Two headings mean different things in different sheets, so their values decide."""
    settled = dict(header.columns)
    if (index := settled.pop("init", None)) is not None:
        numbers, signed = _numbers(rows, "init")
        rolled = not signed and max(numbers, default=0) > _HIGHEST_USUAL_BONUS
        rolled = "bonus" in settled or (rolled and "total" not in settled)
        if not signed and numbers and not settled.keys() & {"bonus", "total"}:
            taken, other = ("rolled totals", "Init Bonus") if rolled else ("bonuses", "Init Roll")
            heading = quoted(header.headings[index])
            reading.remark(f"The column {heading} was read as {taken}. If that is wrong, call it {other!r}.")
        settled.setdefault("total" if rolled else "bonus", index)
    numbers, signed = _numbers(rows, "dexterity")
    if numbers and (signed or max(numbers) <= _HIGHEST_USUAL_MODIFIER):
        index = settled.pop("dexterity")
        settled.setdefault("dexterity_modifier", index)
        reading.remark(f"The column {quoted(header.headings[index])} was read as modifiers, not scores.")
    if not any("d" in row.text("hp_dice").lower() for row in rows):
        settled.pop("hp_dice", None)
    return settled


def _read_table(header: Header, lines: Sequence[Line], reading: Reading) -> None:
    rows = [Row(header, *line) for line in lines]
    header = Header(header.where, header.headings, _settle_meanings(header, rows, reading))
    for index, heading in enumerate(header.headings[:256]):
        if index not in header.columns.values() and (
            heading or any(any(c[index : index + 1]) for _, c in lines)
        ):
            reading.ignored_columns[quoted(heading)[1:-1] or f"column {index + 1}"] = None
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
        elif not (entry := entry_of(row)).count:
            reading.remark(f"{place} has a count of 0, and was left out.")
        else:
            if len(given) == 1 and len(header.columns) > 1:
                reading.remark(
                    f"{place} has only the name {quoted(given[0])}. If it is a heading, delete it."
                )
            reading.add(entry)


def read(lines: Iterator[Line], reading: Reading, where: str = "Row") -> None:
    top = list(islice(lines, ROWS_BEFORE_HEADER))
    scores = [len(columns(cells)) for _, cells in top]
    if not any(scores):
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
        _read_table(header, table, reading)
