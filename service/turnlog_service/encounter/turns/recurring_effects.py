"""What happens to each combatant once a round, as their first turn starts and their last one ends."""

from collections.abc import Iterable, Sequence

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.command_pb2 import OUTCOME_UNSPECIFIED
from turnlog.v1.effect_pb2 import Effect
from turnlog.v1.event_pb2 import Attempt, Event
from turnlog_service.dice import notation
from turnlog_service.encounter import limits
from turnlog_service.encounter.health import conditions, counters, damage
from turnlog_service.encounter.rolls import resolving
from turnlog_service.encounter.ruleset import Fades
from turnlog_service.encounter.table import Table


def _roll(table: Table, effect: Effect, expression: str, secret: bool) -> Event | None:
    if not notation.parse(expression).dice:
        return None
    event = table.draft(ev.Rolled(purpose=effect.name, combatant_ids=[effect.bearer_id], sealed=secret))
    table.throw(event, expression, (), secret)
    return event


def _act(table: Table, effect: Effect) -> None:
    fight, recurring, bearer = table.fight, effect.recurring, table.fight.combatants[effect.bearer_id]
    source = fight.combatants.get(effect.source_id)
    source_id = source.id if source and not effect.secret else ""
    secret = effect.secret or bearer.hidden or not fight.in_the_open(source or bearer)
    if recurring.damage:
        rolled = _roll(table, effect, recurring.damage, secret)
        amounts = damage.by_type(table.ruleset, recurring.damage, rolled.rolled.roll if rolled else None)
        blow = damage.Blow(source_id, roll_sequence=rolled.sequence if rolled else 0, secret_amount=secret)
        damage.hurt(table, bearer.id, table.ruleset.damage_dealt(amounts, OUTCOME_UNSPECIFIED, False), blow)
    if effect.stopped:
        resumed = ev.EffectChanged(effect=effect)
        resumed.effect.stopped = False
        if effect.id in table.fight.effects:
            table.emit(resumed)
    elif recurring.healing and (bearer.hp is None or 0 < bearer.hp != bearer.max_hp):
        rolled = _roll(table, effect, recurring.healing, secret)
        damage.restore(table, [bearer.id], damage.healing(recurring.healing, rolled, source_id))


def _save(table: Table, effect: Effect) -> None:
    attempt = Attempt(target_id=effect.bearer_id, save=effect.recurring.save, effect_id=effect.id)
    attempt.action.name, attempt.secret = effect.name, effect.secret
    attempt.roll_saves = effect.secret or len(table.fight.paused) >= limits.MAX_PAUSED
    if effect.recurring.HasField("save_dc"):
        attempt.action.save_dc = effect.recurring.save_dc
    resolving.start(table, attempt)


def _recurring(table: Table, bearer_ids: Iterable[str]) -> Iterable[Effect]:
    """Each is looked up as it comes, since the one before may have ended it or felled its bearer."""
    bearers = set(bearer_ids)
    for key in [
        e.id for e in table.fight.effects.values() if e.bearer_id in bearers and e.HasField("recurring")
    ]:
        if (effect := table.fight.effects.get(key)) and not table.fight.combatants[effect.bearer_id].defeated:
            yield effect


def start(table: Table, combatant_ids: Sequence[str]) -> None:
    for effect in _recurring(table, combatant_ids) if table.fight.effects else ():
        if not effect.recurring.at_end:
            _act(table, effect)
    for key in combatant_ids:
        if (who := table.fight.combatants[key]).spent and not who.defeated:
            counters.refill(table, who)


def end(table: Table, combatant_ids: Sequence[str]) -> None:
    if table.fight.effects:
        for effect in _recurring(table, combatant_ids):
            if effect.recurring.at_end:
                _act(table, effect)
        for effect in _recurring(table, combatant_ids):
            if effect.recurring.save:
                _save(table, effect)
    for key in combatant_ids:
        if not (who := table.fight.combatants[key]).defeated:
            table.ruleset.end_turn(table, who)
            conditions.fade(table, key, Fades.AFTER_A_TURN)


def catch_up(table: Table) -> None:
    """As a round ends, for those who had no turn in it, or put theirs off."""
    fight = table.fight
    missed = [who.id for who in fight.standing() if who.id not in fight.acted]
    put_off = [key for key in fight.combatants if key in fight.put_off and key in fight.acted]
    if (missed or put_off) and table.system.keeps_order(fight):
        # A fall can move someone's turn into the next round, and their dying with it.
        placed = (place.combatant_id for slot in fight.slots for place in slot.places)
        moved = {key for key in placed if fight.combatants[key].down}
        missed, put_off = ([key for key in keys if key not in moved] for keys in (missed, put_off))
    start(table, missed)
    end(table, put_off + missed)
