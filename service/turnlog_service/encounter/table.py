"""The table on which one request is decided: the fight so far, the dice, and the events to be."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from turnlog.v1 import event_pb2 as ev
from turnlog.v1.dice_pb2 import ROLL_SOURCE_SERVICE, Dice
from turnlog.v1.event_pb2 import Event, Sender
from turnlog_service.dice import notation
from turnlog_service.encounter import limits
from turnlog_service.encounter.events.evolve import FINAL, FORMAT_VERSION, Apply, evolve_ledger
from turnlog_service.encounter.request_context import RequestContext
from turnlog_service.encounter.state import Caller, Combatant, Encounter
from turnlog_service.refusal import denied, invalid, not_found, over_limit, quoted, too_late

KINDS = {
    GetMessageClass(f.message_type): f.name
    for f in Event.DESCRIPTOR.oneofs_by_name["kind"].fields
    if f.message_type
}


@lru_cache(maxsize=1024)
def _blank_event(caller: Caller) -> bytes:
    """An event with only its sender and format. Parsing this is the quickest way to begin one."""
    sender = Sender(id=caller.id, name=caller.name, role=caller.role, via=caller.via)
    return Event(sender=sender, format=FORMAT_VERSION).SerializeToString()


class Table:
    def __init__(self, encounter: Encounter, context: RequestContext, reducer: Mapping[str, Apply]) -> None:
        # As the request found it.
        self.encounter = encounter
        # As the events so far have left them.
        self.fight = encounter.fight
        self.ledger = encounter.ledger
        self.rules = context.rules
        self.ruleset, self.system = context.rules.ruleset, context.rules.system
        self.caller = context.caller
        self.knowledge = context.knowledge
        self.new_id = context.new_id
        self.party = context.party
        self.events: list[Event] = []
        # Whether the service drew faces for a roll.
        self.drew = False
        # Whether it holds an event that no undo may take back.
        self.final = False
        self._context = context
        self._reducer = reducer
        self._blank = _blank_event(context.caller)
        # The bytes of events so far, and the most that the account has room for.
        self._size, self._room = 0, context.room

    def draft(self, payload: Message | None = None) -> Event:
        """An event for `record` or `play`. Without a payload, the caller fills one in."""
        event = Event.FromString(self._blank)
        if payload is not None:
            getattr(event, KINDS[type(payload)]).CopyFrom(payload)
        return event

    def record(self, event: Event) -> Event:
        """Adds an event to the revision without applying it."""
        # Added before the limits are checked, so that even the roll which passes one is on the record.
        self.events.append(event)
        count = len(self.events)
        event.sequence, event.revision = self.encounter.sequence + count, self.encounter.revision + 1
        event.round, event.time_ms = self.fight.round, self._context.time_ms
        self._size += event.ByteSize()
        if count > limits.MAX_EVENTS_IN_REQUEST or self._size > limits.MAX_REVISION_BYTES:
            raise over_limit(
                f"A request may cause at most {limits.MAX_EVENTS_IN_REQUEST:,} events, "
                f"of {limits.MAX_REVISION_BYTES:,} bytes in all.",
                "Split it.",
            )
        if self._size > self._room:
            raise limits.no_room_for_players()
        return event

    def play(self, event: Event, payload: Message) -> Event:
        """Records a draft that holds `payload`, so that `fight` shows its outcome from now on."""
        self.record(event)
        kind = KINDS[type(payload)]
        if apply := self._reducer.get(kind):
            self.fight = apply(self.fight, payload, event)
        elif kind in FINAL:
            self.fight, self.final = FINAL[kind](self.fight, payload, event), True
        else:
            self.ledger = evolve_ledger(self.ledger, kind, event)
        return event

    @property
    def time_ms(self) -> int:
        return self._context.time_ms

    def emit(self, payload: Message) -> Event:
        """Plays a new event."""
        return self.play(self.draft(payload), payload)

    def find(self, combatant_id: str) -> Combatant:
        """A combatant that the caller can see. A hidden one gets the same answer as an unknown one."""
        combatant = self.fight.combatants.get(combatant_id)
        if combatant is None or not self.knowledge.sees_combatant(combatant):
            raise not_found(
                "UNKNOWN_COMBATANT", "There is no combatant with that id.", "Take one from the view."
            )
        return combatant

    def find_all(self, combatant_ids: Iterable[str], field: str) -> list[Combatant]:
        if found := [*map(self.find, dict.fromkeys(combatant_ids))]:
            return found
        raise invalid("MISSING_FIELD", "Nobody is named.", "Name at least one combatant.", field=field)

    def own(self, combatant_id: str) -> Combatant:
        who = self.find(combatant_id)
        if not self.caller.plays(combatant_id):
            cause = f"You do not play {quoted(who.name)}."
            raise denied("NOT_YOURS", cause, "Ask the game master.", combatant_id=who.id)
        return who

    def seems_unable(self, who: Combatant) -> bool:
        """As `Fight.unable`, but by the effects that the caller knows of, so that a refusal tells no
        secret."""
        effects = (effect for effect in self.fight.effects.values() if effect.bearer_id == who.id)
        held = any(effect.incapacitates and self.knowledge.sees_effect(effect) for effect in effects)
        return who.defeated or who.down or held

    def check_turn(self, turn: int) -> None:
        if turn == self.fight.turn:
            return
        if not turn:
            raise invalid(
                "MISSING_FIELD", "The command names no turn.", "Send the view's turn.", field="turn"
            )
        raise too_late("TURN_PASSED", "That turn has passed.", "Look again first.", turn=self.fight.turn)

    def check_dice(self, dice: Dice) -> None:
        """Raises whatever `roll` would, so that a command can be refused before its first event."""
        limits.dice(dice.expression)
        if dice.faces:
            notation.enter(dice.expression, dice.faces)

    def check_may_deal_damage(self) -> None:
        if self.fight.settings.forbid_player_damage and not self.caller.game_master:
            raise denied(
                "PLAYER_DAMAGE_FORBIDDEN", "At this table the game master records damage and healing."
            )

    def check_may_help(self) -> None:
        """Where the service rolls, the helpless do not tend, heal or free themselves."""
        if self.fight.settings.forbid_player_entered_rolls and not self.has_someone_able():
            cause = "This table lets the service roll, and nobody of yours can act."
            raise denied("ENTERED_ROLLS_FORBIDDEN", cause, "Ask whoever helps them to record it.")

    def has_someone_able(self) -> bool:
        own = (self.fight.combatants.get(key) for key in self.caller.combatant_ids)
        return self.caller.game_master or any(who and not self.seems_unable(who) for who in own)

    def throw(self, event: Event, expression: str, faces: Sequence[int], secret: bool) -> int:
        """Makes the roll that a draft of `rolled` describes, or reads its entered faces. Gives the total."""
        made = event.rolled
        roll = made.roll
        if faces:
            roll.CopyFrom(notation.enter(expression, faces))
        else:
            self._renew_seed(secret)
            notation.roll(expression, self._context.dice.faces(self.ledger, secret, made.key), roll)
            roll.source, self.drew = ROLL_SOURCE_SERVICE, True
            roll.number = number = self.ledger.series(secret).rolls + 1
            self.ledger = self.ledger.after_roll(secret, number)
        roll.secret = secret
        self.play(event, made)
        return roll.total

    def roll(
        self, dice: Dice, purpose: str, roller: Combatant | None, secret: bool = False, action: int = 0
    ) -> int:
        """`action` is the sequence number of the action that it is for."""
        limits.dice(dice.expression)
        event = self.draft()
        event.rolled.purpose, event.rolled.action_sequence = purpose, action
        if roller:
            event.rolled.combatant_ids.append(roller.id)
        secret = secret or dice.secret or (roller is not None and roller.hidden)
        return self.throw(event, dice.expression, dice.faces, secret)

    def roll_for(
        self,
        who: Combatant,
        expression: str,
        purpose: str,
        faces: Sequence[int] = (),
        action: int = 0,
        sealed: bool = False,
        modifiers: Sequence[str] = (),
    ) -> Event:
        """A roll that the rules call for. A foe's is kept even from the player whose request led to it."""
        event = self.draft()
        made, secret = event.rolled, sealed or not self.fight.in_the_open(who)
        made.purpose, made.action_sequence = purpose, action
        made.sealed = sealed or (secret and not self.caller.plays(who.id))
        made.combatant_ids.append(who.id)
        if modifiers:
            made.modifiers.extend(modifiers)
        self.throw(event, expression, faces, secret)
        return event

    def amount(
        self, dice: Dice, purpose: str, roller: Combatant | None, secret: bool, action: int = 0
    ) -> Event | None:
        """The roll for hit points to give or take. A plain number has none."""
        if not (dice.faces or notation.parse(dice.expression).dice):
            return None
        self.roll(dice, purpose, roller, secret, action)
        return self.events[-1]

    def _reveal_seed(self, secret: bool) -> None:
        if seed := self._context.dice.unrevealed_seed(self.ledger, secret):
            self.emit(ev.SeedRevealed(secret=secret, seed=seed.hex(), rolls=self.ledger.series(secret).rolls))

    def _renew_seed(self, secret: bool) -> None:
        if self._context.dice.needs_seed(self.ledger, secret):
            self._reveal_seed(secret)
            self.emit(self._context.dice.new_seed(self.ledger, secret))

    def commit_seeds(self) -> None:
        for secret in (False, True):
            self._renew_seed(secret)

    def reveal_seeds(self) -> None:
        for secret in (False, True):
            self._reveal_seed(secret)
