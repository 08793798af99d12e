"""`turnlog simulate`."""

import json
import shlex
from collections.abc import Callable, Iterable, Sequence
from contextlib import aclosing
from pathlib import Path
from typing import Annotated, Any

import typer
from google.protobuf.json_format import MessageToDict

from turnlog import commands, names
from turnlog.v1 import odds_pb2 as pb
from turnlog.v1.system_pb2 import RulesetDescription, SystemDescription
from turnlog_service.cli.arguments import forms
from turnlog_service.cli.arguments.options import AsJson, Options, Ruleset, number
from turnlog_service.cli.commands import systems
from turnlog_service.cli.commands.combatants.roster import RosterOptions, roster_entries
from turnlog_service.cli.output import files, render
from turnlog_service.cli.output.terminal import say
from turnlog_service.cli.session.command_group import CommandGroup
from turnlog_service.cli.session.connection import Connection
from turnlog_service.cli.session.current_encounter import pick_ruleset, pick_system
from turnlog_service.odds.measures import LEFT_OUT, OF_THE_FIGHT, OF_THE_SYSTEM, telling, worded
from turnlog_service.refusal import invalid

app = CommandGroup()

_MEASURES = (*OF_THE_FIGHT, *OF_THE_SYSTEM)


def _system_and_options(offered: Sequence[SystemDescription], typed: str) -> tuple[SystemDescription, str]:
    """As in "savage worlds" or "adnd2e mode=group". The name is the most words that are a system's."""
    words = typed.split(" ")
    count = 1
    while count < len(words) and "=" not in words[count]:
        longer = " ".join(words[: count + 1])
        if not names.matches(longer, offered, lambda system: [system.id, system.name]):
            break
        count += 1
    return pick_system(offered, " ".join(words[:count])), " ".join(words[count:])


def _request(
    offered: Sequence[SystemDescription],
    rulesets: Sequence[RulesetDescription],
    typed: Sequence[str],
    ruleset: str,
    option: Sequence[str],
) -> pb.SimulateRequest:
    """An option after a system's name is that one's alone."""
    chosen = [_system_and_options(offered, text.strip()) for text in typed]
    rules = pick_ruleset(rulesets, ruleset or chosen[0][0].ruleset_id)
    request = pb.SimulateRequest(ruleset_id=rules.id)
    for system, own in chosen:
        options, of_ruleset = forms.fill_options(system.options, rules.options, option)
        options |= forms.fill(system.options, forms.split(system.options, own), "options")
        request.variants.add(system_id=system.id).options.update(options)
        request.ruleset_options.update(of_ruleset)
    return request


def _here(
    request: pb.SimulateRequest, export: Path | None, advance: Callable[..., None]
) -> pb.SimulateResponse:
    import asyncio

    from turnlog_service.odds import archiving, scenario, simulation, workers
    from turnlog_service.runtime.unstored import archive_of

    simulation.check_size(len(request.variants), request.fights)
    seating = [commands.add_combatants(*request.entries)]
    scenarios = scenario.compared(
        request.variants, request.ruleset_id, request.ruleset_options, lambda _: seating
    )
    simulator = simulation.Simulator(scenarios, request.fights, request.seed)
    if export:
        with files.written(export, private=False) as file:
            file.write(archive_of(archiving.revisions(scenarios[0], seating, request.seed), archiving.SENDER))

    async def follow() -> None:
        with workers.pool() as pool:
            async with aclosing(workers.progress_of(simulator, pool)) as steps:
                async for progress in steps:
                    advance(progress.done, progress.total)

    asyncio.run(follow())
    return simulator.results()


def _last_of(responses: Iterable[pb.SimulateResponse], advance: Callable[..., None]) -> pb.SimulateResponse:
    for response in responses:
        advance(response.done, response.total)
    return response


