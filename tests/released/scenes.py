"""Fights that stop in the middle of a round, while their systems have the most to remember.

Each scene plays up to that point, and returns the first moves to make after it: those that depend on what is
remembered.
"""

from collections.abc import Callable
from typing import NamedTuple

from tests.audit.fights import refuse_after_a_roll
from tests.released.table import Table
from turnlog import Client, commands

HIDDEN = "VISIBILITY_HIDDEN"
# How a system keeps an ambush from showing may change between versions, and is tested elsewhere. Where that
# would change who is asked for what, the fight goes on in the open.
REVEAL = [
    ("edit_combatant", {"combatant_id": key, "sheet": {"visibility": "VISIBILITY_VISIBLE"}})
    for key in ("shade", "lurker")
]
AXE = {"name": "Axe", "attack": True, "attack_bonus": 5, "damage": "1d12+3[slashing]"}


class Scene(NamedTuple):
    system_id: str
    play: Callable
    options: dict
    # Empty for the system's own.
    ruleset_id: str
    ruleset_options: dict
    # By combatant.
    traits: dict


SCENES = {}


def scene(system_id, options=None, ruleset_id="", ruleset_options=None, **traits):
    def register(play):
        SCENES[play.__name__] = Scene(
            system_id, play, options or {}, ruleset_id, ruleset_options or {}, traits
        )

    return register


def act(who, kind, **fields):
    return "record_action", {"actor_id": who, "kind": kind, **fields}


def hit(table, who, by, amount="1d4"):
    table.do("damage", target_ids=[who], source_id=by, amount={"expression": amount})


def equip(table, who, **sheet):
    table.do("edit_combatant", combatant_id=who, sheet=sheet)


def use(action, *targets, **fields):
    return "use_action", {"name": action, "target_ids": list(targets), **fields}


def set_up(server, owner, name):
    """Ada, Bo and the hidden Shade face an orc, two goblins in a group, and a hidden lurker."""
    chosen = SCENES[name]
    sheets = {
        "ada": {"player_character": True, "initiative_bonus": 3, "dexterity": 16, "concentration_bonus": 2},
        "bo": {"player_character": True, "initiative_bonus": 1, "dexterity": 12, "resistances": ["fire"]},
        "shade": {"player_character": True, "dexterity": 14, "visibility": HIDDEN},
        "orc": {"armor_class": 13, "dexterity": 9, "note": "Bribable", "external_ids": {"foundry": "t1"}},
        "goblin1": {"group": "Goblins", "dexterity": 13},
        "goblin2": {"group": "Goblins", "dexterity": 13},
        "lurker": {"dexterity": 11, "visibility": HIDDEN},
    }
    created = owner.create_encounter(
        chosen.system_id,
        name,
        options=chosen.options,
        ruleset_id=chosen.ruleset_id,
        ruleset_options=chosen.ruleset_options,
    )
    table = Table(owner, created.encounter_id, server.address)
    entries = [
        {"id": key, "sheet": {"name": key.title(), "max_hp": 40, "traits": chosen.traits.get(key), **sheet}}
        for key, sheet in sheets.items()
    ]
    table.do("add_combatants", entries=entries)
    table.do("add_entropy", text="thirteen ravens")
    table.do("roll_dice", dice={"expression": "2d6"}, combatant_id="ada", purpose="luck")
    table.do("rotate_seed")
    table.do("start_fight")
    return table


def wind_up(table):
    """Leaves effects running, rolls from seeds that are not yet revealed, and two steps undone."""
    table.do("apply_effect", name="Blessed", bearer_ids=["ada", "bo"], source_id="bo", duration={"rounds": 1})
    table.do("apply_effect", name="Cursed", bearer_ids=["ada"], secret=True)
    table.do("roll_dice", dice={"expression": "1d20"}, combatant_id="shade", purpose="stealth")
    table.do("roll_dice", dice={"expression": "1d20"}, combatant_id="ada", purpose="regret")
    table.do("set_vitals", combatant_id="goblin2", hp=7)
    table.do("undo")
    table.do("undo")


@scene("dnd5e", {"rules": "2024"}, ada={"alert": True, "advantage": True}, orc={"disadvantage": True})
def alert(table):
    table.roll(ada=[4, 9], bo=17, shade=6, orc=[19, 14], goblin1=8, lurker=2)
    return [("choose", {"who": "ada", "label": "bo"})]


@scene("dnd5e", orc={"legendary_actions": 3, "lair": True})
def legendary_and_readied(table):
    table.roll(ada=19, bo=14, shade=6, orc=3, goblin1=11, lurker=2)
    table.do("record_action", actor_id="ada", kind="ready", name="Longbow")
    table.do("end_turn")
    table.choose("2", "orc")
    table.to_turn("bo")
    return [act("bo", "ready", reaction=True), act("ada", "ready", reaction=True), ("end_turn", {})]


