"""Pairs an installed system with an installed ruleset."""

from turnlog_service.encounter.rules import Rules
from turnlog_service.encounter.state import Fight
from turnlog_service.encounter.system import System
from turnlog_service.refusal import not_now, quoted
from turnlog_service.rulesets import registry as rulesets
from turnlog_service.systems import registry as systems

STAND_INS = Rules(systems.STAND_IN, rulesets.STAND_IN)


def rules_named(system: System | str, ruleset_id: str = "") -> Rules:
    """For a new encounter. With no ruleset named, it is the system's own."""
    system = systems.require(system) if isinstance(system, str) else system
    return Rules(system, rulesets.require(ruleset_id or system.ruleset))


def rules_of(fight: Fight) -> Rules:
    """With a stand-in for whatever is not installed."""
    return Rules(
        systems.for_replay(fight.system_id), rulesets.installed().get(fight.ruleset_id, rulesets.STAND_IN)
    )


def check_installed(system_id: str, ruleset_id: str) -> None:
    way_out = "Install its plug-in, or export."
    if system_id not in systems.installed():
        cause = f"The system {quoted(system_id)} is not installed."
        raise not_now("SYSTEM_MISSING", cause, way_out, system_id=system_id)
    if ruleset_id not in rulesets.installed():
        cause = f"The ruleset {quoted(ruleset_id)} is not installed."
        raise not_now("RULESET_MISSING", cause, way_out, ruleset_id=ruleset_id)
