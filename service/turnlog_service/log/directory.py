"""Which streams there are, whose they are and what they are called elsewhere. Listing them reads no log."""

import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from turnlog_service.log.database import Database, Statement
from turnlog_service.log.streams import ENCOUNTER, OWNER, StreamRow

_COLUMNS = ", ".join(StreamRow._fields)
_LISTING = f"""
SELECT {_COLUMNS},
    (SELECT max(revision) FROM revisions WHERE stream_id = id),
    (SELECT summary FROM summaries WHERE stream_id = id)
FROM live_streams WHERE {{}} AND (created_ms, id) < (?, ?) ORDER BY created_ms DESC, id DESC LIMIT ?
"""
_FOUND = """
SELECT kind, campaign_id, stream_id, member_id FROM external_ids JOIN live_streams ON id = stream_id
WHERE external_ids.account_id = ? AND program = ? AND external_id = ? AND ? IN ('', id, campaign_id)
ORDER BY created_ms DESC, member_id LIMIT 500
"""
# The revision that stands for a fight's deletion among the unreported.
DELETED = 2**31 - 1


class Listing(NamedTuple):
    row: StreamRow
    revision: int
    # A cache, which may be missing.
    summary: bytes | None


def summary_statement(stream_id: str, revision: int, summary: bytes) -> Statement:
    """Stores a stream's summary as of a revision, unless a later one is there."""
    sql = (
        "INSERT INTO summaries VALUES (?, ?, ?) ON CONFLICT (stream_id) DO UPDATE "
        "SET revision = excluded.revision, summary = excluded.summary WHERE summaries.revision <= "
        "excluded.revision"
    )
    return Statement(sql, (stream_id, revision, summary))


def size_statement(stream_id: str, stored_bytes: int) -> Statement:
    return Statement("UPDATE streams SET stored_bytes = ? WHERE id = ?", (stored_bytes, stream_id))


def campaign_statement(stream_id: str, campaign_id: str) -> Statement:
    return Statement("UPDATE streams SET campaign_id = ? WHERE id = ?", (campaign_id, stream_id))


def unreported_statement(row: StreamRow, revision: int) -> Statement:
    """Says that a fight's campaign has yet to take in this revision."""
    sql = (
        "INSERT INTO unreported VALUES (?, ?, ?) ON CONFLICT (stream_id) DO UPDATE SET revision = "
        "excluded.revision"
    )
    return Statement(sql, (row.id, row.campaign_id, revision))


def external_id_statements(row: StreamRow, member_id: str, ids: Mapping[str, str]) -> list[Statement]:
    """Replace those of a member, or with no member those of the stream itself."""
    sql = "INSERT INTO external_ids VALUES (?, ?, ?, ?, ?)"
    return [
        Statement("DELETE FROM external_ids WHERE stream_id = ? AND member_id = ?", (row.id, member_id)),
        *(
            Statement(sql, (row.id, member_id, program, value, row.account_id))
            for program, value in ids.items()
        ),
    ]


def join_code_statement(campaign_id: str) -> Statement:
    """Gives a campaign a new code, which is good in this copy of the store and in no other."""
    sql = (
        "INSERT INTO join_codes VALUES (?, ?, (SELECT name FROM this_copy)) "
        "ON CONFLICT (stream_id) DO UPDATE SET salt = excluded.salt, made_in = excluded.made_in"
    )
    return Statement(sql, (campaign_id, secrets.token_hex(8)))


def file_id(path: Path) -> str:
    """It stays when a file is written or renamed, and a copy has another."""
    return str(path.stat().st_ino)


