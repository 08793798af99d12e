"""Chain initiative: a side keeps picking its next member for as long as its checks succeed."""

from collections.abc import Iterator

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.chain_pb2 import ChainMemory, ChainOptions, ChainTraits
from turnlog.v1.combatant_pb2 import STANCE_HOSTILE
from turnlog.v1.turn_pb2 import Option
from turnlog_service.encounter.forms import typed
from turnlog_service.encounter.state import Combatant, Fight, Place, Side
from turnlog_service.encounter.system import Ask, Notice, Placing, Question, Reactions, RollCall, System
from turnlog_service.encounter.table import Table
from turnlog_service.encounter.toolkit import make_roll, order
from turnlog_service.refusal import quoted
from turnlog_service.systems.abilities import initiative_bonus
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


def _in_sight(waiting: dict[str, list[Combatant]]) -> set[str]:
    """The ids of the sides on which players can see someone waiting."""
    return {key for key, members in waiting.items() if not all(who.hidden for who in members)}


def _check_is_open(memory: ChainMemory, waiting: dict[str, list[Combatant]]) -> bool:
    """A check that players would not expect gives a hidden combatant away, so the service makes it in
    secret."""
    sides = _in_sight(waiting)
    return memory.side_id in sides and len(sides) > 1


def party_bonus(fight: Fight) -> int:
    counts = typed(ChainOptions, fight.options).advantage_counts
    bonuses = [
        initiative_bonus(who) + ADVANTAGE * (counts and typed(ChainTraits, who.traits).advantage)
        for who in fight.standing()
        if fight.in_party(who) and not who.hidden
    ]
    return max(SIDE_BONUS, sum(bonuses) // max(1, len(bonuses)))


def _bonus(memory: ChainMemory, side: Side) -> int:
    return memory.party_bonus if side.party else SIDE_BONUS


def _hand_to(table: Table, side_id: str) -> None:
    fight, memory, side = table.fight, _memory(table.fight), _side(table.fight, side_id)
    assert side is not None
    announced = memory.announced_side_id or memory.failed_side_id
    seen = side_id in _in_sight(_waiting(fight))
    memory.side_id, memory.dc, memory.announced_side_id = side_id, FIRST_DC, "" if seen else announced
    text = f"The turn goes to {side.name}, at DC {FIRST_DC}."
    rule(table, text, memory=memory, side=side.name, public=seen and side_id != announced)


def _settle_check(table: Table, passed: bool, why: str) -> None:
    memory = _memory(table.fight)
    public = _check_is_open(memory, _waiting(table.fight))
    checker_id, memory.checker_id = memory.checker_id, ""
    if passed:
        memory.dc += DC_STEP
    else:
        memory.failed_side_id, memory.side_id = memory.side_id, ""
    checker = table.fight.combatants.get(checker_id)
    text = (
        f"{checker.name if checker else 'The last actor'} {'keeps' if passed else 'breaks'} the chain: {why}."
    )
    rule(table, text, [checker_id], memory=memory, public=public)


def _rolled(table: Table, total: int) -> None:
    dc = _memory(table.fight).dc
    _settle_check(table, total >= dc, f"{total} against DC {dc}")


def _check(fight: Fight, memory: ChainMemory, side: Side, sealed: bool) -> RollCall:
    assert fight.last_turn is not None
    dice, purpose = f"1d20{_bonus(memory, side):+}", f"the chain check, DC {memory.dc}"
    key = f"check:{fight.last_turn.slot_id}"
    return RollCall(key, dice, purpose, (memory.checker_id,), open=True, then=_rolled, sealed=sealed)


def _picked(table: Table, combatant_id: str) -> None:
    who = table.fight.combatants[combatant_id]
    line_up(table, who.id, f"{who.side} turn", "next on the side that holds the chain")


def _choice(fight: Fight, waiting: list[Combatant]) -> list[Combatant]:
    """Players are not asked to pick from one: the party's last member in sight goes before its hidden
    ones."""
    in_sight = [who for who in waiting if not who.hidden]
    return in_sight if len(in_sight) == 1 and fight.in_party(in_sight[0]) else waiting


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
    ruleset = "dnd5e"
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
            elif not _check_is_open(memory, waiting) and not checker.hidden:
                make_roll(table, _check(fight, memory, fight.sides[own[0].side], sealed=True))
        elif len(choice := _choice(fight, own)) == 1:
            _picked(table, choice[0].id)
        elif not own and len(successors := _successors(fight, memory, waiting)) == 1:
            _hand_to(table, successors[0].id)

    def asks(self, fight: Fight) -> Iterator[Ask]:
        if not between_picks(fight) or not (waiting := _waiting(fight)):
            return
        memory = _memory(fight)
        side = _side(fight, memory.side_id)
        if side and side.id in waiting and memory.checker_id and fight.last_turn:
            yield _check(fight, memory, side, sealed=False)
        elif side and side.id in waiting:
            seen = side.id in _in_sight(waiting)
            members = (
                who.id for who in fight.combatants.values() if who.side == side.name and (seen or who.hidden)
            )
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
        waiting = _waiting(fight)
        if not (side := _side(fight, memory.side_id)):
            return
        # Until the side has picked, one of those who wait is the actor and not someone to follow them.
        following = sum(not who.hidden for who in waiting.get(side.id, ())) - (not memory.checker_id)
        checkers = (
            [fight.combatants.get(memory.checker_id)] if memory.checker_id else waiting.get(side.id, [])
        )
        # Someone who is surprised breaks the chain with no check.
        will_check = any(who and not who.hidden and not fight.surprised(who) for who in checkers)
        if following > 0 and will_check and _check_is_open(memory, waiting):
            bonus = _bonus(memory, side)
            chance = 5 * min(20, max(0, 21 + bonus - memory.dc))
            text = f"{side.name} holds the chain: d20{bonus:+} against DC {memory.dc}, {chance}% chance."
            yield Notice(text, public=True)
        else:
            actors = fight.active.actor_ids if fight.active else ()
            seen = side.id in _in_sight(waiting) or any(
                (who := fight.combatants.get(key)) and not who.hidden for key in actors
            )
            yield Notice(f"{side.name} holds the chain.", public=seen)
