"""Reads dice notation as people type it, and rolls it."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import accumulate

from lark import Lark, Token, Transformer, UnexpectedInput, v_args

from turnlog.v1.dice_pb2 import ROLL_SOURCE_ENTERED, Roll
from turnlog_service.dice import terms
from turnlog_service.dice.terms import Faces, Keep, Modifiers, Term
from turnlog_service.refusal import invalid, over_limit, quoted

MAX_LENGTH = 500
MAX_DEPTH = 32

_GRAMMAR = r"""
?start: product | start PLUS product -> combine | start MINUS product -> combine
?product: signed | product TIMES signed -> combine | product OVER signed -> combine
?signed: named | PLUS signed -> sign | MINUS signed -> sign
?named: atom | atom LABEL -> labelled
?atom: NUMBER -> number
     | DICE (KEEP | REROLL | EXPLODE | CLAMP)* -> dice
     | "(" start ")"
     | "{" start ("," start)* "}" [KEEP] -> pool
     | "(" start ("," start)+ ")" [KEEP] -> pool
     | ROUNDING "(" start ")" -> rounded
     | EXTREME "(" start ("," start)* ")" -> extreme

DICE.2: /[0-9]* *d *([0-9]+|%|f)/i
KEEP: /(k[hl]?|[dp][hl])[0-9]*|(?<!\s)d[0-9]+/i
REROLL: /r[or]?(([<>]=?|=)?[0-9]+)?/i
EXPLODE: /[!e](([<>]=?|=)?[0-9]+)?/i
CLAMP: /(min|max|mi|ma) *[0-9]+/i
ROUNDING: /floor|ceil/i
EXTREME: /max|min/i
NUMBER: /[0-9]+/
LABEL: /\[[^\[\]\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]*\]/
PLUS: "+"
MINUS: /[-\u2010-\u2014\u2212]/
TIMES: /[*x\u00d7]/i
OVER: /[\/\u00f7]/
%ignore /[ \t\r\n\u00a0\u2009\u202f]+/
"""
_DICE_OR_LABEL = re.compile(
    r"(?P<label>\[[^\]]*\])|(?:(?P<count>[0-9]+) *)?(?P<die>d *(?:[0-9]+|%|f))"
    r"(?P<modifiers>(?: *(?:[kdprem!][a-wyz]*[<>=]* *[0-9]*))*)",
    re.IGNORECASE,
)
_SIGNS = {"PLUS": "+", "MINUS": "-", "TIMES": "*", "OVER": "/"}


def _split(token: str) -> tuple[str, str, int | None]:
    """A modifier's letters, comparison and number."""
    word, comparison, digits = re.findall(r"([a-z!]+)\s*([<>=]*)([0-9]*)", token.lower())[0]
    return word, comparison, int(digits) if digits else None


def _keep(token: str) -> Keep:
    word, _, count = _split(token)
    return Keep(1 if count is None else count, highest=word in ("k", "kh", "dh", "ph"), drops=word[0] in "dp")


def _faces_matching(comparison: str, value: int, low: int, high: int) -> range:
    bounds = {"<": (low, value - 1), "<=": (low, value), ">": (value + 1, high), ">=": (value, high)}
    first, last = bounds.get(comparison, (value, value))
    return range(max(first, low), min(last, high) + 1)


def _modifiers(tokens: Sequence[Token], low: int, high: int) -> Modifiers:
    modifiers = Modifiers()
    for token in tokens:
        word, comparison, value = _split(token)
        if token.type == "KEEP":
            modifiers.keeps += (_keep(token),)
        elif token.type == "CLAMP":
            setattr(modifiers, "minimum" if word.startswith("mi") else "maximum", value)
        elif sum(other.type == token.type for other in tokens) > 1:
            raise invalid("BAD_DICE", "Dice take one reroll and one explosion.", "Name a range, as in ro<3.")
        elif token.type == "EXPLODE":
            modifiers.explode = _faces_matching(comparison, high if value is None else value, low, high)
        elif word == "r":
            rest = token[1:61]
            raise invalid(
                "BAD_DICE",
                "Tabletops disagree on 'r'.",
                f"Write ro{rest} to reroll once, or rr{rest} to keep rerolling.",
            )
        else:
            modifiers.reroll = _faces_matching(comparison, low if value is None else value, low, high)
            modifiers.reroll_repeats = word == "rr"
    return modifiers


