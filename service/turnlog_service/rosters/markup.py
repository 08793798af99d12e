"""Markdown and HTML as plain text. Each pattern reads a bounded stretch, so a long paste takes linear
time."""

import html
import re

_WIKI_LINK = re.compile(r"!?\[\[(?:[^\[\]|\n]{1,200}+\|)?([^\[\]\n]{1,200}+)\]\]")
_LINK = re.compile(r"!?\[([^\[\]\n]{0,200}+)\]\([^()\s]{0,500}+\)")
# A mark opens only before a word, since old-school hit dice end in stars.
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3}+|_{1,3}+|`|~~|==)(?=[^\s|,;)])((?:[^*_`~=|\n]|\B_\B){1,300}+)\1")
_BREAK = re.compile(r"</(?:p|li|div|tr|h[1-6]|section)>|<[bh]r ?/?>", re.IGNORECASE)
_CELL_END = re.compile(r"</t[dh]>", re.IGNORECASE)
_TAG = re.compile(r"</?[a-zA-Z][^<>]{0,500}+>")
_FENCE = re.compile(r"[ >]{0,8}(?:`{3,9}|~{3,9}) ?(\w*)[^`]*")


def without_marks(text: str) -> str:
    text = _LINK.sub(r"\1", _WIKI_LINK.sub(r"\1", text))
    # Bold may hold italics.
    return _EMPHASIS.sub(r"\2", _EMPHASIS.sub(r"\2", text))


def without_tags(text: str) -> str:
    text = _TAG.sub("", _CELL_END.sub(" ", _BREAK.sub("\n", text)))
    # Python's `int` refuses a character reference of thousands of digits.
    return html.unescape(re.sub(r"&#[0-9]{9,}", "", text))


def fenced(text: str) -> list[tuple[str, str]]:
    """The language and the content of each code block. The last may lack its closing fence."""
    if "```" not in text and "~~~" not in text:
        return []
    blocks: list[tuple[str, list[str]]] = []
    inside = False
    for line in text.splitlines():
        if fence := _FENCE.fullmatch(line):
            inside = not inside
            if inside:
                blocks.append((fence[1].lower(), []))
        elif inside:
            blocks[-1][1].append(line)
    return [(language, "\n".join(lines)) for language, lines in blocks]
