"""How a slot's turn begins and ends, and what is allowed in it."""

from collections.abc import Sequence

from turnlog.v1 import command_pb2 as cmd
from turnlog.v1 import event_pb2 as ev
from turnlog.v1.combatant_pb2 import VISIBILITY_ON_FIRST_TURN, VISIBILITY_VISIBLE
from turnlog.v1.view_pb2 import PHASE_SETUP
from turnlog_service.encounter import forms, limits
from turnlog_service.encounter.health import effects
from turnlog_service.encounter.state import Combatant, Fight, Slot, Turn
from turnlog_service.encounter.system import Reactions, System
from turnlog_service.encounter.table import Table
from turnlog_service.encounter.turns import answers, recurring_effects
from turnlog_service.encounter.turns.order import place_message
from turnlog_service.refusal import denied, invalid, not_now, quoted, too_late


def _reveal(table: Table, who: Combatant) -> None:
    revealed = ev.CombatantEdited(combatant_id=who.id, sheet=who.sheet, vitals=who.vitals(), revealed=True)
    revealed.sheet.visibility = VISIBILITY_VISIBLE
    table.emit(revealed)


def _start_upkeep(table: Table, slot: Slot) -> list[str]:
    """It comes before the turn, so that someone whom it fells does not act. But nothing in a spell's own slot
    spoils it, so this gives the casters, whose upkeep is to follow."""
    fight = table.fight
    due = [p for p in slot.places if not p.extra and fight.takes(p) and p.combatant_id not in fight.acted]
    recurring_effects.start(table, [place.combatant_id for place in due if not place.completes_casting])
    return [place.combatant_id for place in due if place.completes_casting]


def begin(table: Table, slot: Slot) -> None:
    """Makes a slot the active turn, or skips it if nobody in it can take one."""
    own = [place.combatant_id for place in slot.places if not place.extra]
    if table.fight.effects:
        effects.expire(table, set(own), at_start=True)
    casters = []
    if table.fight.effects or any(table.fight.combatants[key].spent for key in own):
        casters = _start_upkeep(table, slot)
    fight, places, absent = table.fight, [], []
    for place in slot.places:
        who = fight.combatants[place.combatant_id]
        if not fight.takes(place):
            absent.append(place)
            continue
        places.append(place)
        if who.hidden and not place.extra and who.sheet.visibility == VISIBILITY_ON_FIRST_TURN:
            _reveal(table, who)
    if places:
        event = table.draft()
        began = event.turn_began
        began.slot_id, began.label = slot.id, slot.label
        began.refreshes_reactions = table.system.reactions is Reactions.PER_TURN
        for place in places:
            place_message(place, began.places.add())
        table.play(event, began)
    else:
        table.emit(ev.SlotSkipped(slot_id=slot.id, combatant_ids=[place.combatant_id for place in absent]))
    for place in places:
        if place.completes_casting:
            table.emit(ev.CastingCompleted(casting=fight.castings[place.combatant_id]))
    if casters:
        recurring_effects.start(table, casters)
    if turn := table.fight.active:
        table.system.open_turn(table, turn)
    if absent:
        effects.expire(table, {place.combatant_id for place in absent if not place.extra}, at_start=False)


def finish(table: Table, combatant_ids: Sequence[str]) -> None:
    """Ends these actors' part in the active turn."""
    turn = table.fight.active
    assert turn is not None
    event = table.draft()
    ended = event.turn_ended
    ended.last = len(combatant_ids) == len(turn.waiting_ids)
    ended.combatant_ids.extend(combatant_ids)
    table.play(event, ended)
    if table.fight.effects:
        effects.expire(table, set(combatant_ids).difference(turn.extra_ids), at_start=False)


def withdraw(table: Table, combatant_ids: Sequence[str]) -> None:
    """Takes these actors out of the active turn, to have it later. A spell that it set off is still to
    come."""
    fight = table.fight
    assert fight.active is not None
    table.emit(
        ev.TurnEnded(
            combatant_ids=combatant_ids,
            last=len(combatant_ids) == len(fight.active.waiting_ids),
            put_off=True,
        )
    )
    places = (place for slot in fight.slots if slot.id == fight.active.slot_id for place in slot.places)
    casters = {place.combatant_id for place in places if place.completes_casting}.intersection(combatant_ids)
    for casting in fight.completed:
        if casting.combatant_id in casters:
            table.emit(ev.CastingBegan(casting=casting))