@v_args(inline=True)
class _Terms(Transformer[Token, Term]):
    def number(self, digits: Token) -> Term:
        return terms.number(int(digits))

    def combine(self, left: Term, sign: Token, right: Term) -> Term:
        return terms.combine(left, _SIGNS[sign.type], right)

    def sign(self, sign: Token, term: Term) -> Term:
        return terms.combine(terms.number(0), _SIGNS[sign.type], term)

    def labelled(self, term: Term, label: Token) -> Term:
        return terms.labelled(term, label[1:-1].strip())

    def pool(self, *parts: Term | Token | None) -> Term:
        keep = _keep(parts[-1]) if isinstance(parts[-1], Token) else None
        return terms.pool([part for part in parts if isinstance(part, Term)], keep)

    def rounded(self, name: Token, term: Term) -> Term:
        return terms.rounded(term, up=name.lower() == "ceil")

    def extreme(self, name: Token, *parts: Term) -> Term:
        return terms.pool(parts, Keep(1, highest=name.lower() == "max", drops=False))

    def dice(self, head: Token, *modifiers: Token) -> Term:
        digits, sides = (part.strip() for part in head.lower().split("d"))
        count = int(digits or 1)
        low, high = (-1, 1) if sides == "f" else (1, 100 if sides == "%" else int(sides))
        if high < 1:
            raise invalid("BAD_DICE", "A die needs at least one side.", "Write, for example, 1d6.")
        if high > terms.MAX_SIDES or count > terms.MAX_DICE:
            raise over_limit(f"Roll at most {terms.MAX_DICE:,} dice of at most {terms.MAX_SIDES:,} sides.")
        return terms.dice(count, low, high, _modifiers(modifiers, low, high))


@cache
def _parser() -> Lark:
    # Without ASCII, a dotless i or a Kelvin sign would match a letter of the grammar.
    return Lark(_GRAMMAR, parser="lalr", transformer=_Terms(), g_regex_flags=re.ASCII)


def _parse(expression: str) -> Term:
    if len(expression) > MAX_LENGTH:
        raise over_limit(f"A dice expression may have at most {MAX_LENGTH} characters.", "Shorten it.")
    if max(accumulate((char in "({") - (char in ")}") for char in expression), default=0) > MAX_DEPTH:
        raise over_limit(f"A dice expression may nest at most {MAX_DEPTH} brackets.", "Flatten it.")
    try:
        term = _parser().parse(expression)
    except UnexpectedInput as error:
        ended = getattr(getattr(error, "token", None), "type", "") == "$END"
        where = "it ends too early" if ended else f"see character {error.column}"
        raise invalid(
            "BAD_DICE", f"Cannot read {quoted(expression)} as dice: {where}.", "Write, for example, 2d6+3."
        ) from None
    assert isinstance(term, Term)
    return term


# A parsed expression takes memory in step with its length, so few of the long ones are kept.
_parse_short, _parse_long = lru_cache(maxsize=4096)(_parse), lru_cache(maxsize=32)(_parse)


def parse(expression: str) -> Term:
    """Checks an expression without rolling it."""
    return (_parse_short if len(expression) <= 48 else _parse_long)(expression)


def roll(expression: str, faces: Faces, into: Roll | None = None) -> Roll:
    result = Roll() if into is None else into
    result.expression = expression
    result.total = parse(expression).roll(faces, result.dice)
    return result


def _twice(dice: re.Match[str]) -> str:
    if dice["label"]:
        return dice[0]
    if re.search("[kdp]", dice["modifiers"], re.IGNORECASE):
        return f"({dice[0]}+{dice[0]})"
    return f"{2 * int(dice['count'] or 1)}{dice['die']}{dice['modifiers']}"


@lru_cache(maxsize=1024)
def with_dice_doubled(expression: str) -> str:
    """`1d8+3` becomes `2d8+3`."""
    return _DICE_OR_LABEL.sub(_twice, expression)


def enter(expression: str, entered: Sequence[int], exactly: bool = True) -> Roll:
    """Reads physical dice. Each face must fit the die that is due, and none may be missing. With `exactly`,
    none may be left over."""
    used = 0

    def next_face(low: int, high: int) -> int:
        nonlocal used
        if used == len(entered):
            message = f"{quoted(expression)} needs more faces than the {used} given. Give one for each die."
            raise invalid("BAD_FACES", message)
        face = entered[used]
        used += 1
        if not low <= face <= high:
            advice = f"Enter its 0 as {high}." if face == 0 and high in (10, 100) else "Check it."
            raise invalid(
                "BAD_FACES",
                f"Die {used} of {quoted(expression)} shows {low} to {high}, not {face}. {advice}",
            )
        return face

    if len(entered) > terms.MAX_DICE:
        raise over_limit(f"Enter at most {terms.MAX_DICE:,} faces.")
    result = roll(expression, next_face)
    if exactly and used < len(entered):
        raise invalid(
            "BAD_FACES", f"{quoted(expression)} takes {used} faces, not {len(entered)}.", f"Give {used}."
        )
    result.source = ROLL_SOURCE_ENTERED
    return result
