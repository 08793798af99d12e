"""Modified Greyhawk initiative: a die for each category of action declared, lowest total first."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from msgspec.structs import replace

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.action_pb2 import Action
from turnlog.v1.greyhawk_pb2 import GreyhawkDeclaration, GreyhawkMemory, GreyhawkOptions, GreyhawkTraits
from turnlog_service.encounter.forms import typed
from turnlog_service.encounter.state import Combatant, Fight, Place
from turnlog_service.encounter.system import Ask, Placing, Reactions, RollCall, System
from turnlog_service.encounter.table import Table
from turnlog_service.encounter.toolkit import saved_actions, undeclared
from turnlog_service.refusal import quoted
from turnlog_service.systems import delaying, first_format
from turnlog_service.systems.abilities import dexterity
from turnlog_service.systems.declaring import acting, declared, kept_turns
from turnlog_service.systems.greyhawk.pool import (
    ATTACKS,
    Die,
    dice_for,
    open_categories,
    table_dice,
    worded,
    words,
)
from turnlog_service.systems.ranking import RollOffs, Team, roll_off, teams
from turnlog_service.systems.ruling import rule

SURPRISE = 10
# Above any total.
DOWN = 10_000


def _dice_of(fight: Fight, who: Combatant) -> tuple[str, tuple[Die, ...]]:
    return dice_for(fight.declarations[who.id].form or b"", who.traits, fight.options)


def _rollers(fight: Fight, entrants: Sequence[Combatant]) -> list[Team]:
    """A group rolls once for each set of dice that its members declared."""
    actors = (who for who, _ in acting(GreyhawkDeclaration, fight, entrants))
    return teams(
        actors, lambda who: f"{fight.roller(who)}:{_dice_of(fight, who)[0]}:{fight.surprised(who):d}"
    )


def _call(fight: Fight, team: Team) -> RollCall:
    expression, dice = _dice_of(fight, team.members[0])
    call = team.call("initiative", expression, "initiative")
    if kept := {"kl1": "lower", "kh1": "higher"}.get(expression[-3:]):
        pool = " + ".join(f"{die.count}d{die.sides}" for die in dice)
        return replace(call, words=f"{pool} twice, keeping the {kept}")
    return call


def _ranked(fight: Fight, rollers: Sequence[Team]) -> RollOffs:
    ranks = {
        team.key: (
            (team.total(fight, "initiative") or 0) + SURPRISE * fight.surprised(team.members[0]),
            -max(dexterity(member) for member in team.members),
        )
        for team in rollers
    }
    return roll_off(fight, rollers, ranks)


def _reason(fight: Fight, who: Combatant, team: Team, tie: str) -> str:
    expression, dice = _dice_of(fight, who)
    result = fight.rolls[f"initiative:{team.key}"]
    if not result.faces:
        return f"a total of {result.total}, as given{f' + surprised {SURPRISE}' * fight.surprised(who)}{tie}"
    faces = iter(result.faces)
    parts = [f"{words(die.category)} d{die.sides} {next(faces)}" for die in dice for _ in range(die.count)]
    parts += [f"surprised {SURPRISE}"] * fight.surprised(who)
    twice = {"kl1": ", the lower of two pools", "kh1": ", the higher of two pools"}.get(expression[-3:], "")
    return " + ".join(parts) + twice + tie


class Greyhawk(System):
    id = "greyhawk"
    name = "Modified Greyhawk"
    summary = "Each round everyone declares categories of action and rolls a die for each. Lowest first."
    ruleset = "dnd5e"
    unused_sheet_fields = ("initiative_bonus",)
    options_type = GreyhawkOptions
    traits_type = GreyhawkTraits
    declaration_type = GreyhawkDeclaration
    action_kinds = (
        "melee",
        "light_melee",
        "heavy_melee",
        "ranged",
        "spell",
        "cantrip",
        "move",
        "swap_gear",
        "other",
    )
    samples = (
        {"actions": ["move", "melee"]},
        {"actions": ["ranged"]},
        {"actions": ["spell"]},
        {"actions": ["heavy_melee"], "bonus": ["other"]},
    )
    reactions = Reactions.PER_ROUND
    effects_by_round = True
    reduces = frozenset({"round_opened", "turn_delayed", "damaged"})

    def reduce(self, fight: Fight, event: ev.Event) -> bytes:
        if event.HasField("round_opened"):
            return b""
        if event.HasField("turn_delayed"):
            # Serialized messages merge when they are joined.
            more = GreyhawkMemory(delayed_ids=event.turn_delayed.combatant_ids)
            return fight.memory + more.SerializeToString()
        return fight.memory if event.format else first_format.greyhawk_damaged(fight, event)

    def after_damage(self, table: Table, damage: ev.Damaged) -> None:
        fight, key = table.fight, damage.target_id
        own_turn = fight.active and key in fight.active.actor_ids
        if own_turn or not damage.taken or not typed(GreyhawkOptions, fight.options).spell_disruption:
            return
        if key not in GreyhawkMemory.FromString(fight.memory).damaged_ids:
            text = f"{fight.combatants[key].name} can cast only cantrips in this round."
            # That the damage was not 0 would tell of a foe's defences.
            public = fight.in_party(fight.combatants[key])
            rule(table, text, [key], remember=GreyhawkMemory(damaged_ids=[key]), public=public)

    def check_options(self, options: bytes) -> None:
        table_dice(typed(GreyhawkOptions, options))

    def declares(self, fight: Fight, combatant: Combatant) -> bool:
        """Someone who joins a group after its dice are rolled waits a round."""
        if not (fight.round and combatant.group) or combatant.id in fight.declarations:
            return True
        return not any(key.startswith(f"initiative:{fight.roller(combatant)}:") for key in fight.rolls)

    def declaration_of(self, action: Action) -> Mapping[str, object]:
        kind = saved_actions.kind_in(self.action_kinds, action.category)
        # The table's options say whether these replace the attack's die.
        dice = re.match(r"[1-9]?d[1-9][0-9]?\b", action.damage) if kind in ATTACKS else None
        return {"actions": ["spell" if kind == "cantrip" else kind], "damage_dice": dice[0] if dice else ""}

    def word_declaration(self, fight: Fight, combatant: Combatant, form: bytes) -> str:
        return worded(form, combatant.traits, fight.options)

    def rolls_due(self, fight: Fight, entrants: Sequence[Combatant]) -> Iterable[RollCall]:
        rollers = _rollers(fight, entrants)
        unrolled = [team for team in rollers if team.total(fight, "initiative") is None]
        if (silent := undeclared(self, fight)) or unrolled:
            # A group's dice wait for all its members, so that none of them declares with those known.
            waiting = set(map(fight.roller, silent))
            return [_call(fight, team) for team in unrolled if fight.roller(team.members[0]) not in waiting]
        return _ranked(fight, rollers).due

    def places_alone(self, fight: Fight) -> bool:
        return True

    def placings(self, fight: Fight, entrants: Sequence[Combatant]) -> Iterator[Placing]:
        rollers = _rollers(fight, entrants)
        ranked = _ranked(fight, rollers)
        in_sight = Counter(ranked.ranks[team.key][0] for team in rollers if not team.hidden)
        for team in rollers:
            rank, offs = ranked.ranks[team.key], ranked.faces[team.key]
            # A tie with someone hidden is not mentioned.
            tie = "; tie broken by Dexterity" if in_sight[rank[0]] > (not team.hidden) else ""
            tie = f"; tie broken by roll-off {', '.join(map(str, offs))}" if offs else tie
            for who in team.members:
                yield Placing(rank, f"count {rank[0]}", Place(who.id, _reason(fight, who, team, tie)))
        yield from kept_turns(entrants, (DOWN,))

    def open_round(self, table: Table) -> None:
        delaying.lose(table, table.fight.delaying)

    def asks(self, fight: Fight) -> Iterator[Ask]:
        if fight.active:
            delayed = GreyhawkMemory.FromString(fight.memory).delayed_ids if fight.memory else ()
            yield from (ask for ask in delaying.offers_to_delay(fight) if ask.combatant_ids[0] not in delayed)
        if fight.delaying:
            last_call = not fight.active and fight.next_slot() is None
            # The last call goes to one delayer at a time, so that the lower total is first in that gap too.
            yield from islice(
                delaying.offers_to_step_in(fight, last_call=last_call), 1 if last_call else None
            )

    def forbids(self, fight: Fight, actor: Combatant, action: ev.ActionRecorded) -> str:
        if action.reaction:
            surprised = fight.surprised(actor)
            return "A surprised combatant has no reaction in round 1. Wait for round 2." if surprised else ""
        if actor.id not in fight.declarations:
            # The game master has placed them by hand.
            return ""
        made = declared(GreyhawkDeclaration, fight, actor)
        if made is None or action.kind not in open_categories(made):
            summary = fight.declarations[actor.id].summary if made is not None else "nothing"
            return f"{quoted(actor.name)} declared {summary}, not {words(action.kind)}. Keep to that."
        if action.kind == "spell" and actor.id in GreyhawkMemory.FromString(fight.memory).damaged_ids:
            return f"{quoted(actor.name)} was damaged earlier this round. Cast a cantrip instead."
        return ""
