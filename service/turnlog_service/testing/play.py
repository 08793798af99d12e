"""An encounter in memory, driven by plain keyword arguments."""

from collections.abc import Mapping, Sequence
from copy import copy, deepcopy
from typing import Any

from turnlog.v1.access_pb2 import ROLE_GAME_MASTER, ROLE_PLAYER, ROLE_SPECTATOR
from turnlog.v1.command_pb2 import Command
from turnlog.v1.event_pb2 import EncounterCreated, Event
from turnlog.v1.log_pb2 import LoggedEvent
from turnlog.v1.turn_pb2 import PROMPT_KIND_CHOOSE, PROMPT_KIND_ROLL
from turnlog.v1.view_pb2 import View
from turnlog_service import games
from turnlog_service.dice.sources import CommittedSeeds, DiceSource
from turnlog_service.encounter.engine.decide import Context, Decision, create, decide
from turnlog_service.encounter.engine.undo import needs_past
from turnlog_service.encounter.rules import Rules
from turnlog_service.encounter.ruleset import Ruleset
from turnlog_service.encounter.state import Caller, Encounter, Fight
from turnlog_service.encounter.system import System
from turnlog_service.systems import registry
from turnlog_service.views.history import disclose
from turnlog_service.views.knowledge import Knowledge
from turnlog_service.views.view import view

GAME_MASTER = Caller("gm", "Game master", ROLE_GAME_MASTER)
SPECTATOR = Caller("spectator", "Spectator", ROLE_SPECTATOR)


def command(kind: str, /, **fields: Any) -> Command:
    """A command by its field name in `Command`, with plain values for its fields."""
    arguments: dict[str, Any] = {kind: fields}
    return Command(**arguments)


def player(*combatant_ids: str) -> Caller:
    return Caller(f"player of {'+'.join(combatant_ids)}", "Player", ROLE_PLAYER, frozenset(combatant_ids))


class Play:
    """Ids depend only on `seed`, and so do dice unless a source is given. Combatants added with `add` have
    their name as their id."""

    def __init__(
        self,
        system: System | str,
        options: Mapping[str, Any] | None = None,
        settings: Mapping[str, bool] | None = None,
        seed: int = 0,
        dice: DiceSource | None = None,
        ruleset: Ruleset | str = "",
        ruleset_options: Mapping[str, Any] | None = None,
    ) -> None:
        self.system = registry.require(system) if isinstance(system, str) else system
        self.rules = (
            games.rules_named(self.system, ruleset)
            if isinstance(ruleset, str)
            else Rules(self.system, ruleset)
        )
        self.dice = dice or CommittedSeeds(seed.to_bytes(32), "play", str)
        self._ids = 0
        # The state after each revision, from revision 0, and each revision's events.
        self.states = [Encounter()]
        self.log: list[list[Event]] = []
        fields: dict[str, Any] = {
            "options": options,
            "settings": settings,
            "ruleset_options": ruleset_options,
        }
        self._keep(create(EncounterCreated(encounter_id="play", **fields), (), self._context(GAME_MASTER)))

    def new_id(self) -> str:
        self._ids += 1
        return f"id{self._ids}"

    def _context(self, caller: Caller, target: int = 0) -> Context:
        return Context(
            rules=self.rules,
            caller=caller,
            knowledge=Knowledge(caller, self.fight),
            time_ms=1000 * len(self.log),
            new_id=self.new_id,
            dice=self.dice,
            past={target: self.states[target]} if target else {},
        )

    def _keep(self, decision: Decision) -> None:
        self.states.append(decision.state)
        self.log.append(decision.events)

    def branch(self) -> "Play":
        """A copy to try something on."""
        other = copy(self)
        other.states, other.log = list(self.states), list(self.log)
        return other

    @property
    def state(self) -> Encounter:
        return self.states[-1]

    @property
    def fight(self) -> Fight:
        return self.state.fight

    def submit(self, commands: Sequence[Command], by: Caller = GAME_MASTER) -> list[Event]:
        sent = deepcopy(list(commands))
        decision = decide(self.state, commands, self._context(by, needs_past(self.state, commands)))
        assert list(commands) == sent, "Deciding changed a command, so a repeat would not be recognised"
        self._keep(decision)
        if decision.failure:
            raise decision.failure
        return decision.events

    def do(self, kind: str, /, by: Caller = GAME_MASTER, **fields: Any) -> list[Event]:
        """Sends one command, by its field name in `Command`. A `turn` that it needs is filled in."""
        if kind in ("end_turn", "move_on", "reset_round", "record_action", "use_action"):
            fields.setdefault("turn", self.fight.turn)
        return self.submit([command(kind, **fields)], by)

    def add(self, name: str, **sheet: Any) -> None:
        self.do("add_combatants", entries=[{"id": name, "sheet": {"name": name, **sheet}}])

    def declare(self, combatant_id: str, by: Caller = GAME_MASTER, **declaration: Any) -> None:
        self.do("declare", by, combatant_ids=[combatant_id], declaration=declaration)

    def roll(self, combatant_id: str, *faces: int, by: Caller = GAME_MASTER) -> None:
        """Enters the faces of the one roll that a combatant, or their group or side, owes."""
        self.do("roll_due", by, combatant_id=combatant_id, faces=faces)

    def choose(self, option: str, combatant_id: str = "", by: Caller = GAME_MASTER) -> None:
        """Answers the first choice that has an option with this id or label."""
        for prompt in self.view().prompts:
            if prompt.kind in (PROMPT_KIND_CHOOSE, PROMPT_KIND_ROLL) and (
                not combatant_id or combatant_id in prompt.combatant_ids
            ):
                for offered in prompt.options:
                    if option in (offered.id, offered.label):
                        self.do("choose", by, prompt_id=prompt.id, option_id=offered.id)
                        return
        raise LookupError(f"No prompt offers {option!r}")

    def view(self, by: Caller = GAME_MASTER, revision: int = -1) -> View:
        return view(self.rules, by, "play", self.states[revision], bytes(32))

    def events(self, by: Caller = GAME_MASTER, revision: int = 0) -> list[LoggedEvent]:
        """A revision as a caller sees it: the latest, unless one is named."""
        revision = revision or self.state.revision
        before, after, events = self.states[revision - 1], self.states[revision], self.log[revision - 1]
        return disclose(by, before.fight, after.fight, events, [b""] * len(events))

    @property
    def active(self) -> list[str]:
        return list(self.fight.active.waiting_ids) if self.fight.active else []

    @property
    def order(self) -> list[tuple[str, list[str]]]:
        """Each slot's label and actors."""
        return [(slot.label, [place.combatant_id for place in slot.places]) for slot in self.fight.slots]
