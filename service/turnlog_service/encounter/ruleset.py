"""The contract that a ruleset fulfils: what actions do. The defaults judge nothing, and no method keeps
state.

Every judged roll goes the same way: a `Contest` gives its dice, `Modifier`s change it, `verdict` reads the
roll, and the outcome lands.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from enum import Enum
from typing import ClassVar, NamedTuple, TypeAlias, TypeVar

from google.protobuf.message import Message
from msgspec import Struct
from msgspec.structs import replace

from turnlog.v1 import command_pb2 as cmd
from turnlog.v1.combatant_pb2 import Sheet
from turnlog.v1.dice_pb2 import Roll
from turnlog.v1.effect_pb2 import Effect, Recurring
from turnlog.v1.event_pb2 import Attempt, Damaged
from turnlog.v1.odds_pb2 import Difficulty
from turnlog_service.encounter import concentration
from turnlog_service.encounter.concentration import Cause
from turnlog_service.encounter.forms import pack, typed
from turnlog_service.encounter.limits import MAX_NUMBER
from turnlog_service.encounter.state import Combatant, Fight
from turnlog_service.encounter.system import Ask
from turnlog_service.encounter.table import Table

M = TypeVar("M", bound=Message)
Outcome: TypeAlias = cmd.Outcome.ValueType
# Amounts of damage by their types. Damage with no type is under "".
Amounts = Mapping[str, int]

HITS = (cmd.OUTCOME_HIT, cmd.OUTCOME_CRITICAL_HIT)
MISSES = (cmd.OUTCOME_MISS, cmd.OUTCOME_CRITICAL_MISS)
SUCCESSES = (cmd.OUTCOME_SUCCESS, cmd.OUTCOME_CRITICAL_SUCCESS)


class Contest(Struct, frozen=True):
    """The dice of a judged roll, and how to read them."""

    # Empty when the outcome needs no roll.
    dice: str
    # Takes the face of the first die that counts, and the total. OUTCOME_UNSPECIFIED asks the game master.
    judge: Callable[[int, int], Outcome]
    # The total to reach, for the game master's log.
    against: int | None = None
    # Its modifiers in words, which the service fills in: those of the dice, which the roller may know, and
    # those of the number to reach.
    on_the_dice: tuple[str, ...] = ()
    on_the_number: tuple[str, ...] = ()


class Verdict(NamedTuple):
    outcome: Outcome
    # How far the total is above the number to reach, if that is known.
    margin: int | None = None


class Modifier(Struct, frozen=True, kw_only=True):
    """Something that bears on one roll."""

    # For the log. A condition's modifier gets the condition's name.
    source: str = ""
    # Added to the roll, and to the number that it must reach.
    bonus: int = 0
    against: int = 0
    # Of the modifiers of one sort, only the best and the worst count. Those of no sort all add up.
    sort: str = ""
    # Any advantage and any disadvantage cancel.
    advantage: bool = False
    disadvantage: bool = False
    # The outcome, with no roll.
    outcome: Outcome = cmd.OUTCOME_UNSPECIFIED
    # A hit is critical.
    critical: bool = False


class Situation(Struct, frozen=True):
    """The roll that a condition is asked about."""

    fight: Fight
    attempt: Attempt
    # The condition's value, as in frightened 2.
    value: int = 0

    @property
    def is_attack(self) -> bool:
        return not self.attempt.save


class Fades(Enum):
    """When a condition's value drops by 1. At 0 it ends."""

    NEVER = "never"
    AFTER_A_TURN = "after a turn"
    AFTER_A_LONG_REST = "after a long rest"


class Condition(Struct, frozen=True):
    """All that one condition does."""

    # What turnlog does about it, for people.
    summary: str
    incapacitates: bool = False
    # It has a value, as in frightened 2.
    valued: bool = False
    # The circumstances that matter when its bearer attacks, and when its bearer is attacked.
    offers_as_actor: tuple[str, ...] = ()
    offers_as_target: tuple[str, ...] = ()
    # Merged into what the effect does each round.
    recurring: Recurring | None = None
    # What it does to its bearer's rolls, and to the rolls against their armour class or DC.
    on_own_roll: Callable[[Situation], Modifier | None] | None = None
    on_opposing_roll: Callable[[Situation], Modifier | None] | None = None
    # A sheet with the resistances, immunities and vulnerabilities that it adds.
    defences: Callable[[Fight], Sheet] | None = None
    # The ids of the conditions that come with it, and of those that its bearer cannot get.
    brings: tuple[str, ...] = ()
    prevents: tuple[str, ...] = ()
    fades: Fades = Fades.NEVER
    # Anyone at 0 hit points has it.
    at_zero: bool = False


