"""A quick first pass over an archive, for what its later lines say of its earlier ones."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import IO

from turnlog.v1.event_pb2 import Event
from turnlog_service.audit.archive import numbered_lines, parse_line, without_check
from turnlog_service.dice.seeds import commitment
from turnlog_service.encounter.engine.replay import restores
from turnlog_service.encounter.limits import MAX_NAME
from turnlog_service.views.overruled import Overruled

# A line can be written in only one way, so one that verifies cannot hide from this.
_LOOKS_BACK = re.compile(rb'"(?:undone|redone|seed_revealed|overruled|configured|encounter_created)":')
_OWN_VIEW = b'"own_view":'
_LINES_PER_STEP = 500
_SEED_BYTES = 32


class FirstPass:
    """It trusts what it reads. The second pass refuses any line that it should not have trusted."""

    def __init__(self, through: int) -> None:
        self._through = through
        # Revealed seeds, by their commitments.
        self.seeds: dict[str, bytes] = {}
        # As of revision `through`: the revisions that are undone.
        self.void: set[int] = set()
        # The revision that each undo and redo goes back to.
        self.targets: list[int] = []
        self.has_own_views = False
        # By revision: the name that it gives.
        self._names: dict[int, str] = {}
        # Each overrule, and the effects that begin or end in the rest of its revision.
        self._overruling: list[Event] = []
        self._in_overrule = False

    @cached_property
    def name(self) -> str:
        """Once the pass is over. A campaign's fight whose start was undone has only an undone one."""
        standing = (name for revision, name in reversed(self._names.items()) if revision not in self.void)
        return next(standing, "") or next(reversed(self._names.values()), "")

    @cached_property
    def overruled(self) -> Overruled:
        """Once the pass is over."""
        return Overruled(event for event in self._overruling if event.revision not in self.void)

    def read(self, file: IO[bytes]) -> Iterator[None]:
        for count, (_, line) in enumerate(numbered_lines(file), 1):
            self.has_own_views = self.has_own_views or _OWN_VIEW in line
            if self._in_overrule or _LOOKS_BACK.search(line):
                if parsed := parse_line(without_check(line)):
                    self.note(parsed[0].event)
                yield
            elif count % _LINES_PER_STEP == 0:
                yield

    def note(self, event: Event) -> None:
        kind = event.WhichOneof("kind") or ""
        goes_on = self._in_overrule and event.revision == self._overruling[-1].revision
        self._in_overrule = goes_on or kind == "overruled"
        if kind in ("encounter_created", "configured"):
            if name := getattr(event, kind).name:
                self._names[event.revision] = name[:MAX_NAME]
        elif self._in_overrule and kind in ("overruled", "effect_applied", "effect_ended"):
            self._overruling.append(event)
        elif kind == "seed_revealed":
            with suppress(ValueError):
                seed = bytes.fromhex(event.seed_revealed.seed)
                if len(seed) == _SEED_BYTES:
                    self.seeds[commitment(seed)] = seed
        elif target := restores(event):
            self.targets.append(target)
            if event.revision > self._through:
                return
            if kind == "undone":
                self.void.add(event.undone.revision)
            else:
                self.void.discard(target)
