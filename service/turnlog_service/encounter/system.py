"""The contract that an initiative system fulfils. Every method has a default, and none keeps state."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum
from typing import ClassVar

from google.protobuf.message import Message
from msgspec import Struct

from turnlog.v1.action_pb2 import Action
from turnlog.v1.event_pb2 import ActionRecorded, Damaged, Event
from turnlog.v1.turn_pb2 import Casting, Option
from turnlog_service.encounter.state import Combatant, Fight, Place, Rank, Turn
from turnlog_service.encounter.table import Table


class Reactions(Enum):
    UNLIMITED = "unlimited"
    # One, regained as a round opens, or as the combatant's own turn begins.
    PER_ROUND = "per round"
    PER_TURN = "per turn"


class TieBreak(Enum):
    """What a roll after a tie means. It lets odds be exact although ties could go on for ever."""

    NONE = "none"
    # It replaces the roll that tied.
    AGAIN = "again"
    # Only whether it is higher or lower than its rivals' matters.
    ROLL_OFF = "roll-off"


class RollCall(Struct, frozen=True):
    """A roll that is due. Once made, its result is `fight.rolls[key]` for as long as the order lasts."""

    key: str
    dice: str
    purpose: str
    # Whose players may make it.
    combatant_ids: tuple[str, ...]
    # The side's name, when it rolls as one.
    side: str = ""
    # Players may see it even if a foe makes it, because it gives nothing away.
    open: bool = False
    optional: bool = False
    # Runs once the roll is made.
    then: Callable[[Table, int], None] | None = None
    # Other latecomers who cannot be placed until it is made, as in a roll-off.
    rival_ids: tuple[str, ...] = ()
    # The dice would give a secret away. A player may ask for the roll, but only the game master sees it.
    sealed: bool = False
    # The dice as people say them, if the expression would not be understood; and what one does with them.
    words: str = ""
    verb: str = "roll"
    # The sequence number of the action that it is for, if any.
    action_sequence: int = 0
    # What the game master may choose instead of the roll, and what follows from the chosen option's id.
    instead: Sequence[Option] = ()
    answer: Callable[[Table, str], None] | None = None
    tie_break: TieBreak = TieBreak.NONE
    # What has changed the dice, in words.
    modifiers: tuple[str, ...] = ()


class Question(Struct, frozen=True):
    """A choice. Its text names nobody but a sole chooser. Moving on takes the first option."""

    key: str
    text: str
    # Whose players may answer; none leaves it to the game master.
    combatant_ids: tuple[str, ...]
    options: Sequence[Option]
    # Emits what follows from the chosen option's id.
    answer: Callable[[Table, str], None]
    optional: bool = False
    # Whom it is about, if not those who may answer.
    subject_ids: tuple[str, ...] = ()
    # Saved actions of its sole chooser that answer it too, out of turn, and what follows before one is used.
    actions: Sequence[str] = ()
    on_action: Callable[[Table], None] | None = None


Ask = RollCall | Question


class Placing(Struct, frozen=True):
    """A place in the order. Placings of equal rank share one simultaneous slot."""

    rank: Rank
    label: str
    place: Place
    once: bool = False


class Timing(Struct, frozen=True, kw_only=True):
    """When an action is taken, if that is not simply in its user's turn."""

    # Its kind of action, whatever its category.
    kind: str = ""
    # It is taken during anyone else's turn, and never in its user's own.
    between_turns: bool = False
    # The slot that it is used in has paid for it.
    paid: bool = False
    # The prompt for the active turn lists it.
    offered: bool = True


IN_TURN = Timing()


class Notice(Struct, frozen=True):
    text: str
    # Players see it only when it is public and they can see all of these combatants.
    public: bool = False
    combatant_ids: tuple[str, ...] = ()


