"""Adding, editing and removing combatants."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import count

from turnlog.v1 import combatant_pb2 as pb
from turnlog.v1 import event_pb2 as ev
from turnlog.v1.combatant_pb2 import Entry, Sheet
from turnlog.v1.command_pb2 import AddCombatants, EditCombatant, RemoveCombatants
from turnlog_service.encounter import limits
from turnlog_service.encounter.cast import sides
from turnlog_service.encounter.checks import sheet_checks
from turnlog_service.encounter.events.evolve import newcomer
from turnlog_service.encounter.health import counters, effects, vitals
from turnlog_service.encounter.state import Combatant
from turnlog_service.encounter.table import Table
from turnlog_service.encounter.turns import active_turn
from turnlog_service.refusal import Code, Refusal, invalid, over_limit, quoted

_COUNTED = re.compile(r"(.*?\S)(?: [x\u00d7] ?([0-9]{1,9})| ?\([x\u00d7] ?([0-9]{1,9})\))", re.IGNORECASE)
_ID = re.compile(r"[A-Za-z0-9_.-]{1,64}")


def split_count(name: str) -> tuple[str, int]:
    """`Goblin x6` and `Goblin (x6)` are six goblins."""
    match = _COUNTED.fullmatch(name)
    return (match[1], int(match[2] or match[3])) if match else (name, 1)


def _placed(table: Table, sheet: Sheet) -> Sheet:
    """Its side and group are made if they are new."""
    sheet.side = sides.side_for(table, sheet.side, sheet.player_character)
    sheet.group = sides.group_for(table, sheet.group)
    return sheet


def _remark(table: Table, remarks: Iterable[str]) -> None:
    for text in dict.fromkeys(remarks):
        table.emit(ev.Ruled(text=text))


def _free_names(name: str, several: bool, taken: set[str]) -> Iterator[str]:
    if not several and name.casefold() not in taken:
        yield name
    for number in count(1 if several and name.casefold() not in taken else 2):
        suffix = f" {number}"
        numbered = name[: limits.MAX_NAME - len(suffix)] + suffix
        if numbered.casefold() not in taken:
            yield numbered


def _name_and_count(entry: Entry) -> tuple[str, int]:
    name = limits.name(entry.sheet.name, "A combatant's name")
    return (name, entry.count) if entry.count else split_count(name)


def _join_namesakes(table: Table, sheet: Sheet, several: bool) -> None:
    """More goblins join the goblins and their side. Several of another side form a group of their own."""
    folded, fight = sheet.name.casefold(), table.fight
    if not several and (sheet.player_character or folded not in map(str.casefold, fight.groups)):
        return
    namesake = next((who for who in fight.combatants.values() if who.group.casefold() == folded), None)
    if namesake and not sheet.side and not sheet.player_character and not fight.in_party(namesake):
        sheet.side = namesake.side
    side = sides.side_for(table, sheet.side, sheet.player_character)
    if namesake and namesake.side == side:
        sheet.group = sheet.name
    elif several:
        sheet.group = f"{sheet.name} ({side})"[: limits.MAX_NAME] if namesake else sheet.name


def _check_id(table: Table, entry: Entry, number: int) -> None:
    if number < 1:
        raise invalid("BAD_COUNT", f"{quoted(entry.sheet.name)} adds nobody.", "Give a count of 1 or more.")
    if entry.id and (number > 1 or not _ID.fullmatch(entry.id)):
        raise invalid("BAD_ID", "An id is for one combatant, and has up to 64 letters, digits, -, _ or dots.")
    if entry.id in table.fight.combatants:
        raise Refusal(
            Code.ALREADY_EXISTS, "ID_TAKEN", f"The id {quoted(entry.id)} is taken.", "Choose another."
        )


def _join(table: Table, entry: Entry, sheet: Sheet) -> Combatant:
    combatant_id = entry.id or table.new_id()
    if sheet.hp_dice and (entry.roll_hp or not sheet.HasField("max_hp")):
        secret = sheet.visibility > pb.VISIBILITY_VISIBLE or not table.fight.sides[sheet.side].party
        rolled = table.draft(ev.Rolled(purpose="hit points", combatant_ids=[combatant_id]))
        sheet.max_hp = min(
            max(1, table.throw(rolled, sheet.hp_dice, (), secret), entry.hp), limits.MAX_NUMBER
        )
    added = ev.CombatantAdded(combatant_id=combatant_id, sheet=sheet)
    vitals.arriving(newcomer(combatant_id, sheet), entry).vitals(added.vitals)
    if entry.HasField("initiative"):
        added.initiative = limits.number(entry.initiative, "Initiative")
    table.emit(added)
    who = table.fight.combatants[combatant_id]
    for name, spent in sorted(entry.spent.items()):
        if spent and name.casefold() in who.counters:
            counters.spend(table, who.id, name.casefold(), spent)
    return who


def _add(table: Table, entry: Entry, taken: set[str], has_room: bool) -> Sheet:
    name, number = _name_and_count(entry)
    _check_id(table, entry, number)
    given = Sheet()
    given.CopyFrom(entry.sheet)
    given.name = name
    template = sheet_checks.checked(table.rules, given, entry.portable)
    plans = effects.checked_plans(table.rules, entry.effects, entry.portable)
    if not given.group:
        _join_namesakes(table, template, several=number > 1)
    names = _free_names(name, number > 1 or (bool(template.group) and not given.group), taken)
    _placed(table, template)
    joined = []
    for _ in range(number):
        sheet = Sheet()
        sheet.CopyFrom(template)
        sheet.name = next(names)
        taken.add(sheet.name.casefold())
        joined.append(_join(table, entry, sheet))
    for plan in plans:
        if not has_room:
            effects.check_room(table, plan, joined)
        effects.begin(table, plan, joined)
    return template


def size_in_view(sheet: Sheet) -> int:
    """In a view, where prompts, declarations and counters repeat the names."""
    names = "".join([sheet.name, *(one.name for one in sheet.actions), *(one.name for one in sheet.counters)])
    return sheet.ByteSize() + 2 * len(names.encode())


def _check_room(table: Table, more_bytes: int) -> None:
    taken = sum(size_in_view(who.sheet) for who in table.fight.combatants.values()) if more_bytes > 0 else 0
    if taken + more_bytes > limits.MAX_SHEET_BYTES_IN_ALL:
        cause = f"An encounter's sheets may hold at most {limits.MAX_SHEET_BYTES_IN_ALL:,} bytes in all."
        raise over_limit(cause, "Shorten notes, or add fewer.", limit=limits.MAX_SHEET_BYTES_IN_ALL)


def add_combatants(table: Table, command: AddCombatants, the_party: bool = False) -> None:
    """No effect that a player has left on `the_party` may keep a fight from starting."""
    if not command.entries:
        raise invalid(
            "MISSING_FIELD", "There is nobody to add.", "Give at least one combatant.", field="entries"
        )
    room = limits.MAX_COMBATANTS - len(table.fight.combatants)
    if len(command.entries) > room or sum(_name_and_count(entry)[1] for entry in command.entries) > room:
        raise over_limit(f"An encounter may have at most {limits.MAX_COMBATANTS:,} combatants.", "Add fewer.")
    _check_room(
        table, sum(size_in_view(entry.sheet) * _name_and_count(entry)[1] for entry in command.entries)
    )
    taken = {combatant.name.casefold() for combatant in table.fight.combatants.values()}
    # An ally who is listed before the characters must not found their side as a hostile one.
    if character := next((e.sheet for e in command.entries if e.sheet.player_character), None):
        sides.side_for(table, character.side, player_character=True)
    remarks: list[str] = []
    for entry in command.entries:
        sheet = _add(table, entry, taken, the_party)
        # A file holds what any game might need, so only the ruleset's own remarks are news.
        remarks += (
            table.ruleset.remarks(sheet) if entry.portable else sheet_checks.remarks(table.rules, sheet)
        )
    _remark(table, remarks)


def edit_combatant(table: Table, command: EditCombatant) -> None:
    who = table.find(command.combatant_id)
    sheet = _placed(table, sheet_checks.checked_edit(table.rules, who.sheet, command))
    _check_room(table, size_in_view(sheet) - size_in_view(who.sheet))
    folded, everyone = (
        sheet.name.casefold(),
        filter(table.knowledge.sees_combatant, table.fight.combatants.values()),
    )
    if folded != who.name.casefold() and any(other.name.casefold() == folded for other in everyone):
        raise invalid("NAME_TAKEN", f"There is already a {quoted(sheet.name)}.", "Choose another name.")
    table.emit(
        ev.CombatantEdited(
            combatant_id=who.id,
            sheet=sheet,
            vitals=vitals.resized(who, sheet).vitals(),
            changed=sheet_checks.changed(who.sheet, sheet),
            revealed=who.hidden and sheet.visibility <= pb.VISIBILITY_VISIBLE,
        )
    )
    _remark(
        table,
        table.ruleset.remarks(sheet)
        if command.portable
        else sheet_checks.remarks(table.rules, sheet, who.sheet),
    )


def give_up_names(table: Table, names: Collection[str]) -> None:
    """Whoever has one of these names, in lower case, gets a number."""
    taken = {*names, *(who.name.casefold() for who in table.fight.combatants.values())}
    for who in table.fight.combatants.values():
        if who.name.casefold() in names:
            name = next(_free_names(who.name, False, taken))
            taken.add(name.casefold())
            edit_combatant(table, EditCombatant(combatant_id=who.id, sheet=Sheet(name=name)))


def remove_combatants(table: Table, command: RemoveCombatants) -> None:
    for who in table.find_all(command.combatant_ids, "combatant_ids"):
        if table.fight.active and who.id in table.fight.active.waiting_ids:
            active_turn.finish(table, [who.id])
        table.ruleset.after_unable(table, who.id)
        table.emit(ev.CombatantRemoved(combatant_id=who.id))
