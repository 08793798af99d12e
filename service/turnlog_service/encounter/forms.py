"""The typed forms of a system or a ruleset, such as options and traits, as they travel in a `Struct`."""

import re
from functools import cache, lru_cache
from typing import TypeVar

from google.protobuf import json_format
from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message
from google.protobuf.struct_pb2 import Struct

from turnlog.v1 import system_pb2
from turnlog.v1.system_pb2 import Choice, Field, FieldHelp, Form
from turnlog_service.encounter import limits
from turnlog_service.refusal import Refusal, invalid, over_limit, quoted

M = TypeVar("M", bound=Message)
Value = bool | int | str

_TYPES = {
    FieldDescriptor.CPPTYPE_BOOL: system_pb2.FIELD_TYPE_BOOLEAN,
    FieldDescriptor.CPPTYPE_INT32: system_pb2.FIELD_TYPE_INTEGER,
    FieldDescriptor.CPPTYPE_UINT32: system_pb2.FIELD_TYPE_INTEGER,
    FieldDescriptor.CPPTYPE_STRING: system_pb2.FIELD_TYPE_TEXT,
    FieldDescriptor.CPPTYPE_ENUM: system_pb2.FIELD_TYPE_CHOICE,
}
_TRUTHS = {
    "true": True,
    "yes": True,
    "on": True,
    "1": True,
    "false": False,
    "no": False,
    "off": False,
    "0": False,
}


def slug(text: str) -> str:
    """`Light melee`, `light-melee` and `lightMelee` are all `light_melee`."""
    return re.sub(r"[\s_-]+|(?<=[a-z])(?=[A-Z])", "_", text.strip()).lower()


def label(name: str) -> str:
    """`light_melee` is shown as `Light melee`."""
    return name.replace("_", " ").capitalize()


def _enum_prefix(cls: Descriptor, name: str) -> str:
    enum = cls.fields_by_name[name].enum_type
    return str(enum.values[0].name).removesuffix("UNSPECIFIED") if enum else ""


@cache
def _choices(cls: Descriptor, name: str) -> dict[str, int]:
    """An enum's values by their short names, without the zero value."""
    enum, prefix = cls.fields_by_name[name].enum_type, _enum_prefix(cls, name)
    assert enum is not None
    return {value.name.removeprefix(prefix).lower(): value.number for value in enum.values if value.number}


def choice_id(cls: type[Message], name: str, number: int) -> str:
    """The short name of a value of the enum field `name`."""
    return next((short for short, value in _choices(cls.DESCRIPTOR, name).items() if value == number), "")


def describe(cls: type[Message] | None) -> Form:
    return _described(cls.DESCRIPTOR if cls else None)


@cache
def _described(cls: Descriptor | None) -> Form:
    if cls is None:
        return Form()
    form = Form(message_type=cls.full_name)
    for field in cls.fields:
        hints: FieldHelp = field.GetOptions().Extensions[system_pb2.form]
        described = form.fields.add(
            name=field.name,
            label=hints.label or label(field.name),
            help=hints.help,
            type=_TYPES[field.cpp_type],
            repeated=field.is_repeated,
            game_master_only=hints.game_master_only,
            choices=[Choice(id=text, label=text) for text in hints.suggestions],
        )
        if hints.only_if:
            path, _, values = hints.only_if.partition("=")
            described.only_if.form, _, described.only_if.field = path.rpartition(".")
            described.only_if.values.extend(values.split(",") if values else ())
        if field.enum_type:
            described.choices.extend(
                Choice(id=short, label=label(short)) for short in _choices(cls, field.name)
            )
        if described.type == system_pb2.FIELD_TYPE_INTEGER:
            described.min, described.max = hints.min, hints.max if hints.HasField("max") else 1000
    return form


def _bad(field: Field, text: str, wanted: str) -> Refusal:
    return invalid("BAD_FORM", f"{field.name} cannot be {quoted(text)}.", f"Give {wanted}.", field=field.name)


