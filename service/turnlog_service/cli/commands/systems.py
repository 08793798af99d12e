"""`turnlog systems` and `turnlog rulesets`."""

from collections.abc import Iterable
from typing import Annotated

import typer

from turnlog.v1.encounter_pb2 import ListSystemsResponse
from turnlog.v1.system_pb2 import Form, RulesetDescription, SystemDescription
from turnlog_service.cli.arguments import forms
from turnlog_service.cli.arguments.options import AsJson
from turnlog_service.cli.output import render
from turnlog_service.cli.output.terminal import draw, say
from turnlog_service.cli.session.command_group import CommandGroup
from turnlog_service.cli.session.connection import Connection
from turnlog_service.cli.session.current_encounter import pick_ruleset, pick_system

app = CommandGroup()


def installed() -> list[SystemDescription]:
    from turnlog_service.systems import registry

    return [registry.describe(system) for system in registry.installed().values()]


def print_form(heading: str, form: Form) -> None:
    if form.fields:
        say(f"\n{heading}", "bold")
    for field in form.fields:
        say(f"  {field.name}={forms.values(field)}", "cyan")
        say(f"      {field.help or field.label}")


def _print_list(described: Iterable[SystemDescription | RulesetDescription], heading: str) -> None:
    listing = render.table(["Id", "Name", heading], [(one.id, one.name, one.summary) for one in described])
    listing.columns[0].no_wrap = True
    draw(listing)


@app.command()
def systems(
    connection: Connection,
    system: Annotated[str, typer.Argument(help="Describe this one in full.")] = "",
    as_json: AsJson = False,
) -> None:
    """List the initiative systems: those installed here, or those of the server given or joined."""
    described = connection.client.list_systems() if connection.elsewhere else installed()
    if system:
        described = [pick_system(described, system)]
    if as_json:
        render.print_json(ListSystemsResponse(systems=described))
    elif system:
        (one,) = described
        say(f"{one.name} ({one.id})", "bold")
        say(one.summary)
        say(f"Its ruleset is {one.ruleset_id}, unless you give another with --ruleset.")
        print_form("Options: turnlog new --option FIELD=VALUE", one.options)
        print_form("Traits: turnlog add NAME --trait FIELD=VALUE", one.traits)
        print_form("Declaration: turnlog declare WHO FIELD=VALUE…", one.declaration)
        say("\nActions: turnlog act KIND", "bold")
        say("  " + "|".join(kind.id for kind in one.action_kinds), "cyan")
    else:
        _print_list(described, "How a round goes")


def installed_rulesets() -> list[RulesetDescription]:
    from turnlog_service.rulesets import registry

    return [registry.describe(ruleset) for ruleset in registry.installed().values()]


@app.command()
def rulesets(
    connection: Connection,
    ruleset: Annotated[str, typer.Argument(help="Describe this one in full.")] = "",
    as_json: AsJson = False,
) -> None:
    """List the rulesets, which say what actions do. Any goes with any system."""
    described = connection.client.list_rulesets() if connection.elsewhere else installed_rulesets()
    if ruleset:
        described = [pick_ruleset(described, ruleset)]
    if as_json:
        render.print_json(ListSystemsResponse(rulesets=described))
    elif ruleset:
        (one,) = described
        say(f"{one.name} ({one.id})", "bold")
        say(one.summary)
        print_form("Options: turnlog new --option FIELD=VALUE", one.options)
        print_form("Statistics: turnlog add NAME --stat FIELD=VALUE", one.stats)
        print_form("Circumstances: turnlog attack TARGET --if FIELD=VALUE", one.circumstances)
        if one.saves:
            say("\nSaves: turnlog action WHO NAME --save SAVE", "bold")
            say("  " + "|".join(save.id for save in one.saves), "cyan")
        if one.conditions:
            say("\nConditions: turnlog effect CONDITION WHO", "bold")
            render.print_table(["", ""], [(c.name + " N" * c.valued, c.summary) for c in one.conditions])
    else:
        _print_list(described, "What it judges")
