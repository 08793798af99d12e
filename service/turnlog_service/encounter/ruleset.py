"""The contract that a ruleset fulfils: what actions do. The defaults judge nothing, and no method keeps
state."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import ClassVar, TypeAlias, TypeVar

from google.protobuf.message import Message
from msgspec import Struct

from turnlog.v1 import command_pb2 as cmd
from turnlog.v1.combatant_pb2 import Sheet
from turnlog.v1.dice_pb2 import Roll
from turnlog.v1.effect_pb2 import Recurring
from turnlog.v1.event_pb2 import Attempt, Damaged
from turnlog.v1.odds_pb2 import Difficulty
from turnlog_service.encounter.forms import pack, typed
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


class Condition(Struct, frozen=True):
    # What turnlog does about it.
    summary: str
    incapacitates: bool = False
    # It has a value, as in frightened 2.
    valued: bool = False
    # The circumstances that matter when its bearer attacks, and when its bearer is attacked.
    offers_as_actor: tuple[str, ...] = ()
    offers_as_target: tuple[str, ...] = ()
    # Merged into what the effect does each round.
    recurring: Recurring | None = None


class Contest(Struct, frozen=True):
    """The roll of an attack or a save, and how to read it."""

    # Empty when the outcome needs no roll.
    dice: str
    # Takes the face of the first die that counts, and the total. OUTCOME_UNSPECIFIED asks the game master.
    judge: Callable[[int, int], Outcome]
    # The total to reach, for the game master's log.
    against: int | None = None


def first_face(roll: Roll) -> int:
    return next((die.face for die in roll.dice if not die.dropped), 0)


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
    # By id, in lower case with underscores.
    conditions: ClassVar[Mapping[str, Condition]] = {}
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

    def attack(self, fight: Fight, attempt: Attempt) -> Contest:
        """The dice must not depend on a foe's statistics, since the attacker sees them."""
        action = attempt.action
        return Contest(action.attack_dice or d20(action.attack_bonus), unjudged)

    def save(self, fight: Fight, attempt: Attempt) -> Contest:
        """The dice must not depend on the actor's statistics, since the target sees them."""
        return Contest("1d20", unjudged)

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

    def after_rest(self, table: Table, combatant: Combatant, long: bool) -> None:
        """Runs once a rest has healed them."""

    def after_damage(self, table: Table, damage: Damaged) -> None:
        """Runs after a combatant takes damage."""

    def after_fall(self, table: Table, combatant: Combatant) -> None:
        """Runs after damage brings a combatant to 0 hit points."""

    def end_turn(self, table: Table, combatant: Combatant) -> None:
        """Runs once a round for someone who is down or bears an effect: as their last turn ends, or with the
        round. It may run for others too."""

    def asks(self, fight: Fight) -> Iterable[Ask]:
        """Its own rolls and choices. A roll's key must begin with `state.PASSING_ROLL`."""
        return ()
