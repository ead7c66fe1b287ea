"""A soft plan, linearised in the weights."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...model.arrays import Floats, Ints
from ...model.compiled import kernel
from ...planning.layout import Rows, rows_of
from ...planning.plan import Plan

_summing = kernel(fastmath={"contract", "reassoc"}, no_cfunc_wrapper=True)


@dataclass(frozen=True)
class Tangent:
    """The plan at a point z, and how it changes nearby; `tol` and `guess` are for the slopes."""

    z: Floats
    plan: Plan
    tol: float
    guess: Floats | None

    @cached_property
    def slopes(self) -> Floats:
        """dV/dweights (S, d)."""
        return np.ascontiguousarray(self.plan.value_gradient(self.tol, self.guess))

    def q_slopes(self, states: Ints) -> Floats:
        """Return dQ/dweights (n, A, d) in the given states alone."""
        mdp = self.plan.mdp
        return _q_slopes(rows_of(mdp), mdp.move_features, mdp.discount, self.slopes, states)


@_summing
def _q_slopes(
    rows: Rows, features: Floats, discount: float, slopes: Floats, states: Ints
) -> Floats:
    n_actions, d = (len(rows.starts) - 1) // len(slopes), slopes.shape[1]
    out = np.empty((len(states), n_actions, d))
    for i, state in enumerate(states):
        for a in range(n_actions):
            row = state * n_actions + a
            for j in range(d):
                out[i, a, j] = features[state, min(a, features.shape[1] - 1), j]
            for entry in range(rows.starts[row], rows.starts[row + 1]):
                chance = discount * rows.chances[entry]
                successor = rows.successors[entry]
                for j in range(d):
                    out[i, a, j] += chance * slopes[successor, j]
    return out


@_summing
def _residuals(counts: Floats, policy: Floats, q_slopes: Floats) -> tuple[Floats, Floats]:
    """Return the gradient, and a matrix whose Gram matrix is the information."""
    n, n_actions, d = q_slopes.shape
    gradient, rows, mean = np.zeros(d), np.empty((n * n_actions, d)), np.empty(d)
    for i in range(n):
        visits = 0.0
        for j in range(d):
            mean[j] = 0
        for a in range(n_actions):
            visits += counts[i, a]
            for j in range(d):
                mean[j] += policy[i, a] * q_slopes[i, a, j]
        for a in range(n_actions):
            count, weight = counts[i, a], np.sqrt(visits * policy[i, a])
            for j in range(d):
                centred = q_slopes[i, a, j] - mean[j]
                gradient[j] += count * centred
                rows[i * n_actions + a, j] = weight * centred
    return gradient, rows


def score(counts: Floats, policy: Floats, q_slopes: Floats) -> tuple[Floats, Floats]:
    """Return the log-likelihood's gradient and Fisher information, from some states' rows."""
    gradient, rows = _residuals(counts, policy, q_slopes)
    return gradient, rows.T @ rows
