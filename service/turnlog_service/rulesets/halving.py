"""Defences that cancel, halve and double damage."""

from collections.abc import Collection, Sequence

from turnlog.v1.combatant_pb2 import Sheet
from turnlog_service.encounter.ruleset import Amounts
from turnlog_service.encounter.toolkit import defences

DAMAGE_TYPES = (
    "acid",
    "bludgeoning",
    "cold",
    "fire",
    "force",
    "lightning",
    "necrotic",
    "piercing",
    "poison",
    "psychic",
    "radiant",
    "slashing",
    "thunder",
)


def _taken(amount: int, resistances: Sequence[int | None], vulnerabilities: Sequence[int | None]) -> int:
    # A defence with a number changes the damage by that number, before any halving.
    more, less = (max(filter(None, amounts), default=0) for amounts in (vulnerabilities, resistances))
    amount = max(0, amount + more - less)
    if None in resistances:
        amount //= 2
    return amount * 2 if None in vulnerabilities else amount


def after_defences(sheet: Sheet, dealt: Amounts, tags: Collection[str]) -> Amounts:
    """Each type by itself: immunity, then resistance, then vulnerability."""
    if not (sheet.immunities or sheet.resistances or sheet.vulnerabilities):
        return dealt
    immune, resistant, vulnerable = (
        defences.by_type(stored, dealt, tags)
        for stored in (sheet.immunities, sheet.resistances, sheet.vulnerabilities)
    )
    return {
        kind: _taken(amount, resistant.get(kind, ()), vulnerable.get(kind, ()))
        if amount and kind not in immune
        else 0
        for kind, amount in dealt.items()
    }
