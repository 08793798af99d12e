"""Commands for hit points and effects."""

from typing import Annotated

import typer

from turnlog import commands, names
from turnlog.v1 import effect_pb2
from turnlog_service.cli.arguments.options import Anyone, By, Faces, Secret, Several, number
from turnlog_service.cli.arguments.split_words import is_amount
from turnlog_service.cli.session.command_group import CommandGroup
from turnlog_service.cli.session.connection import Connection
from turnlog_service.cli.session.current_encounter import CurrentEncounter, dice
from turnlog_service.cli.session.whole_names import whole_names
from turnlog_service.refusal import Refusal, invalid, quoted

app = CommandGroup()

Amount = Annotated[str, typer.Argument(help="A number, or dice such as 2d6+3.")]


def _source(fight: CurrentEncounter, by: str) -> str:
    """A player with one combatant need not name it."""
    own = [who.id for who in fight.view.combatants if who.yours]
    return fight.id_of(by) or (own[0] if len(own) == 1 and not fight.game_master else "")


def _check_order(command: str, amount: str, has_targets: bool) -> None:
    way_out = f"Give the amount first and then who takes it, as in `{command} 2d6 ogre`."
    if not is_amount(amount):
        # The parser is slow to load, so it is asked only about what is unusual.
        from turnlog_service.dice import notation

        try:
            notation.parse(amount)
        except Refusal:
            raise invalid("BAD_DICE", f"{quoted(amount)} is neither a number nor dice.", way_out) from None
    if not has_targets:
        raise invalid("MISSING_NAME", way_out)


@app.command()
@whole_names
def damage(
    connection: Connection,
    amount: Amount,
    who: Anyone = None,
    damage_type: Annotated[str, typer.Option("--type", "-t", help="Such as fire.")] = "",
    half: Annotated[list[str] | None, typer.Option(help="Those who take half, as after a save.")] = None,
    by: By = "",
    faces: Faces = "",
    secret: Secret = False,
    tags: Annotated[list[str] | None, typer.Option("--tag", help="Such as magical or silvered.")] = None,
    critical: Annotated[
        bool, typer.Option("--critical", help="From a critical hit. Nothing is doubled.")
    ] = False,
    raw: Annotated[bool, typer.Option("--ignore-defences", help="They are counted already.")] = False,
) -> None:
    """Deal damage, rolled once for all."""
    _check_order("damage", amount, bool(who or half))
    fight = CurrentEncounter(connection)
    halved = fight.ids([",".join(half)] if half else (), standing=True)
    whole = [one for one in fight.ids(who, standing=True) if one not in halved]
    dealt, source = dice(amount, faces, secret), _source(fight, by)
    fight.send(
        commands.damage(
            whole,
            dealt,
            damage_type,
            source_id=source,
            half_target_ids=halved,
            tags=tags or (),
            critical=critical,
            ignore_defences=raw,
        )
    )


@app.command()
@whole_names
def heal(
    connection: Connection,
    amount: Amount,
    who: Anyone = None,
    temporary: Annotated[bool, typer.Option("--temp", help="Grant temporary hit points instead.")] = False,
    by: By = "",
    faces: Faces = "",
    secret: Secret = False,
) -> None:
    """Restore hit points."""
    _check_order("heal", amount, bool(who))
    fight = CurrentEncounter(connection)
    healed, gain = fight.ids(who, standing=True), dice(amount, faces, secret)
    fight.send(commands.heal(healed, gain, source_id=_source(fight, by), temporary=temporary))


@app.command()
def vitals(
    connection: Connection,
    who: Several,
    hp: Annotated[int | None, number("--hp", "Present hit points.")] = None,
    temp: Annotated[int | None, number("--temp", "Temporary ones.")] = None,
    defeated: Annotated[bool | None, typer.Option("--defeated/--standing", help="Out of the fight.")] = None,
    dead: Annotated[
        bool | None, typer.Option("--dead/--alive", help="Healing does not raise the dead.")
    ] = None,
    mark: Annotated[list[str] | None, typer.Option(help="NAME=N, such as failures=1 or wounded=0.")] = None,
) -> None:
    """Correct hit points directly, or mark combatants as defeated or dead."""
    if hp is None and temp is None and defeated is None and dead is None and not mark:
        raise invalid("NO_CHANGE", "That changes nothing.", "Give --hp, --temp, --defeated or --standing.")
    marks = {name: count for name, _, count in (pair.partition("=") for pair in mark or ())}
    if not all(count.isdecimal() and len(count) < 7 for count in marks.values()):
        raise invalid("BAD_FORM", "A mark needs a count.", "Write it like failures=1.")
    fight, counts = CurrentEncounter(connection), {name: int(count) for name, count in marks.items()}
    named = fight.ids(who, standing=defeated is None and dead is None)
    fight.send(
        *(
            commands.set_vitals(one, hp=hp, temp_hp=temp, defeated=defeated, dead=dead, marks=counts)
            for one in named
        )
    )


@app.command()
def stabilize(connection: Connection, who: Several) -> None:
    """Tend those who are down, so that they are no longer dying."""
    fight = CurrentEncounter(connection)
    fight.send(*map(commands.stabilize, fight.ids(who, standing=True)))


def _with_value(fight: CurrentEncounter, name: str, who: list[str]) -> tuple[str, list[str]]:
    """In `effect frightened 2 orc`, the 2 is the condition's value and not Goblin 2."""
    if len(who) < 2 or not who[0].isdecimal():
        return name, who
    condition = next(
        (one for one in fight.ruleset.conditions if one.name.casefold() == name.casefold()), None
    )
    if condition and not condition.valued:
        raise invalid(
            "UNKNOWN_CONDITION", f"{condition.name} has no value in this ruleset.", "Leave out the number."
        )
    return (f"{name} {who[0]}", who[1:]) if condition else (name, who)


