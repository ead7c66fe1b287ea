"""Steps many copies of a small game in one compiled pass, by Walker's alias method."""

import math
from typing import Any

import numpy as np

from .arrays import Bools, Floats, Ints
from .compiled import kernel
from .game import Game

# Past these, building the look-up costs more than it is likely to save.
MAX_ROWS = 2_000_000
MAX_WORK = 200_000_000

CHUNK = 256
ILLEGAL = 0


class Lookup:
    """Each table row names a lottery, and each lottery has `width` slots of two outcomes.

    An outcome shifts the state's number, so rows all over a grid share a few lotteries, which stay
    in the processor's cache.
    """

    @staticmethod
    def suits(game: Game) -> bool:
        n_joint = math.prod(map(len, game.actions))
        if game.refusal or len(game.states()) * n_joint > MAX_ROWS:
            return False
        widths = np.diff(game.tables.transitions.indptr)
        return len(widths) * int(widths.max()) ** 2 <= MAX_WORK

    def __init__(self, game: Game) -> None:
        tables = game.tables
        self._n_actions = np.array(tables.n_actions, np.uint64)
        matrix, widths = tables.transitions, np.diff(tables.transitions.indptr)
        rows = np.repeat(np.arange(len(widths)), widths)
        state, joint = np.divmod(rows, tables.n_joint)
        actions = np.column_stack(np.unravel_index(joint, tables.n_actions))
        before, after = tables.states[state], tables.states[matrix.indices]
        weights = game.weights(game.payoff)
        paid = [game.measure(before, actions, after, p) @ weights for p in range(len(game.players))]

        # Row 0 is the empty lottery, which sorts first and so is numbered ILLEGAL.
        columns = [matrix.data, matrix.indices - state, tables.terminal[matrix.indices], *paid]
        padded = np.zeros((1 + len(widths), widths.max(), len(columns)))
        padded[1 + rows, np.arange(len(rows)) - matrix.indptr[rows]] = np.column_stack(columns)
        as_bytes = padded.reshape(len(padded), -1).view(f"V{padded[0].nbytes}").ravel()
        _, examples, numbers = np.unique(as_bytes, return_index=True, return_inverse=True)
        self._lotteries = numbers[1:].astype(np.uint32)

        distinct = padded[examples]
        keep, alias = _alias(distinct[..., 0])
        self._keep = (keep * 2.0**32).astype(np.uint64).ravel()
        others = np.take_along_axis(distinct, alias[..., None], 1)
        outcomes = np.stack([distinct, others], 2).reshape(-1, len(columns))
        self._width = np.uint64(widths.max())
        self._shifts, self._ends = outcomes[:, 1].astype(np.int64), outcomes[:, 2] > 0
        self._payoffs = np.ascontiguousarray(outcomes[:, 3:].T)

    def step(
        self, places: Ints, joints: Ints, rng: np.random.Generator
    ) -> tuple[Ints, Floats, Bools] | None:
        """Return the next places, the payoffs and which copies end; None if a move is illegal."""
        after, ended = np.empty_like(places), np.empty(len(places), bool)
        payoffs = np.empty((len(self._payoffs), len(places)))
        legal = _step(
            places,
            np.ascontiguousarray(joints.T).view(np.uint64),
            np.uint64(rng.bit_generator.random_raw()),
            (self._n_actions, self._lotteries, self._width, self._keep),
            (self._shifts, self._payoffs, self._ends),
            (after, payoffs, ended),
        )
        return (after, payoffs.T, ended) if legal else None


def _alias(chances: Floats) -> tuple[Floats, Ints]:
    """Return each slot's chance of keeping its own outcome, and the outcome it gives otherwise."""
    count, width = chances.shape
    left, rows = chances * width, np.arange(count)
    keep, alias = np.ones(chances.shape), np.tile(np.arange(width), (count, 1))
    for _ in range(width - 1):  # the richest slot fills up the poorest, which is then settled
        poor, rich = np.nanargmin(left, 1), np.nanargmax(left, 1)
        keep[rows, poor], alias[rows, poor] = left[rows, poor].clip(0, 1), rich
        left[rows, rich] -= 1 - left[rows, poor]
        left[rows, poor] = np.nan
    return keep, alias


@kernel()
def _step(places: Ints, moves: Any, seed: Any, odds: Any, outcomes: Any, results: Any) -> bool:
    n_actions, lotteries, width, keep = odds
    shifts, pays, ends = outcomes
    after, payoffs, ended = results
    u = np.uint64  # unsigned indices spare Numba's test for negative ones
    picks = np.empty(CHUNK, u)
    dice = np.empty(CHUNK, u)
    for begin in range(0, len(places), CHUNK):
        count, first, wrong = u(min(CHUNK, len(places) - begin)), u(begin), False
        for i in range(count):  # SplitMix64, whose numbers do not wait on one another
            z = seed + (first + i) * u(0x9E3779B97F4A7C15)
            z = (z ^ z >> u(30)) * u(0xBF58476D1CE4E5B9)
            z = (z ^ z >> u(27)) * u(0x94D049BB133111EB)
            dice[i] = z ^ z >> u(31)
            picks[i] = places[first + i]
        for seat in range(u(len(n_actions))):
            size, chosen = n_actions[seat], moves[seat]
            for i in range(count):
                wrong |= chosen[first + i] >= size
                picks[i] = picks[i] * size + chosen[first + i]
        if wrong:
            return False
        for i in range(count):
            lottery = u(lotteries[picks[i]])
            wrong |= lottery == ILLEGAL
            slot = lottery * width + ((dice[i] >> u(32)) * width >> u(32))
            pick = slot * u(2) + u((dice[i] & u(0xFFFFFFFF)) >= keep[slot])
            picks[i] = pick
            after[first + i] = places[first + i] + shifts[pick]
            ended[first + i] = ends[pick]
        if wrong:
            return False
        for seat in range(u(len(n_actions))):
            paid, table = payoffs[seat], pays[seat]
            for i in range(count):
                paid[first + i] = table[picks[i]]
    return True
