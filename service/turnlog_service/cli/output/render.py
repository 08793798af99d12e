"""Draws views and events."""

from collections.abc import Container, Iterable, Iterator, Sequence
from datetime import datetime

from google.protobuf.json_format import MessageToJson
from google.protobuf.message import Message
from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from turnlog import text
from turnlog.v1 import combatant_pb2 as pb
from turnlog.v1 import turn_pb2, view_pb2
from turnlog.v1.log_pb2 import LoggedEvent
from turnlog.v1.view_pb2 import View
from turnlog_service.cli.output.terminal import draw, plain, say

_HEALTH_STYLES = {pb.HEALTH_UNHURT: "green", pb.HEALTH_BLOODIED: "yellow", pb.HEALTH_DOWN: "red"}
_EVENT_STYLES = {
    "round_opened": "bold cyan",
    "turn_began": "bold",
    "fight_ended": "bold cyan",
    "damaged": "red",
    "healed": "green",
    "spell_lost": "magenta",
    "ruled": "magenta",
    "overruled": "magenta",
    "counter_set": "dim",
    "rolled": "dim",
    "turn_ended": "dim",
}
_ANSWERS = {
    turn_pb2.PROMPT_KIND_START: "turnlog add NAME, then turnlog start",
    turn_pb2.PROMPT_KIND_DECLARE: "turnlog declare WHO WHAT… (alone, it lists the choices)",
    turn_pb2.PROMPT_KIND_ROLL: "turnlog roll-due, or turnlog roll-due WHO --faces N",
    turn_pb2.PROMPT_KIND_CHOOSE: "turnlog choose OPTION",
    turn_pb2.PROMPT_KIND_TURN: "turnlog act KIND TARGET --damage DICE, then turnlog next",
    turn_pb2.PROMPT_KIND_MOVE_ON: "turnlog move-on",
}
_WITH_ACTIONS = {
    turn_pb2.PROMPT_KIND_DECLARE: "turnlog declare WHO ACTION",
    turn_pb2.PROMPT_KIND_CHOOSE: "turnlog attack TARGET --with ACTION, or turnlog choose OPTION",
    turn_pb2.PROMPT_KIND_TURN: "turnlog attack TARGET --with ACTION, then turnlog next",
}
_LINES_FOR_EVENTS = 6


def table(headings: Sequence[str], rows: Iterable[Sequence[str | Text]]) -> Table:
    """Leaves out the columns that are empty, and wraps a long cell instead of cutting it."""
    cells = [[Text(plain(cell)) if isinstance(cell, str) else cell for cell in row] for row in rows]
    used = [index for index in range(len(headings)) if any(row[index] for row in cells)]
    columns = (Column(headings[index], overflow="fold") for index in used)
    made = Table(*columns, box=None, pad_edge=False, show_header=any(headings), header_style="dim")
    for row in cells:
        made.add_row(*(row[index] for index in used))
    return made


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str | Text]], otherwise: str = "") -> None:
    """Says `otherwise` if there are no rows."""
    if rows := list(rows):
        draw(table(headings, rows))
    else:
        say(otherwise)


def date(time_ms: int) -> str:
    """In local time. Empty for 0, which stands for a time that is not known."""
    return f"{datetime.fromtimestamp(time_ms / 1000):%Y-%m-%d %H:%M}" if time_ms else ""


def health(vitals: pb.Vitals) -> Text:
    return Text(text.health(vitals), _HEALTH_STYLES.get(vitals.health, ""))


def order(view: View, *, everyone: bool = True, most: int | None = None) -> Table:
    """As `turnlog.text.rows` gives it."""
    shown, left_out = text.rows(view, everyone=everyone, most=most)
    rows: list[list[str | Text]] = []
    for mark, label, who, why in shown:
        style = "bold" if mark == text.ACTING else "dim" if mark else ""
        name = Text(plain(who.sheet.name), "strike dim" if who.vitals.defeated else style)
        side = "" if view.slots or view.phase == view_pb2.PHASE_PARTY else who.sheet.side
        rows.append([mark, Text(plain(label), style), name, side, health(who.vitals), text.status(who), why])
    if left_out:
        rows.append(["", "", f"and {left_out} more", "", "", "", ""])
    return table(["", "Slot", "Who", "Side", "HP", "Status", "Why" if view.slots else "Declared"], rows)


def awaited(view: View, *, hints: bool = True, known: Container[int] = ()) -> Iterator[Text]:
    """What the encounter waits for and offers, with the commands that answer kinds not yet `known`."""
    for notice in view.notices:
        yield Text(plain(notice.text), "magenta")
    for prompts, lines in text.awaited(view):
        kind = prompts[0].kind
        for index, line in enumerate(lines):
            heading = "" if index else "Also:" if prompts[0].optional else "Next:"
            yield Text.assemble((f"{heading:6}", "cyan"), plain(line))
        if hints and kind not in known and any(prompt.yours for prompt in prompts):
            repeat = ", or turnlog declare --repeat" * any(prompt.can_repeat for prompt in prompts)
            answer = _ANSWERS.get(kind, "")
            if kind in _WITH_ACTIONS and any(prompt.actions for prompt in prompts):
                answer = _WITH_ACTIONS[kind]
            if all(prompt.cannot_act for prompt in prompts):
                answer = "turnlog next"
            yield Text(f"      {answer}{repeat}", "dim")
    if following := text.following(view):
        yield Text.assemble(("Then: ", "cyan"), plain(following))


def _title(view: View) -> Text:
    facts = f" · {view.system_id} · {text.stage(view.phase, view.round)} · revision {view.revision}"
    return Text.assemble((plain(view.name), "bold"), plain(facts))


def screenful(view: View, height: int) -> RenderableType:
    """For a live display, which cuts off what does not fit: the most urgent comes first."""
    lines = [Text(), _title(view), *awaited(view, hints=False)]
    return Group(*lines, order(view, most=max(3, height - len(lines) - _LINES_FOR_EVENTS)))


def print_view(view: View, *, hints: bool = False) -> None:
    draw(Group(_title(view), *([order(view)] if view.combatants else ()), *awaited(view, hints=hints)))


def print_event(logged: LoggedEvent, lead: str = "", numbered: bool = False) -> None:
    """A note's further lines are indented, so that none can pass for an event.

    With `numbered`, an outcome has the number by which it can be overruled.
    """
    if logged.text:
        told = logged.text.replace("\n", "\n" + " " * len(lead) + "  | ")
        if numbered and logged.event.HasField("judged") and not logged.event.judged.attempt.check:
            told += f" [event {logged.event.sequence}]"
        style = _EVENT_STYLES.get(logged.event.WhichOneof("kind") or "", "")
        void = "(undone) " if logged.undone else "(overruled) " if logged.overruled else ""
        say(lead + void + told, "dim" if void else style)


def print_json(*messages: Message) -> None:
    """One line for each, in ASCII, so that no control character reaches a terminal."""
    for message in messages:
        print(MessageToJson(message, preserving_proto_field_name=True, indent=None), flush=True)
