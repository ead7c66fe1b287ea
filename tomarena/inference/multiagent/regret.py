"""Switches: a player who would have played x plays y instead."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ...model.arrays import Floats, Ints
from ...model.checks import TooLarge
from ...model.tables import Tables, joint_product

MAX_ENTRIES = 30_000_000


def gains(tables: Tables, totals: Floats, player: int, rows: Ints) -> Floats:
    """Return what the player gains by each move instead of its own: (N, A, d).

    `rows` are s * J + j, and `totals` the player's features (S, J, d). An illegal move gains 0.
    """
    count, stride = tables.n_actions[player], int(np.prod(tables.n_actions[player + 1 :]))
    switched = rows[:, None] + (np.arange(count) - played(tables, player, rows)[:, None]) * stride
    flat = totals.reshape(-1, totals.shape[2])
    legal = tables.legal[player][rows // tables.n_joint]
    return np.asarray((flat[switched] - flat[rows, None]) * legal[..., None])


def played(tables: Tables, player: int, rows: Ints) -> Ints:
    return np.unravel_index(rows % tables.n_joint, tables.n_actions)[player]


def check_size(tables: Tables) -> None:
    playable = np.count_nonzero(np.diff(tables.transitions.indptr))
    if (size := playable * sum(tables.n_actions) * tables.features[0].shape[2]) > MAX_ENTRIES:
        raise TooLarge(
            f"maxent_ice would need {size:,} regrets, and the limit is {MAX_ENTRIES:,}; use "
            "inverse_game or multi_maxent, or fewer actions"
        )


def regret_matrix(tables: Tables, totals: Sequence[Floats]) -> sparse.csr_array:
    """Return every switch's gain in features at each joint action, (S * J, switches * d)."""
    playable = joint_product(tables.legal).ravel()
    rows, d = np.flatnonzero(playable), totals[0].shape[2]
    blocks = []
    for player, count in enumerate(tables.n_actions):
        width = count * d
        columns = played(tables, player, rows)[:, None] * width + np.arange(width)
        values = gains(tables, totals[player], player, rows).ravel()
        pointers = np.append(0, playable.cumsum()) * width
        shape = (len(playable), count * width)
        blocks.append(sparse.csr_array((values, columns.ravel(), pointers), shape))
    matrix = sparse.csr_array(sparse.hstack(blocks, format="csr"))
    matrix.eliminate_zeros()
    return matrix
