"""Roll20's `turnorder`, in both directions. Its first row is the present turn."""

import json
import re
from itertools import pairwise

from turnlog.v1.combatant_pb2 import Entry
from turnlog.v1.turn_pb2 import SLOT_STATUS_DONE
from turnlog.v1.view_pb2 import View
from turnlog_service.encounter import limits
from turnlog_service.refusal import quoted
from turnlog_service.rosters.reading import Reading, check_total
from turnlog_service.rosters.records import Record
from turnlog_service.rosters.sheets import add_note
from turnlog_service.rosters.stat_blocks import add_fight, stat_block

FORMAT = "Roll20 turnorder"
_CUSTOM_ROW = "-1"
# Keys in a sheet's external ids.
_TOKEN, _PAGE = "roll20", "roll20_page"


def recognises(record: Record) -> bool:
    rows = record.value
    return isinstance(rows, list) and bool(rows) and Record(rows[0]).has("id", "pr")


def _entry(row: Record, reading: Reading) -> Entry:
    token = "" if row["id"].text == _CUSTOM_ROW else limits.name(row["id"].text, "A token's id")
    entry = stat_block(reading, (row["custom"] or row["name"]).text or (token and f"Token {token[-6:]}"))
    if token:
        entry.sheet.external_ids[_TOKEN] = token
        if row["_pageid"]:
            entry.sheet.external_ids[_PAGE] = limits.name(row["_pageid"].text, "A page's id")
    if row["pr"] and row["pr"].real is None:
        add_note(entry.sheet, f"Roll20 initiative: {row['pr'].text}")
        reading.remark(f"{quoted(row['pr'].text)} is no number, and is kept as a note.", entry.sheet.name)
    return entry


def read(record: Record, reading: Reading) -> None:
    check_total(len(record.items))
    rows = [(_entry(row, reading), row["pr"].real) for row in record.items if row.has("id")]
    totals = [(index, total) for index, (_, total) in enumerate(rows) if total is not None]
    # The round begins where the totals rise again. Starting there keeps equal totals in their order.
    top = next((now[0] for before, now in pairwise(totals) if now[1] > before[1]), 0)
    add_fight(reading, rows[top:] + rows[:top], rows[0][0].sheet.name if top else "")
    reading.remark("Roll20's turn order holds no hit points or sides, and no names for tokens.")


def turnorder(view: View) -> str:
    """A row for each place in the round, without the defeated. Those who have been go last."""
    standing = {c.id: c.sheet for c in view.combatants if not c.vitals.defeated}
    rows = []
    for slot in sorted(view.slots, key=lambda slot: slot.status == SLOT_STATUS_DONE):
        number = re.fullmatch(r"(?:[a-z]+ )?(-?[0-9]+)", slot.label, re.IGNORECASE)
        for place in sorted(slot.places, key=lambda p: p.combatant_id not in view.active_combatant_ids):
            if sheet := standing.get(place.combatant_id):
                row = {
                    "id": sheet.external_ids.get(_TOKEN, _CUSTOM_ROW),
                    "pr": int(number[1]) if number else slot.label,
                    "custom": sheet.name,
                }
                if _PAGE in sheet.external_ids:
                    row["_pageid"] = sheet.external_ids[_PAGE]
                rows.append(row)
    return json.dumps(rows, separators=(",", ":"))
