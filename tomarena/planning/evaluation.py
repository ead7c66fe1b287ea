"""Policy evaluation: the linear systems behind values, gradients and occupancy."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ..model.arrays import Floats, finite
from ..model.mdp import MDP, checked_discount
from .kernels import Links, solve_chain, weigh
from .lanes import MANY, ONE
from .layout import Layout, layout_of

MAX_STEPS = 1e11  # an episode expected to last longer than this is, to a float, endless


class Endless(ValueError):
    """At discount 1, a sum over the steps of an episode has no limit."""


def evaluate(
    mdp: MDP,
    policy: ArrayLike,
    right: ArrayLike,
    discount: float | None = None,
    transpose: bool = False,
    *,
    tol: float = 1e-12,
    start: ArrayLike | None = None,
) -> Floats:
    """Solve (I - discount * P) x = right, or its transpose, for the chain P that a policy induces.

    With rewards on the right, x is the policy's values; with a start distribution and `transpose`,
    it is the discounted visits to each state.

    Args:
        policy: (S, A); a row of zeros ends the episode.
        right: (S,), or (S, m) for many systems at once.
        tol: the largest residual, relative to the largest entry of its column of `right`.
        start: a guess at x.
    """
    discount = mdp.discount if discount is None else checked_discount(discount)
    policy, right = finite(policy, "policy"), finite(right, "right")
    n, layout = mdp.n_states, layout_of(mdp)
    if policy.shape != mdp.legal.shape or right.ndim not in (1, 2) or len(right) != n:
        raise ValueError(
            f"policy and right must have shapes {mdp.legal.shape} and ({n},) or ({n}, m), not "
            f"{policy.shape} and {right.shape}"
        )
    weights, boost = weigh(layout, policy.take(layout.order, 0).ravel(), discount)
    before, after = scales = (np.ones(n), boost) if transpose else (boost, np.ones(n))
    guess = np.zeros(right.shape) if start is None else finite(start, "start").reshape(right.shape)
    b, x = right.reshape(n, -1), guess.reshape(n, -1)

    links, split = _links(layout, weights, transpose)
    if not solve_chain(layout, links, split, scales, b, x, tol, MANY if x.shape[1] > 2 else ONE):
        x[layout.order] = _factorise(links, b[layout.order] * before[:, None]) * after[:, None]
    solution = x.reshape(right.shape)
    if discount == 1 and not (abs(solution).max(0) <= MAX_STEPS * abs(right).max(0)).all():
        raise Endless(
            "the sum is unbounded: at discount 1, this policy never reaches a terminal state (or "
            f"takes over {MAX_STEPS:.0e} steps); use a discount below 1 or a horizon"
        )
    return solution


def _links(layout: Layout, weights: Floats, transpose: bool) -> tuple[Links, int]:
    if not transpose:
        return Links(layout.sources, layout.targets, weights), layout.split
    # Read backwards, the two triangles of the transpose are again in solving order.
    flipped = Links(layout.targets[::-1].copy(), layout.sources[::-1].copy(), weights[::-1].copy())
    return flipped, len(weights) - layout.split


def _factorise(links: Links, right: Floats) -> Floats:
    """Solve directly. Iteration stalls where states mix slowly, and there factors stay sparse."""
    from scipy.sparse.linalg import splu

    n = len(right)
    chain = sparse.csc_array((links.weights, (links.sources, links.targets)), (n, n))
    system = sparse.eye_array(n, format="csc") - chain
    # Diagonal dominance makes pivoting needless, so a symmetric ordering holds.
    factors = splu(system, diag_pivot_thresh=0, options={"SymmetricMode": True})
    return factors.solve(right)
