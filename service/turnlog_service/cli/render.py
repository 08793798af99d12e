"""Draws views and events."""

from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import islice

from google.protobuf.json_format import MessageToJson
from google.protobuf.message import Message
from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from turnlog.v1 import combatant_pb2 as pb
from turnlog.v1 import turn_pb2, view_pb2
from turnlog.v1.log_pb2 import LoggedEvent
from turnlog.v1.view_pb2 import CombatantView, View
from turnlog_service.cli import names
from turnlog_service.cli.terminal import draw, plain, say

_HEALTH_STYLES = {pb.HEALTH_UNHURT: "green", pb.HEALTH_BLOODIED: "yellow", pb.HEALTH_DOWN: "red"}
_VISIBILITIES = {pb.VISIBILITY_HIDDEN: "hidden", pb.VISIBILITY_ON_FIRST_TURN: "hidden until first turn"}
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
_LEADS = {turn_pb2.PROMPT_KIND_DECLARE: "Declare for", turn_pb2.PROMPT_KIND_TURN: "The turn of"}
# A place's mark and style.
_PLACES = {
    turn_pb2.PLACE_STATUS_ACTIVE: (">", "bold"),
    turn_pb2.PLACE_STATUS_DONE: ("✓", "dim"),
    turn_pb2.PLACE_STATUS_LOST: ("lost", "dim"),
    turn_pb2.PLACE_STATUS_SKIPPED: ("-", "dim"),
}
# The rest can be read from the marks.
_TURN_STATUSES = {
    view_pb2.TURN_STATUS_JOINS_NEXT_ROUND: "joins next round",
    view_pb2.TURN_STATUS_NO_ACTION: "no action",
    view_pb2.TURN_STATUS_TO_ROLL: "to roll",
}
_SHOWN_PROMPTS = 8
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


def word(enum_name: str) -> str:
    """`ROLE_GAME_MASTER` as "game master"."""
    return enum_name.partition("_")[2].replace("_", " ").lower()


def health(vitals: pb.Vitals) -> Text:
    text = word(pb.Health.Name(vitals.health))
    if vitals.HasField("hp"):
        text = f"{vitals.hp}/{vitals.max_hp}" if vitals.HasField("max_hp") else str(vitals.hp)
    return Text(
        text + (f"+{vitals.temp_hp}" if vitals.temp_hp else ""), _HEALTH_STYLES.get(vitals.health, "")
    )


def status(who: CombatantView) -> str:
    down = who.vitals.health == pb.HEALTH_DOWN and who.vitals.HasField("hp")
    marks = [
        "dead" if who.vitals.dead else "defeated" if who.vitals.defeated else "down" * down,
        "stable" * who.vitals.stable,
        *(f"{mark.name} {mark.value}" for mark in who.vitals.marks if not who.vitals.dead),
        _VISIBILITIES.get(who.sheet.visibility, ""),
        _TURN_STATUSES.get(who.status, ""),
        "delaying" * who.delaying,
        "reacted" * who.reacted,
        f"{who.casting.name} due in round {who.casting.due_round}" * who.HasField("casting"),
    ]
    for effect in who.effects:
        remarks = [f"to round {effect.expiry.round}"] * effect.HasField("expiry")
        remarks += ["concentration"] * effect.concentration + ["secret"] * effect.secret
        name = f"{effect.name} {effect.value}" if effect.value else effect.name
        marks.append(f"{name} ({', '.join(remarks)})" if remarks else name)
    return ", ".join(filter(None, marks))


def _why(who: CombatantView, place: turn_pb2.Place) -> str:
    return "; ".join(filter(None, (place.reason or who.declared, place.note)))


def order(view: View, *, everyone: bool = True, most: int | None = None) -> Table:
    """The round's slots, and with `everyone` also those who have none.

    With `most`, only so many rows, from about the active turn on.
    """
    combatants = {who.id: who for who in view.combatants}
    rows: list[list[str | Text]] = []

    def row(mark: str, label: str, who: CombatantView, why: str, style: str) -> None:
        name = Text(plain(who.sheet.name), "strike dim" if who.vitals.defeated else style)
        side = "" if view.slots else who.sheet.side
        rows.append([mark, Text(plain(label), style), name, side, health(who.vitals), status(who), why])

    for slot in view.slots:
        for index, place in enumerate(p for p in slot.places if p.combatant_id in combatants):
            who, (mark, style) = combatants[place.combatant_id], _PLACES.get(place.status, ("", ""))
            row(mark, "" if index else slot.label, who, _why(who, place), style)
    placed = {place.combatant_id for slot in view.slots for place in slot.places}
    for who in view.combatants:
        if everyone and who.id not in placed:
            row("", "-" if view.slots else "", who, who.declared, "")
    if most and len(rows) > most:
        active_row = next((index for index, cells in enumerate(rows) if cells[0] == ">"), 0)
        first = min(max(0, active_row - 1), len(rows) - most + 1)
        rows = [*rows[first : first + most - 1], ["", "", f"and {len(rows) - most + 1} more", "", "", "", ""]]
    return table(["", "Slot", "Who", "Side", "HP", "Status", "Why" if view.slots else "Declared"], rows)


