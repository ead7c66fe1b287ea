"""Multiplicative weights: the side of MWAL that picks the reward."""

import math
from dataclasses import dataclass

import numpy as np

from ...model.arrays import Floats, softmax
from ...model.checks import unknown

RATES = ("adaptive", "anytime", "fixed")


def beta(n_axes: int, rounds: float) -> float:
    """Return Syed & Schapire's (2007) multiplier for a known number of rounds."""
    return 1 / (1 + math.sqrt(2 * math.log(n_axes) / rounds))


def regret_bound(n_axes: int, rounds: int, discount: float) -> float:
    """Return how far below the game's value MWAL's margin can lie, in scaled features."""
    share = math.log(n_axes) / rounds
    return 4 * (math.sqrt(2 * share) + share) / (1 - discount)


@dataclass
class Hedge:
    """Leans on the axes on which the apprentice has done worst.

    Attributes:
        totals: the summed margins, (axes,).
        rate: "fixed" is the paper's, for `planned` rounds; "anytime" is sqrt(8 ln axes / rounds).
            Both suit the widest margins possible. "adaptive" is AdaHedge (de Rooij, van Erven,
            Grunwald & Koolen 2014), which suits the margins that occur.
        gap: AdaHedge's summed mixability gap.
    """

    totals: Floats
    discount: float
    rate: str = "adaptive"
    planned: float = 1
    rounds: float = 0
    gap: float = 0.0

    def __post_init__(self) -> None:
        if self.rate not in RATES:
            raise unknown("rate", self.rate, RATES)
        if self.rate != "adaptive" and self.discount == 1:
            raise ValueError(f"the {self.rate} rate needs a discount below 1")

    def _step(self) -> float:
        n_axes, to_loss = len(self.totals), (1 - self.discount) / 4
        if self.rate == "fixed":
            return -math.log(beta(n_axes, self.planned)) * to_loss
        if self.rate == "anytime":
            return math.sqrt(8 * math.log(n_axes) / (self.rounds + 1)) * to_loss
        return math.log(max(n_axes, 2)) / max(self.gap, 1e-12)

    def weights(self) -> Floats:
        return softmax(self._step() * (self.totals.min() - self.totals))

    def update(self, margins: Floats) -> None:
        step, totals = self._step(), self.totals + margins
        mixed = _soft_minimum(totals, step) - _soft_minimum(self.totals, step)
        self.gap += max(float(self.weights() @ margins) - mixed, 0)
        self.totals, self.rounds = totals, self.rounds + 1


def _soft_minimum(values: Floats, step: float) -> float:
    least = float(values.min())
    return least - math.log(np.exp(step * (least - values)).sum()) / step if step else least
