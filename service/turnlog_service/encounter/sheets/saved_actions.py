"""What follows from an action as it is written on a sheet."""

from collections.abc import Sequence

from turnlog.v1 import action_pb2 as pb
from turnlog.v1.action_pb2 import Action, Counter
from turnlog.v1.combatant_pb2 import Sheet
from turnlog_service.encounter.sheets.defences import MAGICAL

LEGENDARY_ACTIONS = "Legendary actions"
_USUAL_LEGENDARY_ACTIONS = 3

SPELLS = (pb.CATEGORY_SPELL, pb.CATEGORY_CANTRIP)
WEAPONS = (pb.CATEGORY_MELEE, pb.CATEGORY_LIGHT_MELEE, pb.CATEGORY_HEAVY_MELEE, pb.CATEGORY_RANGED)
_MELEE = ("melee", "attack", "strike")
# The names that systems have for each category's kind of action, the closest first.
_KINDS = {
    pb.CATEGORY_MELEE: _MELEE,
    pb.CATEGORY_LIGHT_MELEE: ("light_melee", *_MELEE),
    pb.CATEGORY_HEAVY_MELEE: ("heavy_melee", *_MELEE),
    pb.CATEGORY_NATURAL: _MELEE,
    pb.CATEGORY_RANGED: ("ranged", "missile", "attack", "strike"),
    pb.CATEGORY_SPELL: ("spell",),
    pb.CATEGORY_CANTRIP: ("cantrip", "spell"),
    pb.CATEGORY_BREATH: ("power",),
    pb.CATEGORY_POWER: ("power",),
    pb.CATEGORY_DEVICE: ("device", "item"),
}
ATTACK_KINDS = frozenset(kind for weapon in WEAPONS for kind in _KINDS[weapon])


def find(sheet: Sheet, name: str) -> Action | None:
    folded = name.casefold()
    return next((action for action in sheet.actions if action.name.casefold() == folded), None)


def parts(sheet: Sheet, action: Action) -> list[Action]:
    """The actions that a multiattack uses, or else the action itself."""
    return [part for name in action.multiattack if (part := find(sheet, name))] or [action]


def is_attack(action: Action) -> bool:
    return action.attack or action.HasField("attack_bonus") or bool(action.attack_dice)


def category(sheet: Sheet, action: Action) -> pb.Category.ValueType:
    """A multiattack that names none has that of its first part."""
    if action.category:
        return action.category
    first = parts(sheet, action)[0]
    if first.category:
        return first.category
    if first.HasField("casting_time"):
        return pb.CATEGORY_SPELL
    return pb.CATEGORY_MELEE if is_attack(first) else pb.CATEGORY_OTHER


def kind_in(kinds: Sequence[str], of: pb.Category.ValueType) -> str:
    """The one of a system's kinds of action that suits a category."""
    return next((kind for kind in (*_KINDS.get(of, ()), "other") if kind in kinds), kinds[0])


def tags(action: Action) -> list[str]:
    return [*action.tags, MAGICAL] if action.category in SPELLS else action.tags[:]


def costs(action: Action) -> list[tuple[str, int]]:
    """The counters that a use spends, by their names in lower case, and how many of each."""
    found = []
    if action.counter or action.uses or action.recharge:
        found.append(((action.counter or action.name).casefold(), 1))
    if action.legendary_cost:
        found.append((LEGENDARY_ACTIONS.casefold(), action.legendary_cost))
    return found


def counters_of(sheet: Sheet) -> dict[str, Counter]:
    """Those that the sheet lists, then those that its actions imply, by their names in lower case."""
    found = {counter.name.casefold(): counter for counter in sheet.counters}
    for action in sheet.actions:
        if action.uses or action.recharge:
            name = action.counter or action.name
            refresh = pb.REFRESH_SHORT_REST if action.recharge else pb.REFRESH_UNSPECIFIED
            implied = Counter(name=name, max=action.uses or 1, recharge=action.recharge, refresh=refresh)
            found.setdefault(name.casefold(), implied)
        if action.legendary_cost:
            implied = Counter(name=LEGENDARY_ACTIONS, max=_USUAL_LEGENDARY_ACTIONS, refresh=pb.REFRESH_TURN)
            found.setdefault(LEGENDARY_ACTIONS.casefold(), implied)
    return found
