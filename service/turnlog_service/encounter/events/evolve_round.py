"""Applies the events that move a round along."""

from bisect import bisect_right
from collections.abc import Sequence

from msgspec.structs import replace

from turnlog.v1 import event_pb2 as ev
from turnlog.v1 import turn_pb2
from turnlog.v1.event_pb2 import Event
from turnlog.v1.view_pb2 import PHASE_INITIATIVE, PHASE_SETUP, PHASE_TURNS
from turnlog_service.encounter.events.earlier_formats import roll_key
from turnlog_service.encounter.events.evolve_attempts import noted
from turnlog_service.encounter.forms import pack
from turnlog_service.encounter.state import (
    PASSING_ROLL,
    Declaration,
    Fight,
    Place,
    Result,
    Slot,
    Turn,
    by_rank,
)

# Of one actor in one turn, so that a turn with no end of attacks does not grow ever slower.
_MOST_ATTACKS_COUNTED = 10


def _slot(slot: turn_pb2.Slot) -> Slot:
    places = [
        Place(p.combatant_id, p.reason, p.note, p.completes_casting, p.extra, p.veiled) for p in slot.places
    ]
    return Slot(slot.id, slot.label, tuple(slot.rank[:]), tuple(places), slot.once)


def slots_without(slots: tuple[Slot, ...], combatant_id: str) -> tuple[Slot, ...]:
    thinned = {
        slot.id: replace(slot, places=tuple([p for p in slot.places if p.combatant_id != combatant_id]))
        for slot in slots
        for place in slot.places
        if place.combatant_id == combatant_id
    }
    return tuple([kept for slot in slots if (kept := thinned.get(slot.id, slot)).places])


def _marked(fight: Fight, round_number: int, event: Event) -> tuple[int, ...]:
    return (*fight.round_revisions[: round_number - 1], event.revision)


def opened(fight: Fight, opening: ev.RoundOpened, event: Event) -> Fight:
    fight = replace(
        fight,
        round=opening.round,
        round_revisions=_marked(fight, opening.round, event),
        opened=event.sequence,
        turn=event.sequence,
    )
    if fight.phase == PHASE_SETUP:
        return replace(fight, phase=PHASE_INITIATIVE)
    castings = fight.castings
    if opening.reset:
        unfinished = (*castings.values(), *fight.completed)
        castings = {c.combatant_id: c for c in unfinished if c.began_round < opening.round}
    made = {key: declared for key, declared in fight.declarations.items() if declared.form is not None}
    keeps = opening.keeps_order
    if not keeps and fight.phase == PHASE_TURNS:
        brought = [who for who in fight.combatants.values() if who.initiative is not None]
        if spent := {who.id: replace(who, initiative=None) for who in brought}:
            fight = replace(fight, combatants=fight.combatants | spent)
    return replace(
        fight,
        phase=PHASE_TURNS if keeps else PHASE_INITIATIVE,
        castings=castings,
        completed=(),
        earlier_declarations=fight.earlier_declarations | made,
        declarations={},
        rolls={key: r for key, r in fight.rolls.items() if not key.startswith(PASSING_ROLL)} if keeps else {},
        recent=fight.recent if fight.recent and fight.recent.round + 1 >= opening.round else None,
        put_off=frozenset(),
        slots=tuple([slot for slot in fight.slots if not slot.once]) if keeps else (),
        reached=(),
        passed=frozenset(),
        owed=frozenset(),
        missed=frozenset(),
        active=None,
        last_turn=None,
        acted=frozenset(),
        delaying={} if opening.reset else fight.delaying,
        reacted=frozenset() if opening.refreshes_reactions else fight.reacted,
    )


def declared(fight: Fight, made: ev.Declared, event: Event) -> Fight:
    declaration = Declaration(
        pack(made.declaration) if made.HasField("declaration") else None, made.summary, made.action
    )
    key = made.combatant_id
    if made.override and key in fight.castings and fight.castings[key].began_round == fight.round:
        fight = replace(fight, castings={other: c for other, c in fight.castings.items() if other != key})
    return replace(fight, declarations=fight.declarations | {key: declaration})


def rolled(fight: Fight, made: ev.Rolled, event: Event) -> Fight:
    if made.action_sequence:
        fight = noted(fight, event)
    if not (key := made.key):
        return fight
    roll = made.roll
    faces = tuple([die.face for die in roll.dice if not die.dropped])
    result = Result(roll.total, faces, tuple(made.combatant_ids[:]), roll.secret)
    return replace(fight, rolls=fight.rolls | {roll_key(key): result})


def initiative_set(fight: Fight, given: ev.InitiativeSet, event: Event) -> Fight:
    ids = tuple(given.combatant_ids[:])
    if given.key:
        return replace(fight, rolls=fight.rolls | {given.key: Result(given.total, (), ids, given.secret)})
    changed = {key: replace(fight.combatants[key], initiative=given.total) for key in ids}
    return replace(fight, combatants=fight.combatants | changed)


