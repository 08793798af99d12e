"""A fight or a campaign in plain sentences, by round, as text or Markdown."""

import re
from collections.abc import Iterator
from typing import IO

from turnlog_service.audit.campaign import AnyVerifier, CampaignLog
from turnlog_service.audit.entries import Entry
from turnlog_service.audit.rolls import Proof
from turnlog_service.audit.summary import one_line
from turnlog_service.audit.verify import Checked, Verifier

# The next line says as much, or it is the dice's bookkeeping, which `verify` reports on.
_LEFT_OUT = {"", "turn_ended", "seed_committed", "side_set", "group_set"}
_MARKDOWN = re.compile(r"[\\`*_\[\]<>&|~#$@!]|(?<=\w):(?=//)|(?<=www)\.")


class _Transcript:
    """Of one log."""

    def __init__(self, verifier: Verifier, out: IO[str], markdown: bool) -> None:
        self._verifier, self._out, self._markdown = verifier, out, markdown
        self._round: int | None = None
        self._in_turn = False

    def _plain(self, text: str) -> str:
        return _MARKDOWN.sub(r"\\\g<0>", one_line(text)) if self._markdown else one_line(text)

    def _heading(self, level: int, title: str) -> None:
        title = self._plain(title)
        rule = "=-"[level - 1] * min(len(title), 80)
        self._out.write(f"{'#' * level} {title}\n\n" if self._markdown else f"{title}\n{rule}\n")

    def add(self, checked: Checked) -> None:
        if checked.sealed.revision == 1:
            log, created, audience = self._verifier, self._verifier.created, self._verifier.header.audience
            one_of_many = isinstance(log, CampaignLog) and not created.campaign
            self._out.write("\n" * one_of_many)
            self._heading(1, f"Fight {log.number}: {log.name}" if one_of_many else log.name)
            about = f"System: {created.system_id}. As the {audience} saw it. Each line gives its revision."
            self._out.write(self._plain(about) + "\n")
        for entry, proof in checked:
            if entry.kind not in _LEFT_OUT:
                self._tell(entry, proof, checked.void, checked.sealed.entries[0].kind == "request_refused")
            elif entry.event.turn_ended.last:
                self._in_turn = False

    def _tell(self, entry: Entry, proof: Proof | None, void: bool, refused: bool) -> None:
        event, kind = entry.event, entry.kind
        number = event.round_opened.round if kind == "round_opened" else event.round
        if number != self._round:
            self._out.write("\n")
            no_round = "Between fights" if self._verifier.created.campaign else "Before the fight"
            self._heading(2, f"Round {number}" if number else no_round)
            self._round, self._in_turn = number, False
        if kind == "round_opened" and not (event.round_opened.reset or void):
            return
        marks = [proof.value] if proof and proof != Proof.ENTERED else []
        if void or event in self._verifier.first_pass.overruled:
            marks.append("void" if refused else "undone" if void else "overruled")
            void = True
        text = (
            self._plain(entry.text) + (f" ({', '.join(marks)})" if marks else "") + " †" * (not entry.proved)
        )
        indent = "  " * (self._in_turn and kind not in ("turn_began", "fight_ended"))
        if self._markdown:
            text = f"**{text}**" if kind == "turn_began" else text
            self._out.write(f"{indent}- `{event.revision}` {f'~~{text}~~' if void else text}\n")
        else:
            self._out.write(f"{event.revision:>5}  {indent}{text}\n")
        self._in_turn = kind == "turn_began" or bool(indent)

    def last_lines(self) -> Iterator[str]:
        findings = self._verifier.findings
        if findings.own_copies.count or findings.partial.count or findings.withheld.count:
            yield "\n† The hash chain does not prove all that this line says.\n"
        if findings.withheld.count:
            yield f"Events withheld, which it does not prove to be secret: {findings.withheld.count:,}.\n"
        yield f"\nHead at revision {findings.header.revisions}: {findings.header.head}\n"


def write_transcript(source: AnyVerifier, out: IO[str], markdown: bool) -> Iterator[int]:
    for log in source.logs():
        transcript = _Transcript(log, out, markdown)
        yield from log.steps(transcript.add)
        out.writelines(transcript.last_lines())
