"""The YAML in Obsidian notes: Initiative Tracker's `encounter` blocks, and Fantasy Statblocks'
`statblock`."""

import re
from collections.abc import Sequence

from turnlog.v1.combatant_pb2 import Entry
from turnlog_service.encounter import limits
from turnlog_service.refusal import over_limit, quoted
from turnlog_service.rosters import fantasy_statblocks, markup, notations
from turnlog_service.rosters.reading import Reading, unreadable
from turnlog_service.rosters.records import NOTHING, Record
from turnlog_service.rosters.stat_blocks import hide, stat_block

FORMAT = "Obsidian"
_LANGUAGES = ("encounter", "statblock")
_BARE = re.compile(r"^(?:creatures:|stats: ?\[)", re.MULTILINE)
_COUNTED = re.compile(r"([0-9]{1,9}):? ?(.+)")
_ALLY = ("ally", "friend", "friendly")
# Reading YAML is slow, and this holds a hundred stat blocks.
_MAX_CHARACTERS = 200_000
# Deeper flow lists take the parser more than linear time.
_DEEP = re.compile(r"(?:[\[{][^\[\]{}]{0,100}+){20}")


def blocks(text: str, fenced: Sequence[tuple[str, str]]) -> list[str]:
    found = [content for language, content in fenced if language in _LANGUAGES]
    return found or ([text] if not fenced and _BARE.search(text) else [])


def _parsed(block: str) -> list[object]:
    # Importing it takes longer than reading most rosters.
    import yaml

    try:
        # An alias can make a few lines stand for endless text, and the plug-ins have no use for one.
        if _DEEP.search(block) or any(isinstance(token, yaml.AliasToken) for token in yaml.scan(block)):
            raise unreadable("The block's YAML has an alias or is nested too deeply. Write its values out.")
        return list(yaml.load_all(block, yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f" at its line {mark.line + 1}" if mark else ""
        raise unreadable(f"The block's YAML cannot be read{place}. Check its indents and quotes.") from None


def _creature(written: Record, reading: Reading) -> Entry:
    """It is "Name, hp, ac, modifier", a list of the same, or an object."""
    if written.has("creature"):
        name = (written["name"] or written["creature"]).text
        numbers = [written[key] for key in ("hp", "ac", "mod")]
        words = [key for key, value in written.fields.items() if value.text == "true"]
    else:
        first, *rest = written.items or [Record(cell) for cell in written.text.split(",")]
        words = [cell.text for cell in rest if cell.text in ("hidden", *_ALLY)]
        rest = [cell for cell in rest if cell.text not in words]
        # A second name is the one to show.
        shown = rest[0].text if written.items and rest and rest[0].number is None else ""
        name = (first.items[-1].text if first.items else shown) or first.text
        numbers = [NOTHING if cell.number is None else cell for cell in rest]
    hp, armor_class, bonus = [*numbers, NOTHING, NOTHING, NOTHING][:3]
    entry = stat_block(
        reading, markup.without_marks(name), max_hp=hp, armor_class=armor_class, initiative_bonus=bonus
    )
    hide(entry, "hidden" in words)
    if any(word in words for word in _ALLY):
        entry.sheet.side = "Party"
    if not hp:
        reading.remark(
            "the block has only the name. Its figures are in Obsidian's own bestiary.", entry.sheet.name
        )
    return entry


def _add_creatures(item: Record, reading: Reading) -> None:
    count, written = "1", item
    if counted := _COUNTED.fullmatch(item.text):
        count, written = counted[1], Record(counted[2])
    elif item.fields and not item.has("creature"):
        count, written = next(iter(item.fields.items()))
    entry = _creature(written, reading)
    number = notations.whole_number(count)
    if number is None:
        reading.remark(f"the count {quoted(count)} is no fixed number, so one was taken.", entry.sheet.name)
    entry.count = 1 if number is None else min(max(number, 0), limits.MAX_COMBATANTS)
    if entry.count:
        reading.add(entry)


def read(found: Sequence[str], reading: Reading) -> None:
    if sum(map(len, found)) > _MAX_CHARACTERS:
        raise over_limit(f"A note's blocks may have at most {_MAX_CHARACTERS:,} characters.", "Split it.")
    reading.formats[FORMAT] = None
    for record in (Record(document) for block in found for document in _parsed(block)):
        if record.has("creatures"):
            with reading.part(record["name"].text):
                for item in filter(None, record["creatures"].items):
                    _add_creatures(item, reading)
            if record["party"] or (record["players"].text not in ("false", "none") and record["players"]):
                reading.remark("The block only names its players, so they were left out.")
        elif record["name"]:
            fantasy_statblocks.read(record, reading)
