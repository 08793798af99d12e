"""Fills in the forms of a system or a ruleset from words, and describes them. It knows no game."""

import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from google.protobuf.json_format import MessageToDict
from google.protobuf.struct_pb2 import Struct

from turnlog import names
from turnlog.v1 import system_pb2 as pb
from turnlog_service.refusal import invalid, quoted

_SHOWN_SUGGESTIONS = 6


def offers(form: pb.Form, word: str) -> list[tuple[str, pb.Field, str]]:
    """The switches and choices that a word fits: each one's name, field and value."""
    bare = [(field.name, field, "true") for field in form.fields if field.type == pb.FIELD_TYPE_BOOLEAN]
    bare += [(choice.id, field, choice.id) for field in form.fields for choice in field.choices]
    return names.matches(word, bare, lambda offer: [offer[0]])


def _bare(form: pb.Form, word: str, what: str) -> tuple[pb.Field, str]:
    """A word with no `=` is a switch to turn on, or a choice in the first field that offers it."""
    found = offers(form, word)
    fitting = list(dict.fromkeys(offer[0] for offer in found))
    if len(fitting) == 1:
        return found[0][1:]
    problem = f"fits {names.listed(fitting)}" if fitting else f"is not in the {what}"
    raise invalid("BAD_FORM", f"{quoted(word)} {problem}.", f"Write any of: {usage(form)}")


def fill(form: pb.Form, words: Sequence[str], what: str) -> dict[str, Any]:
    """Reads `field=value`, `field=a,b` and bare words. `field=` clears. The server checks the values."""
    if words and not form.fields:
        raise invalid("BAD_FORM", f"This game has no {what}.", f"Leave out {quoted(words[0])}.")
    filled: dict[str, Any] = {}
    for word in words:
        key, equals, text = word.partition("=")
        if equals:
            field = names.pick(key, form.fields, f"field of the {what}", lambda f: [f.name, f.label])
            given = [(field, part) for part in (text.split(",") if field.repeated else [text])]
        else:
            given = [_bare(form, part, what) for part in word.split(",") if part]
        for field, value in given:
            if value and field.type == pb.FIELD_TYPE_CHOICE:
                value = names.pick(value, field.choices, field.name, lambda c: [c.id, c.label]).id
            if value and field.repeated:
                filled[field.name] = [*(filled.get(field.name) or ()), value]
            elif filled.setdefault(field.name, value) != value:
                raise invalid(
                    "BAD_FORM", f"{field.name} takes one value, and was given two.", "Leave one out."
                )
    return filled


def split(form: pb.Form, typed: str) -> list[str]:
    """The words of a form that was typed as one argument. A choice or a text needs no quotes of its own."""
    try:
        given = shlex.split(typed)
    except ValueError:
        given = typed.split()
    words: list[str] = []
    choices = [choice.id.replace("_", " ") for field in form.fields for choice in field.choices]
    for word in given:
        longer = (
            f"{words[-1].rpartition('=')[2].rpartition(',')[2]} {word.partition(',')[0]}".casefold()
            if words
            else ""
        )
        goes_on = longer and any(f"{choice} ".startswith(f"{longer} ") for choice in choices)
        if words and "=" not in word and (goes_on or ("=" in words[-1] and not offers(form, word))):
            words[-1] += f" {word}"
        else:
            words.append(word)
    return words


def fill_options(
    system: pb.Form, ruleset: pb.Form, words: Sequence[str]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The system's options and the ruleset's, from one list. One that both have goes to both."""
    own = {field.name for field in system.fields}
    both = pb.Form(fields=[*system.fields, *(field for field in ruleset.fields if field.name not in own)])
    filled = fill(both, words, "options")
    first, second = (
        {f.name: filled[f.name] for f in form.fields if f.name in filled} for form in (system, ruleset)
    )
    return first, second


def values(field: pb.Field) -> str:
    if field.type == pb.FIELD_TYPE_BOOLEAN:
        return "yes|no"
    if field.type == pb.FIELD_TYPE_INTEGER:
        return f"{field.min}..{field.max}"
    ids = [choice.id for choice in field.choices]
    if field.type == pb.FIELD_TYPE_TEXT:
        return "|".join([*ids[:_SHOWN_SUGGESTIONS], "TEXT"])
    return "|".join(ids) + (",…" if field.repeated else "")


def usage(form: pb.Form) -> str:
    return " ".join(f"{field.name}={values(field)}" for field in form.fields)


def _word(value: object) -> str:
    if isinstance(value, list):
        return ",".join(map(_word, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.0f}" if isinstance(value, float) else str(value)


def words_of(filled: Struct) -> Iterator[str]:
    """A filled form as one would type it."""
    return (f"{name}={_word(value)}" for name, value in sorted(MessageToDict(filled).items()))
