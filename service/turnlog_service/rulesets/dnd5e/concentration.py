"""The check that damage calls for from someone who concentrates."""

from collections.abc import Iterator
from functools import partial

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.rulesets_pb2 import Dnd5eStats
from turnlog.v1.turn_pb2 import Option
from turnlog_service.encounter.forms import typed
from turnlog_service.encounter.health.effects import end_concentration
from turnlog_service.encounter.ruleset import known
from turnlog_service.encounter.state import CONCENTRATION_ROLL, Check, Combatant, Fight
from turnlog_service.encounter.system import Ask, Question, RollCall
from turnlog_service.encounter.table import Table
from turnlog_service.rulesets.dnd5e.conditions import conditions_of, d20_test

LOWEST_DC = 10
HIGHEST_DC_IN_2024 = 30

_HELD_OR_LOST = (Option(id="held", label="Held"), Option(id="lost", label="Lost"))


def _bonus(who: Combatant) -> int | None:
    if who.sheet.HasField("concentration_bonus"):
        return who.sheet.concentration_bonus
    return known(typed(Dnd5eStats, who.stats), "constitution_save")


def _settle(check: Check, table: Table, held: bool, called: bool = False) -> None:
    key, sequence = check.combatant_id, check.sequence
    table.emit(ev.ConcentrationSettled(combatant_id=key, held=held, check_sequence=sequence, called=called))
    if not held:
        end_concentration(table, check.combatant_id)


def _rolled(check: Check, table: Table, total: int) -> None:
    _settle(check, table, total >= check.dc)


def _chosen(check: Check, table: Table, option_id: str) -> None:
    _settle(check, table, option_id == "held", called=True)


def checks(fight: Fight) -> Iterator[Ask]:
    """Each combatant's oldest check. Play goes on without them."""
    open_sources = {e.source_id for e in fight.effects.values() if e.concentration and not e.secret}
    for check in {check.combatant_id: check for check in reversed(fight.checks)}.values():
        who = fight.combatants[check.combatant_id]
        key, purpose = f"{CONCENTRATION_ROLL}{check.sequence}", f"concentration, DC {check.dc}"
        in_the_open = who.id in open_sources
        rolled_here = in_the_open and not typed(Dnd5eStats, who.stats).rolls_elsewhere
        if rolled_here and (bonus := _bonus(who)) is not None:
            then = partial(_rolled, check)
            yield RollCall(
                key,
                d20_test(fight, conditions_of(fight, who), bonus),
                purpose,
                (who.id,),
                optional=True,
                then=then,
            )
        else:
            may_call = in_the_open and not fight.settings.forbid_player_entered_rolls
            text, choosers = f"{who.name}: {purpose}", (who.id,) if may_call else ()
            answer = partial(_chosen, check)
            yield Question(key, text, choosers, _HELD_OR_LOST, answer, optional=True, subject_ids=(who.id,))
