"""Old-school hit dice, as stat blocks write them."""

import re

_HIT_DICE = re.compile(r"(?P<count>[0-9]{1,3}|½|1/2|\.5|0\.5|¼|1/4)(?P<bonus>[+-][0-9]{1,3})?")
_FRACTIONS = {"½": "1d4", "1/2": "1d4", ".5": "1d4", "0.5": "1d4", "¼": "1d2", "1/4": "1d2"}


def hit_point_dice(hit_dice: str) -> str | None:
    """`4+1` is 4d8+1, `1-1` is 1d8-1 and `½` is 1d4. Stars change nothing. None if it cannot be read."""
    found = _HIT_DICE.fullmatch(re.sub(r"[\s*]", "", re.sub("[\u2010-\u2014\u2212]", "-", hit_dice)))
    if found is None or found["count"] in ("0", "00", "000"):
        return None
    return (_FRACTIONS.get(found["count"]) or f"{int(found['count'])}d8") + (found["bonus"] or "")
