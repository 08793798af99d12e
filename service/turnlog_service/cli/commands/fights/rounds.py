"""Commands that move a fight along: each answers a prompt, or overrules one."""

from collections.abc import Sequence
from typing import Annotated

import typer

from turnlog import commands, names
from turnlog.v1 import turn_pb2
from turnlog.v1.command_pb2 import OUTCOME_UNSPECIFIED
from turnlog_service.cli.arguments import forms
from turnlog_service.cli.arguments.options import (
    OUTCOMES,
    SIGNED,
    Anyone,
    By,
    Done,
    Faces,
    Secret,
    faces_in,
    outcome_named,
)
from turnlog_service.cli.commands.fights.actions import who_acts
from turnlog_service.cli.commands.systems import print_form
from turnlog_service.cli.output.render_campaign import print_aftermath, print_other_fights
from turnlog_service.cli.session.command_group import CommandGroup
from turnlog_service.cli.session.connection import Connection
from turnlog_service.cli.session.current_encounter import CurrentEncounter, dice
from turnlog_service.cli.session.whole_names import whole_names
from turnlog_service.refusal import invalid, not_found, not_now, quoted

app = CommandGroup()


def _prompts(
    fight: CurrentEncounter, kind: turn_pb2.PromptKind.ValueType, ids: Sequence[str] = ()
) -> list[turn_pb2.Prompt]:
    """The caller's prompts of one kind; with `ids`, only those about these combatants."""
    mine = (prompt for prompt in fight.view.prompts if prompt.kind == kind and prompt.yours)
    return [prompt for prompt in mine if not ids or set(ids).intersection(prompt.combatant_ids)]


@app.command()
def start(
    connection: Connection,
    name: Annotated[list[str] | None, typer.Argument(help="A prepared fight, if not the current.")] = None,
    party_surprised: Annotated[
        bool, typer.Option("--party-surprised", help="A campaign's party joins surprised.")
    ] = False,
) -> None:
    """Open round 1. A campaign's fight first takes the party as it now is."""
    named = connection.where.find_prepared(" ".join(name)) if name else ""
    fight = CurrentEncounter(connection, encounter_id=named)
    if party_surprised and not fight.view.campaign_id:
        raise invalid(
            "NO_CAMPAIGN", "This fight has no campaign's party.", "Use `turnlog edit WHO --surprised`."
        )
    fight.send(commands.start_fight(party_surprised=party_surprised))
    if named:
        connection.where.remember(named, fight.view.campaign_id)
    if fight.view.campaign_id and not connection.where.caller.encounter_id:
        print_other_fights(fight.client.get_campaign(fight.view.campaign_id), fight.id)


def _saved_action(
    fight: CurrentEncounter, ids: Sequence[str], words: Sequence[str]
) -> tuple[str, Sequence[str]]:
    """The saved action that some of the words name, wherever they stand, and the words that are left.

    The start of an action's name counts only where the form has no use for the word.
    """
    form = fight.system.declaration
    saved = sorted({a.name for who in fight.view.combatants if who.id in ids for a in who.sheet.actions})
    longest = max((len(name.split()) for name in saved), default=0)
    for length in range(longest, 0, -1):
        runs = [(at, " ".join(words[at : at + length])) for at in range(len(words) - length + 1)]
        # In "move longsword", the sword is meant even if another action is called Move.
        for at, typed in sorted(runs, key=lambda run: bool(forms.offers(form, run[1]))):
            found = [] if "=" in typed else names.matches(typed, saved, lambda name: [name])
            if found and (found[0].casefold() == typed.casefold() or not forms.offers(form, typed)):
                action = names.pick(typed, found, "action", lambda name: [name])
                return action, [*words[:at], *words[at + length :]]
    for word in words if saved else ():
        if "=" not in word and not forms.offers(form, word.partition(",")[0]):
            cause = f"{quoted(word)} is no saved action, and is not in the declaration."
            way_out = f"Use {names.listed(saved)}, or what `turnlog declare` lists."
            raise not_found("UNKNOWN_NAME", cause, way_out)
    return "", words


