"""Headings that mean different things in different spreadsheets. The values under them decide."""

import re
from collections.abc import Sequence
from statistics import median_low

from turnlog_service.refusal import quoted
from turnlog_service.rosters.notations import plain
from turnlog_service.rosters.reading import Reading
from turnlog_service.rosters.rows import Header, Row, leading_number

_HIGHEST_USUAL_BONUS = 10
_HIGHEST_USUAL_MODIFIER = 5


def _numbers(rows: Sequence[Row], meaning: str) -> tuple[list[int], bool]:
    """A column's numbers, and whether any has a plus sign."""
    texts = [plain(row.text(meaning)) for row in rows]
    numbers = [leading_number(re.split(r"[.,]", text)[0]) for text in texts]
    return [n for n in numbers if n is not None], any(text.startswith("+") for text in texts)


def _settle_initiative(
    header: Header, rows: Sequence[Row], settled: dict[str, int], reading: Reading
) -> None:
    if (index := settled.pop("init", None)) is None:
        return
    numbers, signed = _numbers(rows, "init")
    # A list of monsters, or one with a penalty in it, may have a few high bonuses. Most totals are high.
    listing = "challenge" in settled or min(numbers, default=0) < 0
    telling = (median_low if listing else max)(numbers or [0])
    rolled = "bonus" in settled or (not signed and telling > _HIGHEST_USUAL_BONUS and "total" not in settled)
    if not signed and numbers and not settled.keys() & {"bonus", "total"}:
        taken, other = ("rolled totals", "Init Bonus") if rolled else ("bonuses", "Init Roll")
        heading = quoted(header.headings[index])
        reading.remark(f"The column {heading} was read as {taken}. If that is wrong, call it {other!r}.")
    settled.setdefault("total" if rolled else "bonus", index)


def _settle_perception(
    header: Header, rows: Sequence[Row], settled: dict[str, int], reading: Reading
) -> None:
    """It is Pathfinder's initiative. In the fifth edition it is a skill or a passive score."""
    if (index := settled.pop("perception", None)) is None or settled.keys() & {"bonus", "challenge"}:
        return
    weaknesses = (
        "vulnerabilities" in settled and "weak" in header.headings[settled["vulnerabilities"]].lower()
    )
    signed_alone = _numbers(rows, "perception")[1] and not settled.keys() & {
        "dexterity",
        "dexterity_modifier",
    }
    if "fortitude" in settled or weaknesses or signed_alone:
        settled["bonus"] = index
        reading.remark(f"The column {quoted(header.headings[index])} was read as the initiative bonus.")


def _drop_lookalikes(header: Header, rows: Sequence[Row], settled: dict[str, int]) -> None:
    """Leaves out the columns whose values show that their heading means something else."""
    cells = {meaning: [row.text(meaning) for row in rows] for meaning in ("damage", "count")}
    # A tracker's column for the damage taken so far.
    if not settled.keys() & {"attack", "attacks", "thac0"} and all(
        map(str.isdigit, filter(None, cells["damage"]))
    ):
        settled.pop("damage", None)
    if "count" in settled and re.match(r"\W*n(?:o|um|umber)\W*$", header.headings[settled["count"]].lower()):
        counts = [cell for cell in cells["count"] if cell]
        numbering = len(counts) > 1 and counts == [str(number) for number in range(1, len(counts) + 1)]
        if numbering or not all(map(str.isdigit, counts)):
            del settled["count"]
    if "save_wands" not in settled:
        for meaning in ("save_death", "save_paralysis", "save_breath", "save_spells"):
            if meaning in settled and "save" not in header.headings[settled[meaning]].lower():
                del settled[meaning]


def settle_meanings(header: Header, rows: Sequence[Row], reading: Reading) -> dict[str, int]:
    """The index of each column that is read, by its meaning."""
    settled = dict(header.columns)
    _settle_initiative(header, rows, settled, reading)
    _settle_perception(header, rows, settled, reading)
    _drop_lookalikes(header, rows, settled)
    numbers, signed = _numbers(rows, "dexterity")
    if numbers and (signed or max(numbers) <= _HIGHEST_USUAL_MODIFIER):
        index = settled.pop("dexterity")
        settled.setdefault("dexterity_modifier", index)
        reading.remark(f"The column {quoted(header.headings[index])} was read as modifiers, not scores.")
    return settled
