import json

import pytest

from tests.slow import every_system


@pytest.mark.parametrize("system_id", every_system(quick=["adnd2e", "dnd5e"]))
def test_the_demo_plays_to_the_end_and_its_archive_verifies(terminal, system_id, tmp_path):
    shell, roster, archive = terminal(), tmp_path / "monsters.json", tmp_path / "fight.jsonl"
    monsters = [("Bog Wight", 45, "6d8+18"), ("Marsh Druid", 27, "5d8+5"), ("Leech", 1, "1d4-1")]
    records = [{"name": n, "hit_points": hp, "hit_points_roll": d, "dexterity": 12} for n, hp, d in monsters]
    roster.write_text(json.dumps(records))
    told = shell(f"demo --system {system_id} --roster {roster} --export {archive}")
    assert "Party: Brannoc" in told
    assert "Foes: Bog Wight, Marsh Druid, Leech\n" in told
    assert " won in round " in told or "Nobody won" in told
    assert "(0/" in told
    assert any(f"acts: {name} (" in told for name in ("Long sword", "Long bow", "Warhammer", "Fireball"))
    shell(f"verify {archive}")
    assert "PHASE_ENDED" in shell(f"replay {archive} --json")


@pytest.mark.parametrize(
    ("rows", "sides"),
    [
        ("Name,HP,Side\nWren,20,Party\n", ["Party: Wren\n", "Foes: Ogre"]),
        ("Name,HP,Side\nWren,20,Party\nImp,9,Foes\n", ["Party: Wren\n", "Foes: Imp\n"]),
        ("Name,Side\nWren,Party\nImp,Foes\n", ["Party: Wren\n", "Foes: Imp\n"]),
        ("Name,HP,Side\nWren,900000,Party\nImp,900000,Foes\n", ["Party: Wren\n", "Foes: Imp\n"]),
    ],
    ids=["no foes", "both sides", "no hit points", "vast hit points"],
)
def test_the_demo_ends_with_any_roster(terminal, tmp_path, rows, sides):
    roster = tmp_path / "roster.csv"
    roster.write_text(rows)
    told = terminal()(f"demo --system adnd2e --roster {roster}")
    assert all(side in told for side in sides)
    assert "The fight ends." in told
