"""The game master's corrections to this round's initiative, and how the order follows them.

The system is asked twice where everyone would stand if the round were settled now: before the correction and
after it. Only those for whom the two answers differ are moved, so that delays and moves by hand stay.
"""

from collections import Counter
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.command_pb2 import SetInitiative
from turnlog.v1.view_pb2 import PHASE_INITIATIVE, PHASE_TURNS
from turnlog_service.dice import notation
from turnlog_service.encounter import limits
from turnlog_service.encounter.state import Combatant, Fight, by_rank
from turnlog_service.encounter.system import Placing, RollCall, System
from turnlog_service.encounter.table import Table
from turnlog_service.encounter.turns import active_turn, answers, awaited, order
from turnlog_service.refusal import invalid, not_now, quoted

_INITIATIVE = "initiative"


def _unsettled(fight: Fight) -> Fight:
    """The fight as if this round's order were still to be found."""
    carried = {
        c.combatant_id: c for c in (*fight.castings.values(), *fight.completed) if c.began_round < fight.round
    }
    return replace(
        fight,
        phase=PHASE_INITIATIVE,
        slots=(),
        reached=(),
        active=None,
        castings=carried,
        completed=(),
        effects={},
    )


def _missing(system: System, fight: Fight, entrants: Sequence[Combatant]) -> list[RollCall]:
    return [call for call in system.rolls_due(_unsettled(fight), entrants) if call.key not in fight.rolls]


def _standing_in(system: System, fight: Fight, entrants: Sequence[Combatant]) -> dict[str, list[Placing]]:
    """Where each would have their own turns, first to last."""
    unsettled = _unsettled(fight)
    begun = {casting.combatant_id: casting for casting in system.castings(unsettled, entrants)}
    found: dict[str, list[Placing]] = {}
    for placing in sorted(
        system.placings(replace(unsettled, castings=unsettled.castings | begun), entrants), key=by_rank
    ):
        if not placing.place.extra:
            found.setdefault(placing.place.combatant_id, []).append(placing)
    return found


def _entrants(system: System, fight: Fight, corrected: Sequence[str]) -> list[Combatant]:
    """Those whose places came from the rolls that there are, as they stood then."""
    placed = {place.combatant_id for slot in fight.slots for place in slot.places}
    seated = [who for who in fight.combatants.values() if who.id in placed or who.id in corrected]
    unrolled = {key for call in _missing(system, fight, seated) for key in call.combatant_ids}
    return [who for who in seated if who.id not in unrolled]


def _follow(
    table: Table, old: dict[str, list[Placing]], new: dict[str, list[Placing]], corrected: Sequence[str]
) -> None:
    fight = table.fight
    put_off = fight.put_off.intersection(corrected).difference(fight.delaying)
    movers = [key for key in fight.combatants if old.get(key) != new.get(key) or key in put_off]
    earliest = min((placing.rank for key in movers for placing in new.get(key, ())), default=fight.reached)
    turn, override = (
        fight.active,
        ev.OrderChanged(seated_ids=[key for key in corrected if key in fight.unseated]),
    )
    untouched = turn and turn.waiting_ids == turn.actor_ids and not (turn.begun_ids or turn.extra_ids)
    withdrawn = [key for key in movers if active_turn.can_withdraw(fight, key)]
    # A turn in which nothing has happened yet waits for whoever turns out to be earlier.
    if turn and untouched and earliest < fight.reached:
        withdrawn = list(turn.waiting_ids)
        override.owed_slot_ids.append(turn.slot_id)
    leaving, moving, played = [], set(movers), Counter[str]()
    for slot in fight.slots:
        active = bool(turn and slot.id == turn.slot_id)
        for key in (
            place.combatant_id for place in slot.places if place.combatant_id in moving and not place.extra
        ):
            waits = (
                fight.waiting(slot)
                or (active and key in withdrawn)
                or key in put_off
                or key not in fight.acted
            )
            played[key] += not waits
            # A turn that is under way stays where it is.
            if waits or not (turn and active and key in turn.waiting_ids):
                leaving.append((slot, key))
            else:
                new[key], played[key] = new.get(key, [])[1:], played[key] - 1
    if withdrawn:
        active_turn.withdraw(table, withdrawn)
    if movers:
        to_come = [placing for key in movers for placing in new.get(key, [])[played[key] :]]
        had = [placing for key in movers for placing in new.get(key, [])[: played[key]]]
        order.change_by_hand(table, leaving=leaving, to_come=to_come, had=had, override=override)


