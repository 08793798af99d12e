"""Immunities, weaknesses and resistances. Each weakness and resistance counts once for each blow."""

from collections.abc import Collection, Iterable

from turnlog.v1.combatant_pb2 import Sheet
from turnlog_service.encounter.ruleset import Amounts
from turnlog_service.encounter.toolkit import defences

PRECISION = "precision"


def _numbered(stored: Iterable[str], dealt: Amounts, tags: Collection[str]) -> list[tuple[int, list[str]]]:
    """The highest number of each weakness or resistance, with the types that it works against."""
    met = defences.working(stored, (kind for kind, amount in dealt.items() if amount), tags)
    met.sort(key=lambda pair: pair[0].amount or 0)
    return list({defence.damage_type: (defence.amount or 0, types) for defence, types in met}.values())


def _after_immunities(sheet: Sheet, dealt: Amounts, tags: Collection[str]) -> dict[str, int]:
    immune, own_type = defences.by_type(sheet.immunities, dealt, tags), next(iter(dealt), PRECISION)
    left = {kind: 0 if kind in immune else amount for kind, amount in dealt.items()}
    if own_type != PRECISION and PRECISION in left:
        # Precision damage is more of the attack's own type.
        left[own_type], left[PRECISION] = 0 if own_type in immune else left[own_type] + left[PRECISION], 0
    return left


def after_defences(sheet: Sheet, dealt: Amounts, tags: Collection[str]) -> Amounts:
    if not (sheet.immunities or sheet.vulnerabilities or sheet.resistances):
        return dealt
    taken = _after_immunities(sheet, dealt, tags)
    for amount, types in _numbered(sheet.vulnerabilities, taken, tags):
        taken[types[0]] += amount
    # Only one resistance works on each type. One that fits several goes last, to where it does the most good.
    resisted = dict.fromkeys(taken, 0)
    for amount, types in sorted(_numbered(sheet.resistances, taken, tags), key=lambda pair: len(pair[1])):
        gains = {kind: min(amount, taken[kind]) - resisted[kind] for kind in types}
        best = max(gains, key=gains.__getitem__)
        resisted[best] += max(0, gains[best])
    return {kind: amount - resisted[kind] for kind, amount in taken.items()}
