"""The actor that expects the worst."""

import numpy as np

import tomarena as ta
from tomarena.model.arrays import Floats
from tomarena.model.checks import number
from tomarena.planning.zero_sum import maximin


class Maximin(ta.Stationary):
    """Makes sure of the most that it can, as if all others were out to thwart it (Shapley 1953).

    In a zero-sum game of two, this is equilibrium play.

    Args:
        noise: the share of its moves that are random. It does not plan for them.
    """

    def __init__(self, noise: float = 0.0) -> None:
        self.noise = number(noise, "noise", 0, 1)

    def table(self, minds: ta.Minds) -> Floats:
        tables, player = minds.game.tables, minds.player
        policies = [
            maximin(tables, player, desire, discount=discount).policy
            for desire, discount in zip(minds.desire, minds.discount, strict=True)
        ]
        return (1 - self.noise) * np.array(policies) + self.noise * tables.uniform(player)
