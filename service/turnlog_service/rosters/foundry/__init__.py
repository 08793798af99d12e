"""Actors and combats of Foundry, in its dnd5e, pf2e and OSE systems."""

from turnlog.v1.combatant_pb2 import Entry
from turnlog_service.rosters.foundry import dnd5e, ose, pf2e
from turnlog_service.rosters.foundry.documents import system_of
from turnlog_service.rosters.reading import Reading, check_total
from turnlog_service.rosters.records import NOTHING, Record
from turnlog_service.rosters.stat_blocks import add_fight, hide, stat_block

FORMAT = "Foundry"


def recognises(record: Record) -> bool:
    return (
        record.has("actors", "combats")
        or any(c.has("actorId") or c.has("tokenId") or c.has("actor") for c in record["combatants"].items)
        or (record.has("name") and (system_of(record)["attributes"].has("hp") or ose.recognises(record)))
    )


def _actor(actor: Record, reading: Reading, name: str = "") -> Entry:
    game = next((game for game in (ose, pf2e) if game.recognises(actor)), dnd5e)
    entry: Entry = game.read(actor, reading, name or actor["name"].text)
    return entry


def _combat(combat: Record, actors: dict[str, Record], known: dict[str, Entry], reading: Reading) -> None:
    """`known` has the actors that were read already, since many tokens may share a large one."""
    check_total(len(combat["combatants"].items))
    fighters = []
    for combatant in combat["combatants"].items:
        name, actor_id = (combatant["name"] or combatant["token.name"]).text, combatant["actorId"].text
        entry = stat_block(reading, name)
        if combatant["actor"]:
            entry = _actor(combatant["actor"], reading, name)
        elif actor := actors.get(actor_id, NOTHING):
            if actor_id not in known:
                known[actor_id] = _actor(actor, reading, name)
            name = entry.sheet.name if name else stat_block(reading, actor["name"].text).sheet.name
            entry.CopyFrom(known[actor_id])
            entry.sheet.name = name
            reading.count_copy(entry)
        else:
            reading.remark("A Foundry combat holds no hit points unless its actors are in the same file.")
        if combatant["defeated"].true:
            entry.hp = 0
        hide(entry, combatant["hidden"].true)
        fighters.append((entry, combatant["initiative"].real))
    with reading.part(combat["name"].text):
        add_fight(reading, fighters)


def read(record: Record, reading: Reading) -> None:
    actors = {actor["_id"].text: actor for actor in record["actors"].items}
    combats = [record] if record["combatants"] else record["combats"].items
    known: dict[str, Entry] = {}
    for combat in combats:
        _combat(combat, actors, known, reading)
    if not combats:
        for actor in record["actors"].items if record.has("actors") else [record]:
            reading.add(_actor(actor, reading))
