"""What follows from each joint action, if play goes on as estimated."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ...model.arrays import Floats
from ...model.checks import TooLarge
from ...model.mdp import MDP, checked_discount
from ...model.tables import MAX_BYTES, Tables
from ...planning.evaluation import evaluate
from ...planning.joint import ahead


class Future:
    """Evaluates joint policies, which may be correlated.

    It works on the N *plays*: the pairs of a state and a joint action that is legal there. Where
    players take turns, those are a tiny share of all pairs.

    Attributes:
        transitions: sparse (N, S).
        features: (N, d) for each player.
        moves: (N,) for each player, its part of each play as s * A + a.
    """

    def __init__(self, tables: Tables, discount: float | None = None) -> None:
        self.tables = tables
        self.discount = tables.discount if discount is None else checked_discount(discount)
        rows = np.flatnonzero(np.diff(tables.transitions.indptr))
        whole, d = len(rows) == tables.transitions.shape[0], tables.features[0].shape[2]
        # For each play: its moves, a pass's temporaries, and any copy of its features.
        each = 4 * len(tables.legal) + 16 * (d + 3) + (not whole) * 8 * d * len(tables.legal)
        _check_memory(len(rows) * each + 48 * tables.transitions.nnz)
        self._rows = slice(None) if whole else rows
        self.transitions = tables.transitions if whole else tables.transitions[rows]
        self.features = [own.reshape(-1, d)[self._rows] for own in tables.features]
        states, *actions = np.unravel_index(rows, (tables.n_states, *tables.n_actions))
        self.moves = [
            (states * count + own).astype(np.int32)
            for count, own in zip(tables.n_actions, actions, strict=True)
        ]
        counts = np.bincount(states, minlength=tables.n_states)
        self._firsts = np.append(0, counts.cumsum()).astype(np.int32)
        self._steps = np.arange(len(rows) + 1, dtype=np.int32)
        # The chain is solved as an MDP whose actions are each state's plays, in order.
        slots = np.arange(counts.max(initial=1)) < counts[:, None]
        pointers = self.transitions.indptr[np.append(0, slots.cumsum())]
        parts = self.transitions.data, self.transitions.indices, pointers
        packed = sparse.csr_array(parts, (slots.size, tables.n_states))
        self._mdp = MDP(packed, np.zeros((tables.n_states, 1)), self.discount, legal=slots)

    def chances(self, policies: Sequence[Floats], *kept: int) -> Floats:
        """Return the chance (N,) of the part of each play that is not the kept players'."""
        chances = np.ones(len(self.moves[0]))
        for player, (policy, moves) in enumerate(zip(policies, self.moves, strict=True)):
            if player not in kept:
                chances *= policy.take(moves)
        return chances

    def summing(self, player: int, weights: Floats) -> sparse.csc_array:
        """Return the (S * A, N) matrix that sums weighted plays by one player's move."""
        shape = self.tables.legal[player].size, len(weights)
        return sparse.csc_array((weights, self.moves[player], self._steps), shape)

    def values(self, chances: Floats, bonuses: Floats) -> list[Floats]:
        """Return each player's features from each state onwards, discounted once: (S, d + 1).

        The last column is the total of the states' `bonuses`, (players, S).
        """
        by_state = sparse.csr_array(
            (chances, self._steps[:-1], self._firsts), self.transitions.shape[::-1]
        )
        paid = [
            np.column_stack([by_state @ own, bonus])
            for own, bonus in zip(self.features, bonuses, strict=True)
        ]
        # All players share one chain, and so one solve.
        return np.hsplit(self._solve(chances, np.hstack(paid), False), len(paid))

    def totals(self, joint: Floats, bonuses: Floats | None = None) -> list[Floats]:
        """Return `values` from each joint action onwards, (S, J, d + 1), under a policy (S, J)."""
        features = self.tables.features
        _check_memory(16 * len(features) * joint.size * (features[0].shape[2] + 1))
        bonuses = np.zeros((len(features), len(joint))) if bonuses is None else bonuses
        later = self.values(joint.ravel()[self._rows], bonuses)
        totals = [ahead(self.tables, values) for values in later]
        for total, own in zip(totals, features, strict=True):
            total[..., :-1] += own
        return totals

    def visits(self, chances: Floats, sources: Floats) -> Floats:
        """Return the discounted later visits (S, k) that weights on plays (N, k) lead to."""
        return self._solve(chances, self.transitions.T @ sources, True)

    def _solve(self, chances: Floats, right: Floats, transpose: bool) -> Floats:
        policy = np.zeros(self._mdp.legal.shape)
        policy[self._mdp.legal] = chances
        return self.discount * evaluate(self._mdp, policy, right, transpose=transpose)


def _check_memory(size: float) -> None:
    if size > MAX_BYTES:
        raise TooLarge(
            f"fitting all players would take about {math.ceil(size / 1e9)} GB besides the game's "
            f"tables, and the limit is {MAX_BYTES / 1e9:g} GB; use fewer players or actions"
        )
