"""Point-based value iteration (Pineau, Gordon and Thrun 2003), for beliefs too many to list.

Each sampled belief keeps one vector: the worth, in each state of its sight, of a plan that can
really be followed. So values are lower bounds, and are defined at every belief.
"""

import math
from collections.abc import Sequence

import numpy as np

from ..model.arrays import Bools, Floats, Ints
from .beliefs_kernels import Blocks, Choices, follow, search
from .beliefs_problem import Beliefs
from .beliefs_sample import Sample

REPEATS = 15  # cheap sweeps, which keep each point's plan, after each search for better ones
TOLERANCE = 1e-7  # of the largest reward
MAX_SEARCHES = 2000


class PointBased:
    """Values for D desires. One without a horizon must have a discount below 1."""

    def __init__(
        self, sample: Sample, desires: Floats, discounts: Floats, horizons: Sequence[int | None]
    ) -> None:
        self._sample, self._discounts, self._rules = sample, discounts, _blocks(sample)
        mdp = sample.problem.mdp
        self._legal: Bools = mdp.legal[sample.members[:, 0]]
        paid = np.einsum("kwad,md->mkaw", mdp.move_features[sample.members], desires)
        shape = len(desires), *self._legal.shape, sample.members.shape[1]
        self._rewards = np.array(np.broadcast_to(paid, shape), order="C")
        self._vectors = np.array([self._solve(*each) for each in enumerate(horizons)])

    def _search(
        self, mind: int, vectors: Floats, kinds: Ints, points: Floats
    ) -> tuple[Floats, Choices]:
        """Return Q (P, A) at the points, and the best plans there."""
        ways = np.diff(self._rules.blocks).max(initial=1)
        choices = Choices(np.zeros(len(kinds), np.int64), np.zeros((len(kinds), ways), np.int64))
        layout = self._sample.firsts, self._sample.widths, self._legal
        wants = self._rewards[mind], self._discounts[mind]
        return search(points, kinds, *layout, *wants, vectors, self._rules, choices), choices

    def _solve(self, mind: int, horizon: int | None) -> Floats:
        kinds, points = self._sample.kinds, self._sample.points
        rewards, discount = self._rewards[mind], self._discounts[mind]
        vectors = np.zeros_like(points)
        if horizon:
            for _ in range(horizon - 1):
                _, choices = self._search(mind, vectors, kinds, points)
                vectors = follow(kinds, choices, rewards, discount, vectors, self._rules)
            return vectors
        vectors[self._legal[kinds].any(1)] = min(rewards.min(), 0) / (1 - discount)
        for _ in range(min(math.ceil(5 / (1 - discount)), MAX_SEARCHES)):
            _, choices = self._search(mind, vectors, kinds, points)
            for sweep in range(1 + REPEATS):
                better = follow(kinds, choices, rewards, discount, vectors, self._rules)
                gains = np.einsum("pw,pw->p", better - vectors, points)
                np.copyto(vectors, better, where=gains[:, None] >= 0)
                if not sweep and gains.max() <= TOLERANCE * abs(rewards).max():
                    return vectors
        return vectors

    def q(self, beliefs: Beliefs) -> Floats:
        """Return the value (D, B, A) of each action, looking one step ahead."""
        asked = self._sample.padded(beliefs)
        return np.array([self._search(*mind, *asked)[0] for mind in enumerate(self._vectors)])


def _blocks(sample: Sample) -> Blocks:
    problem, kind_of = sample.problem, sample.kind_of
    (states,) = np.isin(problem.sights, sample.sights).nonzero()
    entries, n_sights = problem.moves[states].tocoo(), len(kind_of)
    heard, after = np.divmod(entries.col.astype(np.int64), problem.mdp.n_states)
    before, n_actions = states[entries.row], problem.mdp.n_actions
    ways = kind_of[problem.sights[before]] * n_actions * problem.n_cues + heard
    events = ways * n_sights + problem.sights[after]
    order = events.argsort(kind="stable")
    blocks, firsts = np.unique(events[order], return_index=True)
    moves = blocks // (n_sights * problem.n_cues)
    return Blocks(
        moves.searchsorted(np.arange(len(sample.sights) * n_actions + 1)),
        kind_of[blocks % n_sights],
        np.append(firsts, len(order)),
        np.column_stack([problem.slots[before], problem.slots[after]])[order],
        entries.data[order],
    )
