"""Takes the open join codes along when a data folder moves into PostgreSQL. A backup's stay closed."""

from contextlib import closing
from pathlib import Path

from turnlog_service.log.directory import file_id
from turnlog_service.log.postgres.schema import prepared
from turnlog_service.log.sqlite.schema import is_backup, open_reader

# By the version of the file's tables, which the move leaves as they are.
_OPEN_BEFORE = {1: "", 2: "SELECT id, '' FROM streams WHERE kind = 'campaign'"}
_OPEN = "SELECT stream_id, salt FROM join_codes JOIN this_copy ON made_in = name AND file_id IN ('', '{}')"
_ADD = (
    "INSERT INTO join_codes SELECT id, %s, name FROM streams, this_copy WHERE id = %s ON CONFLICT DO NOTHING"
)


def move_join_codes(path: Path, url: str) -> None:
    """For after `to_postgres`. It blocks."""
    if is_backup(path):
        return
    with closing(open_reader(path)) as source, prepared(url) as target:
        sql = _OPEN_BEFORE.get(source.pragma("user_version"), _OPEN.format(file_id(path)))
        for stream_id, salt in source.execute(sql):
            target.execute(_ADD, (salt, stream_id))
