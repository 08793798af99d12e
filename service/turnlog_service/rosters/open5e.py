"""Creatures of Open5e: the v1 and v2 APIs, and the records of its data dumps."""

from collections import defaultdict
from collections.abc import Iterator

from turnlog_service.rosters.defence_lists import PHYSICAL
from turnlog_service.rosters.fifth.creature import complete, features_in
from turnlog_service.rosters.fifth.features import Feature, Kind, legendary_count
from turnlog_service.rosters.fifth.figures import ABILITIES
from turnlog_service.rosters.reading import Reading
from turnlog_service.rosters.records import Record
from turnlog_service.rosters.stat_blocks import stat_block

FORMAT = "Open5e"
_TRAITS = {"special_abilities": Kind.TRAIT, "traits": Kind.TRAIT}
_V1_LISTS = {"bonus_actions": Kind.ACTION, "reactions": Kind.REACTION, "legendary_actions": Kind.LEGENDARY}
_V2_KINDS = {"REACTION": Kind.REACTION, "LEGENDARY_ACTION": Kind.LEGENDARY}
_CREATURE = "api_v2.creature"
_PARTS = {"api_v2.creatureaction": "actions", "api_v2.creaturetrait": "traits"}


def _is_dump(record: Record) -> bool:
    rows = record.value
    return isinstance(rows, list) and bool(rows) and Record(rows[0])["model"].text in (_CREATURE, *_PARTS)


def recognises(record: Record) -> bool:
    return record.has("name", "hit_points") or _is_dump(record)


def _score(creature: Record, name: str) -> Record:
    return creature[f"ability_scores.{name}"] or creature[f"ability_score_{name}"] or creature[name]


def _save(creature: Record, name: str) -> Record:
    return creature[f"saving_throws.{name}"] or creature[f"saving_throw_{name}"] or creature[f"{name}_save"]


def _saves(creature: Record) -> dict[str, Record]:
    """Some mounts have a zero for every save that their stat block does not state."""
    saves = {name: _save(creature, name) for name in ABILITIES}
    return {} if all(save.number == 0 for save in saves.values()) else saves


def _defences(creature: Record, kind: str, flag: str) -> str:
    """Version 2 lists bare types, and keeps their condition in a text for display or in a flag."""
    holder = creature["resistances_and_immunities"] or creature
    bare, shown = holder[f"damage_{kind}"].listed.lower(), holder[f"damage_{kind}_display"].text
    physical = [name for name in PHYSICAL if name in bare]
    if not creature[f"nonmagical_attack_{flag}"].true or any(name in shown.lower() for name in PHYSICAL):
        return shown or bare
    others = shown or ", ".join(name for name in bare.split(", ") if name not in PHYSICAL)
    return f"{others}; {', '.join(physical)} from nonmagical attacks" if physical else others


def _place(action: Record) -> tuple[str, int]:
    """Each part of a stat block is numbered by itself."""
    return action["action_type"].text, action["order_in_statblock"].number or 0


def _features(creature: Record) -> Iterator[Feature]:
    """The text is read, since version 2's `attacks` have wrong damage types and lack the damage bonus."""
    yield from features_in(creature, _TRAITS)
    for action in sorted(creature["actions"].items, key=_place):
        limit = (action["usage_limits.type"] or action["uses_type"]).text
        number = (action["usage_limits.param"] or action["uses_param"]).number or 0
        form = action["limited_to_form"].text
        yield Feature(
            _V2_KINDS.get(action["action_type"].text, Kind.ACTION),
            action["name"].text,
            (f"({form}) " if form else "") + action["desc"].text,
            recharge=number if limit in ("RECHARGE", "RECHARGE_ON_ROLL") else 0,
            uses=number if limit == "PER_DAY" else int(limit == "RECHARGE_AFTER_REST"),
            short_rest=limit == "RECHARGE_AFTER_REST",
            cost=action["legendary_action_cost"].number or 0,
        )
    yield from features_in(creature, _V1_LISTS)


def _read_creature(creature: Record, reading: Reading) -> None:
    entry = stat_block(
        reading,
        creature["name"].text,
        max_hp=creature["hit_points"],
        dice=creature["hit_dice"],
        armor_class=creature["armor_class"],
        dexterity=_score(creature, "dexterity"),
        initiative_bonus=creature["initiative_bonus"],
        defences=[
            _defences(creature, "resistances", "resistance"),
            _defences(creature, "immunities", "immunity"),
            _defences(creature, "vulnerabilities", "vulnerability"),
        ],
    )
    complete(
        reading,
        entry,
        scores=[_score(creature, name) for name in ABILITIES],
        saves=_saves(creature),
        challenge=(creature["challenge_rating"] or creature["challenge_rating_text"] or creature["cr"]).text,
        size=(creature["size.name"] or creature["size"]).text,
        condition_immunities=(creature["resistances_and_immunities"] or creature)[
            "condition_immunities"
        ].listed,
        features=_features(creature),
        legendary_actions=legendary_count(creature["legendary_desc"].text),
    )
    reading.add(entry)


def read(record: Record, reading: Reading) -> None:
    if not _is_dump(record):
        _read_creature(record, reading)
        return
    parts: dict[str, dict[str, list[object]]] = defaultdict(lambda: defaultdict(list))
    for row in record.items:
        if key := _PARTS.get(row["model"].text):
            parts[row["fields.parent"].text][key].append(row["fields"].value)
    if not parts:
        reading.remark(
            "A dump keeps actions and traits in CreatureAction.json and CreatureTrait.json. "
            "To have them, join the three files into one list."
        )
    for row in record.items:
        if row["model"].text == _CREATURE and isinstance(fields := row["fields"].value, dict):
            _read_creature(Record(fields | parts.pop(row["pk"].text, {})), reading)
