"""What a fight is waiting for, as one caller may see it."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from turnlog.v1 import turn_pb2 as pb
from turnlog.v1.event_pb2 import ActionRecorded
from turnlog.v1.turn_pb2 import Option, Prompt
from turnlog.v1.view_pb2 import PHASE_ENDED, PHASE_SETUP
from turnlog_service.encounter import answers, awaited, forms
from turnlog_service.encounter.state import Combatant, Fight
from turnlog_service.encounter.system import Ask, Question, RollCall, System
from turnlog_service.encounter.turns import objection
from turnlog_service.views.sight import Sight, shown_whole

_WAITING = Prompt(kind=pb.PROMPT_KIND_MOVE_ON, text="Waiting for the game master")


@lru_cache(maxsize=1024)
def _offering(kinds: tuple[str, ...]) -> bytes:
    options = [Option(id=kind, label=forms.label(kind)) for kind in kinds]
    return Prompt(kind=pb.PROMPT_KIND_TURN, options=options).SerializeToString()


def _turn(system: System, fight: Fight, actor: Combatant, yours: bool) -> Prompt:
    allowed = []
    if yours:
        action = ActionRecorded()
        action.actor_id = actor.id
        for kind in system.action_kinds:
            action.kind = kind
            if not objection(system, fight, actor, action):
                allowed.append(kind)
    prompt = Prompt.FromString(_offering(tuple(allowed)))
    prompt.combatant_ids.append(actor.id)
    prompt.text = f"{actor.name}: take your turn" if yours else f"{actor.name} acts"
    if yours:
        prompt.id, prompt.yours = f"turn:{fight.turn}:{actor.id}", True
    return prompt


def _declaration(fight: Fight, who: Combatant, yours: bool) -> Prompt:
    return Prompt(
        id=f"declare:{fight.opened}:{who.id}" if yours else "",
        kind=pb.PROMPT_KIND_DECLARE,
        text=f"{who.name}: declare for round {max(fight.round, 1)}",
        combatant_ids=[who.id],
        yours=yours,
        optional=fight.phase == PHASE_SETUP,
        can_repeat=yours and who.id in fight.earlier_declarations,
    )


def _ask(fight: Fight, ask: Ask, sight: Sight, seen: Sequence[str], yours: bool) -> Prompt:
    options: Sequence[Option] = ()
    if isinstance(ask, Question):
        text = ask.text
        options = answers.options_for(sight.caller, fight, ask) if yours else ()
        yours = bool(options)
        if not sight.caller.game_master:
            options = [shown_whole(option) for option in options]
    else:
        first = fight.combatants[seen[0]] if seen else None
        side = ask.side if ask.side and sight.sees_side(ask.side) else ""
        roller = side or ((first.group if len(seen) > 1 and first.group else first.name) if first else "")
        text = f"{roller}: roll {ask.purpose}" if roller else f"Roll {ask.purpose}"
    return Prompt(
        id=awaited.prompt_id(fight, ask) if yours else "",
        kind=pb.PROMPT_KIND_ROLL if isinstance(ask, RollCall) else pb.PROMPT_KIND_CHOOSE,
        text=text,
        combatant_ids=seen,
        yours=yours,
        optional=ask.optional or fight.phase == PHASE_SETUP or fight.active is not None,
        dice=ask.dice if isinstance(ask, RollCall) and (sight.caller.game_master or not ask.sealed) else "",
        options=options,
    )


def _open_prompts(system: System, fight: Fight, sight: Sight) -> Iterator[Prompt]:
    caller = sight.caller
    everything = caller.game_master
    if fight.phase == PHASE_SETUP:
        text = "Add combatants, then start the fight" if everything else "Waiting for the fight to start"
        yield Prompt(id="start" if everything else "", kind=pb.PROMPT_KIND_START, text=text, yours=everything)
    for actor_id in fight.active.waiting_ids if fight.active else ():
        if everything or sight.sees(actor_id):
            yield _turn(system, fight, fight.combatants[actor_id], caller.plays(actor_id))
    for who in awaited.undeclared(system, fight):
        if everything or sight.knows(who.id):
            yield _declaration(fight, who, caller.plays(who.id))
    for ask in awaited.asks(system, fight):
        if everything:
            yield _ask(fight, ask, sight, ask.combatant_ids, yours=True)
        elif any(map(sight.knows, ask.combatant_ids)):
            yield _ask(fight, ask, sight, sight.seen(ask.combatant_ids), answers.may_answer(caller, ask))


def prompts(system: System, fight: Fight, sight: Sight) -> list[Prompt]:
    """Those about foes are not shown to players, since even their number would tell something."""
    if fight.phase == PHASE_ENDED:
        return []
    found = list(_open_prompts(system, fight, sight))
    if any(not prompt.optional for prompt in found):
        return found
    if sight.caller.game_master:
        text = "Nobody has a turn in this round: move on to the next"
        return [
            Prompt(id=f"move_on:{fight.turn}", kind=pb.PROMPT_KIND_MOVE_ON, text=text, yours=True),
            *found,
        ]
    return [_WAITING, *found]
