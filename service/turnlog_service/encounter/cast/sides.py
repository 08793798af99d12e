"""Sides and groups."""

from collections.abc import Mapping
from typing import TypeVar

from turnlog.v1 import combatant_pb2 as pb
from turnlog.v1 import event_pb2 as ev
from turnlog.v1.command_pb2 import RemoveGroup, RemoveSide, SetGroup, SetSide
from turnlog_service.encounter import limits
from turnlog_service.encounter.state import Group, Side
from turnlog_service.encounter.table import Table
from turnlog_service.refusal import invalid, not_found, not_now, over_limit, quoted

Named = TypeVar("Named", Side, Group)


def _lookup(entries: Mapping[str, Named], name: str) -> Named | None:
    folded = limits.name(name).casefold()
    return entries.get(name) or next((e for e in entries.values() if e.name.casefold() == folded), None)


def require(entries: Mapping[str, Named], name: str, what: str) -> Named:
    if entry := _lookup(entries, name):
        return entry
    raise not_found(
        f"UNKNOWN_{what.upper()}", f"There is no {what} {quoted(name)}.", "Take one from the view."
    )


def _changing(entries: Mapping[str, Named], old: str, new: str, what: str) -> Named | None:
    """The side or group that a command changes, or None when it adds one."""
    namesake = _lookup(entries, new)
    present = require(entries, old, what) if old else namesake
    if namesake and namesake is not present:
        raise invalid("NAME_TAKEN", f"There is already a {what} {quoted(new)}.", "Choose another name.")
    if present is None and len(entries) >= limits.MAX_COMBATANTS:
        raise over_limit(
            f"An encounter may have at most {limits.MAX_COMBATANTS:,} {what}s.", "Remove one first."
        )
    return present


def _party(table: Table) -> Side | None:
    return next((side for side in table.fight.sides.values() if side.party), None)


def set_side(table: Table, command: SetSide) -> None:
    name = limits.required_name(command.side.name or command.name, "A side's name")
    present = _changing(table.fight.sides, command.name, name, "side")
    stance = command.side.stance or (present.stance if present else pb.STANCE_HOSTILE)
    if stance not in pb.Stance.values():
        raise invalid("BAD_STANCE", "That is no stance.", "Use party, hostile or neutral.")
    party = _party(table)
    if stance == pb.STANCE_PARTY and party and party is not present:
        raise not_now(
            "TWO_PARTIES", f"{quoted(party.name)} is the party already.", "Put allies on that side."
        )
    side = pb.Side(name=name, stance=stance, coalition=limits.name(command.side.coalition))
    table.emit(
        ev.SideSet(
            id=present.id if present else table.new_id(),
            side=side,
            former_name=present.name if present else "",
        )
    )


def remove_side(table: Table, command: RemoveSide) -> None:
    side = require(table.fight.sides, command.name, "side")
    if any(combatant.side == side.name for combatant in table.fight.combatants.values()):
        raise not_now(
            "SIDE_NOT_EMPTY", f"{quoted(side.name)} still has members.", "Move or remove them first."
        )
    table.emit(ev.SideRemoved(name=side.name))


def set_group(table: Table, command: SetGroup) -> None:
    name = limits.required_name(command.group.name or command.name, "A group's name")
    present = _changing(table.fight.groups, command.name, name, "group")
    group = pb.Group(name=name, separate_initiative=command.group.separate_initiative)
    table.emit(
        ev.GroupSet(
            id=present.id if present else table.new_id(),
            group=group,
            former_name=present.name if present else "",
        )
    )


def remove_group(table: Table, command: RemoveGroup) -> None:
    table.emit(ev.GroupRemoved(name=require(table.fight.groups, command.name, "group").name))


def side_for(table: Table, name: str, player_character: bool) -> str:
    """The name of the side that a sheet means, which is made if it is new."""
    party = _party(table)
    name = limits.name(name) or ((party.name if party else "Party") if player_character else "Foes")
    if side := _lookup(table.fight.sides, name):
        return side.name
    is_party = party is None and (player_character or name.casefold() == "party")
    set_side(
        table, SetSide(side=pb.Side(name=name, stance=pb.STANCE_PARTY if is_party else pb.STANCE_HOSTILE))
    )
    return name


def group_for(table: Table, name: str) -> str:
    """The name of the group that a sheet means, which is made if it is new."""
    name = limits.name(name)
    if group := _lookup(table.fight.groups, name):
        return group.name
    if name:
        set_group(table, SetGroup(group=pb.Group(name=name)))
    return name
