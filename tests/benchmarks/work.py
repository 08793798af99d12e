"""The fight that every contender plays: rolled damage and end of turn, by turns."""

from turnlog.v1.command_pb2 import Command

TABLES = 32
COMBATANTS = 12
PLAYERS = 5
HIT_POINTS = 1_000_000
SYSTEM = "dnd5e"


def opening(combatants=COMBATANTS, players=PLAYERS):
    entries = [
        {
            "id": f"c{n}",
            "sheet": {"name": f"Combatant {n}", "max_hp": HIT_POINTS, "player_character": n < players},
        }
        for n in range(combatants)
    ]
    return [Command(add_combatants={"entries": entries}), Command(start_fight={})]


DAMAGE = [
    Command(damage={"target_ids": [f"c{n}"], "amount": {"expression": "1d8+3"}}) for n in range(COMBATANTS)
]


def command(step, turn):
    return Command(end_turn={"turn": turn}) if step % 2 else DAMAGE[step // 2 % COMBATANTS]
