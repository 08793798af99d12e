"""Popcorn initiative: whoever has just acted names who goes next."""

from collections.abc import Iterator, Sequence
from functools import partial

from turnlog.v1.popcorn_pb2 import PopcornMemory, PopcornOptions
from turnlog_service.encounter.forms import typed
from turnlog_service.encounter.state import Combatant, Fight
from turnlog_service.encounter.system import Ask, Question, RollCall, System
from turnlog_service.encounter.table import Table
from turnlog_service.systems.picking import between_picks, line_up, pick, yet_to_act
from turnlog_service.systems.ruling import rule


def _next(table: Table, combatant_id: str) -> None:
    line_up(table, combatant_id, f"{table.fight.combatants[combatant_id].side} turn", "named to go next")


def _rolled(candidates: Sequence[Combatant], table: Table, face: int) -> None:
    _next(table, candidates[face - 1].id)


def _opens_next_round(table: Table, combatant_id: str) -> None:
    memory = PopcornMemory(first_id=combatant_id, round=table.fight.round + 1)
    text = f"{table.fight.combatants[combatant_id].name} will open round {memory.round}."
    rule(table, text, [combatant_id], memory=memory)


def _naming(fight: Fight) -> Question | None:
    """The choice that the last turn leaves to its actor."""
    assert fight.last_turn is not None
    namer = fight.combatants.get(fight.last_turn.actor_ids[0])
    candidates, text, answer = yet_to_act(fight), "Who acts next?", _next
    named = PopcornMemory.FromString(fight.memory).round > fight.round
    if not candidates and named:
        return None
    # The last actor in sight names who opens the next round, or not being asked would give the hidden away.
    last_in_sight = namer and not namer.hidden and all(who.hidden for who in candidates)
    if not named and (not candidates or last_in_sight):
        candidates, text, answer = fight.standing(), "Who opens the next round?", _opens_next_round
        if typed(PopcornOptions, fight.options).forbid_naming_self:
            candidates = [who for who in candidates if who is not namer] or candidates
    if namer and any(not who.hidden or who is namer for who in candidates):
        return pick(f"{namer.name}: {text.lower()}", [namer.id], candidates, answer)
    return pick(text, [], candidates, answer) if candidates else None


class Popcorn(System):
    id = "popcorn"
    name = "Popcorn initiative"
    summary = (
        "The game master or a die names the first actor. Each actor names someone who has not acted, "
        "and the last names who opens the next round."
    )
    ruleset = "dnd5e"
    unused_sheet_fields = ("initiative_bonus",)
    options_type = PopcornOptions
    picks_turns = True

    def between_turns(self, table: Table) -> None:
        fight = table.fight
        if fight.last_turn or not between_picks(fight):
            return
        memory = PopcornMemory.FromString(fight.memory)
        first = fight.combatants.get(memory.first_id)
        if first and not first.defeated and memory.round == fight.round:
            _next(table, first.id)

    def asks(self, fight: Fight) -> Iterator[Ask]:
        if not between_picks(fight):
            return
        if fight.last_turn:
            # It is asked even with one candidate, or its coming would betray someone hidden.
            if question := _naming(fight):
                yield question
        elif candidates := fight.standing():
            if typed(PopcornOptions, fight.options).roll_for_first and "first" not in fight.rolls:
                # The game master's own, and so secret: its size counts the hidden too.
                dice = f"1d{len(candidates)}"
                yield RollCall("first", dice, "the first actor", (), then=partial(_rolled, candidates))
            else:
                yield pick("Who acts first?", [], candidates, _next)
