"""What a verification found, in words."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from turnlog_service.audit import archive
from turnlog_service.audit.rolls import Proof
from turnlog_service.audit.verify import Findings, Listed

_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")
_LAST_SECOND = 253_402_300_799
_MOST_NAMED = 20
_ALWAYS_COUNTED = (Proof.VERIFIED, Proof.ENTERED, Proof.UNREVEALED)


def one_line(text: str) -> str:
    """An archive can come from anywhere, so its text may not start a line or steer a terminal."""
    return _UNPRINTABLE.sub(" ", text).strip()


def utc(time_ms: int) -> str:
    # Windows' `fromtimestamp` stops at the year 3000.
    moment = datetime(1970, 1, 1) + timedelta(seconds=min(max(time_ms // 1000, 0), _LAST_SECOND))
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def some_of(names: Sequence[str], count: int) -> str:
    """The first few, and how many more there are of `count` in all."""
    more = f" and {count - _MOST_NAMED:,} more" if count > _MOST_NAMED else ""
    return ", ".join(map(one_line, names[:_MOST_NAMED])) + more


def roll_counts(findings: Findings) -> str:
    rolls = findings.rolls
    return ", ".join(f"{rolls[p]:,} {p}" for p in Proof if rolls[p] or p in _ALWAYS_COUNTED)


def _first_format_caveats(findings: Findings) -> Iterator[str]:
    partial, withheld, undos = findings.partial.count, findings.withheld.count, findings.possible_undos
    last = findings.first_format_revisions
    yield (
        f"Up to revision {last:,} this log is of format 1, in which the hash chain proves only whole events. "
        "So the views that it replays to are not proved. To check them, "
        "export with your own token and compare."
    )
    if partial or withheld:
        yield (
            f"Of {partial:,} events shown in part and {withheld:,} withheld, only the digest is proved. "
            "Such a line could stand for any event, even an override, a roll or a revealed seed."
        )
    if undos.count:
        named = some_of([str(revision) for revision, _ in undos.first], undos.count)
        yield f"It is not proved which rolls are voided. These revisions could be an undo or redo: {named}."
    if findings.open_rolls_counted is not None:
        yield (
            f"It is not proved that no open roll is missing after the first {findings.open_rolls_counted:,}."
        )


def general_caveats(findings: Findings) -> Iterator[str]:
    """What an intact archive leaves unproved, as far as that can be said of several logs together."""
    rolls = findings.rolls
    if findings.public_copies:
        yield (
            f"Events with a secret in them: {findings.public_copies:,}. "
            "They are shown as everyone may see them, which the hash chain proves."
        )
    if findings.own_copies.count or findings.own_views:
        yield (
            f"What only this player knows is added to {counted(findings.own_copies.count, 'event')} and "
            f"{counted(findings.own_views, 'view')}. The hash chain does not prove those additions. "
            "To check them, export with the same token and compare."
        )
    if rolls[Proof.UNREVEALED]:
        yield "A seed is revealed when the fight ends or the game master rotates it. Export again after that."
    if rolls[Proof.SECRET]:
        yield "The seed of secret rolls is revealed to the game master alone."
    if rolls[Proof.INHERITED]:
        yield "Inherited rolls can be verified in the archive of the encounter that this one was forked from."


def particular_caveats(findings: Findings) -> Iterator[str]:
    """The rest of what it leaves unproved."""
    if findings.views_in_doubt:
        yield from _first_format_caveats(findings)
    for revision in findings.abandoned_seeds[:_MOST_NAMED]:
        yield (
            f"Revision {revision} replaces a seed that was never revealed, as happens when an unfinished "
            "fight is imported. The rolls from that seed cannot be verified from this archive."
        )
    if findings.header.wording != archive.WORDING:
        yield "An older turnlog worded this file's sentences, so they are not checked. Read its transcript."


def caveats(findings: Findings) -> list[str]:
    return [*general_caveats(findings), *particular_caveats(findings)]


def lists(findings: Findings) -> dict[str, Listed]:
    return {
        "Rolls not shown whole": findings.unproved_rolls,
        "Voided rolls": findings.voided_rolls,
        "Overrides": findings.overrides,
    }


def about_the_kept_head(findings: Findings) -> str:
    if not (kept := findings.kept_revision):
        return "No --head was given, so a log that was rewritten and hashed afresh would pass too."
    rest = "" if kept == findings.header.revisions else " It does not vouch for the revisions after that."
    return f"Your head is that of revision {kept}.{rest}"


def listed_lines(findings: Findings, unproved: bool, empty: bool = True) -> Iterator[str]:
    """`unproved` adds the events that the hash chain does not prove. `empty` names lists with nothing on
    them."""
    more = {
        "With a player's own additions": findings.own_copies,
        "Shown in part": findings.partial,
        "Withheld": findings.withheld,
    }
    for title, listed in (lists(findings) | more if unproved else lists(findings)).items():
        if listed.count or (empty and listed is not findings.unproved_rolls):
            yield f"{title}: {listed.count or 'none'}"
        for revision, text in listed.first:
            yield f"  revision {revision}: {one_line(text) or 'an event'}"
        if listed.count > len(listed.first):
            yield f"  and {listed.count - len(listed.first):,} more, which the CSV exports have"


def summary(findings: Findings, unproved: bool = False) -> Iterator[str]:
    """Lines for a terminal."""
    header = findings.header
    size = f"{counted(header.revisions, 'revision')}, {counted(findings.events, 'event')}"
    how_far = "" if findings.all_proved else ", as far as it can be proved"
    yield f"Intact{how_far}: a {header.audience}'s archive of {size}."
    yield f"Head: {header.head}"
    yield about_the_kept_head(findings)
    yield f"Rolls: {roll_counts(findings)}."
    yield from caveats(findings)
    yield from listed_lines(findings, unproved)
