"""A decision problem for one player, as arrays."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from .arrays import SUM_TOLERANCE, Bools, Floats, finite, first, frozen, probabilities


class MDP:
    """A Markov decision process whose reward is linear in features. The inputs are copied.

    Args:
        transitions: sparse (S * A, S) with row s * A + a, or dense (S, A, S). Rows of terminal
            states and illegal actions are ignored.
        features: (S, d) or (S, A, d), paid on acting in a state.
        discount: from 0 to 1.
        terminal: bool (S,); such states are worth 0 and never left.
        legal: bool (S, A); a state with no legal action is terminal.
        start: (S,) probabilities; by default uniform over the states that are not terminal.

    Afterwards `legal` is false throughout terminal states, and `transitions` has an empty row
    wherever `legal` is false.
    """

    def __init__(
        self,
        transitions: Any,
        features: ArrayLike,
        discount: float = 0.95,
        terminal: ArrayLike | None = None,
        legal: ArrayLike | None = None,
        start: ArrayLike | None = None,
    ) -> None:
        matrix = _as_rows(transitions)
        n = self.n_states = matrix.shape[1]
        self.n_actions = matrix.shape[0] // n
        self.discount = checked_discount(discount)

        self.features = frozen(finite(features, "features"))
        if self.features.shape[:-1] not in [(n,), (n, self.n_actions)] or not self.features.size:
            raise ValueError(
                f"features must have shape ({n}, d) or ({n}, {self.n_actions}, d) to match the "
                f"transitions, not {self.features.shape}"
            )
        self.n_features: int = self.features.shape[-1]
        self.feature_size = float(max(self.features.max(), -self.features.min()))

        allowed = _mask(legal, "legal", (n, self.n_actions), default=True)
        allowed[_mask(terminal, "terminal", (n,), default=False)] = False
        self.legal = frozen(allowed)
        self.terminal: Bools = frozen(~np.asarray(allowed.any(1)))
        self.transitions = _stochastic(matrix, allowed)
        self.start = frozen(self._start(start))

    @property
    def move_features(self) -> Floats:
        """The features as (S, A, d), or as (S, 1, d) if they do not depend on the action."""
        return frozen(self.features.reshape(self.n_states, -1, self.n_features))

    def paid(self, policy: Floats) -> Floats:
        """Return the features (S, d) that one step of a policy (S, A) is expected to be paid."""
        if self.features.ndim == 2:
            return self.features * (policy @ np.ones((self.n_actions, 1)))
        return np.einsum("sa,sad->sd", policy, self.features)  # type: ignore[no-any-return]

    def ahead(self, values: Floats) -> Floats:
        """Return each move's expectation (S, A, ...) of the next state's values (S, ...)."""
        return np.reshape(self.transitions @ values, self.legal.shape + values.shape[1:])

    def _start(self, start: ArrayLike | None) -> Floats:
        if start is None:
            live = self.terminal if self.terminal.all() else ~self.terminal
            return live / np.count_nonzero(live)
        chances = probabilities(start, "start")
        if chances.shape != (self.n_states,):
            raise ValueError(f"start must have shape ({self.n_states},), not {chances.shape}")
        return chances

    def __repr__(self) -> str:
        return (
            f"MDP({self.n_states} states, {self.n_actions} actions, {self.n_features} features, "
            f"discount {self.discount})"
        )


def checked_discount(discount: float) -> float:
    value = finite(discount, "discount")
    if value.ndim or not 0 <= value <= 1:
        raise ValueError(f"discount must be a number from 0 to 1, not {discount!r}")
    return float(value)


def _as_rows(transitions: Any) -> sparse.csr_array:
    if not sparse.issparse(transitions):
        transitions = finite(transitions, "transitions")
        if transitions.ndim == 3 and transitions.shape[0] == transitions.shape[2] > 0:
            transitions = transitions.reshape(-1, len(transitions))
    shape = transitions.shape
    if len(shape) != 2 or 0 in shape or shape[0] % shape[1]:
        raise ValueError(f"transitions must be sparse (S * A, S) or dense (S, A, S), not {shape}")
    matrix = sparse.csr_array(transitions, dtype=np.float64, copy=True)
    matrix.sum_duplicates()
    return matrix


def _mask(values: ArrayLike | None, name: str, shape: tuple[int, ...], default: bool) -> Bools:
    if values is None:
        return np.full(shape, default)
    array = np.asarray(values)
    if array.shape != shape or (array.dtype != bool and not np.isin(array, (0, 1)).all()):
        raise ValueError(
            f"{name} must hold true or false in shape {shape}, not {array.dtype} in {array.shape}"
        )
    return array.astype(bool, order="C")


def _stochastic(matrix: sparse.csr_array, legal: Bools) -> sparse.csr_array:
    """Empty the rows that cannot be played, and check that the others are distributions."""
    used = legal.ravel()
    if not used.all():
        matrix.data[np.repeat(~used, np.diff(matrix.indptr))] = 0
    matrix.eliminate_zeros()

    def place(row: int) -> str:
        return "transitions from state {} under action {}".format(*divmod(row, legal.shape[1]))

    if not (matrix.data > 0).all():
        (entry,) = first(~(matrix.data > 0))
        row = int(np.searchsorted(matrix.indptr, entry, side="right")) - 1
        raise ValueError(f"{place(row)} hold {matrix.data[entry]:g}, which is not a probability")
    totals = matrix @ np.ones(matrix.shape[1])
    errors = abs(totals - used)
    if errors.max() > SUM_TOLERANCE:
        (row,) = first(errors > SUM_TOLERANCE)
        raise ValueError(f"{place(row)} must sum to 1, not {totals[row]:g}")
    if errors.max() > 1e-13:  # a discount near 1 would magnify the rounding
        matrix.data /= np.repeat(totals, np.diff(matrix.indptr))
    for part in (matrix.data, matrix.indices, matrix.indptr):
        frozen(part)
    return matrix
