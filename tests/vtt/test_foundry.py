import json
import re
from importlib.metadata import version
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.vtt.relay import STANDINS
from tests.vtt.tabletops import eventually, hit_points
from turnlog import Client, commands
from turnlog.v1.access_pb2 import ROLE_PLAYER
from turnlog.v1.combatant_pb2 import VISIBILITY_HIDDEN, Entry, Sheet
from turnlog.v1.view_pb2 import PHASE_ENDED

TYPINGS = Path(__file__).parents[2] / "clients/node_modules/@league-of-foundry-developers/foundry-vtt-types"
INHERITED = ("client/documents/abstract/client-document", "common/abstract/document")


@pytest.fixture
def gm(foundry):
    """The bonuses are so far apart that the order is Zed, Lurker, Ogre, whatever is rolled."""
    gm = foundry("GM")
    gm.add("Zed", 20, bonus=60, owner="Ann")
    gm.add("Lurker", 9, bonus=30, hidden=True)
    gm.add("Ogre", 59)
    return gm


def test_a_round_is_played_with_the_trackers_buttons_and_nothing_secret_is_shared(
    gm, foundry, world, server, client
):
    gm.do("combat.startCombat()")
    assert gm.turn() == (1, "Lurker"), "an unlinked Combat keeps the game system's own order"
    gm.create(server, "dnd5e")
    fight = gm.encounter_id
    ann, bob = foundry("Ann"), foundry("Bob")
    eventually(lambda: hit_points(client, fight), {"Zed": 20, "Lurker": 9, "Ogre": 59})
    for player in (ann, bob):
        expect(player.panel.locator(".board")).to_be_visible()
    seats = {p.name: list(p.combatant_ids) for p in client.list_participants(fight) if p.role == ROLE_PLAYER}
    assert seats == {"Ann": ["zed"], "Bob": []}

    gm.do("combat.startCombat()")
    ann.button("Roll").click()
    gm.shows(4)
    gm.do("combat.rollAll()")
    eventually(ann.turn, (1, "Zed"))
    assert ann.rows() == ["Zed", "Ogre"]
    assert ann.page.evaluate("combat.turns.map(row => row.initiative)") == [2, 1, None]

    bob.shows(client.get_encounter(fight).revision)
    bob.do("combat.nextTurn()")
    assert client.get_encounter(fight).active_combatant_ids == ["zed"] and bob.notices()
    ann.shows(client.get_encounter(fight).revision)
    ann.do("combat.nextTurn()")
    eventually(ann.turn, (1, None))
    assert client.get_encounter(fight).active_combatant_ids == ["lurker"]
    expect(ann.panel).not_to_contain_text("Lurker")
    gm.do("combat.nextTurn()")
    eventually(ann.turn, (1, "Ogre"))
    gm.do("combat.nextTurn()")
    eventually(ann.turn, (2, "Zed"))
    gm.do("combat.previousTurn()")
    eventually(ann.turn, (1, "Ogre"))
    gm.do("combat.nextRound()")
    gm.do("combat.nextRound()")
    eventually(ann.turn, (3, "Zed"))

    client.add_combatants(fight, Sheet(name="Assassin", visibility=VISIBILITY_HIDDEN), Sheet(name="Wolf"))
    eventually(lambda: "Wolf" in ann.rows(), True)
    overheard = json.dumps(world.heard)
    tokens = [
        s.page.evaluate("Object.entries(localStorage).find(([k]) => k.endsWith(' token'))[1]")
        for s in (gm, ann, bob)
    ]
    assert len(set(tokens)) == 3
    for secret in (server.token, "Assassin", *map(json.loads, tokens)):
        assert secret not in overheard
    assert {m["userId"] for m in world.heard if m["kind"].endswith(("Combat", "Combatant"))} == {"id-GM"}
    assert not gm.notices()

    gm.do("combat.delete()")
    eventually(lambda: client.get_encounter(fight).phase, PHASE_ENDED)


@pytest.mark.slow
def test_declarations_open_a_players_window_and_a_second_game_master_takes_over(gm, foundry, server, client):
    gm.create(server, "adnd2e")
    fight = gm.encounter_id
    ann, second = foundry("Ann"), foundry("GM2")
    expect(ann.panel.locator(".board")).to_be_visible()
    expect(second.panel.locator(".board")).to_be_visible()
    gm.page.close()
    second.do("write({kind: 'userConnected', id: 'id-GM', active: false})")
    ann.page.reload()
    second.do("combat.startCombat()")
    ann.button("Declare").click()
    ann.button("Declare for").click()
    eventually(lambda: bool(client.get_encounter(fight).combatants[0].declared), True)
    second.set_hp("ogre", 50)
    eventually(lambda: hit_points(client, fight)["Ogre"], 50)
    second.do("combat.nextTurn()")
    assert "turnlog window" in second.notices()[-1]


def test_initiative_rolled_before_linking_stands(gm, server):
    for key, total in (("zed", 3), ("lurker", 12), ("ogre", 17.14)):
        gm.do(f"combat.combatants.get('{key}').update({{initiative: {total}}})")
    gm.create(server, "dnd5e")
    gm.shows(2)
    gm.do("combat.startCombat()")
    eventually(gm.turn, (1, "Ogre"))
    assert gm.rows() == ["Ogre", "Zed", "Lurker"]


