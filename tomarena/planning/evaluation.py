"""Policy evaluation: the linear systems behind values, gradients and occupancy."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from ..model.arrays import Floats
from ..model.mdp import MDP


def evaluate(
    mdp: MDP, policy: Floats, right: Floats, discount: float | None = None, transpose: bool = False
) -> Floats:
    """Solve (I - discount * P) x = right, or its transpose, where `policy` (S, A) induces P."""
    discount = min(mdp.discount if discount is None else discount, 1 - 1e-10)
    rows = np.arange(0, policy.size + 1, mdp.n_actions)
    chain = sparse.csr_array((policy.ravel(), np.arange(policy.size), rows)) @ mdp.transitions
    system = (sparse.eye_array(mdp.n_states) - discount * chain).tocsc()
    return splu(system).solve(right, "T" if transpose else "N")
