"""A game enumerated into sparse arrays."""

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from . import rules
from .arrays import Bools, Floats, Ints, first, frozen, restrict
from .checks import TooLarge
from .mdp import MDP

if TYPE_CHECKING:
    from .game import Game

MAX_STATES = 5_000_000
MAX_BYTES = 4e9
BATCH_ROWS = 1 << 13  # small enough that the rules' temporaries stay in the processor's cache


def too_large(game: "Game", size: str) -> TooLarge:
    return TooLarge(
        f"{game.name} is too large to enumerate: {size}. Use a smaller game, or observers and "
        "actors that need no tables, such as auto, markov and random; the environments and "
        "ta.Simulator work at any size"
    )


class Tables:
    """Every state and joint action of a game. All arrays are read-only.

    Joint action j is `np.ravel_multi_index(actions, n_actions)`, of J in all.

    Attributes:
        states: (S, columns), sorted.
        start: (S,) chances.
        terminal: (S,).
        legal: (S, A) for each player; all false in terminal states.
        transitions: sparse (S * J, S) with row s * J + j; rows that cannot be played are empty.
        features: (S, J, d) for each player, averaged over chance.
    """

    def __init__(self, game: "Game", ready: MDP | None = None) -> None:
        """`ready` is the game's own MDP, where it has one, whose arrays are then shared."""
        self._name, self._sizes = game.name, tuple(game.sizes)
        self.discount = game.discount
        self.n_actions = tuple(len(names) for names in game.actions)
        self.n_joint = math.prod(self.n_actions)

        listed = self.states_within_limits(game)
        self._codes, order = np.unique(self._encode(listed), return_index=True)
        self.states: Ints = frozen(listed[order])
        self.n_states = len(self.states)

        openings, chances = rules.openings(game)
        start = np.bincount(self.index(openings), chances, self.n_states)
        self.start: Floats = frozen(np.asarray(start, np.float64))
        legal, terminal = rules.options(game, self.states)
        self.legal: tuple[Bools, ...] = tuple(map(frozen, legal))
        self.terminal = frozen(terminal)
        self._alone = {0: ready} if ready else {}
        self.transitions, self.features = _arrays(ready) if ready else self._tabulate(game)
        if len(self.legal) == 1:  # one copy serves both
            self.transitions, self.features = _arrays(self.mdp())

    @staticmethod
    def states_within_limits(game: "Game") -> Ints:
        """Return the game's states, or refuse it before anything large is built."""
        openings, _ = rules.openings(game)
        if math.prod(game.sizes) >= 2**63:
            raise too_large(game, f"up to {math.prod(game.sizes):,} states")
        states = np.asarray(game.states(), np.int64)
        legal, _ = rules.options(game, openings[:1])
        actions = np.array([[mask.argmax() for mask in legal]])
        branching = (
            len(rules.outcomes(game, openings[:1], actions).chances) if legal[0].any() else 1
        )
        n_joint = math.prod(len(names) for names in game.actions)
        size = len(states) * n_joint * (12 * branching + 8 * len(legal) * len(game.features))
        if len(states) > MAX_STATES or size > MAX_BYTES:
            raise too_large(
                game,
                f"{len(states):,} states and {n_joint:,} joint actions, about {size / 1e9:,.1f} GB "
                f"(the limits are {MAX_STATES:,} states and {MAX_BYTES / 1e9:g} GB)",
            )
        return states

    def _encode(self, states: ArrayLike) -> Ints:
        return np.asarray(np.ravel_multi_index(tuple(np.asarray(states).T), self._sizes))

    def index(self, states: ArrayLike) -> Ints:
        """Return the rows of `self.states` that hold the given states, (N, columns)."""
        codes = self._encode(states)
        if self.n_states == math.prod(self._sizes):
            return codes
        rows = self._codes.searchsorted(codes)
        if (missing := self._codes.take(rows, mode="clip") != codes).any():
            state = tuple(np.asarray(states)[first(missing)[0]].tolist())
            raise ValueError(f"{state} is not among the states of {self._name}")
        return rows

    def _tabulate(self, game: "Game") -> tuple[sparse.csr_array, tuple[Floats, ...]]:
        n_rows = self.n_states * self.n_joint
        playable = np.flatnonzero(joint_product(self.legal))
        joints = np.indices(self.n_actions).reshape(len(self.n_actions), -1).T
        ends = np.zeros(n_rows + 1, np.int32)
        targets, chances = [np.zeros(0, np.int32)], [np.zeros(0)]
        features = [np.zeros((n_rows, len(game.features))) for _ in self.legal]
        entries = 0
        for begin in range(0, len(playable), BATCH_ROWS):
            rows = playable[begin : begin + BATCH_ROWS]
            state, joint = np.divmod(rows, self.n_joint)
            found = rules.outcomes(game, self.states.take(state, 0), joints.take(joint, 0))
            entries += len(found.chances)
            if 12 * entries > MAX_BYTES:
                raise too_large(game, f"over {entries:,} transitions")
            ends[rows + 1] = np.bincount(found.source)
            targets.append(self.index(found.after).astype(np.int32))
            chances.append(found.chances)
            pointers = np.append(0, ends[rows + 1].cumsum())
            average = sparse.csr_array((found.chances, np.arange(len(found.chances)), pointers))
            for table, measured in zip(features, found.features, strict=True):
                table[rows] = average @ measured
        parts = np.concatenate(chances), np.concatenate(targets), ends.cumsum(dtype=np.int32)
        matrix = sparse.csr_array(parts, (n_rows, self.n_states))
        matrix.sum_duplicates()
        for part in (matrix.data, matrix.indices, matrix.indptr):
            frozen(part)
        return matrix, tuple(frozen(f).reshape(self.n_states, self.n_joint, -1) for f in features)

    def uniform(self, player: int) -> Floats:
        """Return the policy (S, A) that picks evenly among legal moves."""
        legal = self.legal[player]
        return np.asarray(legal / np.maximum(legal.sum(1, keepdims=True), 1))

    def mdp(self, player: int = 0, others: Mapping[int, Floats] | None = None) -> MDP:
        """Return the problem that one player faces when the others' policies (S, A) are fixed.

        A player left out of `others` picks evenly among legal moves.
        """
        if others:
            return self._reduce(player, others)
        if player not in self._alone:
            self._alone[player] = self._reduce(player, {})
        return self._alone[player]

    def _reduce(self, player: int, others: Mapping[int, Floats]) -> MDP:
        transitions, features, legal = self.transitions, self.features[player], self.legal[player]
        if len(self.legal) > 1:
            average = self._averaging(player, others)
            transitions = average @ transitions
            features = (average @ features.reshape(-1, features.shape[2])).reshape(*legal.shape, -1)
        if (
            len(self.legal) == 1
            and legal.all()
            and np.ptp(features, axis=1).max() <= 1e-14 * np.ptp(features)
        ):
            features = features[:, 0]
        return MDP(transitions, features, self.discount, self.terminal, legal, self.start)

    def _averaging(self, player: int, others: Mapping[int, Floats]) -> sparse.csr_array:
        """Return the (S * A, S * J) matrix that averages joint rows over the others' moves."""
        ended = self.terminal[:, None]
        policies = [
            restrict(others[seat], legal | ended) if seat in others else self.uniform(seat)
            for seat, legal in enumerate(self.legal)
        ]
        policies[player] = np.ones(self.legal[player].shape)
        chances = joint_product(policies).ravel()
        rows = np.arange(chances.size).reshape(self.n_states, *self.n_actions)
        columns = np.moveaxis(rows, 1 + player, 1).ravel()
        pointers = np.arange(0, chances.size + 1, self.n_joint // self.n_actions[player])
        return sparse.csr_array(
            (chances[columns], columns, pointers), (len(pointers) - 1, chances.size)
        )


def _arrays(mdp: MDP) -> tuple[sparse.csr_array, tuple[Floats, ...]]:
    features = mdp.features.reshape(mdp.n_states, -1, mdp.n_features)
    return mdp.transitions, (np.broadcast_to(features, (*mdp.legal.shape, mdp.n_features)),)


def joint_product(policies: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Multiply each player's (S, A) array into one over joint actions, (S, J)."""
    return reduce(lambda a, b: (a[:, :, None] * b[:, None, :]).reshape(len(a), -1), policies)
