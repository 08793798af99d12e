"""The fight that every contender plays: rolled damage and end of turn, by turns."""

from turnlog.v1.command_pb2 import Command

TABLES = 32
COMBATANTS = 12
PLAYERS = 5
HIT_POINTS = 1_000_000
SYSTEM = "dnd5e"


ARMS = {
    "armor_class": 15,
    "actions": [{"name": "Long sword", "attack_bonus": 5, "damage": "1d8+3[slashing]"}],
}


def opening(combatants=COMBATANTS, players=PLAYERS, armed=False):
    entries = [
        {
            "id": f"c{n}",
            "sheet": {"name": f"Combatant {n}", "max_hp": HIT_POINTS, "player_character": n < players}
            | (ARMS if armed else {}),
        }
        for n in range(combatants)
    ]
    return [Command(add_combatants={"entries": entries}), Command(start_fight={})]


DAMAGE = [
    Command(damage={"target_ids": [f"c{n}"], "amount": {"expression": "1d8+3"}}) for n in range(COMBATANTS)
]


def command(step, turn, attacks=False):
    if attacks and not step % 2:
        return Command(use_action={"turn": turn, "name": "Long sword", "target_ids": [f"c{step // 2}"]})
    return Command(end_turn={"turn": turn}) if step % 2 else DAMAGE[step // 2 % COMBATANTS]


def skirmish():
    """Four fighters against six goblins."""
    sword = {"name": "Long sword", "attack_bonus": 5, "damage": "1d8+3"}
    fighter = {
        "player_character": True,
        "max_hp": 12,
        "armor_class": 16,
        "initiative_bonus": 1,
        "actions": [sword],
    }
    scimitar = {"name": "Scimitar", "attack_bonus": 4, "damage": "1d6+2"}
    goblin = {"name": "Goblin", "max_hp": 7, "armor_class": 15, "initiative_bonus": 2, "actions": [scimitar]}
    return [*({"sheet": fighter | {"name": f"Fighter {n}"}} for n in range(4)), {"count": 6, "sheet": goblin}]
