"""Copies a whole store between SQLite and PostgreSQL. These functions block."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import apsw
import psycopg

from turnlog_service.log.access import ParticipantRow
from turnlog_service.log.directory import file_id
from turnlog_service.log.postgres.schema import prepared
from turnlog_service.log.sqlite import moved_marker
from turnlog_service.log.sqlite.schema import SCRIPTS, is_backup, lock, open_reader, open_writer
from turnlog_service.log.streams import RevisionRow, StreamRow
from turnlog_service.refusal import not_now

_COLUMNS = {
    "streams": (*StreamRow._fields, "stored_bytes"),
    "revisions": RevisionRow._fields,
    "snapshots": ("stream_id", "revision", "state"),
    "summaries": ("stream_id", "revision", "summary"),
    "participants": ParticipantRow._fields,
    "external_ids": ("stream_id", "member_id", "program", "external_id", "account_id"),
}
# Their rows belong to no stream that exists.
_APART = {
    "quotas": ("account_id", "logs", "megabytes"),
    "unreported": ("stream_id", "campaign_id", "revision"),
}
_CODES = "SELECT stream_id, salt FROM join_codes JOIN this_copy ON made_in = name AND file_id IN ('', '{}')"
_ADD_CODE = (
    "INSERT INTO join_codes SELECT id, %s, name FROM streams, this_copy WHERE id = %s ON CONFLICT DO NOTHING"
)


def _order(table: str) -> str:
    return "ORDER BY position" if table == "participants" else ""


def to_sqlite(source: psycopg.Connection[Any], path: Path) -> None:
    """Closes `source`."""
    with source, closing(open_writer(path)) as target:
        target.pragma("journal_mode", "delete")
        source.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        with target:
            for table, columns in (_COLUMNS | _APART).items():
                names, places = ", ".join(columns), ", ".join("?" * len(columns))
                rows = source.cursor(binary=True).stream(
                    f"SELECT {names} FROM turnlog.{table} {_order(table)}"
                )
                with closing(rows):  # type: ignore[type-var]
                    target.executemany(f"INSERT INTO {table} ({names}) VALUES ({places})", rows)


def _is_there(source: apsw.Connection, target: psycopg.Connection[Any], stream_id: str) -> bool:
    """Whether an earlier run has moved the stream. It may have been played on since."""
    if not target.execute("SELECT FROM streams WHERE id = %s", [stream_id]).rowcount:
        return False
    sql = "SELECT revision, head FROM revisions WHERE stream_id = ? ORDER BY revision DESC LIMIT 1"
    last = source.execute(sql, [stream_id]).get
    sql = "SELECT FROM revisions WHERE stream_id = %s AND revision = %s AND head = %s"
    if not target.execute(sql, [stream_id, *last]).rowcount:
        cause = f"PostgreSQL holds encounter {stream_id} with another history, so nothing was moved."
        raise not_now("ENCOUNTER_DIFFERS", cause, "Delete it on one side, or choose an empty database.")
    return True


def _copy(source: apsw.Connection, target: psycopg.Connection[Any], stream_id: str) -> None:
    for table, columns in _COLUMNS.items():
        names, key = ", ".join(columns), "id" if table == "streams" else "stream_id"
        sql = f"SELECT {names} FROM {table} WHERE {key} = ? {_order(table)}"
        with target.cursor().copy(f"COPY {table} ({names}) FROM STDIN") as copy:
            for row in source.execute(sql, [stream_id]):
                copy.write_row(row)


def _copy_what_has_no_stream(source: apsw.Connection, target: psycopg.Connection[Any]) -> None:
    names = ", ".join(ParticipantRow._fields)
    sql = (
        f"INSERT INTO participants ({names}) VALUES (%s, %s, %s, %s, %s, %s, %s <> 0, "
        "%s) ON CONFLICT DO NOTHING"
    )
    for row in source.execute(f"SELECT {names} FROM participants WHERE stream_id IS NULL ORDER BY position"):
        target.execute(sql, row)
    for table, columns in _APART.items():
        names, places = ", ".join(columns), ", ".join(["%s"] * len(columns))
        for row in source.execute(f"SELECT {names} FROM {table}"):
            target.execute(f"INSERT INTO {table} ({names}) VALUES ({places}) ON CONFLICT DO NOTHING", row)


@contextmanager
def _up_to_date(path: Path) -> Iterator[apsw.Connection]:
    """A file with older tables is migrated in a copy, so that it stays as it was."""
    with closing(open_reader(path)) as source, tempfile.TemporaryDirectory() as folder:
        if source.pragma("user_version") == len(SCRIPTS):
            yield source
            return
        source.execute("VACUUM INTO ?", [str(Path(folder, "copy"))])
        with closing(open_writer(Path(folder, "copy"))) as copy:
            yield copy


@contextmanager
def _leaving(path: Path) -> Iterator[None]:
    """Keeps every server off a database that is being moved, and off one that has been."""
    marker = moved_marker(path)
    with lock(path):
        was_moved = marker.exists()
        # Written first, so that no crash can leave a moved database unmarked.
        marker.write_text("`turnlog migrate` has moved the database beside this file into PostgreSQL.\n")
        try:
            yield
        except Exception:
            if not was_moved:
                marker.unlink()
            raise


def to_postgres(path: Path, url: str, join_codes: bool = False) -> tuple[int, int]:
    """All or nothing. Gives how many streams it moved, and how many were there already. With `join_codes`
    the open ones move too, but a backup's stay closed."""
    # No server has a backup open, and it may be on a read-only disk.
    leaving = nullcontext() if is_backup(path) else _leaving(path)
    try:
        with leaving, _up_to_date(path) as source, prepared(url) as target, target.transaction():
            ids = [str(row[0]) for row in source.execute("SELECT id FROM live_streams")]
            new = [stream_id for stream_id in ids if not _is_there(source, target, stream_id)]
            for stream_id in new:
                _copy(source, target, stream_id)
            _copy_what_has_no_stream(source, target)
            if join_codes and not is_backup(path):
                for stream_id, salt in source.execute(_CODES.format(file_id(path))):
                    target.execute(_ADD_CODE, (salt, stream_id))
    except (apsw.Error, OSError) as error:
        raise not_now(
            "BAD_DATABASE", f"Cannot read {path}: {error}.", "Give a turnlog database or backup."
        ) from None
    return len(new), len(ids) - len(new)
