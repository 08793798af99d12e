"""What a target lost through an outcome besides hit points, and how an overrule gives it back."""

from collections.abc import Collection

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.effect_pb2 import Effect
from turnlog.v1.event_pb2 import Attempt
from turnlog.v1.turn_pb2 import Casting
from turnlog_service.encounter import concentration
from turnlog_service.encounter.ruleset import HITS, SUCCESSES
from turnlog_service.encounter.sheets import defences
from turnlog_service.encounter.state import Recent
from turnlog_service.encounter.table import Table


def strikes(attempt: Attempt) -> bool:
    """Whether the outcome spoils a spell, even with no damage."""
    if attempt.save:
        return attempt.outcome not in SUCCESSES and not attempt.effect_id
    return attempt.outcome in HITS


def _types_taken(hit: ev.Damaged) -> set[str]:
    return {defences.plain(part.damage_type) for part in hit.parts or [hit] if part.taken}


class Aftermath:
    """`void` has the sequence numbers of the outcome, and of the saves that followed from it."""

    def __init__(self, recent: Recent, attempt: Attempt, void: Collection[int]) -> None:
        self._attempt = attempt
        self.casting: Casting | None = None
        self.checks: list[int] = []
        self._ended: list[Effect] = []
        self._stopped_ids: set[str] = set()
        # What has happened to the target since, and still counts.
        self.struck_anyway = self._distracted_anyway = False
        self._types_taken_anyway: set[str] = set()

        key, first, from_void, gone = attempt.target_id, min(void), False, set(void)
        gone.update(sequence for event in recent.events for sequence in event.overruled.void_sequences)
        for event in (event for event in recent.events if event.sequence > first):
            hit, ended, settled = event.damaged, event.effect_ended, event.concentration_settled
            other = event.judged.attempt if event.HasField("judged") else event.overruled.attempt
            if hit.target_id == key:
                from_void = hit.judged_sequence in void
                if hit.taken and hit.judged_sequence not in gone:
                    self.struck_anyway = self._distracted_anyway = True
                    self._types_taken_anyway |= _types_taken(hit)
            elif other.target_id == key:
                self.struck_anyway |= strikes(other) and event.sequence not in gone
            elif event.concentration_tested.combatant_id == key and from_void:
                self.checks.append(event.sequence)
            elif settled.combatant_id == key:
                self._distracted_anyway |= not settled.held and settled.check_sequence not in self.checks
            elif (
                event.effect_changed.effect.bearer_id == key
                and event.effect_changed.effect.stopped
                and from_void
            ):
                self._stopped_ids.add(event.effect_changed.effect.id)
            elif event.spell_lost.casting.combatant_id == key:
                self.casting = event.spell_lost.casting
            elif ended.effect.judged_sequence not in gone and self._caused(ended):
                self._ended.append(ended.effect)

    def _caused(self, ended: ev.EffectEnded) -> bool:
        effect, attempt = ended.effect, self._attempt
        if ended.cause == ev.EFFECT_END_REPLACED:
            return (effect.bearer_id, effect.source_id) == (attempt.target_id, attempt.actor_id)
        if ended.cause == ev.EFFECT_END_SAVED:
            return effect.id == attempt.effect_id
        return ended.cause == ev.EFFECT_END_CONCENTRATION and effect.source_id == attempt.target_id

    def give_back_effects(self, table: Table) -> None:
        fight, key = table.fight, self._attempt.target_id
        concentrates = not (
            self._distracted_anyway or fight.unable(fight.combatants[key]) or concentration.held(fight, key)
        )
        for effect in self._ended:
            lasts = effect.bearer_id in fight.combatants and not 0 < effect.expiry.round < fight.round
            held_by_target = effect.concentration and effect.source_id == key
            if lasts and effect.id not in table.fight.effects and (concentrates or not held_by_target):
                table.emit(ev.EffectApplied(effect=effect))
        for effect in fight.effects.values():
            if effect.id in self._stopped_ids and effect.stopped:
                resumed = ev.EffectChanged(effect=effect)
                resumed.effect.stopped = False
                if self._types_taken_anyway.isdisjoint(effect.recurring.stopped_by):
                    table.emit(resumed)
