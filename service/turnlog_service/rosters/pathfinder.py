"""What the stat blocks of Pathfinder's second edition say, whichever file they are in."""

import re
from collections.abc import Iterable, Mapping

from turnlog.v1 import action_pb2 as pb
from turnlog.v1.combatant_pb2 import Entry, Sheet
from turnlog_service.rosters import sheets
from turnlog_service.rosters.notations import DICE, plain, typed
from turnlog_service.rosters.reading import Reading

SAVES = ("fortitude", "reflex", "will")
_DAMAGE = rf"(?<![\w+])({DICE}|[0-9]{{1,3}}) (persistent )?([a-z]{{3,20}})"
_DEALT = re.compile(rf"{_DAMAGE} damage")
_BASIC_SAVE = re.compile(rf"dc ([0-9]{{1,2}}) basic ({'|'.join(SAVES)})")
_HEALS = re.compile(
    r"(regeneration|fast healing) ([0-9]{1,3})(?: \(deactivated by ([^()]{1,100})\))?(?![0-9]| \()"
)
_TAGS = {"agile": "agile", "magical": "magical", "silver": "silvered", "adamantine": "adamantine"}
_TAGS |= {"ghost touch": "ghost touch", "cold iron": "cold iron"}
_TAGS |= dict.fromkeys(("arcane", "divine", "occult", "primal"), "magical")


def complete(
    reading: Reading, sheet: Sheet, perception: int | None, level: int | None, saves: Mapping[str, int | None]
) -> None:
    if perception is not None and abs(perception) <= 100:
        sheet.initiative_bonus = perception
    sheets.set_stats(reading, sheet, level=level, **saves)
    sheets.mark_ascending(reading, sheet)


def tags(traits: Iterable[str]) -> list[str]:
    """The traits that defences and the multiple attack penalty ask about."""
    words = (trait.strip().lower().replace("-", " ") for trait in traits)
    return list(dict.fromkeys(_TAGS[word] for word in words if word in _TAGS))


def add_damage(action: pb.Action, amount: str, damage_type: str, persistent: bool) -> None:
    part = typed(amount, damage_type)
    if persistent:
        plan = action.effects.add(
            name=sheets.label(f"Persistent {damage_type} damage"), condition="persistent_damage"
        )
        plan.recurring.damage, plan.recurring.at_end = part, True
    else:
        action.damage += f"+{part}" if action.damage else part


def add_stated_damage(action: pb.Action, text: str) -> bool:
    """Takes words such as "1d6 persistent fire". False for any others."""
    found = re.fullmatch(rf"{_DAMAGE}(?: damage)?", plain(text).lower().strip(" ."))
    if found and found[3] != "precision":
        add_damage(action, found[1], found[3], bool(found[2]))
        return True
    return False


def ability(name: str, text: str, traits: Iterable[str] = ()) -> pb.Action:
    """It has figures when it deals damage with a basic save. Other saves have four outcomes of their own."""
    action = pb.Action(name=name, text=sheets.prose(text), tags=tags(traits))
    for sentence in plain(action.text).lower().split(". "):
        if (save := _BASIC_SAVE.search(sentence)) and (parts := list(_DEALT.finditer(sentence))):
            action.save, action.save_dc, action.half_on_save = save[2], int(save[1]), True
            action.category = pb.CATEGORY_BREATH if "breath" in name.lower() else pb.CATEGORY_POWER
            end = parts[0].start()
            for part in parts:
                if sentence[end : part.start()] not in ("", ", ", " and ", ", and ", " plus "):
                    break
                add_damage(action, part[1], part[3], bool(part[2]))
                end = part.end()
            break
    return action


def add_healing(entry: Entry, hit_point_details: str) -> None:
    """From words such as "regeneration 20 (deactivated by acid or fire)"."""
    if found := _HEALS.search(plain(sheets.prose(hit_point_details)).lower() + " "):
        stoppers = re.split(r",? or |, ", found[3] or "")
        sheets.add_regeneration(entry, int(found[2]), stoppers, found[1].capitalize())
