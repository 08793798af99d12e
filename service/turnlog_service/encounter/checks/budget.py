"""What players may cost an encounter, so that none of them can stall it or fill its log."""

from collections.abc import Iterator, Sequence

from google.protobuf.message import Message

from turnlog.v1.access_pb2 import ROLE_PLAYER
from turnlog.v1.command_pb2 import Command
from turnlog.v1.dice_pb2 import Dice
from turnlog.v1.event_pb2 import Event
from turnlog_service.encounter import limits
from turnlog_service.encounter.state import Caller, Encounter
from turnlog_service.refusal import Refusal, exhausted, over_limit

# In one request. These bound its time, which the game master's next request must wait for.
MAX_COMMANDS = 50
MAX_BYTES = 100_000
MAX_NAMED = 1_000
MAX_DICE = 2_000
MAX_DICE_CHARACTERS = 1_000
MAX_ACTIONS = 5
# The attacks and saves of each of those.
MAX_ATTEMPTS = 100
# In one log: the stored bytes of one player's revisions, and of all players'.
MAX_STORED_BYTES = 20_000_000
MAX_STORED_BYTES_IN_ALL = 200_000_000
# The rest of the log's events are the game master's.
_MAX_EVENTS_OF_ALL_PLAYERS = limits.MAX_EVENTS * 9 // 10
# The key in `Encounter.spent` for all players together.
_ALL = ""


def spent_after(spent: dict[str, int], first: Event, size: int) -> dict[str, int]:
    """Takes a revision's first event, and the bytes that it is stored in."""
    if first.sender.role == ROLE_PLAYER:
        return spent | {key: spent.get(key, 0) + size for key in (first.sender.id, _ALL)}
    if spent and first.member_set.linked:
        return spent | {first.member_set.member.id: 0}
    return spent


def spent_by_players(encounter: Encounter) -> int:
    return encounter.spent.get(_ALL, 0)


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


def _log_is_full() -> Refusal:
    return exhausted("BUDGET_SPENT", "This log is nearly full.", "Ask the game master to start anew.")


def check(encounter: Encounter, caller: Caller, commands: Sequence[Command]) -> None:
    if encounter.sequence >= _MAX_EVENTS_OF_ALL_PLAYERS:
        raise _log_is_full()
    if spent_by_players(encounter) >= MAX_STORED_BYTES_IN_ALL:
        raise _log_is_full()
    if encounter.spent.get(caller.id, 0) >= MAX_STORED_BYTES:
        cause = f"A player may add at most {MAX_STORED_BYTES:,} bytes to a log."
        raise exhausted(
            "BUDGET_SPENT",
            cause,
            "Ask the game master for a new link or a new fight.",
            limit=MAX_STORED_BYTES,
        )
    _check_at_most(len(commands), MAX_COMMANDS, "commands")
    _check_at_most(sum(command.HasField("use_action") for command in commands), MAX_ACTIONS, "actions")
    _check_at_most(sum(command.ByteSize() for command in commands), MAX_BYTES, "bytes")
    parts = [part for command in commands for part in _parts(command)]
    expressions = [part.expression for part in parts if isinstance(part, Dice)]
    _check_at_most(len(parts) - len(expressions), MAX_NAMED, "targets")
    _check_at_most(sum(map(len, expressions)), MAX_DICE_CHARACTERS, "characters of dice")
    _check_at_most(sum(map(limits.dice, expressions)), MAX_DICE, "dice")
