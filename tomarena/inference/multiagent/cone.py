"""Inverse game theory (Kuleshov and Schrijvers 2015): desires under which no switch pays."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from ...model.arrays import Floats
from ...model.tables import Tables
from .regret import gains, played

ZERO = 1e-7


class Cone(NamedTuple):
    """The desires, scaled into [-1, 1], that make the play seen a correlated equilibrium.

    Attributes:
        desire: one under which every switch loses the most; failing any, a central one.
        low, high: each weight's feasible range.
        margin: what every switch loses under `desire`, in each visit to its state.
        level: whether all of these desires leave the player indifferent to every switch.
        slack: the regret that is left in each round, where no desire removes it all.
    """

    desire: Floats
    low: Floats
    high: Floats
    margin: float = 0.0
    level: bool = False
    slack: float = 0.0


def feasible(tables: Tables, totals: Floats, counts: Floats, player: int, anchor: Floats) -> Cone:
    """Return one player's cone, from its features (S, J, d) and the counts (S, J).

    Where noise has left only indifference, and none that favours `anchor`, a desire's product with
    that is fixed at 1, and the total regret is minimised instead.
    """
    switches, shares = _switches(tables, totals, counts, player)
    n, d = switches.shape
    stable = {"A_ub": switches, "b_ub": np.zeros(n), "bounds": [(-1, 1)] * d}
    ends = _extremes(d, **stable)
    low, high = ends[:d].diagonal(), ends[d:].diagonal()
    if not n:
        return Cone(np.zeros(d), low, high, level=True)
    loses, bounds = np.column_stack([switches, np.ones(n)]), [(-1, 1)] * d + [(0, None)]
    best = _solve(-np.eye(d + 1)[d], A_ub=loses, b_ub=np.zeros(n), bounds=bounds)
    if best[d] > ZERO:
        return Cone(best[:d], low, high, margin=float(best[d]))
    keenest = _solve(shares @ switches, **stable)
    if shares @ switches @ keenest < -ZERO:
        return Cone((keenest + ends.mean(0)) / 2, low, high)
    if anchor.any() and anchor @ _solve(-anchor, **stable) <= ZERO:
        return _least_regret(switches, shares, anchor)
    return Cone(ends.mean(0), low, high, level=True)


def _switches(tables: Tables, totals: Floats, counts: Floats, player: int) -> tuple[Floats, Floats]:
    """Return the mean gain (N, d) of each switch from a move seen, and its state's share (N,)."""
    rows, count = np.flatnonzero(counts), tables.n_actions[player]
    moves = rows // tables.n_joint * count + played(tables, player, rows)
    seen, which = np.unique(moves, return_inverse=True)
    states, own = np.divmod(seen, count)
    summed = np.zeros((len(seen), count, totals.shape[2]))
    np.add.at(summed, which, gains(tables, totals, player, rows) * counts.flat[rows][:, None, None])
    visits = counts.sum(1)[states]
    real = tables.legal[player][states] & (np.arange(count) != own[:, None])
    return (summed / visits[:, None, None])[real], visits[real.nonzero()[0]] / counts.sum()


def _least_regret(switches: Floats, shares: Floats, anchor: Floats, reach: float = 100) -> Cone:
    n, d = switches.shape
    cost = np.append(np.zeros(d), shares)
    excess = sparse.hstack([sparse.csr_array(switches), -sparse.eye_array(n)])
    limit = reach / abs(anchor).max()
    fixed = {
        "A_eq": [np.append(anchor, np.zeros(n))],
        "b_eq": [1],
        "bounds": [(-limit, limit)] * d + [(0, None)] * n,
    }
    slack = float(cost @ _solve(cost, A_ub=excess, b_ub=np.zeros(n), **fixed))
    as_good = sparse.vstack([excess, sparse.csr_array(cost[None])])
    ends = _extremes(d, A_ub=as_good, b_ub=np.append(np.zeros(n), slack * (1 + ZERO)), **fixed)
    return Cone(ends.mean(0), ends[:d].diagonal(), ends[d:].diagonal(), slack=slack)


def _extremes(d: int, **program: Any) -> Floats:
    """Return the points (2 d, d) at which each weight is least, and then greatest."""
    axes = np.eye(d, len(program["bounds"]))
    return np.array([_solve(cost, **program)[:d] for cost in (*axes, *-axes)])


def _solve(cost: Floats, **program: Any) -> Floats:
    found = linprog(cost, **program)
    if not found.success:
        raise ValueError(f"the inverse game's linear program failed: {found.message}")
    return np.asarray(found.x + 0.0)
