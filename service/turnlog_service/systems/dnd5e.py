"""D&D 5e, under the 2014 or the 2024 rules: d20 + bonus, rolled once, highest first."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.action_pb2 import Action
from turnlog.v1.dnd5e_pb2 import DND5E_RULES_2024, Dnd5eMemory, Dnd5eOptions, Dnd5eTraits
from turnlog.v1.turn_pb2 import Option
from turnlog.v1.view_pb2 import PHASE_TURNS
from turnlog_service.encounter.forms import typed
from turnlog_service.encounter.state import Combatant, Fight, Place, Rank, Turn
from turnlog_service.encounter.system import IN_TURN, Ask, Notice, Placing, Question, Reactions, Timing
from turnlog_service.encounter.table import Table
from turnlog_service.encounter.toolkit import counters, order, saved_actions
from turnlog_service.refusal import quoted
from turnlog_service.systems import first_format
from turnlog_service.systems.abilities import dexterity, initiative_bonus
from turnlog_service.systems.fixed_places import ALWAYS, FixedPlaces, Score
from turnlog_service.systems.picking import options_of
from turnlog_service.systems.ruling import rule

LAIR_RANK = (-20, ALWAYS)
LAIR, LEGENDARY = "lair", "legendary"
# By advantage minus disadvantage: the dice, what a fixed score gains, and the words.
ROLLS = {
    0: ("1d20", 0, ""),
    1: ("2d20kh1", 5, ", with advantage"),
    -1: ("2d20kl1", -5, ", with disadvantage"),
}

# Each offer of a swap lists all allies, so a big fight makes its offers a few at a time.
_MOST_OPTIONS = 1_000
_COUNTER = saved_actions.LEGENDARY_ACTIONS.casefold()
_PASS = Option(id="pass", label="Pass")
# No combatant's id has a space in it.
_KEEP = Option(id="keep place", label="Keep the place")


def _options(fight: Fight) -> Dnd5eOptions:
    return typed(Dnd5eOptions, fight.options)


def _traits(who: Combatant) -> Dnd5eTraits:
    return typed(Dnd5eTraits, who.traits)


def _memory(fight: Fight) -> Dnd5eMemory:
    return Dnd5eMemory.FromString(fight.memory)


def _off_guard(fight: Fight, who: Combatant) -> bool:
    """Surprise under the 2014 rules, which lasts until the first turn ends."""
    if not fight.surprised(who) or _options(fight).rules == DND5E_RULES_2024:
        return False
    return who.id not in fight.acted or bool(fight.active and _on_own_turn(fight.active, who))


def _caught_out(fight: Fight, who: Combatant) -> bool:
    """Surprised or incapacitated. A secret effect does not count, since the dice would tell."""
    held = (e.incapacitates and not e.secret for e in fight.effects.values() if e.bearer_id == who.id)
    return fight.surprised(who) or who.hp == 0 or any(held)


def _on_own_turn(turn: Turn, who: Combatant) -> bool:
    return who.id in turn.waiting_ids and who.id not in turn.extra_ids


def _lair(who: Combatant) -> Placing:
    return Placing(LAIR_RANK, LAIR, Place(who.id, "on count 20, losing ties", extra=True, veiled=True))


def _swap(who: Combatant, moment: str, table: Table, ally_id: str) -> None:
    fight, answered = table.fight, Dnd5eMemory(answered={who.id: moment})
    if ally_id == _KEEP.id:
        rule(table, f"{who.name} keeps their place.", [who.id], remember=answered, public=False)
        return
    text = f"{who.name} swaps places with {fight.combatants[ally_id].name}."
    rule(table, text, [who.id, ally_id], remember=answered, public=fight.in_party(who))
    own, other = fight.slots_of(who.id)[0], fight.slots_of(ally_id)[0]
    placings = [
        Placing(slot.rank, slot.label, Place(mover_id, "swapped places with an ally"))
        for mover_id, slot in ((who.id, other), (ally_id, own))
    ]
    order.change(table, placings, leaving=[(own, who.id), (other, ally_id)])


def _alert_swaps(fight: Fight) -> Iterator[Question]:
    """Between the roll and the first turn."""
    memory, moment = _memory(fight), f"alert {fight.opened}"
    if memory.alert_round != fight.opened:
        return
    slot_of = {p.combatant_id: slot.id for slot in fight.slots for p in slot.places if not p.extra}
    able = [who for who in fight.standing() if who.id in slot_of and not fight.unable(who)]
    for who in able:
        if _traits(who).alert and memory.answered.get(who.id) != moment:
            allies = [ally for ally in able if ally.side == who.side and slot_of[ally.id] != slot_of[who.id]]
            # A player's offer with nobody in it would give a hidden ally away.
            if any(who.hidden or not ally.hidden or not fight.in_party(who) for ally in allies):
                text, options = f"{who.name}: swap places with an ally?", [_KEEP, *options_of(allies)]
                yield Question(f"alert:{who.id}", text, (who.id,), options, partial(_swap, who, moment))


def _legendary_left(who: Combatant, memory: Dnd5eMemory) -> int:
    """Someone with a counter for them spends that. The system counts for the others."""
    counter = who.counters.get(_COUNTER)
    uses = _traits(who).legendary_actions or (counter.max if counter else 0)
    return uses - memory.spent.get(who.id, 0) - who.spent.get(_COUNTER, 0)


def _spend(who: Combatant, moment: str, table: Table, option_id: str) -> None:
    cost = 0 if option_id == _PASS.id else int(option_id)
    memory = _memory(table.fight)
    memory.answered[who.id] = moment
    left = _legendary_left(who, memory) - cost
    on_counter = min(cost, counters.left(who, _COUNTER)) if _COUNTER in who.counters else 0
    if on_counter:
        counters.spend(table, who.id, _COUNTER, on_counter)
    memory.spent[who.id] += cost - on_counter
    rule(table, f"Legendary actions left to {who.name}: {left}.", [who.id], memory=memory, public=False)
    if cost:
        rank = order.rank_next(table.fight, table.fight.turn)
        place = Place(who.id, "after another creature's turn", extra=True)
        order.change(table, [Placing(rank, LEGENDARY, place, once=True)])


def _take_saved(who: Combatant, moment: str, table: Table) -> None:
    """A saved legendary action needs no slot, and pays for itself."""
    answered = Dnd5eMemory(answered={who.id: moment})
    rule(table, f"{who.name} takes a legendary action.", [who.id], remember=answered)


def _legendary_actions(fight: Fight, last: Turn) -> Iterator[Question]:
    """Once after each turn of another creature."""
    memory, moment = None, f"{fight.opened} {last.slot_id}"
    for who in fight.combatants.values():
        if not (_COUNTER in who.counters or (who.traits and _traits(who).legendary_actions)):
            continue
        memory = memory or _memory(fight)
        left = _legendary_left(who, memory)
        able = who.id not in last.actor_ids and not fight.unable(who) and not _off_guard(fight, who)
        if left > 0 and able and memory.answered.get(who.id) != moment:
            costs = [Option(id=str(cost), label=f"Spend {cost}") for cost in range(1, min(left, 10) + 1)]
            saved = (action for action in who.sheet.actions if 0 < action.legendary_cost <= left)
            yield Question(
                f"legendary:{who.id}",
                f"{who.name}: take a legendary action?",
                (who.id,),
                [_PASS, *costs],
                partial(_spend, who, moment),
                actions=[action.name for action in saved if not counters.lacking(who, action)],
                on_action=partial(_take_saved, who, moment),
            )


class Dnd5e(FixedPlaces):
    id = "dnd5e"
    name = "D&D 5e"
    summary = "Everyone rolls a d20 and adds their initiative bonus, once. The highest goes first each round."
    ruleset = "dnd5e"
    options_type = Dnd5eOptions
    traits_type = Dnd5eTraits
    action_kinds = ("attack", "spell", "move", "ready", LEGENDARY, LAIR, "other")
    reactions = Reactions.PER_TURN
    takes_totals = True
    rolls_off = True
    reduces = frozenset({"order_settled"})

    def reduce(self, fight: Fight, event: ev.Event) -> bytes:
        return fight.memory if event.format else first_format.dnd5e_order_settled(fight)

    def after_order(self, table: Table) -> None:
        fight = table.fight
        if _options(fight).rules == DND5E_RULES_2024 and any(_traits(who).alert for who in fight.standing()):
            text = "Those who are Alert may swap places with an ally."
            rule(table, text, remember=Dnd5eMemory(alert_round=fight.opened), public=False)

    def keeps_order(self, fight: Fight) -> bool:
        return not _options(fight).reroll_each_round

    def score(self, fight: Fight, who: Combatant) -> Score:
        options, traits = _options(fight), _traits(who)
        in_2024 = options.rules == DND5E_RULES_2024
        helped = traits.advantage or (in_2024 and "invisible" in fight.conditions(who.id))
        hindered = traits.disadvantage or (in_2024 and _caught_out(fight, who))
        dice, gain, remark = ROLLS[helped - hindered]
        if options.fixed_scores:
            return Score("", 10 + initiative_bonus(who) + gain, "fixed score", remark)
        return Score(dice, initiative_bonus(who), "bonus", remark)

    def tie_breaks(self, fight: Fight, who: Combatant) -> Rank:
        return (-initiative_bonus(who), -dexterity(who))

    def placings(self, fight: Fight, entrants: Sequence[Combatant]) -> Iterator[Placing]:
        yield from super().placings(fight, entrants)
        yield from (_lair(who) for who in entrants if _traits(who).lair)

    def open_round(self, table: Table) -> None:
        """An order that carries over follows a lair that was gained or lost."""
        fight = table.fight
        if fight.phase != PHASE_TURNS:
            return
        held = {p.combatant_id: s for s in fight.slots if s.rank == LAIR_RANK for p in s.places}
        owners = {key: who for key, who in fight.combatants.items() if who.traits and _traits(who).lair}
        gained = [_lair(who) for key, who in owners.items() if key not in held and key not in fight.unseated]
        lost = [(slot, key) for key, slot in held.items() if key not in owners]
        if gained or lost:
            order.change(table, gained, leaving=lost)

    def open_turn(self, table: Table, turn: Turn) -> None:
        if not table.fight.memory or turn.extra_ids:
            return
        memory = _memory(table.fight)
        for key in turn.actor_ids:
            name = table.fight.combatants[key].name
            if key in memory.ready_ids:
                memory.ready_ids.remove(key)
                rule(table, f"The readied action of {name} lapses.", [key], memory=memory)
            if memory.spent.pop(key, 0):
                rule(table, f"{name} regains their legendary actions.", [key], memory=memory, public=False)

    def asks(self, fight: Fight) -> Iterator[Ask]:
        if fight.active or fight.phase != PHASE_TURNS:
            return
        if last := fight.last_turn:
            if not last.extra_ids:
                yield from _legendary_actions(fight, last)
        elif fight.memory and not fight.reached:
            yield from islice(_alert_swaps(fight), max(1, _MOST_OPTIONS // max(1, len(fight.combatants))))

    def timing(self, fight: Fight, actor: Combatant, action: Action) -> Timing:
        """A legendary action has a slot of its own, which is for nothing else."""
        in_extra_slot = bool(fight.active and actor.id in fight.active.extra_ids)
        if action.legendary_cost:
            return Timing(kind=LEGENDARY, paid=in_extra_slot)
        return Timing(offered=False) if in_extra_slot and fight.reached != LAIR_RANK else IN_TURN

    def forbids(self, fight: Fight, actor: Combatant, action: ev.ActionRecorded) -> str:
        if fight.round <= 1 and _off_guard(fight, actor):
            return f"{quoted(actor.name)} is surprised, and does nothing until their first turn has ended."
        turn, kind = fight.active, action.kind
        if turn and actor.id in turn.extra_ids and not action.reaction:
            due = LAIR if fight.reached == LAIR_RANK else LEGENDARY
            return "" if kind == due else f"This slot is for a {due} action. Record one, or end the turn."
        if kind in (LAIR, LEGENDARY):
            return f"A {kind} action has a slot of its own. Wait for it."
        if kind == "ready" and action.reaction and actor.id not in _memory(fight).ready_ids:
            return f"{quoted(actor.name)} has no action readied. Ready one on their turn first."
        if kind == "ready" and actor.id in fight.reacted:
            return f"{quoted(actor.name)} has no reaction left for a readied action. Do something else."
        return ""

    def after_action(self, table: Table, action: ev.ActionRecorded) -> None:
        if action.kind != "ready" and not action.reaction:
            return
        memory, who = _memory(table.fight), table.fight.combatants[action.actor_id]
        if not action.reaction and who.id not in memory.ready_ids:
            memory.ready_ids.append(who.id)
            rule(table, f"{who.name} holds the action until their next turn starts.", [who.id], memory=memory)
        elif action.reaction and who.id in memory.ready_ids:
            memory.ready_ids.remove(who.id)
            outcome = "is taken" if action.kind == "ready" else "is lost with the reaction"
            rule(table, f"The readied action of {who.name} {outcome}.", [who.id], memory=memory)

    def notices(self, fight: Fight) -> Iterator[Notice]:
        for key in _memory(fight).ready_ids if fight.memory else ():
            if (who := fight.combatants.get(key)) and not who.defeated:
                yield Notice(f"{who.name} has an action readied.", public=True, combatant_ids=(key,))
