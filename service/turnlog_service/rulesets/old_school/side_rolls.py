"""The rolls that a whole side makes: surprise before the fight, and morale as it loses members."""

from collections.abc import Iterator, Sequence
from functools import partial

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.command_pb2 import OUTCOME_FAILURE, OUTCOME_SUCCESS, OUTCOME_UNSPECIFIED
from turnlog.v1.dice_pb2 import Roll
from turnlog.v1.event_pb2 import Attempt, Event
from turnlog.v1.rulesets_pb2 import OldSchoolMemory, OldSchoolOptions, OldSchoolStats
from turnlog.v1.turn_pb2 import Option
from turnlog.v1.view_pb2 import PHASE_INITIATIVE, PHASE_SETUP
from turnlog_service.encounter.forms import choice_id, label, typed
from turnlog_service.encounter.ruleset import SUCCESSES, Check, Contest, Outcome, Ruleset, known, saves_at
from turnlog_service.encounter.state import PASSING_ROLL, Combatant, Fight, Side
from turnlog_service.encounter.system import Ask, Question, RollCall
from turnlog_service.encounter.table import Table
from turnlog_service.encounter.toolkit import contest_of, judge, make_roll, settle
from turnlog_service.rulesets.hit_dice import hit_point_dice

_EDITIONS_OF_SYSTEMS = {"advancer": "1e", "adnd2e": "2e"}
_MORALE_WORDS = {
    OUTCOME_SUCCESS: "holds",
    OUTCOME_FAILURE: "breaks",
    OUTCOME_UNSPECIFIED: "has no score, so judge it",
}
_ROLL = Option(id="roll", label="Roll")
_BY_HAND = Option(id="by_hand", label="Use real dice")
_OPTIONS = (Option(id="skip", label="Skip"), _ROLL, _BY_HAND)


def edition_of(fight: Fight) -> str:
    chosen = choice_id(OldSchoolOptions, "edition", typed(OldSchoolOptions, fight.ruleset_options).edition)
    return chosen or _EDITIONS_OF_SYSTEMS.get(fight.system_id, "bx")


def _memory(fight: Fight) -> OldSchoolMemory:
    return OldSchoolMemory.FromString(fight.ruleset_memory)


def _rule(table: Table, text: str, memory: OldSchoolMemory, side: str = "") -> None:
    """Only the game master reads it: what a side does about its nerve is theirs to tell."""
    table.emit(ev.Ruled(text=text, side=side, ruleset_memory=memory.SerializeToString()))


def _members(fight: Fight, side: Side) -> list[Combatant]:
    return [who for who in fight.standing() if who.side == side.name]


def _at_or_under(score: int | None, face: int, total: int) -> Outcome:
    return saves_at(None if score is None else -score, face, -total)


def _score(who: Combatant) -> int | None:
    return known(typed(OldSchoolStats, who.stats), "morale")


def _percentage(who: Combatant) -> int | None:
    """50, and 5 for each whole hit die."""
    dice = hit_point_dice(typed(OldSchoolStats, who.stats).hit_dice)
    return None if dice is None else 50 + (5 * int(dice.partition("d")[0]) if "d8" in dice else 0)


class _Morale(Check):
    """Nothing lands: what a side does about its nerve is the game master's to say."""

    def contest(self, fight: Fight, attempt: Attempt) -> Contest:
        who, edition = fight.combatants[attempt.target_id], edition_of(fight)
        # 1e has no morale scores, but stat blocks that are borrowed for it do.
        if edition == "1e" and not any(map(_score, _members(fight, fight.sides[who.side]))):
            dice, score = "1d100", _percentage(who)
        else:
            dice, score = "2d10" if edition == "2e" else "2d6", _score(who)
        return Contest(dice, partial(_at_or_under, score), score)


class _Surprise(Check):
    """One member stands for the side."""

    def contest(self, fight: Fight, attempt: Attempt) -> Contest:
        dice, lowest_alert = ("1d10", 4) if edition_of(fight) == "2e" else ("1d6", 3)
        return Contest(dice, partial(saves_at, lowest_alert), lowest_alert)

    def land(self, table: Table, attempt: Attempt, roll: Roll | None) -> None:
        side = table.fight.sides[table.fight.combatants[attempt.target_id].side]
        for who in () if attempt.outcome in SUCCESSES else _members(table.fight, side):
            edited = ev.CombatantEdited(
                combatant_id=who.id, sheet=who.sheet, vitals=who.vitals(), changed=["surprised"]
            )
            edited.sheet.surprised = True
            table.emit(edited)


CHECKS = {"morale_check": _Morale(), "surprise_check": _Surprise()}


