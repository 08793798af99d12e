"""Commands that use, overrule and save actions, and that keep counters."""

from collections.abc import Sequence
from typing import Annotated, Literal

import typer

from turnlog import commands, names
from turnlog.v1 import action_pb2
from turnlog.v1.action_pb2 import Action, Counter
from turnlog.v1.combatant_pb2 import Sheet
from turnlog.v1.command_pb2 import OUTCOME_UNSPECIFIED
from turnlog.v1.turn_pb2 import PROMPT_KIND_DECLARE, PROMPT_KIND_TURN
from turnlog.v1.view_pb2 import CombatantView
from turnlog_service.cli.arguments import forms
from turnlog_service.cli.arguments.action_options import ActionOptions, SavedActionOptions
from turnlog_service.cli.arguments.options import (
    OUTCOMES,
    Anyone,
    Done,
    faces_in,
    number,
    outcome_named,
)
from turnlog_service.cli.commands.combatants.sheets import in_words
from turnlog_service.cli.output.terminal import say
from turnlog_service.cli.session.command_group import CommandGroup
from turnlog_service.cli.session.connection import Connection
from turnlog_service.cli.session.current_encounter import CurrentEncounter
from turnlog_service.cli.session.whole_names import whole_names
from turnlog_service.refusal import invalid, not_found, not_now, quoted

app = CommandGroup()

Whose = Annotated[str, typer.Argument(help="Combatants with commas between, a group or a side.")]
_REFRESHES = {"long-rest": "UNSPECIFIED", "short-rest": "SHORT_REST", "turn": "TURN", "never": "NEVER"}


def who_acts(fight: CurrentEncounter, reaction: bool, typed: str | None = None) -> CombatantView:
    """With no --by: whoever of the caller's is offered a turn or an action now, or else is the only one to
    have the saved action that is `typed`. The server says whether they may."""
    offers = (p for p in fight.view.prompts if p.yours and p.kind != PROMPT_KIND_DECLARE)
    asked = {key for p in offers if p.kind == PROMPT_KIND_TURN or p.actions for key in p.combatant_ids}
    own = [who for who in fight.view.combatants if who.yours or fight.game_master]
    due = [who for who in own if who.id in asked and not (reaction and typed is None)]
    unasked = [who for who in own if not (who.cannot_react if reaction else who.unable)] or own
    having = ([who for who in some if typed is not None and _fitting(who, typed)] for some in (due, unasked))
    able = next(filter(None, having), unasked if reaction and not due else due)
    if not able:
        way_out = "See `turnlog show`, or say who reacts with --by."
        raise not_now("WHO_ACTS", "It is no turn of yours.", way_out)
    if len(able) > 1:
        cause = f"{names.listed(who.sheet.name for who in able)} could act."
        raise invalid("WHO_ACTS", cause, "Say who with --by.")
    return able[0]


def _fitting(who: CombatantView, typed: str) -> list[Action]:
    return names.matches(typed, who.sheet.actions, lambda action: [action.name])


def _all_saved(actors: Sequence[CombatantView]) -> dict[str, Action]:
    saved = {action.name: action for who in actors for action in who.sheet.actions}
    if not saved:
        way_out = "Make one up with --bonus and --damage, or save one with `turnlog action`."
        raise not_found("UNKNOWN_NAME", f"{quoted(actors[0].sheet.name)} has no saved action.", way_out)
    return saved


def _saved(actors: Sequence[CombatantView], typed: str) -> Action:
    return names.pick(typed, _all_saved(actors).values(), "action", lambda action: [action.name])


def _meant(fight: CurrentEncounter, actors: Sequence[CombatantView], typed: str, reaction: bool) -> str:
    """What the prompts offer comes first: between turns, a dragon's "tail" is its legendary Tail Attack."""
    ids = {who.id for who in actors}
    prompts = [
        p for p in fight.view.prompts if p.kind != PROMPT_KIND_DECLARE and ids.intersection(p.combatant_ids)
    ]
    offered = list(dict.fromkeys(name for prompt in prompts for name in prompt.actions if not reaction))
    if typed:
        out_of_turn = offered if all(prompt.kind != PROMPT_KIND_TURN for prompt in prompts) else []
        found = names.matches(typed, out_of_turn, lambda name: [name])
        return found[0] if len(found) == 1 else _saved(actors, typed).name
    if any(prompt.declared_action for prompt in prompts):
        return ""
    choices = offered or list(_all_saved(actors))
    if len(choices) > 1:
        raise invalid(
            "MISSING_FIELD", "No action is named.", f"Give --with, one of: {names.listed(choices)}."
        )
    return choices[0]


