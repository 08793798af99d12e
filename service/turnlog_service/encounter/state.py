"""An encounter's state. Nothing here is ever changed in place, the protobuf messages and dicts included."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from operator import attrgetter

from msgspec import Struct, field
from msgspec.structs import force_setattr, replace

from turnlog.v1 import access_pb2, combatant_pb2
from turnlog.v1.action_pb2 import Counter
from turnlog.v1.combatant_pb2 import HEALTH_UNHURT, Entry, Sheet, Vitals
from turnlog.v1.command_pb2 import Settings
from turnlog.v1.effect_pb2 import Effect
from turnlog.v1.event_pb2 import Attempt, AttemptStep, Event, Parent
from turnlog.v1.turn_pb2 import Casting
from turnlog.v1.view_pb2 import PHASE_SETUP, Phase
from turnlog_service.dice.ledger import Ledger

# Slots are played in ascending order of rank.
Rank = tuple[int, ...]
by_rank = attrgetter("rank")
_GAME_MASTERS = (access_pb2.ROLE_OWNER, access_pb2.ROLE_GAME_MASTER)


# Rolls under keys that begin like this are no part of initiative, and are forgotten as a round opens.
PASSING_ROLL = "rule:"
# What a ruleset counts on the way to death, by name.
Marks = tuple[tuple[str, int], ...]


class Combatant(Struct, frozen=True):
    id: str
    name: str
    side: str
    group: str
    hidden: bool
    sheet: Sheet
    # Read it with `forms.typed`.
    traits: bytes
    hp: int | None
    max_hp: int | None
    temp_hp: int
    health: combatant_pb2.Health.ValueType
    defeated: bool
    # A total brought along from elsewhere. It stands until initiative is next rolled afresh.
    initiative: int | None = None
    # Read it with `forms.typed`.
    stats: bytes = b""
    dead: bool = False
    stable: bool = False
    marks: Marks = ()
    # Their counters, and how much of each is used up, by its name in lower case.
    counters: dict[str, Counter] = {}
    spent: dict[str, int] = {}
    # Their full hit points were lowered in play, so that raising them again heals nothing.
    drained: bool = False

    @property
    def down(self) -> bool:
        return self.health == combatant_pb2.HEALTH_DOWN

    def with_hit_points(
        self, hp: int | None, temp_hp: int, defeated: bool, hurt: bool = False
    ) -> "Combatant":
        """With these vitals, and the word for them. With unknown hit points, `hurt` says whether they have
        just been damaged."""
        if hp == 0 or defeated:
            health = combatant_pb2.HEALTH_DOWN
        elif hp is None or self.max_hp is None:
            health = combatant_pb2.HEALTH_HURT if hurt or self.health != HEALTH_UNHURT else HEALTH_UNHURT
        elif hp * 2 <= self.max_hp:
            health = combatant_pb2.HEALTH_BLOODIED
        else:
            health = combatant_pb2.HEALTH_HURT if hp < self.max_hp else HEALTH_UNHURT
        stable = self.stable and hp == 0
        return replace(self, hp=hp, temp_hp=temp_hp, health=health, defeated=defeated, stable=stable)

    def mark(self, name: str) -> int:
        return dict(self.marks).get(name, 0)

    def marked(self, counts: Mapping[str, int]) -> "Combatant":
        """With these marks changed. A count of 0 removes one."""
        marks = tuple((name, count) for name, count in {**dict(self.marks), **counts}.items() if count > 0)
        return replace(self, marks=marks)

    def vitals(self, into: Vitals | None = None) -> Vitals:
        # Setting a message's fields one by one is about twice as fast as passing them to its constructor.
        vitals = Vitals() if into is None else into
        vitals.temp_hp, vitals.health, vitals.defeated = self.temp_hp, self.health, self.defeated
        if self.hp is not None:
            vitals.hp = self.hp
        if self.max_hp is not None:
            vitals.max_hp = self.max_hp
        if self.dead or self.stable or self.marks:
            vitals.dead, vitals.stable = self.dead, self.stable
            for name, value in self.marks:
                vitals.marks.add(name=name, value=value)
        return vitals

    def with_vitals(self, vitals: Vitals) -> "Combatant":
        marks = vitals.marks
        return replace(
            self,
            hp=vitals.hp or (0 if vitals.HasField("hp") else None),
            temp_hp=vitals.temp_hp,
            health=vitals.health,
            defeated=vitals.defeated,
            dead=vitals.dead,
            stable=vitals.stable,
            marks=tuple([(mark.name, mark.value) for mark in marks]) if marks else (),
        )


class Side(Struct, frozen=True):
    id: str
    name: str
    stance: combatant_pb2.Stance.ValueType
    coalition: str

    @property
    def party(self) -> bool:
        return self.stance == combatant_pb2.STANCE_PARTY


class Group(Struct, frozen=True):
    id: str
    name: str
    separate_initiative: bool


class Place(Struct, frozen=True):
    """As `turnlog.v1.Place`. The reason must name nobody else, and none of a foe's statistics."""

    combatant_id: str
    reason: str
    note: str = ""
    completes_casting: bool = False
    extra: bool = False
    veiled: bool = False


