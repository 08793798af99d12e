"""A paste as plain lines, with what its marks said about them."""

import re
from collections.abc import Iterable
from itertools import chain

from msgspec import Struct

from turnlog_service.refusal import over_limit
from turnlog_service.rosters import markup
from turnlog_service.rosters.notations import plain
from turnlog_service.rosters.sheets import prose

# The fifth edition's whole bestiary takes a sixth of this.
MAX_CHARACTERS = 4_000_000
_MAX_LINES = 200_000
_QUOTE_OR_BULLET = re.compile(r"[\s>]*+(?:[-*+\u2022\u25b6] )?")
_BOLD_OPENING = re.compile(r"(?:\*\*|__)[*_]?([^*_]{1,100}+)")
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u2060\ufeff"))
# Homebrewery's marks, a table's bars, and what is left of unpaired emphasis.
_LEFTOVER = re.compile(r"^\{\{\S*|\}\}$|::|\||\\$|^[*_]+|(?<![0-9*])\*+|(?<!\w)_+|_+(?!\w)")

# A fifth-edition stat block that has lost its line breaks, and the places where they were.
_RUN_TOGETHER = re.compile(
    r"\b(?:Armou?r Class|AC) [0-9].{0,80}?"
    r" (?:Hit Points|HP) [0-9]{1,4} \([0-9]{1,3}d.{0,20} Speed "
)
_LOST_BREAK = re.compile(
    r"(?<! or) (?=(?:Tiny|Small|Medium|Large|Huge|Gargantuan) [^.]{3,80}? (?:Armou?r Class|AC) [0-9])"
    r"| (?=(?:Armou?r Class|AC|Hit Points|HP|Speed|Challenge|CR) [0-9]|STR |MOD SAVE|"
    r"Saving Throws |Skills |Senses )"
    r"|(?<!Damage)(?<!Condition) (?=(?:Damage |Condition )?(?:Resistances|Immunities|Vulnerabilities) )"
    r"|(?<=[.)]) (?=[A-Z])|(?<=[.)] Traits) |(?<=[.)] Actions) |(?<=[.)] Reactions) |(?<=Bonus Actions) "
    r"|(?<=Legendary Actions) "
)


class Line(Struct, frozen=True):
    text: str
    # A Markdown heading.
    heading: bool
    # The words in bold that open it.
    bold: str
    after_blank: bool


def _broken(line: str) -> list[str]:
    return _LOST_BREAK.split(line) if _RUN_TOGETHER.search(line) else [line]


def lines_of(text: str) -> list[Line]:
    """Without the blank ones."""
    if len(text) > MAX_CHARACTERS or text.count("\n") > _MAX_LINES:
        cause = f"A paste may have at most {MAX_CHARACTERS:,} characters in {_MAX_LINES:,} lines."
        raise over_limit(cause, "Split it.")
    lines, after_blank = [], True
    for raw in chain.from_iterable(
        map(_broken, markup.without_tags(text.translate(_INVISIBLE)).splitlines())
    ):
        raw = _QUOTE_OR_BULLET.sub("", prose(raw), count=1)
        bold = _BOLD_OPENING.match(raw)
        words = plain(_LEFTOVER.sub(" ", markup.without_marks(raw.lstrip("# "))))
        if re.search(r"\w", words) and not words.startswith(("```", "~~~", "[!")):
            lines.append(Line(words, raw.startswith("#"), plain(bold[1]) if bold else "", after_blank))
        after_blank = not re.search(r"\w", words)
    return lines


def joined(texts: Iterable[str]) -> str:
    """Mends words that a PDF broke at the end of a line."""
    return re.sub(r"(?<=[a-z])-\n(?=[a-z])", "", "\n".join(texts)).replace("-\n", "-").replace("\n", " ")


def fields(text: str, labels: re.Pattern[str]) -> dict[str, str]:
    """What follows each label, up to the next. `labels` has a named group for each. The first of a name
    wins."""
    found = list(labels.finditer(text))
    ends = [label.start() for label in found[1:]] + [len(text)]
    pairs = [
        (label.lastgroup or "", text[label.end() : end]) for label, end in zip(found, ends, strict=False)
    ]
    return {name: value.strip(" \n:;,\u00b7") for name, value in reversed(pairs)}


def name_of(text: str) -> str:
    """Books print names in capitals."""
    name = text[:200].strip(" :;,.-(")
    return re.sub(r"(?<![\w'])\w", lambda letter: letter[0].upper(), name.lower()) if name.isupper() else name
