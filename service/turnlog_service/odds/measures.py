"""A simulation's measures in words, for the terminal and the page."""

from collections.abc import Sequence
from typing import NamedTuple

from turnlog.v1.odds_pb2 import Estimate, Simulation


class Measure(NamedTuple):
    # Of `Simulation`.
    field: str
    title: str
    is_share: bool
    meaning: str = ""

    def of(self, result: Simulation) -> Estimate | None:
        return getattr(result, self.field) if result.HasField(self.field) else None  # type: ignore[arg-type]


OF_THE_FIGHT = (
    Measure("party_wins", "The party wins", True),
    Measure("foes_win", "The foes win", True),
    Measure("someone_drops", "A character drops", True, "At least one is at 0 hit points at some time."),
    Measure("someone_dies", "A character dies", True, "Before the fight is decided."),
    Measure("rounds", "Rounds", False),
    Measure("hit_points_left", "Hit points left", True, "The party's, of their full ones."),
)
OF_THE_SYSTEM = (
    Measure("spells_lost", "Spells lost in a fight", False),
    Measure("share_of_spells_lost", "Spells lost, of those begun", True),
    Measure("party_first", "The party goes first", True, "Of all rounds. Going together does not count."),
    Measure("double_turns", "Double turns", True, "Turns that follow one's last with no foe's in between."),
    Measure("longest_wait", "Longest wait", False, "The most turns that anyone sits through, in a fight."),
    Measure("rolls_per_round", "Rolls in a round", False, "Those that the initiative system asks for."),
)
LEFT_OUT = (
    "There is no map, so everyone can reach everyone, and an area holds two. Nobody flees, hides, reacts or "
    "uses an action that neither hurts nor heals."
)


def telling(measures: Sequence[Measure], results: Sequence[Simulation]) -> list[Measure]:
    """Where nobody casts, nothing is said of spells."""
    casting = any(result.HasField("share_of_spells_lost") for result in results)
    return [measure for measure in measures if casting or "spells" not in measure.field]


def worded(estimate: Estimate | None, is_share: bool) -> str:
    """Such as "72% (69 to 75)"."""
    if estimate is None:
        return "none"
    if not is_share:
        return f"{estimate.value:.2f} ({estimate.low:.2f} to {estimate.high:.2f})"
    places = int(estimate.high - estimate.low < 0.02)
    value, low, high = (
        f"{100 * share:.{places}f}" for share in (estimate.value, estimate.low, estimate.high)
    )
    return f"{value}% ({low} to {high})"
