"""Turns how long an effect lasts into the moment at which it ends."""

from collections.abc import Iterable, Sequence

from turnlog.v1 import effect_pb2
from turnlog.v1.effect_pb2 import Duration, Expiry
from turnlog.v1.view_pb2 import PHASE_TURNS
from turnlog_service.encounter.state import Fight
from turnlog_service.encounter.system import System


def _turns_to_come(system: System, fight: Fight, combatant_ids: Iterable[str]) -> set[str]:
    """Those of these combatants who have yet to begin a turn in this round."""
    if fight.phase != PHASE_TURNS:
        return set(combatant_ids)
    coming = fight.placed_later()
    if system.picks_turns:
        coming.update(set(combatant_ids) - fight.acted)
    return coming.union(fight.delaying)


def expiries(
    system: System, fight: Fight, duration: Duration, timers: Sequence[str]
) -> Sequence[Expiry | None]:
    """One for each of `timers`, which are the ids of those whose turns `duration.until` means."""
    now, turn, by_round = max(fight.round, 1), fight.active, system.effects_by_round
    own_turns = dict.fromkeys(i for i in turn.waiting_ids if i not in turn.extra_ids) if turn else {}
    if rounds := duration.rounds:
        if fight.phase != PHASE_TURNS:
            return [Expiry(round=now + rounds - 1)] * len(timers)
        actor = "" if by_round else next(iter(own_turns), "")
        return [Expiry(round=now + rounds, combatant_id=actor, at_start=by_round or bool(actor))] * len(
            timers
        )
    if not duration.until:
        return [None] * len(timers)
    to_come = _turns_to_come(system, fight, timers)
    at_start = duration.until == effect_pb2.UNTIL_START_OF_TURN

    def expiry(timer: str) -> Expiry:
        if timer in own_turns and not at_start:
            this_round = duration.until == effect_pb2.UNTIL_END_OF_TURN
        else:
            this_round = timer in to_come
        due = now if this_round else now + 1
        if by_round:
            return Expiry(round=due, at_start=at_start and not this_round)
        return Expiry(round=due, combatant_id=timer, at_start=at_start)

    return [expiry(timer) for timer in timers]
