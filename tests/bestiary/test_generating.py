import json

import pytest

from tests.rosters import wyrms
from tests.rosters.files import read
from turnlog_service.bestiary import EDITIONS, coverage
from turnlog_service.bestiary.generate import generate

ROWS = wyrms.DOCUMENTS["Open5e dump"]


def test_a_dump_becomes_a_line_for_each_creature_without_its_prose(tmp_path, capsys):
    for edition in EDITIONS:
        (tmp_path / edition).mkdir()
        for name in ("Creature", "CreatureAction", "CreatureTrait"):
            rows = [row for row in ROWS if row["model"] == f"api_v2.{name.lower()}"]
            (tmp_path / edition / f"{name}.json").write_text(json.dumps(rows))
    generate(tmp_path, tmp_path)
    name, text = (tmp_path / "2024.tsv").read_text().split("\t")
    assert (name, json.loads(text)["sheet"]["actions"][-1]["damage"]) == ("Slag Wyrm", "2d6+5[slashing]")
    assert "wyrm" not in text
    assert "2 of 2 attacks and 1 of 1 damaging saves" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "field", "value"),
    [
        ("Bite", "attack_bonus", 7),
        ("Bite", "damage", "2d10[piercing]+1d6[fire]"),
        ("Bite", "damage", "2d10+5[thunder]"),
        ("Bite", "damage", "2d10+5[piercing]+2d6[fire]"),
        ("Claw", "damage", ""),
        ("Slag Breath", "save_dc", 15),
        ("Slag Breath", "save", "wisdom"),
        ("Slag Breath", "half_on_save", False),
        ("Slag Breath", "damage", "8d8[fire]"),
    ],
)
def test_the_count_notices_a_wrong_figure(name, field, value):
    entries = read(ROWS).entries
    setattr(next(action for action in entries[0].sheet.actions if action.name == name), field, value)
    assert f"not usable: Slag Wyrm, {name}" in coverage.report(ROWS, entries)
