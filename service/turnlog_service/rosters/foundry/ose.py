"""Actors of Foundry's system for Old-School Essentials."""

from turnlog.v1 import action_pb2 as pb
from turnlog.v1.combatant_pb2 import Entry, Sheet
from turnlog_service.rosters import old_school, sheets
from turnlog_service.rosters.foundry.documents import description, items_of, system_of, without_links
from turnlog_service.rosters.reading import Reading
from turnlog_service.rosters.records import Record
from turnlog_service.rosters.stat_blocks import stat_block, wound

_SAVES = {"death": "death", "wand": "wands", "paralysis": "paralysis", "breath": "breath", "spell": "spells"}
# The lowest scores with a modifier of -2, -1, 0, +1, +2 and +3.
_SCORE_STEPS = (4, 6, 9, 13, 16, 18)
_UNARMORED = {"ac": 9, "aac": 10}


def recognises(actor: Record) -> bool:
    return system_of(actor).has("hp", "thac0")


def _modifier(system: Record, ability: str) -> int:
    """A monster has no scores, and a new character has zeros."""
    score = system[f"scores.{ability}.value"].number
    return sum(score >= step for step in _SCORE_STEPS) - 3 if score else 0


def _armor_class(actor: Record, key: str) -> int | None:
    """`key` is "ac" for the descending one and "aac" for the ascending one."""
    system = system_of(actor)
    if actor["type"].text != "character":
        return system[f"{key}.value"].number
    armor = [system_of(item) for item in items_of(actor, "armor")]
    worn = {one["type"].text == "shield": one[f"{key}.value"].number for one in armor if one["equipped"].true}
    suit = worn.get(False)
    better = _modifier(system, "dex") + (worn.get(True) or 0) + (system[f"{key}.mod"].number or 0)
    return (_UNARMORED[key] if suit is None else suit) + (better if key == "aac" else -better)


def _weapon(actor: Record, item: Record) -> pb.Action:
    system, weapon = system_of(actor), system_of(item)
    action = old_school.attack(item["name"].text, weapon["damage"].text)
    ranged = weapon["missile"].true and not weapon["melee"].true
    magic = weapon["bonus"].number or 0
    own = _modifier(system, "dex" if ranged else "str")
    own += system["thac0.mod.missile" if ranged else "thac0.mod.melee"].number or 0
    if own + magic:
        action.attack_bonus = own + magic
    if action.damage and (more := magic + (0 if ranged else own)):
        action.damage += f"{more:+}"
    if ranged:
        action.category = pb.CATEGORY_RANGED
    action.save = _SAVES.get(weapon["save"].text, action.save)
    action.text = without_links(description(item)) or action.text
    return action


def _add_items(actor: Record, reading: Reading, sheet: Sheet) -> None:
    # A monster's attacks of one colour make up one routine.
    routines: dict[str, list[tuple[int, pb.Action]]] = {}
    for index, item in enumerate(items_of(actor, "weapon")):
        weapon = system_of(item)
        colour = str(index) if sheet.player_character else weapon["pattern"].text
        routines.setdefault(colour, []).append(
            (max(1, weapon["counter.max"].number or 1), _weapon(actor, item))
        )
    old_school.add_routines(reading, sheet, routines.values())
    for item in items_of(actor, "ability", "spell"):
        sheets.set_aside(reading, sheet, sheets.label(item["name"].text), without_links(description(item)))


def read(actor: Record, reading: Reading, name: str) -> Entry:
    system = system_of(actor)
    entry = stat_block(
        reading,
        name,
        max_hp=system["hp.max"],
        armor_class=Record(_armor_class(actor, "ac")),
        player_character=actor["type"].text == "character",
    )
    sheet = entry.sheet
    if not sheet.player_character:
        old_school.set_hit_dice(sheet, system["hp.hd"].text)
    # Zero is what a field holds until someone fills it in.
    sheets.set_stats(
        reading,
        sheet,
        thac0=system["thac0.value"].number,
        ascending_armor_class=_armor_class(actor, "aac") or None,
        morale=system["details.morale"].number or None,
        level=system["details.level"].number,
        **{f"save_{save}": system[f"saves.{key}.value"].number or None for key, save in _SAVES.items()},
    )
    _add_items(actor, reading, sheet)
    wound(reading, entry, system["hp.value"].number, None)
    return entry
