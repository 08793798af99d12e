"""What a fight is waiting for, as one caller may see it."""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

from turnlog.v1 import turn_pb2 as pb
from turnlog.v1.turn_pb2 import Option, Prompt
from turnlog.v1.view_pb2 import PHASE_ENDED, PHASE_SETUP, View
from turnlog_service.encounter import answers, awaited, forms
from turnlog_service.encounter.state import Combatant, Fight
from turnlog_service.encounter.system import Ask, Question, RollCall, System
from turnlog_service.encounter.turns import open_actions
from turnlog_service.views.sight import Sight, shown_whole


def _part(*prompts: Prompt) -> bytes:
    return View(prompts=prompts).SerializeToString()


_WAITING = _part(Prompt(kind=pb.PROMPT_KIND_MOVE_ON, text="Waiting for the game master"))


@lru_cache(maxsize=4096)
def _others_turn(actor_id: str, name: str) -> bytes:
    return _part(Prompt(kind=pb.PROMPT_KIND_TURN, combatant_ids=[actor_id], text=f"{name} acts"))


@lru_cache(maxsize=4096)
def _offer(actor_id: str, name: str, kinds: tuple[str, ...]) -> bytes:
    options = [Option(id=kind, label=forms.label(kind)) for kind in kinds]
    text = f"{name}: take your turn"
    return _part(
        Prompt(kind=pb.PROMPT_KIND_TURN, combatant_ids=[actor_id], text=text, options=options, yours=True)
    )


@lru_cache(maxsize=1024)
def _own_turn(actor_id: str, name: str, kinds: tuple[str, ...], turn: int) -> bytes:
    view = View.FromString(_offer(actor_id, name, kinds))
    view.prompts[0].id = f"turn:{turn}:{actor_id}"
    return view.SerializeToString()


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


class Prompts:
    """What one moment of a fight awaits. It is worked out once, and then worded for each viewer."""

    __slots__ = ("_asks", "_fight", "_system", "_undeclared", "combatant_ids")

    def __init__(self, system: System, fight: Fight) -> None:
        self._system, self._fight = system, fight
        self._undeclared = awaited.undeclared(system, fight)
        self._asks = [*awaited.asks(system, fight)]
        # Those whom a prompt is about.
        self.combatant_ids: Collection[str] = fight.active.waiting_ids if fight.active else ()
        if self._undeclared or self._asks:
            asked = (key for ask in self._asks for key in ask.combatant_ids)
            self.combatant_ids = {*self.combatant_ids, *(who.id for who in self._undeclared), *asked}

    def _apart_from_turns(self, sight: Sight) -> Iterator[Prompt]:
        fight, caller = self._fight, sight.caller
        everything = caller.game_master
        if fight.phase == PHASE_SETUP:
            text = "Add combatants, then start the fight" if everything else "Waiting for the fight to start"
            yield Prompt(
                id="start" if everything else "", kind=pb.PROMPT_KIND_START, text=text, yours=everything
            )
        for who in self._undeclared:
            if everything or sight.knows(who.id):
                yield _declaration(fight, who, caller.plays(who.id))
        for ask in self._asks:
            if everything:
                yield _ask(fight, ask, sight, ask.combatant_ids, yours=True)
            elif any(map(sight.knows, ask.combatant_ids)):
                yield _ask(fight, ask, sight, sight.seen(ask.combatant_ids), answers.may_answer(caller, ask))

    def shown(self, sight: Sight) -> bytes:
        """As part of a `View`. Those about foes are not shown to players: even their number would tell."""
        fight, caller, turns = self._fight, sight.caller, []
        if fight.phase == PHASE_ENDED:
            return b""
        if turn := fight.active:
            for key in turn.waiting_ids:
                actor = fight.combatants[key]
                if caller.plays(key):
                    kinds = open_actions(self._system, fight, turn, actor)
                    turns.append(_own_turn(key, actor.name, kinds, fight.turn))
                elif sight.sees(key):
                    turns.append(_others_turn(key, actor.name))
            if turns and not self._undeclared and not self._asks:
                return b"".join(turns)
        others = [*self._apart_from_turns(sight)]
        if turns or any(not prompt.optional for prompt in others):
            return b"".join(turns) + _part(*others)
        if caller.game_master:
            text = "Nobody has a turn in this round: move on to the next"
            return _part(
                Prompt(id=f"move_on:{fight.turn}", kind=pb.PROMPT_KIND_MOVE_ON, text=text, yours=True),
                *others,
            )
        return _WAITING + _part(*others)
