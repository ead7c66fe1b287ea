"""From a mind's desire to its values and policy."""

import numpy as np
from numpy.typing import ArrayLike

from ..model.arrays import Floats, finite
from ..model.mdp import MDP, checked_discount
from .evaluation import evaluate


def _choose(mdp, q, rationality, tie):
    top = np.where(mdp.terminal, 0, q.max(-1))[:, None]
    odds = (
        1.0 * (q >= top - tie)
        if np.isinf(rationality)
        else np.exp(rationality * np.where(mdp.legal, q - top, 0)) * mdp.legal
    )
    total = np.maximum(odds.sum(-1, keepdims=True), 1)
    return (top + np.log(total) / max(rationality, 1e-300))[:, 0], odds / total


class Plan:
    """Values, action values and policy."""

    def __init__(self, mdp, discount, rationality, values, q, policy):
        self.mdp, self.discount, self.rationality = mdp, discount, rationality
        self.values, self.q, self.policy = values, q, policy

    def occupancy(self, start=None):
        start = self.mdp.start if start is None else np.asarray(start, float)
        return evaluate(self.mdp, self.policy, start, self.discount, True)[:, None] * self.policy

    def feature_expectations(self, start=None):
        return (self.occupancy(start)[..., None] * self._features()).sum((0, 1))

    def _features(self):
        return self.mdp.features.reshape(self.mdp.n_states, -1, self.mdp.n_features)

    def value_gradient(self):
        paid = (self.policy[..., None] * self._features()).sum(1)
        return evaluate(self.mdp, self.policy, paid, self.discount)

    def log_likelihood(self, counts):
        return np.log(np.maximum(self.policy[..., counts > 0], 1e-300)) @ counts[counts > 0]


def plan(
    mdp: MDP,
    weights: ArrayLike,
    soft: bool = True,
    tol: float = 1e-6,
    *,
    horizon: int | None = None,
    discount: float | None = None,
    rationality: ArrayLike | None = None,
    start: ArrayLike | None = None,
) -> Plan:
    """Plan for one mind, with weights (d,), or for many, with weights (K, d)."""
    weights = finite(weights, "weights")
    g = mdp.discount if discount is None else checked_discount(discount)
    betas = np.broadcast_to(
        (1.0 if soft else np.inf) if rationality is None else rationality, weights.shape[:-1]
    )
    minds = []
    for w, beta in zip(np.atleast_2d(weights), np.atleast_1d(betas), strict=True):
        reward = np.where(mdp.legal, (mdp.features @ w).reshape(mdp.n_states, -1), -np.inf)
        values, steps = np.zeros(mdp.n_states), []
        for _ in range(horizon or 2000):
            q = reward + g * (mdp.transitions @ values).reshape(reward.shape)
            new, policy = _choose(mdp, q, beta if soft else np.inf, 0)
            if horizon:
                values = new
                steps.insert(0, (new, q, _choose(mdp, q, beta, tol)[1]))
            elif abs(new - values).max() <= max(tol * (1 - g), 1e-13 * abs(new).max()):
                break
            else:
                values = values + evaluate(mdp, policy, new - values, g)
        else:
            if not horizon:
                raise ValueError("the values are unbounded at discount 1")
        minds.append(
            tuple(map(np.array, zip(*steps)))
            if horizon
            else (new, q, _choose(mdp, q, beta, tol)[1])
        )
    parts = minds[0] if weights.ndim == 1 else map(np.array, zip(*minds, strict=True))
    return Plan(mdp, g, betas, *parts)
