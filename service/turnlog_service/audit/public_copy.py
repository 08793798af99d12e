"""What a spectator would get, made offline from a game master's or a player's archive."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import IO

from msgspec.structs import replace

from turnlog_service.audit.archive import VERSION, read_header, read_revisions
from turnlog_service.audit.campaign import (
    OWN_FILE,
    AnyVerifier,
    CampaignLog,
    CampaignVerifier,
    file_of,
    naming,
)
from turnlog_service.audit.entries import Redactor, Sealed, public_part
from turnlog_service.audit.extract import Extract
from turnlog_service.audit.replay import ArchiveFold
from turnlog_service.audit.verify import Checked, Verifier
from turnlog_service.audit.zip_file import archives_in, is_zip
from turnlog_service.views.knowledge import SPECTATOR


def can_redact(file: IO[bytes]) -> bool:
    """A player's archive of format 1 revisions does not say which of its lines a spectator would get."""
    if is_zip(file):
        for name, opened in archives_in(file).items():
            with naming(name):
                if not _can_redact_log(opened()):
                    return False
        return True
    return _can_redact_log(file)


def _can_redact_log(file: IO[bytes]) -> bool:
    if read_header(file).audience != "player":
        return True
    return all(first.public_record is not None for first in islice(read_revisions(file), 1))


def redact_archive(verifier: Verifier, keep: Callable[[Sealed], object]) -> Iterator[int]:
    """Hands on each revision of a game master's or a player's archive as a spectator would get it."""
    fold = ArchiveFold(verifier)
    redactor = Redactor(fold.rules, SPECTATOR)

    def observe(checked: Checked) -> None:
        sealed = checked.sealed
        if sealed.public_record is None:
            before = fold.state.fight
            fold.apply(sealed)
            keep(redactor.redacted(sealed, before, fold.state.fight))
        else:
            keep(public_part(sealed))

    return verifier.steps(observe)


class PublicCopy:
    def __init__(self, source: AnyVerifier, spool: IO[bytes]) -> None:
        self._source, self._spool = source, spool
        self._extracts: dict[str, Extract] = {}

    def steps(self) -> Iterator[int]:
        for log in self._source.logs():
            header = replace(log.header, turnlog_archive=VERSION, audience="spectator", combatant_ids=[])
            extract = self._extracts[log.file if isinstance(log, CampaignLog) else ""] = Extract(
                header, self._spool
            )
            yield from redact_archive(log, extract.add)

    def verifier(self) -> AnyVerifier:
        """Once all the steps are taken."""
        if isinstance(self._source, Verifier):
            return Verifier(self._extracts[""])
        known = (file_of(listing.encounter_id) for listing in self._source.fights.listings(known=True))
        return CampaignVerifier({file: self._extracts[file] for file in (OWN_FILE, *known)})
