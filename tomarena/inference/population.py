"""Hierarchical priors: a population, learned from its members (Dimitrakakis and Rothkopf 2011).

Each member comes as the prior that it was watched under and the posterior that resulted. Their
ratio is its likelihood, so members need not be watched again as the population's picture changes.
"""

from collections.abc import Hashable, Mapping
from functools import cached_property

import numpy as np

from ..model.arrays import Floats
from ..model.correlated import GaussianPrior
from ..model.estimate import Gaussian
from ..model.game import Game
from ..model.mind import Mind
from ..model.prior import Prior
from ..model.versions import version_label

CHAINS = 128
SWEEPS = 24
EM_STEPS = 200


def identity(value: object) -> Hashable:
    """Return something equal for fields of minds that are the same."""
    if isinstance(value, Mapping):
        return frozenset((key, identity(item)) for key, item in value.items())
    if isinstance(value, list | tuple | np.ndarray):
        return tuple(map(identity, value))
    if isinstance(value, Game):
        return version_label(value) or id(value)
    return value if isinstance(value, Hashable) else id(value)


def tallied(prior: Prior, game: Game) -> dict[Hashable, tuple[Mind, float]]:
    """Return each distinct mind of a finite prior, with its probability."""
    tally: dict[Hashable, tuple[Mind, float]] = {}
    for mind, chance in zip(*prior.support(), strict=True):
        desire = None if mind.desire is None else game.weights(mind.desire)
        key = identity(vars(mind) | {"desire": desire})
        tally[key] = mind, chance + tally.get(key, (mind, 0))[1]
    return tally


class Types:
    """The minds of a finite prior are types, whose shares have a Dirichlet prior."""

    def __init__(self, base: Prior, strength: float, game: Game, seed: int) -> None:
        self._tally, self._game, self._seed = tallied(base, game), game, seed
        self._pseudo = strength * self._chances(base)
        self._likelihoods: list[Floats] = []

    def _chances(self, prior: Prior) -> Floats:
        if not prior.finite or (tally := tallied(prior, self._game)).keys() - self._tally.keys():
            raise ValueError(
                "each member's posterior must be over the population's own minds; watch members "
                "under one prior, with the exact observer"
            )
        return np.array([tally.get(key, (None, 0.0))[1] for key in self._tally])

    def add(self, before: Prior, after: Prior) -> None:
        opening = self._chances(before)
        if not opening.all():
            raise ValueError("a member's prior must allow each of the population's minds")
        ratios = self._chances(after) / opening
        self._likelihoods.append(ratios / ratios.max())
        vars(self).pop("_memberships", None)

    @cached_property
    def _memberships(self) -> Floats:
        """Each member's chance of each type, by collapsed Gibbs sampling in parallel chains."""
        rng, chains = np.random.default_rng(self._seed), np.arange(CHAINS)
        counts = np.zeros((CHAINS, len(self._pseudo)))
        drawn = np.zeros((len(self._likelihoods), CHAINS), int)
        totals = np.zeros((len(drawn), len(self._pseudo)))
        for sweep in range(SWEEPS):
            for member, likelihood in enumerate(self._likelihoods):
                counts[chains, drawn[member]] -= sweep > 0
                odds = (counts + self._pseudo) * likelihood
                odds /= odds.sum(1, keepdims=True)
                totals[member] += (sweep >= SWEEPS // 3) * odds.sum(0)
                drawn[member] = (odds.cumsum(1)[:, :-1] <= rng.random((CHAINS, 1))).sum(1)
                counts[chains, drawn[member]] += 1
        return np.asarray(totals / totals.sum(1, keepdims=True))

    def _prior(self, odds: Floats) -> Prior:
        return Prior.mixture([mind for mind, _ in self._tally.values()], odds / odds.sum())

    def newcomer(self) -> Prior:
        return self._prior(self._pseudo + self._memberships.sum(0))

    def member(self, number: int) -> Prior:
        return self._prior(self._memberships[number])


class Tastes:
    """Desires are normal about a mean, with a covariance; both are learned, by EM.

    It works in the base prior's standard coordinates. There the mean's prior is a unit Gaussian,
    and `strength` imaginary members hold the covariance near the identity.
    """

    def __init__(self, base: Prior, strength: float, game: Game) -> None:
        desire = base.gaussian_desire(game)
        assert desire is not None
        variances, directions = np.linalg.eigh(desire.cov)
        free = variances > 1e-12 * variances.max()
        self._centre, self._axes = desire.mean, directions[:, free] * np.sqrt(variances[free])
        self._game, self._policy, self._strength = game, base.policies[0], strength
        self._sites: list[tuple[Floats, Floats]] = []

    def _natural(self, prior: Prior) -> tuple[Floats, Floats]:
        """Return a Gaussian's precision, and its precision times its mean."""
        if (desire := prior.gaussian_desire(self._game)) is None:
            raise ValueError("under a Gaussian prior, watch each member with maxcausal or auto")
        inverse = np.linalg.pinv(self._axes)
        precision = np.linalg.inv(inverse @ desire.cov @ inverse.T).astype(np.float64)
        return precision, precision @ inverse @ (desire.mean - self._centre)

    def add(self, before: Prior, after: Prior) -> None:
        (old, old_pull), (new, new_pull) = self._natural(before), self._natural(after)
        self._sites.append((new - old, new_pull - old_pull))
        vars(self).pop("_fitted", None)

    @cached_property
    def _fitted(self) -> tuple[Floats, Floats, Floats, Floats]:
        """A newcomer's mean and covariance, then each member's."""
        holds, pulls = map(np.array, zip(*self._sites, strict=True))
        spread = unit = np.eye(pulls.shape[1])
        for _ in range(EM_STEPS):
            precision = np.linalg.inv(spread)
            covs = np.linalg.inv(holds + precision)
            leans, own = covs @ precision, np.einsum("nij,nj->ni", covs, pulls)
            doubt = np.linalg.inv(unit + (precision @ (unit - leans)).sum(0))
            mean = doubt @ precision @ own.sum(0)
            means, away = own + leans @ mean, leans - unit
            scatter = (means - mean).T @ (means - mean) + (covs + away @ doubt @ away.mT).sum(0)
            spread = (scatter + self._strength * unit) / (len(pulls) + self._strength)
        return mean, spread + doubt, means, covs + leans @ doubt @ leans.mT

    def _prior(self, mean: Floats, cov: Floats) -> Prior:
        desire = Gaussian(self._centre + self._axes @ mean, self._axes @ cov @ self._axes.T)
        return GaussianPrior(self._game, desire, self._policy)

    def newcomer(self) -> Prior:
        return self._prior(*self._fitted[:2])

    def member(self, number: int) -> Prior:
        return self._prior(self._fitted[2][number], self._fitted[3][number])
