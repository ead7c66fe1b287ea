"""How the equilibrium equations Q = F(Q) answer small changes, as one sparse system."""

from collections.abc import Sequence
from itertools import permutations
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import gmres, splu

from ..model.arrays import Floats
from ..model.tables import Tables
from .joint import average

# Factorising is exact, but fills in where states mix quickly, which is where GMRES does best.
ALWAYS_FACTORISED = 1500
KRYLOV_SIZE, KRYLOV_CYCLES = 80, 3


class Linearised:
    """The system (I - dF/dQ) x = b, over every player's action values laid end to end.

    The states' values are unknowns too, which keeps the matrix as sparse as the game.

    Args:
        worths: each player's value of each joint action, (S, J).
    """

    def __init__(
        self,
        tables: Tables,
        discounts: Floats,
        policies: Sequence[Floats],
        worths: Sequence[Floats],
    ) -> None:
        n = len(policies)
        blocks: list[list[Any]] = [[None] * 2 * n for _ in range(2 * n)]
        for i, policy in enumerate(policies):
            others = {j: other for j, other in enumerate(policies) if j != i}
            blocks[i][n + i] = discounts[i] * tables.mdp(i, others).transitions
            blocks[n + i][i] = _within_states(policy[:, None])
        for i, j in permutations(range(n), 2):
            pairs, other = average(policies, worths[i], i, j), policies[j][:, None]
            blocks[i][j] = _within_states(other * (pairs - (pairs * other).sum(2, keepdims=True)))
        slopes = sparse.block_array(blocks, format="csr")
        self._matrix = sparse.eye_array(slopes.shape[0], format="csr") - slopes
        self._factors = self._factorised() if slopes.shape[0] <= ALWAYS_FACTORISED else None

    def _factorised(self) -> "sparse.linalg.SuperLU[np.float64]":
        try:
            return splu(self._matrix.tocsc())
        except RuntimeError as error:
            raise np.linalg.LinAlgError(str(error)) from None

    def solve(self, right: Floats, tol: float = 1e-8) -> Floats:
        """Return x for one b; `tol` is relative. Raises `LinAlgError` if the system is singular."""
        padded = np.pad(right, (0, self._matrix.shape[0] - len(right)))
        if self._factors is None:
            found, failed = gmres(
                self._matrix, padded, rtol=tol, restart=KRYLOV_SIZE, maxiter=KRYLOV_CYCLES
            )
            if not failed:
                return found[: len(right)]
            self._factors = self._factorised()
        return self._factors.solve(padded)[: len(right)]


def _within_states(blocks: Floats) -> sparse.csr_array:
    """Return the block-diagonal matrix of (S, rows, columns)."""
    diagonal = np.arange(len(blocks) + 1)
    return sparse.bsr_array((np.ascontiguousarray(blocks), diagonal[:-1], diagonal)).tocsr()
