"""What a fight is waiting for, and what its system wants shown, as one viewer may see them."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from msgspec import Struct

from turnlog.v1 import turn_pb2 as pb
from turnlog.v1.turn_pb2 import Option, Prompt
from turnlog.v1.view_pb2 import PHASE_ENDED, PHASE_PARTY, PHASE_SETUP, Notice
from turnlog_service.dice import wording
from turnlog_service.encounter import forms
from turnlog_service.encounter.actions import declarations, who_may_act
from turnlog_service.encounter.rules import Rules
from turnlog_service.encounter.state import Caller, Combatant, Fight, Turn
from turnlog_service.encounter.system import Ask, Question, RollCall, System
from turnlog_service.encounter.turns import answers, awaited
from turnlog_service.encounter.turns.active_turn import open_actions
from turnlog_service.views.knowledge import Knowledge
from turnlog_service.views.shown_fields import clear_secret_fields


class Seats(Struct, frozen=True):
    """The campaign that a fight is in, and the ids of the members who play each character."""

    campaign_id: str = ""
    players: Mapping[str, Sequence[str]] = {}


NO_SEATS = Seats()


class Awaited(Struct, frozen=True):
    """What one moment of a fight awaits. It is worked out once, and then worded for each viewer."""

    turn: Turn | None
    undeclared: list[Combatant]
    asks: list[Ask]

    @classmethod
    def of(cls, rules: Rules, fight: Fight) -> "Awaited":
        return cls(fight.active, awaited.undeclared(rules.system, fight), [*awaited.asks(rules, fight)])

    def concerns(self, caller: Caller) -> bool:
        """Whether any prompt is one that this player may answer."""
        own = caller.combatant_ids
        return bool(
            (self.turn and not own.isdisjoint(self.turn.waiting_ids))
            or (self.undeclared and any(who.id in own for who in self.undeclared))
            or (self.asks and any(answers.may_answer(caller, ask) for ask in self.asks))
        )


@lru_cache(maxsize=256)
def _action_options(kinds: tuple[str, ...]) -> list[Option]:
    return [Option(id=kind, label=forms.label(kind)) for kind in kinds]


def _turn(rules: Rules, knowledge: Knowledge, turn: Turn, actor: Combatant) -> Prompt:
    prompt = Prompt(kind=pb.PROMPT_KIND_TURN, combatant_ids=[actor.id], subject_ids=[actor.id])
    if knowledge.caller.plays(actor.id):
        fight = knowledge.fight
        prompt.id, prompt.text, prompt.yours = (
            f"turn:{fight.turn}:{actor.id}",
            f"{actor.name}: take your turn",
            True,
        )
        kinds = open_actions(rules.system, fight, turn, actor)
        if not kinds:
            prompt.text, prompt.cannot_act = f"{actor.name} cannot act: end the turn", True
        prompt.options.extend(_action_options(kinds))
        prompt.actions.extend(action.name for action in who_may_act.usable(rules.system, fight, actor, kinds))
        if (declared := who_may_act.declared_action(fight, actor)) in prompt.actions:
            prompt.declared_action = declared
    else:
        prompt.text = f"{actor.name} acts"
    return prompt


def _declaration(system: System, knowledge: Knowledge, who: Combatant) -> Prompt:
    fight, yours = knowledge.fight, knowledge.caller.plays(who.id)
    earlier = fight.earlier_declarations.get(who.id)
    return Prompt(
        id=f"declare:{fight.opened}:{who.id}" if yours else "",
        kind=pb.PROMPT_KIND_DECLARE,
        text=f"{who.name}: declare for round {max(fight.round, 1)}",
        combatant_ids=[who.id],
        subject_ids=[who.id],
        yours=yours,
        optional=fight.phase == PHASE_SETUP,
        can_repeat=yours and declarations.can_repeat(fight, who),
        actions=[action.name for action in declarations.declarable(system, fight, who)] if yours else (),
        declared_action=earlier.action if yours and earlier else "",
    )


def _roll_text(knowledge: Knowledge, call: RollCall, seen: Sequence[str]) -> str:
    first = knowledge.fight.combatants[seen[0]] if seen else None
    side = call.side if call.side and call.side in knowledge.sides else ""
    roller = side or ((first.group if len(seen) > 1 and first.group else first.name) if first else "")
    return f"{roller}: {call.verb} {call.purpose}" if roller else f"{call.verb.capitalize()} {call.purpose}"


def _ask(knowledge: Knowledge, ask: Ask) -> Prompt:
    fight, seen = knowledge.fight, knowledge.seen(ask.combatant_ids)
    prompt = Prompt(
        combatant_ids=seen,
        yours=answers.may_answer(knowledge.caller, ask),
        optional=ask.optional or fight.phase == PHASE_SETUP or fight.active is not None,
    )
    if isinstance(ask, Question):
        prompt.kind, prompt.text = pb.PROMPT_KIND_CHOOSE, ask.text
        prompt.subject_ids.extend(knowledge.seen(ask.subject_ids) if ask.subject_ids else seen)
        prompt.options.extend(answers.options_for(knowledge, fight, ask) if prompt.yours else ())
        prompt.yours = bool(prompt.options)
        prompt.actions.extend(ask.actions if prompt.yours else ())
        for option in () if knowledge.everything else prompt.options:
            clear_secret_fields(option)
    else:
        prompt.kind, prompt.text = pb.PROMPT_KIND_ROLL, _roll_text(knowledge, ask, seen)
        prompt.subject_ids.extend(seen)
        if knowledge.everything or not ask.sealed:
            prompt.dice, prompt.dice_text = ask.dice, ask.words or wording.in_words(ask.dice)
            if ask.modifiers:
                prompt.dice_text += f" ({', '.join(ask.modifiers)})"
            prompt.dice_sides.extend(wording.sides_of(ask.dice))
        prompt.options.extend(ask.instead if knowledge.everything else ())
    prompt.id = awaited.prompt_id(fight, ask) if prompt.yours else ""
    return prompt


def _apart_from_turns(system: System, knowledge: Knowledge, due: Awaited) -> Iterator[Prompt]:
    """Players are shown none about foes: even their number would tell."""
    if knowledge.fight.phase == PHASE_SETUP:
        if knowledge.everything:
            text = (
                "Add foes, then start the fight, which brings in the party"
                if knowledge.fight.prepared
                else "Add combatants, then start the fight"
            )
            yield Prompt(id="start", kind=pb.PROMPT_KIND_START, text=text, yours=True)
        else:
            yield Prompt(kind=pb.PROMPT_KIND_START, text="Waiting for the fight to start")
    for who in due.undeclared:
        if knowledge.is_ally(who.id):
            yield _declaration(system, knowledge, who)
    for ask in due.asks:
        if knowledge.everything or any(map(knowledge.is_ally, ask.combatant_ids)):
            yield _ask(knowledge, ask)


def prompts(rules: Rules, knowledge: Knowledge, due: Awaited, seats: Seats) -> list[Prompt]:
    fight = knowledge.fight
    if fight.phase in (PHASE_ENDED, PHASE_PARTY):
        return []
    shown = []
    if due.turn:
        actors = (fight.combatants[key] for key in knowledge.seen(due.turn.waiting_ids))
        shown = [_turn(rules, knowledge, due.turn, actor) for actor in actors]
    shown += _apart_from_turns(rules.system, knowledge, due)
    for prompt in shown if seats.players else ():
        owing = (member for key in prompt.combatant_ids for member in seats.players.get(key, ()))
        prompt.member_ids.extend(dict.fromkeys(owing))
    if any(not prompt.optional for prompt in shown):
        return shown
    if knowledge.everything:
        text = "Nobody has a turn in this round: move on to the next"
        return [
            Prompt(id=f"move_on:{fight.turn}", kind=pb.PROMPT_KIND_MOVE_ON, text=text, yours=True),
            *shown,
        ]
    return [Prompt(kind=pb.PROMPT_KIND_MOVE_ON, text="Waiting for the game master"), *shown]


def notices(rules: Rules, knowledge: Knowledge) -> list[Notice]:
    if knowledge.fight.phase == PHASE_PARTY or (knowledge.fight.prepared and not knowledge.everything):
        return []
    return [
        Notice(text=notice.text)
        for notice in rules.system.notices(knowledge.fight)
        if knowledge.everything or (notice.public and all(map(knowledge.sees, notice.combatant_ids)))
    ]
