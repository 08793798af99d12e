"""The encounter that a command is about: its combatants by name, and what became of a request."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from turnlog import TurnlogError, names
from turnlog import commands as build
from turnlog.v1.access_pb2 import ROLE_GAME_MASTER, ROLE_OWNER
from turnlog.v1.command_pb2 import Command
from turnlog.v1.dice_pb2 import Dice
from turnlog.v1.encounter_pb2 import SubmitResponse
from turnlog.v1.event_pb2 import Event
from turnlog.v1.system_pb2 import RulesetDescription, SystemDescription
from turnlog.v1.view_pb2 import PHASE_PARTY, PHASE_SETUP, CombatantView, View
from turnlog_service.cli.arguments.options import faces_in
from turnlog_service.cli.output import render
from turnlog_service.cli.output.terminal import console, say
from turnlog_service.cli.session.connection import Connection
from turnlog_service.refusal import invalid, not_now

# The order is drawn, and what is awaited is listed, which reads better than these events' sentences.
_UNTOLD = ("order_settled", "order_changed", "attempt_paused", "attempt_resumed")
_OF_ONE_FIGHT = {"side", "group", "visibility", "surprised"}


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


def _edits_a_character(view: View, commands: Sequence[Command]) -> bool:
    """Whether a campaign's fight would change a character's sheet in a way that matters in the next one
    too."""
    characters = {who.id for who in view.combatants if who.sheet.player_character}
    edits = [one.edit_combatant for one in commands if one.edit_combatant.combatant_id in characters]
    changed = {name for edit in edits for name in edit.fields or (f.name for f, _ in edit.sheet.ListFields())}
    return view.campaign_id not in ("", view.encounter_id) and bool(changed - _OF_ONE_FIGHT)


class CurrentEncounter:
    """In a campaign that is the party too. With `stay`, a fight that has ended remains the one meant."""

    def __init__(self, connection: Connection, *, stay: bool = False, encounter_id: str = "") -> None:
        self.client, self._where = connection.client, connection.where
        self.view = self.client.get_encounter(
            encounter_id or (self._where.looked_at if stay else self._where.played_in)
        )
        self.id = self.view.encounter_id
        self.game_master = self.view.role in (ROLE_OWNER, ROLE_GAME_MASTER)
        early = self.view.phase == PHASE_SETUP
        # The same advice need not be read after every command.
        self._known = {prompt.kind for prompt in self.view.prompts if not (early and prompt.optional)}
        self._followed = not (stay or encounter_id) and self._where.group is not None
        if self._followed:
            self._tell_where()

    @classmethod
    def party(cls, connection: Connection) -> "CurrentEncounter":
        """The campaign's, wherever the group is."""
        party = cls(connection, encounter_id=connection.where.campaign.campaign_id)
        party._followed = connection.where.leads_to(party.id)
        return party

    def _tell_where(self) -> None:
        if self.view.phase == PHASE_PARTY:
            say(f"{self.view.name}, between fights:", "dim", stderr=True)
        elif self.id != self._where.current_id and not self._where.follows:
            say(f"The group is in {self.view.name}:", "dim", stderr=True)

    def tell_how_to_undo(self) -> None:
        """After a change to the party, when a bare `undo` would be for a fight."""
        if not self._followed:
            say("`turnlog undo -e party` takes that back.", "dim", stderr=True)

    @contextmanager
    def _naming(self) -> Iterator[None]:
        try:
            yield
        except names.UnclearName as unclear:
            if self.view.campaign_id and self.view.phase == PHASE_SETUP:
                advice = "The party joins when the fight starts. Until then, add `-e party` for them."
                raise names.UnclearName(f"{unclear.message} {advice}") from None
            raise

    @cached_property
    def system(self) -> SystemDescription:
        return pick_system(self.client.list_systems(), self.view.system_id)

    @cached_property
    def ruleset(self) -> RulesetDescription:
        return pick_ruleset(self.client.list_rulesets(), self.view.ruleset_id)

    def _fitting(self, typed: str) -> list[CombatantView]:
        return names.matches(typed, self.view.combatants, lambda who: [who.sheet.name])

    def one(self, typed: str) -> CombatantView:
        with self._naming():
            return names.combatant(self.view, typed)

    def id_of(self, typed: str) -> str:
        """Empty for an option that was left out."""
        return self.one(typed).id if typed else ""

    def is_group(self, typed: str) -> bool:
        members = names.by_whole_name(self.view, typed) if typed else []
        group = members[0].sheet.group.casefold() if members else ""
        return bool(group) and typed.strip().casefold() in (group, f"{group}s")

    def several(
        self, typed: Sequence[str], *, standing: bool = False, repeats: bool = False
    ) -> list[CombatantView]:
        with self._naming():
            return names.combatants(self.view, typed, standing=standing, repeats=repeats)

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

    def print_awaited(self) -> None:
        for line in render.awaited(self.view, known=self._known):
            console().print(line, soft_wrap=True)

    def _submit(self, commands: Sequence[Command]) -> SubmitResponse:
        """Says so when a command would be right in the other one of a fight and its party."""
        try:
            return self.client.submit(self.id, *commands)
        except TurnlogError as error:
            if error.reason == "FIGHT_ONLY":
                way_out = (
                    "`turnlog new NAME` prepares one, `turnlog start NAME` starts it, "
                    "and `-e NAME` means a past one."
                )
                raise not_now(error.reason, error.metadata["cause"], way_out * self.game_master) from None
            if (
                error.reason == "GAME_MASTER_ONLY"
                and self._where.follows
                and _edits_a_character(self.view, commands)
            ):
                way_out = "Add `-e party` to change yours for the fights to come."
                raise not_now(
                    error.reason, "In a fight, only the game master changes sheets.", way_out
                ) from None
            raise

    def send(self, *commands: Command, quiet: bool = False) -> list[Event]:
        """Prints what happened and, unless `quiet`, what is awaited now."""
        answer = self._submit(commands)
        if self._followed:
            self._where.went_to(self.id)
        self.view, draw = answer.view, False
        # A prepared fight repeats its settings as it starts, for the players who could not see them.
        starts = any(logged.event.HasField("party_taken") for logged in answer.events)
        untold = (*_UNTOLD, "configured") if starts else _UNTOLD
        for logged in answer.events:
            kind = logged.event.WhichOneof("kind")
            overridden = bool(logged.event.order_changed.overridden_ids)
            draw |= kind == "order_settled" or overridden or _corrects(logged.event)
            if overridden or kind not in untold:
                render.print_event(logged)
        for logged in answer.undone_events:
            render.print_event(logged, f"  {logged.event.revision}: ")
        if _edits_a_character(self.view, commands) and not self._where.caller.encounter_id:
            say("That holds in this fight only. To keep it, do the same with `-e party`.", "dim", stderr=True)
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
