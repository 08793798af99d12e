"""Words a server's refusal for a terminal: in commands and options, not in the API's fields."""

from collections.abc import Mapping

_SEE_NEXT = "See `turnlog show` for what is next."
# By reason: the way out that replaces the server's.
_WAYS_OUT = {
    "ALREADY_STARTED": _SEE_NEXT,
    "NO_ACTIVE_TURN": _SEE_NEXT,
    "NO_ROLL_DUE": _SEE_NEXT,
    "NOT_CONCENTRATING": "`turnlog show` lists the effects.",
    "NOBODY_TO_DECLARE": _SEE_NEXT,
    "BAD_HIT_POINTS": "Raise them first, with `turnlog edit WHO --hp N`.",
    "UNKNOWN_CAMPAIGN": "Pick one from `turnlog campaign list` with `turnlog campaign use`.",
    "NOT_ADMITTED": "`turnlog watch` shows when they do.",
    "SURVIVORS_ONLY": "Add --survivors to start under another system.",
    "TOO_MANY_SIDES": (
        "Join the sides that fight together: run `turnlog side NAME --coalition COALITION` for each, "
        "with the same COALITION. `turnlog side` lists them."
    ),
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


def reworded(reason: str, message: str, metadata: Mapping[str, str]) -> str:
    if option := _OPTIONS.get(metadata.get("field", "")):
        return f"{option}: {message}"
    return (
        f"{metadata['cause']} {_WAYS_OUT[reason]}" if reason in _WAYS_OUT and "cause" in metadata else message
    )
