"""Chances as the API gives them."""

from fractions import Fraction

from turnlog.v1.odds_pb2 import Chance


def chance(ways: int, out_of: int, samples: int = 0) -> Chance:
    """With no samples it is exact."""
    return Chance(
        value=ways / out_of, samples=samples, fraction="" if samples else str(Fraction(ways, out_of))
    )
