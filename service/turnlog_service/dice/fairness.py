"""Tells a game's own roll from dice that fix their result, as `20`, `1d20min20` and `100d20kh1` do."""

from turnlog_service.dice import notation
from turnlog_service.dice.terms import MAX_TOTAL, Handful, Term

# As with the best of three d20s, and with rerolling a 1 or a 2 once.
_MOST_DROPPED = _MOST_REROLLED = 2


def _leading(term: Term) -> Term:
    """What everything else is added to or taken from."""
    while term.made_of and term.made_of[1] in "+-":
        term = term.made_of[0]
    return term


def _kept(dice: Handful) -> int:
    kept = dice.count
    for keep in dice.modifiers.keeps:
        kept = keep.kept(kept)
    return kept


def is_like(expression: str, usual: str) -> bool:
    """Whether it begins with the usual dice, or with those and advantage or a lucky reroll."""
    dice, model = (_leading(notation.parse(one)).shape for one in (expression, usual))
    if not (isinstance(dice, Handful) and isinstance(model, Handful)):
        return False
    modifiers = dice.modifiers
    return (
        (dice.faces, _kept(dice), modifiers.explode) == (model.faces, _kept(model), model.modifiers.explode)
        and dice.count - _kept(dice) <= _MOST_DROPPED
        and len(modifiers.reroll) <= (0 if modifiers.reroll_repeats else _MOST_REROLLED)
        and (modifiers.minimum, modifiers.maximum) == (-MAX_TOTAL, MAX_TOTAL)
    )


def bonus_of(expression: str) -> int:
    """The most that the rest of it adds to its first dice, or takes off."""
    whole = notation.parse(expression)
    return max(whole.high - _leading(whole).high, _leading(whole).low - whole.low)
