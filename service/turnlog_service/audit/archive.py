"""The archive's lines, written and read. docs/archive.md is the specification."""

import base64
import codecs
import math
from collections.abc import Iterator
from hashlib import sha256
from typing import IO, Any, Literal

import msgspec
from google.protobuf import json_format
from google.protobuf.message import DecodeError
from msgspec import Struct

from turnlog.v1 import log_pb2
from turnlog.v1.access_pb2 import ROLE_PLAYER
from turnlog.v1.event_pb2 import Event
from turnlog_service.audit.entries import Entry, Names, Sealed, whole_entry
from turnlog_service.encounter import limits
from turnlog_service.encounter.state import Caller
from turnlog_service.log import chain
from turnlog_service.refusal import Code, Refusal, invalid

VERSION = 2
# Raise it whenever `narrate` words a released kind of event differently. An older archive's sentences are
# then not compared.
WORDING = 1
MAX_LINE_BYTES = 32 * 2**20
# In a row. They are skipped in one step, which must be short.
_MAX_BLANK_LINES = 100

Audience = Literal["game master", "player", "spectator"]

_DISCLOSURES = {
    "whole": log_pb2.DISCLOSURE_WHOLE,
    "partial": log_pb2.DISCLOSURE_PARTIAL,
    "withheld": log_pb2.DISCLOSURE_WITHHELD,
}
_WORDS = {disclosure: word for word, disclosure in _DISCLOSURES.items()}
_CHECK_BYTES = len(b',"check":"0123456789abcdef"}')
_encode = msgspec.json.Encoder(order="deterministic").encode


class Header(Struct, forbid_unknown_fields=True, omit_defaults=True):
    turnlog_archive: int
    wording: int
    audience: Audience
    revisions: int
    head: str
    # A player's own.
    combatant_ids: list[str] = []

    @classmethod
    def of(cls, caller: Caller, revisions: int, head: bytes) -> "Header":
        guest: Audience = "player" if caller.role == ROLE_PLAYER else "spectator"
        audience: Audience = "game master" if caller.game_master else guest
        return cls(VERSION, WORDING, audience, revisions, head.hex(), sorted(caller.combatant_ids))

    @property
    def complete(self) -> bool:
        return self.audience == "game master"


class _Line(Struct, kw_only=True, omit_defaults=True):
    revision: int
    text: str = ""
    disclosure: str
    event: dict[str, Any]
    own_event: dict[str, Any] | None = None
    salt: str = ""
    bytes: str = ""
    digest: str = ""
    open_roll: int = 0
    # On a revision's last line.
    public_record: str | None = None
    view_change: str | None = None
    own_view: str | None = None
    head: str = ""


class _Version(Struct):
    turnlog_archive: int
    wording: int = 0


_decode_line = msgspec.json.Decoder(_Line).decode


class Damaged(Refusal):
    """An archive that is not as it was exported, or a log that breaks its own rules."""

    def __init__(self, revision: int, problem: str) -> None:
        cause = f"The archive fails at revision {revision}: {problem}."
        super().__init__(
            Code.INVALID_ARGUMENT, "ARCHIVE_DAMAGED", cause, "Get a fresh export.", revision=revision
        )
        self.revision = revision


def disclosure_word(entry: Entry) -> str:
    return _WORDS[entry.disclosure]


def _as_json(event: Event) -> dict[str, Any]:
    return json_format.MessageToDict(event, preserving_proto_field_name=True)


def _as_base64(data: bytes | None) -> str | None:
    return None if data is None else base64.b64encode(data).decode()


def line_body(entry: Entry, ending: Sealed | None) -> bytes:
    """An entry's line, less its check. `ending` is its revision, if it is that revision's last line."""
    line = _Line(
        revision=entry.event.revision,
        text=entry.text,
        disclosure=disclosure_word(entry),
        event=_as_json(entry.public or entry.event),
        own_event=_as_json(entry.event) if entry.public else None,
        salt=entry.salt.hex(),
        bytes=_as_base64(entry.stored) or "",
        digest="" if entry.whole else entry.digest.hex(),
        open_roll=entry.open_roll,
    )
    if ending:
        line.public_record, line.head = _as_base64(ending.public_record), ending.head.hex()
        line.view_change, line.own_view = _as_base64(ending.view_change), _as_base64(ending.own_view)
    return _encode(line)


def _entry(line: _Line) -> Entry | None:
    disclosure = _DISCLOSURES[line.disclosure]
    if disclosure == log_pb2.DISCLOSURE_WHOLE:
        entry = whole_entry(bytes.fromhex(line.salt), base64.b64decode(line.bytes))
        return entry if len(entry.salt) == chain.SALT_BYTES else None
    entry = Entry(json_format.ParseDict(line.event, Event()), bytes.fromhex(line.digest), disclosure)
    if line.own_event is not None:
        entry.public, entry.event = entry.event, json_format.ParseDict(line.own_event, Event())
    if disclosure == log_pb2.DISCLOSURE_WITHHELD:
        entry.open_roll = line.open_roll
    return entry if len(entry.digest) == len(chain.GENESIS) else None


