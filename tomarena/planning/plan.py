"""From a mind's desire to its values and policy."""

import math
import os

import numpy as np
from numpy.typing import ArrayLike

from ..model.arrays import Floats, finite
from ..model.checks import TooLarge, number, whole
from ..model.mdp import MDP, checked_discount
from .bellman import Bellman
from .result import Plan
from .undiscounted import solve_undiscounted

__all__ = ["Plan", "plan"]

MAX_REWARD = 1e100  # squares of values must not overflow


def plan(
    mdp: MDP,
    weights: ArrayLike,
    soft: bool = True,
    tol: float = 1e-6,
    *,
    horizon: int | None = None,
    discount: float | None = None,
    rationality: ArrayLike | None = None,
    start: ArrayLike | None = None,
) -> Plan:
    """Plan for one mind, with weights (d,), or for many, with weights (K, d).

    Args:
        soft: whether a state is worth the log-sum-exp of its Q, or the maximum.
        tol: bounds the error of the values. Greedy actions this close to the best are tied.
        horizon: the number of steps to plan for; by default, no limit.
        discount: overrides the MDP's.
        rationality: the inverse temperature, a number or (K,). By default 1 if soft, and if not,
            infinite: greedy, with ties sharing probability.
        start: a guess at the values, (S,) or (K, S), to save time when stationary and discounted.

    Raises:
        ValueError: for bad input, unbounded values, or a result too large for memory.
    """
    if not isinstance(mdp, MDP):
        raise ValueError(f"mdp must be an MDP, not {type(mdp).__name__}")
    weights = _weights(mdp, weights)
    discount = mdp.discount if discount is None else checked_discount(discount)
    tol = number(tol, "tol", 0)
    horizon = None if horizon is None else whole(horizon, "horizon", 1)
    axes = weights.shape[:-1]
    shape = (*axes, *([horizon] if horizon else []), mdp.n_states)
    _check_memory(shape, mdp.n_actions)
    beta = _rationality(rationality, soft, axes)

    # A soft mind acts like one of rationality 1 whose rewards are scaled up.
    scale = beta.reshape(-1, 1) if soft else 1.0
    minds = np.empty((beta.size, mdp.n_features + 2))
    minds[:, :-2], minds[:, -2:-1], minds[:, -1] = weights * scale, tol * scale, beta
    size = abs(minds[:, :-2]).max() * mdp.feature_size
    if not size < MAX_REWARD:
        raise ValueError(f"rewards, times any rationality, must stay below {MAX_REWARD:g}")

    bellman = Bellman(mdp, discount, bool(soft), minds)
    if horizon:
        values, policy, _ = bellman.solve(horizon)
    elif discount == 1:
        values, policy = solve_undiscounted(bellman)
    else:
        guess = None
        if start is not None:  # A wild guess would bring its rounding along.
            reach = (mdp.n_features * size + math.log(mdp.n_actions)) / (1 - discount)
            guess = np.minimum(np.maximum(_guess(start, shape) * scale, -reach), reach)
        values, policy, solved = bellman.solve(start=guess)
        for k in (~solved).nonzero()[0].tolist():
            values[k], policy[k] = bellman.only([k]).newton(values[k, 0])
    if soft and rationality is not None:
        values /= beta.reshape(-1, 1, 1)
    values, policy = values.reshape(shape), policy.reshape(*shape, -1)
    return Plan(mdp, weights, bool(soft), tol, horizon, discount, beta, values, policy)


def _weights(mdp: MDP, given: ArrayLike) -> Floats:
    weights, d = finite(given, "weights"), mdp.n_features
    if weights.ndim not in (1, 2) or weights.shape[-1] != d or not weights.size:
        raise ValueError(f"weights must have shape ({d},) or (K, {d}), not {weights.shape}")
    return weights


def _rationality(given: ArrayLike | None, soft: bool, axes: tuple[int, ...]) -> Floats:
    if given is None:
        return np.full(axes, 1.0 if soft else np.inf)
    try:
        beta = np.full(axes, np.asarray(given, np.float64))
    except (TypeError, ValueError):
        raise ValueError(f"rationality must be a number, or one for each mind: {given}") from None
    if soft and not ((beta > 0) & (beta < np.inf)).all():
        raise ValueError(f"rationality must be positive and finite unless soft=False, not {given}")
    if not (beta >= 0).all():
        raise ValueError(f"rationality must be 0 or more, not {given}")
    return np.asarray(np.maximum(beta, 1e-300))  # so that an illegal action's -inf stays -inf


def _guess(given: ArrayLike, shape: tuple[int, ...]) -> Floats:
    start = finite(given, "start")
    if start.shape not in (shape, shape[-1:]):
        raise ValueError(f"start must hold values in shape {shape}, not {start.shape}")
    return start


def _check_memory(shape: tuple[int, ...], n_actions: int) -> None:
    needed = 8 * math.prod(shape) * (n_actions + 1)
    if needed > 2**28 and needed > (available := _memory()):
        raise TooLarge(
            f"a policy of shape {(*shape, n_actions)} needs {needed / 1e9:,.1f} GB, and this "
            f"machine has {available / 1e9:,.1f}; plan for fewer minds at a time, or fewer steps"
        )


def _memory() -> int:
    try:
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    except (AttributeError, ValueError):  # Windows does not say, and fails the allocation itself.
        return 2**40
