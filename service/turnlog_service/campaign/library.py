"""The game master's own creatures."""

from turnlog.v1 import campaign_pb2 as pb
from turnlog.v1.combatant_pb2 import Entry
from turnlog_service.campaign.evolve import records_at
from turnlog_service.encounter.cast.combatants import split_count
from turnlog_service.encounter.checks import sheet_checks
from turnlog_service.encounter.health import effects
from turnlog_service.encounter.rules import Rules
from turnlog_service.encounter.table import Table
from turnlog_service.refusal import invalid, not_found, over_limit, quoted

MAX_CREATURES = 1_000
MAX_BYTES = 4_000_000


def _creature(rules: Rules, given: Entry) -> Entry:
    """It keeps what only other systems and rulesets have a use for, since a fight may be under any."""
    checked = sheet_checks.checked(rules, given.sheet, given.portable)
    checked.name = split_count(checked.name)[0]
    for name in sheet_checks.FORMS if given.portable else ():
        getattr(checked, name).MergeFrom(getattr(given.sheet, name))
    plans = effects.checked_plans(rules, given.effects, given.portable)
    return Entry(sheet=checked, count=1, portable=True, roll_hp=given.roll_hp, effects=plans)


def save_creatures(table: Table, command: pb.SaveCreatures) -> None:
    if not command.entries:
        raise invalid("MISSING_FIELD", "There is no creature to save.", "Give at least one.", field="entries")
    saved = [_creature(table.rules, entry) for entry in command.entries[: MAX_CREATURES + 1]]
    library = records_at(table).library | {entry.sheet.name.casefold(): entry for entry in saved}
    if (
        max(len(library), len(command.entries)) > MAX_CREATURES
        or sum(e.ByteSize() for e in library.values()) > MAX_BYTES
    ):
        cause = f"A library may hold at most {MAX_CREATURES:,} creatures, of {MAX_BYTES:,} bytes in all."
        raise over_limit(cause, "Remove some.", limit=MAX_CREATURES)
    table.emit(pb.LibraryChanged(saved=saved))


def remove_creatures(table: Table, command: pb.RemoveCreatures) -> None:
    library = records_at(table).library
    if not command.names:
        raise invalid("MISSING_FIELD", "No creature is named.", "Name at least one.", field="names")
    for name in command.names:
        if name.casefold() not in library:
            raise not_found(
                "NOT_IN_LIBRARY", f"The library has no {quoted(name)}.", "Take a name from its list."
            )
    table.emit(
        pb.LibraryChanged(
            removed=dict.fromkeys(library[name.casefold()].sheet.name for name in command.names)
        )
    )
