"""Writes the bestiary's files from Open5e's dump, and counts how much of it the reader could use.

    python -m turnlog_service.bestiary.generate FOLDER

FOLDER holds `2014/` and `2024/`, each with Creature.json, CreatureAction.json and CreatureTrait.json. In
Open5e's repository they are data/v2/wizards-of-the-coast/srd-2014 and srd-2024.
"""

import json
import sys
from pathlib import Path
from typing import Any

from google.protobuf.json_format import MessageToDict

from turnlog.v1.combatant_pb2 import Entry
from turnlog_service.bestiary import EDITIONS, FOLDER, corrections, coverage, key
from turnlog_service.rosters import read_roster

_FILES = ("Creature.json", "CreatureAction.json", "CreatureTrait.json")


def _correct(rows: list[dict[str, Any]], edition: str) -> None:
    for row in rows:
        fields = row["fields"]
        if row["model"] == "api_v2.creature":
            fields.update(corrections.FIELDS[edition].get(fields["name"], {}))
            for field, additions in corrections.ADDITIONS[edition].items():
                if more := additions.get(fields["name"]):
                    had = fields[field]
                    fields[field] = [*had, more] if isinstance(had, list) else f"{more}; {had}"
        if recharge := corrections.RECHARGES.get(row["pk"]):
            fields.update(uses_type="RECHARGE_ON_ROLL", uses_param=recharge)
        if misprint := corrections.MISPRINTS.get(row["pk"]):
            fields.update(name=fields["name"].replace(*misprint), desc=fields["desc"].replace(*misprint))


def _line(entry: Entry) -> str:
    """Without the prose, and without what is the same for all."""
    entry.ClearField("count")
    entry.ClearField("portable")
    entry.sheet.ClearField("note")
    for action in entry.sheet.actions:
        action.ClearField("text")
    fields = MessageToDict(entry, preserving_proto_field_name=True)
    for form in (fields["sheet"].get(name, {}) for name in ("traits", "stats")):
        values = {name: int(value) if isinstance(value, float) else value for name, value in form.items()}
        form.clear()
        form.update(sorted(values.items()))
    return f"{entry.sheet.name}\t{json.dumps(fields, ensure_ascii=False, separators=(',', ':'))}\n"


def generate(dump: Path, into: Path = FOLDER) -> None:
    for edition in EDITIONS:
        rows = [row for name in _FILES for row in json.loads((dump / edition / name).read_bytes())]
        _correct(rows, edition)
        entries = sorted(
            read_roster(json.dumps(rows).encode()).entries, key=lambda entry: key(entry.sheet.name)
        )
        print(f"{edition}: {len(entries)} creatures. {coverage.report(rows, entries)}")
        (into / f"{edition}.tsv").write_text("".join(map(_line, entries)), encoding="utf-8", newline="\n")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    generate(Path(sys.argv[1]))
