"""Creatures of 5etools and its homebrew files. Their texts hold tags, such as `{@hit 4}`."""

import re
from collections.abc import Iterator

from turnlog.v1.combatant_pb2 import Sheet
from turnlog_service.rosters import notations, sheets
from turnlog_service.rosters.fifth.creature import complete, proficiency_bonus
from turnlog_service.rosters.fifth.features import Feature, Kind, legendary_count
from turnlog_service.rosters.fifth.figures import ABILITIES, ability
from turnlog_service.rosters.reading import Reading
from turnlog_service.rosters.records import NOTHING, Record
from turnlog_service.rosters.stat_blocks import stat_block

FORMAT = "5etools"
_LISTS = {
    "trait": Kind.TRAIT,
    "action": Kind.ACTION,
    "bonus": Kind.ACTION,
    "reaction": Kind.REACTION,
    "legendary": Kind.LEGENDARY,
    "mythic": Kind.LEGENDARY,
}
_TAG = re.compile(r"\{@(\w{1,30}+) ?([^{}]{0,500}+)\}")
_FIXED_TAGS = {
    "h": "Hit: ",
    "m": "Miss: ",
    "hom": "Hit or Miss: ",
    "actSaveSuccess": "Success:",
    "actSaveSuccessOrFail": "Failure or Success:",
    "actTrigger": "Trigger:",
    "actResponse": "Response:",
    "hitYourSpellAttack": "your spell attack modifier",
}
_MAX_DEPTH = 6


def recognises(record: Record) -> bool:
    hit_points = record["hp"]
    return record.has("name") and (
        hit_points.has("average") or hit_points.has("special") or record.has("_copy", "source", "cr")
    )


def _attack(codes: str, roll: bool) -> str:
    """`mw,rw` is a melee or ranged weapon attack."""
    reaches = " or ".join(word for word in ("Melee", "Ranged") if word[0].lower() in codes)
    means = " Spell" if "s" in codes else " Weapon" if "w" in codes else ""
    return f"{reaches}{means} Attack{' Roll' * roll}:"


def _shown(tag: re.Match[str]) -> str:
    name, (first, *others) = tag[1], tag[2].split("|")
    match name:
        case "atk" | "atkr":
            return _attack(first, name == "atkr")
        case "hit":
            return first if first.startswith(("+", "-")) else f"+{first}"
        case "dc":
            return f"DC {first}"
        case "recharge":
            return f"(Recharge {first or 6})"
        case "actSave":
            return f"{ability(first).capitalize()} Saving Throw:"
        case "actSaveFail":
            return {"": "Failure:", "1": "First Failure:"}.get(first, "Second Failure:")
        case "actSaveFailBy":
            return f"Failure by {first} or More:"
        case "damage" | "dice":
            return first
    # A link is its target, the target's source, and the words to show.
    return _FIXED_TAGS.get(name) or (others[1] if len(others) == 2 and others[1] else first)


def _text(entry: Record, depth: int = 0) -> str:
    """An entry is a text, a list of entries, or an object that holds some under a name."""
    if entry.text:
        return _TAG.sub(_shown, _TAG.sub(_shown, sheets.prose(entry.text)))
    if depth > _MAX_DEPTH or not entry:
        return ""
    if entry.items:
        return "\n".join(_text(item, depth + 1) for item in entry.items)
    name, body = _text(entry["name"], depth + 1), entry["entries"] or entry["items"] or entry["entry"]
    return (f"{name.rstrip('.:')}. " if name else "") + _text(body, depth + 1)


def _spells(casting: Record) -> str:
    lists = {"At will": casting["will"]}
    lists |= {f"{times.rstrip('e')}/day": spells for times, spells in casting["daily"].fields.items()}
    lists |= {f"Level {level}": slot["spells"] for level, slot in casting["spells"].fields.items()}
    lines = (f"{when}: {', '.join(map(_text, spells.items))}" for when, spells in lists.items() if spells)
    return "\n".join((_text(casting["headerEntries"]), *lines))


def _features(creature: Record) -> Iterator[Feature]:
    for key, kind in _LISTS.items():
        for item in creature[key].items:
            yield Feature(kind, _text(item["name"]), _text(item["entries"]))
    for casting in creature["spellcasting"].items:
        yield Feature(
            _LISTS.get(casting["displayAs"].text, Kind.TRAIT), _text(casting["name"]), _spells(casting)
        )


def _defences(creature: Record, key: str) -> str:
    """A group with notes holds only as they say."""
    groups = (
        item.text or item["special"].text or f"{item['preNote'].text} {item[key].listed} {item['note'].text}"
        for item in creature[key].items
    )
    return _text(Record("; ".join(groups)))


def _initiative(creature: Record, challenge: str) -> Record:
    given = creature["initiative"]
    if stated := given["initiative"] or (given if given.text else NOTHING):
        return stated
    dexterity, proficiency = notations.modifier(creature["dex"].number), proficiency_bonus(challenge)
    if dexterity is None or proficiency is None:
        return NOTHING
    return Record(dexterity + proficiency * (given["proficiency"].number or 0))


def _remark_on_gaps(creature: Record, reading: Reading, sheet: Sheet) -> None:
    if creature["_copy"]:
        reading.remark(
            "it is written as changes to another creature, and only its own figures were read.", sheet.name
        )
    if creature["hp.special"] and not sheet.HasField("max_hp"):
        sheets.set_aside(reading, sheet, "Hit points", _text(creature["hp.special"]))


def read(creature: Record, reading: Reading) -> None:
    # Later armor classes hold only under a spell or a condition.
    armor = next(iter(creature["ac"].items), creature["ac"])
    challenge = (creature["cr.cr"] or creature["cr"]).text
    special = creature["hp.special"]
    entry = stat_block(
        reading,
        creature["name"].text,
        max_hp=creature["hp.average"] or (NOTHING if special.number is None else special),
        dice=creature["hp.formula"],
        armor_class=armor["ac"] or armor["special"] or armor,
        dexterity=creature["dex"],
        initiative_bonus=_initiative(creature, challenge),
        defences=[_defences(creature, key) for key in ("resist", "immune", "vulnerable")],
    )
    complete(
        reading,
        entry,
        scores=[creature[name[:3]] for name in ABILITIES],
        saves={ability(key): bonus for key, bonus in creature["save"].fields.items()},
        challenge=challenge,
        size=creature["size"].listed,
        condition_immunities=", ".join(creature["conditionImmune"].texts),
        features=_features(creature),
        legendary_actions=creature["legendaryActions"].number
        or legendary_count(_text(creature["legendaryHeader"])),
    )
    if edge := {"adv": "advantage", "dis": "disadvantage"}.get(creature["initiative.advantageMode"].text):
        entry.sheet.traits[edge] = True
    _remark_on_gaps(creature, reading, entry.sheet)
    reading.add(entry)