class Slot(Struct, frozen=True):
    id: str
    label: str
    rank: Rank
    places: tuple[Place, ...]
    once: bool = False


class Turn(Struct, frozen=True):
    """The active turn."""

    slot_id: str
    # Everyone who began it, and those of them who are not done.
    actor_ids: tuple[str, ...]
    waiting_ids: tuple[str, ...]
    # Those for whom it is not their own turn.
    extra_ids: tuple[str, ...]
    # Those who could not act as it began. The others can, whatever happens to them in it.
    unable_ids: tuple[str, ...]
    # Those who have taken an action in it.
    begun_ids: tuple[str, ...] = ()
    # The actor of each attack in it.
    attacker_ids: tuple[str, ...] = ()
    began_ms: int = 0


class Declaration(Struct, frozen=True):
    # None when they declared nothing. Read it with `forms.typed`.
    form: bytes | None
    summary: str
    # The saved action that they chose, if any.
    action: str = ""


class Result(Struct, frozen=True):
    """A roll that the system asked for."""

    total: int
    # Those that count. There are none when the game master gave the total.
    faces: tuple[int, ...]
    combatant_ids: tuple[str, ...]
    secret: bool = False


class Pause(Struct, frozen=True):
    """An attempt that waits for an answer."""

    sequence: int
    step: AttemptStep.ValueType
    attempt: Attempt
    sender_id: str


class Recent(Struct, frozen=True):
    """What an overrule works from: the outcomes of the latest round that had any, and all that followed."""

    round: int
    # Each target as their first outcome found them.
    before: dict[str, Combatant]
    events: tuple[Event, ...]