def test_vitals_flags_and_rows_flow_both_ways(gm, server, client):
    aria = Entry(id="old", sheet=Sheet(name="zed", player_character=True))
    fight = client.create_encounter("dnd5e", "Ford", commands=[commands.add_combatants(aria)]).encounter_id
    gm.join(server, "Ford")
    eventually(lambda: hit_points(client, fight), {"zed": 20, "Lurker": 9, "Ogre": 59})

    gm.set_hp("zed", -4)
    eventually(lambda: hit_points(client, fight)["zed"], 0)
    client.damage(fight, "ogre", 99)
    eventually(lambda: gm.page.evaluate("combat.combatants.get('ogre').actor.statuses.has('dead')"), True)
    assert (gm.hp("ogre"), gm.hp("zed")) == (0, -4)
    client.undo(fight)
    eventually(
        lambda: (gm.hp("ogre"), gm.page.evaluate("combat.combatants.get('ogre').isDefeated")), (59, False)
    )

    gm.do("combat.combatants.get('lurker').update({hidden: false, defeated: true, name: '<b>Bat</b>'})")
    eventually(lambda: hit_points(client, fight).get("<b>Bat</b>"), 9)
    bat = client.get_encounter(fight).combatants[1]
    assert bat.vitals.defeated and bat.sheet.visibility != VISIBILITY_HIDDEN
    gm.do("combat.deleteEmbeddedDocuments('Combatant', ['lurker'])")
    eventually(lambda: list(hit_points(client, fight)), ["zed", "Ogre"])
    client.remove_combatants(fight, "ogre")
    eventually(gm.rows, ["Zed"])
    assert not gm.notices()


@pytest.mark.slow
def test_changes_made_while_the_server_is_down_are_sent_afterwards_even_after_a_reload(gm, own_server):
    client = Client(own_server.address, own_server.token)
    gm.create(own_server, "dnd5e")
    fight = gm.encounter_id
    gm.shows(2)
    own_server.kill()
    expect(gm.panel.get_by_role("alert").first).to_contain_text("cannot be reached")
    gm.do("combat.startCombat()")
    assert "cannot be reached" in gm.notices()[-1] and gm.turn() == (0, None)
    gm.set_hp("ogre", 40)
    gm.add("Wolf", 11)
    gm.do("combat.deleteEmbeddedDocuments('Combatant', ['lurker'])")
    address = gm.page.url
    gm.page.goto("about:blank")

    own_server.start()
    client.damage(fight, "zed", 5)
    gm.page.goto(address)
    eventually(lambda: hit_points(client, fight), {"Zed": 15, "Ogre": 40, "Wolf": 11})
    eventually(lambda: gm.hp("zed"), 15)
    assert client.get_encounter(fight).revision == 4

    gm.open_window()
    gm.shows(4)
    own_server.kill()
    expect(gm.panel).to_contain_text("cannot be reached")
    gm.set_hp("wolf", 3)
    own_server.start()
    eventually(lambda: hit_points(client, fight)["Wolf"], 3)
    expect(gm.panel).not_to_contain_text("cannot be reached")
    client.close()


def test_a_hit_is_damage_though_temporary_hit_points_take_it_and_is_not_reduced_twice(gm, server, client):
    gm.set_hp("ogre", 8, "attributes.hp.temp")
    fight = gm.link(client, server, "dnd5e")
    client.edit_combatant(fight, "ogre", Sheet(resistances=["all"]))

    def hits():
        events = [e.event.damaged for r in client.list_events(fight, kinds=["damaged"]) for e in r.events]
        return [(hit.taken, hit.vitals.hp, hit.vitals.temp_hp) for hit in events]

    gm.set_hp("ogre", 5, "attributes.hp.temp")
    eventually(hits, [(3, 59, 5)])
    gm.do(
        "game.actors.get('ogre').update({'system.attributes.hp.temp': 0, 'system.attributes.hp.value': 54})"
    )
    eventually(hits, [(3, 59, 5), (10, 54, 0)])
    assert gm.hp("ogre") == 54


def test_the_installed_module_knows_where_its_updates_are_and_bars_no_later_foundry(module_zip, server):
    manifest = json.loads(module_zip.read("module.json"))
    assert manifest["manifest"] == f"{server.url}/foundry/module.json"
    assert manifest["download"] == f"{server.url}/foundry/turnlog.zip"
    assert manifest["compatibility"] == {"minimum": "13"}
    assert manifest["version"] == version("turnlog"), "Foundry updates a module only when its version rises"


def test_the_window_keeps_its_styles_when_it_is_detached(gm):
    colours = gm.page.evaluate(
        """() => {
            const content = document.querySelector("#turnlog");
            const button = content.firstChild.shadowRoot.querySelector("button");
            const colour = () => button.ownerDocument.defaultView.getComputedStyle(button).backgroundColor;
            const before = colour();
            open().document.body.append(content);
            return [before, colour()];
        }"""
    )
    assert colours[0] == colours[1]


def test_the_stand_ins_documents_have_only_members_that_the_typings_declare():
    if not TYPINGS.exists():
        pytest.skip("`npm install` has not been run in clients/")
    source = (STANDINS / "documents.js").read_text() + (STANDINS / "combat.js").read_text()
    classes = re.findall(r"^export class (\w+) extends Document \{\n(.*?)^\}", source, re.M | re.S)
    assert [name for name, _ in classes] == ["Actor", "Token", "Combatant", "Combat"]
    for name, body in classes:
        files = (f"client/documents/{name.lower()}", f"common/documents/{name.lower()}", *INHERITED)
        declared = "".join((TYPINGS / f"src/foundry/{file}.d.mts").read_text() for file in files)
        for member in re.findall(r"^  (?:get |static |async )*(?!constructor)(\w+)(?:\(| =)", body, re.M):
            assert re.search(rf"^ +(?:protected |override |get |static )*{member}[(<:]", declared, re.M), (
                name,
                member,
            )
