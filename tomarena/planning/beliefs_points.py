"""Point-based value iteration (Pineau, Gordon and Thrun 2003), for beliefs too many to list.

Each sampled belief keeps one vector: the worth, in each state of its sight, of a plan that can
really be followed. So values are lower bounds, and are defined at every belief.
"""

import math

import numpy as np
from scipy import sparse

from ..model.arrays import Bools, Floats, Ints
from ..model.checks import TooLarge
from ..model.compiled import kernel
from .beliefs_graph import children, keys
from .beliefs_problem import POMDP, Beliefs

MAX_NUMBERS = 100_000_000
WALKERS = 32
MAX_SEARCHES = 200
REPEATS = 15  # cheap sweeps, which keep each point's plan, after each search for better ones
TOLERANCE = 1e-7


class PointBased:
    """Values for D desires.

    Args:
        points: how many beliefs to sample, besides one for each sight.
        horizon: the number of steps to plan for; without one, discounts must be below 1.
    """

    def __init__(
        self,
        problem: POMDP,
        roots: sparse.csr_array,
        desires: Floats,
        discounts: Floats,
        points: int,
        horizon: int | None = None,
    ) -> None:
        self._problem, self._discounts, mdp = problem, discounts, problem.mdp
        self._kinds, self._models = _kinds(problem)
        width = int(problem.widths.max())
        size = len(desires) * ((points + len(self._models)) * width + mdp.legal.size)
        if size > MAX_NUMBERS:
            raise TooLarge(
                f"planning over beliefs for {len(desires):,} desires, with up to {width:,} states "
                f"that look alike, needs {size:,} numbers, and the limit is {MAX_NUMBERS:,}; use "
                "fewer minds or points, or a smaller game"
            )
        self._rules = _blocks(problem, self._kinds, self._models)
        members = np.zeros((len(self._models), width), int)
        for kind, sight in enumerate(self._models):
            members[kind, : problem.widths[sight]] = problem.members(sight)
        self._legal = mdp.legal[members[:, 0]]
        features = np.broadcast_to(
            mdp.move_features[members], (*members.shape, mdp.n_actions, mdp.n_features)
        )
        self._rewards = np.ascontiguousarray(np.einsum("kwad,md->mkaw", features, desires))

        kinds, self._points = self._sample(roots, points, width)
        self._point_kinds = kinds
        self._firsts = kinds.searchsorted(np.arange(len(self._models) + 1))
        self._vectors = np.array([self._solve(mind, horizon) for mind in range(len(desires))])

    def _sample(self, roots: sparse.csr_array, count: int, width: int) -> tuple[Ints, Floats]:
        """Gather beliefs along random walks from the roots, and the even belief of each sight."""
        problem, rng = self._problem, np.random.default_rng(0)
        found: dict[tuple[int, bytes], Floats] = {}

        def note(kind: int, slots: Ints, probs: Floats) -> None:
            point = np.zeros(width)
            point[slots] = probs
            found.setdefault((kind, point.round(3).tobytes()), point)

        for kind, size in enumerate(problem.widths[self._models]):
            note(kind, np.arange(size), np.full(size, 1 / size))
        wanted, walkers = len(found) + count, roots
        memory = min(self._discounts.max(), 0.99)
        for _ in range(count):
            for first, last in zip(walkers.indptr, walkers.indptr[1:], strict=False):
                states = walkers.indices[first:last]
                kind = self._kinds[problem.sights[states[0]]]
                note(kind, problem.slots[states], walkers.data[first:last])
            if len(found) >= wanted:
                break
            after = children(problem, walkers)
            # Each distinct belief is as likely to go on as any other, which favours the new.
            rows = np.unique(keys(after.beliefs), return_index=True)[1]
            rows = rng.permutation(rows)[: rng.binomial(WALKERS, memory)]
            fresh = rng.integers(roots.shape[0], size=WALKERS - len(rows))
            walkers = sparse.csr_array(sparse.vstack([after.beliefs[rows], roots[fresh]]))
        kinds = np.array([kind for kind, _ in found])
        order = kinds.argsort(kind="stable")
        return kinds[order], np.array([*found.values()])[order]

    def _solve(self, mind: int, horizon: int | None) -> Floats:
        points, kinds = self._points, self._point_kinds
        rewards, discount = self._rewards[mind], self._discounts[mind]
        actions = np.zeros(len(points), np.int64)
        onward = np.zeros((len(points), np.diff(self._rules[0]).max(initial=1)), np.int64)

        def backed_up(vectors: Floats, search: bool) -> Floats:
            if search:
                given = self._firsts, self._legal, rewards, discount, vectors, *self._rules
                _search(points, kinds, *given, actions, onward)
            return _follow(kinds, actions, onward, rewards, discount, vectors, *self._rules)

        vectors = np.zeros_like(points)
        if horizon:
            for _ in range(horizon - 1):
                vectors = backed_up(vectors, True)
            return vectors
        live = self._legal.any(1)[kinds]
        vectors[live] = min(rewards.min(), 0) / (1 - discount)
        tolerance = TOLERANCE * abs(rewards).max()
        for _ in range(MAX_SEARCHES * math.ceil(0.05 / (1 - discount))):
            for sweep in range(1 + REPEATS):
                better = backed_up(vectors, search=not sweep)
                gains = np.einsum("pw,pw->p", better - vectors, points) * live
                vectors[live & (gains >= 0)] = better[live & (gains >= 0)]
                if not sweep and gains.max() <= tolerance:
                    return vectors
        return vectors

    def q(self, beliefs: Beliefs) -> Floats:
        """Return the value (D, B, A) of each action, looking one step ahead."""
        points = np.zeros((len(beliefs.probs), self._points.shape[1]))
        points[:, : beliefs.probs.shape[1]] = beliefs.probs
        kinds = np.full(len(points), self._kinds[beliefs.sight])
        actions = np.zeros(len(points), np.int64)
        onward = np.zeros((len(points), np.diff(self._rules[0]).max(initial=1)), np.int64)
        minds = zip(self._rewards, self._discounts, self._vectors, strict=True)
        given = points, kinds, self._firsts, self._legal
        return np.array([_search(*given, *mind, *self._rules, actions, onward) for mind in minds])


