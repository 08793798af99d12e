"""Declaring what combatants mean to do this round."""

from collections.abc import Container, Sequence
from functools import partial

from google.protobuf.json_format import MessageToDict, ParseDict
from google.protobuf.struct_pb2 import Struct

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.action_pb2 import REFRESH_TURN, Action, Counter
from turnlog.v1.command_pb2 import Declare
from turnlog.v1.view_pb2 import PHASE_TURNS
from turnlog_service.encounter import forms
from turnlog_service.encounter.actions import who_may_act
from turnlog_service.encounter.cast import sides
from turnlog_service.encounter.health import counters
from turnlog_service.encounter.rolls import called_outcomes
from turnlog_service.encounter.sheets import saved_actions
from turnlog_service.encounter.state import Combatant, Fight
from turnlog_service.encounter.system import IN_TURN, System
from turnlog_service.encounter.table import Table
from turnlog_service.encounter.turns import active_turn, awaited, correcting
from turnlog_service.refusal import invalid, not_now, quoted, too_late


def _named(table: Table, command: Declare, held: Container[str]) -> list[Combatant]:
    fight = table.fight
    named = {combatant_id: table.own(combatant_id) for combatant_id in command.combatant_ids}
    if command.group:
        group = sides.require(fight.groups, command.group, "group")
        members = (who for who in fight.combatants.values() if who.group == group.name and who.id not in held)
        named |= {who.id: who for who in members if awaited.may_declare(table.system, fight, who)}
    elif command.repeat and not named:
        due = (who for who in awaited.undeclared(table.system, fight) if table.caller.plays(who.id))
        named = {who.id: who for who in due if can_repeat(fight, who)}
    if not named:
        raise not_now(
            "NOBODY_TO_DECLARE", "That leaves nobody to declare for.", "Name those whom the prompts ask."
        )
    return list(named.values())


def _check_may_change(table: Table, who: Combatant) -> None:
    """A declaration stands once its sender knows a die that bears on it."""
    known = list(filter(table.knowledge.sees_result, table.fight.initiative_results()))
    all_rolled = known and table.system.declares_first(table.fight)
    rolled_for = (table.fight.combatants.get(key) for result in known for key in result.combatant_ids)
    if all_rolled or any(
        other and table.fight.roller(other) == table.fight.roller(who) for other in rolled_for
    ):
        cause = f"The dice are rolled, so it is too late for {quoted(who.name)} to declare."
        raise not_now("ALREADY_ROLLED", cause, "The game master can override that.", combatant_id=who.id)


def _lacking(who: Combatant, action: Action) -> Counter | None:
    """A counter that is too low for an action, and that cannot fill before the turn."""
    counter = counters.lacking(who, action)
    return counter if counter and not counter.recharge and counter.refresh != REFRESH_TURN else None


def declarable(system: System, fight: Fight, who: Combatant) -> list[Action]:
    in_turn = (action for action in who.sheet.actions if system.timing(fight, who, action) == IN_TURN)
    return [action for action in in_turn if not (action.reaction or _lacking(who, action))]


def can_repeat(fight: Fight, who: Combatant) -> bool:
    earlier = fight.earlier_declarations.get(who.id)
    action = saved_actions.find(who.sheet, earlier.action) if earlier and earlier.action else None
    return earlier is not None and not (action and _lacking(who, action))


def _with_additions(system: System, own: Struct, more: Struct) -> Struct:
    """Lists are joined, and modifiers are summed. A field that holds one value takes the new one."""
    values = MessageToDict(own)
    for name, value in MessageToDict(more).items():
        if isinstance(value, list):
            # To name what the action is already, as in "longsword melee move", does not take it twice.
            for item in values.get(name, ()):
                if item in value:
                    value.remove(item)
            values[name] = [*values.get(name, ()), *value]
        elif name in system.summed_fields:
            values[name] = values.get(name, 0) + value
        else:
            values[name] = value
    return forms.checked(system.declaration_type, ParseDict(values, Struct()), "declaration")


def form_of(system: System, who: Combatant, action: Action, more: Struct | None = None) -> Struct:
    """The declaration that choosing a saved action makes, with the checked form `more` added to it."""
    # A multiattack is as fast as its first part.
    timed = Action()
    timed.CopyFrom(saved_actions.parts(who.sheet, action)[0])
    timed.MergeFrom(action)
    timed.category = saved_actions.category(who.sheet, action)
    if timed.multiattack and not timed.HasField("speed"):
        timed.name = timed.multiattack[0] if timed.category in saved_actions.WEAPONS else timed.name
    form = ParseDict(dict(system.declaration_of(timed)), Struct())
    for name, value in timed.declaration.fields.items():
        form.fields[name].CopyFrom(value)
    own = forms.checked(system.declaration_type, form, "declaration")
    return _with_additions(system, own, more) if more else own


