"""A solved plan, and what follows from it: occupancy, likelihoods and gradients."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec

import numpy as np
from numpy.typing import ArrayLike

from ..model.arrays import Floats, finite, probabilities
from ..model.mdp import MDP
from .evaluation import evaluate

Arguments = ParamSpec("Arguments")


def _each_mind(
    method: Callable[Concatenate["Plan", Arguments], Floats],
) -> Callable[Concatenate["Plan", Arguments], Floats]:
    """Extend a method that is written for one mind to a plan for many."""

    @wraps(method)
    def stacked(self: "Plan", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Floats:
        if self.weights.ndim == 1:
            return method(self, *args, **kwargs)
        return np.array([method(self.mind(k), *args, **kwargs) for k in range(len(self.weights))])

    return stacked


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """The result of `plan`.

    Shapes are given for one mind and no horizon. With a horizon T, whatever is indexed by state
    gains a leading axis for the time, from 0 to T - 1. Many minds add an axis K before that.

    Attributes:
        values: (S,), which are 0 in terminal states.
        policy: (S, A), which is exactly 0 for illegal actions and throughout terminal states.
    """

    mdp: MDP
    weights: Floats
    soft: bool
    tol: float
    horizon: int | None
    discount: float
    rationality: Floats
    values: Floats
    policy: Floats

    def mind(self, k: int) -> "Plan":
        """Return the plan of one of many minds."""
        fields = ("weights", "rationality", "values", "policy")
        return replace(self, **{name: getattr(self, name)[k] for name in fields})

    @cached_property
    def q(self) -> Floats:
        """The value (S, A) of each move; -inf where it is illegal."""
        mdp, later = self.mdp, self.values
        rewards = np.inner(self.weights, mdp.move_features)
        if self.horizon:
            rewards, later = rewards[..., None, :, :], np.roll(later, -1, -2)
            later[..., -1, :] = 0
        q = np.moveaxis(mdp.ahead(later.reshape(-1, mdp.n_states).T), -1, 0)
        return np.where(mdp.legal, rewards + self.discount * q.reshape(self.policy.shape), -np.inf)

    @_each_mind
    def occupancy(self, start: ArrayLike | None = None) -> Floats:
        """Return the discounted number of times (S, A) that each move is made.

        Args:
            start: (S,) probabilities; by default the MDP's.
        """
        mdp = self.mdp
        visits = mdp.start if start is None else probabilities(start, "start")
        if visits.shape != (mdp.n_states,):
            raise ValueError(f"start must have shape ({mdp.n_states},), not {visits.shape}")
        if not self.horizon:
            visits = evaluate(mdp, self.policy, visits, self.discount, transpose=True)
            return self.policy * np.where(visits > 0, visits, 0)[:, None]
        moves, inflow = np.empty(self.policy.shape), mdp.transitions.T
        for t in range(self.horizon):
            moves[t] = visits[:, None] * self.policy[t]
            visits = self.discount * (inflow @ moves[t].ravel())
        return moves

    @_each_mind
    def feature_expectations(self, start: ArrayLike | None = None) -> Floats:
        """Return the expected discounted sum (d,) of the features."""
        moves = self.occupancy(start).reshape(-1, *self.mdp.legal.shape).sum(0)
        return np.asarray(self.mdp.paid(moves).sum(0))

    @_each_mind
    def value_gradient(self, tol: float = 1e-12, start: ArrayLike | None = None) -> Floats:
        """Return dV/dweights (S, d). Where hard values have a kink, ties count equally.

        Args:
            tol, start: as for `evaluate`.
        """
        mdp, policy = self.mdp, self.policy
        if not self.soft and self.rationality < np.inf:  # Hard values belong to greedy play.
            tied = mdp.legal & (self.q >= self.q.max(-1, keepdims=True) - self.tol)
            policy = tied / tied.sum(-1, keepdims=True).clip(1)
        if not self.horizon:
            return evaluate(mdp, policy, mdp.paid(policy), self.discount, tol=tol, start=start)
        slopes = np.zeros((self.horizon + 1, mdp.n_states, mdp.n_features))
        for t in reversed(range(self.horizon)):
            slopes[t] = np.einsum("sa,sad->sd", policy[t], self.q_gradient(slopes[t + 1]))
        return slopes[:-1]

    def q_gradient(self, later: Floats) -> Floats:
        """Return dQ/dweights (S, A, d), given dV/dweights (S, d) at the next step."""
        return self.mdp.move_features + self.mdp.ahead(self.discount * later)

    @_each_mind
    def log_likelihood(self, counts: ArrayLike) -> Floats:
        """Return the log-probability of moves, counted in the shape (S, A) of the policy."""
        tally = self._counts(counts)
        chances = self.policy[tally > 0]
        if self.rationality == np.inf or chances.min(initial=1) > 1e-250:
            with np.errstate(divide="ignore"):
                return tally[tally > 0] @ np.log(chances)
        # The policy has underflowed, but Q still holds the odds.
        seen = tally.any(-1)
        odds = self.rationality * (self.q[seen] - self.q[seen].max(-1, keepdims=True))
        odds -= np.log(np.exp(odds).sum(-1, keepdims=True))
        return tally[tally > 0] @ odds[tally[seen] > 0]  # type: ignore[no-any-return, unused-ignore]

    @_each_mind
    def log_likelihood_gradient(self, counts: ArrayLike) -> Floats:
        """Return the gradient (d,) of `log_likelihood` in the weights."""
        if self.rationality == np.inf:
            raise ValueError("a greedy policy has no gradient; plan with a finite rationality")
        tally, slopes = self._counts(counts), self.value_gradient()
        surprise = self.rationality * (tally - tally.sum(-1, keepdims=True) * self.policy)
        steps: Any = [(surprise, slopes)]
        if self.horizon:
            steps = zip(surprise, [*slopes[1:], np.zeros_like(slopes[0])], strict=True)
        return np.asarray(
            np.sum([np.tensordot(now, self.q_gradient(later)) for now, later in steps], 0)
        )

    def _counts(self, counts: ArrayLike) -> Floats:
        tally = finite(counts, "counts")
        if tally.shape != self.policy.shape:
            raise ValueError(f"counts must have shape {self.policy.shape}, not {tally.shape}")
        if tally.min() < 0 or (tally * ~self.mdp.legal).any():
            raise ValueError("counts must be 0 or more, and 0 for illegal actions")
        return tally

    def __repr__(self) -> str:
        return f"Plan({'soft' if self.soft else 'hard'}, policy of shape {self.policy.shape})"
