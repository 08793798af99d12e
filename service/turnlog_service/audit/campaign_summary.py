"""What the verification of a campaign found, in words."""

from collections.abc import Iterator

from msgspec.structs import replace

from turnlog_service.audit import summary
from turnlog_service.audit.campaign import CampaignVerifier, LogFindings
from turnlog_service.audit.summary import counted, one_line, some_of
from turnlog_service.audit.verify import Findings


def total(archive: CampaignVerifier) -> Findings:
    """The counts of all its logs together, with the campaign's head."""
    found = Findings(replace(archive.header, revisions=archive.done))
    for log in (log.findings for log in archive.found):
        found.events += log.events
        found.rolls += log.rolls
        found.public_copies += log.public_copies
        found.own_views += log.own_views
        found.own_copies.count += log.own_copies.count
        for whole, part in zip(summary.lists(found).values(), summary.lists(log).values(), strict=True):
            whole.count += part.count
    return found


def _title(log: LogFindings) -> str:
    return f"Fight {log.number}, {one_line(log.name)}" if log.number else "Between fights"


def _in_general(archive: CampaignVerifier, findings: Findings) -> Iterator[str]:
    yield "Each fight that the campaign lists is here, and holds the head that the campaign has for it."
    if later := [log.name for log in archive.found if log.vouched < log.findings.header.revisions]:
        yield f"The campaign's head does not vouch for the latest revisions of: {some_of(later, len(later))}."
    if (deleted := archive.fights.deleted).count:
        names = some_of([name for _, name in deleted.first], deleted.count)
        yield f"Deleted after they had started, and so neither checked nor counted: {names}."
    yield from summary.general_caveats(findings)


def remarks(archive: CampaignVerifier, findings: Findings) -> Iterator[str]:
    """For a report. `findings` is the `total`."""
    yield from _in_general(archive, findings)
    if others := [log.name for log in archive.found if any(summary.particular_caveats(log.findings))]:
        yield f"More is left unproved in: {some_of(others, len(others))}. See `turnlog verify`."


def _of_one(log: LogFindings, unproved: bool) -> Iterator[str]:
    findings, last = log.findings, log.findings.header.revisions
    vouched = f", {log.vouched:,} of them vouched for" if log.vouched < last else ""
    yield f"{_title(log)}: {counted(last, 'revision')}{vouched}, {counted(findings.rolls.total(), 'roll')}."
    for line in (
        *summary.particular_caveats(findings),
        *summary.listed_lines(findings, unproved, empty=False),
    ):
        yield f"  {line}"


def lines(archive: CampaignVerifier, unproved: bool = False) -> Iterator[str]:
    """For a terminal, as `summary.summary` gives them of a fight."""
    findings, header = total(archive), archive.header
    how_far = "" if all(log.findings.all_proved for log in archive.found) else ", as far as it can be proved"
    yield (
        f"Intact{how_far}: a {header.audience}'s archive of the campaign {one_line(archive.found[0].name)}, "
        f"with {counted(len(archive.found) - 1, 'fight')}, {counted(archive.done, 'revision')} "
        f"and {counted(findings.events, 'event')}."
    )
    yield f"Head: {header.head}"
    kept = next((log for log in archive.found if log.findings.kept_revision), None)
    if kept and kept.number:
        yield (
            f"Your head is that of revision {kept.findings.kept_revision} of fight {kept.number}. "
            "It vouches for that fight up to there, and for nothing else."
        )
    else:
        yield summary.about_the_kept_head(archive.found[0].findings)
    yield f"Rolls: {summary.roll_counts(findings)}."
    yield from _in_general(archive, findings)
    for log in archive.found:
        yield from _of_one(log, unproved)
