"""The policies found so far, with their weights in the mixture."""

import numpy as np
from scipy.optimize import nnls

from ...model.arrays import Floats
from ...model.mixture import Mixture
from .problem import Member, Problem


class Pool:
    """A mixture whose size is bounded by the number of features, however many policies join it."""

    def __init__(self, problem: Problem, earlier: "Pool | None" = None) -> None:
        self.problem = problem
        self.members: list[Member] = []
        self.weights: Floats = np.zeros(0)
        if earlier is not None:
            self.members = [problem.renew(old, earlier.problem.mdp) for old in earlier.members]
            self.weights = earlier.weights

    @property
    def expectations(self) -> Floats:
        """Each member's feature expectations, (K, d)."""
        return np.array([member.expectations for member in self.members])

    @property
    def desires(self) -> Floats:
        return np.array([member.desire for member in self.members])

    def add(self, member: Member, share: float) -> None:
        """Give a new member its share of the weight, at the others' expense."""
        if len(self.members) > 4 * len(member.desire) + 16:
            self.thin()
        self.members.append(member)
        self.weights = np.append((1 - share) * self.weights, share)

    def thin(self) -> None:
        """Keep at most 2d + 1 members, with the same mean features and desire (Caratheodory)."""
        scales, weights = self.problem.scales, self.weights
        if np.count_nonzero(weights) > 2 * len(scales) + 1:
            points = np.hstack([self.expectations / scales, self.desires * scales])
            weights = weights.copy()
            weights[weights > 0] = nearest_mix(points[weights > 0] - weights @ points)
        self.members = [m for m, weight in zip(self.members, weights, strict=True) if weight > 0]
        self.weights = weights[weights > 0] / weights.sum()

    def mixture(self, stationary: bool = False) -> Mixture:
        desires, _, tables, action_values, visits, _ = zip(*self.members, strict=True)
        values = None if self.problem.zero_sum else np.array(action_values)
        return Mixture(
            np.array(tables), self.weights, np.array(desires), values, np.array(visits), stationary
        )


def nearest_mix(points: Floats) -> Floats:
    """Return the weights (K,) of the point nearest 0 in the convex hull of `points` (K, n)."""
    # Least squares with the sum as one more equation gives those weights times a constant.
    system = np.vstack([points.T / (abs(points).max(initial=0) or 1), np.ones(len(points))])
    weights, _ = nnls(system, np.eye(len(system))[-1], maxiter=100 * len(points))
    return np.asarray(weights / weights.sum())
