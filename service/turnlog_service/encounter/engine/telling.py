"""Whether a player's step has told them something, which an undo could not take back."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.event_pb2 import Event
from turnlog_service.encounter.events.evolve import LEDGER_KINDS
from turnlog_service.encounter.state import Fight


def _is_seen_foe(fight: Fight, combatant_id: str) -> bool:
    who = fight.combatants.get(combatant_id)
    return who is not None and not who.hidden and not fight.in_party(who)


def _unveils(fight: Fight, began: ev.TurnBegan) -> bool:
    return any(place.veiled and _is_seen_foe(fight, place.combatant_id) for place in began.places)


def _never(fight: Fight, payload: object) -> bool:
    return False


# Whether an event tells. A kind that is not named here does.
_TELLS: Mapping[str, Callable[[Fight, Any], bool]] = {
    "damaged": lambda f, p: _is_seen_foe(f, p.target_id),
    "healed": lambda f, p: _is_seen_foe(f, p.target_id),
    "judged": lambda f, p: _is_seen_foe(f, p.attempt.target_id) and not p.attempt.called,
    "vitals_set": lambda f, p: _is_seen_foe(f, p.combatant_id),
    "effect_applied": lambda f, p: _is_seen_foe(f, p.effect.bearer_id),
    "effect_resisted": lambda f, p: _is_seen_foe(f, p.effect.bearer_id),
    "casting_completed": lambda f, p: _is_seen_foe(f, p.casting.combatant_id),
    "spell_lost": lambda f, p: _is_seen_foe(f, p.casting.combatant_id),
    "combatant_edited": lambda f, p: p.revealed,
    "turn_began": _unveils,
    **dict.fromkeys(
        (
            *("declared", "action_recorded", "attempt_paused", "attempt_resumed", "choice_made", "ruled"),
            *("turn_ended", "turn_delayed", "delay_ended", "slot_skipped", "order_changed", "round_opened"),
            *("effect_changed", "effect_ended", "concentration_tested", "concentration_settled"),
            *("casting_began", "counter_set", "note_added", "command_passed_over", "rested", *LEDGER_KINDS),
        ),
        _never,
    ),
}


def tells(fight: Fight, events: Iterable[Event]) -> bool:
    """`fight` is as the events left it."""
    for event in events:
        kind = event.WhichOneof("kind") or ""
        if kind not in _TELLS or _TELLS[kind](fight, getattr(event, kind)):
            return True
    return False
