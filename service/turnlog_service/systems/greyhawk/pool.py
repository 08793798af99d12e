"""The dice that a Greyhawk declaration rolls, and the actions that it leaves open."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from msgspec import Struct

from turnlog.v1 import greyhawk_pb2 as pb
from turnlog.v1.greyhawk_pb2 import GreyhawkDeclaration, GreyhawkOptions, GreyhawkTraits
from turnlog_service.encounter.forms import choice_id, slug, typed
from turnlog_service.refusal import invalid, quoted
from turnlog_service.systems.declaring import bad_declaration

DICE = {
    "ranged": 4,
    "light_melee": 4,
    "melee": 6,
    "move": 6,
    "swap_gear": 6,
    "other": 6,
    "heavy_melee": 8,
    "spell": 10,
}
SIZES = (2, 3, 4, 6, 8, 10, 12)
LIGHT_TO_HEAVY = ("light_melee", "melee", "heavy_melee")
ATTACKS = ("ranged", *LIGHT_TO_HEAVY)
# Twice this many, for advantage, still fit in a dice expression.
MAX_POOL = 20


class Die(Struct):
    category: str
    sides: int
    count: int = 1

    def shrink(self) -> None:
        self.sides = max((size for size in SIZES if size < self.sides), default=self.sides)


def _categories(numbers: Iterable[int]) -> list[str]:
    return [choice_id(GreyhawkDeclaration, "actions", number) for number in numbers]


def words(category: str) -> str:
    return category.replace("_", " ")


def table_dice(options: GreyhawkOptions) -> dict[str, int]:
    dice = dict(DICE)
    for entry in options.dice:
        match = re.fullmatch(r"(.+?)[ :=]+1?d([1-9][0-9]?)", entry.lower())
        if not match or slug(match[1]) not in DICE:
            categories = ", ".join(map(words, DICE))
            raise invalid(
                "BAD_FORM", f"Cannot read {quoted(entry)}.", f"Write like 'spell d12', for: {categories}."
            )
        dice[slug(match[1])] = int(match[2])
    return dice


def _pool(made: GreyhawkDeclaration, options: GreyhawkOptions) -> list[Die]:
    sizes = table_dice(options)
    dice = [Die(category, sizes[category]) for category in _categories(made.actions)]
    if made.action_set:
        largest = max(_categories(made.action_set), key=sizes.__getitem__)
        dice.append(Die(largest, sizes[largest]))
    dice += [Die(category, sizes[category]) for category in _categories(made.bonus)]
    if not dice:
        raise bad_declaration(
            f"Name at least one action, or declare nothing. The actions are: {', '.join(map(words, DICE))}."
        )
    if len(dice) > MAX_POOL:
        raise bad_declaration(f"A declaration may roll at most {MAX_POOL} dice. Name fewer actions.")
    if made.damage_dice and options.weapon_damage_dice:
        match = re.fullmatch(r"([1-9]?)d([2-9]|[1-9][0-9])", made.damage_dice.lower())
        attack = next((die for die in dice if die.category in ATTACKS), None)
        if not match or not attack:
            raise bad_declaration(
                "Damage dice need a declared attack. Write them like 2d6, with no modifier."
            )
        attack.count, attack.sides = int(match[1] or 1), int(match[2])
    return dice


def _largest(dice: Iterable[Die], categories: Sequence[str]) -> Die | None:
    return max((die for die in dice if die.category in categories), key=lambda die: die.sides, default=None)


def _apply_rakish(made: GreyhawkDeclaration, traits: GreyhawkTraits, dice: Sequence[Die]) -> None:
    attack, move = _largest(dice, ATTACKS), _largest(dice, ["move"])
    if not traits.rakish_audacity:
        raise bad_declaration("This combatant lacks Rakish Audacity. Give them the trait, or leave it out.")
    if attack is None:
        raise bad_declaration("Rakish Audacity needs a declared attack. Add one, or leave it out.")
    if made.rakish == pb.GREYHAWK_RAKISH_ATTACK:
        attack.shrink()
    elif move:
        move.sides = min(move.sides, 4)
    else:
        raise bad_declaration("Rakish Audacity cannot speed a move that is not declared. Add the move.")


def _apply_alert(made: GreyhawkDeclaration, traits: GreyhawkTraits, dice: Sequence[Die]) -> None:
    if not traits.alert:
        raise bad_declaration("This combatant lacks Alert. Give them the trait, or leave it out.")
    largest_first = list(dict.fromkeys(die.category for die in sorted(dice, key=lambda die: -die.sides)))
    chosen = _categories(made.alert) or largest_first[:2]
    if len(chosen) > 2 or len(set(chosen)) < len(chosen) or not set(chosen) <= set(largest_first):
        raise bad_declaration("Alert takes up to two different categories that are declared. Choose again.")
    for category in chosen:
        if die := _largest(dice, [category]):
            die.shrink()


@lru_cache(maxsize=1024)
def dice_for(form: bytes, packed_traits: bytes, options: bytes) -> tuple[str, tuple[Die, ...]]:
    """The expression that a declaration rolls, and its pool. A feat that was lost since is ignored."""
    made, traits = typed(GreyhawkDeclaration, form), typed(GreyhawkTraits, packed_traits)
    dice = _pool(made, typed(GreyhawkOptions, options))
    if made.rakish and traits.rakish_audacity:
        _apply_rakish(made, traits, dice)
    if traits.alert:
        _apply_alert(made, traits, dice)
    pool = " + ".join(f"{die.count}d{die.sides}" for die in dice)
    if traits.advantage != traits.disadvantage:
        pool = f"{{{pool}, {pool}}}{'kl1' if traits.advantage else 'kh1'}"
    return pool, tuple(dice)


def open_categories(made: GreyhawkDeclaration) -> set[str]:
    open_to = set(_categories((*made.actions, *made.action_set, *made.bonus)))
    for weight, category in enumerate(LIGHT_TO_HEAVY):
        if category in open_to:
            open_to.update(LIGHT_TO_HEAVY[:weight])
    return open_to | {"cantrip"} if "spell" in open_to else open_to


@lru_cache(maxsize=1024)
def worded(form: bytes, packed_traits: bytes, options: bytes) -> str:
    made, traits = typed(GreyhawkDeclaration, form), typed(GreyhawkTraits, packed_traits)
    # Checked apart from `dice_for`, which lets a missing feat pass.
    if made.rakish:
        _apply_rakish(made, traits, _pool(made, typed(GreyhawkOptions, options)))
    if made.alert:
        _apply_alert(made, traits, _pool(made, typed(GreyhawkOptions, options)))
    dice_for(form, packed_traits, options)
    parts = [words(category) for category in _categories(made.actions)]
    if made.action_set:
        parts.append(" and ".join(map(words, _categories(made.action_set))) + " as one")
    return ", ".join(parts + [f"bonus {words(category)}" for category in _categories(made.bonus)])
