"""Reads the releases' fixtures, and serves their databases."""

import gzip
import json
import lzma
import subprocess
import tarfile
from functools import cache
from pathlib import Path

import psycopg
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.message_factory import GetMessages

from tests.server import TURNLOG, Server
from turnlog_service.transport.server import DATABASE_FILE

# It holds less than those that `make` writes.
FIRST = Path(__file__).with_name("0.1.0")
RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/fights.json.xz"))
assert RELEASES
# More of the same release, which had no rulesets, campaigns or accounts.
FIRST_MORE = FIRST.with_name("0.1.0-more")
# A browser stays signed in only for as long as the owner token is the same.
SAME_OWNER = {"TURNLOG_OWNER_TOKEN": "the-owner-of-the-fixtures"}


def read(release, name):
    return lzma.decompress((release / f"{name}.xz").read_bytes())


def unpacked(release, name):
    with tarfile.open(release / f"{name}.xz") as packed:
        return {member.name: packed.extractfile(member).read() for member in packed}


@cache
def fights(release):
    return json.loads(
        (FIRST / "fights.json").read_text() if release == FIRST else read(release, "fights.json")
    )


@cache
def archives(release):
    """By file name."""
    if release == FIRST:
        return {path.stem: read(FIRST, path.stem) for path in FIRST.glob("*.jsonl.xz")}
    return unpacked(release, "archives.tar")


@cache
def _messages(release):
    image = gzip.decompress((release / "protos.binpb.gz").read_bytes())
    return GetMessages(FileDescriptorSet.FromString(image).file)


def as_read_by(release, message):
    """A copy with only the fields that the release's protos had."""
    then = _messages(release)[message.DESCRIPTOR.full_name].FromString(message.SerializeToString())
    then.DiscardUnknownFields()
    return type(message).FromString(then.SerializeToString())


def serve(release, data, store="sqlite", database=None):
    """A server, yet to be started, on the release's SQLite file, its PostgreSQL dump, or the file
    `migrated`."""
    if store == "postgres":
        with psycopg.connect(database) as connection:
            connection.execute(read(release, "postgres.sql"))
    else:
        (data / DATABASE_FILE).write_bytes(read(release, "database.sqlite3"))
    if store == "migrated":
        subprocess.run([TURNLOG, "migrate", "--data", data, "--database", database], check=True)
    return Server(data, *(() if store == "sqlite" else ("--database", database)), env=SAME_OWNER)