def _changed(actors: Sequence[CombatantView], typed: str, options: ActionOptions) -> Action:
    """Options change a saved action for this once, or else make one up."""
    action = Action(name=typed or "Attack")
    if saved := _fitting(actors[0], typed):
        action.CopyFrom(_saved(actors, typed) if len(saved) > 1 else saved[0])
    options.write(action)
    return action


def _hint_at_offers(
    fight: CurrentEncounter, actors: Sequence[CombatantView], targets: Sequence[CombatantView]
) -> None:
    """Range and sight are the table's call, so what depends on them is only offered."""
    conditions = {condition.id: condition for condition in fight.ruleset.conditions}
    offers: dict[str, None] = {}
    for combatants, attacking in ((actors, True), (targets, False)):
        for who, effect in [(one, borne) for one in combatants for borne in one.effects]:
            if condition := conditions.get(effect.condition):
                fields = condition.offers_as_actor if attacking else condition.offers_as_target
                if flags := " or ".join(f"--if {field}" for field in fields):
                    offers[f"{who.sheet.name} is {condition.name.lower()}: {flags} may apply."] = None
    for offer in offers:
        say(offer, "dim")


@app.command()
@whole_names
def attack(
    connection: Connection,
    options: ActionOptions,
    targets: Anyone = None,
    action: Annotated[
        str, typer.Option("--with", "-w", help="A saved action. By default, the declared one.")
    ] = "",
    by: Annotated[str, typer.Option(help="A combatant or a group. By default, whose turn it is.")] = "",
    faces: Annotated[str, typer.Option(help="Physical dice: the d20s, then the damage's.")] = "",
    ask: Annotated[bool, typer.Option("--ask", help="Ask for the dice that have no faces yet.")] = False,
    circumstances: Annotated[
        list[str] | None,
        typer.Option("--if", help="Such as advantage or modifier=2, from `turnlog rulesets ID`."),
    ] = None,
    outcome: Annotated[
        str, typer.Option("--outcome", "-o", help="If the table has settled it already.")
    ] = "",
    roll_saves: Annotated[
        bool, typer.Option("--roll-saves", help="Roll the player characters' saves too.")
    ] = False,
    reaction: Annotated[bool, typer.Option("--reaction", help="Out of turn.")] = False,
    done: Done = False,
) -> None:
    """Use an action: an attack, a spell or healing. It rolls, judges and applies the result."""
    fight = CurrentEncounter(connection)
    actors = fight.several([by], standing=True) if by else [who_acts(fight, reaction, action)]
    aimed_at = fight.several(targets or (), standing=True, repeats=True)
    turn, as_saved = fight.view.turn, options == ActionOptions()
    chosen = _meant(fight, actors, action, reaction) if as_saved else _changed(actors, action, options)
    # Of a group, those who cannot act are left out, where a named one would be refused.
    group = actors[0].sheet.group if fight.game_master and fight.is_group(by) else ""
    use = commands.use_action(
        turn,
        chosen,
        [who.id for who in aimed_at],
        actor_ids=[] if group else [who.id for who in actors],
        group=group,
        faces=faces_in(faces),
        ask_for_faces=ask,
        roll_saves=roll_saves,
        circumstances=forms.fill(fight.ruleset.circumstances, circumstances, "circumstances")
        if circumstances
        else None,
        outcome=outcome_named(outcome) if outcome else OUTCOME_UNSPECIFIED,
        reaction=reaction,
    )
    events = fight.send(use, quiet=True)
    if not circumstances and any(event.action_recorded.attack for event in events):
        _hint_at_offers(fight, actors, aimed_at)
    fight.finish_turn(turn, [who.id for who in actors] if done else [])


