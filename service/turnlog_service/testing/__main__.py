"""`python -m turnlog_service.testing ID` runs the conformance suite on an installed system."""

import sys
from typing import Annotated

import typer

from turnlog_service.refusal import Refusal
from turnlog_service.testing.conformance import check


def main(
    system_id: Annotated[str, typer.Argument(help="An installed system.")],
    fights: Annotated[int, typer.Option(min=1, help="How many random fights to play.")] = 30,
    steps: Annotated[int, typer.Option(min=1, help="Requests in each fight.")] = 120,
    first_seed: Annotated[int, typer.Option(min=0, help="The first fight's seed.")] = 0,
    ruleset: Annotated[str, typer.Option(help="An installed ruleset. The system's own if left out.")] = "",
) -> None:
    """Checks an initiative system and a ruleset on seeded random fights."""
    try:
        check(system_id, fights, steps, first_seed, ruleset)
    except Refusal as refusal:
        sys.exit(str(refusal))
    print(f"{system_id} conforms: {fights} fights of {steps} requests.")


if __name__ == "__main__":
    # A fault keeps its traceback, which shows the author where their system raised.
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(main)
    app()