@scene("savage-worlds", ada={"level_headed": "basic"}, bo={"quick": True}, orc={"hesitant": True})
def cards(table):
    table.play_until(lambda view: view.round == 2)
    table.choose("red joker")
    table.play_until(lambda view: view.active_combatant_ids)
    table.choose("hold", table.view.active_combatant_ids[0])
    return [act("ada", "attack", target_ids=["orc"]), *REVEAL]


@scene("savage-worlds")
def cards_with_no_joker(table):
    table.roll(ada=30, bo=9, shade=41, orc=20, goblin1=3, lurker=12)
    table.do("end_turn")
    return REVEAL


@scene(
    "greyhawk", {"spell_disruption": True, "dice": ["spell d12"]}, ada={"alert": True}, bo={"advantage": True}
)
def disruption(table):
    table.declare("ada", actions=["spell", "move"], alert=["move"])
    table.declare("bo", actions=["melee"])
    table.declare("shade orc goblin1 goblin2 lurker", actions=["ranged"])
    table.roll(ada=[9, 2], bo=[1, 5], shade=4, orc=2, goblin1=3, lurker=4)
    table.choose("delay", "bo")
    hit(table, "ada", "orc")
    table.to_turn("ada")
    return [act("ada", "spell"), act("ada", "cantrip"), act("ada", "heavy_melee")]


@scene("chain", {"advantage_counts": True}, ada={"advantage": True}, orc={"lair": True})
def mid_check(table):
    table.do("add_combatants", entries=[{"id": "cy", "sheet": {"name": "Cy", "player_character": True}}])
    table.choose("Ada")
    table.play_until(lambda view: any(prompt.dice for prompt in view.prompts))
    table.roll(ada=15)
    table.choose("Bo")
    table.do("end_turn")
    return [("roll_due", {"who": "bo", "faces": [6]}), *REVEAL]


@scene("advancer", bo={"routines": "two"}, orc={"pace": "hasted"})
def segments(table):
    table.declare("ada", action="spell", segments=14, name="Summoning")
    table.declare("orc", action="missile")
    table.declare("goblin1", action="spell", segments=3, in_melee=True, name="Hex")
    table.declare("goblin2", action="device", segments=2, name="Wand")
    table.declare("bo shade lurker", action="melee")
    table.roll(ada=5, orc=2)
    return [("end_turn", {}), ("damage", {"target_ids": ["goblin1"], "amount": {"expression": "2"}})]


@scene("adnd2e", {"long_spells_end_round": True}, orc={"size": "large"})
def castings(table):
    table.declare("ada", name="Gate", casting_rounds=2)
    table.declare("bo", weapon="long sword +1", attacks=2, situations=["hasted"])
    table.declare("orc", action="natural_weapons")
    table.declare("goblin1 goblin2", name="Sleep", casting_time=6)
    table.declare("shade", name="Light", casting_time=1)
    table.declare("lurker", weapon="dagger")
    table.roll(bo=1, shade=1, orc=4, goblin1=2, lurker=10)
    table.to_turn("bo")
    hit(table, "goblin2", "bo")
    return [act("bo", "spell"), ("damage", {"target_ids": ["goblin1"], "amount": {"expression": "2"}})]


@scene("pf2e", bo={"skill": "Stealth", "skill_bonus": 7})
def delaying(table):
    table.roll(ada=18, bo=3, shade=4, orc=15, goblin1=7, lurker=1)
    table.choose("delay", "ada")
    hit(table, "bo", "orc", "40")
    return [act("ada", "strike", reaction=True)]


@scene("popcorn", {"forbid_naming_self": True})
def naming(table):
    table.play_until(lambda view: view.round == 2 and view.active_combatant_ids)
    table.do("end_turn")
    return REVEAL


@scene("side", {"reroll_ties": True}, bo={"slow_weapon": True})
def phases(table):
    table.declare("ada", action="spell", name="Sleep")
    table.declare("goblin1", action="retreat")
    table.declare("bo shade orc goblin2 lurker", action="fight")
    table.roll(ada=2, orc=5)
    table.do("end_turn")
    return [act("orc", "melee"), act("orc", "missile", target_ids=["ada"], outcome="OUTCOME_HIT")]


@scene("side", {"whole_fight": True})
def whole_fight(table):
    table.roll(ada=7, orc=16)
    return []


