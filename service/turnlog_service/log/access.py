"""Who holds a token, and how much each account may store. Only a token's hash is stored."""

import json
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from turnlog_service.log.database import Database, Statement


class ParticipantRow(NamedTuple):
    token_hash: bytes
    id: str
    # None for a token that is not bound to one stream.
    stream_id: str | None
    name: str
    role: int
    combatant_ids: tuple[str, ...]
    revoked: bool
    request_digest: bytes


_COLUMNS = ", ".join(ParticipantRow._fields)


def _row(values: Sequence[Any]) -> ParticipantRow:
    return ParticipantRow(*values)._replace(
        combatant_ids=tuple(json.loads(values[5])), revoked=bool(values[6])
    )


def _insert(row: ParticipantRow) -> Statement:
    sql = f"INSERT INTO participants ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
    return Statement(sql, (*row[:5], json.dumps(row.combatant_ids), *row[6:]))


def _counted(stream_id: str | None) -> Statement:
    """It comes first, so that the stream's row is locked first, as in a deletion, and the two cannot
    deadlock."""
    return Statement("UPDATE streams SET access_changes = access_changes + 1 WHERE id = ?", [stream_id])


def member_statements(row: ParticipantRow) -> list[Statement]:
    """Bring a member's record in step with their campaign's log. With a token's hash, that is their only
    token."""
    which = "WHERE stream_id = ? AND id = ?"
    if row.token_hash:
        removal = Statement(f"DELETE FROM participants {which}", (row.stream_id, row.id))
        return [_counted(row.stream_id), removal, _insert(row)]
    # A token that was revoked ahead of the log, as on a full disk, stays so.
    sql = f"UPDATE participants SET name = ?, role = ?, combatant_ids = ?, revoked = (revoked OR ?) {which}"
    values = (row.name, row.role, json.dumps(row.combatant_ids), row.revoked, row.stream_id, row.id)
    return [_counted(row.stream_id), Statement(sql, values)]


class Usage(NamedTuple):
    """An account's quota, and what it stores."""

    most_logs: int
    most_megabytes: int
    logs: int
    stored_bytes: int


_USAGE = """
SELECT logs, megabytes,
    (SELECT count(*) FROM live_streams s WHERE s.account_id = q.account_id),
    (SELECT coalesce(sum(stored_bytes + row_bytes), 0) FROM live_streams s WHERE s.account_id = q.account_id)
FROM quotas q WHERE account_id = ?
"""
# The two databases share no JSON function. But a combatant's id holds no quote, so each has just its two.
_ASSIGNED = """
SELECT sum(octet_length(combatant_ids) - octet_length(replace(combatant_ids, '"', ''))) / 2
FROM participants WHERE stream_id = ?
"""


class AccessRecords:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def _where(self, condition: str, *values: Any) -> list[ParticipantRow]:
        sql = f"SELECT {_COLUMNS} FROM participants WHERE {condition} ORDER BY position"
        return [_row(row) for row in await self._database.select(sql, *values)]

    async def by_token(self, token_hash: bytes) -> ParticipantRow | None:
        return next(iter(await self._where("token_hash = ?", token_hash)), None)

    async def by_tokens(self, token_hashes: Collection[bytes]) -> Sequence[ParticipantRow]:
        return await self._where(f"token_hash IN ({', '.join('?' * len(token_hashes))})", *token_hashes)

    async def by_id(self, stream_id: str | None, participant_id: str) -> ParticipantRow | None:
        """With no stream, it is an account or a device."""
        # PostgreSQL fails on a text with a NUL in it.
        if "\0" in participant_id:
            return None
        if stream_id is None:
            rows = await self._where("stream_id IS NULL AND id = ?", participant_id)
        else:
            rows = await self._where("stream_id = ? AND id = ?", stream_id, participant_id)
        return next(iter(rows), None)

    async def _number(self, sql: str, *values: Any) -> int:
        return int((await self._database.select(sql, *values))[0][0] or 0)

    async def count_accounts(self) -> int:
        return await self._number("SELECT count(*) FROM quotas")

    async def count_invited(self, stream_id: str) -> int:
        return await self._number("SELECT count(*) FROM participants WHERE stream_id = ?", stream_id)

    async def count_assigned(self, stream_id: str) -> int:
        """The combatants of all of a stream's participants together."""
        return await self._number(_ASSIGNED, stream_id)

    async def of_stream(self, stream_id: str) -> Sequence[ParticipantRow]:
        """Oldest first."""
        return await self._where("stream_id = ?", stream_id)

    async def live(self) -> Sequence[ParticipantRow]:
        return await self._where("revoked = ?", False)

    async def add(self, row: ParticipantRow, urgent: bool = False) -> None:
        """Raises `Conflict` if the token is known, or if a token without a stream has that id."""
        await self._database.write(_insert(row), urgent=urgent)

    async def without_stream(self) -> Sequence[ParticipantRow]:
        """Accounts, and devices that have signed in as the owner."""
        return await self._where("stream_id IS NULL")

    async def usage(self, account_id: str) -> Usage | None:
        rows = await self._database.select(_USAGE, account_id)
        return Usage(*map(int, rows[0])) if rows else None

    async def add_account(self, row: ParticipantRow, logs: int, megabytes: int) -> None:
        """Raises `Conflict` if its id is taken."""
        await self._database.write(
            _insert(row), Statement("INSERT INTO quotas VALUES (?, ?, ?)", (row.id, logs, megabytes))
        )

    async def change_account(self, row: ParticipantRow, logs: int, megabytes: int) -> None:
        sql = (
            "UPDATE participants SET token_hash = ?, name = ?, revoked = ? WHERE id = ? AND stream_id IS NULL"
        )
        await self._database.write(
            Statement(sql, (row.token_hash, row.name, row.revoked, row.id)),
            Statement(
                "UPDATE quotas SET logs = ?, megabytes = ? WHERE account_id = ?", (logs, megabytes, row.id)
            ),
            urgent=True,
        )

    async def _change(self, row: ParticipantRow, column: str, value: object, urgent: bool) -> None:
        changed = Statement(
            f"UPDATE participants SET {column} = ? WHERE token_hash = ?", [value, row.token_hash]
        )
        await self._database.write(
            _counted(row.stream_id), changed, urgent=urgent, changes=row.stream_id or ""
        )

    async def assign(self, row: ParticipantRow, combatant_ids: Sequence[str]) -> None:
        await self._change(row, "combatant_ids", json.dumps(list(combatant_ids)), urgent=False)

    async def revoke(self, row: ParticipantRow) -> None:
        await self._change(row, "revoked", True, urgent=True)