def correcting(table: Table, corrected: Sequence[str], change: Callable[[], None]) -> None:
    """Makes a change to declarations or initiative, and brings a settled order into line with it."""
    system = table.system
    if table.fight.phase != PHASE_TURNS:
        change()
        return
    entrants = _entrants(system, table.fight, corrected)
    old = _standing_in(system, table.fight, entrants)
    change()
    ids = {*corrected, *(who.id for who in entrants)}
    entrants = [who for who in table.fight.combatants.values() if who.id in ids]
    # New dice for a new declaration, and roll-offs for new ties.
    while missing := _missing(system, table.fight, entrants):
        for call in missing:
            answers.make_roll(table, call)
    _follow(table, old, _standing_in(system, table.fight, entrants), corrected)


def _initiative_roll(system: System, fight: Fight, who: Combatant) -> RollCall | None:
    """Their roll that is due, or else their latest of this order."""

    def theirs(call: RollCall) -> bool:
        return call.key.startswith(_INITIATIVE) and who.id in call.combatant_ids and not call.then

    if due := next(filter(theirs, awaited.initiative_rolls(system, fight)), None):
        return due
    for key, result in reversed(fight.rolls.items()):
        if key.startswith(_INITIATIVE) and (who.id in result.combatant_ids or not result.combatant_ids):
            without = replace(
                fight, rolls={other: made for other, made in fight.rolls.items() if other != key}
            )
            calls = _missing(system, without, list(fight.combatants.values()))
            if call := next((call for call in calls if call.key == key and theirs(call)), None):
                return call
    return None


def _check(table: Table, command: SetInitiative, who: Combatant, call: RollCall | None) -> None:
    gives_total, fight = command.HasField("total"), table.fight
    if (command.faces and gives_total) or not (command.faces or gives_total or command.HasField("bonus")):
        raise invalid(
            "MISSING_FIELD",
            "Say what their initiative is.",
            "Give either faces or a total, or a bonus.",
            field="total",
        )
    limits.number(command.total, "Initiative", "total")
    if command.HasField("bonus"):
        table.check_dice(command.bonus)
    if call is None:
        if (
            not table.system.keeps_order(fight)
            or command.faces
            or not (gives_total or who.initiative is not None)
        ):
            way_out = (
                "Give a total."
                if table.system.keeps_order(fight)
                else "Wait until it is due, or move their place."
            )
            raise not_now(
                "NO_INITIATIVE",
                f"{quoted(who.name)} has no initiative roll to set.",
                way_out,
                combatant_id=who.id,
            )
    elif command.faces:
        notation.enter(call.dice, command.faces)
    elif call.side and gives_total:
        notation.enter(call.dice, [command.total])


def set_initiative(table: Table, command: SetInitiative) -> None:
    who = table.find(command.combatant_id)
    call = _initiative_roll(table.system, table.fight, who)
    _check(table, command, who, call)
    ids = call.combatant_ids if call else (who.id,)

    def change() -> None:
        total = command.total if command.HasField("total") else None
        if call and total is not None and not call.side:
            total -= table.system.added_to_roll(table.fight, who)
        # A side's total is its die's face, which the system may use as such.
        faces = [total] if call and call.side and total is not None else command.faces
        if call and (faces or (total is None and call.key not in table.fight.rolls)):
            answers.make_roll(table, call, faces)
            total = None
        if command.HasField("bonus"):
            present = table.fight.rolls[call.key].total if call and total is None else who.initiative or 0
            rolled = table.amount(command.bonus, "an initiative bonus", who, not table.fight.in_the_open(who))
            bonus = rolled.rolled.roll.total if rolled else notation.parse(command.bonus.expression).low
            total = limits.number((present if total is None else total) + bonus, "Initiative")
        if total is not None:
            secret = answers.is_secret(table.fight, call) if call else not table.fight.in_the_open(who)
            table.emit(
                ev.InitiativeSet(combatant_ids=ids, key=call.key if call else "", total=total, secret=secret)
            )

    # A latecomer is seated as after any roll.
    if who.id in table.fight.unseated:
        change()
    else:
        correcting(table, ids, change)


def roll_anew(table: Table, combatant_ids: Sequence[str]) -> None:
    """Takes places away in an order that would last, so that these roll as latecomers do. Each still has one
    turn."""
    fight = table.fight
    if fight.phase != PHASE_TURNS or not table.system.keeps_order(fight) or len(combatant_ids) < 2:
        return
    acting = [key for key in combatant_ids if fight.active and key in fight.active.waiting_ids]
    if begun := next((key for key in acting if not active_turn.can_withdraw(fight, key)), None):
        cause = f"{quoted(fight.combatants[begun].name)} has begun this turn."
        raise not_now("TURN_BEGUN", cause, "End it first.", combatant_id=begun)
    if acting:
        active_turn.withdraw(table, acting)
    ids = set(combatant_ids)
    leaving = [
        (slot, place.combatant_id)
        for slot in fight.slots
        for place in slot.places
        if place.combatant_id in ids
    ]
    order.change_by_hand(table, leaving=leaving, override=ev.OrderChanged(unseated_ids=combatant_ids))