def can_withdraw(fight: Fight, combatant_id: str) -> bool:
    """Whether it is their own turn, and they have done nothing in it yet."""
    turn = fight.active
    return bool(
        turn and combatant_id in turn.waiting_ids and combatant_id not in (*turn.begun_ids, *turn.extra_ids)
    )


def close(table: Table, combatant_ids: Sequence[str]) -> None:
    """As `finish`, with the upkeep of those for whom it was the round's last turn."""
    fight = table.fight
    assert fight.active is not None
    own = [key for key in combatant_ids if key not in fight.active.extra_ids]
    # Finding who has another turn takes a pass over the round, which most turns can do without.
    if fight.effects or any(fight.combatants[key].down for key in own):
        later = fight.placed_later()
        recurring_effects.end(table, [key for key in own if key not in later])
    answers.roll_checks(table, own)
    finish(table, combatant_ids)


def _in_sight(table: Table, turn: Turn) -> bool:
    """To a player, the turn of someone hidden is a pause like any other."""
    caller, present = table.caller, table.fight.combatants
    return (
        caller.game_master
        or any(map(caller.plays, turn.actor_ids))
        or any(table.knowledge.sees_combatant(present[key]) for key in turn.waiting_ids)
    )


def end_turn(table: Table, command: cmd.EndTurn) -> None:
    table.check_turn(command.turn)
    turn = table.fight.active
    if turn is None or not _in_sight(table, turn):
        raise not_now("NO_ACTIVE_TURN", "No turn is active.", "Answer the view's prompts first.")
    ending: Sequence[str] = turn.waiting_ids
    if command.combatant_id:
        who = table.own(command.combatant_id)
        if who.id not in turn.actor_ids:
            raise not_now("NOT_THEIR_TURN", f"It is not the turn of {quoted(who.name)}.", "Wait for it.")
        ending = [who.id] if who.id in turn.waiting_ids else []
    elif not table.caller.game_master:
        if not any(map(table.caller.plays, turn.actor_ids)):
            raise denied("NOT_YOURS", "This turn is not yours to end.", "Wait for your own.")
        ending = list(filter(table.caller.plays, turn.waiting_ids))
    if not ending:
        raise too_late("TURN_PASSED", "That part of the turn has ended already.", "Look again first.")
    close(table, ending)


def _helpless(fight: Fight, turn: Turn, actor: Combatant) -> bool:
    return actor.id in turn.unable_ids and fight.unable(actor)


def open_actions(system: System, fight: Fight, turn: Turn, actor: Combatant) -> tuple[str, ...]:
    """The kinds of action that an actor of the active turn may take."""
    if _helpless(fight, turn, actor):
        return ()
    action, allowed = ev.ActionRecorded(), []
    action.actor_id = actor.id
    for kind in system.action_kinds:
        action.kind = kind
        if not system.forbids(fight, actor, action):
            allowed.append(kind)
    return tuple(allowed)


def objection(table: Table, actor: Combatant, action: ev.ActionRecorded) -> str:
    """Why an action cannot be taken now, or nothing."""
    system, fight, turn = table.system, table.fight, table.fight.active
    if turn and actor.id in turn.waiting_ids and not action.reaction:
        unable = _helpless(fight, turn, actor)
    elif action.reaction or system.out_of_turn(fight, actor, action):
        unable = table.seems_unable(actor)
    else:
        return f"It is not the turn of {quoted(actor.name)}. Wait for it, or record a reaction."
    if unable:
        return f"{quoted(actor.name)} is in no state to act. Heal them or end what holds them."
    if action.reaction and system.reactions is not Reactions.UNLIMITED and actor.id in fight.reacted:
        return f"{quoted(actor.name)} has used their reaction. Wait until it comes back."
    return system.forbids(fight, actor, action)


def check_started(table: Table) -> None:
    if table.fight.phase == PHASE_SETUP:
        raise not_now("NOT_STARTED", "The fight has not started.", "Start it first.")


def checked_kind(system: System, given: str) -> str:
    kind = forms.slug(limits.name(given, "An action's kind"))
    if kind not in system.action_kinds:
        cause = f"{quoted(given)} is no kind of action." if kind else "The kind of action is not chosen."
        raise invalid("BAD_ACTION", cause, f"Use: {', '.join(system.action_kinds)}.")
    return kind
