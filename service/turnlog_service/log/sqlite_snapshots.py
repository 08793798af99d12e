"""Snapshots on their way into SQLite. They go in together, since each would slow a commit."""

import asyncio
from itertools import chain

from turnlog_service.log.sqlite_writer import Writer

_WAIT_SECONDS = 0.5
_MOST_BYTES = 2**20
_MOST_ROWS = 500


class SnapshotQueue:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._rows: list[tuple[str, int, bytes]] = []
        self._timer: asyncio.TimerHandle | None = None

    def add(self, encounter_id: str, revision: int, state: bytes) -> None:
        self._rows.append((encounter_id, revision, state))
        if len(self._rows) >= _MOST_ROWS or sum(len(row[2]) for row in self._rows) >= _MOST_BYTES:
            self.flush()
        elif self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(_WAIT_SECONDS, self.flush)

    def waiting(self, encounter_id: str, at_most: int) -> list[tuple[int, bytes]]:
        return [row[1:] for row in self._rows if row[0] == encounter_id and row[1] <= at_most]

    def flush(self) -> None:
        if self._timer:
            self._timer.cancel()
        rows, self._rows, self._timer = self._rows, [], None
        if rows:
            places = ",".join(["(?,?,?)"] * len(rows))
            sql = (
                f"INSERT OR REPLACE INTO snapshots SELECT * FROM (VALUES {places}) "
                "WHERE column1 IN (SELECT id FROM encounters)"
            )
            values = [*chain.from_iterable(rows)]
            self._writer.run(lambda connection: connection.execute(sql, values, can_cache=False)).cancel()
