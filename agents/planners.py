"""Actors that plan for their desire. They expect any other player to move at random."""

from abc import abstractmethod

import numpy as np

import tomarena as ta
from tomarena.model.arrays import Floats


class Planner(ta.Stationary):
    @abstractmethod
    def solve(self, mdp: ta.MDP, desire: Floats, rationality: Floats, discount: float) -> Floats:
        """Return the policies (K, S, A) of minds that share a discount."""

    def table(self, minds: ta.Minds) -> Floats:
        mdp = minds.game.tables.mdp(minds.player)
        discounts = np.unique(minds.discount)
        if len(discounts) == 1:
            return self.solve(mdp, minds.desire, minds.rationality, discounts[0])
        table = np.empty((len(minds), *mdp.legal.shape))
        for discount in discounts:
            rows = minds.discount == discount
            table[rows] = self.solve(mdp, minds.desire[rows], minds.rationality[rows], discount)
        return table


class Boltzmann(Planner):
    """Plans optimally, and picks each move with odds exp(rationality * its value)."""

    def solve(self, mdp: ta.MDP, desire: Floats, rationality: Floats, discount: float) -> Floats:
        return ta.plan(mdp, desire, soft=False, discount=discount, rationality=rationality).policy


class Soft(Planner):
    """Plans for its own randomness too: the maximum causal entropy actor."""

    def solve(self, mdp: ta.MDP, desire: Floats, rationality: Floats, discount: float) -> Floats:
        return ta.plan(mdp, desire * rationality[:, None], discount=discount).policy


class Optimal(Planner):
    """Always makes a best move, and breaks ties at random."""

    def solve(self, mdp: ta.MDP, desire: Floats, rationality: Floats, discount: float) -> Floats:
        return ta.plan(mdp, desire, soft=False, discount=discount).policy
