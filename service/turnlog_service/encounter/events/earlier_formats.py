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
        key = tested.combatant_id
        held = [e for e in fight.effects.values() if e.concentration and e.source_id == key]
        attempt = Attempt(target_id=key, save="constitution", check="concentration_check")
        attempt.action.save_dc, attempt.hit_sequence = tested.dc, event.sequence
        attempt.secret = all(effect.secret for effect in held)
        attempt.lapses_with_effect_ids.extend(effect.id for effect in held)
        fight = replace(
            fight, checks=(*fight.checks, Pause(event.sequence, ev.ATTEMPT_STEP_ROLL, attempt, ""))
        )
    return noted(fight, event)


def concentration_settled(fight: Fight, settled: ev.ConcentrationSettled, event: Event) -> Fight:
    if event.format <= _LAST_WITHOUT_CHECKS:
        oldest = next((one for one in fight.checks if one.attempt.target_id == settled.combatant_id), None)
        fight = replace(fight, checks=tuple(check for check in fight.checks if check is not oldest))
    return noted(fight, event)
