"""Tells dice that fall freely from an expression that fixes its own result, as `20` and `1d20min20` do."""

from collections.abc import Iterator

from turnlog_service.dice import notation
from turnlog_service.dice.terms import MAX_TOTAL, Handful, Pool, Term

# As with the best of three d20s.
_MOST_DROPPED = 2


def _parts(term: Term) -> Iterator[Term]:
    """Its handfuls and pools, in the order in which they are rolled."""
    if term.made_of:
        yield from (*_parts(term.made_of[0]), *_parts(term.made_of[2]))
    elif term.shape:
        yield term


def _is_free_handful(dice: Handful) -> bool:
    modifiers, kept = dice.modifiers, dice.count
    for keep in modifiers.keeps:
        kept = keep.kept(kept)
    clamped = (modifiers.minimum, modifiers.maximum) != (-MAX_TOTAL, MAX_TOTAL)
    few_dropped = kept > 0 and dice.count - kept <= _MOST_DROPPED
    return len(dice.faces) > 1 and few_dropped and not (clamped or modifiers.reroll_repeats)


def _is_free_pool(pool: Pool) -> bool:
    count = len(pool.terms)
    return count - pool.keep.kept(count) <= _MOST_DROPPED and all(map(_is_free, pool.terms))


def _is_free(term: Term) -> bool:
    shapes = [part.shape for part in _parts(term)]
    return term.low < term.high and all(
        _is_free_pool(shape) if isinstance(shape, Pool) else shape and _is_free_handful(shape)
        for shape in shapes
    )


def falls_freely(expression: str) -> bool:
    return _is_free(notation.parse(expression))


def span_and_bonus(expression: str) -> tuple[int, int]:
    """For dice that fall freely: the highest that the first of them can show, and the most that the rest
    adds or takes off."""
    first = whole = notation.parse(expression)
    while not isinstance(first.shape, Handful):
        first = first.shape.terms[0] if first.shape else next(_parts(first))
    return first.high, max(whole.high - first.high, first.low - whole.low)
