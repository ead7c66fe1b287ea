"""Planning over beliefs: exact where few can be reached, and point-based otherwise."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ..model.arrays import Floats, finite
from ..model.checks import whole
from .beliefs_graph import Graph, reachable
from .beliefs_points import PointBased
from .beliefs_problem import POMDP, Beliefs
from .beliefs_sample import Sample
from .plan import plan

__all__ = ["POMDP", "BeliefPlanner", "Beliefs"]

MAX_DETOURS = 16
POINTS = 500


class BeliefPlanner:
    """The optimal value of each action at any belief, for D desires at once.

    Args:
        desires: feature weights (D, d), or (d,).
        discounts: (D,) or one number; by default the game's.
        opinions: the opening beliefs over worlds to plan from; None stands for the true odds.
        horizon: how many steps to look ahead, afresh at each step; by default no limit, or at
            discount 1 the game's `max_steps`.
        grid: interpolate between beliefs whose chances are multiples of 1 / grid (Lovejoy 1991).
        points: how many beliefs to sample if they are too many to list.
        limit: they are too many if their nonzero chances number more than this; see `reachable`.
    """

    def __init__(
        self,
        problem: POMDP,
        desires: ArrayLike,
        discounts: ArrayLike | None = None,
        opinions: Sequence[ArrayLike | None] = (None,),
        *,
        horizon: int | None = None,
        grid: int | None = None,
        points: int = POINTS,
        limit: int | None = None,
    ) -> None:
        self.problem = problem
        self._desires = np.array([problem.game.weights(row) for row in np.atleast_2d(desires)])
        given = finite(problem.mdp.discount if discounts is None else discounts, "discount")
        self._discounts = np.broadcast_to(given, len(self._desires))
        self._horizon = None if horizon is None else whole(horizon, "horizon", 1)
        self._grid = None if grid is None else whole(grid, "grid", 1)
        self._points = whole(points, "points", 1)
        self._limit = limit
        self._starts = problem.starts(opinions)
        self._roots = problem.openings(self._starts)
        if self._grid:
            sights = np.unique(problem.sights[self._roots.indices]).tolist()
            corners = [problem.spread(self._corners(self.opening(sight))[0]) for sight in sights]
            self._roots = sparse.csr_array(sparse.vstack(corners))
        self._solved: list[tuple[Graph, Floats]] = []
        self._sampled: PointBased | None = None
        self._solve(self._roots)

    def opening(self, sight: int) -> Beliefs:
        """Return the belief that each of the opinions leads to, as an episode opens."""
        return self.problem.opened(sight, self._starts)

    @property
    def exact(self) -> bool:
        """Whether every belief that play can reach was listed."""
        return self._sampled is None

    def _solve(self, roots: sparse.csr_array) -> None:
        graph = reachable(self.problem, roots, self._limit, len(self._desires))
        if graph is None:
            horizons = [self._lookahead(discount) for discount in self._discounts]
            sample = Sample(self.problem, self._roots, self._points, len(self._desires))
            self._sampled = PointBased(sample, self._desires, self._discounts, horizons)
            return
        mdp = graph.mdp
        q = np.empty((mdp.n_states, len(self._desires), mdp.n_actions))
        for discount in np.unique(self._discounts):
            rows = self._discounts == discount
            q[:, rows] = self._action_values(graph, self._desires[rows], discount)
        self._solved.append((graph, q))
        del self._solved[1:-MAX_DETOURS]

    def _lookahead(self, discount: float) -> int | None:
        """Return the horizon. Undiscounted values may have no bound, so they always get one."""
        return self._horizon or (self.problem.game.max_steps if discount == 1 else None)

    def _action_values(self, graph: Graph, desires: Floats, discount: float) -> Floats:
        mdp = graph.mdp
        rewards = np.where(mdp.legal[..., None], mdp.move_features @ desires.T, -np.inf)
        if horizon := self._lookahead(discount):
            later, ended = np.zeros((mdp.n_states, len(desires))), ~mdp.legal.any(1)
            for _ in range(horizon - 1):
                q = mdp.ahead(discount * later)
                q += rewards
                last, later = later, q.max(1)
                later[ended] = 0
                if np.array_equal(last, later):
                    break
        else:
            later = plan(mdp, desires, False, 1e-9, discount=discount).values.T
        return np.asarray(rewards + discount * mdp.ahead(later)).swapaxes(1, 2)

    def q(self, beliefs: Beliefs) -> Floats:
        """Return the value (B, D, A) of each action under each belief; -inf where illegal."""
        corners, shares = self._corners(beliefs)
        q = self._at(corners)
        if shares is None:
            return q
        legal = np.isfinite(q[0])
        return np.where(legal, np.tensordot(shares, np.where(legal, q, 0), 1), -np.inf)

    def _at(self, beliefs: Beliefs) -> Floats:
        for graph, q in self._solved:
            if (nodes := graph.find(self.problem, beliefs)) is not None:
                return q[nodes]
        if self._sampled is not None:
            return self._sampled.q(beliefs).swapaxes(0, 1)
        self._solve(self.problem.spread(beliefs))  # a surprise has led off every plan so far
        return self._at(beliefs)

    def _corners(self, beliefs: Beliefs) -> tuple[Beliefs, Floats | None]:
        """Return the beliefs to look up, and the share of each in each of those given."""
        if self._grid is None:
            return beliefs, None
        corners, shares = freudenthal(beliefs.probs, self._grid)
        return beliefs._replace(probs=corners), shares

    def value(self, opinion: ArrayLike | None = None) -> Floats:
        """Return what an episode is worth (D,) before its first percept, to one who thinks so."""
        problem, total = self.problem, np.zeros(len(self._desires))
        chances = np.bincount(problem.sights, problem.starts([opinion]).toarray()[0])
        for sight in np.flatnonzero(chances).tolist():
            q = self.q(problem.opening(sight, [opinion]))[0]
            total += chances[sight] * np.nan_to_num(q.max(1), neginf=0)
        return total


def freudenthal(probs: Floats, grid: int) -> tuple[Floats, Floats]:
    """Return grid beliefs (C, n), and shares (B, C) of them that average to each belief (B, n)."""
    n = probs.shape[1]
    tails = (grid * probs[:, ::-1].cumsum(1)[:, ::-1]).round(9)
    floors = np.floor(tails)
    order = np.argsort(floors - tails, 1, kind="stable")
    parts = np.take_along_axis(tails - floors, order, 1)
    weights = -np.diff(parts, prepend=1)  # of the corner that rounds up the k largest parts
    rows, k = weights.nonzero()
    raised = floors[rows] + (order.argsort(1)[rows] < k[:, None])
    corners, columns = np.unique(raised, axis=0, return_inverse=True)
    shares = np.zeros((len(probs), len(corners)))
    shares[rows, columns] = weights[rows, k]
    return -np.diff(corners, append=0).reshape(-1, n) / grid, shares
