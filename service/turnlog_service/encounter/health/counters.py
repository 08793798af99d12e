"""Spending and refilling what combatants can use up."""

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.action_pb2 import REFRESH_TURN, Action, Counter
from turnlog.v1.command_pb2 import SetCounter
from turnlog_service.encounter.sheets import saved_actions
from turnlog_service.encounter.state import Combatant
from turnlog_service.encounter.table import Table
from turnlog_service.refusal import Refusal, invalid, not_found, not_now, quoted


def left(who: Combatant, key: str) -> int:
    """`key` is the counter's name in lower case."""
    return max(0, who.counters[key].max - who.spent.get(key, 0))


def lacking(who: Combatant, action: Action) -> Counter | None:
    """A counter that has too few left for a use of the action."""
    for key, cost in saved_actions.costs(action):
        if key in who.counters and left(who, key) < cost:
            return who.counters[key]
    return None


def used_up(who: Combatant, counter: Counter) -> Refusal:
    remaining = left(who, counter.name.casefold())
    cause = f"{quoted(who.name)} has {remaining} of {quoted(counter.name)} left."
    way_out = "Wait until it recharges" if counter.recharge else "Do something else"
    return not_now(
        "USED_UP", cause, f"{way_out}, or set the counter.", combatant_id=who.id, counter=counter.name
    )


def spend(table: Table, combatant_id: str, key: str, count: int) -> None:
    """A negative count gives some back."""
    who = table.fight.combatants[combatant_id]
    counter = who.counters[key]
    spent = max(0, min(counter.max, counter.max - left(who, key) + count))
    table.emit(ev.CounterSet(combatant_id=who.id, name=counter.name, spent=spent, max=counter.max))


def pay_for(table: Table, who: Combatant, action: Action, times: int = 1) -> None:
    for key, cost in saved_actions.costs(action):
        if key in who.counters:
            spend(table, who.id, key, cost * times)


def refill(table: Table, who: Combatant) -> None:
    """As their turn starts."""
    for key, spent in who.spent.items():
        counter = who.counters.get(key)
        if counter is None:
            continue
        if counter.recharge:
            purpose = f"recharging {counter.name}"
            full = table.roll_for(who, "1d6", purpose).rolled.roll.total >= counter.recharge
        else:
            full = counter.refresh == REFRESH_TURN
        if full:
            spend(table, who.id, key, -spent)


def spending(who: Combatant, command: SetCounter) -> tuple[str, int]:
    """The counter that a command means, and how many it spends."""
    key = command.name.strip().casefold()
    if (counter := who.counters.get(key)) is None:
        names = ", ".join(other.name for other in list(who.counters.values())[:20])
        way_out = f"Use: {names}." if names else "Add it to their sheet first."
        cause = f"{quoted(who.name)} has no counter {quoted(command.name)}."
        raise not_found("UNKNOWN_COUNTER", cause, way_out, combatant_id=who.id)
    if command.left > counter.max:
        cause = f"{quoted(counter.name)} holds at most {counter.max}."
        raise invalid("BAD_COUNTER", cause, "Raise its maximum on the sheet first.")
    if command.spend > left(who, key):
        raise used_up(who, counter)
    if command.HasField("spend"):
        return key, command.spend
    return key, left(who, key) - (command.left if command.HasField("left") else counter.max)


def set_counter(table: Table, command: SetCounter) -> None:
    who = table.own(command.combatant_id)
    spend(table, who.id, *spending(who, command))
