"""A house rule: the sides roll each round, then take turns to send one member forward."""

from collections.abc import Iterator, Sequence

from turnlog.v1.event_pb2 import Event
from turnlog_service.encounter.state import Combatant, Fight
from turnlog_service.encounter.system import Ask, RollCall, System
from turnlog_service.encounter.table import Table
from turnlog_service.systems.picking import between_picks, line_up, pick, yet_to_act
from turnlog_service.systems.ranking import Team, side_teams


def side_due(fight: Fight) -> Team | None:
    """The waiting side that has had the fewest turns. The higher roll goes first, and a late side last."""
    had = fight.memory.decode().split()
    return min(
        side_teams(fight, yet_to_act(fight)),
        key=lambda side: (had.count(side.key), -(side.total(fight, "initiative") or 0)),
        default=None,
    )


def send_forward(table: Table, combatant_id: str) -> None:
    side = table.fight.combatants[combatant_id].side
    line_up(table, combatant_id, f"{side} turn", "sent forward by their side")


class AlternatingSides(System):
    id = "alternating"
    name = "Alternating sides"
    summary = "Each round the sides roll a d6. Highest first, they take turns to pick one member to act."
    picks_turns = True
    reduces = frozenset({"round_opened", "turn_began"})

    def reduce(self, fight: Fight, event: Event) -> bytes:
        """Remembers the side of each turn in this round."""
        if event.HasField("round_opened"):
            return b""
        actor = fight.combatants[event.turn_began.places[0].combatant_id]
        return fight.memory + f" {side_teams(fight, [actor])[0].key}".encode()

    def rolls_due(self, fight: Fight, entrants: Sequence[Combatant]) -> Iterator[RollCall]:
        for side in side_teams(fight, entrants):
            yield side.call("initiative", "1d6", "initiative")

    def asks(self, fight: Fight) -> Iterator[Ask]:
        if between_picks(fight) and (side := side_due(fight)):
            choosers = [who.id for who in side.members]
            yield pick("Who goes forward?", choosers, side.members, send_forward)
