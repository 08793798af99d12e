"""What players may cost an encounter, so that none of them can stall it or fill its log.

Everything here is counted from what the player sent or was shown, so a refusal tells no secret.
"""

from collections.abc import Iterator, Sequence

from google.protobuf.message import Message

from turnlog.v1.access_pb2 import ROLE_PLAYER
from turnlog.v1.command_pb2 import Command
from turnlog.v1.dice_pb2 import Dice
from turnlog.v1.event_pb2 import Event
from turnlog_service.encounter import limits
from turnlog_service.encounter.state import Caller, Encounter
from turnlog_service.refusal import exhausted, over_limit

# In one request.
MAX_COMMANDS = 50
MAX_BYTES = 100_000
MAX_NAMED = 1_000
MAX_DICE = 2_000
MAX_DICE_CHARACTERS = 1_000
MAX_ACTIONS = 5
# The attacks and saves of each of those.
MAX_ATTEMPTS = 100
# In one encounter. An event counts once, and again for each `_BYTES_AN_EVENT` that the player put in it.
MAX_EVENTS = 50_000
_BYTES_AN_EVENT = 256
# The rest of the log is the game master's.
_MAX_EVENTS_OF_ALL_PLAYERS = limits.MAX_EVENTS * 9 // 10
_IN_OWN_WORDS = frozenset(
    {"action_recorded", "declared", "effect_applied", "entropy_added", "note_added", "rolled"}
)


def _cost(event: Event, first_sequence: int) -> int:
    kind = event.WhichOneof("kind")
    if kind == "combatant_edited" and not event.combatant_edited.revealed:
        # Their own sheet, apart from the game master's note on it.
        return (
            1 + sum(action.ByteSize() for action in event.combatant_edited.sheet.actions) // _BYTES_AN_EVENT
        )
    if kind in ("judged", "attempt_paused"):
        own = getattr(event, kind).attempt.action_sequence >= first_sequence
    else:
        # A roll with a key or a seal is one that the rules asked for, perhaps for someone hidden.
        own = kind in _IN_OWN_WORDS and not (event.rolled.key or event.rolled.sealed)
    return 1 + (event.ByteSize() // _BYTES_AN_EVENT if own else 0)


def spent_after(spent: dict[str, int], events: Sequence[Event]) -> dict[str, int]:
    """Takes one revision's events."""
    sender = events[0].sender
    if sender.role != ROLE_PLAYER:
        return spent
    return spent | {
        sender.id: spent.get(sender.id, 0) + sum(_cost(event, events[0].sequence) for event in events)
    }


def _parts(message: Message) -> Iterator[Dice | str]:
    """The dice in a command, and the ids in its lists."""
    for field, value in message.ListFields():
        for part in value if field.is_repeated else (value,):
            if isinstance(part, Dice) or (field.is_repeated and isinstance(part, str)):
                yield part
            elif isinstance(part, Message) and part.DESCRIPTOR.file.package == "turnlog.v1":
                yield from _parts(part)


def _check_at_most(count: float, limit: int, what: str) -> None:
    if count > limit:
        raise over_limit(f"A player's request may have at most {limit:,} {what}.", "Split it.", limit=limit)


def check(encounter: Encounter, caller: Caller, commands: Sequence[Command]) -> None:
    if encounter.sequence >= _MAX_EVENTS_OF_ALL_PLAYERS:
        raise exhausted("BUDGET_SPENT", "This log is nearly full.", "Ask the game master to start anew.")
    if encounter.spent.get(caller.id, 0) >= MAX_EVENTS:
        cause = f"A player may cause at most {MAX_EVENTS:,} events in an encounter."
        raise exhausted("BUDGET_SPENT", cause, "Ask the game master for a new invitation.", limit=MAX_EVENTS)
    _check_at_most(len(commands), MAX_COMMANDS, "commands")
    _check_at_most(sum(command.HasField("use_action") for command in commands), MAX_ACTIONS, "actions")
    _check_at_most(sum(command.ByteSize() for command in commands), MAX_BYTES, "bytes")
    parts = [part for command in commands for part in _parts(command)]
    expressions = [part.expression for part in parts if isinstance(part, Dice)]
    _check_at_most(len(parts) - len(expressions), MAX_NAMED, "targets")
    _check_at_most(sum(map(len, expressions)), MAX_DICE_CHARACTERS, "characters of dice")
    _check_at_most(sum(map(limits.dice, expressions)), MAX_DICE, "dice")
