"""Who uses an action, which action it is, and whether they may."""

from collections.abc import Collection, Iterator

from msgspec import Struct

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.action_pb2 import Action
from turnlog.v1.command_pb2 import UseAction
from turnlog.v1.view_pb2 import PHASE_PARTY
from turnlog_service.encounter.cast import sides
from turnlog_service.encounter.checks import sheet_checks
from turnlog_service.encounter.health import counters
from turnlog_service.encounter.sheets import saved_actions
from turnlog_service.encounter.state import Combatant, Fight
from turnlog_service.encounter.system import Question, System, Timing
from turnlog_service.encounter.table import Table
from turnlog_service.encounter.turns import active_turn, answers, awaited
from turnlog_service.refusal import Refusal, invalid, not_found, not_now, quoted


class Use(Struct, frozen=True):
    """One combatant's use of an action, which they are allowed."""

    actor: Combatant
    action: Action
    kind: str
    reaction: bool
    # The system's question that it answers, if any.
    offer: Question | None
    # It was paid for with the slot that it is used in.
    paid: bool


def saved_action(who: Combatant, name: str) -> Action:
    if action := saved_actions.find(who.sheet, name.strip()):
        return action
    names = ", ".join(action.name for action in who.sheet.actions[:20])
    way_out = f"Use: {names}." if names else "Add it to their sheet, or make it up."
    raise not_found(
        "UNKNOWN_ACTION", f"{quoted(who.name)} has no action {quoted(name)}.", way_out, combatant_id=who.id
    )


def declared_action(fight: Fight, who: Combatant) -> str:
    """A spell that began in an earlier round counts too."""
    declared = fight.declarations.get(who.id)
    completed = (casting.name for casting in fight.completed if casting.combatant_id == who.id)
    return declared.action if declared and declared.action else next(completed, "")


def kind_of(system: System, fight: Fight, who: Combatant, action: Action) -> str:
    if kind := system.timing(fight, who, action).kind:
        return kind
    turn = fight.active
    # A slot that is not their own turn, such as a lair's, is for one kind of action.
    if turn and who.id in turn.extra_ids and (kinds := active_turn.open_actions(system, fight, turn, who)):
        return kinds[0]
    return saved_actions.kind_in(system.action_kinds, saved_actions.category(who.sheet, action))


def usable(system: System, fight: Fight, who: Combatant, open_kinds: Collection[str]) -> Iterator[Action]:
    """The saved actions that an actor of the active turn can use in it."""
    for action in who.sheet.actions:
        timing = system.timing(fight, who, action)
        affordable = timing.paid or not counters.lacking(who, action)
        if (
            timing.offered
            and affordable
            and not action.reaction
            and kind_of(system, fight, who, action) in open_kinds
        ):
            yield action


def _offers(table: Table) -> dict[str, Question]:
    """The system's questions that the caller can answer with an action, by whose they are."""
    asks = (
        ()
        if table.fight.active or table.fight.phase == PHASE_PARTY
        else awaited.system_asks(table.system, table.fight)
    )
    return {
        ask.combatant_ids[0]: ask
        for ask in asks
        if isinstance(ask, Question) and ask.actions and answers.may_answer(table.caller, ask)
    }


def _objection(table: Table, who: Combatant, timing: Timing, recorded: ev.ActionRecorded) -> str:
    turn, between_fights = table.fight.active, table.fight.phase == PHASE_PARTY
    if not between_fights and not timing.between_turns:
        return active_turn.objection(table, who, recorded)
    if turn and who.id in turn.waiting_ids:
        return f"{quoted(recorded.name)} follows another creature's turn. End this one first."
    return f"{quoted(who.name)} is in no state to act. Heal them first." if table.seems_unable(who) else ""


def _use(
    table: Table,
    command: UseAction,
    made_up: Action | None,
    who: Combatant,
    offer: Question | None,
) -> Use:
    system, fight = table.system, table.fight
    if made_up:
        sheet_checks.check_references(who.sheet, made_up)
    elif not (name := command.name or declared_action(fight, who)):
        cause = f"{quoted(who.name)} has declared no saved action."
        raise invalid("MISSING_FIELD", cause, "Name the action to use.", field="name")
    action = made_up or saved_action(who, name)
    reaction = command.reaction or action.reaction
    if fight.phase != PHASE_PARTY and (command.turn or not reaction):
        table.check_turn(command.turn)
    kind = (
        active_turn.checked_kind(system, command.kind)
        if command.kind
        else kind_of(system, fight, who, action)
    )
    return allowed_use(table, who, action, kind, reaction, offer)


def allowed_use(
    table: Table,
    who: Combatant,
    action: Action,
    kind: str,
    reaction: bool = False,
    offer: Question | None = None,
) -> Use:
    """Raises a `Refusal` if the rules do not allow it now."""
    timing = table.system.timing(table.fight, who, action)
    if who.counters and not timing.paid and (counter := counters.lacking(who, action)):
        raise counters.used_up(who, counter)
    if offer is None or action.name not in offer.actions:
        offer, recorded = None, ev.ActionRecorded()
        recorded.actor_id, recorded.kind, recorded.name, recorded.reaction = (
            who.id,
            kind,
            action.name,
            reaction,
        )
        if reason := _objection(table, who, timing, recorded):
            raise not_now("ACTION_NOT_ALLOWED", reason, combatant_id=who.id)
    return Use(who, action, kind, reaction, offer, timing.paid)


def _candidates(table: Table, command: UseAction, offers: dict[str, Question]) -> list[Combatant]:
    """Those who may be meant, when the command names nobody or a group."""
    fight, caller = table.fight, table.caller
    if command.group:
        group = sides.require(fight.groups, command.group, "group")
        return [who for who in fight.standing() if who.group == group.name]
    due = [
        fight.combatants[key]
        for key in (fight.active.waiting_ids if fight.active else offers)
        if caller.plays(key)
    ]
    if command.name and not any(saved_actions.find(who.sheet, command.name) for who in due):
        # It may be a reaction or a legendary action, by someone whose turn it is not.
        others = (who for who in fight.standing() if caller.plays(who.id))
        return [who for who in others if saved_actions.find(who.sheet, command.name)] or due
    return due


def uses(table: Table, command: UseAction, made_up: Action | None) -> list[Use]:
    """Everyone named must be able. Of a group, those who are able act."""
    offers = _offers(table)
    named = [table.own(key) for key in dict.fromkeys(command.actor_ids)]
    found = {who.id: _use(table, command, made_up, who, offers.get(who.id)) for who in named}
    if named and not command.group:
        return list(found.values())
    first_refusal = None
    for who in _candidates(table, command, offers):
        try:
            found.setdefault(who.id, _use(table, command, made_up, who, offers.get(who.id)))
        except Refusal as refusal:
            first_refusal = first_refusal or refusal
    if not found:
        raise first_refusal or not_now(
            "NOT_THEIR_TURN", "Nobody of yours has a turn now.", "Say who acts, or wait."
        )
    if len(found) > 1 and not command.group:
        names = ", ".join(use.actor.name for use in list(found.values())[:6])
        raise invalid("AMBIGUOUS_ACTOR", f"Several could act: {names}.", "Say who does, or name their group.")
    return list(found.values())
