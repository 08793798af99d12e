"""Carries a fight forward until it needs someone, and the commands that start, push and end it."""

from itertools import chain

from turnlog.v1 import command_pb2 as cmd
from turnlog.v1 import event_pb2 as ev
from turnlog.v1.view_pb2 import PHASE_INITIATIVE, PHASE_SETUP, PHASE_TURNS
from turnlog_service.encounter.cast import party_transfer
from turnlog_service.encounter.health import effects
from turnlog_service.encounter.state import Combatant
from turnlog_service.encounter.system import Question, Reactions
from turnlog_service.encounter.table import Table
from turnlog_service.encounter.turns import active_turn, answers, awaited, order, recurring_effects
from turnlog_service.refusal import not_now


def open_round(table: Table, number: int, reset: bool = False, reroll: bool = False) -> None:
    system, fight = table.system, table.fight
    opening = ev.RoundOpened(
        round=number,
        reset=reset,
        keeps_order=fight.phase == PHASE_TURNS and not reroll and system.keeps_order(fight),
        refreshes_reactions=reset or system.reactions is not Reactions.PER_TURN,
    )
    table.emit(opening).round = number
    effects.expire(table, ("",), at_start=True)
    system.open_round(table)


def _next_round(table: Table) -> None:
    recurring_effects.catch_up(table)
    effects.expire_with_round(table)
    open_round(table, table.fight.round + 1)


def _seat_latecomers(table: Table, latecomers: list[Combatant]) -> None:
    """Places those whose rolls are made."""
    system, fight = table.system, table.fight
    rolling: set[str] = set()
    for call in system.rolls_due(fight, latecomers):
        if call.key not in fight.rolls:
            rolling.update(call.combatant_ids, call.rival_ids)
    if ready := [who for who in latecomers if who.id not in rolling]:
        placings, ids = list(system.placings(fight, ready)), [who.id for who in ready]
        # Those who had a place already, and rolled anew, still have exactly one turn in this round.
        owed = [p for p in placings if p.place.combatant_id in fight.put_off and not p.place.extra]
        done = fight.acted - fight.put_off
        had = [p for p in placings if p.place.combatant_id in done and not p.place.extra]
        if owed or had:
            order.change_by_hand(table, to_come=owed, had=had)
        again = set(map(id, (*owed, *had)))
        order.change(table, [placing for placing in placings if id(placing) not in again], seated_ids=ids)


def _step(table: Table) -> None:
    """Does the next thing that needs nobody's answer, if there is one."""
    system, fight, count = table.system, table.fight, len(table.events)
    if fight.phase == PHASE_INITIATIVE and awaited.undeclared(system, fight):
        return
    if fight.unseated and (latecomers := awaited.latecomers(system, fight)):
        _seat_latecomers(table, latecomers)
    if len(table.events) == count and fight.phase == PHASE_TURNS and not (fight.active or fight.paused):
        system.between_turns(table)
    # Only once the system has had its say: that may do away with a roll which seemed due.
    if len(table.events) == count and fight.settings.auto_roll:
        answers.roll_all(table, lambda call: True)
    if len(table.events) != count or fight.active:
        return
    for ask in chain(awaited.system_asks(system, fight), awaited.rules_asks(table.rules, fight)):
        if not ask.optional:
            return
    if (
        fight.put_off
        and fight.unseated
        and any(who.id in fight.put_off for who in awaited.latecomers(system, fight))
    ):
        return
    if slot := fight.next_slot():
        active_turn.begin(table, slot)
    elif any(awaited.initiative_rolls(system, fight)):
        return
    elif fight.phase == PHASE_INITIATIVE:
        order.settle(table, fight.standing())
    elif fight.last_turn:
        # A round in which nobody had a turn waits for the game master, or the rounds would never stop.
        _next_round(table)


def advance(table: Table) -> None:
    count = -1
    while count != len(table.events) and (fight := table.fight).phase in (PHASE_INITIATIVE, PHASE_TURNS):
        if fight.active and not fight.unseated and not fight.settings.auto_roll:
            return
        count = len(table.events)
        _step(table)


def start_fight(table: Table, command: cmd.StartFight) -> None:
    if table.fight.phase != PHASE_SETUP:
        raise not_now("ALREADY_STARTED", "The fight has started already.", "Answer the view's prompts.")
    if table.party or table.fight.prepared:
        party_transfer.take_party(table, command.party_surprised)
    if not table.fight.standing():
        raise not_now("NO_COMBATANTS", "Nobody is there to fight.", "Add combatants first.")
    table.system.check_start(table.fight)
    open_round(table, 1)


def move_on(table: Table, command: cmd.MoveOn) -> None:
    active_turn.check_started(table)
    table.check_turn(command.turn)
    system, fight = table.system, table.fight
    if fight.active:
        table.emit(ev.MovedOn(combatant_ids=fight.active.waiting_ids))
        active_turn.close(table, fight.active.waiting_ids)
        return
    silent = awaited.undeclared(system, fight)
    blocking = [ask for ask in awaited.asks(table.rules, fight) if not ask.optional]
    late = [who.id for who in silent] + [i for ask in blocking for i in ask.combatant_ids]
    table.emit(ev.MovedOn(combatant_ids=dict.fromkeys(late)))
    for who in silent:
        table.emit(ev.Declared(combatant_id=who.id, summary="nothing"))
    answers.roll_all(table, lambda call: not call.optional)
    for key in [ask.key for ask in blocking if isinstance(ask, Question)]:
        for ask in awaited.asks(table.rules, table.fight):
            if isinstance(ask, Question) and ask.key == key:
                answers.answer(table, ask, ask.options[0])
                break
    if fight.phase == PHASE_TURNS and not blocking:
        _next_round(table)


def reset_round(table: Table, command: cmd.ResetRound) -> None:
    active_turn.check_started(table)
    table.check_turn(command.turn)
    open_round(table, table.fight.round, reset=True, reroll=command.reroll)


def end_fight(table: Table, command: cmd.EndFight) -> None:
    table.emit(ev.FightEnded())
    table.reveal_seeds()
