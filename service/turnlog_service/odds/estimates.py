"""Rates and averages over many fights, with their intervals."""

from math import sqrt
from statistics import NormalDist

from msgspec import Struct

from turnlog.v1.odds_pb2 import Estimate

_Z = NormalDist().inv_cdf(0.975)


class Sums(Struct):
    """Of one measure, which each fight gives as so many out of so many. Being whole numbers, the sums are the
    same however the fights are shared out among workers."""

    fights: int = 0
    some: int = 0
    all: int = 0
    some_squared: int = 0
    all_squared: int = 0
    products: int = 0

    def count(self, some: int, out_of: int = 1) -> None:
        self.fights += 1
        self.some += some
        self.all += out_of
        self.some_squared += some * some
        self.all_squared += out_of * out_of
        self.products += some * out_of

    def add(self, other: "Sums") -> None:
        for name in self.__struct_fields__:
            setattr(self, name, getattr(self, name) + getattr(other, name))

    def rate(self) -> Estimate:
        """Of something that happens in a fight or does not. Wilson's interval also holds near 0 and 1."""
        fights, share = self.fights, self.some / self.fights
        middle = (share + _Z**2 / (2 * fights)) / (1 + _Z**2 / fights)
        reach = _Z * sqrt(share * (1 - share) / fights + (_Z / (2 * fights)) ** 2) / (1 + _Z**2 / fights)
        return Estimate(
            value=share, low=min(share, max(0, middle - reach)), high=max(share, min(1, middle + reach))
        )

    def ratio(self, most: float = float("inf")) -> Estimate | None:
        """The interval is by the delta method, since what happens within one fight is not independent."""
        if not self.all:
            return None
        ratio = self.some / self.all
        spread = self.some_squared - 2 * ratio * self.products + ratio**2 * self.all_squared
        reach = _Z * sqrt(max(0, spread) * self.fights / max(1, self.fights - 1)) / self.all
        return Estimate(value=ratio, low=max(0, ratio - reach), high=min(most, ratio + reach))
