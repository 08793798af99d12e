"""The formulas of Foundry's dnd5e system, such as `1d8 + @mod`. An export holds them, and not their
results."""

import re
from collections.abc import Mapping

from turnlog_service.dice import notation
from turnlog_service.refusal import Refusal
from turnlog_service.rosters.fifth.creature import proficiency_bonus
from turnlog_service.rosters.fifth.figures import ABILITIES
from turnlog_service.rosters.foundry.documents import items_of, system_of
from turnlog_service.rosters.notations import modifier
from turnlog_service.rosters.records import Record

Variables = Mapping[str, int | None]
_DICE = re.compile(r"\+?([0-9]{0,3}d[0-9]{1,3})(?=[+-]|$)")


def variables_of(actor: Record) -> dict[str, int | None]:
    """What a formula's `@names` stand for."""
    system = system_of(actor)
    level = sum(system_of(one)["levels"].number or 0 for one in items_of(actor, "class"))
    level = level or system["details.level"].number or 0
    rank = system["details.cr"].text if actor["type"].text == "npc" else str(level or "")
    proficiency = proficiency_bonus(rank) or system["attributes.prof"].number
    found = {"prof": proficiency, "attributes.prof": proficiency, "details.level": level or None}
    for key in (name[:3] for name in ABILITIES):
        found[f"abilities.{key}.mod"] = bonus = modifier(system[f"abilities.{key}.value"].number)
        found[f"abilities.{key}.dc"] = (
            None if bonus is None or proficiency is None else 8 + proficiency + bonus
        )
    casting = system["attributes.spellcasting"].text
    found["attributes.spell.dc"] = found["attributes.spelldc"] = found.get(f"abilities.{casting}.dc")
    return found


def total(variables: Variables, *terms: str) -> int | None:
    """Their sum. None when one rolls dice or names something unknown."""
    formula = " + ".join(term.removeprefix("+") for term in terms if term)[: notation.MAX_LENGTH + 1]
    try:
        filled = re.sub(r"@([\w.]+)", lambda name: f"({variables.get(name[1])})", formula)
        return Record(notation.enter(filled, ()).total).number
    except Refusal:
        return None


def dice(variables: Variables, *terms: str) -> str:
    """Their sum as dice and one number. Empty when it cannot be written so."""
    formula = "+".join(term.removeprefix("+") for term in terms if term)[: notation.MAX_LENGTH + 1]
    formula = re.sub(r"\[[^\[\]]*\]|\s", "", formula)
    rolled = _DICE.findall(formula)
    fixed = total(variables, "0", _DICE.sub("", formula))
    if fixed is None or not formula:
        return ""
    return "+".join(rolled) + (f"{fixed:+}" if fixed else "") if rolled else str(fixed)
