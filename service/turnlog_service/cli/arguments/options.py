"""Options that several commands take."""

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from turnlog import names
from turnlog.v1.command_pb2 import Outcome
from turnlog_service.refusal import invalid, quoted

OUTCOMES = {name.removeprefix("OUTCOME_").lower(): value for name, value in Outcome.items() if value}
_SHORT_OUTCOMES = dict.fromkeys(("c", "crit", "critical"), "critical_hit") | {
    "save": "success",
    "saved": "success",
    "failed": "failure",
}
# For --encounter. Unlike the plain word it cannot mean a fight, so without a campaign it is refused.
THE_PARTY = "<the party>"
# Lets an argument begin with a minus, as "-1d4" does.
SIGNED = {"ignore_unknown_options": True}

Who = Annotated[list[str], typer.Argument(help="A combatant.")]
Several = Annotated[list[str], typer.Argument(help="Combatants, groups or sides.")]
Anyone = Annotated[list[str] | None, typer.Argument(help="Combatants, groups or sides.")]
By = Annotated[str, typer.Option("--by", help="The combatant who does it.")]
Faces = Annotated[str, typer.Option(help="The faces of physical dice, such as 3,4.")]
Secret = Annotated[bool, typer.Option("--secret", help="Keep it from the players.")]
Done = Annotated[bool, typer.Option("--next", "-n", help="Also end the actor's turn.")]
Ruleset = Annotated[str, typer.Option(help="From `turnlog rulesets`. By default, the system's own.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
System = Annotated[str, typer.Option("--system", "-s", help="From `turnlog systems`.")]
Roster = Annotated[Path | None, typer.Option(help="Add the combatants in a file; - to paste stat blocks.")]
Options = Annotated[
    list[str] | None,
    typer.Option("--option", "-o", help="FIELD=VALUE, from `turnlog systems ID` or `turnlog rulesets ID`."),
]
Named = Annotated[list[str], typer.Argument(help="A name or an id.")]
ExternalIds = Annotated[
    list[str] | None, typer.Option("--external-id", help="PROGRAM=ID: its id in another program.")
]
Picks = Annotated[
    list[str] | None, typer.Option("--pick", help='Take only this from the roster, such as "Goblin x6".')
]


def number(
    flag: str, help: str, *, lowest: int | None = 0, metavar: str = "N", panel: str | None = None
) -> Any:
    """A whole number that the messages can carry. The server has the real limits."""

    def parse(given: str | int) -> int:
        text = str(given)
        if not re.fullmatch("[+-]?[0-9]{1,9}", text) or (lowest is not None and int(text) < lowest):
            wanted = "" if lowest is None else f" from {lowest} on"
            raise typer.BadParameter(
                f"{quoted(text)} does not fit. Give a whole number{wanted}, of up to 9 digits."
            )
        return int(text)

    return typer.Option(
        flag, help=help, parser=parse, metavar=metavar, show_default=False, rich_help_panel=panel
    )


def outcome_named(typed: str) -> Outcome.ValueType:
    name = _SHORT_OUTCOMES.get(typed.casefold()) or names.pick(typed, OUTCOMES, "outcome", lambda o: [o])
    return OUTCOMES[name]


def faces_in(text: str) -> list[int]:
    faces = text.replace(",", " ").split()
    if not all(re.fullmatch("[+-]?[0-9]{1,7}", face) for face in faces) or (text and not faces):
        raise invalid(
            "BAD_FACES", f"Cannot read {quoted(text)} as faces.", "Write whole numbers, such as 3,4."
        )
    return [int(face) for face in faces]


def external_ids_in(pairs: Sequence[str] | None) -> dict[str, str]:
    """`PROGRAM=` gives an empty id, which removes one."""
    for pair in pairs or ():
        if "=" not in pair:
            raise invalid("BAD_EXTERNAL_ID", f"{quoted(pair)} names no program.", "Write PROGRAM=ID.")
    return {program: key for program, _, key in (pair.partition("=") for pair in pairs or ())}


def spread(command: Callable[..., None], name: str) -> Callable[..., None]:
    """Shows Typer the options that a parameter's class is made from, in that parameter's stead."""
    own = dict(inspect.signature(command).parameters)
    bundle = own.pop(name).annotation
    shared = [p.replace(kind=p.KEYWORD_ONLY) for p in inspect.signature(bundle).parameters.values()]

    @wraps(command)
    def run(*arguments: Any, **options: Any) -> None:
        made = bundle(**{parameter.name: options.pop(parameter.name) for parameter in shared})
        command(*arguments, **options, **{name: made})

    parameters = [*own.values(), *shared]
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def spread_dataclasses(command: Callable[..., None]) -> Callable[..., None]:
    for parameter in inspect.signature(command).parameters.values():
        if is_dataclass(parameter.annotation):
            command = spread(command, parameter.name)
    return command
