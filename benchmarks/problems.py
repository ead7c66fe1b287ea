"""Families of MDPs to measure on, and seeded play in them."""

import math
from pathlib import Path

import numpy as np
from scipy import sparse

from tomarena.model.arrays import Floats
from tomarena.model.mdp import MDP

from . import baseline

MOVES = np.array([(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)])


def grid(n_states: int, seed: int = 0, discount: float = 0.95) -> tuple[MDP, Floats]:
    """Return the baseline's slippery grid, and its true weights."""
    transitions, features, weights = baseline.slippery_grid(math.isqrt(n_states), seed)
    return MDP(transitions, features, discount), weights


def maze(
    n_states: int, seed: int = 0, discount: float = 0.95, slip: float = 0.0, exit_: bool = False
) -> tuple[MDP, Floats]:
    """Return a maze of long corridors, with a cost for each step and prizes in 7 of its cells.

    With `exit_`, the first of those cells is terminal. A share `slip` of the moves is random.
    """
    rng = np.random.default_rng(seed)
    free = _carve(round(math.sqrt(n_states / 2)), rng)
    cells = np.argwhere(free)
    n = len(cells)
    number = np.cumsum(free).reshape(free.shape) - 1
    row, col = (cells[:, None] + MOVES).transpose(2, 0, 1)
    lands = np.where(free[row, col], number[row, col], np.arange(n)[:, None])
    transitions = sparse.csr_array((np.ones(n * 5), lands.ravel(), np.arange(n * 5 + 1)))
    if slip:
        mixing = (1 - slip) * np.eye(5) + slip / 5
        transitions = sparse.kron(sparse.eye_array(n), mixing, "csr") @ transitions
    prizes = rng.choice(n, 7, replace=False)
    features = np.column_stack([-np.ones(n), np.arange(n)[:, None] == prizes])
    terminal = exit_ & (np.arange(n) == prizes[0])
    return MDP(transitions, features, discount, terminal), np.r_[3.0, rng.uniform(0, 1, 7)]


def _carve(side: int, rng: np.random.Generator) -> np.ndarray:
    """Join side x side rooms into a tree by a random depth-first walk."""
    free = np.zeros((2 * side + 1, 2 * side + 1), bool)
    free[1, 1] = True
    path = [(1, 1)]
    while path:
        y, x = path[-1]
        rooms = [(y - 2, x), (y + 2, x), (y, x - 2), (y, x + 2)]
        fresh = [room for room in rooms if 0 < min(room) <= max(room) < 2 * side and not free[room]]
        if fresh:
            i, j = fresh[rng.integers(len(fresh))]
            free[i, j] = free[(y + i) // 2, (x + j) // 2] = True
            path.append((i, j))
        else:
            path.pop()
    return free


def random(
    n_states: int, seed: int = 0, discount: float = 0.95, n_actions: int = 5, branching: int = 4
) -> tuple[MDP, Floats]:
    """Return an MDP whose moves each lead to a few states drawn at random, with 8 features."""
    rng = np.random.default_rng(seed)
    n_rows = n_states * n_actions
    chances = rng.dirichlet(np.ones(branching), n_rows).ravel()
    lands = rng.integers(n_states, size=len(chances))
    starts = np.arange(n_rows + 1) * branching
    transitions = sparse.csr_array((chances, lands, starts), (n_rows, n_states))
    return MDP(transitions, rng.normal(size=(n_states, 8)), discount), rng.normal(size=8)


FAMILIES = {"grid": grid, "maze": maze, "random": random}


def buses(
    panel: Path, groups: list[int], discount: float
) -> tuple[MDP, list[tuple[np.ndarray, np.ndarray]]]:
    """Return Rust's (1987) model of engine replacement, with weights (RC, theta11), and data."""
    rows = np.genfromtxt(panel, delimiter=",", names=True, dtype=int)
    rows = rows[np.isin(rows["group"], groups)]
    mileage = np.arange(90)
    chances = np.bincount(rows["increment"]) / len(rows)
    keep = sum(p * np.eye(90)[(mileage + gain).clip(0, 89)] for gain, p in enumerate(chances))
    features = np.zeros((90, 2, 2))
    features[:, 0, 1], features[:, 1, 0] = -0.001 * mileage, -1
    mdp = MDP(np.stack([keep, keep[[0] * 90]], 1), features, discount)
    histories = [rows[rows["bus"] == bus] for bus in np.unique(rows["bus"])]
    return mdp, [(history["state"], history["replace"]) for history in histories]


def play(
    mdp: MDP, policy: Floats, n_moves: int, seed: int = 0, length: int = 20
) -> list[tuple[list[int], list[int]]]:
    """Return `n_moves` moves of a policy, as episodes of at most `length` from random starts."""
    rng = np.random.default_rng(seed)
    matrix = mdp.transitions

    def draw(chances: Floats) -> int:
        totals = chances.cumsum()
        return int(totals.searchsorted(rng.random() * totals[-1], "right"))

    episodes = []
    while n_moves:
        state, states, actions = draw(mdp.start), [], []
        while len(states) < min(length, n_moves) and not mdp.terminal[state]:
            states.append(state)
            actions.append(draw(policy[state]))
            row = state * mdp.n_actions + actions[-1]
            entries = slice(*matrix.indptr[row : row + 2])
            state = int(matrix.indices[entries][draw(matrix.data[entries])])
        episodes.append((states, actions))
        n_moves -= len(states)
    return episodes
