"""An old-school stat block: one line as modules have it, or a line for each figure as monster books do."""

import re
from collections.abc import Sequence

from turnlog.v1.combatant_pb2 import Entry, Sheet
from turnlog_service.encounter import limits
from turnlog_service.rosters import notations, old_school, sheets
from turnlog_service.rosters.pasted.lines import Line, fields, joined, name_of
from turnlog_service.rosters.reading import Reading
from turnlog_service.rosters.records import Record
from turnlog_service.rosters.stat_blocks import stat_block

FORMAT = "old-school stat block"
_ARMOR_CLASS = re.compile(r"\b(?:AC|(?i:armou?r class)):? ?(?=-?[0-9]|$)")
_HIT_DICE = re.compile(r"\b(?:HD|(?i:hit dice|thac[0o]))\b")
_HIT_POINTS = re.compile(r"\bhp:? ?[0-9]|[0-9] ?hp\b", re.IGNORECASE)
_LABELS = re.compile(
    r"(?<![\w#])(?:(?P<armor_class>AC|(?i:armou?r class))|(?P<hit_dice>HD|(?i:hit dice))"
    r"|(?P<thac0>(?i:thac[0o]))"
    r"|(?<![(0-9] )(?<!\()(?P<hit_points>hp|HP|(?i:hit points))"
    r"|(?P<damage>(?i:damage/attacks?|dmg|dam)|Damage|DAMAGE|D(?=:| [0-9]+[-d]| by| 1;))"
    r"|(?P<other>(?i:special attacks?|special defen[cs]es?|magic resistance|no\.? appearing|number appearing"
    r"|treasure type|% in lair|xp value)|Movement|MOVEMENT|Move|MOVE|Alignment|ALIGNMENT|INTELLIGENCE|PSIONIC"
    r"|MV|AL|XP|NA|TT|SA|SD|MR|Int|INT|CL)"
    r"|(?P<attacks>#ATT?|#Att?|(?i:no\. of attacks)|Attacks?|ATTACKS?|Att|ATT|Atk|ATK)"
    r"|(?P<saves>SV|(?i:saving throws?|save as)|Saves?|SAVES?)|(?P<morale>ML|Morale|MORALE)"
    r"|(?P<size>SZ|Size|SIZE)|(?P<bonus>AB|BAB|(?i:attack bonus)))(?![A-Za-z])"
)
# A line that monster books put between the name and the armor class.
_OTHER_LINE = re.compile(r"[A-Za-z./ ]{3,24}:.")
_COUNT = re.compile(r"([0-9]{1,3}) (\D.*)|(.*\S) \(([0-9]{1,3})\)")
_NEAR = 6
_MAX_ABOVE = 16
_MAX_NAME = 60


def has_hit_dice(lines: Sequence[Line], index: int) -> bool:
    for offset, line in enumerate(lines[index : index + _NEAR]):
        if offset and _ARMOR_CLASS.search(line.text):
            return False
        if _HIT_DICE.search(line.text):
            return True
    return False


def start(lines: Sequence[Line], index: int) -> int | None:
    """The line with the name, if the armor class of a stat block is at `index`."""
    text = lines[index].text
    if not (armor := _ARMOR_CLASS.search(text)):
        return None
    if armor.end() == len(text) and not any(
        _number(line.text) is not None for line in lines[index + 1 : index + 2]
    ):
        return None
    if not has_hit_dice(lines, index) and not (armor.start() and _HIT_POINTS.search(text)):
        return None
    if _name_before(text):
        return index
    for above in range(index - 1, max(-1, index - _MAX_ABOVE), -1):
        line = lines[above]
        if _ARMOR_CLASS.search(line.text):
            break
        is_prose = len(line.text) > _MAX_NAME or line.text.endswith(".") or line.text[0].islower()
        if line.heading or not (is_prose or _OTHER_LINE.match(line.text)):
            return above
    return index


def _name_before(text: str) -> str:
    """The name before the first figure of a line. In running text, it opens the last sentence."""
    first = _LABELS.search(text)
    opening = text[: first.start()].rstrip(" :;,.-(") if first else text
    return re.split(r"[.!?] |: ", opening)[-1][-_MAX_NAME * 2 :].strip()


