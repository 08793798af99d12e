"""Declarations, rolls and choices: the answers to prompts."""

from collections.abc import Callable, Sequence

from google.protobuf.struct_pb2 import Struct

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.command_pb2 import Choose, Declare, RollDue
from turnlog.v1.turn_pb2 import Option
from turnlog.v1.view_pb2 import PHASE_TURNS
from turnlog_service.encounter import awaited, effects, forms, sides
from turnlog_service.encounter.state import Caller, Combatant, Fight
from turnlog_service.encounter.system import Ask, Question, RollCall
from turnlog_service.encounter.table import Table
from turnlog_service.refusal import Refusal, denied, invalid, not_now, quoted, too_late


def _declaring(table: Table, command: Declare, able: Sequence[Combatant]) -> list[Combatant]:
    fight = table.fight
    named = {combatant_id: table.own(combatant_id) for combatant_id in command.combatant_ids}
    if command.group:
        if not table.caller.game_master:
            raise denied("NOT_YOURS", "Only the game master declares for a group. Name your combatants.")
        group = sides.require(fight.groups, command.group, "group")
        named |= {who.id: who for who in able if who.group == group.name}
    elif command.repeat and not named:
        due = (who for who in able if who.id not in fight.declarations and table.caller.plays(who.id))
        named = {who.id: who for who in due if who.id in fight.earlier_declarations}
    if not named:
        raise not_now(
            "NOBODY_TO_DECLARE", "That leaves nobody to declare for. Name those whom the prompts ask."
        )
    return list(named.values())


def declare(table: Table, command: Declare) -> None:
    system, fight = table.system, table.fight
    if system.declaration_type is None:
        raise not_now(
            "NO_DECLARATIONS", "This system has no declarations. Answer the view's prompts instead."
        )
    if command.round and command.round != max(fight.round, 1):
        raise too_late("ROUND_PASSED", f"It is not round {command.round}. Look again first.")
    if fight.phase == PHASE_TURNS:
        raise not_now("ORDER_SETTLED", "This round's order is settled. Declare when the next round opens.")
    if command.repeat + command.nothing + bool(command.declaration.fields) > 1:
        raise invalid("BAD_DECLARATION", "Give only one of declaration, repeat and nothing.")
    able = awaited.declarers(system, fight)
    able_ids = {who.id for who in able}
    results = list(effects.initiative_results(fight))
    rolled = {combatant_id for result in results for combatant_id in result.combatant_ids}
    all_rolled = bool(results) and system.declares_first(fight)
    given = forms.checked(system.declaration_type, command.declaration, "declaration")
    for who in _declaring(table, command, able):
        if who.id not in able_ids:
            raise not_now(
                "CANNOT_DECLARE", f"{quoted(who.name)} does not declare this round. Leave them out."
            )
        if who.id in fight.declarations and (all_rolled or who.id in rolled):
            raise not_now(
                "ALREADY_ROLLED", f"The dice of {quoted(who.name)} are rolled. Reset the round first."
            )
        if command.nothing:
            table.emit(ev.Declared(combatant_id=who.id, summary="nothing"))
            continue
        form = given
        if command.repeat:
            earlier = fight.earlier_declarations.get(who.id)
            if earlier is None:
                raise not_now(
                    "NOTHING_TO_REPEAT", f"{quoted(who.name)} has not declared before. Declare afresh."
                )
            form = Struct.FromString(earlier.form or b"")
        summary = system.word_declaration(fight, who, forms.pack(form))
        table.emit(ev.Declared(combatant_id=who.id, declaration=form, summary=summary))


def may_answer(caller: Caller, ask: Ask) -> bool:
    return caller.game_master or not caller.combatant_ids.isdisjoint(ask.combatant_ids)


def options_for(caller: Caller, fight: Fight, question: Question) -> list[Option]:
    """Nobody is offered a combatant that they cannot see."""
    return [
        o for o in question.options if not o.combatant_id or caller.sees(fight.combatants[o.combatant_id])
    ]


def make_roll(table: Table, call: RollCall, faces: Sequence[int] = ()) -> None:
    fight = table.fight
    rollers = [fight.combatants[combatant_id] for combatant_id in call.combatant_ids]
    if call.sealed and faces and not table.caller.game_master:
        raise denied("ENTERED_ROLLS_FORBIDDEN", "The service makes this roll. Send no faces.")
    secret = call.sealed or not any(not who.hidden and (call.open or fight.in_party(who)) for who in rollers)
    total = table.throw(call.dice, faces, secret, call.purpose, () if call.side else call.combatant_ids, call)
    if call.then:
        call.then(table, total)


def roll_all(table: Table, wanted: Callable[[RollCall], bool]) -> bool:
    """Makes the wanted rolls, and those that follow from them. Says whether there were any."""
    start, count = len(table.events), -1
    while count != len(table.events):
        count = len(table.events)
        for ask in awaited.asks(table.system, table.fight):
            if isinstance(ask, RollCall) and wanted(ask):
                make_roll(table, ask)
                if ask.then:
                    # What followed from it may have changed the rolls that are due.
                    break
    return count > start


def _stale() -> Refusal:
    return too_late("PROMPT_PASSED", "No such prompt is open to you. Take one from the latest view.")


def _prompted(table: Table, prompt_id: str) -> Ask:
    """Someone else's prompt gets the answer of an unknown one, since a guessed id could confirm a secret."""
    for ask in awaited.asks(table.system, table.fight):
        if awaited.prompt_id(table.fight, ask) == prompt_id and may_answer(table.caller, ask):
            return ask
    raise _stale()


def roll_due(table: Table, command: RollDue) -> None:
    if command.prompt_id:
        call = _prompted(table, command.prompt_id)
        if not isinstance(call, RollCall):
            raise _stale()
        make_roll(table, call, command.faces)
        return
    only = command.combatant_id and table.own(command.combatant_id).id

    def wanted(call: RollCall) -> bool:
        return may_answer(table.caller, call) and (not only or only in call.combatant_ids)

    if command.faces:
        calls = [a for a in awaited.asks(table.system, table.fight) if isinstance(a, RollCall) and wanted(a)]
        if len(calls) > 1:
            raise invalid("AMBIGUOUS_ROLL", f"{len(calls)} rolls are due. Say which one the faces are for.")
        if calls:
            make_roll(table, calls[0], command.faces)
            return
    elif roll_all(table, wanted):
        return
    raise not_now("NO_ROLL_DUE", "No roll of yours is due. Answer the view's prompts instead.")


def answer(table: Table, question: Question, option: Option) -> None:
    table.emit(ev.ChoiceMade(text=question.text, option=option, combatant_ids=question.combatant_ids))
    question.answer(table, option.id)


def choose(table: Table, command: Choose) -> None:
    question = _prompted(table, command.prompt_id)
    if not isinstance(question, Question):
        raise _stale()
    for option in options_for(table.caller, table.fight, question):
        if option.id == command.option_id:
            answer(table, question, option)
            return
    raise invalid("BAD_OPTION", "That is not one of the prompt's options. Take one from the view.")