class Fight(Struct, frozen=True):
    """All that an undo takes back, and all that a system sees."""

    name: str = ""
    system_id: str = ""
    # Read it with `forms.typed`.
    options: bytes = b""
    ruleset_id: str = ""
    ruleset_options: bytes = b""
    settings: Settings = field(default_factory=Settings)
    parent: Parent | None = None
    external_ids: dict[str, str] = {}
    # It is a campaign's, and has not started: players know nothing of it.
    prepared: bool = False
    # How the characters that it took from its campaign stood then, by id, and the campaign's revision.
    taken: dict[str, Entry] = {}
    taken_at: int = 0
    # How often its log says that it was moved into a campaign, here or before an import.
    moves: int = 0
    # By id, in the order they joined; by name; by name.
    combatants: dict[str, Combatant] = {}
    sides: dict[str, Side] = {}
    groups: dict[str, Group] = {}
    effects: dict[str, Effect] = {}
    castings: dict[str, Casting] = {}
    earlier_declarations: dict[str, Declaration] = {}
    reacted: frozenset[str] = frozenset()
    # The system's own serialized state message, and the ruleset's.
    memory: bytes = b""
    ruleset_memory: bytes = b""
    # The attempts that play waits for, and the checks that are owed while it goes on.
    paused: tuple[Pause, ...] = ()
    owed_checks: tuple[Pause, ...] = ()
    recent: Recent | None = None

    phase: Phase.ValueType = PHASE_SETUP
    round: int = 0
    # The revision at which each round so far was settled.
    round_revisions: tuple[int, ...] = ()
    # The sequence numbers of the events that began this round, and this turn or pause.
    opened: int = 0
    turn: int = 1
    declarations: dict[str, Declaration] = {}
    rolls: dict[str, Result] = {}
    slots: tuple[Slot, ...] = ()
    # Those whom the order has not taken into account.
    unseated: frozenset[str] = frozenset()
    # The rank of the latest slot begun or skipped, and slots beyond it that are not to be played.
    reached: Rank = ()
    passed: frozenset[str] = frozenset()
    # Slots behind it that are still to be played.
    owed: frozenset[str] = frozenset()
    # The places that were reached and not taken, each as its slot's id and its combatant's.
    missed: frozenset[tuple[str, str]] = frozenset()
    active: Turn | None = None
    last_turn: Turn | None = None
    acted: frozenset[str] = frozenset()
    # Each delayer, and the sequence number of their delay.
    delaying: dict[str, int] = {}
    # Those who have put a turn off in this round, and not taken it.
    put_off: frozenset[str] = frozenset()
    completed: tuple[Casting, ...] = ()

    def standing(self) -> list[Combatant]:
        """Those who are still in the fight."""
        return [combatant for combatant in self.combatants.values() if not combatant.defeated]

    def in_party(self, combatant: Combatant) -> bool:
        return self.sides[combatant.side].stance == combatant_pb2.STANCE_PARTY

    def in_the_open(self, combatant: Combatant) -> bool:
        """Whether everyone may see their dice."""
        return not combatant.hidden and self.in_party(combatant)

    def surprised(self, combatant: Combatant) -> bool:
        return self.round <= 1 and combatant.sheet.surprised

    def incapacitated(self, combatant_id: str) -> bool:
        effects = self.effects
        return bool(effects) and any(
            e.incapacitates and e.bearer_id == combatant_id for e in effects.values()
        )

    def held(self) -> set[str]:
        """The ids of all who are incapacitated."""
        return {effect.bearer_id for effect in self.effects.values() if effect.incapacitates}

    def conditions(self, combatant_id: str) -> dict[str, int]:
        """Each with its highest value. Secret effects are left out, since a changed roll would tell of
        them."""
        found: dict[str, int] = {}
        for effect in self.effects.values():
            if effect.bearer_id == combatant_id and effect.condition and not effect.secret:
                found[effect.condition] = max(effect.value, found.get(effect.condition, 0))
        return found

    def unable(self, combatant: Combatant) -> bool:
        return combatant.defeated or combatant.down or self.incapacitated(combatant.id)

    def roller(self, combatant: Combatant) -> str:
        """Whose initiative roll a combatant uses: their group's id, or their own."""
        group = self.groups.get(combatant.group)
        return group.id if group and not group.separate_initiative else combatant.id

    def waiting(self, slot: Slot) -> bool:
        return (slot.rank > self.reached or slot.id in self.owed) and slot.id not in self.passed

    def waiting_slots(self) -> Iterator[Slot]:
        """Those that are still to be played, in the order in which they will be."""
        slots, reached = self.slots, self.reached
        owed = [slot for slot in slots if slot.id in self.owed and slot.rank <= reached] if self.owed else []
        for index in range(bisect_right(slots, reached, key=by_rank), len(slots)):
            slot = slots[index]
            # What was squeezed in straight after the latest turn, such as an interruption, comes first.
            if owed and not (slot.once and slot.rank[: len(reached)] == reached):
                yield from owed
                owed = []
            if slot.id not in self.passed:
                yield slot
        yield from owed

    def next_slot(self) -> Slot | None:
        return next(self.waiting_slots(), None)

    def takes(self, place: Place) -> bool:
        """Whether a place would be taken if it were reached now."""
        lost = place.completes_casting and place.combatant_id not in self.castings
        return not (lost or self.combatants[place.combatant_id].defeated)

    def placed_later(self) -> set[str]:
        """The ids of those with a turn of their own in a slot that is still to be played."""
        return {p.combatant_id for slot in self.waiting_slots() for p in slot.places if not p.extra}

    def slots_of(self, combatant_id: str) -> list[Slot]:
        """The slots of a combatant's own turns."""
        return [
            slot
            for slot in self.slots
            if any(place.combatant_id == combatant_id and not place.extra for place in slot.places)
        ]

    def initiative_results(self) -> list[Result]:
        return [roll for key, roll in self.rolls.items() if not key.startswith(PASSING_ROLL)]


class Step(Struct, frozen=True):
    """The latest revision that still stands."""

    revision: int = 0
    before: int = 0
    sender_id: str = ""
    # It is a player's, and has told them something that an undo could not take back.
    told: bool = False


class Encounter(Struct, frozen=True):
    fight: Fight = field(default_factory=Fight)
    ledger: Ledger = Ledger()
    step: Step = Step()
    # Undone revisions with who undid them, the latest last.
    undone: tuple[tuple[int, str], ...] = ()
    revision: int = 0
    sequence: int = 0
    # The stored bytes of each player's revisions, by `Caller.id`.
    spent: dict[str, int] = {}


class Caller(Struct, frozen=True, cache_hash=True):
    """Who sends a command, or looks."""

    id: str
    name: str
    role: access_pb2.Role.ValueType
    combatant_ids: frozenset[str] = frozenset()
    # It follows from the role. A field is quicker to read than a property.
    game_master: bool = False
    # The name of the game master who acts for them, if one does.
    via: str = ""

    def __post_init__(self) -> None:
        force_setattr(self, "game_master", self.role in _GAME_MASTERS)

    def plays(self, combatant_id: str) -> bool:
        return self.game_master or combatant_id in self.combatant_ids
