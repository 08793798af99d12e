"""What a player's edits of their own sheet can and cannot do."""

import pytest

from tests.campaign.group import Group, refused
from turnlog import TurnlogError, commands, names
from turnlog.v1.action_pb2 import Action, Counter
from turnlog.v1.combatant_pb2 import VISIBILITY_HIDDEN, Entry, Sheet
from turnlog.v1.command_pb2 import Command


def edit(client, where, **sheet):
    client.submit(where, Command(edit_combatant={"combatant_id": "ada", "sheet": Sheet(**sheet)}))


def long_names(count):
    return [f"{number:0180}" for number in range(count)]


def test_every_part_of_a_sheet_counts_towards_its_limit(group):
    ada, _ = group.member("Ada", "ada")
    edit(ada, group.id, resistances=long_names(100))
    edit(ada, group.id, immunities=long_names(100))
    with refused("LIMIT_EXCEEDED"):
        edit(ada, group.id, counters=[Counter(name=name, max=1) for name in long_names(90)])


@pytest.mark.parametrize(
    "sheet",
    [
        {"actions": [Action(name="Tail", legendary_cost=1)]},
        {"traits": {"legendary_actions": 3}},
        {"traits": {"lair": True}},
        {"stats": {"rolls_elsewhere": True}},
    ],
)
def test_only_the_game_master_gives_a_character_more_turns_or_fewer_rolls(group, sheet):
    ada, _ = group.member("Ada", "ada")
    with refused("GAME_MASTER_ONLY"):
        edit(ada, group.id, **sheet)
    edit(group.gm, group.id, **sheet)
    edit(ada, group.id, armor_class=17, **sheet)
    assert group.character("ada").sheet.armor_class == 17


@pytest.mark.parametrize("hidden", [VISIBILITY_HIDDEN, None])
@pytest.mark.parametrize("ally", [False, True])
def test_a_characters_name_tells_of_no_namesake_and_removes_none(group, ally, hidden):
    ada, _ = group.member("Ada", "ada")
    fight = group.prepare()
    sheet = Sheet(name="Assassin", player_character=ally, visibility=hidden)
    group.gm.submit(fight, commands.add_combatants(Entry(id="lurker", sheet=sheet)))
    edit(ada, group.id, name="Assassin")
    group.gm.start_fight(fight)
    assert [group.character(key, fight).sheet.name for key in ("ada", "lurker")] == ["Assassin", "Assassin 2"]


def test_players_who_fill_an_account_leave_the_game_master_room_in_every_log(host, stack):
    account = Group(host, stack).gm.create_account("Small", megabytes=1)
    group = Group(host, stack, account.token)
    (ada, _), fight = group.member("Ada", "ada"), group.start()
    edit(ada, group.id, resistances=long_names(100), immunities=long_names(100))
    with pytest.raises(TurnlogError, match="nearly full"):
        for armor_class in range(60):
            edit(ada, group.id, armor_class=armor_class)
    for where in (group.id, fight):
        group.gm.damage(where, ["bo"], 5)
        group.gm.undo(where)
        group.gm.submit(where, commands.remove_combatants("ada"))
    assert group.prepare("The next")


@pytest.mark.parametrize(
    "sheet", [{"initiative_bonus": 99}, {"armor_class": 99}, {"stats": {"wisdom_save": 99}}]
)
def test_where_the_service_rolls_a_player_claims_no_figure_that_leaves_the_dice_no_say(group, sheet):
    ada, _ = group.member("Ada", "ada")
    group.gm.submit(group.id, Command(configure={"settings": {"forbid_player_entered_rolls": True}}))
    with refused("ENTERED_ROLLS_FORBIDDEN"):
        edit(ada, group.id, **sheet)
    edit(group.gm, group.id, **sheet)
    edit(ada, group.id, max_hp=31, **sheet)


def test_that_a_tabletop_rolls_for_someone_ends_with_its_fight(group):
    sheet = Sheet(name="Cy", player_character=True, max_hp=9, stats={"rolls_elsewhere": True, "level": 3})
    opening = [commands.add_combatants(Entry(id="cy", sheet=sheet))]
    fight = group.gm.create_encounter("dnd5e", commands=opening).encounter_id
    group.gm.move_encounter(fight, group.id, adopt_characters=True)
    assert dict(group.character("cy").sheet.stats) == {"level": 3}


def test_a_name_that_a_player_shares_with_someone_hidden_never_means_both(group):
    ada, _ = group.member("Ada", "ada")
    group.gm.edit_combatant(group.id, "bo", Sheet(name="Shade", visibility=VISIBILITY_HIDDEN))
    edit(ada, group.id, name="Shade")
    with pytest.raises(names.UnclearName, match="by their id: ada, bo"):
        names.combatants(group.view().party, "shade")
    assert [who.id for who in names.combatants(group.view().party, "bo")] == ["bo"]
    fight = group.start()
    assert [group.character(key, fight).sheet.name for key in ("ada", "bo")] == ["Shade", "Shade 2"]
