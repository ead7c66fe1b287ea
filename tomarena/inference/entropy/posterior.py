"""The posterior over a soft actor's desire, and the Gauss-Newton steps that climb it.

Everything is in standard coordinates z, in which the prior is a unit Gaussian.
"""

import math

import numpy as np

from ...model.arrays import Bools, Floats
from ...model.checks import number
from ...model.estimate import Estimate, Gaussian
from ...model.mdp import MDP
from ...model.prior import DESIRE_SPREAD
from ...planning.evaluation import Endless
from ...planning.plan import plan
from .tangent import Tangent, score

WEAK = DESIRE_SPREAD
VAGUE = 1e4  # the spread of rewards that stands in for no prior at all
MAX_RETREATS = 20


class Coordinates:
    """Weights are centre + axes @ z. Without a prior, the `seen` states set the axes' scale."""

    def __init__(
        self, mdp: MDP, prior: Gaussian | float | None, seen: Bools | slice = slice(None)
    ) -> None:
        d, self.flat = mdp.n_features, prior is None
        self.centre: Floats = np.zeros(d)
        if isinstance(prior, Gaussian):
            if len(prior.mean) != d:
                raise ValueError(f"the prior is over {len(prior.mean)} weights, not the MDP's {d}")
            variances, directions = np.linalg.eigh(prior.cov)
            if variances[0] < -1e-9 * variances[-1] or not np.allclose(prior.cov, prior.cov.T):
                raise ValueError("the prior's cov must be symmetric and positive semi-definite")
            self.centre, self.axes = prior.mean, directions * np.sqrt(variances.clip(0))
        elif prior is None:
            self.axes = np.diag(VAGUE / _contrasts(mdp.move_features, seen))
        else:
            self.axes = np.eye(d) * number(prior, "prior, if not a Gaussian or None,", 0)

    def estimate(self, z: Floats, root: Floats, notes: list[str]) -> Estimate:
        """Return the Gaussian over weights, given its mean and `covariance_root` in z."""
        loose = np.flatnonzero((root**2).sum(1) > 1e-3).tolist()
        if self.flat and loose:
            notes = [
                *notes,
                f"the evidence does not determine weights {loose}: the likelihood has no maximum, "
                "or many; give a prior or more evidence",
            ]
        root = self.axes @ root
        return Estimate(desire=Gaussian(self.centre + self.axes @ z, root @ root.T), notes=notes)


def _contrasts(features: Floats, seen: Bools | slice) -> Floats:
    """Return the finest scale on which each feature tells moves apart, whatever its offset."""
    size, near = abs(features).max((0, 1)), features[seen]
    if not near.size:
        return np.where(size > 0, size, 1)
    scales = np.array([np.ptp(near, axis=1).max(0), np.ptp(near, axis=(0, 1)), size])
    real = scales > 1e-12 * size
    return np.where(size > 0, np.min(scales, 0, where=real, initial=np.inf), 1)


def covariance_root(information: Floats) -> Floats:
    """Return the posterior's principal axes as columns, each one standard deviation long."""
    strengths, directions = np.linalg.eigh(information)
    return np.asarray(directions / np.sqrt(1 + np.maximum(strengths, 0)))


