"""Maximum entropy inverse correlated equilibrium (Waugh, Ziebart and Bagnell 2011).

It finds the most random joint play whose regret is no more than that of the play seen, whatever
the desire that all players share. Regrets are averaged over the states, as often as each was seen.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from ...model.arrays import Floats
from ...model.tables import Tables, joint_product
from ...planning.joint import logit
from .regret import regret_matrix

# The dual's maxima are smoothed less and less, so that a quasi-Newton method applies.
SMOOTHING = 10.0 ** -np.arange(1, 7)
ITERATIONS = 150
LOOSE = 1e9  # a slack, in typical regrets, that allows any play


def regrets(tables: Tables, totals: Sequence[Floats], counts: Floats) -> Floats:
    """Return each switch's mean gain in features under the counts (S, J): (switches, d)."""
    shares = counts.ravel() / max(counts.sum(), 1e-300)
    return np.asarray(shares @ regret_matrix(tables, totals)).reshape(-1, totals[0].shape[2])


def most_random(
    tables: Tables, totals: Sequence[Floats], visits: Floats, seen: Floats, slack: Floats
) -> tuple[Floats, Floats, float]:
    """Return the joint policy (S, J), the rough desire (d,), and the dual's optimum.

    Args:
        visits: (S,), the share of each state.
        seen: the `regrets` to stay within, which may come from another game.
        slack: (d,), by how much each may be passed in each feature: the dual's L1 penalty.
    """
    matrix, legal = regret_matrix(tables, totals), joint_product(tables.legal)
    d, states = seen.shape[1], np.flatnonzero(visits)
    local = matrix[(states[:, None] * tables.n_joint + np.arange(tables.n_joint)).ravel()]
    # Each weight is scaled by the size of its regrets, which differ greatly between switches.
    shares = (visits[states, None] * legal[states] / legal[states].sum(1, keepdims=True)).ravel()
    sizes = np.sqrt(shares @ local.power(2))
    magnitudes = np.max([abs(total[states]).max((0, 1)) for total in totals], 0)
    real = (sizes.reshape(-1, d) > 1e-9 * magnitudes).ravel()  # the rest are rounding
    scale = np.divide(1, sizes, out=np.zeros_like(sizes), where=real)
    # The penalty is taken in each feature's largest regret, so that no unit matters.
    units = np.tile(sizes.reshape(-1, d).max(0), len(sizes) // d)
    units[units == 0] = 1
    penalties = np.minimum(np.tile(slack, len(sizes) // d) / units, LOOSE)
    hull = np.unique(seen, axis=0)

    def dual(scaled: Floats, smoothing: float) -> tuple[float, Floats]:
        w = scaled * scale
        worst, peaks = logit(w.reshape(-1, d) @ hull.T / smoothing, np.ones(len(hull), bool))
        policy, normalisers = logit(-(local @ w).reshape(-1, tables.n_joint), legal[states])
        size = np.hypot(w * units, smoothing)
        value = smoothing * peaks.sum() + visits[states] @ normalisers + penalties @ size
        slope = (worst @ hull).ravel() - (visits[states, None] * policy).ravel() @ local
        return value, (slope + penalties * units**2 * w / size) * scale

    scaled, value = np.zeros(matrix.shape[1]), 0.0
    for smoothing in SMOOTHING:
        budget = {"maxiter": ITERATIONS, "ftol": 1e-14, "gtol": 1e-8}
        found = minimize(dual, scaled, (smoothing,), "L-BFGS-B", True, options=budget)  # type: ignore[call-overload]
        scaled, value = found.x, found.fun
    weights = scaled * scale
    joint = logit(-(matrix @ weights).reshape(legal.shape), legal)[0]
    return joint, weights.reshape(-1, d).sum(0), float(value)
