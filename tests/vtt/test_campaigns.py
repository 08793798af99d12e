"""A tabletop is linked to a campaign once, and follows it into each fight."""

import json

import pytest
from playwright.sync_api import expect

from tests.vtt.tabletops import eventually, hit_points, token
from turnlog import commands
from turnlog.v1.access_pb2 import ROLE_PLAYER
from turnlog.v1.combatant_pb2 import Entry, Sheet


def character(name, hp, **sheet):
    return Entry(id=f"own-{name.lower()}", sheet=Sheet(name=name, max_hp=hp, player_character=True, **sheet))


def players(client, campaign):
    members = client.get_campaign(campaign).members
    return [(member.name, list(member.combatant_ids)) for member in members if member.role == ROLE_PLAYER]


def running(client, campaign):
    eventually(lambda: bool(client.get_campaign(campaign).running_id), True)
    return client.get_campaign(campaign).running_id


def prepare(client, campaign, name, foe):
    added = commands.add_combatants(Sheet(name=foe, max_hp=30))
    return client.create_encounter(name=name, campaign_id=campaign, commands=[added]).encounter_id


def test_each_combat_becomes_a_fight_of_the_campaign_with_the_same_seats(foundry, world, server, client):
    party = commands.add_combatants(character("Ada", 20, armor_class=17))
    saga = client.create_campaign("dnd5e", "Saga", commands=[party]).campaign_id
    gm, ann = foundry("GM", "dnd5e"), foundry("Ann", "dnd5e")
    gm.link_campaign(server, "Saga")
    ann.is_between_fights("Saga")
    gm.add("Ada", 20, owner="Ann")
    gm.add("Bo", 12, bonus=-30, owner="Bob")
    gm.add("Orc", 15, initiative=12)
    gm.set_hp("ada", 18)
    ann.do("game.actors.get('ada').rollInitiativeDialog(25)")
    gm.do("combat.startCombat()")
    first = running(client, saga)
    eventually(lambda: hit_points(client, first), {"Orc": 15, "Ada": 18, "Bo": 12})
    eventually(gm.turn, (1, None))
    gm.do("combat.rollAll()")
    eventually(ann.turn, (1, "Ada"))
    assert ann.rows() == ["Ada", "Orc", "Bo"] and gm.hp("ada") == 18
    ann.button("End turn").click()
    eventually(gm.turn_events, "+Ada -Ada +Orc")
    gm.set_hp("ada", 11)
    eventually(lambda: hit_points(client, first)["Ada"], 11)
    gm.do("combat.delete()")
    eventually(lambda: hit_points(client, saga), {"Ada": 11, "Bo": 12})
    ann.is_between_fights("Saga")

    # Ada rests in Foundry, Bo stays at home, and the game master has prepared the next fight in turnlog.
    second = prepare(client, saga, "Bridge", "Troll")
    gm.new_combat()
    gm.add_row("ada", id="ada-again")
    gm.button("Use Bridge").click()
    eventually(lambda: hit_points(client, second), {"Troll": 30, "Ada": 11})
    gm.set_hp("ada", 20)
    eventually(lambda: hit_points(client, second)["Ada"], 20)
    assert "Troll" not in json.dumps(world.heard)
    ann.is_between_fights("Saga")
    gm.do("combat.startCombat()")
    ann.button("Roll").click()
    eventually(lambda: sorted(ann.rows()), ["Ada", "Troll"])
    assert hit_points(client, second) == {"Troll": 30, "Ada": 20} and gm.hp("ada") == 20
    assert client.get_encounter(second).combatants[1].sheet.armor_class == 17
    gm.add_row("bo", id="bo-late")
    eventually(lambda: client.get_encounter(second).combatants[-1].id, "bo")
    assert players(client, saga) == [("Ann", ["own-ada"])]
    assert not gm.notices() and not ann.notices()


def test_a_fight_that_is_started_elsewhere_gets_a_combat_once(foundry, server, client):
    gm = foundry("GM")
    gm.do("combat.delete()")
    gm.connect(server)
    gm.panel.locator("details").evaluate("details => details.open = true")
    gm.panel.get_by_label("Title").fill("Marches")
    gm.panel.get_by_label("System of its fights").select_option("dnd5e")
    gm.button("Create the campaign").click()
    gm.is_between_fights("Marches")
    marches = gm.page.evaluate("game.settings.get('turnlog', 'campaign').link.campaignId")
    client.add_combatants(marches, character("Ada", 20, initiative_bonus=40))

    for count, foe in enumerate(("Troll", "Hag"), start=1):
        fight = prepare(client, marches, f"The {foe}", foe)
        client.submit(fight, commands.start_fight(), commands.roll_due())
        eventually(gm.rows, ["Ada", foe])
        eventually(gm.turn, (1, "Ada"))
        assert gm.page.evaluate("game.combats.size") == count
    gm.button("Unlink this fight").click()
    gm.is_between_fights("Marches")
    gm.do("combat.nextTurn()")
    assert gm.page.evaluate("[game.combats.size, combat.getFlag('turnlog', 'link')]") == [2, None]
    assert client.get_encounter(fight).active_combatant_ids == ["own-ada"] and not gm.notices()


@pytest.mark.slow
def test_an_owlbear_room_follows_its_campaign(owlbear, room, server, client):
    heath = client.create_campaign("dnd5e", "Heath").campaign_id
    gm, ann = owlbear("GM"), owlbear("Ann")
    gm.link_campaign(server, "Heath")
    ann.is_between_fights("Heath")
    gm.open_scene(token("Zed", owner="Ann"), token("Ogre"))
    gm.choose("Add to the fight", "Zed", "Ogre")
    expect(gm.panel.locator(".board")).to_contain_text("Ogre")
    expect(ann.panel).not_to_contain_text("Ogre")
    first = gm.encounter_id
    client.submit(first, commands.set_initiative("token-ogre", -5), commands.start_fight())
    ann.button("Roll").click()
    eventually(ann.ringed, ["token-zed"])
    client.end_fight(first)
    ann.is_between_fights("Heath")
    eventually(ann.ringed, [])

    second = prepare(client, heath, "Bog", "Hag")
    hag = client.get_encounter(second).combatants[0].id
    client.submit(second, commands.set_initiative(hag, -5), commands.start_fight())
    ann.button("Roll").click()
    for screen in (gm, ann):
        eventually(screen.ringed, ["token-zed"])
    assert players(client, heath) == [("Ann", ["token-zed"])]
    assert "tl_" not in json.dumps(room.heard) and gm.page.evaluate("room.notices") == []
    gm.button("Unlink the campaign").click()
    expect(ann.panel).to_contain_text("has not linked a fight")
