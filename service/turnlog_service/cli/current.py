"""The encounter that a command is about: its combatants by name, and what became of a request."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from turnlog import commands as build
from turnlog.v1.access_pb2 import ROLE_GAME_MASTER, ROLE_OWNER
from turnlog.v1.command_pb2 import Command
from turnlog.v1.dice_pb2 import Dice
from turnlog.v1.event_pb2 import Event
from turnlog.v1.system_pb2 import RulesetDescription, SystemDescription
from turnlog.v1.view_pb2 import PHASE_SETUP, CombatantView
from turnlog_service.cli import names, render
from turnlog_service.cli.connection import Connection
from turnlog_service.cli.options import faces_in
from turnlog_service.cli.terminal import console
from turnlog_service.refusal import invalid, not_now, quoted

_LONGEST_NAME_IN_WORDS = 8
# The order is drawn, and what is awaited is listed, which reads better than these events' sentences.
_UNTOLD = ("order_settled", "order_changed", "attempt_paused", "attempt_resumed")


def _corrects(event: Event) -> bool:
    return event.HasField("initiative_set") or event.declared.override or event.rolled.override


def dice(expression: str, faces: str = "", secret: bool = False) -> Dice:
    return Dice(expression=expression, faces=faces_in(faces), secret=secret)


def pick_system(systems: Sequence[SystemDescription], typed: str) -> SystemDescription:
    if not typed:
        raise invalid("NO_SYSTEM", f"Give --system, one of: {', '.join(one.id for one in systems)}.")
    by_id = names.matches(typed, systems, lambda system: [system.id])
    return names.pick(typed, by_id or systems, "system", lambda system: [system.id, system.name])


def pick_ruleset(rulesets: Sequence[RulesetDescription], typed: str) -> RulesetDescription:
    by_id = names.matches(typed, rulesets, lambda ruleset: [ruleset.id])
    return names.pick(typed, by_id or rulesets, "ruleset", lambda ruleset: [ruleset.id, ruleset.name])


def _phrases(typed: Sequence[str], known: Sequence[str]) -> Iterator[list[str]]:
    """The runs of arguments between commas. A number belongs to the word before it, as in `goblin 2`."""
    run: list[str] = []
    for argument in typed:
        # The comma in "Werewolf, Hybrid Form" parts nothing.
        whole = "," in argument[1:] and any(argument.casefold() in name.casefold() for name in known)
        for index, part in enumerate([argument] if whole else argument.split(",")):
            if index:
                yield run
                run = []
            if run and part.strip().isdigit():
                run[-1] += " " + part
            elif part.strip():
                run.append(part)
    yield run


class CurrentEncounter:
    def __init__(self, connection: Connection) -> None:
        self.client = connection.client
        self.view = self.client.get_encounter(connection.encounter_id)
        self.id = self.view.encounter_id
        self.game_master = self.view.role in (ROLE_OWNER, ROLE_GAME_MASTER)
        early = self.view.phase == PHASE_SETUP
        # The same advice need not be read after every command.
        self._known = {prompt.kind for prompt in self.view.prompts if not (early and prompt.optional)}

    @cached_property
    def system(self) -> SystemDescription:
        return pick_system(self.client.list_systems(), self.view.system_id)

    @cached_property
    def ruleset(self) -> RulesetDescription:
        return pick_ruleset(self.client.list_rulesets(), self.view.ruleset_id)

    def _fitting(self, typed: str) -> list[CombatantView]:
        return names.matches(typed, self.view.combatants, lambda who: [who.sheet.name])

    def one(self, typed: str) -> CombatantView:
        return names.pick(typed, self.view.combatants, "combatant", lambda who: [who.sheet.name])

    def id_of(self, typed: str) -> str:
        """Empty for an option that was left out."""
        return self.one(typed).id if typed else ""

    def _members(self, typed: str) -> list[CombatantView]:
        """Only a whole name means a group or a side, so that a short prefix never hits six goblins."""
        whole, everyone = typed.strip().casefold(), self.view.combatants
        return (
            [who for who in everyone if who.sheet.name.casefold() == whole]
            or [who for who in everyone if who.sheet.group.casefold() == whole]
            or [who for who in everyone if who.sheet.side.casefold() == whole]
            or [who for who in everyone if who.sheet.group and who.sheet.group.casefold() + "s" == whole]
            or [who for who in everyone if whole in ("all", "everyone", "everybody")]
        )

    def is_group(self, typed: str) -> bool:
        members = self._members(typed) if typed else []
        group = members[0].sheet.group.casefold() if members else ""
        return bool(group) and typed.strip().casefold() in (group, f"{group}s")

    def several(
        self, typed: Sequence[str], *, standing: bool = False, repeats: bool = False
    ) -> list[CombatantView]:
        """Names need no quotes: the longest run of words that names somebody counts as one name.

        With `standing`, a group or a side means its members who are not defeated. With `repeats`, someone who
        is named twice comes twice.
        """
        found: list[CombatantView] = []
        for words in _phrases(typed, [who.sheet.name for who in self.view.combatants]):
            while words:
                for length in range(min(len(words), _LONGEST_NAME_IN_WORDS), 0, -1):
                    name = " ".join(words[:length])
                    if (members := self._members(name)) or self._fitting(name):
                        break
                by_own_name = not members or members[0].sheet.name.casefold() == name.strip().casefold()
                if standing and not by_own_name:
                    members = [who for who in members if not who.vitals.defeated]
                    if not members:
                        raise not_now(
                            "UNKNOWN_NAME",
                            f"Nobody of {quoted(name)} is left.",
                            "Name one by their own name.",
                        )
                found += members or [self.one(name)]
                words = words[length:]
        if typed and not found:
            raise invalid("MISSING_NAME", "The name is empty.", "Name a combatant, a group or a side.")
        return found if repeats else list({who.id: who for who in found}.values())

    def owners_and_name(self, who: str, words: Sequence[str]) -> tuple[list[CombatantView], str]:
        """Parts `goblin 2 short bow` into whose it is and what it is called."""
        rest = list(words)
        while len(rest) > 1 and self.continues(who.rpartition(",")[2], rest[0]):
            who += " " + rest.pop(0)
        return self.several([who]), " ".join(rest)

    def continues(self, name: str, word: str) -> bool:
        """Whether a word is more of a name that was typed without quotes."""
        named = self._fitting(f"{name} {word}")
        return word.isdigit() or any(word.casefold() in who.sheet.name.casefold().split() for who in named)

    def ids(self, typed: Sequence[str] | None, *, standing: bool = False) -> list[str]:
        return [who.id for who in self.several(typed or (), standing=standing)]

    def print_awaited(self, *, hints: bool = True) -> None:
        for line in render.awaited(self.view, hints=hints, known=self._known):
            console().print(line, soft_wrap=True)

    def send(self, *commands: Command, quiet: bool = False) -> list[Event]:
        """Prints what happened and, unless `quiet`, what is awaited now."""
        answer = self.client.submit(self.id, *commands)
        self.view, draw = answer.view, False
        for logged in answer.events:
            kind = logged.event.WhichOneof("kind")
            overridden = bool(logged.event.order_changed.overridden_ids)
            draw |= kind == "order_settled" or overridden or _corrects(logged.event)
            if overridden or kind not in _UNTOLD:
                render.print_event(logged)
        for logged in answer.undone_events:
            render.print_event(logged, f"  {logged.event.revision}: ")
        if draw:
            render.print_view(self.view, hints=True)
        elif not quiet:
            self.print_awaited()
        return [logged.event for logged in answer.events]

    def finish_turn(self, turn: int, actor_ids: Sequence[str]) -> None:
        """Ends these actors' part in a turn, unless their action has. Then prints what is awaited."""
        ending = [
            key for key in actor_ids if self.view.turn == turn and key in self.view.active_combatant_ids
        ]
        if ending:
            self.send(*(build.end_turn(turn, key) for key in ending))
        else:
            self.print_awaited()
