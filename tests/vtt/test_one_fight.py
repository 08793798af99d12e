"""Foundry, Owlbear Rodeo, the page and a Python client on one encounter."""

import pytest

from tests.vtt.tabletops import Screen, eventually, token


@pytest.mark.slow
def test_a_change_from_any_screen_reaches_the_others_once(
    foundry, owlbear, open_page, world, room, server, client
):
    left, right = foundry("GM"), owlbear("GM")
    left.add("Zed", 20, bonus=60, owner="Ann")
    left.add("Ogre", 59, bonus=30)
    left.create(server, "dnd5e")
    fight = left.encounter_id
    left.shows(2)
    client.configure(fight, name="Four screens")
    right.join(server, "Four screens")
    right.open_scene(token("Zed"), token("Ogre"), token("Wolf"))
    page = Screen()
    page.panel = open_page(f"{server.url}/#token={client.invite(fight, role='ROLE_GAME_MASTER').token}")
    events = client.watch_events(fight, after_revision=3)
    revisions = iter(range(4, 100))

    def one_revision(*kinds):
        """Anything that a bridge sent back would be the next step's revision, and fail it."""
        revision = next(events)
        assert revision.revision == next(revisions)
        assert set(kinds) <= {logged.event.WhichOneof("kind") for logged in revision.events}
        for screen in (left, right, page):
            screen.shows(revision.revision)

    right.choose("Add to the fight", "Zed", "Ogre", "Wolf")
    one_revision("combatant_edited", "combatant_added")
    eventually(lambda: sorted(left.rows()), ["Ogre", "Wolf", "Zed"])

    left.do("combat.startCombat()")
    one_revision("round_opened")
    client.roll_due(fight)
    one_revision("turn_began")
    eventually(left.turn, (1, "Zed"))
    eventually(right.ringed, ["token-zed"])

    left.set_hp("ogre", 50)
    one_revision("damaged")
    client.damage(fight, "ogre", 5)
    one_revision("damaged")
    eventually(lambda: left.hp("ogre"), 45)

    right.set_visible("Ogre", False)
    one_revision("combatant_edited")
    eventually(lambda: left.page.evaluate("combat.combatants.get('ogre').hidden"), True)
    left.do("combat.combatants.get('ogre').update({hidden: false})")
    one_revision("combatant_edited")
    eventually(lambda: right.visible("Ogre"), True)

    for screen, active in ((page, (1, "Ogre")), (right, (1, "Wolf")), (left, (2, "Zed"))):
        screen.button("End turn").click()
        one_revision("turn_ended")
        eventually(left.turn, active)
        eventually(right.ringed, [token(active[1])["id"]])

    client.add_note(fight, "The last word")
    one_revision("note_added")
    assert client.get_encounter(fight).combatants[1].vitals.hp == 45
    # Each tabletop has its user's change and the other's, and no repeat.
    assert sum(message["kind"] == "updateActor" for message in world.heard) == 2
    assert sum(message["kind"] == "items" for message in room.heard) == 2
