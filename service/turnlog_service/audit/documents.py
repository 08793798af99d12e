"""The files that can be made from an archive."""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import IO, NamedTuple, Protocol

from turnlog.v1 import audit_pb2 as pb
from turnlog_service.audit.sheets import Sheet
from turnlog_service.audit.transcript import Transcript
from turnlog_service.audit.verify import Checked, Verifier


class Document(Protocol):
    def add(self, checked: Checked) -> None: ...

    def finish(self) -> Iterable[str]:
        """The rest of the document, in small steps."""


class Format(NamedTuple):
    suffix: str
    media_type: str
    # None for the archive itself.
    start: Callable[[Verifier, IO[str]], Document] | None = None

    def file_name(self, title: str) -> str:
        """Safe in any folder and any header."""
        return ("-".join(re.findall(r"[^\W_]+", title.lower()))[:50] or "encounter") + self.suffix


def _report(verifier: Verifier, out: IO[str]) -> Document:
    # The charting library is slow to import, and only this needs it.
    from turnlog_service.audit.report import Report

    return Report(verifier)


_CSV = "text/csv; charset=utf-8"
FORMATS: Mapping[int, Format] = {
    pb.EXPORT_FORMAT_ARCHIVE: Format(".jsonl", "application/jsonl"),
    pb.EXPORT_FORMAT_TRANSCRIPT: Format(
        ".txt", "text/plain; charset=utf-8", partial(Transcript, markdown=False)
    ),
    pb.EXPORT_FORMAT_MARKDOWN: Format(
        ".md", "text/markdown; charset=utf-8", partial(Transcript, markdown=True)
    ),
    pb.EXPORT_FORMAT_EVENTS_CSV: Format("-events.csv", _CSV, partial(Sheet, rolls=False)),
    pb.EXPORT_FORMAT_ROLLS_CSV: Format("-rolls.csv", _CSV, partial(Sheet, rolls=True)),
    pb.EXPORT_FORMAT_REPORT: Format(".html", "text/html; charset=utf-8", _report),
}


def render(verifier: Verifier, chosen: Format) -> Iterator[tuple[bytes, int]]:
    """A document in small steps: its next bytes, if any, and how many revisions are done."""
    assert chosen.start
    out = io.StringIO(newline="")

    def drained() -> bytes:
        text = out.getvalue()
        out.seek(0)
        out.truncate()
        return text.encode()

    document = chosen.start(verifier, out)
    for done in verifier.steps(document.add):
        yield drained(), done
    for text in document.finish():
        yield text.encode(), verifier.header.revisions
