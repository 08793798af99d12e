"""Commands for combatants, sides and groups."""

from typing import Annotated, Literal

import typer

from turnlog import commands, names
from turnlog.text import status, word
from turnlog.v1 import combatant_pb2 as pb
from turnlog.v1.view_pb2 import PHASE_PARTY
from turnlog_service.cli.arguments.options import Roster, Several, number
from turnlog_service.cli.commands.combatants import sheets
from turnlog_service.cli.commands.combatants.bestiary import Monsters, monster_entry
from turnlog_service.cli.commands.combatants.roster import RosterOptions, roster_entries
from turnlog_service.cli.commands.combatants.sheets import SheetOptions
from turnlog_service.cli.output import render
from turnlog_service.cli.output.render_campaign import counters
from turnlog_service.cli.output.terminal import say
from turnlog_service.cli.session.command_group import CommandGroup
from turnlog_service.cli.session.connection import Connection
from turnlog_service.cli.session.current_encounter import CurrentEncounter
from turnlog_service.cli.session.whole_names import whole_names
from turnlog_service.refusal import invalid, not_now

app = CommandGroup()

Ambush = Annotated[bool, typer.Option("--until-first-turn", help="Hidden until their first turn begins.")]
Rolled = Annotated[int | None, number("--rolled", "An initiative total.", lowest=None)]
Rename = Annotated[str, typer.Option(help="A new name.")]


@app.command()
@whole_names
def add(
    connection: Connection,
    reading: RosterOptions,
    options: SheetOptions,
    name: Annotated[list[str] | None, typer.Argument(help="Such as Mira, or Goblin x6.")] = None,
    roster: Roster = None,
    monster: Monsters = None,
    roll_hp: Annotated[
        bool, typer.Option("--roll-hp", help="Roll a roster's or a monster's hit dice.")
    ] = False,
    initiative: Rolled = None,
    hidden: Annotated[bool, typer.Option("--hidden", help="Keep them from the players.")] = False,
    until_first_turn: Ambush = False,
) -> None:
    """Add a combatant, several alike, monsters or a roster. The options hold for all of them."""
    fight = CurrentEncounter(connection)

    def change(entries: list[pb.Entry]) -> None:
        for entry in entries:
            if "max_hp" in options.write(entry.sheet, fight):
                entry.ClearField("hp")
            entry.roll_hp |= roll_hp
            if initiative is not None:
                entry.initiative = initiative
            if until_first_turn:
                entry.sheet.visibility = pb.VISIBILITY_ON_FIRST_TURN
            elif hidden:
                entry.sheet.visibility = pb.VISIBILITY_HIDDEN

    named = [monster_entry(fight, typed) for typed in monster or ()]
    if name:
        named.append(pb.Entry(sheet=pb.Sheet(name=" ".join(name))))
    change(named)
    if not (entries := roster_entries(roster, reading, change) + named):
        raise invalid("MISSING_NAME", "That adds nobody.", "Give a name, --monster, or a file with --roster.")
    meant = options.player_character is not None or connection.where.named_encounter
    if fight.view.phase == PHASE_PARTY and not (meant or all(one.sheet.player_character for one in entries)):
        way_out = "If you mean that, add --pc or --npc. For foes, prepare a fight with `turnlog new NAME`."
        raise not_now("NO_FIGHT", "Between fights, this adds to the party.", way_out)
    fight.send(commands.add_combatants(*entries))


@app.command()
@whole_names
def edit(
    connection: Connection,
    options: SheetOptions,
    who: Several,
    rename: Rename = "",
    initiative: Rolled = None,
) -> None:
    """Change combatants' sheets, or their initiative."""
    if options.max_hp and "d" in options.max_hp.lower():
        raise invalid(
            "BAD_HP", "Hit points are rolled only when a combatant is added.", "Give --hp a number."
        )
    fight, edits = CurrentEncounter(connection), []
    for one in fight.several(who):
        one.sheet.name = rename or one.sheet.name
        fields = options.write(one.sheet, fight) + ["name"] * bool(rename)
        if not fields and initiative is None:
            raise invalid(
                "NO_CHANGE", "That changes nothing.", "See `turnlog edit --help` for what can change."
            )
        if fields:
            edits.append(commands.edit_combatant(one.id, one.sheet, fields=fields))
        if initiative is not None:
            edits.append(commands.set_initiative(one.id, initiative))
    fight.send(*edits)


