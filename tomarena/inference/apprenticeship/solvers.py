"""Four ways to mix best policies until the mixture matches or beats a demonstrator."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...model.arrays import Floats
from ...planning.zero_sum import solve_matrix
from .hedge import Hedge
from .pool import Pool, nearest_mix
from .problem import NEGLIGIBLE, Problem

# On resuming, MWAL counts its past as at most this many rounds, so that it can follow new evidence.
REMEMBERED_ROUNDS = 50


class Solution(NamedTuple):
    """A mixture, and the state from which a solver resumes.

    Attributes:
        value: the mixture's margin over the demonstrator under the worst reward, as scaled.
        ceiling: what no mixture's margin exceeds, as far as this run has shown.
    """

    pool: Pool
    desire: Floats
    value: float
    ceiling: float
    hedge: Hedge | None = None


def _opening(problem: Problem, warm: Solution | None) -> Pool:
    """Return the earlier mixture or, without one, the policy of someone who wants nothing."""
    pool = Pool(problem, warm and warm.pool)
    if not pool.members:
        pool.add(problem.reply(np.zeros(len(problem.scales))), 1)
    return pool


def _solution(pool: Pool, value: float, ceiling: float, hedge: Hedge | None = None) -> Solution:
    pool.thin()
    return Solution(pool, pool.weights @ pool.desires, value, max(ceiling, value), hedge)


def indifferent(problem: Problem) -> Solution:
    """Solve a problem in which no policy changes any feature."""
    return _solution(_opening(problem, None), 0, 0)


def mwal(
    problem: Problem, iterations: int, warm: Solution | None = None, rate: str = "adaptive"
) -> Solution:
    """Multiplicative weights against best replies (Syed & Schapire 2007)."""
    hedge = Hedge(np.zeros(len(problem.axes)), problem.discount, rate, iterations)
    pool, ceiling = Pool(problem, warm and warm.pool), np.inf
    if warm and warm.hedge:
        # The past rounds are scored afresh, against the demonstrator as now known.
        hedge.rounds = min(warm.hedge.rounds, REMEMBERED_ROUNDS)
        hedge.gap = warm.hedge.gap * hedge.rounds / warm.hedge.rounds
        hedge.totals = hedge.rounds * problem.margins(pool.weights @ pool.expectations)
        hedge.planned += hedge.rounds
    for _ in range(iterations):
        weights = hedge.weights()
        member = problem.reply(weights @ problem.axes)
        margins = problem.margins(member.expectations)
        ceiling = min(ceiling, float(weights @ margins))
        hedge.update(margins)
        pool.add(member, 1 / hedge.rounds)
    return _solution(pool, hedge.totals.min() / hedge.rounds, ceiling, hedge)


def lpal(
    problem: Problem, iterations: int, warm: Solution | None = None, tol: float = 1e-6
) -> Solution:
    """Solve Syed, Bowling & Schapire's (2008) linear program by generating its columns.

    Its feasible occupancies are the mixtures of policies. So it is solved over the policies found
    so far, and a best reply to the dual weights either improves on them or proves them optimal.
    """
    pool, ceiling = _opening(problem, warm), np.inf
    for remaining in range(iterations, -1, -1):
        value, pool.weights, duals = solve_matrix(problem.margins(pool.expectations))
        if remaining:
            member = problem.reply(duals @ problem.axes)
            reach = float(duals @ problem.margins(member.expectations))
            ceiling = min(ceiling, reach)
            if reach <= value + tol:
                found = _solution(pool, value, ceiling)
                # Duals that cancel on opposite axes say only that the demonstrator is matched.
                return found._replace(desire=member.desire) if member.desire.any() else found
            pool.add(member, 0)
    return _solution(pool, value, ceiling)


def projection(
    problem: Problem, iterations: int, warm: Solution | None = None, tol: float = 1e-6
) -> Solution:
    """Step along the line to each new policy, as near the target as it goes (Abbeel & Ng 2004)."""

    def weigh(points: Floats, weights: Floats) -> Floats:
        here = weights @ points
        line = points[-1] - here
        share = np.clip(-(here @ line) / (line @ line), 0, 1)
        return np.append((1 - share) * weights[:-1], share)

    return _approach(_opening(problem, warm), iterations, tol, weigh)


def max_margin(
    problem: Problem, iterations: int, warm: Solution | None = None, tol: float = 1e-6
) -> Solution:
    """Separate the target from all policies so far by the widest margin (Abbeel & Ng 2004).

    That quadratic program's dual is to find the nearest point of their convex hull.
    """
    pool = _opening(problem, warm)
    pool.weights = nearest_mix(_offsets(pool))
    return _approach(pool, iterations, tol, lambda points, _: nearest_mix(points))


def _offsets(pool: Pool) -> Floats:
    return (pool.expectations - pool.problem.target) @ pool.problem.features.T


def _approach(
    pool: Pool, iterations: int, tol: float, weigh: Callable[[Floats, Floats], Floats]
) -> Solution:
    """Reply to the direction of the target, and reweigh. The value is minus the distance left."""
    problem, ceiling = pool.problem, 0.0
    for _ in range(iterations):
        here = pool.weights @ _offsets(pool)
        distance = float(np.linalg.norm(here))
        if distance <= max(tol, NEGLIGIBLE):
            break
        direction = -here / distance @ problem.features
        member = problem.reply(direction)
        reach = float(direction @ (member.expectations - problem.target))
        ceiling = min(ceiling, reach)
        if reach + distance <= max(tol, NEGLIGIBLE):  # a noisy target may be out of reach
            return _solution(pool, -distance, ceiling)._replace(desire=member.desire)
        pool.add(member, 0)
        pool.weights = weigh(_offsets(pool), pool.weights)
    return _solution(pool, -float(np.linalg.norm(pool.weights @ _offsets(pool))), ceiling)
