"""Modified Greyhawk initiative: a die for each category of action declared, lowest total first."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from msgspec import Struct

from turnlog.v1 import event_pb2 as ev
from turnlog.v1 import greyhawk_pb2 as pb
from turnlog.v1.greyhawk_pb2 import GreyhawkDeclaration, GreyhawkMemory, GreyhawkOptions, GreyhawkTraits
from turnlog_service.encounter.forms import choice_id, slug, typed
from turnlog_service.encounter.state import Combatant, Fight, Place
from turnlog_service.encounter.system import Ask, Placing, Reactions, RollCall, System
from turnlog_service.encounter.table import Table
from turnlog_service.refusal import invalid, quoted
from turnlog_service.systems import delaying
from turnlog_service.systems.declaring import acting, bad_declaration, declared
from turnlog_service.systems.ranking import RollOffs, Team, roll_off, teams

DICE = {
    "ranged": 4,
    "light_melee": 4,
    "melee": 6,
    "move": 6,
    "swap_gear": 6,
    "other": 6,
    "heavy_melee": 8,
    "spell": 10,
}
SIZES = (2, 3, 4, 6, 8, 10, 12)
LIGHT_TO_HEAVY = ("light_melee", "melee", "heavy_melee")
ATTACKS = ("ranged", *LIGHT_TO_HEAVY)
SURPRISE = 10


class Die(Struct):
    category: str
    sides: int
    count: int = 1

    def shrink(self) -> None:
        self.sides = max((size for size in SIZES if size < self.sides), default=self.sides)


def _categories(numbers: Iterable[int]) -> list[str]:
    return [choice_id(GreyhawkDeclaration, "actions", number) for number in numbers]


def _words(category: str) -> str:
    return category.replace("_", " ")


def _table_dice(options: GreyhawkOptions) -> dict[str, int]:
    dice = dict(DICE)
    for entry in options.dice:
        match = re.fullmatch(r"(.+?)[ :=]+1?d([1-9][0-9]?)", entry.lower())
        if not match or slug(match[1]) not in DICE:
            categories = ", ".join(DICE)
            raise invalid(
                "BAD_FORM", f"Cannot read {quoted(entry)}. Write like 'spell d12', for: {categories}."
            )
        dice[slug(match[1])] = int(match[2])
    return dice


def _pool(made: GreyhawkDeclaration, options: GreyhawkOptions) -> list[Die]:
    sizes = _table_dice(options)
    dice = [Die(category, sizes[category]) for category in _categories(made.actions)]
    if made.action_set:
        largest = max(_categories(made.action_set), key=sizes.__getitem__)
        dice.append(Die(largest, sizes[largest]))
    dice += [Die(category, sizes[category]) for category in _categories(made.bonus)]
    if not dice:
        raise bad_declaration(
            f"Name at least one action, or declare nothing. The actions are: {', '.join(DICE)}."
        )
    if made.damage_dice and options.weapon_damage_dice:
        match = re.fullmatch(r"([1-9]?)d([1-9][0-9]?)", made.damage_dice.lower())
        attack = next((die for die in dice if die.category in ATTACKS), None)
        if not match or not attack:
            raise bad_declaration(
                "damage_dice needs a declared attack, and dice such as 2d6 with no modifier."
            )
        attack.count, attack.sides = int(match[1] or 1), int(match[2])
    return dice


def _largest(dice: Iterable[Die], categories: Sequence[str]) -> Die | None:
    return max((die for die in dice if die.category in categories), key=lambda die: die.sides, default=None)


def _apply_rakish(made: GreyhawkDeclaration, traits: GreyhawkTraits, dice: Sequence[Die]) -> None:
    attack, move = _largest(dice, ATTACKS), _largest(dice, ["move"])
    if not traits.rakish_audacity:
        raise bad_declaration("This combatant lacks Rakish Audacity. Give them the trait, or leave it out.")
    if attack is None:
        raise bad_declaration("Rakish Audacity needs a declared attack. Add one, or leave it out.")
    if made.rakish == pb.GREYHAWK_RAKISH_ATTACK:
        attack.shrink()
    elif move:
        move.sides = min(move.sides, 4)
    else:
        raise bad_declaration("Rakish Audacity cannot speed a move that is not declared. Add the move.")


def _apply_alert(made: GreyhawkDeclaration, traits: GreyhawkTraits, dice: Sequence[Die]) -> None:
    if not traits.alert:
        raise bad_declaration("This combatant lacks Alert. Give them the trait, or leave it out.")
    largest_first = list(dict.fromkeys(die.category for die in sorted(dice, key=lambda die: -die.sides)))
    chosen = _categories(made.alert) or largest_first[:2]
    if len(chosen) > 2 or len(set(chosen)) < len(chosen) or not set(chosen) <= set(largest_first):
        raise bad_declaration("Alert takes up to two different categories that are declared. Choose again.")
    for category in chosen:
        if die := _largest(dice, [category]):
            die.shrink()


@lru_cache(maxsize=1024)
def _dice(form: bytes, packed_traits: bytes, options: bytes) -> tuple[str, tuple[Die, ...]]:
    """The expression that a declaration rolls, and its pool. A feat that was lost since is ignored."""
    made, traits = typed(GreyhawkDeclaration, form), typed(GreyhawkTraits, packed_traits)
    dice = _pool(made, typed(GreyhawkOptions, options))
    if made.rakish and traits.rakish_audacity:
        _apply_rakish(made, traits, dice)
    if traits.alert:
        _apply_alert(made, traits, dice)
    pool = " + ".join(f"{die.count}d{die.sides}" for die in dice)
    if traits.advantage != traits.disadvantage:
        pool = f"{{{pool}, {pool}}}{'kl1' if traits.advantage else 'kh1'}"
    return pool, tuple(dice)


def _dice_of(fight: Fight, who: Combatant) -> tuple[str, tuple[Die, ...]]:
    return _dice(fight.declarations[who.id].form or b"", who.traits, fight.options)


def _rollers(fight: Fight, entrants: Sequence[Combatant]) -> list[Team]:
    """A group rolls once for each set of dice that its members declared."""
    actors = (who for who, _ in acting(GreyhawkDeclaration, fight, entrants))
    return teams(
        actors, lambda who: f"{fight.roller(who)}:{_dice_of(fight, who)[0]}:{fight.surprised(who):d}"
    )


def _ranked(fight: Fight, rollers: Sequence[Team]) -> RollOffs:
    ranks = {
        team.key: (
            (team.total(fight, "initiative") or 0) + SURPRISE * fight.surprised(team.members[0]),
            -max(member.dexterity for member in team.members),
        )
        for team in rollers
    }
    return roll_off(fight, rollers, ranks)


def _reason(fight: Fight, who: Combatant, team: Team, tie: str) -> str:
    expression, dice = _dice_of(fight, who)
    faces = iter(fight.rolls[f"initiative:{team.key}"].faces)
    parts = [f"{_words(die.category)} d{die.sides} {next(faces)}" for die in dice for _ in range(die.count)]
    parts += [f"surprised {SURPRISE}"] * fight.surprised(who)
    twice = {"kl1": ", the lower of two pools", "kh1": ", the higher of two pools"}.get(expression[-3:], "")
    return " + ".join(parts) + twice + tie


def _declared_categories(made: GreyhawkDeclaration) -> set[str]:
    open_to = set(_categories((*made.actions, *made.action_set, *made.bonus)))
    for weight, category in enumerate(LIGHT_TO_HEAVY):
        if category in open_to:
            open_to.update(LIGHT_TO_HEAVY[:weight])
    return open_to | {"cantrip"} if "spell" in open_to else open_to


class Greyhawk(System):
    id = "greyhawk"
    name = "Modified Greyhawk"
    summary = "Each round everyone declares categories of action and rolls a die for each. Lowest first."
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
    reduces = frozenset({"round_opened", "action_recorded", "damaged"})

    def reduce(self, fight: Fight, event: ev.Event) -> bytes:
        if event.HasField("round_opened"):
            return b""
        if event.HasField("action_recorded"):
            action = event.action_recorded
            more = GreyhawkMemory(begun_ids=[] if action.reaction else [action.actor_id])
        elif fight.options and typed(GreyhawkOptions, fight.options).spell_disruption:
            target_id = event.damaged.target_id
            earlier = event.damaged.taken and not (fight.active and target_id in fight.active.actor_ids)
            more = GreyhawkMemory(damaged_ids=[target_id] if earlier else [])
        else:
            return fight.memory
        # Serialized messages merge when they are joined.
        return fight.memory + more.SerializeToString()

    def check_options(self, options: bytes) -> None:
        _table_dice(typed(GreyhawkOptions, options))

    def word_declaration(self, fight: Fight, combatant: Combatant, form: bytes) -> str:
        return _word(form, combatant.traits, fight.options)

    def rolls_due(self, fight: Fight, entrants: Sequence[Combatant]) -> Iterable[RollCall]:
        rollers = _rollers(fight, entrants)
        unrolled = [team for team in rollers if team.total(fight, "initiative") is None]
        if unrolled or any(
            who.id not in fight.declarations and not fight.incapacitated(who.id) for who in entrants
        ):
            return [
                team.call("initiative", _dice_of(fight, team.members[0])[0], "initiative")
                for team in unrolled
            ]
        return _ranked(fight, rollers).due

    def placings(self, fight: Fight, entrants: Sequence[Combatant]) -> Iterator[Placing]:
        rollers = _rollers(fight, entrants)
        ranked = _ranked(fight, rollers)
        totals = [rank[0] for rank in ranked.ranks.values()]
        for team in rollers:
            rank, offs = ranked.ranks[team.key], ranked.faces[team.key]
            tie = "; tie broken by Dexterity" if totals.count(rank[0]) > 1 else ""
            tie = f"; tie broken by roll-off {', '.join(map(str, offs))}" if offs else tie
            for who in team.members:
                yield Placing(rank, f"count {rank[0]}", Place(who.id, _reason(fight, who, team, tie)))

    def open_round(self, table: Table) -> None:
        if table.fight.delaying:
            table.emit(ev.DelayEnded(combatant_ids=table.fight.delaying, lost=True))

    def asks(self, fight: Fight) -> Iterator[Ask]:
        if turn := fight.active:
            begun = GreyhawkMemory.FromString(fight.memory).begun_ids
            for actor_id in turn.waiting_ids:
                if actor_id not in begun:
                    yield delaying.offer_delay(fight, actor_id)
        if fight.delaying:
            last_call = not turn and next(fight.slots_ahead(), None) is None
            yield from delaying.offers_to_step_in(fight, last_call=last_call)

    def forbids(self, fight: Fight, actor: Combatant, action: ev.ActionRecorded) -> str:
        if action.reaction:
            return "A surprised combatant has no reaction in round 1. Wait for round 2." * fight.surprised(
                actor
            )
        made = declared(GreyhawkDeclaration, fight, actor)
        if made is None or action.kind not in _declared_categories(made):
            summary = fight.declarations[actor.id].summary if made is not None else "nothing"
            return f"{quoted(actor.name)} declared {summary}, not {_words(action.kind)}. Keep to that."
        if action.kind == "spell" and actor.id in GreyhawkMemory.FromString(fight.memory).damaged_ids:
            return f"{quoted(actor.name)} was damaged earlier this round. Cast a cantrip instead."
        return ""


@lru_cache(maxsize=1024)
def _word(form: bytes, packed_traits: bytes, options: bytes) -> str:
    made, traits = typed(GreyhawkDeclaration, form), typed(GreyhawkTraits, packed_traits)
    # Checked apart from `_dice`, which lets a missing feat pass.
    if made.rakish:
        _apply_rakish(made, traits, _pool(made, typed(GreyhawkOptions, options)))
    if made.alert:
        _apply_alert(made, traits, _pool(made, typed(GreyhawkOptions, options)))
    _dice(form, packed_traits, options)
    parts = [_words(category) for category in _categories(made.actions)]
    if made.action_set:
        parts.append(" and ".join(map(_words, _categories(made.action_set))) + " as one")
    return ", ".join(parts + [f"bonus {_words(category)}" for category in _categories(made.bonus)])
