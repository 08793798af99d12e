"""Puts together again what the shell parted at a space, so that dice and numbered names need no quotes."""

import re
from collections.abc import Sequence

_TAKE_FACES = {"--faces", "--roll-faces"}
TAKE_A_COMBATANT = {
    *("--by", "--half", "--for", "--before", "--after", "--swap", "--combatant", "--who"),
    *("--until-start", "--until-end", "--until-end-of-next"),
}
BEGIN_WITH_A_NUMBER = {"damage", "heal", "check", "choose"}
_TAKE_DICE = {"damage", "heal", "check", "act", "add", "attack", "action", "effect"}
_SIGN = "[-+*/]"
_TERM = r"[({]*(?:[0-9]|[dD][0-9%])"
# "2d6" and then "+", "+3" or "[fire]", or else "2d6+" and then "3". A line feed stands for the gap.
_PARTED_DICE = re.compile(
    rf"{_TERM}.*(?:\n{_SIGN}(?:{_TERM}.*)?|\n\[[^\]]*\](?:{_SIGN}.*)?|{_SIGN}\n{_TERM}.*)"
)


def is_amount(word: str) -> bool:
    """Whether it begins as a number or dice do."""
    return bool(re.match(rf"[-+({{\s]*{_TERM}", word))


def rejoined(arguments: Sequence[str]) -> list[str]:
    """As in `damage 2d6 + 3`, `--half goblin 2` and `--faces 3 4`.

    Before the first argument a number is that argument, as in `damage --by mira 5 ogre`.
    """
    if not arguments:
        return []
    command, *words = arguments
    joined, begun = [command], command not in BEGIN_WITH_A_NUMBER
    for word in words:
        option = joined[-2] if len(joined) > 1 else ""
        if joined[-1].startswith("--"):
            # The one before it was a switch, as `--half` is in an action.
            option = ""
        takes_numbers = option in _TAKE_FACES or (begun and option in TAKE_A_COMBATANT)
        more_numbers = takes_numbers and re.fullmatch("[0-9][0-9,]*", word)
        if more_numbers or (command in _TAKE_DICE and _PARTED_DICE.fullmatch(f"{joined[-1]}\n{word}")):
            joined[-1] += f" {word}"
        else:
            begun |= not word.startswith("-") and not joined[-1].startswith("-")
            joined.append(word)
    return joined
