"""The files that can be made from an archive, of a fight or of a campaign."""

import io
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import IO, NamedTuple

from turnlog.v1 import audit_pb2 as pb
from turnlog_service.audit import sheets
from turnlog_service.audit.campaign import AnyVerifier
from turnlog_service.audit.transcript import write_transcript

WITH_SECRETS = "-with-secrets"


class Format(NamedTuple):
    suffix: str
    media_type: str
    # Writes in small steps, and says after each how many revisions are done. None for the archive itself.
    write: Callable[[AnyVerifier, IO[str]], Iterator[int]] | None = None

    def file_name(self, title: str, secrets: bool) -> str:
        """Safe in any folder and any header."""
        stem = "-".join(re.findall(r"[^\W_]+", title.lower()))[:50] or "encounter"
        if re.fullmatch(r"con|prn|aux|nul|(com|lpt)[\d¹²³]", stem):
            # Windows keeps these names for devices, whatever the suffix.
            stem += "-encounter"
        return stem + WITH_SECRETS * secrets + self.suffix


def _write_report(source: AnyVerifier, out: IO[str]) -> Iterator[int]:
    # Jinja is slow to import, and only this needs it.
    from turnlog_service.audit.report import write_report

    return write_report(source, out)


_CSV = "text/csv; charset=utf-8"
CAMPAIGN_ARCHIVE = Format(".zip", "application/zip")
FORMATS: Mapping[int, Format] = {
    pb.EXPORT_FORMAT_ARCHIVE: Format(".jsonl", "application/jsonl"),
    pb.EXPORT_FORMAT_TRANSCRIPT: Format(
        ".txt", "text/plain; charset=utf-8", partial(write_transcript, markdown=False)
    ),
    pb.EXPORT_FORMAT_MARKDOWN: Format(
        ".md", "text/markdown; charset=utf-8", partial(write_transcript, markdown=True)
    ),
    pb.EXPORT_FORMAT_EVENTS_CSV: Format("-events.csv", _CSV, sheets.write_events),
    pb.EXPORT_FORMAT_ROLLS_CSV: Format("-rolls.csv", _CSV, sheets.write_rolls),
    pb.EXPORT_FORMAT_REPORT: Format(".html", "text/html; charset=utf-8", _write_report),
}


def render(source: AnyVerifier, chosen: Format) -> Iterator[tuple[bytes, int]]:
    """A document in small steps: its next bytes, if any, and how many revisions are done."""
    assert chosen.write
    out, done = io.StringIO(newline=""), 0
    for done in chosen.write(source, out):
        text = out.getvalue()
        out.seek(0)
        out.truncate()
        yield text.encode(), done
    yield out.getvalue().encode(), done
