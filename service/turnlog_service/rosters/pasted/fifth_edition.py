"""A fifth-edition stat block, in the layout of 2014 or of 2024."""

import re
from collections.abc import Iterator, Sequence

from turnlog_service.rosters.fifth.creature import complete
from turnlog_service.rosters.fifth.features import Feature, Kind
from turnlog_service.rosters.fifth.figures import ABILITIES, ability
from turnlog_service.rosters.notations import DICE, SIGNED, signed
from turnlog_service.rosters.pasted.lines import Line, fields, joined, name_of
from turnlog_service.rosters.reading import Reading
from turnlog_service.rosters.records import NOTHING, Record
from turnlog_service.rosters.stat_blocks import stat_block

FORMAT = "5e stat block"
_ARMOR_CLASS = re.compile(r"(?:armou?r class|ac):?(?: ?[0-9]|$)", re.IGNORECASE)
_HIT_POINTS = re.compile(r"(?:hit points|hp)\b", re.IGNORECASE)
_SIZE = re.compile(r"(tiny|small|medium|large|huge|gargantuan) [^.]{3,120}", re.IGNORECASE)
_TYPE = re.compile(
    r",|aberration|beast|celestial|construct|dragon|elemental|fey|fiend|giant|"
    r"humanoid|monstrosity|ooze|plant|undead",
    re.IGNORECASE,
)
_LABELS = re.compile(
    r"^(?:(?P<armor_class>armou?r class|ac)|(?P<hit_points>hit points|hp)|(?P<saves>saving throws|saves)"
    r"|(?P<resistances>(?:damage )?resistances?)|(?P<vulnerabilities>(?:damage )?vulnerabilit(?:y|ies))"
    r"|(?P<immunities>(?:damage )?immunit(?:y|ies))|(?P<conditions>condition immunit(?:y|ies))"
    r"|(?P<challenge>challenge(?: rating)?|cr)|(?P<other>speed|skills|senses|languages|gear|proficiency bonus"
    r"|str|ability|mod save))\b"
    r"|\b(?P<initiative>initiative)\b|\b(?P<late_hit_points>hit points|hp)(?=:? [0-9])",
    re.IGNORECASE | re.MULTILINE,
)
_SECTIONS = {
    "traits": Kind.TRAIT,
    "special traits": Kind.TRAIT,
    "actions": Kind.ACTION,
    "bonus actions": Kind.ACTION,
    "reactions": Kind.REACTION,
    "legendary actions": Kind.LEGENDARY,
    "mythic actions": Kind.LEGENDARY,
    "lair actions": Kind.LAIR,
}
_ENDINGS = re.compile(
    r"description|regional effects|habitat:.*|environment:.*|monster tags:.*", re.IGNORECASE
)
_WORD = r"[^\W\d_a-z][\w'/-]{0,30}+"
_TITLE = re.compile(
    rf"((?:Variant: )?{_WORD}(?:,? (?:{_WORD}|of|the|and|or|a|an|in|to|from|with|on|\+[0-9])){{0,6}}"
    r"(?: ?\([^()]{1,80}\))?)(?:\.(?: |$)|: (?=Melee|Ranged))"
)
_NAMES = "|".join(rf"{name[0]} ?{name[1:3]}(?:{name[3:]})?" for name in ABILITIES)
# "DEX 14 (+2)", and since 2024 "Dex 14 +2 +4", which ends in the save.
_SCORE = re.compile(
    rf"\b({_NAMES}):? ?([0-9]{{1,2}})\b(?: ?(?:{SIGNED}|0) ({SIGNED}|[0-9]{{1,2}}\b))?", re.IGNORECASE
)
_SCORES = re.compile(
    r"\bcha(?:risma)? (?:score )?" + rf"([0-9]{{1,2}})\b(?: ?\(?{SIGNED}\)?| ?\(0\))? ?" * len(ABILITIES),
    re.IGNORECASE,
)
_SAVE_ROW = re.compile(r"\bsave " + rf"({SIGNED}) ?" * len(ABILITIES), re.IGNORECASE)
_SAVE = re.compile(rf"\b({_NAMES}) ?({SIGNED})", re.IGNORECASE)
_NEAR = 6


def _is_kind_of_creature(text: str) -> bool:
    return bool(_SIZE.fullmatch(text) and _TYPE.search(text))


def start(lines: Sequence[Line], index: int) -> int | None:
    """The line with the name, if the armor class of a stat block is at `index`."""
    if not _ARMOR_CLASS.match(lines[index].text):
        return None
    near = lines[index + 1 : index + _NEAR]
    if not any(_HIT_POINTS.match(line.text) for line in near) and not (
        index and _is_kind_of_creature(lines[index - 1].text)
    ):
        return None
    above = range(index - 1, max(-1, index - _NEAR), -1)
    kind = next((at for at in above if _is_kind_of_creature(lines[at].text)), None)
    if kind is None and index and lines[index - 1].text.endswith((".", ",")):
        return index
    return max(0, (index if kind is None else kind) - 1)


