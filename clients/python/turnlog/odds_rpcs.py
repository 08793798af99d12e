"""The calls for odds and simulations."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from turnlog.arguments import Form, Several, form, several
from turnlog.plans import Step, whole
from turnlog.v1 import odds_pb2 as pb
from turnlog.v1.combatant_pb2 import Entry


def get_odds(
    encounter_id: str,
    combatant_ids: Several = (),
    *,
    action: str = "",
    declaration: Form | None = None,
    against: Iterable[Form] = (),
    armor_classes: Sequence[int] = (),
) -> Step[pb.GetOddsResponse]:
    """When each saved action is likely to land, and what it is likely to do. With no ids, for all you
    play."""
    forms: dict[str, Any] = {"declaration": form(declaration), "against": [form(one) for one in against]}
    request = pb.GetOddsRequest(
        encounter_id=encounter_id,
        combatant_ids=several(combatant_ids),
        action=action,
        armor_classes=armor_classes,
        **forms,
    )
    return Step(request, whole)


def simulate(
    encounter_id: str = "",
    *,
    entries: Iterable[Entry] = (),
    variants: Iterable[str | pb.Variant] = (),
    ruleset_id: str = "",
    ruleset_options: Form | None = None,
    fights: int = 0,
    seed: int = 0,
) -> Iterator[Step[pb.SimulateResponse]]:
    """Progress, and last of all the results. A variant may be just a system's id. Stop reading to cancel."""
    forms: dict[str, Any] = {"ruleset_options": form(ruleset_options)}
    request = pb.SimulateRequest(
        encounter_id=encounter_id,
        entries=entries,
        variants=[pb.Variant(system_id=one) if isinstance(one, str) else one for one in variants],
        ruleset_id=ruleset_id,
        fights=fights,
        seed=seed,
        **forms,
    )
    yield Step(request, whole)