@app.command()
def declare(
    connection: Connection,
    who: Annotated[
        str,
        typer.Argument(help='Combatants with commas between, a group, a side, or "rest".'),
    ] = "",
    what: Annotated[
        list[str] | None, typer.Argument(help="A saved action, choices, and FIELD=VALUE.")
    ] = None,
    repeat: Annotated[bool, typer.Option("--repeat", "-r", help="The same as last round.")] = False,
    nothing: Annotated[bool, typer.Option("--nothing", help="Sit this round out.")] = False,
    override: Annotated[bool, typer.Option("--override", help="Although the dice are rolled.")] = False,
) -> None:
    """Say what combatants mean to do this round. With no arguments, show what can be declared."""
    fight, words = CurrentEncounter(connection), list(what or ())
    form = fight.system.declaration
    if not form.fields:
        raise not_now(
            "NO_DECLARATIONS", "This system has no declarations.", "See `turnlog show` for what is next."
        )
    if not (who or repeat or nothing):
        print_form("turnlog declare WHO FIELD=VALUE…   A choice or a switch needs no FIELD=.", form)
        return
    while words and fight.continues(who.rpartition(",")[2], words[0]):
        who += " " + words.pop(0)
    due = [
        p.combatant_ids[0]
        for p in _prompts(fight, turn_pb2.PROMPT_KIND_DECLARE)
        if p.can_repeat or not repeat
    ]
    named = due if who.casefold() in ("", "rest") else fight.ids([who], standing=True)
    action, fields = _saved_action(fight, named, words)
    declaration = forms.fill(form, fields, "declaration")
    number = max(fight.view.round, 1)
    fight.send(
        commands.declare(
            named, declaration, action=action, repeat=repeat, nothing=nothing, round=number, override=override
        )
    )


@app.command()
def roll_due(
    connection: Connection,
    who: Annotated[list[str] | None, typer.Argument(help="Only theirs.")] = None,
    faces: Faces = "",
) -> None:
    """Make the rolls that are due, or enter one from physical dice."""
    fight = CurrentEncounter(connection)
    if not who:
        fight.send(commands.roll_due(faces=faces_in(faces)))
        return
    due = _prompts(fight, turn_pb2.PROMPT_KIND_ROLL, fight.ids(who))
    if not due:
        raise not_now("NO_ROLL_DUE", f"No roll of {quoted(' '.join(who))} is due.", "See `turnlog show`.")
    if faces and len({tuple(prompt.combatant_ids) for prompt in due}) > 1:
        raise invalid(
            "AMBIGUOUS_ROLL", f"{len(due)} rolls are due there.", "Name one combatant for the faces."
        )
    # Faces are for the first of a combatant's rolls, as they are listed.
    fight.send(
        *(commands.roll_due(prompt_id=p.id, faces=faces_in(faces)) for p in (due[:1] if faces else due))
    )


@app.command()
@whole_names
def choose(
    connection: Connection,
    option: Annotated[list[str], typer.Argument(help="Words of the option.")],
    who: Annotated[str, typer.Option("--for", help="Whose choice it is, if several are open.")] = "",
) -> None:
    """Answer a choice, such as who goes next, or take up an offer, such as to delay."""
    fight, typed = CurrentEncounter(connection), " ".join(option)
    prompts = _prompts(fight, turn_pb2.PROMPT_KIND_CHOOSE)
    prompts += [prompt for prompt in _prompts(fight, turn_pb2.PROMPT_KIND_ROLL) if prompt.options]
    if who and prompts:
        whose = fight.several([who])
        questions = names.listed(prompt.text for prompt in prompts)
        prompts = [prompt for prompt in prompts if any(one.id in prompt.subject_ids for one in whose)]
        if not prompts:
            raise not_now(
                "NO_CHOICE", f"No choice is open for {quoted(who)}.", f"These are open: {questions}"
            )
    offers = [(prompt, offer) for prompt in prompts for offer in prompt.options]
    if not offers:
        raise not_now("NO_CHOICE", "No choice of yours is open.", "See `turnlog show` for what is next.")
    found = names.matches(typed, offers, lambda pair: [pair[1].label])
    answered = {prompt.id: prompt for prompt, _ in found}
    if len(answered) > 1 and not (who and len({offer.label for _, offer in found}) == 1):
        questions = " | ".join(prompt.text for prompt in answered.values())
        raise invalid(
            "AMBIGUOUS_NAME", f"{quoted(typed)} answers several.", f"Say whose with --for: {questions}"
        )
    if len(answered) <= 1:
        found = [names.pick(typed, offers, "option", lambda pair: [pair[1].label])]
    fight.send(*(commands.choose(prompt.id, offer.id) for prompt, offer in found))