def _bearers(fight: CurrentEncounter, name: str, who: list[str]) -> list[str]:
    try:
        return fight.ids(who, standing=True)
    except names.UnclearName as unclear:
        everyone = fight.view.combatants
        if names.by_whole_name(fight.view, name) or names.matches(name, everyone, lambda w: [w.sheet.name]):
            advice = "The effect comes first, as in `effect Prone ogre`."
            raise names.UnclearName(f"{unclear.message} {advice}") from None
        raise


@app.command()
@whole_names
def effect(
    connection: Connection,
    name: Annotated[
        str,
        typer.Argument(help='Such as Blessed, or a condition such as "Frightened 2".'),
    ],
    who: Several,
    by: By = "",
    rounds: Annotated[int | None, number("--rounds", "Whole rounds.", lowest=1)] = None,
    until_start: Annotated[str, typer.Option(metavar="WHO", help="Until their turn next starts.")] = "",
    until_end: Annotated[
        str, typer.Option(metavar="WHO", help="Until their turn next ends, even this one.")
    ] = "",
    until_end_of_next: Annotated[str, typer.Option(metavar="WHO", help="Until their next turn ends.")] = "",
    concentration: Annotated[bool, typer.Option("--concentration", "-c", help="Held by --by.")] = False,
    incapacitates: Annotated[bool, typer.Option("--incapacitates", help="The bearer cannot act.")] = False,
    secret: Secret = False,
    condition: Annotated[
        str, typer.Option(help="The condition that it is, if its name says something else.")
    ] = "",
    same_casting: Annotated[
        bool, typer.Option("--same-casting", help="Of what --by concentrates on.")
    ] = False,
    ongoing: Annotated[str, typer.Option("--damage", help="Each round, such as 1d6[fire].")] = "",
    regeneration: Annotated[str, typer.Option("--heal", help="Each round, such as 10.")] = "",
    stopped_by: Annotated[
        list[str] | None, typer.Option(help="A damage type that stops the next healing.")
    ] = None,
    at_end: Annotated[
        bool, typer.Option("--at-end", help="These come as the turn ends, not as it starts.")
    ] = False,
    save: Annotated[str, typer.Option(help="A save as each turn ends, which ends it.")] = "",
    dc: Annotated[int | None, number("--dc", "That save's DC.")] = None,
) -> None:
    """Put an effect or a condition on combatants. With no duration it lasts until it is ended."""
    ends = {
        effect_pb2.UNTIL_START_OF_TURN: until_start,
        effect_pb2.UNTIL_END_OF_TURN: until_end,
        effect_pb2.UNTIL_END_OF_NEXT_TURN: until_end_of_next,
    }
    given = [(until, whose) for until, whose in ends.items() if whose]
    if len(given) + bool(rounds) > 1:
        raise invalid("BAD_DURATION", "An effect has one duration.", "Give --rounds or one --until option.")
    until, whose = given[0] if given else (effect_pb2.UNTIL_UNSPECIFIED, "")
    fight = CurrentEncounter(connection)
    name, who = _with_value(fight, name, who)
    source, concentration = _source(fight, by), concentration or same_casting
    recurring = effect_pb2.Recurring(
        damage=ongoing, healing=regeneration, at_end=at_end, stopped_by=stopped_by, save=save, save_dc=dc
    )
    if concentration and not source:
        raise invalid("MISSING_NAME", "Say who concentrates with --by.")
    fight.send(
        commands.apply_effect(
            name,
            _bearers(fight, name, who),
            source_id=source,
            rounds=rounds or 0,
            until=until,
            whose_turn=fight.id_of(whose),
            concentration=concentration,
            incapacitates=incapacitates,
            secret=secret,
            condition=condition,
            recurring=recurring if recurring.ByteSize() else None,
            same_casting=same_casting,
        )
    )


@app.command()
def end_effect(
    connection: Connection,
    name: Annotated[str, typer.Argument(help="The effect.")],
    who: Annotated[list[str] | None, typer.Argument(help="Its bearers. By default, all.")] = None,
    concentration: Annotated[
        bool, typer.Option("--concentration", "-c", help="Also end all that its source concentrates on.")
    ] = False,
) -> None:
    """End an effect early."""
    fight = CurrentEncounter(connection)
    borne = [one for bearer in fight.several(who or ()) or fight.view.combatants for one in bearer.effects]
    spellings = {one.name.casefold(): one.name for one in borne}
    chosen = names.pick(name, spellings.values(), "effect", lambda spelling: [spelling]).casefold()
    # Ending a source's concentration ends its other effects too, so one command does for each source.
    ending = {
        one.source_id if concentration and one.concentration and one.source_id else one.id: one.id
        for one in borne
        if one.name.casefold() == chosen
    }
    fight.send(*(commands.remove_effect(one, end_concentration=concentration) for one in ending.values()))


@app.command()
def drop_concentration(
    connection: Connection,
    who: Annotated[list[str] | None, typer.Argument(help="Who.")] = None,
) -> None:
    """End all that a combatant concentrates on."""
    fight = CurrentEncounter(connection)
    if not (source := _source(fight, " ".join(who or ()))):
        raise invalid("MISSING_NAME", "Say who stops concentrating.")
    fight.send(commands.drop_concentration(source))
