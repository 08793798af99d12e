"""What every initiative system and ruleset must hold to, checked on seeded random fights."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from random import Random

import msgspec
from google.protobuf.message import Message
from google.protobuf.text_format import MessageToString

from turnlog.v1.command_pb2 import Command
from turnlog.v1.event_pb2 import Event
from turnlog.v1.view_pb2 import PHASE_INITIATIVE, PHASE_TURNS
from turnlog_service.encounter.engine.replay import replay
from turnlog_service.encounter.ruleset import Ruleset
from turnlog_service.encounter.state import Caller, Fight
from turnlog_service.encounter.system import System
from turnlog_service.refusal import Refusal
from turnlog_service.systems import registry
from turnlog_service.testing import bot
from turnlog_service.testing.play import GAME_MASTER, Play, command
from turnlog_service.testing.random_commands import ONLOOKERS, SECRET, RandomCommands

# A round that takes more requests than this for each combatant is taken never to end.
_PATIENCE = 20
_PROBE_EVERY = 15


class Nonconformance(AssertionError):
    """`check` is one of: crash, refusal, replay, undo, secrets, dead end, order, latecomers."""

    def __init__(self, check: str, finding: str) -> None:
        super().__init__(f"{check}: {finding}")
        self.check = check


def _expect(holds: object, check: str, finding: str) -> None:
    if not holds:
        raise Nonconformance(check, finding)


def _serialized(message: Message) -> bytes:
    return message.SerializeToString(deterministic=True)


# States share their parts, so only a copy can show that one was changed in place.
_copied = msgspec.msgpack.Encoder(enc_hook=_serialized, order="deterministic").encode


def _check_secrets(play: Play) -> None:
    for caller in ONLOOKERS:
        for shown in (play.view(caller), *play.events(caller)):
            if SECRET.search(text := str(shown)):
                line = next(line.strip() for line in text.splitlines() if SECRET.search(line))
                raise Nonconformance("secrets", f"{caller.id} is shown {line}")


def _check_order(fight: Fight) -> None:
    ranks = [slot.rank for slot in fight.slots]
    _expect(ranks == sorted(set(ranks)), "order", "two slots have one rank")
    for slot in fight.slots:
        ids = [place.combatant_id for place in slot.places]
        _expect(len(set(ids)) == len(ids), "order", f"someone is twice in the slot {slot.label!r}")
        _expect(set(ids) <= set(fight.combatants), "order", f"the slot {slot.label!r} holds someone who left")


def _check_events_stop(refusal: Refusal) -> None:
    _expect(refusal.reason != "LIMIT_EXCEEDED", "dead end", f"events never stop coming: {refusal}")


def _play_until(play: Play, number: int, request: Callable[[Play], Sequence[Command]], how: str) -> None:
    """Plays on until a round opens."""
    for _ in range(_PATIENCE * (len(play.fight.combatants) + 1) * (number - play.fight.round)):
        try:
            play.submit(request(play))
        except Refusal as refusal:
            _check_events_stop(refusal)
            raise Nonconformance("dead end", f"{how} is refused: {refusal}") from None
        if play.fight.round >= number:
            return
    raise Nonconformance("dead end", f"{how} never ends round {play.fight.round}")


def _moving_on(play: Play) -> list[Command]:
    return [command("move_on", turn=play.fight.turn)]


def _seating(fight: Fight, among: Fight) -> list[list[str]]:
    """The order of those who are in both fights."""
    slots = ([p.combatant_id for p in s.places if p.combatant_id in among.combatants] for s in fight.slots)
    return [ids for ids in slots if ids]


class _Trial:
    """One random fight."""

    def __init__(self, system: System, ruleset: Ruleset | str, seed: int) -> None:
        self.random = Random(seed)
        self.play = Play(system, settings={"auto_roll": seed % 3 == 2}, seed=seed, ruleset=ruleset)
        self.commands = RandomCommands(self.play, self.random)
        self.requests: list[tuple[Caller, Sequence[Command]]] = []
        self.fights = [_copied(state.fight) for state in self.play.states]

    def run(self, steps: int) -> None:
        options = self.commands.form(self.play.system.options_type, 0.4)
        self.send(GAME_MASTER, [command("configure", options=options)])
        self.send(GAME_MASTER, [self.commands.cast()])
        for step in range(1, steps + 1):
            self.send(*self.commands.request())
            if step % _PROBE_EVERY == 0 and self.play.fight.phase in (PHASE_INITIATIVE, PHASE_TURNS):
                self.check_way_on()
                if step % (2 * _PROBE_EVERY) == 0:
                    self.check_latecomers()
        self.check_replay()

    def send(self, caller: Caller, commands: Sequence[Command]) -> None:
        play = self.play
        self.requests.append((caller, commands))
        view = play.view()
        try:
            events = play.submit(commands, caller)
        except Refusal as refusal:
            recorded = play.state.revision > view.revision
            self.fights += self.fights[-1:] * recorded
            same = _copied(play.fight) == self.fights[-1] and (recorded or play.view() == view)
            _expect(same, "refusal", f"the fight changed, though the answer was: {refusal}")
            _check_events_stop(refusal)
            leaks = not caller.game_master and SECRET.search(refusal.message)
            _expect(not leaks, "secrets", f"{caller.id} is told: {refusal}")
            return
        self.fights.append(_copied(play.fight))
        _check_order(play.fight)
        _check_secrets(play)
        if play.state.step.revision == play.state.revision:
            self.check_undo(events)

    def check_undo(self, events: Sequence[Event]) -> None:
        play = self.play.branch()
        play.do("undo")
        _expect(_copied(play.fight) == self.fights[-2], "undo", "it does not give the earlier state")
        for secret in (False, True):
            rolls = (event.rolled.roll for event in events if event.HasField("rolled"))
            if voided := max((roll.number for roll in rolls if roll.secret == secret), default=0):
                with suppress(Refusal):
                    made = play.branch().do("roll_dice", dice={"expression": "1d6", "secret": secret})
                    number = next(event.rolled.roll.number for event in made if event.HasField("rolled"))
                    _expect(number > voided, "undo", f"the next roll is number {number} again")
        play.do("redo")
        _expect(_copied(play.fight) == self.fights[-1], "undo", "a redo does not give the later state")

    def check_replay(self) -> None:
        """From the stored bytes, and by a system that has seen nothing of the fight."""
        log = [[Event.FromString(_serialized(event)) for event in events] for events in self.play.log]
        for state in replay(type(self.play.system)(), log):
            same = state == self.play.states[state.revision]
            same = same and _copied(state.fight) == self.fights[state.revision]
            _expect(same, "replay", f"it differs from the live state at revision {state.revision}")

    def _answering(self, play: Play) -> list[Command]:
        return bot.answer(play.system, play.view(), self.random)

    def check_way_on(self) -> None:
        after = self.play.fight.round + 1
        _play_until(self.play.branch(), after, self._answering, "answering the prompts")
        _play_until(self.play.branch(), after, _moving_on, "moving on")

    def check_latecomers(self) -> None:
        """Several arrive, alike so that they tie. They disturb nobody, and have a turn by the next round."""
        play, before = self.play.branch(), self.play.fight
        late = [f"latecomer{number}" for number in range(6)]
        for number, key in enumerate(late):
            play.add(key, side=("Party", "Foes")[number % 2], initiative_bonus=0)
            if before.active:
                with suppress(Refusal):
                    play.do("roll_due", combatant_id=key)
        fight = play.fight
        if before.active:
            _expect(fight.active == before.active, "latecomers", "their arrival changed the active turn")
            _expect(
                _seating(fight, before) == _seating(before, before), "latecomers", "they reordered others"
            )
            for slot in fight.slots:
                sides = {fight.combatants[p.combatant_id].side for p in slot.places}
                earlier = {who.side for p in slot.places if (who := before.combatants.get(p.combatant_id))}
                mixed = len(sides) > max(1, len(earlier)) and not any(fight.sides[s].coalition for s in sides)
                _expect(not mixed, "latecomers", f"one is simultaneous with another side in {slot.label!r}")
        _play_until(play, before.round + 2, self._answering, "answering the prompts")
        began = (event.turn_began for events in play.log[len(self.play.log) :] for event in events)
        acted = {place.combatant_id for turn in began for place in turn.places}
        _expect(acted.issuperset(late), "latecomers", "one had no turn by the end of the next round")

    def story(self) -> str:
        lines = [
            f"  {caller.id}: {'; '.join(MessageToString(one, as_one_line=True) for one in commands)}"[:300]
            for caller, commands in self.requests[-6:]
        ]
        return "\n".join([f"The last of its {len(self.requests)} requests:", *lines])


def check(
    system: System | str, fights: int = 12, steps: int = 120, first_seed: int = 0, ruleset: Ruleset | str = ""
) -> None:
    """Raises `Nonconformance` at the first fault. `system` and `ruleset` are instances, or the ids of
    installed ones."""
    system = registry.require(system) if isinstance(system, str) else system
    rounds = 0
    for seed in range(first_seed, first_seed + fights):
        trial = _Trial(system, ruleset, seed)
        try:
            trial.run(steps)
        except Exception as error:
            found = error if isinstance(error, Nonconformance) else Nonconformance("crash", repr(error))
            under = f", ruleset={trial.play.rules.ruleset.id!r}" if ruleset else ""
            found.add_note(f"To see it again: check({system.id!r}, 1, {steps}, first_seed={seed}{under})")
            found.add_note(trial.story())
            if found is error:
                raise
            raise found from error
        rounds += trial.play.fight.round
    _expect(rounds or fights < 3, "dead end", "no fight ever started")