class Check:
    """A kind of judged roll that a ruleset calls for itself, such as a death save. The attempt's target
    rolls."""

    # What may be said instead of a roll, by the options' ids.
    outcomes: ClassVar[Mapping[str, Outcome]] = {
        "success": cmd.OUTCOME_SUCCESS,
        "failure": cmd.OUTCOME_FAILURE,
    }

    def purpose(self, fight: Fight, attempt: Attempt) -> str:
        """Such as "a death save"."""
        return f"a {attempt.check.replace('_', ' ')}"

    def contest(self, fight: Fight, attempt: Attempt) -> Contest:
        return Contest("1d20", unjudged)

    def still_owed(self, fight: Fight, attempt: Attempt) -> Attempt | None:
        """An attempt that was asked for earlier, as it now stands. None if it has lapsed."""
        return attempt

    def land(self, table: Table, attempt: Attempt, roll: Roll | None) -> None:
        """Emits what follows from `attempt.outcome`. There is no roll if somebody called it."""


def first_face(roll: Roll) -> int:
    for die in roll.dice:
        if not die.dropped:
            return die.face
    return 0


def halved(rolled: Amounts) -> Amounts:
    """Half of the total, rounded down. So of every two odd parts, one is rounded up."""
    odd = [kind for kind, amount in rolled.items() if amount % 2]
    rounded_up = odd[: len(odd) // 2]
    return {kind: amount // 2 + (kind in rounded_up) for kind, amount in rolled.items()}


def unjudged(face: int, total: int) -> Outcome:
    return cmd.OUTCOME_UNSPECIFIED


def saves_at(number: int | None, face: int, total: int) -> Outcome:
    if number is None:
        return cmd.OUTCOME_UNSPECIFIED
    return cmd.OUTCOME_SUCCESS if total >= number else cmd.OUTCOME_FAILURE


def known(message: Message, field: str) -> int | None:
    """A number that is left out is unknown, and never zero. So is one that the message has no field for."""
    present = field in message.DESCRIPTOR.fields_by_name and message.HasField(field)
    return getattr(message, field) if present else None


def circumstances_of(cls: type[M], attempt: Attempt) -> M:
    return typed(cls, pack(attempt.circumstances) if attempt.HasField("circumstances") else b"")


def d20(bonus: int | None, dice: str = "1d20") -> str:
    return f"{dice}{bonus:+}" if bonus else dice


class Ruleset:
    id: ClassVar[str]
    name: ClassVar[str]
    summary: ClassVar[str]
    options_type: ClassVar[type[Message] | None] = None
    stats_type: ClassVar[type[Message] | None] = None
    circumstances_type: ClassVar[type[Message] | None] = None
    # Both by id, in lower case with underscores.
    conditions: ClassVar[Mapping[str, Condition]] = {}
    checks: Mapping[str, Check] = {}
    # With none, a save may have any name.
    saves: ClassVar[Sequence[str]] = ()
    damage_types: ClassVar[Sequence[str]] = ()
    tags: ClassVar[Sequence[str]] = ()
    # What the game master may choose from. Moving on takes the first.
    attack_outcomes: ClassVar[Sequence[Outcome]] = (cmd.OUTCOME_MISS, *HITS)
    save_outcomes: ClassVar[Sequence[Outcome]] = (cmd.OUTCOME_SUCCESS, cmd.OUTCOME_FAILURE)
    # The fields of a sheet that it makes no use of, so that whoever fills one in can be told.
    unused_sheet_fields: ClassVar[Sequence[str]] = ()
    # How often a combatant attacks in a turn of a simulated fight.
    attacks_in_turn: ClassVar[int] = 1
    # No player character adds more to a roll. Where the service rolls, a player cannot claim to.
    highest_bonus: ClassVar[int] = 20

    def edition(self, fight: Fight) -> str:
        """Such as "2024". It also says which bestiary the fight draws on."""
        return ""

    def complete_sheet(self, sheet: Sheet) -> None:
        """Fills in what follows from a sheet's statistics. Raises a `Refusal` if the sheet makes no sense."""

    def remarks(self, sheet: Sheet) -> Iterable[str]:
        """Sentences on anything else on a sheet that will do nothing."""
        return ()

    def difficulty(
        self, fight: Fight, party: Sequence[Combatant], foes: Sequence[Combatant]
    ) -> Difficulty | None:
        """The game's own rating of a fight, if it has one."""
        return None

    # Rolls

    def attack(self, fight: Fight, attempt: Attempt) -> Contest:
        """The dice must not depend on a foe's statistics, since the attacker sees them."""
        action = attempt.action
        return Contest(action.attack_dice or d20(action.attack_bonus), unjudged)

    def save(self, fight: Fight, attempt: Attempt) -> Contest:
        """The dice must not depend on the actor's statistics, since the target sees them."""
        return Contest("1d20", unjudged)

    def modifiers(self, fight: Fight, attempt: Attempt) -> Iterable[Modifier]:
        """What bears on a roll besides conditions, such as its circumstances."""
        return ()

    def verdict(self, attempt: Attempt, contest: Contest, roll: Roll) -> Verdict:
        """Reads the whole roll. Where the contest has no dice, the roll is empty."""
        total, against = roll.total, contest.against
        return Verdict(contest.judge(first_face(roll), total), None if against is None else total - against)

    # Harm

    def damage_dice(self, expression: str, outcome: Outcome) -> str:
        """What a hit rolls for its damage."""
        return expression

    def damage_dealt(self, rolled: Amounts, outcome: Outcome, half_on_save: bool) -> Amounts:
        """What an outcome makes of a roll of damage. With no attack or save, the outcome is unspecified."""
        if outcome not in SUCCESSES:
            return rolled
        return halved(rolled) if half_on_save else {}

    def damage_taken(self, fight: Fight, target: Combatant, dealt: Amounts, tags: Collection[str]) -> Amounts:
        """After the target's defences."""
        return dealt

    def immune(self, fight: Fight, who: Combatant, condition: str) -> bool:
        return False

    def can_be_worn_down(self, who: Combatant) -> bool:
        """Whether their sheet has what `harmed` needs to bring them down."""
        return who.hp is not None

    def harmed(self, fight: Fight, who: Combatant, taken: int, critical: bool) -> Combatant:
        """What damage makes of someone. By default it takes hit points. At 0 a player character has
        `fallen`, and anyone else is defeated."""
        absorbed = min(taken, who.temp_hp)
        lost, hp, defeated = taken - absorbed, who.hp, who.defeated
        if hp is not None and lost >= hp:
            if not who.sheet.player_character:
                defeated = True
            elif lost and not defeated:
                who = self.fallen(fight, replace(who, stable=False), lost - hp, critical)
                defeated = who.dead
        return who.with_hit_points(hp and max(0, hp - lost), who.temp_hp - absorbed, defeated, hurt=lost > 0)

    def healed(self, fight: Fight, who: Combatant, amount: int) -> tuple[Combatant, int]:
        """What healing makes of someone who lives, and how much of it they gain."""
        hp, gained = who.hp, amount
        if hp is not None:
            gained = min(amount, (MAX_NUMBER if who.max_hp is None else who.max_hp) - hp)
            if gained and not hp and who.sheet.player_character:
                who = self.recovered(fight, who, healed=True)
            hp += gained
        return who.with_hit_points(hp, who.temp_hp, who.defeated and not gained), gained

    def fallen(self, fight: Fight, who: Combatant, left_over: int, critical: bool) -> Combatant:
        """A player character whom damage brings to 0 hit points, or finds there, with their new `marks` and
        whether they are `dead`. `who` has the hit points from before."""
        return who

    def recovered(self, fight: Fight, who: Combatant, healed: bool) -> Combatant:
        """A player character at 0 hit points who is healed, or only tended, with their new `marks`."""
        return who

    def rested(self, fight: Fight, who: Combatant, long: bool) -> int:
        """The hit points that a rest between fights gives back."""
        return (who.max_hp or 0) * long

    # What causes effects. The defaults are the usual rules of concentration.

    def check_cause(self, table: Table, source: Combatant | None, cause: Cause) -> None:
        """Raises a `Refusal` if the source cannot use this action, or apply this effect."""
        concentration.check(table, source, cause)

    def begin_cause(self, table: Table, source: Combatant, cause: Cause) -> None:
        """Runs before any of its effects begins."""
        concentration.begin(table, source, cause)

    def origin(self, fight: Fight, source: Combatant | None, cause: Cause) -> Effect | None:
        """The fields that say where its effects come from. With None, they do not begin."""
        return concentration.origin(fight, source, cause)

    def after_unable(self, table: Table, combatant_id: str) -> None:
        """Runs when someone falls, is incapacitated or leaves."""
        concentration.end(table, combatant_id)

    # Events of its own

    def after_rest(self, table: Table, combatant: Combatant, long: bool) -> None:
        """Runs once a rest has healed them."""

    def after_damage(self, table: Table, damage: Damaged) -> None:
        """Runs after a combatant takes damage."""

    def after_fall(self, table: Table, combatant: Combatant) -> None:
        """Runs after damage brings a combatant down."""

    def end_turn(self, table: Table, combatant: Combatant) -> None:
        """Runs once a round for someone who is down or bears an effect: as their last turn ends, or with the
        round. It may run for others too."""

    def asks(self, fight: Fight) -> Iterable[Ask]:
        """Its own rolls and choices. A roll's key must begin with `state.PASSING_ROLL`."""
        return ()
