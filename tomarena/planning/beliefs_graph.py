"""The beliefs that play can reach, as an ordinary MDP."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..model.arrays import Floats, Ints
from ..model.mdp import MDP
from .beliefs_problem import POMDP, Beliefs

BATCH = 500_000
CHANCES_PER_STATE, CHANCES = 100, (200_000, 5_000_000)
MAX_VALUES = 100_000_000
RESOLUTION = 1e-10  # beliefs that round alike are one, which closes chains such as Tiger's


class Children(NamedTuple):
    """Every belief that can follow some others in one step."""

    beliefs: sparse.csr_array  # (M, S)
    moves: Ints  # (M,) parent * A + action, in rising order
    chances: Floats  # (M,)


def children(problem: POMDP, beliefs: sparse.csr_array) -> Children:
    n_states, n_sights = problem.mdp.n_states, len(problem.widths)
    flow = (beliefs @ problem.moves).tocoo()
    heard, state = np.divmod(flow.col.astype(np.int64), n_states)
    ways = flow.row.astype(np.int64) * (problem.mdp.n_actions * problem.n_cues) + heard
    events, child = np.unique(ways * n_sights + problem.sights[state], return_inverse=True)
    chances = np.bincount(child, flow.data, len(events)).astype(np.float64)
    after = sparse.csr_array((flow.data / chances[child], (child, state)), (len(events), n_states))
    return Children(after, events // (n_sights * problem.n_cues), chances)


def batches(problem: POMDP, beliefs: sparse.csr_array) -> list[sparse.csr_array]:
    """Split beliefs into runs whose children are few enough to hold at once."""
    ways = problem.moves.indptr[beliefs.indices + 1] - problem.moves.indptr[beliefs.indices]
    batch = ways.cumsum()[beliefs.indptr[:-1]] // BATCH
    ends = [*np.unique(batch, return_index=True)[1].tolist(), len(batch)]
    return [beliefs] if len(ends) == 2 else [beliefs[a:b] for a, b in pairwise(ends)]


def fingerprints(states: Ints, probs: Floats) -> NDArray[np.uint64]:
    """Hash each state with its rounded chance. A belief's key is the sum over its states."""
    ticks = np.rint(probs / RESOLUTION).astype(np.uint64)
    mixed = (states.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15) + ticks
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)  # SplitMix64
    return np.asarray(mixed * (ticks > 0))


def keys(beliefs: sparse.csr_array) -> list[int]:
    if not beliefs.nnz:
        return []
    marks = fingerprints(beliefs.indices.astype(np.int64), beliefs.data)
    return list(np.add.reduceat(marks, beliefs.indptr[:-1]).tolist())


class Graph(NamedTuple):
    """A set of beliefs that no step leaves.

    Attributes:
        numbers: each belief's state in `mdp`, by its key.
    """

    mdp: MDP
    numbers: dict[int, int]

    def find(self, problem: POMDP, beliefs: Beliefs) -> Ints | None:
        """Return each belief's state in `mdp`, if all are there."""
        marks = fingerprints(problem.members(beliefs.sight), beliefs.probs)
        nodes = [self.numbers.get(key) for key in marks.sum(1).tolist()]
        return None if None in nodes else np.array(nodes)


def reachable(
    problem: POMDP, roots: sparse.csr_array, limit: int | None = None, copies: int = 1
) -> Graph | None:
    """Return all that can follow the roots, or None if they are too many.

    Args:
        limit: on their nonzero chances; by default it grows with the number of states.
        copies: how many tables of their action values must fit in memory.
    """
    if limit is None:
        limit = int(np.clip(CHANCES_PER_STATE * problem.mdp.n_states, *CHANCES))
    numbers: dict[int, int] = {}
    n_actions = problem.mdp.n_actions

    def admit(beliefs: sparse.csr_array) -> tuple[Ints, sparse.csr_array]:
        known = len(numbers)
        nodes = np.array([numbers.setdefault(key, len(numbers)) for key in keys(beliefs)], int)
        distinct, rows = np.unique(nodes, return_index=True)
        return nodes, beliefs[rows[distinct >= known]]

    layers, edges, first = [admit(roots)[1]], [], 0
    size = layers[0].nnz
    for layer in layers:  # which grows meanwhile
        for parents in batches(problem, layer):
            if size > limit or len(numbers) * n_actions * copies > MAX_VALUES:
                return None
            found = children(problem, parents)
            nodes, fresh = admit(found.beliefs)
            edges.append((found.chances, first * n_actions + found.moves, nodes))
            layers += [fresh] if fresh.nnz else []
            first, size = first + parents.shape[0], size + fresh.nnz
    beliefs = sparse.csr_array(sparse.vstack(layers))
    return Graph(belief_mdp(problem, beliefs, edges), numbers)


def belief_mdp(
    problem: POMDP, beliefs: sparse.csr_array, edges: list[tuple[Floats, Ints, Ints]]
) -> MDP:
    """Return the MDP over beliefs (N, S), given batches of (chances, moves, next beliefs)."""
    chances, moves, nodes = map(np.concatenate, zip(*edges, strict=True))
    mdp, n = problem.mdp, beliefs.shape[0]
    transitions = sparse.csr_array((chances, (moves, nodes)), (n * mdp.n_actions, n))
    features = beliefs @ mdp.features.reshape(mdp.n_states, -1)
    legal = mdp.legal[beliefs.indices[beliefs.indptr[:-1]]]
    return MDP(transitions, features.reshape(n, *mdp.features.shape[1:]), mdp.discount, legal=legal)
