"""Defences that cancel, halve and double damage."""

from collections.abc import Collection

from turnlog.v1.combatant_pb2 import Sheet
from turnlog_service.encounter.defences import working
from turnlog_service.encounter.ruleset import Amounts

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


def _taken(sheet: Sheet, damage_type: str, amount: int, tags: Collection[str], resists_all: bool) -> int:
    if not amount or working(sheet.immunities, damage_type, tags):
        return 0
    resistances = [defence.amount for defence in working(sheet.resistances, damage_type, tags)]
    vulnerabilities = [defence.amount for defence in working(sheet.vulnerabilities, damage_type, tags)]
    # A defence with a number changes the damage by that number, before any halving.
    amount = max(
        0, amount + max(filter(None, vulnerabilities), default=0) - max(filter(None, resistances), default=0)
    )
    if resists_all or None in resistances:
        amount //= 2
    return amount * 2 if None in vulnerabilities else amount


def after_defences(sheet: Sheet, dealt: Amounts, tags: Collection[str], resists_all: bool = False) -> Amounts:
    """Each type by itself: immunity, then resistance, then vulnerability."""
    if not (resists_all or sheet.immunities or sheet.resistances or sheet.vulnerabilities):
        return dealt
    return {kind: _taken(sheet, kind, amount, tags, resists_all) for kind, amount in dealt.items()}