def _value(field: Field, given: object, enum_prefix: str) -> Value:
    """A choice may have its short name, or its whole one, as a typed message gives it in JSON."""
    if isinstance(given, float) and given.is_integer():
        given = int(given)
    text = str(given).strip()
    if isinstance(given, dict | list):
        raise _bad(field, text, "a plain value")
    if field.type == system_pb2.FIELD_TYPE_TEXT:
        return limits.name(text, field.name)
    if field.type == system_pb2.FIELD_TYPE_BOOLEAN:
        if text.lower() not in _TRUTHS:
            raise _bad(field, text, "true or false")
        return _TRUTHS[text.lower()]
    if field.type == system_pb2.FIELD_TYPE_INTEGER:
        if not re.fullmatch(r"[+-]?[0-9]{1,9}", text) or not field.min <= int(text) <= field.max:
            raise _bad(field, text, f"a whole number from {field.min} to {field.max}")
        return int(text)
    ids, short = [choice.id for choice in field.choices], slug(text.removeprefix(enum_prefix))
    if short not in ids:
        raise _bad(field, text, "one of: " + ", ".join(ids))
    return short


@lru_cache(maxsize=1024)
def _checked(cls: Descriptor | None, packed: bytes, what: str) -> Struct:
    fields = {field.name: field for field in _described(cls).fields}
    try:
        entries = json_format.MessageToDict(Struct.FromString(packed))
    except (ValueError, json_format.Error):
        raise invalid("BAD_FORM", f"A number in the {what} is not finite.", "Give a whole number.") from None
    result = Struct()
    for key, given in entries.items():
        field = fields.get(slug(key))
        if field is None or cls is None:
            way_out = "Use: " + ", ".join(fields) + "." if fields else "This game has none; leave it out."
            raise invalid("BAD_FORM", f"There is no {quoted(key)} in the {what}.", way_out, field=key[:60])
        if given is None or given == "" or given == []:
            continue
        prefix = _enum_prefix(cls, field.name)
        if not field.repeated:
            result[field.name] = _value(field, given, prefix)
            continue
        items = given if isinstance(given, list) else str(given).split(",")
        if len(items) > limits.MAX_LIST:
            raise over_limit(f"{field.name} may have at most {limits.MAX_LIST} values.", "Give fewer.")
        result[field.name] = [_value(field, item, prefix) for item in items]
    return result


def checked(cls: type[Message] | None, given: Struct, what: str) -> Struct:
    """The form as it is stored: every value checked, and spelt one way."""
    if given.ByteSize() > 32_000:
        raise over_limit(f"The {what} may take at most 32,000 bytes.", "Shorten it.")
    return _checked(cls.DESCRIPTOR if cls else None, pack(given), what)


def fitting(cls: type[Message] | None, given: Struct, what: str) -> Struct:
    """As `checked`, but it leaves out the values that the form has no field for."""
    known = {field.name: field for field in describe(cls).fields}
    # Two games may have a field of one name and different ranges, as with a level of -1.
    fits = {
        key: value
        for key, value in given.fields.items()
        if (field := known.get(slug(key)))
        and (
            not field.max
            or field.min <= value.number_value <= field.max
            or not value.HasField("number_value")
        )
    }
    return checked(cls, Struct(fields=fits), what)


def pack(form: Struct) -> bytes:
    return form.SerializeToString(deterministic=True)


@lru_cache(maxsize=4096)
def _typed(cls: type[Message], packed: bytes) -> Message:
    values = json_format.MessageToDict(Struct.FromString(packed))
    for name, value in values.items():
        field = cls.DESCRIPTOR.fields_by_name.get(name)
        if field and field.enum_type:
            numbers = _choices(cls.DESCRIPTOR, name)
            values[name] = [numbers[item] for item in value] if field.is_repeated else numbers[value]
    return json_format.ParseDict(values, cls(), ignore_unknown_fields=True)


def typed(cls: type[M], packed: bytes) -> M:
    """A stored form as its message. The message is shared, so do not change it."""
    return _typed(cls, packed)  # type: ignore[return-value, arg-type]