@scene("dnd5e", ruleset_options={"rules": "2024"})
def a_save_owed(table):
    """Ada's save against a hold is still to be rolled, Bo is dying, and an attack can still be overruled."""
    hold = {"name": "Hold", "save": "wisdom", "save_dc": 14, "uses": 2, "concentration": True}
    hold["effects"] = [{"name": "Paralyzed", "recurring": {"save": "wisdom", "save_dc": 14}}]
    equip(table, "orc", actions=[AXE, hold], stats={"condition_immunities": ["poisoned"]})
    equip(table, "ada", armor_class=15, stats={"wisdom_save": 1}, counters=[{"name": "Arrows", "max": 20}])
    equip(table, "bo", armor_class=12)
    table.roll(ada=9, bo=12, shade=6, orc=3, goblin1=4, lurker=2)
    table.do("set_initiative", combatant_id="orc", total=25)
    table.to_turn("orc")
    table.do("set_counter", combatant_id="ada", name="Arrows", spend=3)
    table.do("apply_effect", name="Poisoned", bearer_ids=["orc"])
    hit(table, "bo", "orc", "40")
    for kind, fields in (
        use("Axe", "ada", faces=[20, 3, 4]),
        ("overrule", {"outcome": "OUTCOME_MISS", "reason": "cover"}),
        use("Axe", "ada", ask_for_faces=True),
        ("roll_due", {"who": "orc", "faces": [14]}),
        ("roll_due", {"who": "orc", "faces": [5]}),
        use("Hold", "ada"),
    ):
        table.do(kind, **fields)
    return [("overrule", {"outcome": "OUTCOME_MISS", "target_id": "ada"}), use("Axe", "ada", faces=[19, 2])]


@scene("pf2e")
def a_second_strike(table):
    """The orc's next attack takes the penalty for its first, and a fright is wearing off."""
    equip(table, "orc", actions=[AXE], stats={"level": 2, "will": 4})
    equip(table, "ada", armor_class=15, vulnerabilities=["slashing 2"])
    table.roll(ada=18, bo=3, shade=4, orc=15, goblin1=7, lurker=1)
    table.do("apply_effect", name="Frightened", value=3, bearer_ids=["ada"])
    table.to_turn("orc")
    table.do("use_action", name="Axe", target_ids=["ada"], faces=[12, 6])
    return [use("Axe", "ada", faces=[12, 6])]


@scene("side", {"whole_fight": True}, ruleset_options={"edition": "2e", "ascending_armor_class": True})
def morale(table):
    """A first death has made a morale check due, for which the table will use its own dice."""
    for who in ("orc", "goblin1", "goblin2"):
        equip(table, who, stats={"thac0": 19, "hit_dice": "1-1", "morale": 7, "save_spells": 16})
    table.roll(ada=16, orc=7)
    hit(table, "goblin1", "ada", "40")
    table.choose("by_hand")
    return []


@scene("pf2e", ruleset_id="dnd5e")
def everything_else(table):
    """The kinds of event that the other scenes lack, and enough revisions for a snapshot."""
    table.roll(ada=18, bo=12, shade=4, orc=15, goblin1=7, lurker=1)
    with Client(table.address, table.client.invite(table.id, combatant_ids=["ada"]).token) as ada:
        ada.submit(table.id, *[commands.end_turn(table.view.turn)] * 2)
    table.client.undo(table.id)
    refuse_after_a_roll(table.client, table.id)
    table.do("remove_combatants", combatant_ids=["dummy"])
    table.do("configure", name="Everything else", settings={"forbid_player_damage": True})
    table.do("set_side", side={"name": "Wolves", "stance": "STANCE_NEUTRAL"})
    table.do("remove_side", name="Wolves")
    table.do("set_group", group={"name": "Pack"})
    table.do("remove_group", name="Pack")
    table.do("add_combatants", entries=[{"id": "imp", "sheet": {"name": "Imp", "hp_dice": "2d4"}}])
    table.roll(imp=13)
    for visibility in (HIDDEN, "VISIBILITY_VISIBLE", HIDDEN):
        table.do("edit_combatant", combatant_id="imp", sheet={"visibility": visibility})
    table.do("move_in_order", combatant_id="orc")
    table.do("apply_effect", name="Haste", bearer_ids=["bo"], source_id="ada", concentration=True)
    for face in (20, 1):
        hit(table, "ada", "orc")
        table.roll(ada=face)
    table.do("heal", target_ids=["ada", "orc"], amount={"expression": "1d4"}, source_id="bo")
    table.do("heal", target_ids=["bo"], amount={"expression": "5"}, temporary=True)
    table.do("damage", target_ids=["bo"], amount={"expression": "9"}, damage_type="fire")
    table.do("set_vitals", combatant_id="goblin1", defeated=True)
    table.do("set_vitals", combatant_id="lurker", defeated=True)
    table.choose("delay", "ada")
    table.play_until(lambda view: view.round == 3)
    table.do("remove_combatants", combatant_ids=["goblin1"])
    table.do("reset_round", reroll=True)
    table.do("move_on")
    table.do("end_fight")
    table.do("undo")
    while table.view.revision < 130:
        table.do("add_note", text="All is quiet.", public=table.view.revision % 2 == 0)
    table.do("undo")
    table.do("redo")
    return []