class Ascent:
    """Climbs the posterior given action counts (S, A), from a tangent or else from the prior.

    Attributes:
        information, root: the Fisher information at the tangent, and its `covariance_root`.
        step: the Gauss-Newton step from there.
        distance: the squared length of that step, in posterior standard deviations.
    """

    def __init__(
        self, mdp: MDP, space: Coordinates, counts: Floats, start: Tangent | None = None
    ) -> None:
        self.mdp, self.space, self.counts = mdp, space, counts
        self._seen = np.flatnonzero(counts @ np.ones(mdp.n_actions))
        self._moves, self._n_moves = np.flatnonzero(counts), 1 + float(counts.sum())
        self.distance = 0.01 if start else np.inf
        self._widest = 1.0  # the largest standard deviation
        at = start if start and start.plan.mdp is mdp else self._begin(start)
        self._arrive(at, *self._differentiate(at))

    def climb(self, close_enough: float, max_steps: int) -> None:
        """Step until the distance is close enough, or no step makes progress."""
        for _ in range(max_steps):
            if self.distance <= close_enough or not self._advance():
                break

    def shortfall(self) -> str:
        """Return the note for a climb that stopped early."""
        edge = ", perhaps at the edge of bounded values" if self.mdp.discount == 1 else ""
        return (
            f"the fit did not converge: it stopped about {self.distance**0.5:.2g} standard "
            f"deviations short{edge}"
        )

    def near_edge(self) -> bool:
        """Return whether values are unbounded within two standard deviations."""
        points = self.tangent.z + 2 * np.hstack([self.root, -self.root]).T
        return self.mdp.discount == 1 and any(self._tangent(z, None) is None for z in points)

    def _advance(self) -> bool:
        """Take as much of the step as makes progress, if any does."""
        here, share = self.tangent, 1 / max(1, abs(self.step).max() * self.space.flat)
        for _ in range(MAX_RETREATS):
            there, promise = self._tangent(here.z + share * self.step, here), share * self.distance
            if there is None:
                if share < 0.01 and share * promise < 0.01:
                    break  # pressed against the edge of bounded values
                share *= 0.2
                continue
            if promise < 1e-3:
                # Heights would drown in the planner's tolerance, but slopes still show the way.
                derivatives = self._differentiate(there)
                rise = (promise + share * float(derivatives[0] @ self.step)) / 2
            else:
                derivatives, rise = None, self._height(there) - self._height(here)
            if rise > 0.15 * promise:
                self._arrive(there, *(derivatives or self._differentiate(there)))
                return True
            share *= max(promise / (2 * (promise - rise)), 0.2)  # the top of a parabola
        if here.plan.tol > 10 * self._tol() and (again := self._tangent(here.z, here)):
            self._arrive(again, *self._differentiate(again))  # A rough plan may have misled.
            return True
        return False

    def _height(self, at: Tangent) -> float:
        chances = at.plan.policy.take(self._moves)
        if chances.min(initial=1) == 0:
            return float(at.plan.log_likelihood(self.counts) - at.z @ at.z / 2)
        return float(self.counts.take(self._moves) @ np.log(chances) - at.z @ at.z / 2)

    def _differentiate(self, at: Tangent) -> tuple[Floats, Floats]:
        seen, axes = self._seen, self.space.axes
        counts, policy = self.counts.take(seen, 0), at.plan.policy.take(seen, 0)
        gradient, information = score(counts, policy, at.q_slopes(seen))
        return gradient @ axes - at.z, axes.T @ information @ axes

    def _arrive(self, at: Tangent, gradient: Floats, information: Floats) -> None:
        self.tangent, self.information, self.root = at, information, covariance_root(information)
        along, variances = gradient @ self.root, (self.root**2).sum(0)
        if self.space.flat:  # Where the evidence says nothing, the gradient is only noise.
            along[(variances > 0.5) & (abs(along) < 1)] = 0
            self._widest = math.sqrt(variances.max())
        self.step, self.distance = self.root @ along, float(along @ along)

    def _tol(self) -> float:
        """Return how exactly the next step needs its values."""
        return 0.01 * min(math.sqrt(max(self.distance, 1e-6) / self._n_moves), 1)

    def _tangent(self, z: Floats, near: Tangent | None) -> Tangent | None:
        """Plan at z; None if values are unbounded there."""
        weights, tol = self.space.centre + self.space.axes @ z, self._tol()
        values = slopes = None
        if near:
            slopes = near.slopes
            values = near.plan.values + slopes @ (weights - near.plan.weights)
        elif (mdp := self.mdp).discount < 1:  # what entropy alone is worth
            values = np.full(mdp.n_states, math.log(mdp.n_actions) / (1 - mdp.discount))
        # A residual in the slopes is magnified by 1 / (1 - discount).
        rough = min(0.4 * (1 - self.mdp.discount) ** 2, 1e-3)
        if self.space.flat:  # Only exact slopes can tell little evidence from none.
            rough = min(rough, 1e-8 * (1 / self._widest - 1))
        slope_tol = min(tol, 1e-8 + rough)
        try:
            return Tangent(z, plan(self.mdp, weights, tol=tol, start=values), slope_tol, slopes)
        except Endless:
            return None

    def _begin(self, near: Tangent | None) -> Tangent:
        origin = np.zeros(self.mdp.n_features)
        if found := self._tangent(near.z if near else origin, near):
            return found
        costly = _costly(self.mdp.move_features @ self.space.axes, self.mdp)
        for size in 2.0 ** np.arange(20):
            if found := self._tangent(size * costly, None):
                return found
        raise Endless(
            "at discount 1, no desire was found that keeps values bounded; let every state reach a "
            "terminal one and add a feature that can be a cost for each step, or lower the discount"
        )


def _costly(features: Floats, mdp: MDP) -> Floats:
    """Return weights that make every move cost 1 or more, or as nearly as squared error allows."""
    rows = np.broadcast_to(features, (*mdp.legal.shape, mdp.n_features))[mdp.legal]
    weights = np.zeros(mdp.n_features)
    for _ in range(20):
        excess = rows @ weights + 1
        weights -= np.linalg.lstsq(rows[excess > 0], excess[excess > 0])[0]
    return weights
