"""What has been understood of a file so far."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

from turnlog.v1.combatant_pb2 import Entry, Sheet
from turnlog_service.refusal import Refusal, invalid, over_limit, quoted

MAX_BYTES = 32 * 2**20
# More than an encounter holds, because a bestiary is read whole before anyone is picked from it.
MAX_COMBATANTS = 20_000
MAX_CELLS = 2_000_000
_MAX_REMARKS = 30
_MAX_LISTED = 8


def unreadable(message: str) -> Refusal:
    return invalid("BAD_ROSTER", message)


def listed(names: Collection[str]) -> str:
    more = len(names) - _MAX_LISTED
    return ", ".join(map(quoted, islice(names, _MAX_LISTED))) + (f" and {more:,} more" if more > 0 else "")


def check_total(combatants: int) -> None:
    if combatants > MAX_COMBATANTS:
        raise over_limit(f"A roster may hold at most {MAX_COMBATANTS:,} combatants.", "Split it.")


class Reading:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        # Dicts serve as sets that keep their order.
        self.formats: dict[str, None] = {}
        self.ignored_columns: dict[str, None] = {}
        self._remarks: dict[tuple[str, str], None] = {}
        self._kept_as_text: dict[str, dict[str, None]] = {}
        # The saved fights and worksheets, which can be picked by name.
        self.parts: list[tuple[str, list[Entry]]] = []
        self._combatants = 0
        self._cells = 0
        self._copied_bytes = 0

    def add(self, entry: Entry) -> None:
        entry.portable = True
        self._combatants += entry.count
        check_total(self._combatants)
        self.entries.append(entry)

    def count_cells(self, cells: int) -> None:
        self._cells += cells
        if self._cells > MAX_CELLS:
            raise over_limit(f"A spreadsheet may have at most {MAX_CELLS:,} cells.", "Save the roster alone.")

    def count_copy(self, entry: Entry) -> None:
        """A few bytes of a file may stand for a whole sheet, many times over."""
        self._copied_bytes += entry.ByteSize()
        if self._copied_bytes > MAX_BYTES:
            raise over_limit(f"A roster's sheets may take at most {MAX_BYTES // 2**20} MiB.", "Split it.")

    def remark(self, text: str, about: str = "") -> None:
        """A remark `about` a name is shown only when a combatant of that name is taken."""
        self._remarks[about, text] = None

    def keep_as_text(self, sheet: Sheet, what: str) -> None:
        """Notes that something of a combatant's is on their sheet for people alone."""
        self._kept_as_text.setdefault(sheet.name, {})[what] = None

    @contextmanager
    def part(self, name: str) -> Iterator[None]:
        first = len(self.entries)
        yield
        if name and len(self.entries) > first:
            self.parts.append((name, self.entries[first:]))

    def remarks_on(self, entries: Sequence[Entry]) -> list[str]:
        taken = {entry.sheet.name for entry in entries}
        remarks = [text for about, text in self._remarks if not about]
        remarks += [f"{quoted(about)}: {text}" for about, text in self._remarks if about in taken]
        remarks += [
            f"{quoted(about)}: kept as text, to apply by hand: {listed(kept)}."
            for about, kept in self._kept_as_text.items()
            if about in taken
        ]
        more = len(remarks) - _MAX_REMARKS
        return remarks[:_MAX_REMARKS] + ([f"{more:,} more remarks are left out."] if more > 0 else [])
