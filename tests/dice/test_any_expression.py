from collections import Counter
from random import Random

from turnlog_service.dice import notation, seeds
from turnlog_service.refusal import Code, Refusal

MODIFIERS = ("kh", "kl1", "k2", "dl1", "dh", "ro1", "ro<3", "rr1", "rr>=5", "!", "!>4", "min2", "max3", "mi9")
DAMAGE = "0123456789dDfFkhlromiax%!<>=+-*/(){}[],. \t\n\x00\u2212\u00d7\u0131\u212a\u0663\u00b2\U0001f3b2"


def generated(random, depth=0):
    shape = random.randrange(7 if depth < 3 else 3)
    if shape == 0:
        return str(random.choice((0, 1, 3, 12, 10**6)))
    if shape < 3:
        count, sides = random.choice(("", "0", "1", "4", "60")), random.choice(("1", "6", "20", "%", "F"))
        return f"{count}d{sides}" + "".join(random.sample(MODIFIERS, random.choice((0, 0, 1, 2))))
    left, right = generated(random, depth + 1), generated(random, depth + 1)
    if shape == 3:
        return f"{{{left}, {right}}}{random.choice(('', 'kh1', 'kl', 'dl1', 'dh1'))}"
    return f"-({left}) [fire]" if shape == 4 else f"{left} {random.choice('++-*/')} {right}"


def damaged(random, text):
    for _ in range(random.randint(1, 3)):
        at = random.randint(0, len(text))
        text = (
            text[:at]
            + random.choice(DAMAGE) * random.choice((0, 1, 1, 12))
            + text[at + random.randint(0, 2) :]
        )
    return text


def test_an_expression_is_clearly_refused_before_any_die_or_rolls_within_its_bounds():
    random, outcomes = Random(31), Counter()
    for number in range(6000):
        expression = damaged(random, generated(random)) if number % 2 else generated(random)
        try:
            term = notation.parse(expression)
        except Refusal as refusal:
            outcomes[refusal.reason] += 1
            assert refusal.code == Code.INVALID_ARGUMENT
            assert (
                refusal.message.isprintable() and refusal.message.endswith(".") and len(refusal.message) < 400
            )
            assert number % 2 or "Cannot read" not in refusal.message
            continue
        outcomes["rolled"] += 1
        roll = notation.roll(expression, seeds.seeded_faces(bytes(32), seeds.NO_ENTROPY, number))
        assert term.low <= roll.total <= term.high, expression
        assert term.dice or term.low == term.high, expression
        if len(roll.dice) <= 1000:
            again = notation.enter(expression, [die.face for die in roll.dice])
            assert (again.total, again.dice) == (roll.total, roll.dice), expression
    assert min(outcomes["rolled"], outcomes["BAD_DICE"]) > 1000
    assert outcomes["LIMIT_EXCEEDED"]
