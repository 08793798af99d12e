"""A view as short plain text, for a chat or a terminal. Names are as users typed them: escape what you
post."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from turnlog.names import listed
from turnlog.v1 import combatant_pb2 as pb
from turnlog.v1 import turn_pb2, view_pb2
from turnlog.v1.view_pb2 import CombatantView, View

_VISIBILITIES = {pb.VISIBILITY_HIDDEN: "hidden", pb.VISIBILITY_ON_FIRST_TURN: "hidden until first turn"}
_LEADS = {turn_pb2.PROMPT_KIND_DECLARE: "Declare for", turn_pb2.PROMPT_KIND_TURN: "The turn of"}
_SHOWN_PROMPTS = 8
ACTING = ">"
_MARKS = {
    turn_pb2.PLACE_STATUS_ACTIVE: ACTING,
    turn_pb2.PLACE_STATUS_DONE: "✓",
    turn_pb2.PLACE_STATUS_LOST: "lost",
    turn_pb2.PLACE_STATUS_SKIPPED: "-",
}
# The rest can be read from the marks.
_TURN_STATUSES = {
    view_pb2.TURN_STATUS_JOINS_NEXT_ROUND: "joins next round",
    view_pb2.TURN_STATUS_NO_ACTION: "no action",
    view_pb2.TURN_STATUS_TO_ROLL: "to roll",
}


def word(enum_name: str) -> str:
    """`ROLE_GAME_MASTER` as "game master"."""
    return enum_name.partition("_")[2].replace("_", " ").lower()


def health(vitals: pb.Vitals) -> str:
    """Such as "12/30+5", or a word where the numbers are secret."""
    text = word(pb.Health.Name(vitals.health)) if vitals.health else ""
    if vitals.HasField("hp"):
        text = f"{vitals.hp}/{vitals.max_hp}" if vitals.HasField("max_hp") else str(vitals.hp)
    return text + (f"+{vitals.temp_hp}" if vitals.temp_hp else "")


def status(who: CombatantView) -> str:
    """Such as "down, Blessed (to round 3)"."""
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


def stage(phase: view_pb2.Phase.ValueType, round_number: int) -> str:
    """Such as "not started" or "round 2"."""
    if phase == view_pb2.PHASE_PARTY:
        return "between fights"
    if phase == view_pb2.PHASE_SETUP:
        return "not started"
    return f"ended in round {round_number}" if phase == view_pb2.PHASE_ENDED else f"round {round_number}"


class Row(NamedTuple):
    # `ACTING`, a mark for a place that is done, lost or skipped, or empty for one that is to come.
    mark: str
    # The slot's label, on its first row. It is "-" for someone who has no slot.
    label: str
    who: CombatantView
    # Why they stand there, or what they have declared.
    why: str


def rows(view: View, *, everyone: bool = True, most: int | None = None) -> tuple[list[Row], int]:
    """The round's order, with `everyone` also those who have no slot, and how many rows were left out.

    With `most`, only so many lines are filled, from about the active turn on. One is kept for that number.
    """
    combatants, found = {who.id: who for who in view.combatants}, []
    for slot in view.slots:
        for index, place in enumerate(p for p in slot.places if p.combatant_id in combatants):
            who = combatants[place.combatant_id]
            why = "; ".join(filter(None, (place.reason or who.declared, place.note)))
            found.append(Row(_MARKS.get(place.status, ""), "" if index else slot.label, who, why))
    placed = {place.combatant_id for slot in view.slots for place in slot.places}
    for who in view.combatants:
        if everyone and who.id not in placed:
            found.append(Row("", "-" if view.slots else "", who, who.declared))
    if not most or len(found) <= most:
        return found, 0
    active_row = next((index for index, row in enumerate(found) if row.mark == ACTING), 0)
    first = min(max(0, active_row - 1), len(found) - most + 1)
    return found[first : first + most - 1], len(found) - most + 1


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
        offered = prompt.dice_text or listed(_offers(prompt))
        alike.setdefault((lead or prompt.text, offered), set()).update(prompt.combatant_ids)
    for (text, offered), ids in islice(alike.items(), _SHOWN_PROMPTS):
        if lead:
            text += " " + listed(who.sheet.name for who in view.combatants if who.id in ids)
        yield f"{text} ({offered})" if offered else text
    if len(alike) > _SHOWN_PROMPTS:
        yield f"and {len(alike) - _SHOWN_PROMPTS} more"


def awaited(view: View) -> Iterator[tuple[list[turn_pb2.Prompt], list[str]]]:
    """The prompts by kind, with their lines. Those that are only offers come last."""
    alike: dict[tuple[bool, turn_pb2.PromptKind.ValueType], list[turn_pb2.Prompt]] = {}
    for prompt in view.prompts:
        alike.setdefault((prompt.optional, prompt.kind), []).append(prompt)
    # Early answers are for players who are waiting. A game master has setting up to do.
    setting_up = view.phase == view_pb2.PHASE_SETUP and not any(who.yours for who in view.combatants)
    for (optional, _), prompts in sorted(alike.items(), key=lambda item: item[0][0]):
        if not (optional and setting_up):
            yield prompts, list(_asked(prompts, view))


def following(view: View) -> str:
    """Who acts after the active turn, if that is known."""
    named = listed(who.sheet.name for who in view.combatants if who.id in view.next_combatant_ids)
    return named + ", in the next round" * view.next_round if named and view.active_combatant_ids else ""


def view_text(view: View, *, most: int = 20) -> str:
    """A title, the order in at most `most` lines, and what is awaited."""
    shown, left_out = rows(view, most=most)
    lines = [f"{view.name} · {stage(view.phase, view.round)}"]
    for mark, label, who, _ in shown:
        facts = ", ".join(filter(None, (health(who.vitals), status(who))))
        lines.append(" ".join(filter(None, (mark, label, who.sheet.name, facts and f"({facts})"))))
    lines += [f"and {left_out} more"] * bool(left_out) + [notice.text for notice in view.notices]
    for prompts, asked in awaited(view):
        lines += [f"{'Also' if prompts[0].optional else 'Next'}: {line}" for line in asked]
    if then := following(view):
        lines.append(f"Then: {then}")
    return "\n".join(lines)
