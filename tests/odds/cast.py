from turnlog import commands
from turnlog.v1.action_pb2 import CATEGORY_MELEE, CATEGORY_SPELL, Action
from turnlog.v1.combatant_pb2 import Entry, Sheet

SWORD = Action(name="Long sword", category=CATEGORY_MELEE, attack_bonus=5, damage="1d8+3")
MISSILE = Action(name="Missile", category=CATEGORY_SPELL, casting_time=3, damage="1d4+1")


def entry(name, *actions, hero=False, **sheet):
    sheet = {"max_hp": 20, "armor_class": 14} | sheet
    return Entry(id=name.lower(), sheet=Sheet(name=name, player_character=hero, actions=actions, **sheet))


def fight(gm, system_id, *entries, ruleset_id="dnd5e", **more):
    seating = [commands.add_combatants(*entries)]
    return gm.create_encounter(system_id, ruleset_id=ruleset_id, commands=seating, **more).encounter_id
