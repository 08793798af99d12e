"""The table on which one request is decided: the fight so far, the dice, and the events to be."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.dice_pb2 import ROLL_SOURCE_SERVICE, Dice
from turnlog.v1.event_pb2 import Event, Sender
from turnlog_service.dice import notation
from turnlog_service.dice.seeds import derive_seed, seeded_faces
from turnlog_service.encounter import limits
from turnlog_service.encounter.replay import count_roll, evolve_seeds, reducer
from turnlog_service.encounter.state import Caller, Combatant, Encounter, Stream
from turnlog_service.encounter.system import RollCall, System
from turnlog_service.refusal import denied, invalid, not_found, over_limit, quoted, too_late

_KINDS = {
    GetMessageClass(f.message_type): f.name
    for f in Event.DESCRIPTOR.oneofs_by_name["kind"].fields
    if f.message_type
}
_parse_event = Event.FromString


@lru_cache(maxsize=1024)
def _stamp(caller: Caller) -> bytes:
    """An event with only its sender. Parsing this is the quickest way to begin one."""
    return Event(sender=Sender(id=caller.id, name=caller.name, role=caller.role)).SerializeToString()


class Table:
    def __init__(
        self,
        system: System,
        encounter: Encounter,
        caller: Caller,
        master_seed: bytes,
        time_ms: int,
        new_id: Callable[[], str],
    ) -> None:
        self.system = system
        self.encounter = encounter
        self.fight = encounter.fight
        self.ledger = encounter.ledger
        self.caller = caller
        self.new_id = new_id
        self.events: list[Event] = []
        self.rolled = False
        self.drew = False
        self._master_seed = master_seed
        self._applies = reducer(system)
        self._time_ms = time_ms
        self._stamp = _stamp(caller)

    def draft(self, payload: Message | None = None) -> Event:
        """An event for `record` or `play`. Without a payload, the caller fills one in."""
        event = _parse_event(self._stamp)
        if payload is not None:
            getattr(event, _KINDS[type(payload)]).CopyFrom(payload)
        return event

    def record(self, event: Event) -> Event:
        """Adds an event to the revision without applying it."""
        count = len(self.events) + 1
        if count > limits.MAX_EVENTS_IN_REQUEST:
            raise over_limit(
                f"A request may cause at most {limits.MAX_EVENTS_IN_REQUEST:,} events. Split it."
            )
        event.sequence, event.revision = self.encounter.sequence + count, self.encounter.revision + 1
        event.round, event.time_ms = self.fight.round, self._time_ms
        self.events.append(event)
        return event

    def play(self, event: Event, payload: Message) -> Event:
        """Records a draft that holds `payload`, so that `fight` shows its outcome from now on."""
        self.record(event)
        kind = _KINDS[type(payload)]
        if apply := self._applies.get(kind):
            self.fight = apply(self.fight, payload, event)
        else:
            self.ledger = evolve_seeds(self.ledger, kind, event)
        return event

    def emit(self, payload: Message) -> Event:
        """Plays a new event."""
        return self.play(self.draft(payload), payload)

    def find(self, combatant_id: str) -> Combatant:
        """A combatant that the caller can see. A hidden one gets the same answer as an unknown one."""
        combatant = self.fight.combatants.get(combatant_id)
        if combatant is None or not self.caller.sees(combatant):
            raise not_found(
                "UNKNOWN_COMBATANT", "There is no combatant with that id. Take one from the view."
            )
        return combatant

    def find_all(self, combatant_ids: Iterable[str], field: str) -> list[Combatant]:
        if found := [*map(self.find, dict.fromkeys(combatant_ids))]:
            return found
        raise invalid("MISSING_FIELD", f"{field} is empty. Name at least one combatant.")

    def own(self, combatant_id: str) -> Combatant:
        combatant = self.find(combatant_id)
        if not self.caller.plays(combatant_id):
            raise denied("NOT_YOURS", f"You do not play {quoted(combatant.name)}. Ask the game master.")
        return combatant

    def check_turn(self, turn: int) -> None:
        if turn == self.fight.turn:
            return
        if not turn:
            raise invalid("MISSING_FIELD", "turn is missing. Send the view's turn with this command.")
        raise too_late(
            "TURN_PASSED", f"Turn {turn} has passed; it is turn {self.fight.turn}. Look again first."
        )

    def throw(
        self,
        expression: str,
        faces: Sequence[int],
        secret: bool,
        purpose: str,
        combatant_ids: Sequence[str],
        call: RollCall | None = None,
    ) -> int:
        """Makes a roll, or reads entered faces, and gives the total."""
        event = self.draft()
        made = event.rolled
        roll = made.roll
        if faces:
            if self.fight.settings.forbid_player_entered_rolls and not self.caller.game_master:
                raise denied("ENTERED_ROLLS_FORBIDDEN", "This table lets the service roll. Send no faces.")
            roll.CopyFrom(notation.enter(expression, faces))
        else:
            seed = self._seed(secret) or self._commit_seed(secret)
            ledger = self.ledger
            number = (ledger.secret if secret else ledger.open).rolls + 1
            notation.roll(expression, seeded_faces(seed, ledger.entropy, number), roll)
            roll.source, roll.number, self.drew = ROLL_SOURCE_SERVICE, number, True
            self.ledger = count_roll(ledger, secret, number)
        roll.secret, made.purpose, self.rolled = secret, purpose, True
        if combatant_ids:
            made.combatant_ids.extend(combatant_ids)
        if call:
            made.side, made.key, made.sealed = call.side, call.key, call.sealed
        self.play(event, made)
        return roll.total

    def roll(self, dice: Dice, purpose: str, roller: Combatant | None, secret: bool = False) -> int:
        secret = secret or dice.secret or (roller is not None and roller.hidden)
        return self.throw(dice.expression, dice.faces, secret, purpose, (roller.id,) if roller else ())

    def amount(self, dice: Dice, purpose: str, roller: Combatant | None, secret: bool) -> int:
        """Hit points to give or take. A plain number records no roll."""
        term = notation.parse(dice.expression)
        if term.dice or dice.faces:
            return max(0, self.roll(dice, purpose, roller, secret))
        return max(0, term.low)

    def _stream(self, secret: bool) -> Stream:
        return self.ledger.secret if secret else self.ledger.open

    def _seed(self, secret: bool) -> bytes | None:
        """The seed in force. There is none once it is revealed, or if another server committed to it."""
        stream = self._stream(secret)
        seed, commitment = derive_seed(self._master_seed, secret, stream.epoch)
        return seed if commitment == stream.commitment and not stream.revealed else None

    def _commit_seed(self, secret: bool) -> bytes:
        seed, commitment = derive_seed(self._master_seed, secret, self._stream(secret).epoch + 1)
        self.emit(ev.SeedCommitted(secret=secret, commitment=commitment))
        return seed

    def commit_seeds(self) -> None:
        for secret in (False, True):
            if not self._seed(secret):
                self._commit_seed(secret)

    def reveal_seeds(self) -> None:
        for secret in (False, True):
            if seed := self._seed(secret):
                self.emit(ev.SeedRevealed(secret=secret, seed=seed.hex(), rolls=self._stream(secret).rolls))