@app.command()
@whole_names
def act(
    connection: Connection,
    kind: Annotated[str, typer.Argument(help="As the prompt offers, such as melee.")],
    targets: Anyone = None,
    by: By = "",
    name: Annotated[str, typer.Option("--name", "--with", help="Such as Longbow or Fireball.")] = "",
    outcome: Annotated[str, typer.Option("--outcome", "-o", help=", ".join(OUTCOMES) + ".")] = "",
    roll: Annotated[str, typer.Option(help="An attack roll or check, such as d20+5.")] = "",
    roll_faces: Annotated[str, typer.Option(help="Physical dice for --roll.")] = "",
    damage: Annotated[
        str, typer.Option("--damage", "-d", help="A number or dice, dealt unless it misses.")
    ] = "",
    faces: Annotated[str, typer.Option(help="Physical dice for --damage.")] = "",
    damage_type: Annotated[str, typer.Option("--type", "-t", help="Such as fire.")] = "",
    secret: Annotated[bool, typer.Option("--secret", help="Keep the dice from the players.")] = False,
    reaction: Annotated[bool, typer.Option("--reaction", help="Out of turn.")] = False,
    done: Done = False,
) -> None:
    """Record an action or a reaction with dice of your own. `attack` uses a saved one."""
    if (faces and not damage) or (roll_faces and not roll):
        raise invalid(
            "BAD_FACES", "--faces goes with --damage, and --roll-faces with --roll.", "Give the dice too."
        )
    if damage and not targets:
        raise invalid("MISSING_NAME", "Damage needs a target.", "Name one after the kind of action.")
    fight = CurrentEncounter(connection)
    actor, turn = fight.id_of(by) if by else who_acts(fight, reaction).id, fight.view.turn
    action = commands.record_action(
        0 if reaction else turn,
        actor,
        names.pick(kind, fight.system.action_kinds, "kind of action", lambda k: [k.id, k.label]).id,
        name=name,
        target_ids=fight.ids(targets, standing=True),
        outcome=outcome_named(outcome) if outcome else OUTCOME_UNSPECIFIED,
        reaction=reaction,
        roll=dice(roll, roll_faces, secret) if roll else None,
        damage=dice(damage, faces, secret) if damage else None,
        damage_type=damage_type,
    )
    fight.send(action, quiet=True)
    fight.finish_turn(turn, [actor] * done)


@app.command("next")
def end_turn(
    connection: Connection,
    who: Annotated[
        list[str] | None, typer.Argument(help="Only theirs, and only if it is their turn.")
    ] = None,
) -> None:
    """End the active turn."""
    fight = CurrentEncounter(connection)
    named = fight.ids(who)
    ending = [one for one in named if one in fight.view.active_combatant_ids] or named[:1] or [""]
    fight.send(*(commands.end_turn(fight.view.turn, one) for one in ending))


@app.command(context_settings=SIGNED)
def check(
    connection: Connection,
    expression: Annotated[str, typer.Argument(help="Such as d20+3.")],
    by: By = "",
    purpose: Annotated[str, typer.Option("--for", help="Such as Perception.")] = "",
    faces: Faces = "",
    secret: Secret = False,
) -> None:
    """Make any roll, on the record."""
    fight = CurrentEncounter(connection)
    fight.send(
        commands.roll_dice(dice(expression, faces, secret), combatant_id=fight.id_of(by), purpose=purpose)
    )


@app.command()
def move_on(connection: Connection) -> None:
    """Go on without the answers that are missing."""
    fight = CurrentEncounter(connection)
    fight.send(commands.move_on(fight.view.turn))


@app.command()
def end_fight(connection: Connection) -> None:
    """End the fight, and reveal the seed of its open rolls."""
    fight = CurrentEncounter(connection)
    fight.send(commands.end_fight())
    if fight.view.campaign_id and not connection.where.caller.encounter_id:
        print_aftermath(fight.client.get_campaign(fight.view.campaign_id))