def _title(line: Line) -> tuple[str, str] | None:
    """The name that opens a paragraph, and the rest of the line."""
    if (
        line.bold
        and line.text.startswith(line.bold)
        and "." in line.text[len(line.bold) - 1 : len(line.bold) + 1]
    ):
        return line.bold, line.text[len(line.bold) :].lstrip(". ")
    found = _TITLE.match(line.text)
    return (found[1], line.text[found.end() :]) if found else None


def _section(line: Line) -> Kind | None:
    return _SECTIONS.get(line.text.lower().rstrip(":"))


def _ends_header(line: Line) -> bool:
    """A label's value has no full stop before a further sentence, as a trait's name has."""
    title = _title(line)
    return bool(
        _section(line) or (title and (title[1] or not _LABELS.match(line.text)) and not _is_label(title[0]))
    )


def _is_label(words: str) -> bool:
    return bool(_LABELS.fullmatch(words.rstrip(".")))


def _features(lines: Sequence[Line]) -> Iterator[Feature]:
    kind, name, before = Kind.TRAIT, "", "."
    texts: list[str] = []
    for line in lines:
        section, title = _section(line), _title(line)
        if not section and (_ENDINGS.fullmatch(line.text) or (line.heading and not title)):
            break
        # Within a sentence, a capital at the start of a line means nothing. A list of spells has no full
        # stop.
        opens = line.after_blank or line.bold or before.endswith((".", ":", ")")) or "pellcasting" in name
        if section or (title and (opens or re.match(r"Melee|Ranged|\w+ Saving Throw:", title[1]))):
            yield Feature(kind, name, joined(texts))
            kind = section or kind
            heading = line.text.title() if section in (Kind.LEGENDARY, Kind.LAIR) else ""
            name, texts = (title[0], [title[1]]) if title and not section else (heading, [])
        else:
            name = name or ("Notes" if kind is Kind.TRAIT else "")
            texts.append(line.text)
        before = "." if section else line.text
    yield Feature(kind, name, joined(texts))


def _scores_and_saves(header: str, stated_saves: str) -> tuple[list[Record], dict[str, Record]]:
    saves = {
        ability(name.replace(" ", "")): Record(signed(bonus)) for name, bonus in _SAVE.findall(stated_saves)
    }
    # Names in one row and scores in the next, or each name with its score.
    if row := _SCORES.search(header):
        save_row = _SAVE_ROW.search(header, row.end())
        saves |= {
            name: Record(bonus)
            for name, bonus in zip(ABILITIES, save_row.groups() if save_row else (), strict=False)
        }
        return [Record(score) for score in row.groups()], saves
    scores = {}
    for name, score, save in reversed(_SCORE.findall(header)):
        name = ability(name.replace(" ", ""))
        scores[name] = Record(score)
        if save[:1] in ("+", "-", "0"):
            saves[name] = Record(save)
    return [scores.get(name, NOTHING) for name in ABILITIES], saves


def _leading(pattern: str, text: str) -> Record:
    """The whole text if it does not open with the pattern, so that a remark can show it."""
    found = re.match(pattern, text)
    return Record(found[0] if found else text)


def read(lines: Sequence[Line], anchor: int, reading: Reading) -> None:
    """`anchor` is the index of the line with the armor class."""
    body = next((at for at in range(anchor + 1, len(lines)) if _ends_header(lines[at])), len(lines))
    header = "\n".join(line.text for line in lines[anchor:body])
    stated = {key: joined(value.splitlines()) for key, value in fields(header, _LABELS).items()}
    hit_points = stated.get("hit_points") or stated.get("late_hit_points", "")
    scores, saves = _scores_and_saves(header.replace("\n", " "), stated.get("saves", ""))
    dice, initiative = re.search(DICE, hit_points), re.match(SIGNED, stated.get("initiative", ""))
    named = anchor > 0 and not _is_kind_of_creature(lines[0].text)
    entry = stat_block(
        reading,
        name_of(lines[0].text) if named or (anchor > 1 and _is_kind_of_creature(lines[1].text)) else "",
        max_hp=NOTHING if dice and not dice.start() else _leading(r"[0-9][0-9,]*+(?! ?\+)", hit_points),
        dice=Record(dice[0] if dice else ""),
        armor_class=_leading(r"[0-9]++(?! ?\+)", stated.get("armor_class", "")),
        dexterity=scores[1],
        initiative_bonus=Record(initiative[0] if initiative else ""),
        defences=[stated.get(kind, "") for kind in ("resistances", "immunities", "vulnerabilities")],
    )
    complete(
        reading,
        entry,
        scores=scores,
        saves=saves,
        challenge=stated.get("challenge", ""),
        size=next((line.text for line in reversed(lines[:anchor]) if _is_kind_of_creature(line.text)), ""),
        condition_immunities=stated.get("conditions", ""),
        features=_features(lines[body:]),
    )
    reading.add(entry)
