"""How much an encounter may hold."""

import re

from turnlog_service.refusal import invalid, over_limit

MAX_COMBATANTS = 1_000
MAX_EFFECTS = 100
MAX_COMMANDS = 1_000
MAX_EVENTS = 1_000_000
MAX_EVENTS_IN_REQUEST = 20_000
# So that no player can fill a revision with more text than a stock gRPC client takes in one message.
MAX_PLAYER_BYTES = 100_000
MAX_NAME = 200
MAX_NOTE = 4_000
MAX_LIST = 100
MAX_NUMBER = 1_000_000

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def _text(text: str, what: str, limit: int) -> str:
    if len(text) > limit:
        raise over_limit(f"{what} may have at most {limit:,} characters. Shorten it.")
    if _CONTROL.search(text):
        raise invalid("BAD_TEXT", f"{what} holds a control character. Remove it.")
    return text


def name(text: str, what: str = "A name") -> str:
    """One line, with single spaces."""
    return " ".join(_text(text, what, MAX_NAME).split()) if text else ""


def required_name(text: str, what: str) -> str:
    if cleaned := name(text, what):
        return cleaned
    raise invalid("MISSING_FIELD", f"{what} is empty. Give one.")


def note(text: str) -> str:
    return _text(text, "A note", MAX_NOTE).strip()


def number(value: int, what: str) -> int:
    if abs(value) > MAX_NUMBER:
        raise over_limit(f"{what} may be at most {MAX_NUMBER:,}. Use a smaller number.")
    return value
