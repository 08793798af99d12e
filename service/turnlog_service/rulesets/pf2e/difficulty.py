"""How hard a fight is by its experience budget."""

from collections.abc import Sequence

from turnlog.v1.odds_pb2 import Difficulty
from turnlog.v1.rulesets_pb2 import Pf2eStats
from turnlog_service.encounter.forms import typed
from turnlog_service.encounter.state import Combatant
from turnlog_service.rulesets.lacking import lacking

# Of a creature, by its level less the party's. A weaker one counts for nothing.
_POINTS = {-4: 10, -3: 15, -2: 20, -1: 30, 0: 40, 1: 60, 2: 80, 3: 120, 4: 160}
# For four characters, and what each further or missing one changes.
_BUDGETS = {
    "trivial": (40, 10),
    "low": (60, 20),
    "moderate": (80, 20),
    "severe": (120, 30),
    "extreme": (160, 40),
}


def rate(party: Sequence[Combatant], foes: Sequence[Combatant]) -> Difficulty:
    stats = {who.id: typed(Pf2eStats, who.stats) for who in (*party, *foes)}
    if missing := lacking("level", [who for who in (*party, *foes) if not stats[who.id].HasField("level")]):
        return missing
    level = round(sum(stats[who.id].level for who in party) / len(party))
    leads = [stats[who.id].level - level for who in foes]
    if max(leads) > max(_POINTS):
        return Difficulty(rating="beyond extreme", working=f"A foe is {max(leads)} levels above the party.")
    points = sum(_POINTS.get(lead, 0) for lead in leads)
    budgets = {word: four + each * (len(party) - 4) for word, (four, each) in _BUDGETS.items()}
    rating = next((word for word, budget in budgets.items() if points <= budget), "beyond extreme")
    listed = ", ".join(f"{word} up to {budget}" for word, budget in budgets.items())
    return Difficulty(
        rating=rating, working=f"{points} XP at level {level}. For this party a fight is {listed}."
    )
