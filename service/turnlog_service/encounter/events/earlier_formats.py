"""What the events of earlier formats meant, where that differs from today."""

from google.protobuf.struct_pb2 import Struct, Value
from msgspec.structs import replace

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.event_pb2 import Attempt, Event
from turnlog_service.encounter.events.evolve_attempts import noted
from turnlog_service.encounter.forms import pack
from turnlog_service.encounter.state import PASSING_ROLL, Fight, Pause

# Logs of format 1 name no ruleset. They were played with this one's arithmetic, and nobody died by a rule.
FIRST_RULESET = "dnd5e"
FIRST_RULESET_OPTIONS = pack(Struct(fields={"no_death_saves": Value(bool_value=True)}))

# Up to format 2, a concentration check was no attempt. Events of its own said that it was owed.
_LAST_WITHOUT_CHECKS = 2


def roll_key(key: str) -> str:
    return PASSING_ROLL + key if key.startswith("concentration:") else key


def concentration_tested(fight: Fight, tested: ev.ConcentrationTested, event: Event) -> Fight:
    if event.format <= _LAST_WITHOUT_CHECKS:
        attempt = Attempt(target_id=tested.combatant_id, save="constitution", check="concentration_check")
        attempt.action.save_dc, attempt.hit_sequence = tested.dc, event.sequence
        fight = replace(
            fight, owed_checks=(*fight.owed_checks, Pause(event.sequence, ev.ATTEMPT_STEP_ROLL, attempt, ""))
        )
    return noted(fight, event)


def without_lapsed_checks(fight: Fight, event: Event) -> Fight:
    """They lapsed with the last effect, and no event said so."""
    if event.format > _LAST_WITHOUT_CHECKS:
        return fight
    sources = {effect.source_id for effect in fight.effects.values() if effect.concentration}
    return replace(
        fight, owed_checks=tuple(one for one in fight.owed_checks if one.attempt.target_id in sources)
    )


def concentration_settled(fight: Fight, settled: ev.ConcentrationSettled, event: Event) -> Fight:
    if event.format <= _LAST_WITHOUT_CHECKS:
        oldest = next(
            (one for one in fight.owed_checks if one.attempt.target_id == settled.combatant_id), None
        )
        fight = replace(fight, owed_checks=tuple(check for check in fight.owed_checks if check is not oldest))
    return noted(fight, event)
