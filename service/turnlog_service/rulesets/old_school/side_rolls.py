"""The rolls that a whole side makes: surprise before the fight, and morale as it loses members."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.rulesets_pb2 import OldSchoolMemory, OldSchoolStats
from turnlog.v1.turn_pb2 import Option
from turnlog.v1.view_pb2 import PHASE_INITIATIVE, PHASE_SETUP
from turnlog_service.encounter.forms import typed
from turnlog_service.encounter.ruleset import known
from turnlog_service.encounter.state import PASSING_ROLL, Combatant, Fight, Side
from turnlog_service.encounter.system import Ask, Question, RollCall
from turnlog_service.encounter.table import Table
from turnlog_service.encounter.turns.answers import make_roll
from turnlog_service.rulesets.hit_dice import hit_point_dice

_ROLL = Option(id="roll", label="Roll")
_BY_HAND = Option(id="by_hand", label="Use real dice")
_OPTIONS = (Option(id="skip", label="Skip"), _ROLL, _BY_HAND)


def _memory(fight: Fight) -> OldSchoolMemory:
    return OldSchoolMemory.FromString(fight.ruleset_memory)


def _rule(table: Table, text: str, memory: OldSchoolMemory, side: str = "") -> None:
    """Only the game master reads it: what a side does about its nerve is theirs to tell."""
    table.emit(ev.Ruled(text=text, side=side, ruleset_memory=memory.SerializeToString()))


def _members(fight: Fight, side: Side) -> list[Combatant]:
    return [who for who in fight.standing() if who.side == side.name]


def _call(fight: Fight, side: Side, what: str, dice: str, then: Callable[[Table, int], None]) -> RollCall:
    key = f"{PASSING_ROLL}{what} {side.id} {_memory(fight).morale_checks}"
    ids = tuple(who.id for who in _members(fight, side))
    return RollCall(key, dice, what, ids, side.name, optional=True, then=then)


def _surprise_rolled(side: Side, surprised_up_to: int, table: Table, total: int) -> None:
    memory, surprised = _memory(table.fight), total <= surprised_up_to
    memory.surprise_due.remove(side.id)
    _rule(table, f"{side.name}: {'surprised' if surprised else 'not surprised'}.", memory, side.name)
    for who in _members(table.fight, side) if surprised else ():
        edited = ev.CombatantEdited(combatant_id=who.id, sheet=who.sheet, vitals=who.vitals())
        edited.sheet.surprised = True
        table.emit(edited)


def _surprise(edition: str, fight: Fight, side: Side) -> RollCall:
    dice, surprised_up_to = ("1d10", 3) if edition == "2e" else ("1d6", 2)
    return _call(fight, side, "surprise", dice, partial(_surprise_rolled, side, surprised_up_to))


def _surprise_answered(edition: str, sides: Sequence[Side], table: Table, option_id: str) -> None:
    memory, rolling = _memory(table.fight), option_id in (_ROLL.id, _BY_HAND.id)
    memory.surprise_answered = True
    memory.surprise_due.extend(side.id for side in sides if rolling)
    _rule(table, "Each side rolls for surprise." if rolling else "Nobody rolls for surprise.", memory)
    for side in sides if option_id == _ROLL.id else ():
        make_roll(table, _surprise(edition, table.fight, side))


def _score(who: Combatant) -> int | None:
    return known(typed(OldSchoolStats, who.stats), "morale")


def _percentage(who: Combatant) -> int | None:
    """50, and 5 for each whole hit die."""
    dice = hit_point_dice(typed(OldSchoolStats, who.stats).hit_dice)
    return None if dice is None else 50 + (5 * int(dice.partition("d")[0]) if "d8" in dice else 0)


def _morale_rolled(side: Side, score_of: Callable[[Combatant], int | None], table: Table, total: int) -> None:
    memory, verdicts = _memory(table.fight), dict[str, dict[str, None]]()
    memory.morale_due.remove(side.id)
    memory.morale_checks += 1
    for who in _members(table.fight, side):
        score = score_of(who)
        verdict = "has no score, so judge it" if score is None else "holds" if total <= score else "breaks"
        verdicts.setdefault(verdict, {})[who.group or who.name] = None
    text = " ".join(
        f"The morale of {', '.join(list(names)[:10])} {verdict}." for verdict, names in verdicts.items()
    )
    _rule(table, text, memory, side.name)


def _morale(edition: str, fight: Fight, side: Side) -> RollCall:
    """1e has no morale scores, but stat blocks that are borrowed for it do."""
    if edition == "1e" and not any(map(_score, _members(fight, side))):
        return _call(fight, side, "morale", "1d100", partial(_morale_rolled, side, _percentage))
    return _call(
        fight, side, "morale", "2d10" if edition == "2e" else "2d6", partial(_morale_rolled, side, _score)
    )


def _morale_answered(edition: str, side: Side, table: Table, option_id: str) -> None:
    memory, rolling = _memory(table.fight), option_id in (_ROLL.id, _BY_HAND.id)
    memory.morale_offered.remove(side.id)
    memory.morale_due.extend([side.id] * (rolling and side.id not in memory.morale_due))
    _rule(table, f"{side.name}: morale is {'checked' if rolling else 'not checked'}.", memory, side.name)
    if option_id == _ROLL.id:
        make_roll(table, _morale(edition, table.fight, side))


def offer_morale(table: Table, fallen: Combatant) -> None:
    """At a side's first death, and when half of it is down."""
    fight, memory = table.fight, _memory(table.fight)
    side = fight.sides[fallen.side]
    if side.party or side.id in memory.morale_offered:
        return
    members = [who for who in fight.combatants.values() if who.side == side.name]
    down = sum(who.down for who in members)
    if down < len(members) and down in (1, (len(members) + 1) // 2):
        memory.morale_offered.append(side.id)
        _rule(
            table, f"{side.name}: {down} of {len(members)} down, so morale may be checked.", memory, side.name
        )


def _nothing_has_happened(fight: Fight) -> bool:
    """A campaign's party arrives only as round 1 opens."""
    just_begun = fight.round == 1 and fight.phase == PHASE_INITIATIVE and bool(fight.taken)
    return fight.phase == PHASE_SETUP or (
        just_begun and not (fight.declarations or fight.initiative_results())
    )


def asks(edition: str, fight: Fight) -> Iterator[Ask]:
    memory, before_the_fight = _memory(fight), _nothing_has_happened(fight)
    if not (before_the_fight or memory.morale_offered or memory.morale_due):
        return
    manned = {who.side for who in fight.standing()}
    sides = [side for side in fight.sides.values() if side.name in manned]
    if before_the_fight and not memory.surprise_answered and len(sides) > 1:
        answer = partial(_surprise_answered, edition, sides)
        yield Question("surprise", "Roll each side for surprise?", (), _OPTIONS, answer, optional=True)
    for side in sides:
        if before_the_fight and side.id in memory.surprise_due:
            yield _surprise(edition, fight, side)
        if side.id in memory.morale_due:
            yield _morale(edition, fight, side)
        elif side.id in memory.morale_offered:
            answer = partial(_morale_answered, edition, side)
            yield Question(
                f"morale:{side.id}", f"{side.name}: check morale?", (), _OPTIONS, answer, optional=True
            )