def _offers(prompt: turn_pb2.Prompt) -> list[str]:
    """Saved actions say more than the kinds of action do."""
    options = [option.label for option in prompt.options]
    if prompt.kind != turn_pb2.PROMPT_KIND_TURN:
        return [*prompt.actions, *options]
    if prompt.cannot_act:
        return ["cannot act"]
    return [f"declared: {prompt.declared_action}"] if prompt.declared_action else prompt.actions[:] or options


def _asked(prompts: Sequence[turn_pb2.Prompt], view: View) -> Iterator[str]:
    """Prompts of one kind. Those that differ only in whom they ask share a line."""
    lead = _LEADS.get(prompts[0].kind)
    alike: dict[tuple[str, str], set[str]] = {}
    for prompt in prompts:
        offered = prompt.dice_text or names.listed(_offers(prompt))
        alike.setdefault((lead or prompt.text, offered), set()).update(prompt.combatant_ids)
    for (text, offered), ids in islice(alike.items(), _SHOWN_PROMPTS):
        if lead:
            text += " " + names.listed(who.sheet.name for who in view.combatants if who.id in ids)
        yield f"{text} ({offered})" if offered else text
    if len(alike) > _SHOWN_PROMPTS:
        yield f"and {len(alike) - _SHOWN_PROMPTS} more"


def awaited(view: View, *, hints: bool = True, known: Container[int] = ()) -> Iterator[Text]:
    """What the encounter waits for and offers, with the commands that answer kinds not yet `known`."""
    for notice in view.notices:
        yield Text(plain(notice.text), "magenta")
    alike: dict[tuple[bool, turn_pb2.PromptKind.ValueType], list[turn_pb2.Prompt]] = {}
    for prompt in view.prompts:
        alike.setdefault((prompt.optional, prompt.kind), []).append(prompt)
    for (optional, kind), prompts in sorted(alike.items(), key=lambda item: item[0][0]):
        # Early answers are for players who are waiting. A game master has setting up to do.
        if optional and view.phase == view_pb2.PHASE_SETUP and not any(who.yours for who in view.combatants):
            continue
        for index, line in enumerate(_asked(prompts, view)):
            heading = "" if index else "Also:" if optional else "Next:"
            yield Text.assemble((f"{heading:6}", "cyan"), plain(line))
        if hints and kind not in known and any(prompt.yours for prompt in prompts):
            repeat = ", or turnlog declare --repeat" * any(prompt.can_repeat for prompt in prompts)
            answer = _ANSWERS.get(kind, "")
            if kind in _WITH_ACTIONS and any(prompt.actions for prompt in prompts):
                answer = _WITH_ACTIONS[kind]
            if all(prompt.cannot_act for prompt in prompts):
                answer = "turnlog next"
            yield Text(f"      {answer}{repeat}", "dim")
    if view.next_combatant_ids and view.active_combatant_ids:
        following = names.listed(
            who.sheet.name for who in view.combatants if who.id in view.next_combatant_ids
        )
        yield Text.assemble(("Then: ", "cyan"), plain(following + ", in the next round" * view.next_round))


def stage(phase: view_pb2.Phase.ValueType, round_number: int) -> str:
    if phase == view_pb2.PHASE_SETUP:
        return "not started"
    return f"ended in round {round_number}" if phase == view_pb2.PHASE_ENDED else f"round {round_number}"


def _title(view: View) -> Text:
    facts = f" · {view.system_id} · {stage(view.phase, view.round)} · revision {view.revision}"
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
        text = logged.text.replace("\n", "\n" + " " * len(lead) + "  | ")
        text += f" [event {logged.event.sequence}]" * (numbered and logged.event.HasField("judged"))
        style = _EVENT_STYLES.get(logged.event.WhichOneof("kind") or "", "")
        say(lead + "(undone) " * logged.undone + text, "dim" if logged.undone else style)


def print_json(message: Message) -> None:
    """One line, in ASCII, so that no control character reaches a terminal."""
    print(MessageToJson(message, preserving_proto_field_name=True, indent=None), flush=True)