@app.command()
def sheet(connection: Connection, who: Several) -> None:
    """Show all that you may know of combatants."""
    for index, one in enumerate(CurrentEncounter(connection).several(who)):
        now = [
            ("Counters", counters(one)),
            ("Status", status(one)),
            ("Declared", one.declared),
            ("Id", one.id),
        ]
        rows = [
            *sheets.lines(one.sheet),
            ("Health", render.health(one.vitals).plain),
            *(r for r in now if r[1]),
        ]
        if index:
            say()
        render.print_table(["", ""], rows)


@app.command()
def remove(connection: Connection, who: Several) -> None:
    """Take combatants out of the encounter."""
    fight = CurrentEncounter(connection)
    fight.send(commands.remove_combatants(fight.ids(who)))


@app.command()
def hide(connection: Connection, who: Several, until_first_turn: Ambush = False) -> None:
    """Keep combatants from the players."""
    fight = CurrentEncounter(connection)
    fight.send(*(commands.hide(one, until_first_turn=until_first_turn) for one in fight.ids(who)))


@app.command()
def reveal(connection: Connection, who: Several) -> None:
    """Show hidden combatants to the players."""
    fight = CurrentEncounter(connection)
    fight.send(*map(commands.reveal, fight.ids(who)))


@app.command()
def side(
    connection: Connection,
    name: Annotated[str, typer.Argument(help="Its whole name. Leave it out to list the sides.")] = "",
    stance: Annotated[
        Literal["party", "hostile", "neutral"] | None, typer.Option(case_sensitive=False)
    ] = None,
    coalition: Annotated[str | None, typer.Option(help="Sides in one coalition roll as one.")] = None,
    rename: Rename = "",
    remove: Annotated[bool, typer.Option("--remove", help="Remove a side with no members.")] = False,
) -> None:
    """List, add, change or remove sides. `edit --side` moves a combatant."""
    fight = CurrentEncounter(connection)
    old = next((s for s in fight.view.sides if s.name.casefold() == name.casefold()), pb.Side(name=name))
    if remove:
        fight.send(commands.remove_side(name))
    elif name:
        new_stance = pb.Stance.Value(f"STANCE_{(stance or 'unspecified').upper()}")
        coalition = old.coalition if coalition is None else coalition
        fight.send(commands.set_side(old.name, stance=new_stance, coalition=coalition, rename=rename))
    else:
        rows = [
            (
                one.name,
                word(pb.Stance.Name(one.stance)),
                one.coalition,
                names.listed(who.sheet.name for who in fight.view.combatants if who.sheet.side == one.name),
            )
            for one in fight.view.sides
        ]
        render.print_table(["Side", "Stance", "Coalition", "Members"], rows, "No sides.")


@app.command()
def group(
    connection: Connection,
    name: Annotated[str, typer.Argument(help="Its whole name. Leave it out to list the groups.")] = "",
    members: Annotated[list[str] | None, typer.Argument(help="Combatants to put in it.")] = None,
    separate: Annotated[
        bool | None, typer.Option("--separate/--shared", help="Whether each rolls their own initiative.")
    ] = None,
    rename: Rename = "",
    remove: Annotated[bool, typer.Option("--remove", help="Dissolve it. Its members stay.")] = False,
) -> None:
    """List, form, change or dissolve groups."""
    fight = CurrentEncounter(connection)
    old = next((g for g in fight.view.groups if g.name.casefold() == name.casefold()), pb.Group(name=name))
    if remove:
        fight.send(commands.remove_group(name))
    elif name:
        separate = old.separate_initiative if separate is None else separate
        joins = [commands.edit_combatant(one, pb.Sheet(group=rename or name)) for one in fight.ids(members)]
        fight.send(commands.set_group(old.name, separate_initiative=separate, rename=rename), *joins)
    else:
        rows = [
            (
                one.name,
                "separate" if one.separate_initiative else "shared",
                names.listed(who.sheet.name for who in fight.view.combatants if who.sheet.group == one.name),
            )
            for one in fight.view.groups
        ]
        render.print_table(["Group", "Initiative", "Members"], rows, "No groups.")
