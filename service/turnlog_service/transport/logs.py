"""The server's own log, on stderr."""

import json
import logging
import traceback
from datetime import UTC, datetime


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        # An unforeseen error's text can quote any value, a seed or a password too. So only its type and its
        # place are kept. asyncio repeats that text after the first line of its message.
        head = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage().partition("\n")[0],
        }
        fields = {"logger": record.name, **getattr(record, "fields", {})}
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb(error.__traceback__)
            fields["error"] = type(error).__qualname__
            fields["stack"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        if self._as_json:
            return json.dumps(head | fields)
        del fields["logger"]
        return " ".join([*head.values(), *(f"{name}={value}" for name, value in fields.items())])


def log_to_stderr(level: str, as_json: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(as_json))
    handler.setLevel(level.upper())
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.getLogger("turnlog_service").setLevel(logging.INFO)
    # The store reports an outage once; the pool would report each attempt.
    logging.getLogger("psycopg").setLevel(logging.ERROR)
    logging.getLogger("psycopg.pool").setLevel(logging.ERROR)
