"""Which events an overrule took back. It goes by what one viewer is shown, so it tells them no secret."""

from collections import defaultdict
from collections.abc import Iterable

from turnlog.v1.command_pb2 import OUTCOME_FAILURE
from turnlog.v1.event_pb2 import EFFECT_END_OVERRULED, Event


def _subject(event: Event) -> str:
    """The effect that an event begins or ends, or who loses a spell or their concentration in it."""
    attempt, settled = event.judged.attempt, event.concentration_settled
    if attempt.check == "concentration_check" and attempt.outcome == OUTCOME_FAILURE:
        return attempt.target_id
    if settled.combatant_id and not settled.held:
        return settled.combatant_id
    effect_id = event.effect_applied.effect.id or event.effect_ended.effect.id
    return effect_id or event.spell_lost.casting.combatant_id


class Overruled:
    """`event in overruled` says that an event no longer counts."""

    def __init__(self, events: Iterable[Event]) -> None:
        """`events` are, in order, at least those of each revision that has an overrule and is not undone."""
        self._outcomes: set[int] = set()
        # By kind of event and subject: the sequence numbers from a void outcome up to its overrule.
        self._spans: defaultdict[tuple[str | None, str], list[range]] = defaultdict(list)
        overrule, span = Event(), range(0)
        for event in events:
            change, effect = event.overruled, event.effect_applied.effect
            if change.void_sequences:
                overrule, span = event, range(min(change.void_sequences), event.sequence)
                self._outcomes.update(change.void_sequences)
                self._spans["spell_lost", change.casting.combatant_id].append(span)
            elif event.revision == overrule.revision and event.effect_ended.cause == EFFECT_END_OVERRULED:
                self._spans["effect_applied", _subject(event)].append(span)
            elif event.revision == overrule.revision and effect.id:
                # An effect that begins again under its old id is given back.
                self._spans["effect_ended", effect.id].append(span)
                if effect.concentration and effect.source_id == overrule.overruled.attempt.target_id:
                    self._spans["judged", effect.source_id].append(span)
                    self._spans["concentration_settled", effect.source_id].append(span)

    def __contains__(self, event: Event) -> bool:
        if not self._outcomes:
            return False
        causes = (event.sequence, event.damaged.judged_sequence, event.effect_applied.effect.judged_sequence)
        spans = self._spans.get((event.WhichOneof("kind"), _subject(event)), ())
        return not self._outcomes.isdisjoint(causes) or any(event.sequence in span for span in spans)