def settled(fight: Fight, order: ev.OrderSettled, event: Event) -> Fight:
    return replace(
        fight,
        phase=PHASE_TURNS,
        round_revisions=_marked(fight, fight.round, event),
        turn=event.sequence,
        slots=tuple([_slot(slot) for slot in order.slots]),
        unseated=frozenset(fight.combatants).difference(order.seated_ids[:]),
    )


def changed(fight: Fight, change: ev.OrderChanged, event: Event) -> Fight:
    slots = {slot.id: slot for slot in fight.slots} | {slot.id: _slot(slot) for slot in change.slots}
    changed_ids = [slot.id for slot in change.slots]
    # Those whose place is taken away before they have had it are owed a turn, wherever they are placed.
    still_to_act = (key for key in change.unseated_ids if key not in fight.acted)
    return replace(
        fight,
        slots=tuple(sorted((slot for slot in slots.values() if slot.places), key=by_rank)),
        unseated=fight.unseated.difference(change.seated_ids).union(change.unseated_ids),
        passed=fight.passed.difference(changed_ids).union(change.passed_slot_ids),
        owed=fight.owed.difference(change.passed_slot_ids).union(change.owed_slot_ids),
        put_off=fight.put_off.union(still_to_act) if change.unseated_ids else fight.put_off,
    )


def _reaching(fight: Fight, slot_id: str, taken: Sequence[str]) -> Fight:
    """`taken` are those whose places in the slot are played."""
    slots = fight.slots
    index = 0 if slot_id in fight.owed else bisect_right(slots, fight.reached, key=by_rank)
    while slots[index].id != slot_id:
        index += 1
    slot, owed, missed = slots[index], fight.owed, fight.missed
    if len(taken) < len(slot.places):
        missed = missed.union(
            (slot_id, key) for key in {p.combatant_id for p in slot.places}.difference(taken)
        )
    return replace(
        fight, reached=max(fight.reached, slot.rank), owed=owed and owed - {slot_id}, missed=missed
    )


def turn_began(fight: Fight, began: ev.TurnBegan, event: Event) -> Fight:
    actors: tuple[str, ...] = ()
    own: list[str] = []
    extra: tuple[str, ...] = ()
    unable: tuple[str, ...] = ()
    held = fight.held() if fight.effects else ()
    for place in began.places[:]:
        actor = place.combatant_id
        actors += (actor,)
        if place.extra:
            extra += (actor,)
        else:
            own.append(actor)
        who = fight.combatants[actor]
        if who.defeated or who.down or actor in held:
            unable += (actor,)
    slot_id = began.slot_id
    return replace(
        _reaching(fight, slot_id, actors),
        turn=event.sequence,
        active=Turn(slot_id, actors, actors, extra, unable, began_ms=event.time_ms),
        acted=fight.acted.union(own),
        put_off=fight.put_off and fight.put_off.difference(own),
        reacted=fight.reacted.difference(own)
        if fight.reacted and began.refreshes_reactions
        else fight.reacted,
    )


def turn_ended(fight: Fight, ended: ev.TurnEnded, event: Event) -> Fight:
    turn = fight.active
    assert turn is not None
    if ended.put_off:
        fight = replace(fight, put_off=fight.put_off.union(ended.combatant_ids))
    if ended.last:
        was_played = not ended.put_off or len(ended.combatant_ids) < len(turn.actor_ids)
        return replace(
            fight, active=None, last_turn=turn if was_played else fight.last_turn, turn=event.sequence
        )
    done = set(ended.combatant_ids)
    return replace(
        fight, active=replace(turn, waiting_ids=tuple(i for i in turn.waiting_ids if i not in done))
    )


def action_recorded(fight: Fight, action: ev.ActionRecorded, event: Event) -> Fight:
    turn, actor = fight.active, action.actor_id
    if action.reaction:
        return replace(fight, reacted=fight.reacted | {actor})
    if turn is None:
        return fight
    begun = turn.begun_ids if actor in turn.begun_ids else (*turn.begun_ids, actor)
    counts = action.attack and turn.attacker_ids.count(actor) < _MOST_ATTACKS_COUNTED
    attackers = (*turn.attacker_ids, actor) if counts else turn.attacker_ids
    return replace(fight, active=replace(turn, begun_ids=begun, attacker_ids=attackers))


def skipped(fight: Fight, skip: ev.SlotSkipped, event: Event) -> Fight:
    return _reaching(fight, skip.slot_id, ())


def delayed(fight: Fight, delay: ev.TurnDelayed, event: Event) -> Fight:
    delaying = fight.delaying | dict.fromkeys(delay.combatant_ids, event.sequence)
    return replace(fight, delaying=delaying, put_off=fight.put_off.union(delay.combatant_ids))


def delay_ended(fight: Fight, ended: ev.DelayEnded, event: Event) -> Fight:
    over = set(ended.combatant_ids)
    return replace(fight, delaying={key: since for key, since in fight.delaying.items() if key not in over})


def pause_passed(fight: Fight, payload: ev.ChoiceMade | ev.MovedOn, event: Event) -> Fight:
    return fight if fight.active else replace(fight, turn=event.sequence)