def _attempt(who: Combatant, what: str) -> Attempt:
    return Attempt(target_id=who.id, save=what, check=f"{what}_check", secret=True)


def _resolve(table: Table, attempt: Attempt, answer: Event | str) -> Outcome:
    """By the side's roll, or as the game master has called it. Without a score there is no outcome."""
    if isinstance(answer, str):
        attempt.outcome, attempt.called = Check.outcomes[answer], True
        settle(table, attempt)
    elif contest_of(table.ruleset, table.fight, attempt).against is not None:
        judge(table, attempt, answer)
    return attempt.outcome


def _settle_surprise(side: Side, table: Table, answer: Event | str) -> None:
    memory = _memory(table.fight)
    memory.surprise_due.remove(side.id)
    alert = _resolve(table, _attempt(_members(table.fight, side)[0], "surprise"), answer) in SUCCESSES
    _rule(table, f"{side.name}: {'not surprised' if alert else 'surprised'}.", memory, side.name)


def _settle_morale(side: Side, table: Table, answer: Event | str) -> None:
    """One member stands for all who have the same score."""
    memory, outcomes, verdicts = _memory(table.fight), dict[object, Outcome](), dict[str, dict[str, None]]()
    memory.morale_due.remove(side.id)
    memory.morale_checks += 1
    for who in _members(table.fight, side):
        if (scores := (_score(who), _percentage(who))) not in outcomes:
            outcomes[scores] = _resolve(table, _attempt(who, "morale"), answer)
        verdicts.setdefault(_MORALE_WORDS[outcomes[scores]], {})[who.group or who.name] = None
    said = (f"The morale of {', '.join(list(names)[:10])} {verdict}." for verdict, names in verdicts.items())
    _rule(table, " ".join(said), memory, side.name)


def _call(ruleset: Ruleset, fight: Fight, side: Side, what: str) -> RollCall:
    """One roll serves the whole side."""
    members, settled = _members(fight, side), _settle_morale if what == "morale" else _settle_surprise
    return RollCall(
        f"{PASSING_ROLL}{what} {side.id} {_memory(fight).morale_checks}",
        contest_of(ruleset, fight, _attempt(members[0], what)).dice,
        what,
        tuple(who.id for who in members),
        side.name,
        optional=True,
        then=lambda table, total: settled(side, table, table.events[-1]),
        instead=[Option(id=key, label=label(key)) for key in Check.outcomes],
        answer=partial(settled, side),
    )


def _surprise_answered(sides: Sequence[Side], table: Table, option_id: str) -> None:
    memory, rolling = _memory(table.fight), option_id in (_ROLL.id, _BY_HAND.id)
    memory.surprise_answered = True
    memory.surprise_due.extend(side.id for side in sides if rolling)
    _rule(table, "Each side rolls for surprise." if rolling else "Nobody rolls for surprise.", memory)
    for side in sides if option_id == _ROLL.id else ():
        make_roll(table, _call(table.ruleset, table.fight, side, "surprise"))


def _morale_answered(side: Side, table: Table, option_id: str) -> None:
    memory, rolling = _memory(table.fight), option_id in (_ROLL.id, _BY_HAND.id)
    memory.morale_offered.remove(side.id)
    memory.morale_due.extend([side.id] * (rolling and side.id not in memory.morale_due))
    _rule(table, f"{side.name}: morale is {'checked' if rolling else 'not checked'}.", memory, side.name)
    if option_id == _ROLL.id:
        make_roll(table, _call(table.ruleset, table.fight, side, "morale"))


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


def asks(ruleset: Ruleset, fight: Fight) -> Iterator[Ask]:
    memory, before_the_fight = _memory(fight), _nothing_has_happened(fight)
    if not (before_the_fight or memory.morale_offered or memory.morale_due):
        return
    manned = {who.side for who in fight.standing()}
    sides = [side for side in fight.sides.values() if side.name in manned]
    if before_the_fight and not memory.surprise_answered and len(sides) > 1:
        answer = partial(_surprise_answered, sides)
        yield Question("surprise", "Roll each side for surprise?", (), _OPTIONS, answer, optional=True)
    for side in sides:
        if before_the_fight and side.id in memory.surprise_due:
            yield _call(ruleset, fight, side, "surprise")
        if side.id in memory.morale_due:
            yield _call(ruleset, fight, side, "morale")
        elif side.id in memory.morale_offered:
            answer = partial(_morale_answered, side)
            yield Question(
                f"morale:{side.id}", f"{side.name}: check morale?", (), _OPTIONS, answer, optional=True
            )