@app.command()
@whole_names
def overrule(
    connection: Connection,
    outcome: Annotated[str, typer.Argument(help=", ".join(OUTCOMES) + ".")],
    target: Annotated[list[str] | None, typer.Argument(help="Whose latest it is.")] = None,
    event: Annotated[int | None, number("--event", "Its number in `turnlog log`.", lowest=1)] = None,
    reason: Annotated[str, typer.Option(help="Such as Shield, or half cover.")] = "",
) -> None:
    """Change the outcome of the latest attack or save. The faces stand."""
    fight, words = CurrentEncounter(connection), list(target or ())
    if words and outcome.casefold() in ("crit", "critical") and f"critical_{words[0].casefold()}" in OUTCOMES:
        outcome = f"critical {words.pop(0)}"
    target_id = fight.id_of(" ".join(words))
    fight.send(
        commands.overrule(outcome_named(outcome), target_id=target_id, sequence=event or 0, reason=reason)
    )


@app.command("action")
def save_action(
    connection: Connection,
    options: SavedActionOptions,
    who: Whose,
    name: Annotated[list[str], typer.Argument(help="Such as Long sword.")],
    remove: Annotated[bool, typer.Option("--remove", help="Take it off the sheet.")] = False,
) -> None:
    """Save an action on sheets, or change it. `turnlog sheet` shows them."""
    fight, edits = CurrentEncounter(connection), []
    owners, typed = fight.owners_and_name(who, name)
    for one in owners:
        if remove:
            one.sheet.actions.remove(_saved([one], typed))
            edits.append(commands.edit_combatant(one.id, one.sheet, fields="actions"))
            continue
        action = next(
            (a for a in one.sheet.actions if a.name.casefold() == typed.casefold()), Action(name=typed)
        )
        options.write(action)
        edits.append(commands.edit_combatant(one.id, Sheet(actions=[action])))
    fight.send(*edits, quiet=True)
    if not remove:
        saved = _saved([one for one in fight.view.combatants if one.id == owners[0].id], typed)
        say(f"{saved.name}: {in_words(saved) or 'it has no figures'}.")
    fight.print_awaited()


@app.command()
def counter(
    connection: Connection,
    who: Whose,
    name: Annotated[list[str], typer.Argument(help="Such as Arrows.")],
    spend: Annotated[
        int | None, number("--spend", "Use some up. Below 0 gives some back.", lowest=None)
    ] = None,
    left: Annotated[int | None, number("--left", "How many are left.")] = None,
    fill: Annotated[bool, typer.Option("--fill", help="Make it full.")] = False,
    most: Annotated[int | None, number("--max", "Put it on the sheet, with this many.", lowest=1)] = None,
    refresh: Annotated[
        Literal["long-rest", "short-rest", "turn", "never"] | None,
        typer.Option(help="When it is full again."),
    ] = None,
    turns_save: Annotated[
        bool, typer.Option("--turns-save", help="One makes a failed save a success.")
    ] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Take it off the sheet.")] = False,
) -> None:
    """Spend, fill or add a counter, such as spell slots. With no option, it spends one."""
    if (spend is not None) + (left is not None) + fill + remove > 1:
        raise invalid("BAD_COUNTER", "Give only one of --spend, --left, --fill and --remove.")
    fight, sent, defines = CurrentEncounter(connection), [], bool(most or refresh or turns_save)
    owners, typed = fight.owners_and_name(who, name)
    for one in owners:
        known = typed if most else names.pick(typed, one.counters, "counter", lambda c: [c.name]).name
        listed = next((c for c in one.sheet.counters if c.name.casefold() == known.casefold()), None)
        if (remove or defines) and not (listed or most):
            raise invalid(
                "BAD_COUNTER", f"{quoted(known)} belongs to an action.", "Change it with `turnlog action`."
            )
        if remove and listed:
            one.sheet.counters.remove(listed)
            sent.append(commands.edit_combatant(one.id, one.sheet, fields="counters"))
        elif defines:
            changed = listed or Counter(name=known)
            changed.max, changed.turns_save = most or changed.max, turns_save or changed.turns_save
            if refresh:
                changed.refresh = action_pb2.Refresh.Value(f"REFRESH_{_REFRESHES[refresh]}")
            sent.append(commands.edit_combatant(one.id, Sheet(counters=[changed])))
        if spend is not None or left is not None or fill:
            sent.append(commands.set_counter(one.id, known, left=left, spend=spend))
        elif not (remove or defines):
            sent.append(commands.set_counter(one.id, known, spend=1))
    fight.send(*sent)
