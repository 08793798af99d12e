"""The game systems dnd5e, pf2e and ose, with no setting changed."""

import pytest

from tests.vtt.tabletops import eventually, hit_points
from turnlog import commands
from turnlog.v1.combatant_pb2 import Sheet
from turnlog.v1.command_pb2 import Settings


def labels(client, fight):
    return {p.combatant_id: slot.label for slot in client.get_encounter(fight).slots for p in slot.places}


def test_dnd5e_keeps_what_the_roll_dialog_gives_and_recovers_once(foundry, server, client):
    gm = foundry("GM", "dnd5e", window=False)
    gm.add("Ada", 20, owner="Ann")
    gm.add("Orc", 15, bonus=-30)
    gm.do("game.actors.get('orc').update({'system.attributes.init.roll.mode': 1})")
    fight, ann = gm.link(client, server, "dnd5e"), foundry("Ann", "dnd5e", window=False)
    assert client.get_encounter(fight).combatants[1].sheet.traits["advantage"]

    ann.do("game.actors.get('ada').rollInitiativeDialog(27.14)")
    eventually(lambda: client.get_encounter(fight).revision, 3)
    assert ann.noted("chat", 27.14) == ["Ada"]
    gm.do("combat.startCombat()")
    assert gm.numbers() == {"Ada": 27.14, "Orc": None}, "a roll stays on show until there is an order"
    gm.do("combat.rollAll()")
    eventually(gm.numbers, {"Ada": 2, "Orc": 1})
    assert labels(client, fight)["ada"] == "count 27"
    for period in ("encounter", "initiative"):
        assert sorted(gm.noted("game", period) + ann.noted("game", period)) == ["Ada", "Orc"]
    assert not gm.notices() and not ann.notices()


def test_pf2e_has_its_bonus_and_keeps_a_sheets_roll(foundry, server, client):
    gm = foundry("GM", "pf2e", window=False)
    gm.add("Ada", 20, bonus=7, owner="Ann")
    gm.add("Orc", 15, bonus=40)
    fight, ann = gm.link(client, server, "pf2e"), foundry("Ann", "pf2e", window=False)
    assert [who.sheet.initiative_bonus for who in client.get_encounter(fight).combatants] == [7, 40]
    client.start_fight(fight)
    for screen in (gm, ann):
        screen.page.wait_for_function("() => combat.started")
    ann.do("combat.setInitiative('ada', 70)")
    gm.do("combat.rollAll()")
    eventually(lambda: labels(client, fight).get("ada"), "count 70")
    eventually(ann.numbers, {"Ada": 2, "Orc": 1})

    ann.do("combat.combatants.get('ada').update({initiative: -5})")
    client.add_combatants(fight, Sheet(name="Wolf"))
    eventually(ann.numbers, {"Ada": 2, "Orc": 1})
    assert labels(client, fight)["ada"] == "count 70", "a number that is typed is no roll"
    assert not gm.notices()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("system_id", "settings"),
    [("pf2e", Settings(forbid_player_entered_rolls=True)), ("savage-worlds", None)],
    ids=["players may not enter rolls", "the system has other dice"],
)
def test_turnlog_rolls_where_a_sheets_roll_cannot_count(foundry, server, client, system_id, settings):
    gm = foundry("GM", "pf2e", window=False)
    gm.add("Ada", 20, owner="Ann")
    fight = gm.link(client, server, system_id, settings=settings)
    gm.do("combat.startCombat()")
    gm.do("combat.setInitiative('ada', 50)")
    eventually(gm.turn, (1, "Ada"))
    assert labels(client, fight)["ada"] != "count 50"
    assert ["does not count" in notice for notice in gm.notices()] == [True]


def test_a_name_that_pf2e_hides_never_reaches_players(foundry, server, client):
    gm = foundry("GM", "pf2e", window=False)
    for name in ("Lich", "Ghoul"):
        gm.add(name, 30)

    def show_name(key, shown):
        gm.page.evaluate(
            "([id, playersCanSeeName]) => write({kind: 'updateToken', id, changes: {playersCanSeeName}})",
            [key, shown],
        )

    def names():
        return [who.sheet.name for who in client.get_encounter(fight, as_spectator=True).combatants]

    show_name("lich", False)
    fight = gm.link(client, server, "pf2e")
    eventually(names, ["Unknown creature", "Ghoul"])
    show_name("ghoul", False)
    eventually(names, ["Unknown creature", "Unknown creature 2"])
    with type(client)(server.address, client.invite(fight, role="ROLE_SPECTATOR").token) as spectator:
        assert "Lich" not in str(list(spectator.list_events(fight)))
    show_name("lich", True)
    eventually(names, ["Lich", "Unknown creature 2"])


@pytest.mark.slow
@pytest.mark.parametrize("each_round", ["reset", "reroll"])
def test_ose_plays_on_from_round_to_round_in_turnlogs_order(foundry, server, client, each_round):
    gm = foundry("GM", "ose", window=False)
    gm.do(f"game.settings.set('ose', 'rerollInitiative', '{each_round}')")
    groups = [{"id": "green", "initiative": None}, {"id": "red", "initiative": None}]
    gm.page.evaluate("groups => combat.createEmbeddedDocuments('CombatantGroup', groups)", groups)
    gm.add("Ada", 8, bonus=60, owner="Ann", group="green")
    gm.add("Orc", 6, bonus=30, group="red")
    gm.add("Bo", 5, owner="Bob", group="green")
    fight = gm.link(client, server, "dnd5e")
    gm.do("combat.startCombat()")
    gm.do("combat.smartRerollInitiative()")
    eventually(gm.turn, (1, "Ada"))
    gm.do("combat.updateEmbeddedDocuments('CombatantGroup', [{_id: 'red', initiative: 6}])")
    for _ in range(4):
        gm.do("combat.nextTurn()")
    eventually(gm.turn_events, "+Ada -Ada +Orc -Orc +Bo -Bo +Ada -Ada +Orc")
    assert gm.numbers() == {"Ada": 3, "Orc": 2, "Bo": 1} and gm.turn() == (2, "Orc")
    opened = [
        e.event.round_opened for r in client.list_events(fight, kinds=["round_opened"]) for e in r.events
    ]
    assert [(one.round, one.reset) for one in opened] == [(1, False), (2, False)]
    assert gm.noted("game", "declarations cleared") == [1] and not gm.noted("chat", "groups rolled")
    assert not gm.notices()


def test_ose_hit_points_flow_both_ways(foundry, server, client):
    gm = foundry("GM", "ose", window=False)
    gm.add("Orc", 6)
    fight = gm.link(client, server, "side")
    eventually(lambda: hit_points(client, fight), {"Orc": 6})
    client.submit(fight, commands.damage("orc", 2), commands.heal("orc", 5, temporary=True))
    eventually(lambda: gm.hp("orc", "hp.value"), 4)
    gm.set_hp("orc", 1, "hp.value")
    eventually(lambda: hit_points(client, fight), {"Orc": 1})
    assert not gm.notices()
