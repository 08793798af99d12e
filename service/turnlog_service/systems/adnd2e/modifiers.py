"""The Player's Handbook's initiative modifiers. The speed factors come from fan-kept tables."""

import re
from difflib import get_close_matches
from functools import lru_cache

from turnlog.v1 import action_pb2
from turnlog.v1.action_pb2 import Action
from turnlog.v1.adnd2e_pb2 import Adnd2eDeclaration, Adnd2eTraits
from turnlog_service.encounter.forms import choice_id, typed
from turnlog_service.encounter.toolkit import saved_actions
from turnlog_service.refusal import quoted
from turnlog_service.systems.declaring import bad_declaration

# What is added, and why.
Modifier = tuple[str, int]

# The label of a speed factor that was given as a number.
UNNAMED_WEAPON = "weapon speed"
CASTS = ("spell", "scroll")
NATURAL_WEAPONS = {"tiny": 0, "small": 3, "medium": 3, "large": 6, "huge": 9, "gargantuan": 12}
ACTIONS = {
    "breath_weapon": 1,
    "innate_ability": 3,
    "rod": 1,
    "staff": 2,
    "wand": 3,
    "ring": 3,
    "miscellaneous_item": 3,
    "potion": 4,
    "other": 0,
}
SITUATIONS = {
    "hasted": -2,
    "set_against_charge": -2,
    "higher_ground": -1,
    "waiting": 1,
    "slowed": 2,
    "wading_or_slippery": 2,
    "hindered": 3,
    "deep_water": 4,
    "foreign_environment": 6,
}
WEAPONS_BY_SPEED = {
    2: "dagger, dart, knife",
    3: "short sword",
    4: "club, hand axe, javelin, quarterstaff, warhammer",
    5: "blowgun, hand crossbow, long sword, broad sword, scimitar",
    6: "bastard sword, composite short bow, horseman's flail, horseman's mace, light lance, spear",
    7: "battle axe, short bow, composite long bow, light crossbow, footman's flail, footman's mace, "
    "footman's pick, medium lance, morning star, trident",
    8: "long bow, heavy lance, glaive, guisarme, ranseur, whip",
    9: "bardiche, halberd, khopesh, lucern hammer, partisan",
    10: "heavy crossbow, two-handed sword, voulge",
    13: "awl pike",
    15: "arquebus",
}
SEGMENTS_IN_A_ROUND = 10
# A saved weapon with no speed, and a name that the table lacks, is as fast as one of its sort.
OTHER_WEAPONS = {"mace": "footman's mace", "flail": "footman's flail", "greatsword": "two-handed sword"}
USUAL_WEAPONS = {
    action_pb2.CATEGORY_LIGHT_MELEE: "3",
    action_pb2.CATEGORY_MELEE: "5",
    action_pb2.CATEGORY_HEAVY_MELEE: "10",
    action_pb2.CATEGORY_RANGED: "7",
}
OF_CATEGORIES = {
    action_pb2.CATEGORY_NATURAL: "natural_weapons",
    action_pb2.CATEGORY_BREATH: "breath_weapon",
    action_pb2.CATEGORY_POWER: "innate_ability",
    action_pb2.CATEGORY_DEVICE: "miscellaneous_item",
}


def _letters(name: str) -> str:
    return re.sub(r"[^a-z]", "", name.lower())


SPEEDS = {name: speed for speed, names in WEAPONS_BY_SPEED.items() for name in names.split(", ")}
_BY_LETTERS = {_letters(name): name for name in SPEEDS}


def _close_names(name: str) -> list[str]:
    """A name that holds the given one, as "footman's mace" holds "mace", is closer than one spelt like it."""
    holding = [known for known in SPEEDS if _letters(name) and _letters(name) in _letters(known)]
    return holding[:4] or get_close_matches(name.lower(), SPEEDS, cutoff=0.7)


def _without_plus(weapon: str) -> tuple[str, int | None]:
    plus = re.search(r"\+ ?([0-9]{1,2})(?![0-9])", weapon)
    return (weapon.replace(plus[0], "").strip(), int(plus[1])) if plus else (weapon, None)


