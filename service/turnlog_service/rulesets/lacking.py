"""What a ruleset says when the sheets lack something that its rating of a fight needs."""

from collections.abc import Sequence

from turnlog.v1.odds_pb2 import Difficulty
from turnlog_service.encounter.state import Combatant


def lacking(what: str, combatants: Sequence[Combatant]) -> Difficulty | None:
    names = list(dict.fromkeys(who.group or who.name for who in combatants))
    return Difficulty(working=f"The rating needs the {what} of {', '.join(names[:6])}.") if names else None
