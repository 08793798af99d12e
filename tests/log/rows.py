"""Rows for a store, which does not look inside them."""

import asyncio
from contextlib import closing

import apsw
import psycopg

from turnlog_service.log.store import EncounterRow, ParticipantRow, RevisionRow


def encounter(name="a", created_ms=1):
    return EncounterRow(name, "chain", created_ms, f"seed\0\xff{name}".encode())


def head(number):
    return number.to_bytes(32)


def revision(number, name="a", **fields):
    row = RevisionRow(name, number, f"key {number}", b"\0digest", 0, head(number), b"\0\\\n" * 9, 2**32 - 1)
    return row._replace(**fields)


def participant(token, name="a"):
    return ParticipantRow(token.encode(), token, name, "Zoë'; --\t🎲\\", 3, ("x", 'y"'), False, b"digest")


async def filled(store, name="a", count=1, created_ms=1):
    await store.create(encounter(name, created_ms), (revision(n + 1, name) for n in range(count)))


def append(store, number, name="a", follows=None, **fields):
    """Starts the write at once, and gives its future."""
    done = asyncio.get_running_loop().create_future()
    store.append(
        revision(number, name, **fields),
        follows or head(number - 1),
        lambda error: done.set_exception(error) if error else done.set_result(None),
    )
    return done


async def contents(store):
    return [
        (
            row,
            await store.read(row.id, 0, 10**6),
            await store.request(row.id, "key 1"),
            await store.restored(row.id, 0, 10**6),
            await store.snapshot(row.id, 10**6),
            await store.participants(row.id),
        )
        for row in await store.encounters(None, 100)
    ]


def sql(place, statement):
    """Goes to the database behind the store's back."""
    if isinstance(place, str):
        with psycopg.connect(place, options="-c search_path=turnlog") as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []
    with closing(apsw.Connection(str(place))) as connection:
        connection.set_busy_timeout(5000)
        return connection.execute(statement).fetchall()