def _name_and_count(text: str) -> tuple[str, int]:
    name, count = notations.name_and_count(text)
    if found := _COUNT.fullmatch(name):
        name, count = found[2] or found[3], int(found[1] or found[4])
    return name_of(name), min(count or 1, limits.MAX_COMBATANTS)


def _own_lines(lines: Sequence[Line]) -> int:
    """How many lines the figures take. What follows them is for people to read."""
    for index, line in enumerate(lines[1:], 1):
        labelled = _LABELS.match(line.text) or _LABELS.fullmatch(lines[index - 1].text.rstrip(":"))
        if not labelled and (
            line.after_blank or line.bold or re.match(r"[A-Z][a-z ]+:|[A-Z][a-z]+ ", line.text)
        ):
            return index
    return len(lines)


def _hit_points(stated: dict[str, str]) -> list[int]:
    """A group may have a number for each of its members."""
    aside = re.search(r"\(([^()]{0,200}hp[^()]{0,200})\)", stated.get("hit_dice", ""), re.IGNORECASE)
    text = stated.get("hit_points") or (aside[1] if aside else "")
    found = re.match(
        r"(?:hp:? ?)?([0-9]{1,4}(?:(?:, ?| and |, and )[0-9]{1,4}){0,99})(?![0-9d/-])", text, re.I
    )
    return [int(number) for number in re.findall(r"[0-9]+", found[1])] if found else []


def _number(text: str) -> int | None:
    found = re.match(r"[+-]?[0-9]{1,3}", text)
    return int(found[0]) if found else None


def _fill(reading: Reading, sheet: Sheet, stated: dict[str, str]) -> None:
    old_school.set_ascending(reading, sheet, stated.get("armor_class", ""))
    if (hit_dice := stated.get("hit_dice")) and not old_school.set_hit_dice(
        sheet, re.split("[,;] ", hit_dice)[0]
    ):
        sheets.set_aside(reading, sheet, "Hit dice", hit_dice)
    if (saves := stated.get("saves")) and not old_school.set_saves(reading, sheet, saves):
        sheets.set_aside(reading, sheet, "Saves", saves)
    # The second edition writes "Steady (11-12)".
    morale = re.match(r"(?:[A-Za-z ]{1,20}\()?([0-9]{1,2})", stated.get("morale", ""))
    sheets.set_stats(
        reading,
        sheet,
        thac0=_number(stated.get("thac0", "")),
        attack_bonus=None if "thac0" in stated else _number(stated.get("bonus", "")),
        morale=int(morale[1]) if morale else None,
    )
    sheets.set_trait(sheet, "size", notations.size(stated.get("size", "")))
    attacks, damage = (re.split(r"\. |; |\.$", stated.get(key, ""))[0] for key in ("attacks", "damage"))
    if (attacks or damage) and attacks.lower() not in ("none", "nil", "0"):
        old_school.add_attacks(
            reading, sheet, attacks, damage.removesuffix(")") if "(" not in damage else damage
        )


def read(lines: Sequence[Line], anchor: int, reading: Reading) -> None:
    """`anchor` is the index of the line with the armor class."""
    name, count = _name_and_count(lines[0].text if anchor else _name_before(lines[0].text))
    end = anchor + _own_lines(lines[anchor:])
    text = joined(line.text for line in lines[anchor:end])
    stated = fields(text, _LABELS)
    hit_points = _hit_points(stated)
    entry = stat_block(
        reading,
        name,
        max_hp=Record(hit_points[0] if hit_points else None),
        armor_class=Record(_number(stated.get("armor_class", ""))),
    )
    _fill(reading, entry.sheet, stated)
    sheets.add_note(entry.sheet, text)
    if lines[end:]:
        sheets.set_aside(reading, entry.sheet, "Notes", joined(line.text for line in lines[end:]))
    if len(set(hit_points)) < 2:
        entry.count = max(count, len(hit_points))
        reading.add(entry)
        return
    for number, full in enumerate(hit_points, 1):
        member = Entry()
        member.CopyFrom(entry)
        member.sheet.MergeFrom(
            Sheet(name=f"{entry.sheet.name} {number}", group=entry.sheet.name, max_hp=full)
        )
        reading.count_copy(member)
        reading.add(member)
