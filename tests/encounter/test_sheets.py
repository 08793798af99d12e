"""What is written on a sheet does what it says, or is remarked on."""

import pytest

from tests.encounter.fights import refused
from tests.rulesets.duel import ADA, SWORD, Duel
from turnlog_service.testing.play import Play


@pytest.mark.parametrize(
    ("written", "damage_type"),
    [
        ("ácido", "acido"),
        ("acido", "ÁCIDO"),
        ("all", "fire"),
        ("all", ""),
        ("fire; cold", "cold"),
        ("Fire and cold damage", "cold"),
    ],
)
def test_a_resistance_works_as_people_type_it(written, damage_type):
    assert Duel(Orc={"resistances": [written]}).hurt("Orc", 10, damage_type) == 5


@pytest.mark.parametrize(
    ("expression", "damage_type", "taken"),
    [
        ("1d1+4 [slashing] + 2d1 [fire]", "", 5),
        ("1d1 [slashing] + 4 + 2d1 [Fire] + 3", "", 5),
        ("(1d1+4)[fire] * 2 + 3[cold]", "", 3),
        ("1d1+4 + 2d1 [fire]", "slashing", 5),
        ("1d1+4 + 2d1 [fire]", "", 0),
        ("1d1 + 2d1 [sneak attack]", "fire", 0),
    ],
)
def test_labels_are_damage_types(expression, damage_type, taken):
    duel = Duel(Orc={"immunities": ["fire"]})
    assert duel.load(1, 1, 1).hurt("Orc", expression, damage_type) == taken


def test_restoring_a_lowered_maximum_heals_nothing_but_correcting_it_before_the_fight_does():
    for start, hp in ((True, 20), (False, 40)):
        duel = Duel(start=start, Ada={"max_hp": 40})
        for max_hp in (20, 40):
            duel.do("edit_combatant", combatant_id="Ada", sheet={"max_hp": max_hp})
        assert (duel.hp("Ada"), duel.fight.combatants["Ada"].max_hp) == (hp, 40)


def test_one_more_of_a_numbered_group_joins_it():
    play = Play("dnd5e")
    for name in ("Jackal x3", "Jackal"):
        play.do("add_combatants", entries=[{"sheet": {"name": name}}])
    assert [(who.name, who.group) for who in play.fight.combatants.values()] == [
        (f"Jackal {number}", "Jackal") for number in (1, 2, 3, 4)
    ]


@pytest.mark.parametrize(
    ("system", "sheet", "remark"),
    [
        (
            "side",
            {"initiative_bonus": 2},
            "Side initiative (B/X) makes no use of the initiative bonus on a sheet.",
        ),
        ("savage-worlds", {"resistances": ["fire"]}, "Plain makes no use of the resistances on a sheet."),
    ],
)
def test_a_field_that_does_nothing_gets_one_remark_for_the_game_master(system, sheet, remark):
    play = Play(system)
    play.add("Orc", **sheet)
    assert (play.events()[-1].text, play.events(ADA)[-1].text) == (remark, "")
    assert len(play.do("edit_combatant", combatant_id="Orc", sheet={"note": "Angry"})) == 1


def test_an_edit_replaces_actions_by_name_and_keeps_the_others():
    duel = Duel(Ada={"actions": [SWORD, {"name": "Dodge"}]})
    duel.do(
        "edit_combatant",
        combatant_id="Ada",
        sheet={"actions": [{"name": "Bow"}, {"name": "sword", "damage": "9"}]},
    )
    saved = duel.fight.combatants["Ada"].sheet.actions
    assert [(action.name, action.damage) for action in saved] == [("sword", "9"), ("Dodge", ""), ("Bow", "")]


@pytest.mark.parametrize(
    ("sheet", "reason"),
    [
        ({"actions": [SWORD, SWORD | {"name": "SWORD"}]}, "NAME_TAKEN"),
        ({"actions": [{"name": "Loop", "multiattack": ["Loop"]}]}, "BAD_ACTION"),
        ({"actions": [SWORD | {"counter": "Slots"}]}, "BAD_ACTION"),
        ({"actions": [SWORD | {"recharge": 7}]}, "BAD_ACTION"),
        ({"actions": [SWORD | {"damage": "2d"}]}, "BAD_DICE"),
        ({"counters": [{"name": "Slots"}]}, "BAD_COUNTER"),
        ({"stats": {"thac0": 19}}, "BAD_FORM"),
    ],
)
def test_a_sheet_that_cannot_work_is_refused(sheet, reason):
    with refused(reason):
        Play("dnd5e").add("Orc", **sheet)
