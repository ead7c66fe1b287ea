"""The conditional logit (McFadden 1974), to which most of these methods reduce."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...model.arrays import Bools, Floats
from ...model.estimate import Gaussian
from ...planning.joint import logit

ITERATIONS, HALVINGS = 100, 30
SETTLED = 1e-10  # nats that a further step would gain


class Score(NamedTuple):
    """A log-likelihood with its gradient and Fisher information."""

    height: float
    gradient: Floats
    information: Floats


class Fit(NamedTuple):
    """The most probable weights, with the curvature there of the posterior and of the data."""

    mean: Floats
    cov: Floats
    information: Floats
    settled: bool = True


def centred(slopes: Floats, policy: Floats) -> Floats:
    """Turn the slopes (N, A, d) of action values into those of log-probabilities."""
    return slopes - policy[:, None] @ slopes


def score(policy: Floats, slopes: Floats, counts: Floats) -> Score:
    """Score counts (N, A) under a logit policy whose action values have the given slopes."""
    turns = centred(slopes, policy).reshape(-1, slopes.shape[2])
    expected = (counts.sum(1, keepdims=True) * policy).ravel()
    height = np.vdot(counts, np.log(np.maximum(policy, 1e-300)))
    return Score(float(height), counts.ravel() @ turns, turns.T * expected @ turns)


def root(cov: Floats) -> Floats:
    """Return L, (d, rank), with L L' = cov."""
    scale = np.sqrt(cov.diagonal())
    unit = np.where(scale > 0, scale, 1)
    variances, axes = np.linalg.eigh(cov / np.outer(unit, unit))
    kept = variances > 1e-12
    return np.asarray(scale[:, None] * axes[:, kept] * np.sqrt(variances[kept]))


def climb(
    likelihood: Callable[[Floats], Score | None],
    prior: Gaussian,
    start: Floats | None = None,
    iterations: int = ITERATIONS,
) -> Fit:
    """Maximise the posterior by Fisher scoring. A weight with no prior variance stays fixed.

    `likelihood` returns None where it is undefined, which it must not be at the start.
    """
    axes = root(prior.cov)
    z = np.zeros(axes.shape[1]) if start is None else np.linalg.lstsq(axes, start - prior.mean)[0]
    here = likelihood(prior.mean + axes @ z)
    assert here is not None
    for remaining in range(iterations, -1, -1):
        strengths, turn = np.linalg.eigh(axes.T @ here.information @ axes)
        half = turn / np.sqrt(1 + np.maximum(strengths, 0))
        gradient = axes.T @ here.gradient - z
        step = half @ (gradient @ half)
        settled = step @ gradient < SETTLED * (1 - here.height / 1e3)
        if settled or not remaining:
            break
        for _ in range(HALVINGS):
            there = likelihood(prior.mean + axes @ (z + step))
            gain = there and there.height - here.height - step @ (z + step / 2)
            if there and gain and gain > step @ gradient / 10:
                z, here = z + step, there
                break
            step /= 2
        else:
            settled = gradient @ half @ half.T @ gradient < 1e-4  # only rounding is in the way
            break
    spread = axes @ half
    return Fit(prior.mean + axes @ z, spread @ spread.T, here.information, bool(settled))


@dataclass(frozen=True)
class Choices:
    """N situations, in which the actions' values are linear in the weights.

    Attributes:
        slopes: (N, A, d).
        offsets, legal: (N, A).
    """

    slopes: Floats
    offsets: Floats
    legal: Bools

    def __getitem__(self, rows: Bools | slice) -> "Choices":
        return Choices(self.slopes[rows], self.offsets[rows], self.legal[rows])

    def values(self, weights: Floats) -> Floats:
        return self.slopes @ weights + self.offsets

    def policy(self, weights: Floats) -> Floats:
        return logit(self.values(weights), self.legal)[0]

    def predictive(self, mean: Floats, cov: Floats) -> Floats:
        """Return the policy averaged over normal weights, by the cubature rule."""
        axes = root(cov)
        reach = np.sqrt(axes.shape[1]) * axes
        points = mean[:, None] + np.hstack([reach, -reach]) if reach.size else mean[:, None]
        values = np.moveaxis(self.slopes @ points, 2, 0) + self.offsets
        return np.asarray(logit(values, self.legal)[0].mean(0))

    def fit(self, counts: Floats, prior: Gaussian, start: Floats | None = None) -> Fit:
        """Fit the weights to counts (N, A); the problem is concave."""
        rows = np.asarray(counts.any(1))
        seen, counts = self[rows], counts[rows]

        def likelihood(weights: Floats) -> Score:
            values = seen.values(weights)
            policy, normaliser = logit(values, seen.legal)
            # Exact even where a probability underflows, so that a far start still climbs.
            height = float(np.vdot(counts, values - normaliser[:, None]))
            return score(policy, seen.slopes, counts)._replace(height=height)

        return climb(likelihood, prior, start)
