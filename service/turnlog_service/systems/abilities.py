"""What a sheet's Dexterity means for initiative, in the games that have it."""

from turnlog_service.encounter.state import Combatant

_AVERAGE = 10


def dexterity(who: Combatant) -> int:
    """For breaking ties: an unknown score counts as average."""
    return who.sheet.dexterity if who.sheet.HasField("dexterity") else _AVERAGE


def initiative_bonus(who: Combatant) -> int:
    """The sheet's own, or else the Dexterity modifier."""
    if who.sheet.HasField("initiative_bonus"):
        return who.sheet.initiative_bonus
    return (dexterity(who) - _AVERAGE) // 2
