"""Death saves and recovery checks are made on Foundry's sheets, so turnlog makes none for an actor."""

import pytest

from tests.vtt.tabletops import eventually, hit_points
from tests.vtt.test_campaigns import character
from turnlog import commands


def rolling_in_foundry(client, fight):
    everyone = client.get_encounter(fight).combatants
    return sorted(who.sheet.name for who in everyone if "rolls_elsewhere" in who.sheet.stats)


def rolled_while_dying(client, fight):
    """Plays on for a round and more, and gives the ids of those for whom turnlog made such a roll."""
    view = client.get_encounter(fight)
    last = view.round + 1
    while view.round <= last:
        view = client.submit(fight, commands.move_on(view.turn)).view
    rolls = [one.event.rolled for each in client.list_events(fight, kinds=["rolled"]) for one in each.events]
    return {
        key
        for roll in rolls
        if roll.purpose.startswith(("a death", "a recovery"))
        for key in roll.combatant_ids
    }


@pytest.mark.parametrize("game", ["dnd5e", "pf2e"])
def test_turnlog_rolls_only_for_those_with_no_actor_until_the_fight_is_unlinked(
    foundry, server, client, game
):
    gm = foundry("GM", game, window=False)
    gm.add("Ada", 20, owner="Ann")
    gm.add("Orc", 15)
    fight = gm.link(client, server, game)
    client.submit(fight, commands.add_combatants(character("Cy", 9)), commands.start_fight())
    client.submit(fight, commands.roll_due(), commands.damage("own-cy", 9))
    gm.set_hp("ada", 0)
    eventually(lambda: hit_points(client, fight)["Ada"], 0)
    assert rolled_while_dying(client, fight) == {"own-cy"}

    gm.do("combat.setFlag('turnlog', 'link', null)")
    eventually(lambda: rolling_in_foundry(client, fight), [])
    assert "ada" in rolled_while_dying(client, fight)


@pytest.mark.slow
def test_a_campaign_that_is_linked_later_leaves_only_its_linked_fight_to_foundry(foundry, server, client):
    party = commands.add_combatants(character("Ada", 20), character("Cy", 9))
    saga = client.create_campaign("dnd5e", "Saga", commands=[party]).campaign_id
    fight = client.create_encounter(name="Ford", campaign_id=saga).encounter_id
    client.start_fight(fight)
    gm = foundry("GM", "dnd5e")
    gm.add("Ada", 20, owner="Ann")
    gm.connect(server)
    gm.button("Saga").click()
    eventually(lambda: rolling_in_foundry(client, fight), ["Ada"])
    client.submit(fight, commands.roll_due(), commands.damage("own-ada", 20), commands.damage("own-cy", 9))
    assert rolled_while_dying(client, fight) == {"own-cy"}
    gm.do("combat.delete()")
    eventually(lambda: hit_points(client, saga)["Ada"], 0)
    assert rolling_in_foundry(client, saga) == []