def _declared(table: Table, command: Declare, who: Combatant, form: Struct) -> ev.Declared:
    if command.nothing:
        return ev.Declared(combatant_id=who.id, summary="nothing")
    action = who_may_act.saved_action(who, command.action) if command.action else None
    if command.repeat:
        earlier = table.fight.earlier_declarations.get(who.id)
        if earlier is None:
            cause = f"{quoted(who.name)} has not declared before."
            raise not_now("NOTHING_TO_REPEAT", cause, "Declare afresh.", combatant_id=who.id)
        form, action = Struct.FromString(earlier.form or b""), saved_actions.find(who.sheet, earlier.action)
    elif action:
        form = form_of(table.system, who, action, form)
    if action and (counter := _lacking(who, action)):
        raise counters.used_up(who, counter)
    return worded(table.system, table.fight, who, form, action)


def worded(system: System, fight: Fight, who: Combatant, form: Struct, action: Action | None) -> ev.Declared:
    """Raises a `Refusal` if the system does not allow the declaration."""
    summary = system.word_declaration(fight, who, forms.pack(form))
    if action and action.name.casefold() not in summary.casefold():
        summary = f"{action.name} ({summary})" if summary else action.name
    return ev.Declared(
        combatant_id=who.id, declaration=form, summary=summary, action=action.name if action else ""
    )


def _check_may_declare(table: Table, who: Combatant, held: bool) -> None:
    fight, again = table.fight, who.id in table.fight.declarations
    if again or fight.round:
        _check_may_change(table, who)
    # Someone who is held is not asked to declare, which tells their player. Once they have, nothing does.
    if (held and (not again or table.seems_unable(who))) or not awaited.may_declare(table.system, fight, who):
        cause = f"{quoted(who.name)} does not declare this round."
        raise not_now("CANNOT_DECLARE", cause, "Leave them out.", combatant_id=who.id)


def _check_may_override(fight: Fight, who: Combatant) -> None:
    casting = fight.castings.get(who.id)
    if fight.unable(who) or (casting and casting.began_round < fight.round):
        cause = f"{quoted(who.name)} does not declare this round."
        raise not_now("CANNOT_DECLARE", cause, "Leave them out.", combatant_id=who.id)
    if who.id in fight.acted and who.id not in fight.put_off and not active_turn.can_withdraw(fight, who.id):
        cause = f"{quoted(who.name)} has acted on their declaration."
        raise not_now("TURN_BEGUN", cause, "Undo that first, or reset the round.", combatant_id=who.id)


def _override(table: Table, made: Sequence[ev.Declared]) -> None:
    ids = [declared.combatant_id for declared in made]
    if acting := [key for key in ids if active_turn.can_withdraw(table.fight, key)]:
        active_turn.withdraw(table, acting)
    for declared in made:
        declared.override = True
        table.emit(declared)
    if table.fight.phase == PHASE_TURNS:
        for casting in list(table.system.castings(table.fight, [table.fight.combatants[key] for key in ids])):
            table.emit(ev.CastingBegan(casting=casting))


def declare(table: Table, command: Declare) -> None:
    system, fight = table.system, table.fight
    if system.declaration_type is None:
        raise not_now(
            "NO_DECLARATIONS", "This system has no declarations.", "Answer the view's prompts instead."
        )
    if command.round and command.round != max(fight.round, 1):
        raise too_late("ROUND_PASSED", f"It is not round {command.round}.", "Look again first.")
    if fight.phase == PHASE_TURNS and not command.override:
        way_out = "Declare when the next round opens, or have the game master override it."
        raise not_now("ORDER_SETTLED", "This round's order is settled.", way_out)
    if command.repeat + command.nothing + bool(command.action or command.declaration.fields) > 1:
        raise invalid("BAD_DECLARATION", "Give only one of a declaration, repeat and nothing.")
    form = forms.checked(system.declaration_type, command.declaration, "declaration")
    for name in set(system.summed_fields).intersection(form.fields):
        called_outcomes.check_figure(table, form.fields[name].number_value, name)
    held, made = fight.held(), []
    for who in _named(table, command, held):
        if command.override:
            _check_may_override(fight, who)
        else:
            _check_may_declare(table, who, who.id in held)
        made.append(_declared(table, command, who, form))
    if command.override:
        correcting.correcting(table, [one.combatant_id for one in made], partial(_override, table, made))
    else:
        for declared in made:
            table.emit(declared)
