import json

import pytest
from playwright.sync_api import expect

from tests.vtt.tabletops import eventually, token
from turnlog import commands
from turnlog.v1.combatant_pb2 import VISIBILITY_HIDDEN, Sheet


def hidden(client, fight):
    return {
        c.sheet.name: c.sheet.visibility == VISIBILITY_HIDDEN for c in client.get_encounter(fight).combatants
    }


def test_tokens_play_a_round_and_nothing_secret_is_shared(owlbear, room, server, client):
    gm, ann = owlbear("GM"), owlbear("Ann")
    expect(ann.panel).to_contain_text("has not linked a fight")
    gm.create(server, "dnd5e")
    fight = gm.encounter_id
    expect(ann.panel.locator(".board")).to_be_visible()

    gm.open_scene(token("Zed", owner="Ann"), token("Lurker", visible=False), token("Ogre"), token("Tree"))
    gm.choose("Add to the fight", "Zed", "Lurker", "Ogre")
    eventually(lambda: hidden(client, fight), {"Zed": False, "Lurker": True, "Ogre": False})
    order = {"token-zed": 60, "token-lurker": 30}
    edits = [commands.edit_combatant(key, Sheet(initiative_bonus=bonus)) for key, bonus in order.items()]
    client.submit(fight, *edits, commands.start_fight())
    ann.button("Roll").click()
    expect(ann.button("Roll")).to_have_count(0)
    client.roll_due(fight)
    for screen in (gm, ann):
        eventually(screen.ringed, ["token-zed"])
    eventually(lambda: ann.page.evaluate("room.badge"), "!")

    ann.button("End turn").click()
    eventually(gm.ringed, ["token-lurker"])
    eventually(ann.ringed, [])
    assert gm.page.evaluate("room.local[0].visible") is False
    expect(ann.panel).not_to_contain_text("Lurker")
    gm.set_visible("Lurker", True)
    eventually(ann.ringed, ["token-lurker"])
    gm.button("End turn").click()
    eventually(ann.ringed, ["token-ogre"])
    gm.button("End turn").click()
    eventually(ann.ringed, ["token-zed"])
    assert client.get_encounter(fight).round == 2

    client.hide(fight, "token-ogre")
    eventually(lambda: ann.visible("Ogre"), False)
    gm.choose("Remove from the fight", "Lurker", "Tree")
    eventually(lambda: hidden(client, fight), {"Zed": False, "Ogre": True})

    assert ann.page.evaluate("room.metadata") == {"turnlog/encounter": fight}
    assert ann.page.evaluate("room.items.map(item => item.metadata)") == [{}] * 4
    overheard = json.dumps(room.heard)
    assert "grant" in overheard and "tl_" not in overheard and server.token not in overheard
    assert gm.page.evaluate("room.notices") == []


@pytest.mark.slow
def test_scenes_change_seats_move_and_a_wrong_token_is_explained(owlbear, server, client):
    gm, bob = owlbear("GM"), owlbear("Bob")
    gm.panel.get_by_label("Link or token").fill("nonsense")
    gm.button("Connect").click()
    expect(gm.panel.get_by_role("alert")).to_contain_text("token")
    gm.create(server, "dnd5e")
    fight = gm.encounter_id
    gm.open_scene(token("Zed"))
    gm.choose("Add to the fight's party", "Zed")
    gm.panel.get_by_text("Who plays whom").click()
    gm.panel.get_by_label("Zed is played by").select_option(label="Bob")
    client.start_fight(fight)

    gm.page.evaluate("room.setScene(false)")
    bob.button("Roll").click()
    eventually(lambda: client.get_encounter(fight).active_combatant_ids, ["token-zed"])
    gm.open_scene(token("Zed"))
    eventually(bob.ringed, ["token-zed"])
    gm.choose("Add to the fight", "Zed")
    gm.button("Unlink this fight").click()
    expect(bob.panel).to_contain_text("has not linked a fight")
    eventually(bob.ringed, [])
    assert hidden(client, fight) == {"Zed": False}
