"""Rolls and choices: the answers to what a fight asks for."""

from collections.abc import Callable, Sequence

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.command_pb2 import Choose, RollDue
from turnlog.v1.turn_pb2 import Option
from turnlog_service.encounter.request_context import Knowledge
from turnlog_service.encounter.rolls import attempt_prompts
from turnlog_service.encounter.state import Caller, Fight
from turnlog_service.encounter.system import Ask, Question, RollCall
from turnlog_service.encounter.table import Table
from turnlog_service.encounter.turns import awaited
from turnlog_service.refusal import Refusal, denied, invalid, not_now, too_late


def may_answer(caller: Caller, ask: Ask) -> bool:
    return caller.game_master or not caller.combatant_ids.isdisjoint(ask.combatant_ids)


def options_for(knowledge: Knowledge, fight: Fight, question: Question) -> list[Option]:
    """Nobody is offered a combatant that they cannot see."""
    return [
        option
        for option in question.options
        if not option.combatant_id or knowledge.sees_combatant(fight.combatants[option.combatant_id])
    ]


def is_secret(fight: Fight, call: RollCall) -> bool:
    rollers = (fight.combatants[combatant_id] for combatant_id in call.combatant_ids)
    return call.sealed or not any(not who.hidden and (call.open or fight.in_party(who)) for who in rollers)


def make_roll(table: Table, call: RollCall, faces: Sequence[int] = ()) -> None:
    fight = table.fight
    if call.sealed and faces and not table.caller.game_master:
        raise denied("ENTERED_ROLLS_FORBIDDEN", "The service makes this roll.", "Send no faces.")
    secret = is_secret(fight, call)
    event = table.draft()
    made = event.rolled
    made.purpose, made.side, made.key, made.sealed = call.purpose, call.side, call.key, call.sealed
    made.action_sequence, made.words, made.override = (
        call.action_sequence,
        call.words,
        call.key in fight.rolls,
    )
    made.modifiers.extend(call.modifiers)
    if not call.side:
        made.combatant_ids.extend(call.combatant_ids)
    total = table.throw(event, call.dice, faces, secret)
    if call.then:
        call.then(table, total)


def _roll_paused(table: Table, wanted: Callable[[RollCall], bool]) -> None:
    """In one pass, since there may be thousands."""
    waiting = {pause.sequence for pause in table.fight.paused}
    for pause in table.fight.paused:
        if pause.sequence in waiting:
            ask = attempt_prompts.ask_of(table.ruleset, table.fight, pause)
            if isinstance(ask, RollCall) and wanted(ask):
                make_roll(table, ask)
                waiting = {pause.sequence for pause in table.fight.paused}


def roll_all(table: Table, wanted: Callable[[RollCall], bool]) -> bool:
    """Makes the wanted rolls, and those that follow from them. Says whether there were any."""
    start, count = len(table.events), -1
    while count != len(table.events):
        count = len(table.events)
        for ask in awaited.apart_from_attempts(table.rules, table.fight):
            if isinstance(ask, RollCall) and wanted(ask):
                make_roll(table, ask)
                if ask.then:
                    # What followed from it may have changed the rolls that are due.
                    break
        if count == len(table.events) and table.fight.paused:
            _roll_paused(table, wanted)
    return count > start


def roll_checks(table: Table, combatant_ids: Sequence[str]) -> None:
    """Makes the checks that these still owe as their turn ends. Each may do away with the rest."""
    while True:
        calls = (ask for ask in awaited.ruleset_asks(table.rules, table.fight) if isinstance(ask, RollCall))
        owed = (call for call in calls if call.instead and not call.side)
        if not (call := next((call for call in owed if call.combatant_ids[0] in combatant_ids), None)):
            return
        make_roll(table, call)


def _stale() -> Refusal:
    """Also for someone else's prompt, since a guessed id could confirm a secret."""
    return too_late("PROMPT_PASSED", "No such prompt is open to you.", "Take one from the latest view.")


