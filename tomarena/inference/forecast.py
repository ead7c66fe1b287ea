"""From an estimate to predicted moves, for methods with or without a likelihood."""

from functools import cached_property

import numpy as np

from ..model.arrays import Bools, Floats, Ints, softmax
from ..model.estimate import Estimate, Samples
from ..model.mdp import MDP
from ..model.mixture import Mixture
from ..planning.plan import plan

LIKELIHOODS = ("soft", "boltzmann")
MAX_MINDS = 16
# In units of a policy's typical gap between its best and worst move; 0 is uniform play.
INVERSE_TEMPERATURES = np.append(0, 2.0 ** np.arange(-1, 7, 0.5))
SWITCHING = 0.002
SLIP = 0.01  # keeps the moves that a bare policy never makes within a temperature's reach


def mixture_of(estimate: Estimate, mdp: MDP, likelihood: str | None = None) -> Mixture:
    """Return the estimate's own policy, or else plan for a few of its minds."""
    if estimate.policy is not None:
        return estimate.policy
    if estimate.desire is None:
        raise ValueError("to predict, a method's estimate needs a desire or a policy")
    rationality = estimate.rationality
    desires, weights = estimate.desire.mean[None], np.ones(1)
    betas = np.ones(1) * (rationality.mean if rationality else 1)
    if isinstance(estimate.desire, Samples):
        rows, weights = _spread(estimate.desire.weights)
        desires, betas = estimate.desire.values[rows], betas.repeat(len(rows))
        if rationality and len(rationality.values) == len(estimate.desire.values):
            betas = rationality.values[rows]
    planned = plan(mdp, desires, likelihood == "soft", rationality=betas if likelihood else None)
    return Mixture(planned.policy, weights, desires, None if likelihood else planned.q)


def _spread(weights: Floats) -> tuple[Ints, Floats]:
    """Return at most `MAX_MINDS` rows that stand for all, and their weights."""
    if len(weights) <= MAX_MINDS:
        return np.arange(len(weights)), weights
    marks = (np.arange(MAX_MINDS) + 0.5) / MAX_MINDS
    rows, repeats = np.unique(weights.cumsum().searchsorted(marks), return_counts=True)
    return rows, repeats / MAX_MINDS


class Forecast:
    """A mixture's predictions at each inverse temperature, or, if not `tempered`, as it plays."""

    def __init__(self, mixture: Mixture, legal: Bools, counts: Floats, tempered: bool) -> None:
        self._mixture, self._legal, self._tempered = mixture, legal, tempered
        if mixture.action_values is not None:
            seen = np.flatnonzero(counts.any(1))
            values, visits = mixture.action_values[:, seen], counts[seen].sum(1)
            best = np.where(legal[seen], values, -np.inf).max(2)
            gaps = best - np.where(legal[seen], values, np.inf).min(2)
            typical = gaps @ visits / (visits.sum() or 1)
            # Gaps far below the values themselves are the planner's rounding.
            real = typical > 1e-9 * abs(best).max(1, initial=0)
            self._units = np.where(real, typical, np.inf)

    def at(self, states: int | slice) -> Floats:
        """Return action probabilities (temperatures, [states,] A); 0 in terminal states."""
        mixture, legal = self._mixture, self._legal[states]
        if not self._tempered:
            return np.tensordot(mixture.weights, mixture.tables[:, states], 1)[None]
        if mixture.action_values is None:
            scores = np.log(mixture.tables[:, states] + SLIP) / -np.log(SLIP)
        else:
            scores = (np.where(legal, mixture.action_values[:, states], 0).T / self._units).T
        barred = np.where(legal, 0, -1e300)
        probs = softmax(np.multiply.outer(INVERSE_TEMPERATURES, scores) + barred)
        return np.asarray(np.einsum("k,tk...->t...", mixture.weights, probs) * legal)

    @cached_property
    def everywhere(self) -> Floats:
        return self.at(slice(None))


class Thermometer:
    """Weighs temperatures by how well each predicted past moves before they were seen.

    Fitting to moves that the estimate has already used would make it too sure. The fixed-share
    rule (Herbster & Warmuth 1998) lets the temperature fall as the estimate improves.
    """

    def __init__(self, tempered: bool) -> None:
        count = len(INVERSE_TEMPERATURES) if tempered else 1
        self.weights = np.full(count, 1 / count)

    def observe(self, likelihoods: Floats) -> None:
        if total := self.weights @ likelihoods:
            posterior = self.weights * likelihoods / total
            self.weights = (1 - SWITCHING) * posterior + SWITCHING / len(posterior)