def weapon_speed(weapon: str) -> Modifier:
    """Takes a name or a speed factor, with any magical plus before or after it."""
    plain, plus = _without_plus(weapon)
    if re.fullmatch(r"[0-9]{1,3}", plain):
        label, speed = UNNAMED_WEAPON, int(plain)
    elif name := _BY_LETTERS.get(_letters(plain)):
        label, speed = name, SPEEDS[name]
    else:
        close = _close_names(plain)
        hint = f"Try {' or '.join(close)}, or give" if close else "Give"
        raise bad_declaration(f"The weapon {quoted(weapon)} is not in the table. {hint} its speed factor.")
    return (label, speed) if plus is None else (f"{label} (+{plus})", max(0, speed - plus))


def declaration_of(action: Action) -> dict[str, object]:
    named: dict[str, object] = {"name": action.name}
    if action.category in saved_actions.SPELLS:
        time = action.casting_time if action.HasField("casting_time") else None
        time = 1 if time is None and action.category == action_pb2.CATEGORY_CANTRIP else time
        if time is not None and time >= SEGMENTS_IN_A_ROUND:
            return named | {"action": "spell", "casting_rounds": time // SEGMENTS_IN_A_ROUND}
        return named | {"action": "spell", "casting_time": time}
    if action.HasField("speed"):
        return named | {"weapon": str(action.speed)}
    if action.category in saved_actions.WEAPONS:
        plain = _letters(_without_plus(action.name)[0])
        if plain in _BY_LETTERS:
            return {"weapon": action.name}
        return named | {"weapon": OTHER_WEAPONS.get(plain, USUAL_WEAPONS[action.category])}
    return named | {"action": OF_CATEGORIES.get(action.category, "other")}


def action_of(made: Adnd2eDeclaration, traits: Adnd2eTraits) -> str:
    if made.action:
        return choice_id(Adnd2eDeclaration, "action", made.action)
    if made.HasField("casting_time") or made.casting_rounds:
        return "spell"
    return "weapon" if made.weapon else "natural_weapons" if traits.size else "other"


def _check(action: str, made: Adnd2eDeclaration) -> None:
    times = made.HasField("casting_time") + bool(made.casting_rounds)
    if action in CASTS and times != 1:
        raise bad_declaration(f"A {action} takes time. Give either its casting time or its casting rounds.")
    if action not in CASTS and times:
        raise bad_declaration("Only a spell or scroll takes time to cast. Leave that out, or declare one.")
    if action == "weapon" and not made.weapon:
        raise bad_declaration("A weapon attack needs a weapon. Give its name or its speed factor.")
    if action != "weapon" and (made.weapon or made.second_weapon):
        raise bad_declaration("Only a weapon attack takes a weapon. Leave it out, or declare an attack.")
    if action != "weapon" and made.attacks > 1:
        raise bad_declaration(
            "Only a weapon makes further attacks; claw, claw, bite is one. Leave out attacks."
        )


def _of_action(action: str, made: Adnd2eDeclaration, traits: Adnd2eTraits) -> Modifier:
    if action == "weapon":
        return max(
            map(weapon_speed, filter(None, (made.weapon, made.second_weapon))), key=lambda pair: pair[1]
        )
    if action in CASTS:
        return "casting time", made.casting_time
    if action == "natural_weapons":
        size = choice_id(Adnd2eTraits, "size", traits.size) or "medium"
        return f"{size} natural weapons", NATURAL_WEAPONS[size]
    return action.replace("_", " "), ACTIONS[action]


@lru_cache(maxsize=1024)
def modifiers(form: bytes, packed_traits: bytes) -> tuple[str, tuple[Modifier, ...]]:
    """A declaration's action, and its modifiers with the action's own first."""
    made, traits = typed(Adnd2eDeclaration, form), typed(Adnd2eTraits, packed_traits)
    action = action_of(made, traits)
    _check(action, made)
    found = [_of_action(action, made, traits)]
    for number in dict.fromkeys(made.situations):
        situation = choice_id(Adnd2eDeclaration, "situations", number)
        if situation != "hasted" or action not in CASTS:
            found.append((situation.replace("_", " "), SITUATIONS[situation]))
    if made.modifier:
        found.append(("modifier", made.modifier))
    return action, tuple(found)
