"""Gives an option the words that follow it, so that a name there needs no quotes.

The parser gives an option one word, and takes the next ones for the command's own arguments, such as targets.
`read` moves those that can only be the option's. It reports the others as `Loose`, and `whole_names.py`
decides about them once the fight's names are known.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from turnlog_service.cli.arguments.split_words import TAKE_A_COMBATANT, is_amount

TAKE_AN_ACTION = {"--with", "-w", "--name"}
TAKE_A_SIDE_OR_GROUP = {"--side", "--group"}
TAKE_A_SLOT = {"--from"}
# The fight's names show where the value of these ends.
_TAKE_A_KNOWN_NAME = {*TAKE_A_COMBATANT, *TAKE_AN_ACTION, *TAKE_A_SIDE_OR_GROUP, *TAKE_A_SLOT}
# These say which fight is meant, so its names cannot help to read them.
_SAY_WHERE = {"--encounter", "-e", "--campaign"}
# Any words may be such a text, so it runs to the next option if the command's own arguments came first.
_TAKE_A_TEXT = {
    *TAKE_AN_ACTION,
    *TAKE_A_SIDE_OR_GROUP,
    *TAKE_A_SLOT,
    *_SAY_WHERE,
    *("--rename", "--note", "--reason", "--text", "--counter", "--condition", "--effect", "--coalition"),
    *("--sender", "--as", "--play", "--monster", "-m", "--pick", "--party", "--foes", "--hide", "--put"),
}
# With one of these options, a command needs no list of its own.
_INSTEAD_OF_A_LIST = {"add": {"--monster", "-m", "--roster"}, "save": {"--roster"}, "group": {"--rename"}}
# A command whose only argument is one of these takes a name, which may have several words.
_NAME_ARGUMENTS = {"name", "which"}


@dataclass(frozen=True)
class Loose:
    """Words after an option's value, which may be more of that name or the command's own arguments."""

    flag: str
    parameter: str
    # How often the option was given before.
    occurrence: int
    # Where they are among the command's own arguments.
    places: range

    @property
    def after_text(self) -> bool:
        """Whether any words could be more of the option's value."""
        return self.flag in _TAKE_A_TEXT


@dataclass
class _Part:
    """An option with its value, and the words up to the next option. The first part has only words."""

    flag: str = ""
    parameter: str = ""
    value: str | None = None
    words: list[str] = field(default_factory=list)

    @property
    def may_go_on(self) -> bool:
        if self.value is None or self.flag not in _TAKE_A_TEXT:
            return self.value is not None and self.flag in TAKE_A_COMBATANT
        # A text with a space was in quotes, unless it is dice that were put together again.
        return " " not in self.value or is_amount(self.value)

    def take(self, count: int) -> None:
        self.value = " ".join([self.value or "", *self.words[:count]])
        del self.words[:count]


def _parts(command: Any, arguments: Sequence[str]) -> list[_Part]:
    with_value = {
        flag: option.name
        for option in command.params
        if option.param_type_name == "option" and not option.is_flag
        for flag in option.opts
    }
    parts, rest = [_Part()], iter(arguments)
    for word in rest:
        flag, equals, value = word.partition("=")
        if word == "--":
            parts.append(_Part(word, words=list(rest)))
        elif word in with_value:
            parts.append(_Part(word, with_value[word], next(rest, None)))
        elif equals and flag.startswith("--") and flag in with_value:
            parts.append(_Part(flag, with_value[flag], value))
        elif re.match("-[^0-9]", word):
            parts.append(_Part(word))
        else:
            parts[-1].words.append(word)
    return parts


def _move_words(command: Any, parts: Sequence[_Part]) -> None:
    own = [argument for argument in command.params if argument.param_type_name == "argument"]
    takes_list = any(argument.nargs == -1 for argument in own)
    if len(own) == 1 and own[0].name in _NAME_ARGUMENTS and not takes_list:
        for part in parts:
            if part.words and not part.may_go_on:
                part.words = [" ".join(part.words)]
    # A command that takes no list has no use for more words than it has arguments.
    spare = 0 if takes_list else sum(len(part.words) for part in parts) - len(own)
    missing = len(own) - any(part.flag in _INSTEAD_OF_A_LIST.get(command.name, ()) for part in parts)
    for part in parts:
        if part.may_go_on:
            whole_text = part.flag in _TAKE_A_TEXT and missing <= 0
            count = len(part.words) if whole_text else max(0, min(spare, len(part.words)))
            part.take(count)
            spare -= count
        if not (part.may_go_on and part.flag in _TAKE_A_KNOWN_NAME):
            missing -= len(part.words)


def read(command: Any, arguments: Sequence[str]) -> tuple[list[str], list[Loose]]:
    """The arguments to parse, and the loose words among them. `command` is what Typer made of the app."""
    line, rest = [], list(arguments)
    while rest and rest[0] in getattr(command, "commands", ()):
        line.append(rest.pop(0))
        command = command.commands[line[-1]]
    if hasattr(command, "commands"):
        return list(arguments), []
    parts = _parts(command, rest)
    _move_words(command, parts)
    loose, place = [], 0
    for index, part in enumerate(parts):
        line += [part.flag] * bool(part.flag) + ([] if part.value is None else [part.value]) + part.words
        if part.may_go_on and part.words and part.flag not in _SAY_WHERE:
            occurrence = sum(earlier.parameter == part.parameter for earlier in parts[:index])
            loose.append(Loose(part.flag, part.parameter, occurrence, range(place, place + len(part.words))))
        place += len(part.words)
    return line, loose
