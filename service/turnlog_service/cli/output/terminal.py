"""Writes to the terminal. What users typed stays text: no markup, no escape codes."""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console, RenderableType

# Control characters but the line feed, and those that reorder text.
_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """Spells out whatever a terminal would obey."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


@cache
def console(*, stderr: bool = False) -> "Console":
    """Reads no markup, so style with `rich.text.Text`. Pass outside text through `plain`."""
    from rich.console import Console

    made = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not made.is_terminal:
        # A file or a pipe has no edge to wrap at.
        made.width = 1000
    return made


def say(text: str = "", style: str = "", *, stderr: bool = False) -> None:
    console(stderr=stderr).print(plain(text), style=style or None, soft_wrap=True)


def draw(picture: "RenderableType") -> None:
    """Prints a table or the like. In a file or a pipe its lines are not padded."""
    if console().is_terminal:
        console().print(picture)
    else:
        for line in console().render_lines(picture, pad=False):
            print("".join(segment.text for segment in line).rstrip(), flush=True)
