"""Applies outcomes and changes of vitals, and keeps the recent ones for an overrule."""

from msgspec.structs import replace

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.combatant_pb2 import Vitals
from turnlog.v1.event_pb2 import Event
from turnlog_service.encounter.state import Fight, Pause, Recent, Result

# Far more than a round at a real table has. Past it, the outcomes so far can no longer be overruled.
_MOST_RECENT = 5_000


def _with_event(recent: Recent | None, event: Event) -> Recent | None:
    if recent is None or len(recent.events) >= _MOST_RECENT:
        return None
    return Recent(recent.round, recent.before, (*recent.events, event))


def noted(fight: Fight, event: Event) -> Fight:
    return replace(fight, recent=_with_event(fight.recent, event)) if fight.recent else fight


def with_vitals(fight: Fight, combatant_id: str, vitals: Vitals, event: Event) -> Fight:
    combatants = fight.combatants.copy()
    combatants[combatant_id] = combatants[combatant_id].with_vitals(vitals)
    return replace(fight, combatants=combatants, recent=fight.recent and _with_event(fight.recent, event))


def paused(fight: Fight, pausing: ev.AttemptPaused, event: Event) -> Fight:
    pause = Pause(event.sequence, pausing.step, pausing.attempt, event.sender.id)
    if pause.attempt.check:
        return replace(fight, owed_checks=(*fight.owed_checks, pause))
    return replace(fight, paused=(*fight.paused, pause))


def resumed(fight: Fight, resuming: ev.AttemptResumed, event: Event) -> Fight:
    waiting, owed = (
        tuple(pause for pause in pauses if pause.sequence != resuming.sequence)
        for pauses in (fight.paused, fight.owed_checks)
    )
    return replace(fight, paused=waiting, owed_checks=owed)


def judged(fight: Fight, outcome: ev.Judged, event: Event) -> Fight:
    attempt, recent = outcome.attempt, fight.recent
    key = attempt.target_id
    if attempt.check:
        # The round also keeps one that was called, so that it is not asked for again.
        made = {attempt.key: Result(attempt.total, (), (key,))} if attempt.key else {}
        return replace(fight, rolls=made | fight.rolls)
    if recent is None or recent.round != fight.round or len(recent.events) >= _MOST_RECENT:
        recent = Recent(fight.round, {}, ())
    before = recent.before if key in recent.before else recent.before | {key: fight.combatants[key]}
    return replace(fight, recent=Recent(fight.round, before, (*recent.events, event)))


def overruled(fight: Fight, change: ev.Overruled, event: Event) -> Fight:
    key, withdrawn = change.attempt.target_id, set(change.withdrawn_sequences)
    return replace(
        with_vitals(fight, key, change.vitals, event),
        castings=fight.castings | {key: change.casting} if change.HasField("casting") else fight.castings,
        owed_checks=tuple(
            check for check in fight.owed_checks if check.attempt.hit_sequence not in withdrawn
        ),
        paused=tuple(pause for pause in fight.paused if pause.sequence not in withdrawn),
    )


def paused_without(paused: tuple[Pause, ...], gone: str) -> tuple[Pause, ...]:
    """A save stays owed when its actor leaves."""
    return tuple(
        pause
        for pause in paused
        if gone != pause.attempt.target_id
        and (gone != pause.attempt.actor_id or (pause.attempt.save and pause.step <= ev.ATTEMPT_STEP_OUTCOME))
    )


def recent_without(recent: Recent | None, gone: str) -> Recent | None:
    """Someone who comes back under the same id has no past."""
    if recent is None or gone not in recent.before:
        return recent
    events = tuple(
        event
        for event in recent.events
        if gone not in (event.judged.attempt.target_id, event.overruled.attempt.target_id)
    )
    return Recent(recent.round, {key: who for key, who in recent.before.items() if key != gone}, events)
