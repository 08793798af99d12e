"""Chain initiative: a side keeps picking its next member for as long as its checks succeed."""

from collections.abc import Iterator

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.chain_pb2 import ChainMemory, ChainOptions, ChainTraits
from turnlog.v1.combatant_pb2 import STANCE_HOSTILE
from turnlog.v1.turn_pb2 import Option
from turnlog_service.encounter import order
from turnlog_service.encounter.forms import typed
from turnlog_service.encounter.state import Combatant, Fight, Place, Side
from turnlog_service.encounter.system import Ask, Notice, Placing, Question, Reactions, RollCall, System
from turnlog_service.encounter.table import Table
from turnlog_service.refusal import quoted
from turnlog_service.systems.picking import between_picks, line_up, pick, yet_to_act
from turnlog_service.systems.ruling import rule

FIRST_DC = 8
DC_STEP = 2
SIDE_BONUS = 2
ADVANTAGE = 5


def _memory(fight: Fight) -> ChainMemory:
    return ChainMemory.FromString(fight.memory)


def _side(fight: Fight, side_id: str) -> Side | None:
    return next((side for side in fight.sides.values() if side.id == side_id), None)


def _waiting(fight: Fight) -> dict[str, list[Combatant]]:
    """Those who have not acted, by their side's id."""
    waiting: dict[str, list[Combatant]] = {}
    for who in yet_to_act(fight):
        waiting.setdefault(fight.sides[who.side].id, []).append(who)
    return waiting