def _no_roll_due() -> Refusal:
    return not_now("NO_ROLL_DUE", "No roll of yours is due.", "Answer the view's prompts instead.")


class DueRolls:
    """The caller's rolls that are due at one moment.

    Finding them takes a pass over the fight. A run of `RollDue` commands shares that pass for as long as each
    names a roll that was found, and nothing follows from that roll.
    """

    def __init__(self, table: Table) -> None:
        self._table = table
        self._by_prompt: dict[str, RollCall] = {}
        self._by_combatant: dict[str, list[RollCall]] = {}
        # Those who were rolled for by name, and so get the tie-breaks that follow too.
        self._named: set[str] = set()
        for ask in awaited.asks(table.rules, table.fight):
            if isinstance(ask, RollCall) and may_answer(table.caller, ask):
                self._by_prompt[awaited.prompt_id(table.fight, ask)] = ask
                for key in ask.combatant_ids:
                    self._by_combatant.setdefault(key, []).append(ask)

    def _calls(self, command: RollDue) -> list[RollCall]:
        if command.prompt_id:
            found = [call] if (call := self._by_prompt.get(command.prompt_id)) else []
        elif command.combatant_id:
            found = self._by_combatant.get(command.combatant_id, [])
        else:
            found = list(self._by_prompt.values())
        return [call for call in found if call.key not in self._table.fight.rolls]

    def is_plain(self, command: RollDue) -> bool:
        """Whether the command names rolls that were found, and leaves the others as they are."""
        calls = self._calls(command) if command.prompt_id or command.combatant_id else []
        return bool(calls) and not any(call.then for call in calls)

    def roll(self, command: RollDue) -> None:
        table, only = self._table, "" if command.prompt_id else command.combatant_id
        if only:
            table.own(only)
        calls = self._calls(command)
        if not calls:
            raise _stale() if command.prompt_id else _no_roll_due()
        if command.faces and len(calls) > 1:
            raise invalid(
                "AMBIGUOUS_ROLL", f"{len(calls)} rolls are due.", "Say which one the faces are for."
            )
        if command.prompt_id or command.faces:
            make_roll(table, calls[0], command.faces)
        elif not only:
            roll_all(table, lambda call: may_answer(table.caller, call))
        else:
            self._named.add(only)
            for call in calls if self.is_plain(command) else ():
                make_roll(table, call)

    def finish(self) -> None:
        if self._named:
            roll_all(self._table, lambda call: not self._named.isdisjoint(call.combatant_ids))


def roll_due(table: Table, command: RollDue) -> None:
    due = DueRolls(table)
    due.roll(command)
    due.finish()


def answer(table: Table, question: Question, option: Option) -> None:
    table.emit(ev.ChoiceMade(text=question.text, option=option, combatant_ids=question.combatant_ids))
    question.answer(table, option.id)


def _instead_of(fight: Fight, call: RollCall) -> Question:
    """The game master's choice, instead of a roll."""
    assert call.answer is not None
    text = f"{fight.combatants[call.combatant_ids[0]].name}: no roll for {call.purpose}"
    return Question(call.key, text, (), call.instead, call.answer)


def choose(table: Table, command: Choose) -> None:
    for ask in awaited.asks(table.rules, table.fight):
        choosable = isinstance(ask, Question) or ask.instead
        if choosable and awaited.prompt_id(table.fight, ask) == command.prompt_id:
            ask = _instead_of(table.fight, ask) if isinstance(ask, RollCall) else ask
            if not may_answer(table.caller, ask):
                break
            options = options_for(table.knowledge, table.fight, ask)
            if chosen := next((option for option in options if option.id == command.option_id), None):
                answer(table, ask, chosen)
                return
            if options:
                raise invalid(
                    "BAD_OPTION", "That is not one of the prompt's options.", "Take one from the view."
                )
    raise _stale()
