"""An entry from the values that a reader has located."""

from collections.abc import Iterable, Sequence

from turnlog.v1.combatant_pb2 import VISIBILITY_HIDDEN, Entry, Sheet
from turnlog_service.encounter import limits
from turnlog_service.refusal import quoted
from turnlog_service.rosters import notations
from turnlog_service.rosters.defence_lists import KINDS, add_defences
from turnlog_service.rosters.reading import Reading
from turnlog_service.rosters.records import NOTHING, Record


def stat_block(
    reading: Reading,
    name: str,
    *,
    max_hp: Record = NOTHING,
    dice: Record = NOTHING,
    armor_class: Record = NOTHING,
    dexterity: Record = NOTHING,
    initiative_bonus: Record = NOTHING,
    defences: Sequence[str] = ("", "", ""),
    player_character: bool = False,
) -> Entry:
    """`defences` are resistances, immunities and vulnerabilities. A stated bonus wins over an ability's."""
    name = limits.name(name, f"The name {quoted(name)}") or "Unnamed"

    # One odd creature must not make a whole bestiary unreadable.
    def number(given: Record, what: str, lowest: int = -limits.MAX_NUMBER) -> int | None:
        value = given.number
        if given and (value is None or value < lowest):
            reading.remark(f"{what} {quoted(str(given.value))} is no usable number, and was left out.", name)
            return None
        return value

    score = number(dexterity, "Dexterity", 0)
    bonus = number(initiative_bonus, "initiative bonus")
    sheet = Sheet(
        name=name,
        player_character=player_character,
        max_hp=number(max_hp, "hit points", 0),
        hp_dice=notations.hit_dice(dice.text),
        armor_class=number(armor_class, "armor class"),
        dexterity=score,
        initiative_bonus=notations.modifier(score) if bonus is None else bonus,
    )
    for kind, text in zip(KINDS, defences, strict=True):
        add_defences(reading, sheet, kind, text)
    return Entry(sheet=sheet, count=1)


def wound(reading: Reading, entry: Entry, hp: int | None, temp_hp: int | None) -> None:
    entry.temp_hp = max(0, temp_hp or 0)
    sheet = entry.sheet
    if hp is None or (sheet.HasField("max_hp") and hp == sheet.max_hp):
        return
    entry.hp = max(0, hp)
    if sheet.HasField("max_hp") and hp > sheet.max_hp:
        reading.remark(f"full hit points were raised from {sheet.max_hp} to the present {hp}.", sheet.name)
        sheet.max_hp = hp


def hide(entry: Entry, hidden: bool) -> None:
    if hidden:
        entry.sheet.visibility = VISIBILITY_HIDDEN


def add_fight(reading: Reading, fighters: Iterable[tuple[Entry, float | None]], active: str = "") -> None:
    """Adds combatants with their initiative totals, highest first, since equal totals keep joining order.

    Tabletops break ties with decimals, which decide the order here before they are dropped.
    """
    for entry, total in sorted(fighters, key=lambda fighter: (fighter[1] is None, -(fighter[1] or 0))):
        if total is not None:
            entry.initiative = int(total // 1)
        reading.add(entry)
    if active:
        reading.remark("it was their turn. The fight starts again from the top of the order.", active)
