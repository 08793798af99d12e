"""Taking some of a file's combatants by name and count."""

from collections.abc import Sequence
from difflib import get_close_matches

from turnlog.v1.combatant_pb2 import Entry
from turnlog_service.encounter import limits
from turnlog_service.refusal import Refusal, invalid, not_found, over_limit, quoted
from turnlog_service.rosters.notations import name_and_count
from turnlog_service.rosters.reading import Reading, check_total, listed


def _key(name: str) -> str:
    return " ".join(name.casefold().replace("\u2019", "'").split())


def _unknown(name: str, names: dict[str, str]) -> Refusal:
    wanted = _key(name)
    close = [key for key in names if wanted in key] or get_close_matches(wanted, names)
    way_out = f"Did you mean {listed([names[key] for key in close])}?"
    if not close:
        way_out = f"Pick by a name in it, such as {listed(names.values())}."
    return not_found("UNKNOWN_PICK", f"The file has no {quoted(name)}. {way_out}")


def _counted(entry: Entry, count: int | None) -> Entry:
    if count == 0:
        raise invalid("BAD_COUNT", f"A pick of {quoted(entry.sheet.name)} takes nobody.", "Give 1 or more.")
    taken = Entry()
    taken.CopyFrom(entry)
    taken.count = count or entry.count
    return taken


def pick(reading: Reading, picks: Sequence[str]) -> list[Entry]:
    """A pick names a combatant, a saved fight or a worksheet."""
    if not picks:
        if any(len(entries) < len(reading.entries) for _, entries in reading.parts):
            names = listed([name for name, _ in reading.parts])
            reading.remark(f"All of the file was taken. To take one part alone, pick it by name: {names}.")
        return reading.entries
    if len(picks) > limits.MAX_COMBATANTS:
        raise over_limit(f"There may be at most {limits.MAX_COMBATANTS:,} picks.", "Give fewer.")
    parts = {_key(name): entries for name, entries in reading.parts}
    namesakes: dict[str, list[Entry]] = {}
    # A bestiary's creature comes before its wounded namesake in a saved fight.
    for entry in sorted(reading.entries, key=lambda e: e.HasField("hp") or e.HasField("initiative")):
        namesakes.setdefault(_key(entry.sheet.name), []).append(entry)
    taken: list[Entry] = []
    for text in picks:
        name, count = name_and_count(limits.required_name(text, "A pick"))
        if _key(text) in parts and _key(text) not in namesakes:
            taken += parts[_key(text)]
        elif found := namesakes.get(_key(name)):
            taken.append(_counted(found[0], count))
            reading.count_copy(taken[-1])
            if len(found) > 1:
                reading.remark(f"{len(found)} have this name, and the first was taken.", found[0].sheet.name)
        else:
            known = [e.sheet.name for e in reading.entries] + [name for name, _ in reading.parts]
            raise _unknown(name, {_key(name): name for name in known})
        check_total(len(taken))
    check_total(sum(entry.count for entry in taken))
    return taken
