import json
from pathlib import Path

OLD_MILL = Path(__file__).parents[2] / "examples" / "old-mill.json"


def test_a_duel_and_a_table_need_no_server(terminal):
    alone = terminal()
    duel = json.loads(alone('odds -s adnd2e "casting_time=3" "weapon=5" --json'))
    assert (duel["first"], duel["together"], duel["second"]) == ("16/25", "2/25", "7/25")
    rows = [line.split() for line in alone("odds -s adnd2e").splitlines()]
    assert next(row for row in rows if row[0] == "3")[4:7] == ["64%", "+", "8%"]
    assert "Give two" in alone.refused("odds -s adnd2e casting_time=3")


def test_a_fight_has_odds_and_can_be_simulated(gm):
    gm(f"new Mill -s adnd2e --ruleset dnd5e --roster {OLD_MILL}")
    assert "before Ogre" in gm("odds mage")
    assert "Mage drops" in gm("simulate --fights 5")
    gm("configure --no-odds")
    assert "without odds" in gm.refused("odds mage")


def test_a_comparison_is_one_page_and_its_exported_fight_verifies_and_replays(terminal, tmp_path):
    alone, page, archive = terminal(), tmp_path / "page.html", tmp_path / "fight.turnlog"
    systems = '-s advancer -s "adnd2e mode=group" --ruleset dnd5e'
    alone(f"simulate --roster {OLD_MILL} {systems} --fights 5 --html {page} --export {archive}")
    assert "mode=group" in page.read_text()
    alone(f"verify {archive}")
    assert "Ogre" in alone(f"replay {archive}")


def test_a_crowd_with_more_actions_than_one_request_holds_has_odds(gm, tmp_path):
    roster = tmp_path / "crowd.csv"
    roster.write_text("Name,HP,AC\n" + "".join(f"Guard {number},9,{number}\n" for number in range(1, 102)))
    gm(f"new Crowd -s popcorn --roster {roster}")
    assert len(json.loads(gm("odds --json"))["combatants"]) == 101


def test_a_simulation_takes_a_system_of_several_words_and_one_output(terminal):
    alone, simulate = terminal(), f"simulate --roster {OLD_MILL} --ruleset dnd5e --fights 1 --json"
    lines = alone(f"{simulate} -s 'savage worlds' -s 'AD&D 2e group'").splitlines()
    found = [(result["system"], result["options"]) for result in map(json.loads, lines)]
    assert found == [("savage-worlds", {}), ("adnd2e", {"mode": "group"})]
    assert "Only one of" in alone.refused(f"{simulate} -s dnd5e --export -")
