"""Commands with which the game master corrects a round's order."""

from typing import Annotated

import typer

from turnlog import commands, names
from turnlog.v1.turn_pb2 import PLACE_STATUS_ACTIVE, PLACE_STATUS_WAITING, Slot
from turnlog.v1.view_pb2 import CombatantView
from turnlog_service.cli.arguments.options import Faces, Who, faces_in, number
from turnlog_service.cli.session.command_group import CommandGroup
from turnlog_service.cli.session.connection import Connection
from turnlog_service.cli.session.current_encounter import CurrentEncounter, dice
from turnlog_service.cli.session.whole_names import whole_names
from turnlog_service.refusal import invalid, not_now, quoted

app = CommandGroup()


def _slots_of(fight: CurrentEncounter, who: CombatantView) -> list[Slot]:
    """Those that are still to come are first."""
    places = [(slot, p) for slot in fight.view.slots for p in slot.places if p.combatant_id == who.id]
    if not places:
        raise not_now("NO_SLOT", f"{quoted(who.sheet.name)} has no place in this round.", "Name another.")
    to_come = [slot for slot, place in places if place.status in (PLACE_STATUS_WAITING, PLACE_STATUS_ACTIVE)]
    return [*to_come, *(slot for slot, _ in reversed(places) if slot not in to_come)]


@app.command()
@whole_names
def move(
    connection: Connection,
    who: Who,
    before: Annotated[str, typer.Option(help="The combatant that they will precede.")] = "",
    after: Annotated[str, typer.Option(help="The combatant that they will follow.")] = "",
    last: Annotated[bool, typer.Option("--last", help="To the end of the round.")] = False,
    swap: Annotated[str, typer.Option(help="The combatant with whom they change places.")] = "",
    source: Annotated[str, typer.Option("--from", help="The slot of the place, if they have several.")] = "",
    whole_slot: Annotated[bool, typer.Option("--whole-slot", help="With all who share their slot.")] = False,
) -> None:
    """Move a combatant in the order, or give a latecomer a place. The log marks it as an override."""
    if bool(before) + bool(after) + bool(swap) + last != 1:
        raise invalid("BAD_MOVE", "Say where to, with one of --before, --after, --last and --swap.")
    fight, target, slot_id = CurrentEncounter(connection), "", ""
    mover = fight.one(" ".join(who))
    if before or after:
        ids = [*(slot.id for slot in fight.view.slots), ""]
        target = ids[ids.index(_slots_of(fight, fight.one(before or after))[0].id) + bool(after)]
    if source:
        slot_id = names.pick(source, _slots_of(fight, mover), "slot", lambda slot: [slot.label]).id
    fight.send(
        commands.move_in_order(
            mover.id, target, whole_slot=whole_slot, slot_id=slot_id, swap_with_id=fight.id_of(swap)
        )
    )


@app.command()
def initiative(
    connection: Connection,
    who: Who,
    total: Annotated[int | None, number("--rolled", "A total that was called out.", lowest=None)] = None,
    faces: Faces = "",
    bonus: Annotated[str, typer.Option(help="Dice or a number to add, such as 1d4.")] = "",
    bonus_faces: Annotated[str, typer.Option(help="Physical dice for --bonus.")] = "",
) -> None:
    """Give or correct a combatant's initiative in this round. The log marks it as an override."""
    if total is None and not (faces or bonus):
        raise invalid("MISSING_FIELD", "Say what their initiative is.", "Give --rolled, --faces or --bonus.")
    if bonus_faces and not bonus:
        raise invalid("BAD_FACES", "--bonus-faces goes with --bonus.", "Give the dice too.")
    fight = CurrentEncounter(connection)
    added = dice(bonus, bonus_faces) if bonus else None
    roller = fight.one(" ".join(who))
    fight.send(commands.set_initiative(roller.id, total, faces=faces_in(faces), bonus=added))


@app.command()
def reset_round(
    connection: Connection,
    reroll: Annotated[bool, typer.Option("--reroll", help="Also where the order lasts all fight.")] = False,
) -> None:
    """Start the round again. Hit points and effects stay."""
    fight = CurrentEncounter(connection)
    fight.send(commands.reset_round(fight.view.turn, reroll=reroll))