def _ending(line: _Line) -> Sealed:
    texts = (line.public_record, line.view_change, line.own_view)
    members = (None if text is None else base64.b64decode(text) for text in texts)
    return Sealed(line.revision, bytes.fromhex(line.head), [], *members)


def parse_line(body: bytes) -> tuple[Entry, Sealed | None] | None:
    """A line's entry, and its revision without entries if it ends one. None if it is no line of an
    archive."""
    try:
        line = _decode_line(body)
        entry, ending = _entry(line), _ending(line) if line.head else None
        if entry:
            entry.text = line.text
        return (entry, ending) if entry and line_body(entry, ending) == body else None
    except (ValueError, KeyError, RecursionError, msgspec.MsgspecError, DecodeError, json_format.Error):
        return None


def without_check(line: bytes) -> bytes:
    return line[:-_CHECK_BYTES] + b"}"


class Checks:
    """Each line ends in a checksum of itself and all before it. It covers what the hash chain does not."""

    def __init__(self) -> None:
        self._last = b""

    def close(self, body: bytes) -> bytes:
        self._last = sha256(self._last + body).hexdigest()[:16].encode()
        return b'%b,"check":"%b"}' % (body[:-1], self._last)


class Writer:
    def __init__(self, header: Header) -> None:
        self._checks, self._names = Checks(), Names()
        self.first_line = self._checks.close(_encode(header)) + b"\n"

    def lines(self, sealed: Sealed) -> bytes:
        self._names.follow(sealed)
        lines = []
        for entry in sealed.entries:
            entry.text = self._names.tell(entry)
            body = line_body(entry, sealed if entry is sealed.entries[-1] else None)
            lines.append(self._checks.close(body) + b"\n")
        return b"".join(lines)


def numbered_lines(file: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """From the start of the file. Line endings, a byte order mark and blank lines carry no meaning."""
    file.seek(0)
    last = 0
    for number, raw in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 1):
        if line := (raw.removeprefix(codecs.BOM_UTF8) if number == 1 else raw).strip():
            yield (last := number), line
        elif number - last > _MAX_BLANK_LINES:
            cause = f"This file has over {_MAX_BLANK_LINES} blank lines after line {last:,}."
            raise invalid("NOT_AN_ARCHIVE", cause, "Remove them.")


def read_header(file: IO[bytes]) -> Header:
    _, line = next(numbered_lines(file), (0, b""))
    try:
        version = msgspec.json.decode(line, type=_Version)
    except (msgspec.MsgspecError, ValueError, RecursionError):
        cause = "its first line is not an archive's header, in UTF-8" if line else "it is empty"
        message = f"This file is no turnlog archive, or fails at revision 1: {cause}. Use `turnlog export`."
        raise invalid("NOT_AN_ARCHIVE", message) from None
    body = without_check(line)
    intact = Checks().close(body) == line
    if version.turnlog_archive > VERSION or (intact and version.wording > WORDING):
        raise invalid("NEWER_ARCHIVE", "A newer turnlog wrote this archive.", "Upgrade turnlog to read it.")
    try:
        header = msgspec.json.decode(body, type=Header)
        sound = min(header.turnlog_archive, header.wording, header.revisions) > 0 and _encode(header) == body
        if header.combatant_ids and (header.audience != "player" or header.turnlog_archive == 1):
            sound = False
    except (msgspec.MsgspecError, ValueError):
        sound = False
    if not (intact and sound):
        raise Damaged(1, "the header was edited or reformatted")
    return header


def read_revisions(file: IO[bytes], most_bytes: float = math.inf) -> Iterator[Sealed]:
    """The revisions as the lines give them, each of up to `most_bytes`. `verify` judges what they say."""
    checks, lines = Checks(), numbered_lines(file)
    checks.close(without_check(next(lines)[1]))
    revision, entries, size = 1, [], 0
    for number, line in lines:
        if (size := size + len(line)) > most_bytes:
            raise Damaged(revision, f"it has more than {most_bytes:,} bytes")
        body = without_check(line)
        if checks.close(body) != line:
            problem = f"line {number} was edited, added, moved or cut short, or a line before it is missing"
            raise Damaged(revision, problem)
        parsed = parse_line(body)
        if parsed is None:
            raise Damaged(revision, f"line {number} does not say what its hashed bytes or digest hold")
        entries.append(parsed[0])
        # The record of a request that was refused for passing the limit has a little more.
        if len(entries) > limits.MAX_EVENTS_IN_REQUEST + 2:
            raise Damaged(revision, f"it has more than {limits.MAX_EVENTS_IN_REQUEST:,} events")
        if sealed := parsed[1]:
            sealed.revision, sealed.entries = revision, entries
            yield sealed
            revision, entries, size = revision + 1, [], 0
    if entries:
        raise Damaged(revision, "the file ends in the middle of it")
