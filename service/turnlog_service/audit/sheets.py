"""Events and rolls as CSV that is safe to open in a spreadsheet."""

import csv
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import IO

from turnlog.text import word
from turnlog.v1.command_pb2 import Outcome
from turnlog.v1.event_pb2 import Event
from turnlog_service.audit.archive import disclosure_word
from turnlog_service.audit.campaign import AnyVerifier
from turnlog_service.audit.entries import Entry
from turnlog_service.audit.rolls import Proof
from turnlog_service.audit.summary import one_line, utc
from turnlog_service.audit.verify import Checked, Verifier
from turnlog_service.views.history import combatants_named
from turnlog_service.views.narrate import faces

_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")
# A new column goes at the end, since a formula finds its column by position.
_FIRST = ("revision", "sequence", "round", "time", "sender", "combatants", "undone")
_FIGHT = ("fight", "fight_number", "fight_id")
_EVENT_COLUMNS = (
    *(*_FIRST, "kind", "disclosure", "text", *_FIGHT, "source", "target", "outcome", "overruled", "total"),
    *("damage_dealt", "damage_taken", "damage_type", "healing", "temporary_hp", "hp_after"),
    *("attempt", "called", "modifiers"),
)
_ROLL_COLUMNS = (
    *(*_FIRST, "side", "purpose", "expression", "faces", "total", "secret", "number", "proof", *_FIGHT),
    *("dice", "sides", "face_sum", "fair_sum", "modifiers"),
)
_CAN_BE_OVERRULED = {
    *("judged", "overruled", "damaged"),
    *("effect_applied", "effect_ended", "spell_lost", "concentration_settled"),
}

# By column. What is missing, or None, is not known or does not apply.
_Cells = Mapping[str, str | float | None]


def _cell(value: str | float | None) -> str | float:
    if isinstance(value, int | float):
        return value
    text = one_line(value or "")
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def _yes(holds: bool) -> str:
    return "yes" if holds else "no"


def _outcome(outcome: Outcome.ValueType) -> str:
    known = outcome and outcome in Outcome.values()
    return word(Outcome.Name(outcome)) if known else ""


def _amounts(log: Verifier, kind: str, event: Event) -> _Cells:
    def between(source_id: str, *target_ids: str) -> dict[str, str | float | None]:
        return {"source": source_id and log.names(source_id), "target": ", ".join(map(log.names, target_ids))}

    if kind == "rolled":
        return {"total": event.rolled.roll.total, "modifiers": "; ".join(event.rolled.modifiers)}
    if kind == "action_recorded":
        action = event.action_recorded
        return between(action.actor_id, *action.target_ids) | {
            "outcome": _outcome(action.outcome),
            "called": _yes(action.called) if action.outcome else None,
        }
    if kind in ("judged", "overruled"):
        attempt = getattr(event, kind).attempt
        return between(attempt.actor_id, attempt.target_id) | {
            "outcome": _outcome(attempt.outcome),
            "attempt": (attempt.check or (f"{attempt.save} save" if attempt.save else "attack")).replace(
                "_", " "
            ),
            "called": _yes(attempt.called),
            "modifiers": "; ".join(attempt.modifiers),
        }
    if kind == "damaged":
        hit = event.damaged
        return between(hit.source_id, hit.target_id) | {
            "damage_dealt": hit.amount if hit.amount or hit.HasField("taken") else None,
            "damage_taken": hit.taken if hit.HasField("taken") else None,
            "damage_type": hit.damage_type or ", ".join(part.damage_type for part in hit.parts),
        }
    if kind == "healed":
        gift = event.healed
        gained = gift.gained if gift.HasField("gained") else None
        return between(gift.source_id, gift.target_id) | {
            "temporary_hp" if gift.temporary else "healing": gained
        }
    return {}


def _event_cells(log: Verifier, entry: Entry, proof: Proof | None) -> _Cells:
    kind = entry.kind
    vitals = getattr(getattr(entry.event, kind, None), "vitals", None)
    return {
        "kind": kind,
        "disclosure": disclosure_word(entry),
        "text": entry.text,
        "overruled": _yes(entry.event in log.first_pass.overruled) if kind in _CAN_BE_OVERRULED else None,
        "hp_after": vitals.hp if vitals and vitals.HasField("hp") else None,
        **_amounts(log, kind, entry.event),
    }


def _roll_cells(log: Verifier, entry: Entry, proof: Proof | None) -> _Cells | None:
    if entry.kind != "rolled":
        return None
    made, roll = entry.event.rolled, entry.event.rolled.roll
    sides = {die.sides for die in roll.dice}
    return {
        "side": made.side,
        "purpose": made.purpose,
        "expression": roll.expression,
        "faces": f"[{faces(roll)}]",
        "total": roll.total,
        "secret": _yes(roll.secret),
        "number": roll.number or None,
        "proof": proof,
        "modifiers": "; ".join(made.modifiers),
        "dice": len(roll.dice),
        "sides": sides.pop() if len(sides) == 1 else None,
        "face_sum": sum(die.face for die in roll.dice),
        "fair_sum": sum(die.sides + 1 for die in roll.dice if not die.fudge) / 2,
    }


def _shared_cells(log: Verifier, entry: Entry, void: bool) -> _Cells:
    event = entry.event
    fight = () if log.created.campaign else (log.name, log.number, log.encounter_id)
    return {
        "revision": event.revision,
        "sequence": event.sequence,
        "round": event.round,
        "time": utc(event.time_ms) if entry.kind else None,
        "sender": event.sender.name,
        "combatants": ", ".join(map(log.names, dict.fromkeys(combatants_named(event)))),
        "undone": _yes(void),
        **dict(zip(_FIGHT, fight, strict=False)),
    }


def _write(
    columns: Sequence[str],
    cells_of: Callable[[Verifier, Entry, Proof | None], _Cells | None],
    source: AnyVerifier,
    out: IO[str],
) -> Iterator[int]:
    def rows(log: Verifier, checked: Checked) -> Iterator[Iterable[str | float]]:
        for entry, proof in checked:
            if own := cells_of(log, entry, proof):
                cells = {**_shared_cells(log, entry, checked.void), **own}
                yield [_cell(cells[column]) if column in cells else "" for column in columns]

    # Quotes keep a cell in one piece where the spreadsheet splits at semicolons.
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC)
    # Without a byte order mark, Excel does not read UTF-8.
    out.write("\ufeff")
    writer.writerow(columns)
    for log in source.logs():
        yield from log.steps(lambda checked: writer.writerows(rows(log, checked)))  # noqa: B023


write_events = partial(_write, _EVENT_COLUMNS, _event_cells)
write_rolls = partial(_write, _ROLL_COLUMNS, _roll_cells)
