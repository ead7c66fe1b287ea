"""Many logit models of one player's choices, each learning its weights by a Kalman filter."""

import numpy as np

from ...model.arrays import Bools, Floats, Ints, softmax
from ...model.compiled import kernel


class Logits:
    """Model h picks moves with odds exp(features[rows[h]] @ weights), for features (rows, A, d).

    Its weights have a Gaussian prior, `centres[h]` and `spreads[h]`; a spread of 0 fixes them.
    Each round they are taken to move back towards that prior by the share `drifts[h]`.

    Attributes:
        means, covs: the posterior of the weights, (H, d) and (H, d, d).
        log_weights: each model's log prior plus its log-likelihood, with forgetting.
    """

    def __init__(
        self,
        rows: Ints,
        shares: Floats,
        centres: Floats,
        spreads: Floats,
        drifts: Floats,
        n_actions: int,
    ) -> None:
        self.means, self.covs, self.log_weights = centres.copy(), spreads.copy(), np.log(shares)
        self._priors = self.log_weights.copy(), centres, spreads, drifts
        free, probs = np.asarray(spreads.any((1, 2))), np.zeros((len(rows), n_actions))
        self._models = rows, free, self.log_weights, self.means, self.covs, probs

    def forecast(self, features: Floats, legal: Bools) -> Floats:
        """Return the chance of each move, over all models; call it before each `revise`."""
        return _forecast(features, *self._models, legal)

    def revise(self, features: Floats, action: int, forgetting: float) -> None:
        _revise(features, *self._models, *self._priors, action, forgetting)

    def draw(self, n: int) -> tuple[Ints, Floats]:
        """Return the rows (n,) and weights (n, d) of draws that only the evidence changes."""
        models = softmax(self.log_weights).cumsum()[:-1].searchsorted((np.arange(n) + 0.5) / n)
        variances, axes = np.linalg.eigh(self.covs[models])
        noise = np.random.default_rng(0).standard_normal(variances.shape)
        offsets = np.einsum("kij,kj->ki", axes, noise * np.sqrt(variances.clip(0)))
        return self._models[0][models], self.means[models] + offsets


@kernel()
def _forecast(
    features: Floats,
    rows: Ints,
    free: Bools,
    log_weights: Floats,
    means: Floats,
    covs: Floats,
    probs: Floats,
    legal: Bools,
) -> Floats:
    """Fill in each model's `probs`, flattened by its doubt (MacKay 1992), and mix them."""
    n_actions, d = probs.shape[1], means.shape[1]
    n_legal, gap, mixed = 0, np.empty(d), np.zeros(n_actions)
    top, mass = log_weights.max(), 0.0
    for a in range(n_actions):
        n_legal += legal[a]
    for h in range(len(means)):
        expected = features[rows[h]]
        variance, best = 0.0, -np.inf
        for a in range(n_actions):
            probs[h, a] = 0.0 if legal[a] else -np.inf
            for i in range(d):
                probs[h, a] += expected[a, i] * means[h, i]
            best = max(best, probs[h, a])
            for b in range(a if free[h] and legal[a] else 0):
                for i in range(d):
                    gap[i] = (expected[a, i] - expected[b, i]) * legal[b]
                for i in range(d):
                    for j in range(d if gap[i] else 0):
                        variance += gap[i] * covs[h, i, j] * gap[j]
        pairs = max(n_legal * (n_legal - 1) / 2, 1.0)
        flattening, total = 1 / np.sqrt(1 + np.pi / 8 * variance / pairs), 0.0
        for a in range(n_actions):
            probs[h, a] = np.exp(flattening * (probs[h, a] - best))
            total += probs[h, a]
        weight = np.exp(log_weights[h] - top)
        mass += weight
        for a in range(n_actions):
            probs[h, a] /= total
            mixed[a] += weight * probs[h, a]
    for a in range(n_actions):
        mixed[a] /= mass
    return mixed


@kernel()
def _revise(
    features: Floats,
    rows: Ints,
    free: Bools,
    log_weights: Floats,
    means: Floats,
    covs: Floats,
    probs: Floats,
    log_prior: Floats,
    centres: Floats,
    spreads: Floats,
    drifts: Floats,
    action: int,
    forgetting: float,
) -> None:
    n_actions, d = probs.shape[1], means.shape[1]
    usual, gap, gain = np.empty(d), np.empty(d), np.empty(d)
    for h in range(len(means)):
        kept = forgetting * (log_weights[h] - log_prior[h])
        log_weights[h] = log_prior[h] + kept + np.log(max(probs[h, action], 1e-300))
        if not free[h]:
            continue
        expected, cov, drift = features[rows[h]], covs[h], drifts[h]
        # The move's Fisher information has a term of rank one for each action after the first:
        # its gap from the mean of those before it, as in a running variance.
        mass = probs[h, 0]
        for i in range(d):
            usual[i] = expected[0, i]
        for a in range(1, n_actions):
            share = probs[h, a] / (mass + probs[h, a]) if probs[h, a] else 0.0
            weight, mass, variance = share * mass, mass + probs[h, a], 0.0
            for i in range(d):
                gap[i], gain[i] = expected[a, i] - usual[i], 0
                usual[i] += share * gap[i]
            for i in range(d):
                for j in range(d if gap[i] else 0):
                    gain[j] += cov[i, j] * gap[i]
            for i in range(d):
                variance += gain[i] * gap[i]
            shrink = weight / (1 + weight * variance)
            for i in range(d):
                for j in range(d):
                    cov[i, j] -= shrink * gain[i] * gain[j]
        for i in range(d):
            surprise = expected[action, i] - usual[i]
            for j in range(d if surprise else 0):
                means[h, j] += cov[i, j] * surprise
        for i in range(d if drift else 0):
            for j in range(d):
                cov[i, j] += drift * (2 - drift) * (spreads[h, i, j] - cov[i, j])
            means[h, i] += drift * (centres[h, i] - means[h, i])
