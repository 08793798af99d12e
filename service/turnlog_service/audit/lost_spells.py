"""Finds the spells that came to nothing: those lost while being cast, and those whose concentration broke."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from turnlog.v1.event_pb2 import EFFECT_END_CONCENTRATION, EFFECT_END_REMOVED
from turnlog_service.audit.entries import Entry, Names
from turnlog_service.views.overruled import Overruled


class LostSpell(NamedTuple):
    round: int
    caster_id: str
    text: str
    # Set when concentration broke: one of the effects that ended with it.
    effect_id: str = ""


def _by_choice(caster_id: str, entries: Sequence[Entry], at: int) -> bool:
    """The log gives the same cause when a caster lets go, or turns to another spell."""
    before = entries[at - 1].event if at else None
    if before and before.concentration_settled.combatant_id == caster_id:
        return False
    if before and before.effect_ended.cause == EFFECT_END_REMOVED:
        return before.effect_ended.effect.source_id == caster_id
    if before and before.action_recorded.actor_id == caster_id:
        return True
    for index in range(at, len(entries)):
        event = entries[index].event
        if event.effect_ended.cause != EFFECT_END_CONCENTRATION:
            begun = (event.effect_applied.effect, event.effect_resisted.effect)
            anew = any(effect.concentration and effect.source_id == caster_id for effect in begun)
            return anew or event.action_recorded.actor_id == caster_id
    return False


class LostSpells:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._lost: list[LostSpell] = []

    def __iter__(self) -> Iterator[LostSpell]:
        return iter(self._lost)

    def follow(self, entries: Sequence[Entry], overruled: Overruled) -> None:
        """Takes the entries of a revision that stands."""
        ending = ""
        for at, entry in enumerate(entries):
            event, kind, earlier, ending = entry.event, entry.kind, ending, ""
            if event in overruled:
                continue
            if kind == "spell_lost" and (casting := event.spell_lost.casting).spell:
                self._lost.append(LostSpell(event.round, casting.combatant_id, entry.text))
            elif kind == "effect_ended" and event.effect_ended.cause == EFFECT_END_CONCENTRATION:
                effect = event.effect_ended.effect
                # A spell on several bearers ends once for each.
                if (ending := effect.source_id) not in ("", earlier) and not _by_choice(ending, entries, at):
                    text = f"{self._names(ending)} loses concentration on {effect.name}."
                    self._lost.append(LostSpell(event.round, ending, text, effect.id))
