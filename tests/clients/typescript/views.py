"""Views and typed names on which the two clients must agree."""

from random import Random

from turnlog import commands, names
from turnlog.v1.combatant_pb2 import VISIBILITY_HIDDEN, Sheet
from turnlog_service.systems import registry
from turnlog_service.testing import bot

CAST = (
    Sheet(name="Éowyn", player_character=True, max_hp=22, actions=[{"name": "Sword", "attack_bonus": 5}]),
    Sheet(name="Strauß", player_character=True, max_hp=9),
    Sheet(name="Goblin x12", max_hp=7),
    Sheet(name="Adult Red Dragon", visibility=VISIBILITY_HIDDEN),
    *(
        Sheet(name=name, group="Odd")
        for name in ("Werewolf, Hybrid Form", "Will-o'-Wisp", "龍", "Οδυσσεύς", "???")
    ),
)
TYPED = [
    *(
        "eow",
        "STRAUSS",
        "g1",
        "goblin12",
        "gob",
        "goblins",
        "goblin 2 goblin 3",
        "g2, red drag",
        "dragon red",
    ),
    *(
        "werewolf, hybrid",
        "willowisp",
        "龍",
        "ΟΔΥΣΣΕΥΣ",
        "???",
        "party odd",
        "all",
        "eow eow",
        ",",
        "",
        "x" * 70,
    ),
]


def named(view, typed):
    try:
        return [who.sheet.name for who in names.combatants(view, typed, standing=True)]
    except names.UnclearName as unclear:
        return unclear.message


def views_of_many_kinds(client):
    setup = [commands.add_combatants(*CAST)]
    for system in ("dnd5e", "advancer", "popcorn", "savage-worlds"):
        view = client.create_encounter(system, commands=setup)
        fight, (eowyn, strauss, *_) = view.encounter_id, (who.id for who in view.combatants)
        yield view
        yield (view := client.start_fight(fight).view)
        for _ in range(5):
            if not view.active_combatant_ids:
                yield (
                    view := client.submit(
                        fight, *bot.answer(registry.require(system), view, Random(1), "0")
                    ).view
                )
        yield client.submit(
            fight,
            commands.end_turn(view.turn),
            commands.heal(eowyn, 4, temporary=True),
            commands.apply_effect("Blessed 2", eowyn, rounds=3, source_id=eowyn, concentration=True),
            commands.damage([strauss, *(who.id for who in names.combatants(view, "goblins"))], 9),
        ).view
        yield client.get_encounter(fight, as_spectator=True)
        yield client.end_fight(fight).view
    yield client.create_campaign("dnd5e", commands=setup).party