def _as_json(response: pb.SimulateResponse, result: pb.Simulation, seed: int) -> dict[str, Any]:
    estimates = {measure.field: measure.of(result) for measure in _MEASURES}
    return {
        "system": result.variant.system_id,
        "options": MessageToDict(result.variant.options),
        "fights": result.fights,
        "seed": seed,
        **{name: estimate and estimate.value for name, estimate in estimates.items()},
        "intervals": {
            name: estimate and [estimate.low, estimate.high] for name, estimate in estimates.items()
        },
        "characters": [{"name": f.name, "drops": f.drops.value, "dies": f.dies.value} for f in result.fates],
        "difficulty": response.difficulty.rating or None,
        "remarks": list(response.remarks),
    }


def _print(response: pb.SimulateResponse, seed: int) -> None:
    results = response.results
    say(
        f"{results[0].fights:,} fights{' each' * (len(results) > 1)}, from the seed {seed}. "
        "In brackets are 95% intervals.",
        "bold",
    )
    rows = [
        [m.title, *(worded(m.of(result), m.is_share) for result in results)]
        for m in telling(_MEASURES, results)
    ]
    for fates in zip(*(result.fates for result in results), strict=True):
        rows.append([f"{fates[0].name} drops", *(worded(fate.drops, is_share=True) for fate in fates)])
    render.print_table(["", *(result.title for result in results)], rows)
    if response.HasField("difficulty"):
        rating = response.difficulty.rating
        say(f"By the book it is {rating}: " * bool(rating) + response.difficulty.working)
    for remark in response.remarks:
        say(remark, "yellow")
    say(LEFT_OUT, "dim")


@app.command()
def simulate(
    connection: Connection,
    reading: RosterOptions,
    roster: Annotated[
        Path | None, typer.Option(help="Play these here, instead of the current encounter.")
    ] = None,
    system: Annotated[
        list[str] | None,
        typer.Option(
            "--system", "-s", help='Give several to compare them. Options may follow: "adnd2e mode=group".'
        ),
    ] = None,
    ruleset: Ruleset = "",
    option: Options = None,
    fights: Annotated[int, number("--fights", "For each system.", lowest=1)] = 1000,
    seed: Annotated[int, number("--seed", "The same seed gives the same results.")] = 0,
    html: Annotated[Path | None, typer.Option(help="Also write the results as a page with charts.")] = None,
    export: Annotated[
        Path | None, typer.Option(help="With --roster: also write one fight's archive.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Play a fight many times, to see how hard it is, or to compare systems. It changes nothing."""
    if as_json + [html, export].count(files.STANDARD) > 1:
        cause = "Only one of --json, --html and --export can go to standard output."
        raise invalid("BAD_FIELD", cause, "Give a file's name in place of the -.")
    entries = roster_entries(roster, reading, quiet=True)
    if export and not roster:
        raise invalid("NO_ROSTER", "--export is for a file.", "Give one with --roster.")
    with files.progress("Fighting", None) as advance:
        if roster:
            request = _request(
                systems.installed(), systems.installed_rulesets(), system or [""], ruleset, option or ()
            )
            request.MergeFrom(pb.SimulateRequest(entries=entries, fights=fights, seed=seed))
            response = _here(request, export, advance)
        else:
            client, request = connection.client, pb.SimulateRequest()
            if system or ruleset or option:
                view = client.get_encounter(connection.where.looked_at)
                own = shlex.join([view.system_id, *forms.words_of(view.options)])
                offered, rulesets = client.list_systems(), client.list_rulesets()
                request = _request(
                    offered, rulesets, system or [own], ruleset or view.ruleset_id, option or ()
                )
            responses = client.simulate(
                connection.where.looked_at,
                variants=request.variants,
                ruleset_id=request.ruleset_id,
                ruleset_options=request.ruleset_options if request.ruleset_options.fields else None,
                fights=fights,
                seed=seed,
            )
            response = _last_of(responses, advance)
    if html:
        with files.written(html, private=not roster) as file:
            file.write(response.page.encode())
    if as_json:
        for result in response.results:
            print(json.dumps(_as_json(response, result, seed)))
    elif files.STANDARD not in (html, export):
        _print(response, seed)
    for path in {html, export} - {None, files.STANDARD}:
        say(f"Wrote {path}.", stderr=True)
