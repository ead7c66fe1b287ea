"""The two-step estimator (Hotz and Miller 1993), iterated (Aguirregabiria and Mira 2007).

The first step estimates everyone's policy. Given those, action values are linear in the desires,
so the second step is a logit for each player. No equilibrium is solved.

Most states are seen seldom or never, so later passes smooth the counts toward the fitted model's
policy, as strongly as that player's counts bear out. A player whom the model does not describe is
then still represented by what it did.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import entr, gammaln

from ...model.arrays import Floats, softmax
from ...model.estimate import Gaussian
from .choices import Choices, Fit, centred
from .future import Future
from .tally import Tally

# How many moves in each state the model's policy may be worth; the last stands for all of them.
STRENGTHS = 2.0 ** np.array([*range(-1, 9), 16])
STRENGTH_LOG_PRIOR = np.log([*[1] * 10, 10])
POOR_STRENGTH = 4  # well below the 12 or so that holds before any evidence
PASSES, SETTLED = 60, 1e-4


class Stage:
    """The second step's problems, given estimated policies.

    Attributes:
        choices: each player's, with a row for each state.
    """

    def __init__(self, future: Future, policies: Sequence[Floats]) -> None:
        self._future, self.policies = future, policies
        self._chances = future.chances(policies)
        self._later = future.values(self._chances, np.array([entr(p).sum(1) for p in policies]))
        self.choices = []
        for player, legal in enumerate(future.tables.legal):
            average = future.summing(player, future.chances(policies, player))
            later = average @ (future.transitions @ self._later[player])
            slopes = (average @ future.features[player] + later[:, :-1]).reshape(*legal.shape, -1)
            self.choices.append(Choices(slopes, later[:, -1].reshape(legal.shape), legal))

    def sensitivity(self, player: int, weights: Floats, counts: Floats) -> dict[int, Floats]:
        """Return how a player's score falls with each other player's policy, (S, A, d).

        Its own policy is at an optimum, so errors in that are of second order.
        """
        future, policies, choices = self._future, self.policies, self.choices[player]
        policy, moves, d = choices.policy(weights), future.moves[player], len(weights)
        pull = (counts.sum(1, keepdims=True) * policy)[..., None] * centred(choices.slopes, policy)
        sources = pull.reshape(-1, d).take(moves, 0)
        sources *= future.chances(policies, player)[:, None]
        pull += policies[player][..., None] * future.visits(self._chances, sources)[:, None]
        pull.reshape(-1, d).take(moves, 0, sources, "clip")
        worth = future.transitions @ (self._later[player] @ np.append(weights, 1))
        worth += future.features[player] @ weights
        return {
            other: (
                future.summing(other, worth * future.chances(policies, other, player)) @ sources
            ).reshape(*theirs.shape, d)
            for other, theirs in enumerate(policies)
            if other != player
        }


class TwoStep:
    """Every player's desire, from a tally that may go on growing.

    Attributes:
        fits: each player's second step, which takes the first as exact; see `desire`.
        strengths: for each player, how many moves in a state its model's policy is worth.
    """

    def __init__(
        self, tally: Tally, priors: Sequence[Gaussian], discount: float | None = None
    ) -> None:
        self.tally, self.priors = tally, priors
        self.future = Future(tally.tables, discount)
        self._players = range(len(priors))
        self._models = [tally.tables.uniform(player) for player in self._players]
        # The first pass is the textbook one, which adds a half to every count.
        self.strengths = [count / 2 for count in tally.tables.n_actions]
        self.fits = [Fit(prior.mean, prior.cov, 0 * prior.cov) for prior in priors]
        self._noise: dict[int, Floats] = {}
        self.refresh()

    def smoothed(self, player: int, model: Floats, rows: slice = slice(None)) -> Floats:
        """Return the player's policy in some states, from its counts and a model's policy."""
        counts, strength = self.tally.own(player)[rows], self.strengths[player]
        return np.asarray((counts + strength * model) / (counts.sum(1)[:, None] + strength))

    def refresh(self) -> float:
        """Take both steps again, and return the most that the policies should still change."""
        self.stage = Stage(self.future, [self.smoothed(p, self._models[p]) for p in self._players])
        self._noise.clear()
        change = 0.0
        for player in self._players:
            self.refit(player)
            model = self.stage.choices[player].policy(self.fits[player].mean)
            self.strengths[player] = _strength(self.tally.own(player), model)
            gap = self.smoothed(player, model) - self.stage.policies[player]
            change = max(change, abs(gap).max())
            # Whole steps can cycle, as when everyone flees the same crowd at once.
            self._models[player] = (self._models[player] + model) / 2
        return change

    def settle(self, passes: int = PASSES) -> bool:
        """Refresh until the policies stop changing, and return whether they did."""
        return any(self.refresh() < SETTLED for _ in range(passes))

    def refit(self, player: int) -> None:
        """Take one player's second step again, which is cheap."""
        counts, start = self.tally.own(player), self.fits[player].mean
        self.fits[player] = self.stage.choices[player].fit(counts, self.priors[player], start)

    def desire(self, player: int) -> Fit:
        """Return the fit, with the first step's error added in (Murphy and Topel 1985)."""
        if player not in self._noise:
            self._noise[player] = self._first_step_noise(player)
        fit = self.fits[player]
        spread = fit.cov @ self._noise[player]
        return fit._replace(cov=fit.cov + spread @ spread.T)

    def policy(self, player: int, rows: slice = slice(None)) -> Floats:
        """Return the player's expected policy in some states, allowing for all that is unsure."""
        fit = self.desire(player)
        model = self.stage.choices[player][rows].predictive(fit.mean, fit.cov)
        return self.smoothed(player, model, rows)

    def strays(self, player: int) -> bool:
        """Return whether the player's counts differ from its model by more than chance."""
        return self.strengths[player] < POOR_STRENGTH

    def _first_step_noise(self, player: int) -> Floats:
        """Return a root of the variance that doubt about the others gives to a player's score."""
        weights, d = self.fits[player].mean, len(self.fits[player].mean)
        variance = np.zeros((d, d))
        if not self.tally.own(player).any():
            return variance
        for other, slopes in self.stage.sensitivity(
            player, weights, self.tally.own(player)
        ).items():
            policy, strength = self.stage.policies[other], self.strengths[other]
            evidence = self.tally.own(other).sum(1, keepdims=True) + strength
            # Each state's policy is Dirichlet around the model's, whose weights are unsure too.
            local = centred(slopes, policy) * np.sqrt(policy / (evidence + 1))[..., None]
            choices, fit = self.stage.choices[other], self.fits[other]
            model = choices.policy(fit.mean)
            moves = centred(choices.slopes, model) * (model * strength / evidence)[..., None]
            shared = slopes.reshape(-1, d).T @ moves.reshape(-1, d)
            variance += local.reshape(-1, d).T @ local.reshape(-1, d) + shared @ fit.cov @ shared.T
        sizes, axes = np.linalg.eigh(variance)
        return np.asarray(axes * np.sqrt(np.maximum(sizes, 0)))


def _strength(counts: Floats, model: Floats) -> float:
    """Return the Dirichlet concentration that gives the posterior's mean spread around a model."""
    seen, visits = counts > 0, counts.sum(1)
    shares = np.outer(STRENGTHS, np.maximum(model[seen], 1e-300))
    totals = STRENGTHS[:, None]
    evidence = (gammaln(shares + counts[seen]) - gammaln(shares)).sum(1)
    evidence -= (gammaln(totals + visits[visits > 0]) - gammaln(totals)).sum(1)
    return float(1 / (softmax(evidence + STRENGTH_LOG_PRIOR) @ (1 / (STRENGTHS + 1))) - 1)