class Directory:
    def __init__(self, database: Database) -> None:
        self._database = database
        # Of a restored SQLite file. It holds even while a full disk keeps it from being stored.
        self._new_name = ""

    async def note_file(self, path: Path, is_backup: bool) -> None:
        """For SQLite, at the start. A backup or a copied file gets a new name, which closes its join codes.
        PostgreSQL works out the name by itself."""
        ((last,),), present = await self._database.select("SELECT file_id FROM this_copy"), file_id(path)
        statements = [Statement("UPDATE this_copy SET file_id = ?", [present])]
        if is_backup or last not in ("", present):
            self._new_name = self._new_name or secrets.token_hex(8)
            statements.append(Statement("UPDATE this_copy SET name = ?", [self._new_name]))
        if is_backup or last != present:
            await self._database.write(*statements, urgent=True)

    async def copy_name(self) -> str:
        """A name that a restore changes, and a restart does not."""
        return self._new_name or str((await self._database.select("SELECT name FROM this_copy"))[0][0])

    async def join_code_salt(self, campaign_id: str) -> str | None:
        """None if the code was made before a restore, since it may have been closed in what was lost."""
        sql = "SELECT salt FROM join_codes WHERE stream_id = ? AND made_in = ?"
        rows = await self._database.select(sql, campaign_id, await self.copy_name())
        return rows[0][0] if rows else None

    async def find(self, stream_id: str) -> StreamRow | None:
        rows = await self._database.select(f"SELECT {_COLUMNS} FROM live_streams WHERE id = ?", stream_id)
        return StreamRow(*rows[0]) if rows else None

    async def _page(
        self, condition: str, values: Sequence[str], before: tuple[int, str] | None, limit: int
    ) -> Sequence[Listing]:
        rows = await self._database.select(
            _LISTING.format(condition), *values, *(before or (2**62, "")), limit
        )
        return [Listing(StreamRow(*row[:-2]), row[-2] or 0, row[-1]) for row in rows]

    async def page(
        self, before: tuple[int, str] | None, limit: int, account_id: str = OWNER, kind: str = ENCOUNTER
    ) -> Sequence[Listing]:
        """An account's streams of one kind, newest first by (created_ms, id), starting below `before`."""
        return await self._page("account_id = ? AND kind = ?", (account_id, kind), before, limit)

    async def fights_of(
        self, campaign_id: str, before: tuple[int, str] | None, limit: int
    ) -> Sequence[Listing]:
        """As `page`."""
        return await self._page("campaign_id = ? AND campaign_id != ''", (campaign_id,), before, limit)

    async def without_their_campaign(self, account_id: str) -> Sequence[Listing]:
        """An account's fights whose campaign is not stored, as while it is being imported."""
        lacking = "NOT EXISTS (SELECT 1 FROM live_streams other WHERE other.id = live_streams.campaign_id)"
        condition = f"account_id = ? AND kind = ? AND campaign_id != '' AND {lacking}"
        return await self._page(condition, (account_id, ENCOUNTER), None, 2**31 - 1)

    async def with_external_id(
        self, account_id: str, campaign_id: str, program: str, external_id: str
    ) -> Sequence[tuple[str, str, str, str]]:
        """Each match's kind, campaign id, stream id and member id. A `campaign_id` narrows them."""
        return await self._database.select(_FOUND, account_id, program, external_id, campaign_id)

    async def unreported(self) -> Sequence[tuple[str, str, int]]:
        """Each fight's id, campaign id and revision. There are seldom any: a row lives for a moment."""
        return await self._database.select("SELECT stream_id, campaign_id, revision FROM unreported")

    async def mark_reported(self, stream_id: str, revision: int) -> None:
        sql = "DELETE FROM unreported WHERE stream_id = ? AND revision <= ?"
        await self._database.write(Statement(sql, (stream_id, revision)), urgent=True)

    def keep_summary(self, stream_id: str, revision: int, summary: bytes) -> None:
        self._database.write_later(summary_statement(stream_id, revision, summary))

    def forget_summary(self, stream_id: str) -> None:
        """The next listing then reads the log, and so finds what is wrong with it."""
        self._database.write_later(Statement("DELETE FROM summaries WHERE stream_id = ?", (stream_id,)))
