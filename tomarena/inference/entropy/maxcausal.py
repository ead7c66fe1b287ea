"""Maximum causal entropy IRL (Ziebart, Bagnell & Dey 2010; Bloem & Bambos 2014)."""

import numpy as np

from ...model.estimate import Estimate, Gaussian
from ...model.mdp import MDP
from ...planning.plan import plan
from ..evidence import Evidence

WEAK = 3.0


def fit(mdp: MDP, evidence: Evidence, prior: Gaussian | float | None = WEAK) -> Estimate:
    """Return the most probable desire, with error bars."""
    d, counts = mdp.n_features, evidence.counts
    if not isinstance(prior, Gaussian):
        prior = Gaussian(np.zeros(d), np.eye(d) * (prior or 1e6) ** 2)
    precision = np.linalg.inv(prior.cov)
    features = mdp.features.reshape(mdp.n_states, -1, d)

    def objective(w):
        try:
            planned = plan(mdp, w)
        except ValueError:
            return -np.inf, None
        gap = w - prior.mean
        return planned.log_likelihood(counts) - gap @ precision @ gap / 2, planned

    weights = prior.mean
    height, planned = objective(weights)
    for size in 2.0 ** np.arange(12):
        if planned is None:
            weights = -size * np.sign(features.mean((0, 1)))
            height, planned = objective(weights)
    for _ in range(100):
        slopes = planned.value_gradient()
        scores = features + mdp.discount * (mdp.transitions @ slopes).reshape(*counts.shape, d)
        scores = (scores - slopes[:, None]).reshape(-1, d)
        expected = (counts.sum(1, keepdims=True) * planned.policy).ravel()
        cov = np.linalg.inv(precision + scores.T * expected @ scores)
        gradient = counts.ravel() @ scores - precision @ (weights - prior.mean)
        step = cov @ gradient
        if step @ gradient < 1e-9:
            break
        while (trial := objective(weights + step))[0] < height - 1e-5:
            step /= 2
        weights, (height, planned) = weights + step, trial
    return Estimate(desire=Gaussian(weights, cov))
