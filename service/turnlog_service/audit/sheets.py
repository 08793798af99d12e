"""Events and rolls as CSV that is safe to open in a spreadsheet."""

import csv
from collections.abc import Iterable
from typing import IO

from turnlog_service.audit.archive import disclosure_word
from turnlog_service.audit.summary import one_line, utc
from turnlog_service.audit.verify import Checked, Verifier
from turnlog_service.views.history import combatants_named
from turnlog_service.views.narrate import faces

_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")
_SHARED = ("revision", "sequence", "round", "time", "sender", "combatants", "undone")


def _cell(value: str | int) -> str | int:
    if isinstance(value, int):
        return value
    text = one_line(value)
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


class Sheet:
    def __init__(self, verifier: Verifier, out: IO[str], rolls: bool) -> None:
        self._names, self._rolls = verifier.names, rolls
        # Quotes keep a cell in one piece where the spreadsheet splits at semicolons.
        self._writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC)
        # Without a byte order mark, Excel does not read UTF-8.
        out.write("\ufeff")
        roll = ("side", "purpose", "expression", "faces", "total", "secret", "number", "proof")
        self._row((*_SHARED, *(roll if rolls else ("kind", "disclosure", "text"))))

    def _row(self, cells: Iterable[str | int]) -> None:
        self._writer.writerow(map(_cell, cells))

    def add(self, checked: Checked) -> None:
        for entry, proof in checked:
            event, made = entry.event, entry.event.rolled
            if self._rolls and entry.kind != "rolled":
                continue
            shared = (
                event.revision,
                event.sequence,
                event.round,
                utc(event.time_ms) if entry.kind else "",
                event.sender.name,
                ", ".join(map(self._names, dict.fromkeys(combatants_named(event)))),
                "yes" if checked.void else "no",
            )
            if self._rolls:
                roll = made.roll
                dice = (roll.expression, f"[{faces(roll)}]", roll.total, "yes" if roll.secret else "no")
                self._row((*shared, made.side, made.purpose, *dice, roll.number or "", proof or ""))
            else:
                self._row((*shared, entry.kind, disclosure_word(entry), entry.text))

    def finish(self) -> Iterable[str]:
        return ()
