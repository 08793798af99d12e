"""One spreadsheet row as an entry."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from msgspec import Struct

from turnlog.v1.combatant_pb2 import Entry, Sheet
from turnlog_service.encounter import limits
from turnlog_service.refusal import Refusal, invalid, quoted
from turnlog_service.rosters import notations
from turnlog_service.rosters.notations import hit_dice, plain, whole_number
from turnlog_service.rosters.stat_blocks import hide

T = TypeVar("T")

_UNKNOWN = re.compile(r"[-:?]*|n/?a|#n/a|null|nan|none|unknown|tbd", re.IGNORECASE)
_ASIDE = re.compile(r"([^(]*)\((.*)\)")
_YES = {"yes", "y", "true", "x", "1", "pc", "hidden", "\u2713", "\u2714"}
NO = {"no", "n", "false", "0", "npc"}
_PARTY = {"party", "pc", "pcs", "player", "players", "player characters", "heroes", "adventurers"}
_GAME_MASTER = {"gm", "dm", "npc", *NO}


def is_unknown(cell: str) -> bool:
    return not cell or bool(_UNKNOWN.fullmatch(plain(cell)))


class Header(Struct, frozen=True):
    # Starts an error's sentence: "Row", or "Sheet 'Cave', row".
    where: str
    headings: Sequence[str]
    columns: Mapping[str, int]
    # A bad cell is left out with a remark, since one odd creature must not make a whole bestiary unreadable.
    forgiving: bool = False


class Row(Struct, frozen=True):
    header: Header
    number: int
    cells: Sequence[str]

    def text(self, meaning: str) -> str:
        index = self.header.columns.get(meaning, len(self.cells))
        cell = self.cells[index] if index < len(self.cells) else ""
        # "Nan" and "Unknown" are fair names.
        return cell if meaning == "name" or not is_unknown(cell) else ""

    def heading(self, meaning: str) -> str:
        return self.header.headings[self.header.columns[meaning]]

    def bad(self, meaning: str, problem: str) -> Refusal:
        number = self.header.columns[meaning] + 1
        column = f"column {number} ({quoted(self.heading(meaning))})"
        return invalid("BAD_CELL", f"{self.header.where} {self.number}, {column}: {problem}", column=number)

    def read(self, meaning: str, parse: Callable[[str], T]) -> T | None:
        text = self.text(meaning)
        if len(text) > limits.MAX_NOTE:
            raise self.bad(meaning, f"a cell may have at most {limits.MAX_NOTE:,} characters. Shorten it.")
        try:
            return parse(text) if text else None
        except Refusal as refusal:
            raise self.bad(meaning, refusal.message) from None


def _not(text: str, wanted: str) -> Refusal:
    return invalid("BAD_CELL", f"cannot read {quoted(text)}.", f"Write {wanted}, or leave the cell empty.")


def _without_aside(text: str) -> tuple[str, str]:
    match = _ASIDE.fullmatch(text)
    return (match[1].strip(), match[2]) if match else (text, "")


def leading_number(text: str) -> int | None:
    """`15 (studded leather)`, and `7 [12]` as old-school armor class is written."""
    return whole_number(re.split(r"[(\[]", text, maxsplit=1)[0])


def _number(text: str) -> int:
    if (number := leading_number(text)) is None:
        raise _not(text, "a whole number")
    return number


def _armor_class(text: str) -> int:
    """Of `14, 11 while prone` and `12 or 15 with mage armor`, the first holds as a rule."""
    return _number(re.sub(r"(?<=[0-9])(?:[,;] | ?/ ?(?=[0-9])| (?=[^\W\d])).*", "", text))


def _amount(text: str) -> int:
    if (number := leading_number(text)) is None or number < 0:
        raise _not(text, "a whole number from 0 up")
    return number


def _total(text: str) -> float:
    """A decimal part is a tie-breaker."""
    whole, *decimals = re.split(r"(?<=[0-9])[.,](?=[0-9]+$)", text)
    return _number(whole) + float(f"0.{''.join(decimals)[:9]}")


def total_of(row: Row) -> float | None:
    return row.read("total", _total)


def _truth(text: str) -> bool:
    if text.casefold() not in _YES | NO:
        raise _not(text, "yes or no")
    return text.casefold() in _YES


class _HitPoints(Struct, frozen=True):
    full: int | None = None
    dice: str = ""
    present: int | None = None


def _hit_points(text: str) -> _HitPoints:
    main, aside = _without_aside(re.sub(r"(?i)(?<=[0-9]) ?hp\b", "", plain(text)))
    if dice := hit_dice(main or aside):
        average = whole_number(aside)
        return _HitPoints(None if average is None else abs(average), dice)
    present, slash, full = main.rpartition("/")
    hit_points = _HitPoints(whole_number(full), hit_dice(aside), whole_number(present))
    if hit_points.full is None or (slash and hit_points.present is None):
        raise _not(text, "22, 22 (4d8+4), 4d8+4 or 15/22")
    return hit_points


def _add_hit_points(row: Row, entry: Entry) -> None:
    stated = {key: row.read(key, _hit_points) for key in ("max_hp", "hp", "current_hp")}
    full_in = "max_hp" if stated["max_hp"] else "hp"
    present_in = "hp" if stated["max_hp"] and not stated["current_hp"] else "current_hp"
    full, now = stated[full_in] or _HitPoints(), stated[present_in] or _HitPoints()
    most = now.full if full.full is None and now.present is not None else full.full
    present = next((hp for hp in (now.present, now.full, full.present) if hp is not None), None)
    if most is not None:
        if most < 0:
            raise row.bad(full_in if stated[full_in] else present_in, "full hit points cannot be negative.")
        if present is not None and present > most:
            problem = f"{present} hit points are more than the full {most}. Write present/full, as in 15/22."
            raise row.bad(present_in if stated[present_in] else full_in, problem)
        entry.sheet.max_hp = most
    if present is not None and present != most:
        entry.hp = max(0, present)
    entry.sheet.hp_dice = full.dice or now.dice
    entry.temp_hp = row.read("temp_hp", _amount) or 0


def _name_and_count(row: Row) -> tuple[str, int]:
    name, in_name = notations.name_and_count(row.read("name", limits.name) or "")
    if not name:
        raise row.bad("name", "the name is missing. Give one, or delete the row.")
    in_column = row.read("count", lambda text: _amount(text.strip("xX\u00d7")))
    if in_name is not None and in_column not in (None, 1, in_name):
        raise row.bad("count", f"the name says {in_name} and this says {in_column}. Keep one of them.")
    count = next((count for count in (in_name, in_column) if count is not None), 1)
    if count > limits.MAX_COMBATANTS:
        problem = f"an encounter may have at most {limits.MAX_COMBATANTS:,} combatants. Give fewer."
        raise row.bad("count" if in_name is None else "name", problem)
    return name, count


def entry_of(row: Row) -> Entry:
    name, count = _name_and_count(row)
    side = row.read("side", limits.name) or ""
    player_character = row.read("player_character", _truth)
    if player_character is None:
        player = row.text("player").casefold()
        player_character = (
            player not in _GAME_MASTER
            if player
            else plain(side).casefold().rstrip(".:").removeprefix("the ") in _PARTY
        )
    dexterity = row.read("dexterity", _amount)
    bonuses = (
        row.read("bonus", _number),
        row.read("dexterity_modifier", _number),
        notations.modifier(dexterity),
    )
    sheet = Sheet(
        name=name,
        side=side,
        group=row.read("group", limits.name) or "",
        player_character=player_character,
        armor_class=row.read("armor_class", _armor_class),
        dexterity=dexterity,
        initiative_bonus=next((bonus for bonus in bonuses if bonus is not None), None),
        concentration_bonus=row.read("concentration", _number),
        surprised=bool(row.read("surprised", _truth)),
        note=row.read("note", limits.note) or "",
    )
    total = total_of(row)
    entry = Entry(sheet=sheet, count=count, initiative=None if total is None else math.floor(total))
    hide(entry, bool(row.read("hidden", _truth)))
    _add_hit_points(row, entry)
    return entry
