"""The sparse tables that a .POMDP file's entries add up to."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tomarena.model.arrays import Floats, Ints
from tomarena.model.checks import TooLarge

ALL = -1
MAX_ENTRIES = 10_000_000


class Reward(NamedTuple):
    """An entry's (action, state[, next state[, observation]]), and values over what is left."""

    places: list[int]
    values: Floats


class Problem(NamedTuple):
    """A POMDP, as the outcomes that can happen.

    Attributes:
        outcomes: (E, 4) sorted rows of (state, action, next state, observation).
        chances, rewards: (E,).
    """

    states: list[str]
    actions: list[str]
    observations: list[str]
    discount: float
    start: Floats
    outcomes: Ints
    chances: Floats
    rewards: Floats


class Chances:
    """A distribution for each state and action, with the line that last wrote to it."""

    TOLERANCE = 1e-4

    def __init__(self, head: str, states: list[str], actions: list[str], width: int) -> None:
        self.head, self.states, self.actions, self.width = head, states, actions, width
        self._rows: dict[tuple[int, int], dict[int, float]] = {}
        self._lines: dict[tuple[int, int], int] = {}
        self._written = 0

    def _keys(self, action: int, state: int, cost: int) -> Iterator[tuple[int, int]]:
        states = range(len(self.states)) if state == ALL else [state]
        actions = range(len(self.actions)) if action == ALL else [action]
        self._written += len(states) * len(actions) * cost
        if self._written > MAX_ENTRIES:
            raise TooLarge(f"{self.head} is given over {MAX_ENTRIES:,} chances, which is the limit")
        return product(states, actions)

    def fill(self, action: int, state: int, values: Floats, line: int) -> None:
        (columns,) = values.nonzero()
        row = dict(zip(columns.tolist(), values[columns].tolist(), strict=True))
        for key in self._keys(action, state, max(len(row), 1)):
            self._rows[key], self._lines[key] = row.copy(), line

    def put(self, action: int, state: int, column: int, value: float, line: int) -> None:
        for key in self._keys(action, state, 1):
            self._rows.setdefault(key, {})[column] = value
            self._lines[key] = line

    def flaw(self) -> tuple[int | None, str] | None:
        """Return the line, if any, and the fault of the first row that is no distribution."""
        for key in product(range(len(self.states)), range(len(self.actions))):
            if abs((total := sum(self._rows.get(key, {}).values())) - 1) > self.TOLERANCE:
                name = f"`{self.head}: {self.actions[key[1]]} : {self.states[key[0]]}`"
                if key not in self._lines:
                    return None, f"{name} is never given; each action needs it for each state"
                return self._lines[key], f"the chances of {name} sum to {total:g}, not 1"
        return None

    def matrix(self) -> sparse.csr_array:
        """Return the (S * A, width) matrix, with row s * A + a."""
        rows = [self._rows[key] for key in sorted(self._rows)]
        sizes = np.array([len(row) for row in rows])
        columns = np.array([column for row in rows for column in row])
        values = np.array([value for row in rows for value in row.values()])
        values /= np.repeat([sum(row.values()) for row in rows], sizes)
        ends = np.append(0, sizes.cumsum())
        matrix = sparse.csr_array((values, columns, ends), (len(rows), self.width))
        matrix.eliminate_zeros()
        matrix.sort_indices()
        return matrix


def assemble(
    observations: list[str],
    discount: float,
    start: Floats,
    moves: Chances,
    readings: Chances,
    entries: list[Reward],
) -> Problem:
    """Pair each move with each reading that can follow it, and pay the pairs."""
    steps, sensor, n_actions = moves.matrix().tocoo(), readings.matrix(), len(moves.actions)
    state, action = np.divmod(steps.row.astype(np.int64), n_actions)
    rows = steps.col * n_actions + action
    if (count := np.diff(sensor.indptr)[rows].sum()) > MAX_ENTRIES:
        raise TooLarge(f"the problem has {count:,} outcomes, and the limit is {MAX_ENTRIES:,}")
    heard = sensor[rows].tocoo()
    outcomes = np.column_stack([np.column_stack([state, action, steps.col])[heard.row], heard.col])

    rewards = np.zeros(len(outcomes))
    firsts = outcomes[:, 0].searchsorted(np.arange(len(moves.states) + 1))
    for places, values in entries:
        span = slice(None) if places[1] == ALL else slice(*firsts[places[1] : places[1] + 2])
        part = outcomes[span][:, [1, 0, 2, 3]]
        fits = ((part[:, : len(places)] == places) | np.equal(places, ALL)).all(1)
        rewards[span][fits] = values[tuple(part[fits, len(places) :].T)]
    names = moves.states, moves.actions, observations
    return Problem(*names, discount, start, outcomes, steps.data[heard.row] * heard.data, rewards)
