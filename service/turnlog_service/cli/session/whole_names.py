"""Decides, by the names in the fight, whether the words after an option are more of its name or targets."""

import inspect
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import typer

from turnlog import names
from turnlog.v1.view_pb2 import View
from turnlog_service.cli.arguments.option_words import (
    TAKE_A_SIDE_OR_GROUP,
    TAKE_A_SLOT,
    TAKE_AN_ACTION,
    Loose,
)
from turnlog_service.cli.arguments.options import spread_dataclasses
from turnlog_service.cli.arguments.split_words import BEGIN_WITH_A_NUMBER, TAKE_A_COMBATANT, is_amount
from turnlog_service.cli.session.connection import Connection
from turnlog_service.refusal import invalid, quoted


def _named(view: View, flag: str, typed: str) -> set[str]:
    """The names of all that the text could mean after this option."""
    if flag in TAKE_A_SIDE_OR_GROUP:
        known = [*(side.name for side in view.sides), *(group.name for group in view.groups)]
        return {name for name in known if name.casefold() == typed.casefold()}
    if flag in TAKE_AN_ACTION:
        known = [action.name for who in view.combatants for action in who.sheet.actions]
    elif flag in TAKE_A_SLOT:
        known = [slot.label for slot in view.slots]
    elif flag not in TAKE_A_COMBATANT:
        return set()
    elif members := names.by_whole_name(view, typed):
        return {who.sheet.name for who in members}
    else:
        known = [who.sheet.name for who in view.combatants]
    return set(names.matches(typed, known, lambda name: [name]))


def _check_clear(view: View, flag: str, start: str, more: str) -> None:
    """Refuses words that are short for one name, but as well for a name and somebody else as a target."""
    whole = f"{start} {more}"
    meant = _named(view, flag, whole)
    if names.by_whole_name(view, whole) or whole.casefold() in map(str.casefold, meant):
        return
    if more.isdigit() or len(_named(view, flag, start)) != 1:
        return
    try:
        others = [who.sheet.name for who in names.combatants(view, more) if who.sheet.name not in meant]
    except names.UnclearName:
        return
    if others:
        raise invalid(
            "AMBIGUOUS_NAME",
            f"After {flag}, {quoted(whole)} may be {names.listed(sorted(meant))}, "
            f"or {quoted(more)} may be a target: {names.listed(others)}.",
            f"Put the name in quotes, or the targets before {flag}.",
        )


def _words_of_name(view: View, flag: str, value: str, words: Sequence[str], begun: bool) -> int:
    """How many of the words go on with the name that the option's value ends in.

    Until the command's own arguments have `begun`, a number may be the first, as in `damage --by orc 5 ada`.
    """
    several = flag == "--half"
    start = value.rpartition(",")[2].strip() if several else value
    if (several and not start) or (begun and flag in TAKE_A_COMBATANT and words[0].isdigit()):
        return 1
    for count in range(len(words), 0, -1):
        last, following = words[count - 1], words[count : count + 1]
        if last.isdigit() and not begun and not any(map(is_amount, following)):
            continue
        more = " ".join([*words[: count - 1], last.partition(",")[0] if several else last])
        if _named(view, flag, f"{start} {more}"):
            _check_clear(view, flag, start, more)
            return count
    return 0


def _arguments(context: typer.Context) -> list[Any]:
    return [one for one in context.command.params if one.param_type_name == "argument"]


def _is_text(view: View, context: typer.Context, loose: Loose, words: Sequence[str], before: int) -> bool:
    """Whether all the words are more of a text. So many of the command's own arguments come `before` them."""
    if loose.after_text and before >= len(_arguments(context)):
        return True
    # A reason may follow the outcome alone, since the target can be left out.
    return loose.flag == "--reason" and before > 0 and not any(_named(view, "--for", word) for word in words)


def _complete(view: View, context: typer.Context, own: list[str], options: dict[str, Any]) -> list[str]:
    """Lengthens the names in `options`, and gives what is left of the command's `own` arguments."""
    taken: set[int] = set()
    for loose in context.obj:
        given, places = options[loose.parameter], list(loose.places)
        value = given[loose.occurrence] if isinstance(given, list) else given
        before = loose.places.start - len(taken)
        begun = before > 0 or context.command.name not in BEGIN_WITH_A_NUMBER
        while words := [own[at] for at in places]:
            if _is_text(view, context, loose, words, before):
                count = len(words)
            elif not (count := _words_of_name(view, loose.flag, value, words, begun)):
                break
            value = " ".join([value, *words[:count]])
            taken.update(places[:count])
            del places[:count]
        if isinstance(given, list):
            given[loose.occurrence] = value
        else:
            options[loose.parameter] = value
    return [word for at, word in enumerate(own) if at not in taken]


def _move_words(connection: Connection, context: typer.Context, options: dict[str, Any]) -> None:
    arguments = _arguments(context)
    own: list[str] = []
    for argument in arguments:
        given = options[argument.name or ""]
        own += [given] if argument.nargs == 1 else given or ()
    view = connection.client.get_encounter(connection.where.played_in)
    left = _complete(view, context, own, options)
    for argument in arguments:
        if argument.required and not left:
            flag = context.obj[-1].flag
            cause = f"The words after {flag} are one name, which leaves none for the command itself."
            raise invalid("MISSING_NAME", cause, f"Put its own arguments before {flag}.")
        options[argument.name or ""] = left.pop(0) if argument.nargs == 1 else left


def whole_names(command: Callable[..., None]) -> Callable[..., None]:
    """For a command whose last argument is a list, which would swallow the rest of an option's name."""
    # The words may belong to an option of a dataclass, so they are moved before that is made.
    command = spread_dataclasses(command)

    @wraps(command)
    def run(connection: Connection, /, *, context: typer.Context, **options: Any) -> None:
        if context.obj:
            _move_words(connection, context, options)
        command(connection, **options)

    asked = inspect.Parameter("context", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context)
    vars(run)["__signature__"] = inspect.Signature([*inspect.signature(command).parameters.values(), asked])
    return run
