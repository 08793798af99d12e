"""Writes docs/api.md from the proto files and their comments. `make generate` runs it."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from google.protobuf import descriptor_pb2 as pb

from turnlog.v1.system_pb2 import form

PROTO = Path(__file__).parent
OUT = PROTO.parent / "docs" / "api.md"
PACKAGE = "turnlog.v1"

INTRODUCTION = f"""\
<!-- Generated from proto/turnlog/v1 by proto/reference.py. DO NOT EDIT. -->

# API reference

The package is `{PACKAGE}`. [Integrating](integrating.md) shows it in use.

In JSON a field is written in lowerCamelCase (`encounterId`), an enum value by its name, a 64-bit integer as a
string and bytes in base64. A field at its zero value is left out, unless it is marked *optional*.
"""

# A place in a file, as `SourceCodeInfo` gives it: field numbers of the descriptors, and indexes.
Place = tuple[int, ...]
_File, _Message, _Field = pb.FileDescriptorProto, pb.DescriptorProto, pb.FieldDescriptorProto


def compiled(root: Path) -> Sequence[pb.FileDescriptorProto]:
    names = sorted(str(path.relative_to(root)) for path in root.glob("turnlog/v1/*.proto"))
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "descriptors"
        flags = [f"-I{root}", "--include_source_info", f"--descriptor_set_out={out}"]
        subprocess.run([sys.executable, "-m", "grpc_tools.protoc", *flags, *names], check=True)
        return sorted(pb.FileDescriptorSet.FromString(out.read_bytes()).file, key=lambda file: file.name)


def _anchor(heading: str) -> str:
    return re.sub(r"[^\w-]", "", heading.lower())


def _link(full_name: str) -> str:
    name = full_name.removeprefix(f".{PACKAGE}.")
    return f"`{name[1:]}`" if name == full_name else f"[{name}](#{_anchor(name)})"


def _type(field: pb.FieldDescriptorProto, maps: dict[str, pb.DescriptorProto]) -> str:
    if entry := maps.get(field.type_name):
        return "map of " + " to ".join(_type(part, {}) for part in entry.field)
    scalar = _Field.Type.Name(field.type).removeprefix("TYPE_").lower()
    name = _link(field.type_name) if field.type_name else scalar
    if field.label == _Field.LABEL_REPEATED:
        return f"list of {name}"
    return f"*optional* {name}" if field.proto3_optional else name


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (
        " | ".join(cell.replace("|", r"\|") for cell in row) for row in (head, ["---"] * len(head), *rows)
    )
    return "\n".join(f"| {line} |" for line in lines)


class Chapter:
    """One proto file, as paragraphs of Markdown."""

    def __init__(self, file: pb.FileDescriptorProto) -> None:
        self._file = file
        self._comments = {
            tuple(at.path): " ".join(f"{at.leading_comments} {at.trailing_comments}".split())
            for at in file.source_code_info.location
        }

    def _said(self, *place: int) -> str:
        return self._comments.get(place, "")

    def services(self) -> Iterator[str]:
        for index, service in enumerate(self._file.service):
            place = (_File.SERVICE_FIELD_NUMBER, index)
            rows = [
                (
                    f"`{call.name}`",
                    "stream of " * call.client_streaming + _link(call.input_type),
                    "stream of " * call.server_streaming + _link(call.output_type),
                    self._said(*place, service.METHOD_FIELD_NUMBER, number),
                )
                for number, call in enumerate(service.method)
            ]
            yield f"## {service.name}"
            yield self._said(*place)
            yield _table(("Call", "Takes", "Gives", "Meaning"), rows)

    def types(self) -> Iterator[str]:
        for index, message in enumerate(self._file.message_type):
            yield from self._message(message, message.name, (_File.MESSAGE_TYPE_FIELD_NUMBER, index))
        for index, enum in enumerate(self._file.enum_type):
            yield from self._enum(enum, enum.name, (_File.ENUM_TYPE_FIELD_NUMBER, index))

    def _meaning(self, field: pb.FieldDescriptorProto, message: pb.DescriptorProto, place: Place) -> str:
        said = self._said(*place)
        if field.HasField("oneof_index") and not field.proto3_optional:
            return f"One of `{message.oneof_decl[field.oneof_index].name}`. {said}".strip()
        return said or field.options.Extensions[form].help

    def _message(self, message: pb.DescriptorProto, name: str, place: Place) -> Iterator[str]:
        maps = {f".{PACKAGE}.{name}.{m.name}": m for m in message.nested_type if m.options.map_entry}
        rows = [
            (
                f"`{field.name}`",
                _type(field, maps),
                self._meaning(field, message, (*place, _Message.FIELD_FIELD_NUMBER, index)),
            )
            for index, field in enumerate(message.field)
        ]
        yield f"### {name}"
        yield self._said(*place)
        for index, oneof in enumerate(message.oneof_decl):
            if said := self._said(*place, _Message.ONEOF_DECL_FIELD_NUMBER, index):
                yield f"`{oneof.name}`: {said}"
        yield _table(("Field", "Type", "Meaning"), rows) if rows else "It has no fields."
        for index, inner in enumerate(message.nested_type):
            if not inner.options.map_entry:
                at = (*place, _Message.NESTED_TYPE_FIELD_NUMBER, index)
                yield from self._message(inner, f"{name}.{inner.name}", at)
        for index, enum in enumerate(message.enum_type):
            yield from self._enum(
                enum, f"{name}.{enum.name}", (*place, _Message.ENUM_TYPE_FIELD_NUMBER, index)
            )

    def _enum(self, enum: pb.EnumDescriptorProto, name: str, place: Place) -> Iterator[str]:
        rows = [
            (f"`{value.name}`", str(value.number), self._said(*place, enum.VALUE_FIELD_NUMBER, index))
            for index, value in enumerate(enum.value)
        ]
        yield f"### {name}"
        yield self._said(*place)
        yield _table(("Value", "Number", "Meaning"), rows)


def reference(root: Path = PROTO) -> str:
    chapters = {Path(file.name).name: Chapter(file) for file in compiled(root)}
    types = {name: parts for name, chapter in chapters.items() if (parts := list(chapter.types()))}
    parts = [
        INTRODUCTION.strip(),
        "Files: " + ", ".join(f"[{name}](#{_anchor(name)})" for name in types) + ".",
    ]
    for chapter in chapters.values():
        parts += chapter.services()
    for name, paragraphs in types.items():
        parts += [f"## {name}", *paragraphs]
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    OUT.write_text(reference(), encoding="utf-8")
