"""Finds the installed systems, built-in or not, through the `turnlog.systems` entry point."""

from collections.abc import Mapping
from functools import cache

from turnlog.v1.system_pb2 import Choice, SystemDescription
from turnlog_service import plugins
from turnlog_service.encounter import forms
from turnlog_service.encounter.system import System
from turnlog_service.refusal import invalid, quoted

# Enough to replay and export an encounter whose plug-in is missing, but not to play it.
STAND_IN = System()


def describe(system: System) -> SystemDescription:
    return SystemDescription(
        id=system.id,
        name=system.name,
        summary=system.summary,
        options=forms.describe(system.options_type),
        traits=forms.describe(system.traits_type),
        declaration=forms.describe(system.declaration_type),
        action_kinds=[Choice(id=kind, label=forms.label(kind)) for kind in system.action_kinds],
        ruleset_id=system.ruleset,
        unused_sheet_fields=system.unused_sheet_fields,
    )


@cache
def installed() -> Mapping[str, System]:
    return plugins.load("turnlog.systems", System, describe)


def require(system_id: str) -> System:
    if system := installed().get(system_id.strip().lower()):
        return system
    raise invalid(
        "UNKNOWN_SYSTEM", f"There is no system {quoted(system_id)}.", f"Use: {', '.join(installed())}."
    )


def for_replay(system_id: str) -> System:
    return installed().get(system_id, STAND_IN)
