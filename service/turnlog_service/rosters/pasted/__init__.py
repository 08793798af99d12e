"""Stat blocks that were copied from a web page, a PDF or Markdown. A paste may hold several, of any game."""

from itertools import pairwise

from turnlog_service.rosters.pasted import fifth_edition, old_school_line, pathfinder_block
from turnlog_service.rosters.pasted.lines import lines_of
from turnlog_service.rosters.reading import Reading, check_total

# A stat block that two of them find is the earlier one's.
_READERS = (pathfinder_block, old_school_line, fifth_edition)
_MAX_LINES = 400


def read(text: str, reading: Reading) -> None:
    lines = lines_of(text)
    found = {}
    for index in range(len(lines)):
        for reader in _READERS:
            if (start := reader.start(lines, index)) is not None:
                found[index] = (start, reader)
                check_total(len(found))
                break
    # A web's or a rope's "AC 10, hp 5" in an action's text is no creature.
    if any(reader is not old_school_line for _, reader in found.values()):
        found = {
            index: (start, reader)
            for index, (start, reader) in found.items()
            if reader is not old_school_line or old_school_line.has_hit_dice(lines, index)
        }
    for (index, (start, reader)), (_, (end, _)) in pairwise(
        [*found.items(), (0, (len(lines), fifth_edition))]
    ):
        reading.formats[reader.FORMAT] = None
        reader.read(lines[start : min(max(end, index + 1), index + _MAX_LINES)], index - start, reading)
