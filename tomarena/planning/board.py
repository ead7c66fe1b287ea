"""The value recursion of Yoshida, Dolan and Friston (2008), for pieces that share a board.

A position is a cell for each piece, numbered by `np.ravel_multi_index`. A piece changes only its
own coordinate, so a round is applied one piece at a time and no joint matrix is ever built.
"""

from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np

from ..model.arrays import Floats, Ints, frozen
from ..model.compiled import kernel
from ..model.game import Game

TOLERANCE = 1e-8
MAX_SWEEPS = 10_000
BLOCKED = -1


class Response(NamedTuple):
    """A piece's policy (positions, A) and values (positions,), of which the highest is 0.

    If the values have not `settled`, they are those of a plan for `MAX_SWEEPS` rounds.
    """

    policy: Floats
    values: Floats
    settled: bool


class Board:
    """Pieces that move in their order, once each a round.

    Args:
        ways: (cells, A), where each move leads from each cell, or `BLOCKED`.
        simultaneous: whether the last two pieces move at once.

    Attributes:
        cells: (positions, pieces).
        uncontrolled: (pieces, positions, A), even over the open moves.
    """

    def __init__(self, ways: Ints, pieces: int, simultaneous: bool = False) -> None:
        self.simultaneous = simultaneous
        self.shape = (len(ways),) * pieces
        self.cells: Ints = frozen(np.indices(self.shape).reshape(pieces, -1).T)
        own = self.cells.T
        free = ways != BLOCKED
        self.uncontrolled: Floats = frozen((free / free.sum(1, keepdims=True))[own])
        steps = (ways - np.arange(len(ways))[:, None]) * free
        strides = len(ways) ** np.arange(pieces)[::-1, None, None]
        targets = np.arange(len(self.cells))[:, None] + strides * steps[own]
        self._targets = np.ascontiguousarray(targets, np.uint32)

    def position(self, cells: Ints) -> Ints:
        return np.asarray(np.ravel_multi_index(tuple(cells.T), self.shape))

    def respond(
        self,
        piece: int,
        payoff: Floats,
        policies: Floats,
        rationality: float = 1.0,
        discount: float = 1.0,
    ) -> Response:
        """Plan for one piece, paid by position, against the others' rows of `policies`.

        It picks a move with odds exp(rationality * the value of the position that the move makes).
        """
        policies = np.array(policies, order="C")
        free, values = self.uncontrolled[piece].copy(), np.zeros(len(payoff))
        arrays = self._targets, policies, free, np.array(payoff, np.float64), values
        settled = _relax(*arrays, piece, self.simultaneous, float(rationality), float(discount))
        return Response(policies[piece].copy(), values, settled)


class BoardGame(Game):
    """A game whose players are the last pieces of a board, which lets levels use its recursion.

    Planning on the board ignores the ends of episodes.
    """

    board: Board

    @abstractmethod
    def worth(self, player: int) -> Floats:
        """Return the player's features in each position, (positions, d)."""

    @abstractmethod
    def turns(self, player: int) -> Ints:
        """Return the state in which the player is to move, for each position."""

    def scenery(self) -> Floats:
        """Return a policy for every piece; only those of the pieces that nobody plays matter."""
        return self.board.uncontrolled


@kernel()
def _relax(
    targets: Any,
    policies: Floats,
    free: Floats,
    payoff: Floats,
    values: Floats,
    piece: int,
    simultaneous: bool,
    rationality: float,
    discount: float,
) -> bool:
    """Fill in `values` and the piece's row of `policies`, and return whether they settled."""
    ahead, behind, odds = np.empty_like(values), np.empty_like(values), np.empty_like(values)
    _choose(targets[piece], free, values, rationality, odds, policies[piece])
    for _ in range(MAX_SWEEPS):
        if simultaneous:
            _move_both(targets[-2], policies[-2], targets[-1], policies[-1], values, ahead)
        else:
            _move(targets[-1], policies[-1], values, ahead)
        for mover in range(len(targets) - 2 - simultaneous, -1, -1):
            _move(targets[mover], policies[mover], ahead, behind)
            ahead, behind = behind, ahead
        top, change = -np.inf, 0.0
        for x in range(len(values)):
            ahead[x] = payoff[x] + discount * ahead[x]
            top = max(top, ahead[x])
        for x in range(len(values)):
            change = max(change, abs(ahead[x] - top - values[x]))
            values[x] = ahead[x] - top
        _choose(targets[piece], free, values, rationality, odds, policies[piece])
        if change < TOLERANCE:
            return True
    return False


@kernel()
def _choose(
    targets: Any, free: Floats, values: Floats, rationality: float, odds: Floats, policy: Floats
) -> None:
    for x in range(len(values)):
        odds[x] = np.exp(rationality * values[x])
    moves = range(targets.shape[1])
    for x in range(len(values)):
        total = 0.0
        for a in moves:
            policy[x, a] = free[x, a] * odds[targets[x, a]]
            total += policy[x, a]
        if total < 1e-200:  # far below the best position, shared odds underflow
            best, total = -np.inf, 0.0
            for a in moves:
                best = max(best, values[targets[x, a]]) if free[x, a] else best
            for a in moves:
                gap = min(values[targets[x, a]] - best, 0.0)
                policy[x, a] = free[x, a] * np.exp(rationality * gap)
                total += policy[x, a]
        scale = 1 / total
        for a in moves:
            policy[x, a] *= scale


@kernel()
def _move(targets: Any, policy: Floats, ahead: Floats, behind: Floats) -> None:
    for x in range(len(ahead)):
        total = 0.0
        for a in range(targets.shape[1]):
            total += policy[x, a] * ahead[targets[x, a]]
        behind[x] = total


@kernel()
def _move_both(
    targets: Any, policy: Floats, theirs: Any, their_policy: Floats, ahead: Floats, behind: Floats
) -> None:
    for x in range(len(ahead)):
        total = 0.0
        for a in range(targets.shape[1]):
            if policy[x, a]:
                for b in range(targets.shape[1]):
                    total += policy[x, a] * their_policy[x, b] * ahead[theirs[targets[x, a], b]]
        behind[x] = total
