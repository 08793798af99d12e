"""The bestiary through the server and the terminal."""

import json

import pytest

from tests.rosters.test_importing import client, turnlog  # noqa: F401
from turnlog import TurnlogError
from turnlog.v1.combatant_pb2 import VISIBILITY_HIDDEN


@pytest.fixture
def add(server):
    return lambda key, *words: turnlog(
        "add", "--server", server.address, "--token", server.token, "-e", key, *words
    )


@pytest.mark.parametrize(
    ("system", "options", "edition"),
    [("dnd5e", {"rules": "2024"}, "2024"), ("dnd5e", {}, "2014"), ("adnd2e", {}, "2014")],
)
def test_a_search_is_in_the_edition_of_the_fight(client, system, options, edition):  # noqa: F811
    key = client.create_encounter(system, options=options).encounter_id
    found = client.search_bestiary("gob", encounter_id=key, page_size=2)
    assert (found.edition, len(found.entries)) == (edition, 2)
    assert "CC-BY-4.0" in found.credit
    (added,) = client.add_combatants(key, found.entries[0]).view.combatants
    assert added.sheet.name == {"2014": "Goblin", "2024": "Goblin Boss"}[edition]
    assert client.search_bestiary(edition="2024", encounter_id=key).edition == "2024"


def test_a_page_and_a_bad_edition(client):  # noqa: F811
    assert [len(client.search_bestiary(page_size=size).entries) for size in (0, 500)] == [20, 325]
    with pytest.raises(TurnlogError) as refused:
        client.search_bestiary(edition="5.5")
    assert refused.value.reason == "UNKNOWN_EDITION"


def test_monsters_are_added_with_the_other_options(client, add):  # noqa: F811
    key = client.create_encounter("dnd5e").encounter_id
    done = add(
        key, "--monster", "goblin x3", "--monster", "Troll", "--hidden", "--side", "Raiders", "--hp", "11"
    )
    assert done.returncode == 0, done.stderr
    sheets = [who.sheet for who in client.get_encounter(key).combatants]
    assert [sheet.name for sheet in sheets] == ["Goblin 1", "Goblin 2", "Goblin 3", "Troll"]
    assert {(sheet.side, sheet.max_hp, sheet.visibility) for sheet in sheets} == {
        ("Raiders", 11, VISIBILITY_HIDDEN)
    }
    assert (sheets[0].challenge_rating, sheets[0].actions[0].damage) == ("1/4", "1d6+2[slashing]")


def test_a_name_that_is_not_whole_adds_nobody_and_offers_the_close_ones(client, add):  # noqa: F811
    key = client.create_encounter("dnd5e", options={"rules": "2024"}).encounter_id
    done = add(key, "--monster", "Ogre", "--monster", "Goblin x3")
    assert done.returncode == 1
    assert (
        "2024 has no 'Goblin'. Did you mean 'Goblin Boss', 'Goblin Minion', 'Goblin Warrior'" in done.stderr
    )
    assert not client.get_encounter(key).combatants


def test_the_json_is_that_of_a_roster():
    done = turnlog("bestiary", "adult", "red", "dragon", "--edition", "2024", "--json")
    (dragon,) = json.loads(done.stdout)
    (imp,) = json.loads(turnlog("roster", "-", "--json", stdin="Name\nImp").stdout)
    assert dragon.keys() == imp.keys()
    assert (
        dragon["challenge_rating"],
        dragon["initiative_bonus"],
        dragon["traits"]["legendary_actions"],
    ) == ("17", 12, 3)
    brief = {a["name"]: (a["attack_bonus"], a["save_dc"], a["damage"]) for a in dragon["actions"]}
    assert brief["Rend"] == (14, None, "1d10+8[slashing]+2d4[fire]")
    assert (brief["Fire Breath"], brief["Multiattack"]) == ((None, 21, "17d6[fire]"), (None, None, None))
    assert "Wizards of the Coast" in done.stderr


def test_the_terminal_lists_and_shows():
    assert "Hobgoblin 1/2 11 18" in " ".join(turnlog("bestiary", "gob").stdout.split())
    assert "Regeneration 10" in turnlog("bestiary", "troll").stdout
    assert turnlog("bestiary", "zzzz").returncode == 1
