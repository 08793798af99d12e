"""Writes on a sheet only what an encounter accepts. What does not fit goes into the note."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import chain, count

from turnlog.v1 import action_pb2 as pb
from turnlog.v1.combatant_pb2 import Entry, Sheet
from turnlog.v1.effect_pb2 import EffectPlan, Recurring
from turnlog.v1.rulesets_pb2 import Dnd5eStats, OldSchoolStats, Pf2eStats
from turnlog_service.dice import notation
from turnlog_service.encounter import forms, limits
from turnlog_service.encounter.sheets.saved_actions import counters_of
from turnlog_service.refusal import Refusal, quoted
from turnlog_service.rosters.reading import Reading

# The most that is read of a list within one action, such as its types of damage.
MAX_PARTS = 20
# Leaves room for what tells namesakes apart.
_MAX_ACTION_NAME = 100
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

_WEAPONS = (
    (pb.CATEGORY_RANGED, r"bow\b|sling|\bdart|blowgun|pistol|musket"),
    (pb.CATEGORY_HEAVY_MELEE, r"great ?(?:sword|axe)|maul|glaive|halberd|\bpike|two-handed|pole ?arm"),
    (pb.CATEGORY_LIGHT_MELEE, r"dagger|short ?sword|scimitar|hand ?axe|sickle|light hammer|^club|knife"),
    (
        pb.CATEGORY_MELEE,
        r"sword|blade|axe|mace|hammer|club|cudgel|staff|spear|javelin|lance|trident|fork|flail|star\b|whip|"
        r"rapier|pick\b|harpoon|chain|shield|weapon|scythe",
    ),
)


def prose(text: str) -> str:
    """As much of a text as a sheet holds."""
    return _CONTROL.sub(" ", text[: limits.MAX_NOTE]).strip()


def label(text: str) -> str:
    return " ".join(prose(text)[:_MAX_ACTION_NAME].split())


def add_note(sheet: Sheet, text: str) -> None:
    sheet.note = prose(f"{sheet.note}\n{text}".strip())


def set_aside(reading: Reading, sheet: Sheet, what: str, text: str) -> None:
    """Puts into the note what cannot be used, with a remark."""
    line = f"{what}: {text}" if text else what
    if len(sheet.note) + len(line) >= limits.MAX_NOTE:
        reading.remark(f"the note was cut at {limits.MAX_NOTE:,} characters.", sheet.name)
    add_note(sheet, line)
    reading.keep_as_text(sheet, label(what))


@cache
def _bounds() -> dict[str, range]:
    # Of two fields with one name, the later has the wider range.
    fields = (f for form in (Dnd5eStats, OldSchoolStats, Pf2eStats) for f in forms.describe(form).fields)
    return {field.name: range(field.min, field.max + 1) for field in fields}


def set_stats(reading: Reading, sheet: Sheet, **stats: int | None) -> None:
    for key, value in stats.items():
        if value is not None and value in _bounds()[key]:
            sheet.stats[key] = value
        elif value is not None:
            reading.remark(f"{key.replace('_', ' ')} {value} is out of range, and was left out.", sheet.name)


def mark_ascending(reading: Reading, sheet: Sheet) -> None:
    """Lets a creature of a newer game fight under old-school rules."""
    if sheet.HasField("armor_class"):
        set_stats(reading, sheet, ascending_armor_class=sheet.armor_class)


def set_trait(sheet: Sheet, key: str, value: str | int | None) -> None:
    if value:
        sheet.traits[key] = value


def add_counter(sheet: Sheet, counter: pb.Counter) -> None:
    room = len(sheet.counters) < limits.MAX_LIST
    if (
        room
        and counter.name
        and counter.max
        and all(one.name.casefold() != counter.name.casefold() for one in sheet.counters)
    ):
        sheet.counters.append(counter)


def add_regeneration(
    entry: Entry, amount: int, stopped_by: Iterable[str], name: str = "Regeneration"
) -> None:
    if amount > 0 and not entry.effects:
        stoppers = [label(damage_type) for damage_type in stopped_by][:MAX_PARTS]
        recurring = Recurring(healing=str(amount), stopped_by=filter(None, stoppers))
        entry.effects.append(EffectPlan(name=name, recurring=recurring, secret=True))


def weapon_category(name: str, otherwise: "pb.Category.ValueType") -> "pb.Category.ValueType":
    return next((category for category, words in _WEAPONS if re.search(words, name.lower())), otherwise)


def has_figures(action: pb.Action) -> bool:
    return any(
        (action.attack, action.save, action.damage, action.healing, action.effects, action.multiattack)
    )


def _does_something(action: pb.Action) -> bool:
    return any((action.damage, action.save_damage, action.healing, action.effects, action.multiattack))


def _can_be_rolled(action: pb.Action) -> bool:
    plans = (*action.effects, *action.hit_effects)
    rolls = (action.damage, action.save_damage, action.healing, *(plan.recurring.damage for plan in plans))
    try:
        # A critical hit doubles the dice, and must not be the first to find that they are too long to read.
        doubled = (limits.dice(notation.with_dice_doubled(roll)) for roll in rolls if roll)
        return max(doubled, default=0) <= 2 * limits.MAX_ACTION_DICE
    except Refusal:
        return False


def fitted(reading: Reading, sheet: Sheet, actions: list[pb.Action]) -> list[pb.Action]:
    """Those that the sheet has room for. They are changed to have names of their own and to keep the
    limits."""
    room = limits.MAX_LIST - len(sheet.actions)
    if len(actions) > room:
        reading.remark(f"actions after the first {limits.MAX_LIST} were left out.", sheet.name)
    taken = {other.name.casefold() for other in sheet.actions}
    # A legendary action yields its name to the ordinary one that it copies.
    for action in sorted(actions[:room], key=lambda action: action.legendary_cost > 0):
        name = label(action.name) or "Action"
        first = [name, f"{name} (legendary)"] if action.legendary_cost else [name]
        names = chain(first, (f"{name} {number}" for number in count(2)))
        action.name = next(name for name in names if name.casefold() not in taken)
        taken.add(action.name.casefold())
        action.text = prose(action.text)
        if abs(action.attack_bonus) > 100 or action.save_dc > 100 or not _can_be_rolled(action):
            reading.remark(f"the figures of {quoted(name)} cannot be rolled, and were left out.", sheet.name)
            action.CopyFrom(
                pb.Action(name=action.name, text=action.text, legendary_cost=action.legendary_cost)
            )
        del action.hit_effects[limits.MAX_ACTION_EFFECTS :], action.effects[limits.MAX_ACTION_EFFECTS :]
    return actions[:room]


def add_fitted(reading: Reading, sheet: Sheet, actions: list[pb.Action]) -> None:
    sheet.actions.extend(actions)
    counters = counters_of(sheet)
    for action in sheet.actions:
        if action.counter.casefold() not in counters:
            action.counter = ""
        if not _does_something(action):
            reading.keep_as_text(sheet, action.name)


def add_actions(reading: Reading, sheet: Sheet, actions: list[pb.Action]) -> None:
    add_fitted(reading, sheet, fitted(reading, sheet, actions))


def add_multiattack(reading: Reading, sheet: Sheet, parts: list[pb.Action]) -> None:
    """`parts` are on the sheet already."""
    if len(parts) > limits.MAX_MULTIATTACK:
        reading.remark(
            f"a multiattack may have at most {limits.MAX_MULTIATTACK} attacks, so none was made.", sheet.name
        )
    elif len(parts) > 1:
        names = [part.name for part in parts]
        add_actions(
            reading, sheet, [pb.Action(name="Multiattack", multiattack=names, category=parts[0].category)]
        )