class System:
    """A round goes: declarations, `rolls_due`, `castings`, `placings`, then the slots in order of rank."""

    id: ClassVar[str]
    name: ClassVar[str]
    summary: ClassVar[str]
    # The id of the ruleset that its encounters get unless another is named.
    ruleset: ClassVar[str] = "plain"
    # The fields of a sheet that it makes no use of, so that whoever fills one in can be told.
    unused_sheet_fields: ClassVar[Sequence[str]] = ()
    options_type: ClassVar[type[Message] | None] = None
    traits_type: ClassVar[type[Message] | None] = None
    declaration_type: ClassVar[type[Message] | None] = None
    # The declaration's numbers that add to a saved action's own, as a modifier does, and do not replace them.
    summed_fields: ClassVar[Sequence[str]] = ()
    action_kinds: ClassVar[Sequence[str]] = ("attack", "spell", "move", "other")
    # Typical declarations that anyone may make, for demonstrations and the conformance suite.
    samples: ClassVar[Sequence[Mapping[str, object]]] = ({},)
    reactions: ClassVar[Reactions] = Reactions.UNLIMITED
    # Effects end with a turn's round instead of with the turn.
    effects_by_round: ClassVar[bool] = False
    # Besides any that incapacitates, the effects that cost someone their delayed turn, in lower case.
    ends_delay: ClassVar[Sequence[str]] = ()
    # There is no order in advance: `between_turns` and `asks` add each slot when it is due.
    picks_turns: ClassVar[bool] = False
    # Initiative is a d20 and a bonus, so a total that a character sheet rolled can stand for the roll.
    takes_totals: ClassVar[bool] = False
    # The kinds of event, by their field names in `Event`, that `reduce` is given.
    reduces: ClassVar[frozenset[str]] = frozenset()

    def reduce(self, fight: Fight, event: Event) -> bytes:
        """The system's reducer: `fight.memory` after an event. It also runs in replay, so it never judges."""
        return fight.memory

    def keeps_order(self, fight: Fight) -> bool:
        """Whether rolls and slots carry over into the next round."""
        return False

    def joins_mid_round(self, fight: Fight) -> bool:
        """Whether a latecomer is placed at once, instead of with the next round."""
        return self.keeps_order(fight)

    def check_start(self, fight: Fight) -> None:
        """Raises a `Refusal` if the fight cannot start like this."""

    def check_options(self, options: bytes) -> None:
        """Raises a `Refusal` if the options make no sense."""

    def open_round(self, table: Table) -> None:
        """Runs as a round opens, or is reset."""

    def declares(self, fight: Fight, combatant: Combatant) -> bool:
        """Whether a combatant who is able to is asked for a declaration."""
        return self.declaration_type is not None

    def declares_first(self, fight: Fight) -> bool:
        """Whether everyone declares before anyone rolls."""
        return False

    def declaration_of(self, action: Action) -> Mapping[str, object]:
        """The fields of the declaration that choosing a saved action makes."""
        return {}

    def word_declaration(self, fight: Fight, combatant: Combatant, form: bytes) -> str:
        """The declaration in words. Raises a `Refusal` if it is not allowed."""
        return ""

    def rolls_due(self, fight: Fight, entrants: Sequence[Combatant]) -> Iterable[RollCall]:
        """The rolls that placing the entrants needs. Those already made are ignored."""
        return ()

    def castings(self, fight: Fight, entrants: Sequence[Combatant]) -> Iterable[Casting]:
        """The spells and other timed actions that begin as the order is settled."""
        return ()

    def placings(self, fight: Fight, entrants: Sequence[Combatant]) -> Iterable[Placing]:
        """Where the entrants act: everyone standing as a round is settled, or latecomers after that."""
        return ()

    def places_alone(self, fight: Fight) -> bool:
        """Whether ranks rest only on each one's own sheet, declaration and totals, or their side's, and ties
        are broken alike at every total. Saying so makes odds quicker, and changes nothing else."""
        return False

    def added_to_roll(self, fight: Fight, who: Combatant) -> int:
        """What `placings` adds to their initiative roll. A total that is called out has it in already."""
        return 0

    def after_order(self, table: Table) -> None:
        """Runs once a round's order is settled."""

    def between_turns(self, table: Table) -> None:
        """Runs while no turn is active, again and again until it emits nothing."""

    def open_turn(self, table: Table, turn: Turn) -> None:
        """Runs once a turn has begun."""

    def asks(self, fight: Fight) -> Iterable[Ask]:
        """Rolls and choices apart from initiative. One that is not optional holds up the next turn."""
        return ()

    def timing(self, fight: Fight, actor: Combatant, action: Action) -> Timing:
        """By default, the game master picks the moment of a legendary action."""
        return Timing(between_turns=True, offered=False) if action.legendary_cost else IN_TURN

    def forbids(self, fight: Fight, actor: Combatant, action: ActionRecorded) -> str:
        """Why an action or reaction is not allowed, with the way out. Empty allows it."""
        return ""

    def out_of_turn(self, fight: Fight, actor: Combatant, action: ActionRecorded) -> bool:
        """Whether an action that is no reaction may be taken during someone else's turn."""
        return False

    def after_action(self, table: Table, action: ActionRecorded) -> None:
        """Runs after an action or reaction is recorded."""

    def after_damage(self, table: Table, damage: Damaged) -> None:
        """Runs after a combatant takes damage."""

    def after_fall(self, table: Table, combatant: Combatant) -> None:
        """Runs after damage brings a combatant to 0 hit points."""

    def notices(self, fight: Fight) -> Iterable[Notice]:
        return ()
