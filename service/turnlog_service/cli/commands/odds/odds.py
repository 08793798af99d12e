"""`turnlog odds`."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Annotated

import typer

from turnlog import TurnlogError, names
from turnlog.v1 import odds_pb2 as pb
from turnlog.v1.system_pb2 import Form
from turnlog_service.cli.arguments import forms
from turnlog_service.cli.arguments.options import AsJson, Options
from turnlog_service.cli.commands.systems import installed
from turnlog_service.cli.output import render
from turnlog_service.cli.output.terminal import say
from turnlog_service.cli.session.command_group import CommandGroup
from turnlog_service.cli.session.connection import Connection
from turnlog_service.cli.session.current_encounter import CurrentEncounter, pick_system
from turnlog_service.refusal import invalid

app = CommandGroup()


def percent(chance: pb.Chance) -> str:
    """Only what is certain or impossible reads so."""
    rounded = (
        min(99, max(1, round(100 * chance.value))) if 0 < chance.value < 1 else round(100 * chance.value)
    )
    return f"{'about ' * bool(chance.samples)}{rounded}%"


def _declaration(form: Form, typed: str) -> dict[str, object]:
    return forms.fill(form, forms.split(form, typed), "declaration")


def _print_duel(odds: pb.ActionOdds, as_json: bool) -> None:
    (order,) = odds.order
    outcomes = {"first": order.first, "together": order.together, "second": order.second}
    samples = order.first.samples
    fractions = {name: c.fraction or f"{round(c.value * samples)}/{samples}" for name, c in outcomes.items()}
    if as_json:
        landings = {one.label: one.chance.fraction or one.chance.value for one in odds.landings}
        words = {"declaration": odds.summary, "against": order.against}
        print(json.dumps({**words, **fractions, "samples": samples, "landings": landings}))
        return
    say(
        f"A character's {odds.summary} against a foe's {order.against}"
        if odds.summary
        else "A character against a foe",
        "bold",
    )
    render.print_table(
        ["", "", ""], ([name.capitalize(), percent(c), c.fraction] for name, c in outcomes.items())
    )
    if odds.summary:
        say(f"Likely to land: {odds.likely}.")
    if samples:
        say(f"The dice cannot be counted out, so this rests on {samples:,} samples.", "dim")


def _offline(system_typed: str, option: Sequence[str], typed: Sequence[str], as_json: bool) -> None:
    from turnlog_service import games
    from turnlog_service.odds import duels

    system = pick_system(installed(), system_typed)
    rules, options = games.rules_named(system.id), forms.fill(system.options, option, "options")
    if typed or not system.declaration.fields:
        if len(typed) not in (0, 2):
            way_out = 'Give two, each in quotes, as in: "spell segments=3" "melee".'
            raise invalid(
                "BAD_DECLARATION", f"That is {len(typed)} declaration{'s' * (len(typed) > 1)}.", way_out
            )
        own, theirs = (_declaration(system.declaration, one) for one in typed or ("", ""))
        _print_duel(duels.duel(rules, options, own, theirs), as_json)
        return
    rows: dict[str, list[str]] = {}
    for spell in duels.SPELLS:
        found = [duels.duel(rules, options, spell, weapon) for weapon in duels.WEAPONS]
        rows[spell.name] = [
            f"{percent(one.order[0].first)} + {percent(one.order[0].together)}" for one in found
        ]
        for one in found if as_json else ():
            _print_duel(one, as_json)
    if not as_json:
        if len({tuple(row) for row in rows.values()}) == 1:
            rows = {"Any": rows.popitem()[1]}
        say(f"{system.name}: a spell comes before a foe's weapon + together with it", "bold")
        headings = ["Casting time", *(weapon.name for weapon in duels.WEAPONS)]
        render.print_table(headings, ([name.rpartition(" ")[2], *row] for name, row in rows.items()))


def _lines(action: pb.ActionOdds, name_of: dict[str, str]) -> Iterator[str]:
    def whom(ids: Sequence[str]) -> str:
        return name_of[ids[0]] + f" and {len(ids) - 1} more" * (len(ids) > 1)

    for order in action.order:
        foe = names.listed(
            filter(None, [whom(order.opponent_ids) if order.opponent_ids else "", order.against])
        )
        together = f", together {percent(order.together)}" if order.together.value else ""
        yield f"before {foe or 'a foe'}: {percent(order.first)}{together}"
    for attack in action.attacks:
        target = whom(attack.opponent_ids) if attack.opponent_ids else f"AC {attack.armor_class}"
        facts = [percent(attack.success)] * attack.HasField("success")
        facts += [f"{attack.expected_damage:.1f} damage expected"] * attack.HasField("expected_damage")
        if facts:
            yield f"on {target}: {', '.join(facts)}"
    if action.average_damage and not any(attack.HasField("expected_damage") for attack in action.attacks):
        yield f"{action.average_damage:.1f} damage on average, if it lands in full"


def _in_parts(ask: Callable[[Sequence[str]], pb.GetOddsResponse], ids: Sequence[str]) -> pb.GetOddsResponse:
    """A crowd's odds can be more than one request may hold."""
    try:
        return ask(ids)
    except TurnlogError as error:
        if error.reason != "LIMIT_EXCEEDED" or len(ids) < 2:
            raise
    response = _in_parts(ask, ids[: len(ids) // 2])
    response.MergeFrom(_in_parts(ask, ids[len(ids) // 2 :]))
    return response


@app.command()
def odds(
    connection: Connection,
    words: Annotated[
        list[str] | None,
        typer.Argument(help="Whose. With --system: two declarations, each in quotes."),
    ] = None,
    system: Annotated[str, typer.Option("--system", "-s", help="Work them out here, with no fight.")] = "",
    option: Options = None,
    declaring: Annotated[str, typer.Option(help="A declaration, instead of their saved actions.")] = "",
    against: Annotated[list[str] | None, typer.Option(help="A foe's declaration.")] = None,
    armor_class: Annotated[
        list[int] | None, typer.Option("--ac", min=-1000, max=1000, help="A target's armour class.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Say who is likely to come first, and to hit. With only --system, its table of spell against weapon."""
    if system:
        if declaring or against or armor_class:
            raise invalid(
                "BAD_FIELD", "--declaring, --against and --ac are for a fight.", "Leave out --system."
            )
        _offline(system, option or (), words or (), as_json)
        return
    if option:
        raise invalid(
            "BAD_FIELD", "A fight has its own options.", "Give --system too, or leave out --option."
        )
    fight = CurrentEncounter(connection)
    ask = partial(
        fight.client.get_odds,
        fight.id,
        declaration=_declaration(fight.system.declaration, declaring) if declaring else None,
        against=[_declaration(fight.system.declaration, typed) for typed in against or ()],
        armor_classes=armor_class or (),
    )
    played = [who.id for who in fight.view.combatants if who.yours or fight.game_master]
    response = _in_parts(ask, fight.ids(words, standing=True) or played)
    if as_json:
        render.print_json(response)
        return
    name_of = {who.id: who.sheet.name for who in fight.view.combatants}
    for alike in response.combatants:
        say(names.listed(name_of.get(key, "") for key in alike.combatant_ids), "bold")
        for action in alike.actions:
            title = action.summary or action.action or "Their turn"
            say(
                f"  {title}{' (declared)' * action.declared}{': ' * bool(action.likely)}{action.likely}",
                "cyan",
            )
            for line in _lines(action, defaultdict(str, name_of)):
                say(f"    {line}")
    if not response.combatants:
        say("You play nobody who can act.")
