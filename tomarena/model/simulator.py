"""Many copies of a game, stepped together."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import rules
from .arrays import Bools, Floats, Ints, first
from .checks import whole
from .compiled import kernel
from .game import Game

MAX_COPIES = 100_000_000
MAX_TABLE_ROWS = 2_000_000  # past this, building tables costs more than it is likely to save


class Results(NamedTuple):
    payoffs: Floats  # (copies, players)
    terminated: Bools
    truncated: Bools


class Simulator:
    """Steps `copies` matches at once: by table look-up in a small game, else by the rules.

    A copy whose episode ends starts another at once, so `states` then shows its new start.
    """

    def __init__(
        self, game: Game, copies: int, seed: int = 0, max_steps: int | None = None
    ) -> None:
        self.game, self.copies = game, whole(copies, "copies", 1, MAX_COPIES)
        self._limit = game.max_steps if max_steps is None else whole(max_steps, "max_steps", 1)
        self._rng = np.random.default_rng(whole(seed, "seed"))
        self._n_actions = np.array([len(names) for names in game.actions])
        openings, chances = rules.openings(game)
        live = ~rules.options(game, openings)[1]
        if not live.any():
            raise ValueError(f"every episode of {game.name} is over before it starts")
        self._openings, self._thresholds = openings[live], _thresholds(chances[live])

        self._lookup = None
        if not game.refusal and len(game.states()) * self._n_actions.prod() <= MAX_TABLE_ROWS:
            self._lookup = _Lookup.of(game)
            self._openings = game.tables.index(self._openings)
        self.reset()

    def reset(self) -> None:
        self._places = self._starts(self.copies)
        self._steps = np.zeros(self.copies, np.int64)

    def _starts(self, count: int) -> Ints:
        return self._openings[self._thresholds.searchsorted(self._rng.random(count), "right")]

    @property
    def states(self) -> Ints:
        """Each copy's state, (copies, columns)."""
        return (
            self.game.tables.states.take(self._places, 0) if self._lookup else self._places.copy()
        )

    def legal(self, player: str | int = 0) -> Bools:
        """Return one player's legal moves in each copy, (copies, actions)."""
        seat = self.game.seat(player)
        if self._lookup:
            return self.game.tables.legal[seat].take(self._places, 0)
        return rules.options(self.game, self._places)[0][seat]

    def step(self, actions: ArrayLike) -> Results:
        """Play `actions`, (copies, players) or for one player (copies,); all must be legal."""
        joints = np.asarray(actions)
        joints = joints[:, None] if joints.ndim == 1 else joints
        if joints.shape != (self.copies, len(self._n_actions)) or joints.dtype.kind not in "iu":
            raise ValueError(
                f"actions must be integers of shape ({self.copies}, {len(self._n_actions)}), not "
                f"{joints.dtype} of shape {np.shape(actions)}"
            )
        joints = np.ascontiguousarray(joints, np.int64)
        places, payoffs, terminated = (self._look_up if self._lookup else self._apply)(joints)
        self._steps += 1
        ended = terminated | (self._steps == self._limit)
        (rows,) = ended.nonzero()
        places[rows], self._steps[rows] = self._starts(len(rows)), 0
        self._places = places
        return Results(payoffs, terminated, ended ^ terminated)

    def _look_up(self, joints: Ints) -> tuple[Ints, Floats, Bools]:
        assert self._lookup
        pointers, thresholds, targets, payoffs, terminal = self._lookup
        rows = np.empty(self.copies, np.uint32)
        if not _find_rows(self._places, joints, self._n_actions, pointers, rows):
            self._check(joints)
        dice = self._rng.bit_generator.random_raw((self.copies + 1) // 2).view(np.uint32)
        entries = _roll(rows, pointers, thresholds, dice)
        return targets.take(entries), payoffs.take(entries, 0), terminal.take(entries)

    def _apply(self, joints: Ints) -> tuple[Ints, Floats, Bools]:
        self._check(joints)
        found = rules.outcomes(self.game, self._places, joints)
        # Each copy's chances sum to 1, so copy i's outcomes cover [i, i + 1) of the running sum.
        ends = np.bincount(found.source).cumsum()
        points = np.arange(self.copies) + self._rng.random(self.copies)
        picked = found.chances.cumsum().searchsorted(points).clip(np.append(0, ends[:-1]), ends - 1)
        after = found.after[picked]
        payoffs = np.array(found.features)[:, picked] @ self.game.weights(self.game.payoff)
        return after, payoffs.T, rules.options(self.game, after)[1]

    def _check(self, joints: Ints) -> None:
        for seat, moves in enumerate(joints.T):
            legal = self.legal(seat)
            known = (moves >= 0) & (moves < legal.shape[1])
            if not (allowed := known & legal[np.arange(self.copies), moves * known]).all():
                (copy,) = first(~allowed)
                raise ValueError(
                    f"in copy {copy}, {self.game.players[seat]} cannot play action {moves[copy]}"
                )


class _Lookup(NamedTuple):
    """For each table row, its outcomes: `pointers` indexes the other arrays."""

    pointers: NDArray[np.uint32]
    thresholds: NDArray[np.uint32]
    targets: Ints
    payoffs: Floats
    terminal: Bools

    @classmethod
    def of(cls, game: Game) -> "_Lookup":
        tables = game.tables
        matrix = tables.transitions
        rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
        running = np.append(0, matrix.data.cumsum())
        within = (running[1:] - running[matrix.indptr[rows]]).clip(0, 1)
        state, joint = np.divmod(rows, tables.n_joint)
        actions = np.column_stack(np.unravel_index(joint, tables.n_actions))
        before, after = tables.states[state], tables.states[matrix.indices]
        weights = game.weights(game.payoff)
        paid = [game.measure(before, actions, after, p) @ weights for p in range(len(game.players))]
        return cls(
            matrix.indptr.astype(np.uint32),
            (within * (2**32 - 1)).astype(np.uint32),
            matrix.indices.astype(np.int64),
            np.column_stack(paid),
            tables.terminal[matrix.indices],
        )


def _thresholds(chances: Floats) -> Floats:
    return np.asarray(chances.cumsum()[:-1] / chances.sum())


@kernel()
def _find_rows(places: Ints, joints: Ints, n_actions: Ints, pointers: Any, rows: Any) -> bool:
    """Fill in each copy's table row, and return whether all can be played."""
    for copy in range(len(places)):
        row = places[copy]
        for seat in range(len(n_actions)):
            if not 0 <= joints[copy, seat] < n_actions[seat]:
                return False
            row = row * n_actions[seat] + joints[copy, seat]
        if pointers[np.uint32(row)] == pointers[np.uint32(row + 1)]:
            return False
        rows[copy] = row
    return True


@kernel()
def _roll(rows: Any, pointers: Any, thresholds: Any, dice: Any) -> Ints:
    entries = np.empty(len(rows), np.int64)
    for copy in range(len(rows)):
        begin, end = pointers[rows[copy]], pointers[rows[copy] + np.uint32(1)]
        entry = np.int64(begin)
        for other in range(begin, end - np.uint32(1)):  # counting has no branch to mispredict
            entry += dice[copy] >= thresholds[np.uint32(other)]
        entries[copy] = entry
    return entries
