"""How much an encounter may hold."""

import re
from collections.abc import Mapping

from turnlog_service.dice import notation
from turnlog_service.refusal import Refusal, exhausted, invalid, over_limit

MAX_COMBATANTS = 1_000
# On one combatant, and in all. Open and secret effects are counted apart, so that a refusal tells no secret.
MAX_EFFECTS = 100
MAX_EFFECTS_IN_ALL = 2_000
MAX_COMMANDS = 1_000
MAX_EVENTS = 1_000_000
MAX_EVENTS_IN_REQUEST = 20_000
# These keep a revision and a view within the 4 MiB that a stock gRPC client takes in one message.
MAX_REVISION_BYTES = 2_000_000
MAX_SHEET_BYTES_IN_ALL = 1_800_000
# A replay must keep every state that an undo can still reach.
MAX_UNDO_DISTANCE = 2_000
# A label is stored with each of its dice.
MAX_LABEL = 40
MAX_NAME = 200
MAX_NOTE = 4_000
MAX_LIST = 100
MAX_EXTERNAL_IDS = 10
# Of one saved action.
MAX_ACTION_DICE = 200
MAX_ACTION_EFFECTS = 5
MAX_MULTIATTACK = 20
# The attacks and saves of one command, and those that may wait for an answer at once.
MAX_ATTEMPTS = 3_000
MAX_PAUSED = 200
# In one request. Each goes through all of the round's outcomes.
MAX_OVERRULES = 50
MAX_NUMBER = 1_000_000
# What an event's field can hold. Doubling the largest roll passes it.
MAX_DAMAGE = 2**32 - 1

_LONG_LABEL = re.compile(rf"\[[^\]]{{{MAX_LABEL + 1}}}")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def _text(text: str, what: str, limit: int) -> str:
    if len(text) > limit:
        raise over_limit(f"{what} may have at most {limit:,} characters.", "Shorten it.")
    if _CONTROL.search(text):
        raise invalid("BAD_TEXT", f"{what} holds a control character.", "Remove it.")
    return text


def no_room_for_players() -> Refusal:
    return exhausted("QUOTA_SPENT", "The game master's account is nearly full.", "Tell them.")


def name(text: str, what: str = "A name") -> str:
    """One line, with single spaces."""
    return " ".join(_text(text, what, MAX_NAME).split()) if text else ""


def required_name(text: str, what: str) -> str:
    if cleaned := name(text, what):
        return cleaned
    raise invalid("MISSING_FIELD", f"{what} is empty.", "Give one.")


def note(text: str) -> str:
    return _text(text, "A note", MAX_NOTE).strip()


def number(value: int, what: str, field: str = "") -> int:
    if abs(value) > MAX_NUMBER:
        cause = f"{what} may be at most {MAX_NUMBER:,}."
        raise over_limit(cause, "Use a smaller number.", limit=MAX_NUMBER, field=field)
    return value


def dice(expression: str) -> float:
    """Checks an expression that is to be rolled, and gives how many dice that takes on average."""
    term = notation.parse(expression)
    if _LONG_LABEL.search(expression):
        cause = f"A label in a dice expression may have at most {MAX_LABEL} characters."
        raise over_limit(cause, "Shorten it.", limit=MAX_LABEL)
    return term.dice


def external_ids(given: Mapping[str, str]) -> dict[str, str]:
    """Of an encounter, a campaign or a member. An empty id stands for none."""
    kept = {program: external_id for program, external_id in given.items() if external_id}
    if len(kept) > MAX_EXTERNAL_IDS:
        raise over_limit(f"There may be ids in at most {MAX_EXTERNAL_IDS} other programs.", "Remove some.")
    for program, external_id in kept.items():
        required_name(program, "The name of an external id's program")
        name(external_id, "An external id")
    return kept
