"""What a system or a ruleset may do to a fight, beside emitting events. docs/plugins.md describes each.

With the modules beside it, this is all of the encounter that a plug-in imports. The rooms may change freely.
"""

from turnlog_service.encounter.health import counters
from turnlog_service.encounter.health.conditions import defences_of
from turnlog_service.encounter.health.damage import change_vitals
from turnlog_service.encounter.health.vitals import killed, stabilized
from turnlog_service.encounter.rolls.attempt_prompts import once_a_round
from turnlog_service.encounter.rolls.contests import contest_of, outcome_id
from turnlog_service.encounter.rolls.resolving import judge, owe, settle
from turnlog_service.encounter.sheets import defences, saved_actions
from turnlog_service.encounter.turns import active_turn, order
from turnlog_service.encounter.turns.answers import make_roll
from turnlog_service.encounter.turns.awaited import initiative_rolls, undeclared

__all__ = [
    "active_turn",
    "change_vitals",
    "contest_of",
    "counters",
    "defences",
    "defences_of",
    "initiative_rolls",
    "judge",
    "killed",
    "make_roll",
    "once_a_round",
    "order",
    "outcome_id",
    "owe",
    "saved_actions",
    "settle",
    "stabilized",
    "undeclared",
]
