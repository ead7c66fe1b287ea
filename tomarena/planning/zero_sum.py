"""Planning against the worst that the others can do: zero-sum Markov games (Shapley 1953)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..model.arrays import Floats, finite
from ..model.checks import number, whole
from ..model.mdp import checked_discount
from ..model.tables import Tables, joint_product
from .zero_sum_kernels import shapley, simplex

MAX_SWEEPS = 200_000
MAX_UNDISCOUNTED_SWEEPS = 5_000


class Saddle(NamedTuple):
    """A matrix game's value to the row player, and each side's optimal strategy."""

    value: float
    row: Floats
    column: Floats


class Security(NamedTuple):
    """What a player can make sure of.

    Attributes:
        values: (S,).
        policy: (S, A), which earns at least the values against any play.
        opponent: (S, B), over the others' joint moves, which holds the player to the values.
    """

    values: Floats
    policy: Floats
    opponent: Floats


def solve_matrix(payoffs: ArrayLike) -> Saddle:
    """Solve the game in which the row player gains `payoffs` and the column player loses them."""
    table = finite(payoffs, "payoffs")
    if table.ndim != 2 or not table.size:
        raise ValueError(f"payoffs must be a table of rows and columns, not shape {table.shape}")
    m, n = table.shape
    tableau, row, column = np.empty((m + 1, n + 1)), np.empty(m), np.empty(n)
    tableau[:m, :n] = table
    return Saddle(simplex(tableau, np.empty(m + n, np.int64), m, n, row, column), row, column)


def maximin(
    tables: Tables,
    player: int,
    weights: ArrayLike,
    tol: float = 1e-6,
    *,
    discount: float | None = None,
    start: ArrayLike | None = None,
) -> Security:
    """Plan for a player whose every gain is the loss of all the others, who act as one.

    Args:
        weights: (d,), on the player's features.
        tol: bounds the error of the values; at discount 1, only their change in the last sweep.
        start: (S,) values to begin from, such as those of nearby weights.
    """
    player = whole(player, "player", 0, len(tables.legal) - 1)
    features, weights = tables.features[player], finite(weights, "weights")
    if weights.shape != features.shape[2:]:
        raise ValueError(f"weights must have shape {features.shape[2:]}, not {weights.shape}")
    values = np.zeros(tables.n_states) if start is None else finite(start, "start")
    if values.shape != (tables.n_states,):
        raise ValueError(f"start must have shape ({tables.n_states},), not {values.shape}")
    discount = checked_discount(tables.discount if discount is None else discount)
    if discount == 1:
        values[:] = 0  # without a discount, a cycle would keep whatever value it started with

    own_legal = tables.legal[player]
    others = [legal for seat, legal in enumerate(tables.legal) if seat != player]
    other_legal = joint_product([~tables.terminal[:, None], *others])
    joints = np.moveaxis(np.arange(tables.n_joint).reshape(tables.n_actions), player, 0)
    found = Security(values, np.zeros(own_legal.shape), np.zeros(other_legal.shape))
    matrix = tables.transitions
    settled = shapley(
        matrix.indptr.astype(np.uint32),
        matrix.indices.astype(np.uint32),
        matrix.data,
        features.reshape(-1, len(weights)) @ weights,
        joints.reshape(len(joints), -1).copy(),
        np.array(own_legal, order="C"),
        np.array(other_legal, order="C"),
        discount,
        number(tol, "tol", 0) * ((1 - discount) or 1),
        MAX_SWEEPS if discount < 1 else MAX_UNDISCOUNTED_SWEEPS,
        *found,
    )
    if not settled:
        raise ValueError(
            f"the game's values do not settle at discount {discount}; use a lower discount"
        )
    return found
