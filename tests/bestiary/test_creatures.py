"""The shipped figures: that they add up, hold no prose, and can be played."""

import re
from copy import copy

import pytest

from tests.rosters.reading import actions, hit
from turnlog_service import bestiary
from turnlog_service.refusal import Refusal
from turnlog_service.testing.play import Play

EDITIONS = pytest.mark.parametrize("edition", bestiary.EDITIONS)


def one(name, edition="2014"):
    return bestiary.search(name, edition)[0]


def test_both_documents_are_there_whole():
    assert [len(bestiary.search("", edition)) for edition in bestiary.EDITIONS] == [325, 331]


@EDITIONS
def test_there_is_no_prose(edition):
    for entry in bestiary.search("", edition):
        assert not entry.sheet.note and not any(action.text for action in entry.sheet.actions)
    texts = re.findall(r'"([^"]*)"', (bestiary.FOLDER / f"{edition}.tsv").read_text(encoding="utf-8"))
    assert max(len(text.split()) for text in texts) <= 6


@EDITIONS
def test_hit_points_are_the_average_of_their_dice_and_saves_are_in_reason(edition):
    for sheet in (entry.sheet for entry in bestiary.search("", edition) if entry.sheet.name != "Donkey"):
        count, sides, bonus = re.fullmatch(r"(\d+)d(\d+)([+-]\d+)?", sheet.hp_dice).groups("0")
        assert sheet.max_hp == max(1, int(count) * (int(sides) + 1) // 2 + int(bonus)), sheet.name
        saves = [value for name, value in sheet.stats.items() if name.endswith("_save")]
        assert len(saves) == 6 and all(-5 <= save <= 17 for save in saves), sheet.name
        assert 0 <= sheet.stats["dexterity_save"] - (sheet.dexterity - 10) // 2 <= 9, sheet.name
        assert sheet.challenge_rating and sheet.stats["ascending_armor_class"] == sheet.armor_class


def test_the_adult_red_dragon_is_as_printed():
    tail = hit(14, "2d8+8[bludgeoning]")
    fear = {"save": "wisdom", "save_dc": 19}
    assert actions(one("Adult Red Dragon")) == {
        "Multiattack": {"multiattack": ["Bite", "Claw", "Claw"]},
        "Bite": hit(14, "2d10+8[piercing]+2d6[fire]"),
        "Claw": hit(14, "2d6+8[slashing]"),
        "Tail": tail,
        "Frightful Presence": fear | {"effects": [{"name": "Frightened", "duration": {"rounds": 10},
        "recurring": fear}]},
        "Fire Breath": {"damage": "18d6[fire]", "save": "dexterity", "save_dc": 21, "half_on_save": True,
        "recharge": 5},
        "Detect": {"legendary_cost": 1},
        "Tail Attack": tail | {"legendary_cost": 1},
        "Wing Attack": {"damage": "2d6+8[bludgeoning]", "save": "dexterity", "save_dc": 22,
                        "effects": [{"name": "Prone"}], "legendary_cost": 2},
    }  # fmt: skip


def test_the_slips_of_the_dump_are_mended():
    assert one("Skeleton", "2024").sheet.vulnerabilities == ["bludgeoning"]
    assert "prone" in one("Swarm of Rats", "2024").sheet.stats["condition_immunities"]
    assert actions(one("Giant Spider"))["Web"]["recharge"] == 5
    assert actions(one("Kraken"))["Bite"]["attack_bonus"] == 17
    assert one("Wight").sheet.immunities == ["poison"]


@pytest.mark.parametrize(
    ("query", "edition", "first"),
    [
        ("gob", "2014", ["Goblin", "Hobgoblin"]),
        ("GOBLINS", "2014", ["Goblin"]),
        ("goblin", "2024", ["Goblin Boss", "Goblin Minion", "Goblin Warrior"]),
        ("wolf", "2014", ["Wolf", "Dire Wolf"]),
        ("red ad", "2024", ["Adult Red Dragon"]),
        ("will o\u2019 wisp", "2014", ["Will-o'-Wisp"]),
        ("owl bear", "2014", ["Owlbear"]),
        ("skelleton", "2014", ["Skeleton"]),
    ],
)
def test_the_best_match_comes_first(query, edition, first):
    assert [entry.sheet.name for entry in bestiary.search(query, edition, len(first))] == first


def test_what_is_not_there():
    assert bestiary.search("zzzz") == []
    with pytest.raises(Refusal, match="2014 or 2024"):
        bestiary.search("imp", "../2014")


def test_a_change_to_what_was_found_does_not_reach_the_bestiary():
    one("Imp").sheet.name = "Changed"
    assert one("Imp").sheet.name == "Imp"


def _use(play, action):
    """In its owner's turn, or for a legendary action in the next one's."""
    play = play.branch()
    play.dice = copy(play.dice)
    if action.legendary_cost:
        play.do("end_turn")
    events = play.do("use_action", actor_ids=["it"], name=action.name, target_ids=["post"], roll_saves=True)
    return {event.WhichOneof("kind") for event in events}


@EDITIONS
@pytest.mark.parametrize("ruleset", ["dnd5e", "old-school", "pf2e", "plain"])
def test_every_creature_can_use_each_of_its_actions(edition, ruleset):
    empty = Play("pf2e", ruleset=ruleset)
    post = {
        "id": "post",
        "initiative": 1,
        "sheet": {"name": "Post", "max_hp": 9999, "armor_class": 12, "side": "Posts"},
    }
    for entry in bestiary.search("", edition):
        play = empty.branch()
        entry.id, entry.initiative = "it", 20
        play.do("add_combatants", entries=[entry, post])
        play.do("start_fight")
        for action in entry.sheet.actions:
            kinds = _use(play, action)
            assert "action_recorded" in kinds, (entry.sheet.name, action.name)
            if action.attack or action.multiattack:
                assert "rolled" in kinds, (entry.sheet.name, action.name)


def test_every_creature_can_be_added_under_every_system(system_id):
    play = Play(system_id)
    for edition in bestiary.EDITIONS:
        play.do("add_combatants", entries=bestiary.search("", edition))
    assert len(play.fight.combatants) == 325 + 331
