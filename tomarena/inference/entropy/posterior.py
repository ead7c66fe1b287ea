"""The posterior over a soft actor's desire, and the Gauss-Newton steps that climb it.

Everything is in standard coordinates z, in which the prior is a unit Gaussian.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...model.arrays import Floats
from ...model.checks import number
from ...model.estimate import Estimate, Gaussian
from ...model.mdp import MDP
from ...model.prior import DESIRE_SPREAD
from ...planning.evaluation import Endless
from ...planning.plan import Plan, plan

WEAK = DESIRE_SPREAD
VAGUE = 1e4  # the spread of rewards that stands in for no prior at all
MAX_RETREATS = 20


class Coordinates:
    """Weights are centre + axes @ z."""

    def __init__(self, mdp: MDP, prior: Gaussian | float | None) -> None:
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
            sizes = abs(mdp.move_features).max((0, 1))
            self.axes = np.diag(VAGUE / np.where(sizes > 0, sizes, 1))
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


@dataclass(frozen=True)
class Tangent:
    """The plan at z, and how it changes nearby."""

    z: Floats
    plan: Plan
    guess: Floats | None  # at the slopes

    @cached_property
    def slopes(self) -> Floats:
        """dV/dweights (S, d)."""
        return self.plan.value_gradient(self.plan.tol / 10, self.guess)

    @cached_property
    def q_slopes(self) -> Floats:
        """dQ/dweights (S, A, d)."""
        return self.plan.q_gradient(self.slopes)


def score(counts: Floats, policy: Floats, q_slopes: Floats) -> tuple[Floats, Floats]:
    """Return the log-likelihood's gradient and Fisher information, from some states' rows."""
    centred = (q_slopes - policy[:, None] @ q_slopes).reshape(-1, q_slopes.shape[-1])
    expected = (counts.sum(1, keepdims=True) * policy).ravel()
    return counts.ravel() @ centred, centred.T * expected @ centred


def covariance_root(information: Floats) -> Floats:
    """Return the posterior's principal axes as columns, each one standard deviation long."""
    strengths, directions = np.linalg.eigh(information)
    return directions / np.sqrt(1 + np.maximum(strengths, 0))  # type: ignore[no-any-return]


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
        self._n_moves, self.distance = 1 + counts.sum(), np.inf
        self._arrive(start if start and start.plan.mdp is mdp else self._begin(start))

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

    def _advance(self) -> bool:
        """Take as much of the step as makes progress, if any does."""
        here, height, share = self.tangent, self._height(self.tangent), 1.0
        for _ in range(MAX_RETREATS):
            there = self._tangent(here.z + share * self.step, here)
            if there and share * self.distance < 1e-3:
                # Heights would drown in the planner's tolerance, but slopes still show the way.
                slope = float(self._differentiate(there)[0] @ self.step)
                rise = share * (self.distance + slope) / 2
            else:
                rise = self._height(there) - height if there else -np.inf
            if there and rise > 0.15 * share * self.distance:
                self._arrive(there)
                return True
            top = share * self.distance / (2 * (share * self.distance - rise))  # of a parabola
            share *= max(top, 0.2)
        return False

    def _height(self, at: Tangent) -> float:
        return float(at.plan.log_likelihood(self.counts) - at.z @ at.z / 2)

    def _differentiate(self, at: Tangent) -> tuple[Floats, Floats]:
        seen, axes = self._seen, self.space.axes
        gradient, information = score(self.counts[seen], at.plan.policy[seen], at.q_slopes[seen])
        return gradient @ axes - at.z, axes.T @ information @ axes

    def _arrive(self, at: Tangent) -> None:
        self.tangent, (gradient, self.information) = at, self._differentiate(at)
        self.root = covariance_root(self.information)
        along = gradient @ self.root
        if self.space.flat:  # Where the evidence says nothing, the gradient is only noise.
            along[(self.root**2).sum(0) > 0.5] = 0
        self.step, self.distance = self.root @ along, float(along @ along)

    def _tangent(self, z: Floats, near: Tangent | None) -> Tangent | None:
        """Plan at z, no more exactly than the next step needs; None if values are unbounded."""
        weights = self.space.centre + self.space.axes @ z
        tol = 1e-9 if self.space.flat else min(max(self.distance, 1e-2) / self._n_moves / 100, 1e-4)
        values = slopes = None
        if near:
            slopes = near.slopes
            values = near.plan.values + slopes @ (weights - near.plan.weights)
        try:
            return Tangent(z, plan(self.mdp, weights, tol=tol, start=values), slopes)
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
