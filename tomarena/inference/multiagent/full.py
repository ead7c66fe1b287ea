"""The full likelihood, through the logit equilibrium (a nested fixed point, after Rust 1987)."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import block_diag

from ...model.arrays import Floats
from ...model.estimate import Gaussian
from ...planning.equilibrium import NoEquilibrium, Profile, equilibrium
from .choices import Choices, Fit, Score, climb, score
from .two_step import TwoStep


def likelihood(profile: Profile, counts: Sequence[Floats]) -> Score:
    """Score each player's counts (S, A); the gradient is over all desires, end to end."""
    scores = map(score, profile.policies, profile.slopes(), counts)
    return Score(*map(sum, zip(*scores, strict=True)))  # type: ignore[arg-type]


class FullLikelihood:
    """Climbs from the two-step estimate, along the equilibrium nearest to the play seen.

    Raises `NoEquilibrium` if there is none to start from, or no maximum is reached.

    Attributes:
        fits: each player's share of the joint posterior.
    """

    def __init__(self, first: TwoStep) -> None:
        self._tables, self._discount = first.tally.tables, first.future.discount
        self._counts = [first.tally.own(player) for player in range(len(first.fits))]
        start = np.array([fit.mean for fit in first.fits])
        near = [choices.values(w) for choices, w in zip(first.stage.choices, start, strict=True)]
        try:
            self._profile = equilibrium(self._tables, start, self._discount, near)
        except NoEquilibrium:
            self._profile = equilibrium(self._tables, start, self._discount)
        self._height = -np.inf
        means, covs = zip(*((prior.mean, prior.cov) for prior in first.priors), strict=True)
        prior = Gaussian(np.concatenate(means), block_diag(*covs))
        self.whole = whole = climb(self._likelihood, prior, start.ravel())
        if not whole.settled:
            raise NoEquilibrium(
                "the likelihood rises to where the equilibrium nearest to this play ceases to "
                "exist, or has no maximum; multi_maxent needs no equilibrium"
            )
        blocks = [np.ix_(own, own) for own in np.arange(start.size).reshape(start.shape)]
        self.fits = [
            Fit(mean, whole.cov[block], whole.information[block])
            for mean, block in zip(whole.mean.reshape(start.shape), blocks, strict=True)
        ]

    def _solve(self, weights: Floats) -> Profile:
        desires, near = weights.reshape(len(self._counts), -1), self._profile.split(self._profile.q)
        return equilibrium(self._tables, desires, self._discount, near)

    def _likelihood(self, weights: Floats) -> Score | None:
        try:
            profile = self._solve(weights)
            found = likelihood(profile, self._counts)
        except (NoEquilibrium, np.linalg.LinAlgError):
            if self._height == -np.inf:
                raise NoEquilibrium("the equilibrium is singular at the first estimate") from None
            return None
        if found.height > self._height:
            self._profile, self._height = profile, found.height
        return found

    def policy(self, player: int) -> Floats:
        """Return a player's equilibrium policy (S, A), averaged over the posterior."""
        profile, (mean, cov, *_) = self._solve(self.whole.mean), self.whole
        slopes, q = profile.slopes()[player], profile.split(profile.q)[player]
        return Choices(slopes, q - slopes @ mean, self._tables.legal[player]).predictive(mean, cov)