def _kinds(problem: POMDP) -> tuple[Ints, Ints]:
    """Group sights whose futures are the same, as when they differ only in the last reading.

    Returns:
        The kind of each sight, and one sight of each kind.
    """
    moves, mdp = problem.moves, problem.mdp
    numbers: dict[bytes, int] = {}
    kinds = np.empty(len(problem.widths), np.int64)
    moves.sort_indices()
    for sight in range(len(kinds)):
        parts = []
        for state in problem.members(sight):
            span = slice(*moves.indptr[state : state + 2])
            parts += [moves.indices[span], moves.data[span], mdp.features[state], mdp.legal[state]]
        kinds[sight] = numbers.setdefault(b"".join(map(np.ndarray.tobytes, parts)), len(numbers))
    return kinds, np.unique(kinds, return_index=True)[1]


def _blocks(problem: POMDP, kinds: Ints, models: Ints) -> tuple[Ints, Ints, Ints, Ints, Floats]:
    """Sort the transitions into a block for each kind, action, cue and next sight.

    Returns:
        The first block of each (kind, action); each block's next kind; each block's first entry;
        and each entry's slots (from, to) and chance.
    """
    (states,) = np.isin(problem.sights, models).nonzero()
    entries, n_sights = problem.moves[states].tocoo(), len(kinds)
    heard, after = np.divmod(entries.col.astype(np.int64), problem.mdp.n_states)
    before, n_actions = states[entries.row], problem.mdp.n_actions
    ways = kinds[problem.sights[before]] * n_actions * problem.n_cues + heard
    events = ways * n_sights + problem.sights[after]
    order = events.argsort(kind="stable")
    blocks, firsts = np.unique(events[order], return_index=True)
    moves = blocks // (n_sights * problem.n_cues)
    return (
        moves.searchsorted(np.arange(len(models) * n_actions + 1)),
        kinds[blocks % n_sights],
        np.append(firsts, len(order)),
        np.column_stack([problem.slots[before], problem.slots[after]])[order],
        entries.data[order],
    )


@kernel(fastmath={"reassoc", "contract"})
def _search(
    points: Floats,
    kinds: Ints,
    firsts: Ints,
    legal: Bools,
    rewards: Floats,
    discount: float,
    vectors: Floats,
    blocks: Ints,
    next_kinds: Ints,
    entries: Ints,
    slots: Ints,
    chances: Floats,
    actions: Ints,
    onward: Ints,
) -> Floats:
    """Return Q (P, A), and note each point's best action and the vector to follow each percept."""
    n_actions, width = legal.shape[1], points.shape[1]
    q = np.full((len(points), n_actions), -np.inf)
    child, picks = np.empty(width), np.zeros(onward.shape[1], np.int64)
    for p in range(len(points)):
        top = -np.inf
        for action in range(n_actions):
            if not legal[kinds[p], action]:
                continue
            move, value = kinds[p] * n_actions + action, 0.0
            for w in range(width):
                value += points[p, w] * rewards[kinds[p], action, w]
            for block in range(blocks[move], blocks[move + 1]):
                child[:] = 0
                mass = 0.0
                for e in range(entries[block], entries[block + 1]):
                    flow = points[p, slots[e, 0]] * chances[e]
                    child[slots[e, 1]] += flow
                    mass += flow
                first, best = firsts[next_kinds[block]], -np.inf
                for v in range(first, firsts[next_kinds[block] + 1] if mass else first + 1):
                    worth = 0.0
                    for w in range(width):
                        worth += child[w] * vectors[v, w]
                    if worth > best:
                        best, picks[block - blocks[move]] = worth, v
                value += discount * best
            q[p, action] = value
            if value > top:
                top, actions[p] = value, action
                for k in range(len(picks)):
                    onward[p, k] = picks[k]
    return q


@kernel()
def _follow(
    kinds: Ints,
    actions: Ints,
    onward: Ints,
    rewards: Floats,
    discount: float,
    vectors: Floats,
    blocks: Ints,
    next_kinds: Ints,
    entries: Ints,
    slots: Ints,
    chances: Floats,
) -> Floats:
    """Return the vectors of taking each point's action and then following its chosen vectors."""
    result = np.zeros_like(vectors)
    for p in range(len(kinds)):
        move = kinds[p] * rewards.shape[1] + actions[p]
        if blocks[move] < blocks[move + 1]:
            for w in range(vectors.shape[1]):
                result[p, w] = rewards[kinds[p], actions[p], w]
        for block in range(blocks[move], blocks[move + 1]):
            v = onward[p, block - blocks[move]]
            for e in range(entries[block], entries[block + 1]):
                result[p, slots[e, 0]] += discount * chances[e] * vectors[v, slots[e, 1]]
    return result