def party_bonus(fight: Fight) -> int:
    counts = typed(ChainOptions, fight.options).advantage_counts
    bonuses = [
        who.initiative_bonus + ADVANTAGE * (counts and typed(ChainTraits, who.traits).advantage)
        for who in fight.standing()
        if fight.in_party(who)
    ]
    return max(SIDE_BONUS, sum(bonuses) // max(1, len(bonuses)))


def _bonus(memory: ChainMemory, side: Side) -> int:
    return memory.party_bonus if side.party else SIDE_BONUS


def _hand_to(table: Table, side_id: str) -> None:
    memory, side = _memory(table.fight), _side(table.fight, side_id)
    assert side is not None
    memory.side_id, memory.dc = side_id, FIRST_DC
    rule(table, f"The turn goes to {side.name}, at DC {FIRST_DC}.", memory=memory, side=side.name)


def _settle_check(table: Table, passed: bool, why: str) -> None:
    memory = _memory(table.fight)
    checker_id, memory.checker_id = memory.checker_id, ""
    if passed:
        memory.dc += DC_STEP
    else:
        memory.failed_side_id, memory.side_id = memory.side_id, ""
    checker = table.fight.combatants.get(checker_id)
    text = (
        f"{checker.name if checker else 'The last actor'} {'keeps' if passed else 'breaks'} the chain: {why}."
    )
    rule(table, text, [checker_id], memory=memory)


def _rolled(table: Table, total: int) -> None:
    dc = _memory(table.fight).dc
    _settle_check(table, total >= dc, f"{total} against DC {dc}")


def _picked(table: Table, combatant_id: str, only_choice: bool = False) -> None:
    who = table.fight.combatants[combatant_id]
    reason = (
        "next on the side that holds the chain" if only_choice else "picked by the side that holds the chain"
    )
    line_up(table, who.id, f"{who.side} turn", reason)


def _successors(fight: Fight, memory: ChainMemory, waiting: dict[str, list[Combatant]]) -> list[Side]:
    """The sides that the turn can pass to."""
    sides = [side for side in fight.sides.values() if side.id in waiting]
    failed = _side(fight, memory.failed_side_id)
    party = [side for side in sides if side.party]
    if party and (failed is None or failed.stance == STANCE_HOSTILE):
        return party
    return [side for side in sides if side is not failed] or sides


def _lairs_due(fight: Fight, memory: ChainMemory) -> list[Combatant]:
    last = fight.combatants.get(memory.checker_id)
    if memory.lair_done or fight.last_turn is None:
        return []
    if not (last and last.sheet.player_character) and any(
        who.sheet.player_character and not fight.unable(who) for who in yet_to_act(fight)
    ):
        return []
    return [who for who in fight.standing() if who.traits and typed(ChainTraits, who.traits).lair]


class Chain(System):
    id = "chain"
    name = "Chain initiative"
    summary = (
        "Nobody rolls at the start. The party opens each round and picks who acts. After each turn a check "
        "against a rising DC decides whether the side picks again or the turn passes."
    )
    options_type = ChainOptions
    traits_type = ChainTraits
    action_kinds = ("attack", "spell", "move", "lair", "other")
    reactions = Reactions.PER_TURN
    picks_turns = True
    reduces = frozenset({"turn_began"})

    def reduce(self, fight: Fight, event: ev.Event) -> bytes:
        memory, place = _memory(fight), event.turn_began.places[0]
        if not place.extra:
            memory.checker_id = place.combatant_id
        return memory.SerializeToString()

    def open_round(self, table: Table) -> None:
        memory = ChainMemory(dc=FIRST_DC, party_bonus=party_bonus(table.fight))
        rule(table, f"The party's bonus is {memory.party_bonus:+} this round.", memory=memory)

    def between_turns(self, table: Table) -> None:
        fight = table.fight
        if not between_picks(fight):
            return
        memory, waiting = _memory(fight), _waiting(fight)
        own = waiting.get(memory.side_id, [])
        checker = fight.combatants.get(memory.checker_id)
        if lairs := _lairs_due(fight, memory):
            memory.lair_done = True
            rule(table, "Lair actions are due.", [who.id for who in lairs], memory=memory)
            places = (Place(who.id, "lair action, once a round", extra=True) for who in lairs)
            order.change(
                table, [Placing(order.rank_last(fight), "lair", place, once=True) for place in places]
            )
        elif memory.checker_id and waiting:
            if not own:
                _settle_check(table, False, "nobody else on the side is left")
            elif len(waiting) == 1:
                memory.checker_id = ""
                rule(table, "No other side is left, so there is no check.", memory=memory, public=False)
            elif checker is None or fight.surprised(checker):
                _settle_check(table, False, "surprised" if checker else "gone from the fight")
        elif len(own) == 1:
            _picked(table, own[0].id, only_choice=True)
        elif not own and len(successors := _successors(fight, memory, waiting)) == 1:
            _hand_to(table, successors[0].id)

    def asks(self, fight: Fight) -> Iterator[Ask]:
        if not between_picks(fight) or not (waiting := _waiting(fight)):
            return
        memory = _memory(fight)
        side = _side(fight, memory.side_id)
        if side and side.id in waiting and memory.checker_id and fight.last_turn:
            dice, purpose = f"1d20{_bonus(memory, side):+}", f"the chain check, DC {memory.dc}"
            yield RollCall(
                f"check:{fight.last_turn.slot_id}",
                dice,
                purpose,
                (memory.checker_id,),
                open=True,
                then=_rolled,
            )
        elif side and side.id in waiting:
            members = (who.id for who in fight.combatants.values() if who.side == side.name)
            yield pick(f"{side.name}: who acts next?", members, waiting[side.id], _picked)
        else:
            options = [Option(id=side.id, label=side.name) for side in _successors(fight, memory, waiting)]
            yield Question("side", "Which side goes next?", (), options, _hand_to)

    def forbids(self, fight: Fight, actor: Combatant, action: ev.ActionRecorded) -> str:
        in_lair_slot = bool(fight.active and actor.id in fight.active.extra_ids and not action.reaction)
        if (action.kind == "lair") != in_lair_slot:
            return "A lair action, and nothing else, is taken in the lair's slot. Record another kind."
        if fight.surprised(actor) and not (action.reaction and actor.id in fight.acted):
            return f"{quoted(actor.name)} is surprised, and does nothing in round 1. End the turn."
        return ""

    def notices(self, fight: Fight) -> Iterator[Notice]:
        memory = _memory(fight)
        if side := _side(fight, memory.side_id):
            bonus = _bonus(memory, side)
            chance = 5 * min(20, max(0, 21 + bonus - memory.dc))
            known = any(who.side == side.name and not who.hidden for who in fight.combatants.values())
            text = f"{side.name} holds the chain: d20{bonus:+} against DC {memory.dc}, {chance}% chance."
            yield Notice(text, public=known)
