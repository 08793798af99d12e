"""Finds the installed rulesets, built-in or not, through the `turnlog.rulesets` entry point."""

from collections.abc import Iterable, Mapping
from functools import cache

from turnlog.v1.command_pb2 import Outcome
from turnlog.v1.system_pb2 import Choice, ConditionDescription, RulesetDescription
from turnlog_service import plugins
from turnlog_service.encounter import forms
from turnlog_service.encounter.ruleset import Ruleset
from turnlog_service.encounter.toolkit import outcome_id
from turnlog_service.refusal import invalid, quoted

# Enough to show an encounter whose plug-in is missing, but not to play it.
STAND_IN = Ruleset()


def _outcomes(outcomes: Iterable[Outcome.ValueType]) -> list[Choice]:
    return [Choice(id=Outcome.Name(one), label=forms.label(outcome_id(one))) for one in outcomes]


def describe(ruleset: Ruleset) -> RulesetDescription:
    return RulesetDescription(
        id=ruleset.id,
        name=ruleset.name,
        summary=ruleset.summary,
        options=forms.describe(ruleset.options_type),
        stats=forms.describe(ruleset.stats_type),
        circumstances=forms.describe(ruleset.circumstances_type),
        conditions=[
            ConditionDescription(
                id=key,
                name=forms.label(key),
                summary=condition.summary,
                valued=condition.valued,
                offers_as_actor=condition.offers_as_actor,
                offers_as_target=condition.offers_as_target,
            )
            for key, condition in ruleset.conditions.items()
        ],
        saves=[Choice(id=save, label=forms.label(save)) for save in ruleset.saves],
        damage_types=ruleset.damage_types,
        tags=ruleset.tags,
        attack_outcomes=_outcomes(ruleset.attack_outcomes),
        save_outcomes=_outcomes(ruleset.save_outcomes),
        unused_sheet_fields=ruleset.unused_sheet_fields,
    )


@cache
def installed() -> Mapping[str, Ruleset]:
    return plugins.load("turnlog.rulesets", Ruleset, describe)


def require(ruleset_id: str) -> Ruleset:
    if ruleset := installed().get(ruleset_id.strip().lower()):
        return ruleset
    raise invalid(
        "UNKNOWN_RULESET", f"There is no ruleset {quoted(ruleset_id)}.", f"Use: {', '.join(installed())}."
    )
