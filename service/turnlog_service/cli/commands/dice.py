"""`turnlog roll`."""

import json
import secrets
from typing import Annotated

import typer

from turnlog_service.cli.arguments.options import SIGNED, AsJson, Faces, faces_in
from turnlog_service.cli.output.terminal import plain
from turnlog_service.refusal import invalid, quoted

app = typer.Typer()


@app.command(context_settings=SIGNED)
def roll(
    expression: Annotated[list[str], typer.Argument(help="Such as 2d6+3 or 4d6kh3.")],
    faces: Faces = "",
    as_json: AsJson = False,
) -> None:
    """Roll dice, with no server and no record."""
    from turnlog_service.dice import notation

    for word in expression:
        if word.startswith("--") and word[2:3].isalpha():
            raise invalid("BAD_OPTION", f"There is no option {quoted(word)}.", "Use --faces or --json.")
    text = " ".join(expression)
    made = (
        notation.enter(text, faces_in(faces))
        if faces
        else notation.roll(text, secrets.SystemRandom().randint)
    )
    if as_json:
        dice = [{"sides": d.sides, "face": d.face, "dropped": d.dropped, "label": d.label} for d in made.dice]
        print(json.dumps({"expression": made.expression, "dice": dice, "total": made.total}))
    else:
        from turnlog_service.views.narrate import faces as shown

        print(plain(f"{made.expression}: [{shown(made)}] = {made.total}"))
