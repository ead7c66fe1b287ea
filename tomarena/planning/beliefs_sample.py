"""A few beliefs that stand for all, where too many can be reached."""

import numpy as np
from scipy import sparse

from ..model.arrays import Floats, Ints
from ..model.checks import TooLarge
from ..model.mdp import MDP
from .beliefs_graph import batches, belief_mdp, children, keys
from .beliefs_problem import POMDP, Beliefs

MAX_NUMBERS = 100_000_000
WALKERS = 32
DIGITS = 3  # a belief that rounds like one already sampled adds too little


class Sample:
    """Beliefs met on random walks from the roots, and an even one for each kind of sight.

    Sights with the same future, as when they differ only in the last reading, are of one *kind*
    and share their points.

    Args:
        copies: how many arrays as large as the points must fit in memory.

    Attributes:
        kind_of: the kind of each sight.
        members: (kinds, width), the states of one sight of each kind, padded.
        points: (P, width), in order of their `kinds` (P,); `firsts` has where each kind begins.
    """

    def __init__(
        self, problem: POMDP, roots: sparse.csr_array, count: int, copies: int = 1
    ) -> None:
        self.problem, self.kind_of = problem, _kinds(problem)
        self.sights: Ints = np.unique(self.kind_of, return_index=True)[1]
        self.widths: Ints = problem.widths[self.sights]
        width, n_kinds = int(self.widths.max()), len(self.sights)
        if (size := copies * width * (count + n_kinds * problem.mdp.n_actions)) > MAX_NUMBERS:
            raise TooLarge(
                f"planning over beliefs for {copies:,} desires, with up to {width:,} states that "
                f"look alike, needs {size:,} numbers, and the limit is {MAX_NUMBERS:,}; use fewer "
                "minds or points, or a smaller game"
            )
        self.members = np.zeros((n_kinds, width), np.int64)
        for kind, sight in enumerate(self.sights):
            self.members[kind, : self.widths[kind]] = problem.members(sight)
        even = (np.arange(width) < self.widths[:, None]) / self.widths[:, None]
        kinds, points = self._walked(np.arange(n_kinds), even, roots, count)
        order = kinds.argsort(kind="stable")
        self.kinds, self.points = kinds[order], points[order]
        self.firsts: Ints = self.kinds.searchsorted(np.arange(n_kinds + 1))

    def _walked(
        self, kinds: Ints, points: Floats, roots: sparse.csr_array, count: int
    ) -> tuple[Ints, Floats]:
        rng, found = np.random.default_rng(0), dict[tuple[int, bytes], Floats]()
        wanted, walkers = len(points) + count, roots[rng.permutation(roots.shape[0])[:count]]
        for _ in range(count + 1):
            for kind, point in zip(kinds.tolist(), points, strict=True):
                found.setdefault((kind, point.round(DIGITS).tobytes()), point)
            if len(found) >= wanted:
                break
            kinds, points = self._as_points(walkers)
            after = children(self.problem, walkers)
            # Each distinct belief is as likely to go on as any other, which favours the new.
            rows = np.unique(np.array(keys(after.beliefs), np.uint64), return_index=True)[1]
            rows = rng.permutation(rows)[: WALKERS - 1]
            fresh = rng.integers(roots.shape[0], size=WALKERS - len(rows))
            walkers = sparse.csr_array(sparse.vstack([after.beliefs[rows], roots[fresh]]))
        return np.array([kind for kind, _ in found]), np.array([*found.values()])

    def _as_points(self, beliefs: sparse.csr_array) -> tuple[Ints, Floats]:
        problem = self.problem
        parts = beliefs.data, problem.slots[beliefs.indices], beliefs.indptr
        points = sparse.csr_array(parts, (beliefs.shape[0], self.members.shape[1])).toarray()
        return self.kind_of[problem.sights[beliefs.indices[beliefs.indptr[:-1]]]], points

    def padded(self, beliefs: Beliefs) -> tuple[Ints, Floats]:
        """Return the kinds and points of some beliefs."""
        points = np.zeros((len(beliefs.probs), self.members.shape[1]))
        points[:, : beliefs.probs.shape[1]] = beliefs.probs
        return np.full(len(points), self.kind_of[beliefs.sight]), points

    def nearest(self, kinds: Ints, points: Floats) -> Ints:
        """Return the number of the sampled point of the same kind that is closest to each."""
        found = np.empty(len(kinds), np.int64)
        for kind in np.unique(kinds):
            own, rows = self.points[self.firsts[kind] : self.firsts[kind + 1]], kinds == kind
            closeness = 2 * points[rows] @ own.T - (own**2).sum(1)
            found[rows] = self.firsts[kind] + closeness.argmax(1)
        return found

    def mdp(self) -> MDP:
        """Return the MDP over the points, in which each new belief moves to the nearest."""
        rows, slots = self.points.nonzero()
        entries = self.points[rows, slots], (rows, self.members[self.kinds[rows], slots])
        beliefs = sparse.csr_array(entries, (len(self.points), self.problem.mdp.n_states))
        edges, first = [], 0
        for parents in batches(self.problem, beliefs):
            after = children(self.problem, parents)
            nodes = self.nearest(*self._as_points(after.beliefs))
            edges.append((after.chances, first + after.moves, nodes))
            first += parents.shape[0] * self.problem.mdp.n_actions
        return belief_mdp(self.problem, beliefs, edges)


def _kinds(problem: POMDP) -> Ints:
    moves, mdp = problem.moves.sorted_indices(), problem.mdp
    numbers: dict[tuple[bytes, ...], int] = {}
    kinds = np.empty(len(problem.widths), np.int64)
    for sight in range(len(kinds)):
        parts = []
        for state in problem.members(sight):
            span = slice(*moves.indptr[state : state + 2])
            parts += [moves.indices[span], moves.data[span], mdp.features[state]]
        kinds[sight] = numbers.setdefault(tuple(part.tobytes() for part in parts), len(numbers))
    return kinds
