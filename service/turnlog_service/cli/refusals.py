"""Words a server's refusal for a terminal: in commands and options, not in the API's fields."""

import re

_SEE_NEXT = "See `turnlog show` for what is next."
# By reason: what replaces the last sentence, which is the way out.
_WAYS_OUT = {
    "ALREADY_STARTED": _SEE_NEXT,
    "NO_ACTIVE_TURN": _SEE_NEXT,
    "NO_ROLL_DUE": _SEE_NEXT,
    "NOBODY_TO_DECLARE": _SEE_NEXT,
    "BAD_HIT_POINTS": "Raise them first, with `turnlog edit WHO --hp N`.",
    "ENTERED_ROLLS_FORBIDDEN": "Leave out the faces.",
    "SURVIVORS_ONLY": "Add --survivors to start under another system.",
    "UNKNOWN_ENCOUNTER": "Pick one from `turnlog list` with `turnlog use`.",
    "UNKNOWN_GROUP": "`turnlog group` lists them.",
    "UNKNOWN_SIDE": "`turnlog side` lists them.",
    # These come only when someone else changed the fight while the command ran.
    **dict.fromkeys(("UNKNOWN_COMBATANT", "UNKNOWN_EFFECT", "UNKNOWN_SLOT", "PROMPT_PASSED"), _SEE_NEXT),
}
_OPTIONS = {
    "max_hp": "--hp",
    "armor_class": "--ac",
    "initiative_bonus": "--init-bonus",
    "dexterity": "--dex",
    "concentration_bonus": "--con-save",
}


def reworded(reason: str, message: str) -> str:
    if reason == "LIMIT_EXCEEDED":
        return re.sub(r"^\w+", lambda field: _OPTIONS.get(field[0], field[0]), message)
    cause, stop, _ = message.rpartition(". ")
    return cause + stop + _WAYS_OUT[reason] if stop and reason in _WAYS_OUT else message
