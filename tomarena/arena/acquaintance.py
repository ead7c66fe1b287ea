"""Priors that learn: about one individual across encounters, and about a population."""

import copy
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from ..inference.population import Tastes, Types, tallied
from ..model.checks import number, whole
from ..model.correlated import GaussianPrior
from ..model.estimate import Estimate, Gaussian
from ..model.game import Game
from ..model.prior import Prior
from ..model.step import Step, View
from . import registry
from .observer import Briefing, Observer
from .plugins import make_observer


def posterior(observer: Observer, briefing: Briefing) -> Prior:
    """Return what an observer now makes of its actor, as a prior.

    That is the observer's own `posterior()` if it has one, or else its Gaussian desire.
    """
    if own := getattr(observer, "posterior", None):
        found: Prior = own()
        return found
    estimate = observer.estimate()
    if estimate and isinstance(estimate.desire, Gaussian):
        return GaussianPrior(briefing.game, estimate.desire)
    raise ValueError(
        f"{registry.label(observer)} keeps no posterior; exact, smc, maxcausal and auto do"
    )


class Relay(Observer):
    """Passes a match on to another observer."""

    inner: Observer

    def begin(self, game: Game) -> None:
        self.inner.begin(game)

    def predict(self, view: View) -> ArrayLike:
        return self.inner.predict(view)

    def observe(self, step: Step) -> None:
        self.inner.observe(step)

    def estimate(self) -> Estimate | None:
        return self.inner.estimate()

    def hindsight(self) -> Any:
        return self.inner.hindsight()

    def policy(self) -> ArrayLike | None:
        return self.inner.policy()

    def hypotheses(self) -> tuple[ArrayLike, ArrayLike] | None:
        return self.inner.hypotheses()


class Acquaintance(Relay):
    """An observer that remembers its actor: each match's posterior is the next one's prior.

    Give the same instance to `ta.watch` or `ta.run` for each encounter.

    Args:
        prior: for the first encounter; by default that match's published one.
        redrawn: fields that do not last between encounters, such as `goal="any"`.

    Attributes:
        opening: the prior that the first encounter began with.
    """

    def __init__(self, observer: Any = "auto", prior: Prior | None = None, **redrawn: Any) -> None:
        if not isinstance(prior, Prior | None):
            raise ValueError(f"prior must be a ta.Prior, not {type(prior).__name__}")
        Prior(**redrawn)
        self._fresh, self._redrawn = make_observer(observer), redrawn
        self.opening, self._met = prior, False

    def posterior(self) -> Prior:
        """Return all that is known of the actor."""
        if not self._met:
            raise ValueError("this acquaintance has not watched anyone yet")
        return posterior(self.inner, self.briefing)

    def _primed(self, briefing: Briefing) -> Briefing:
        prior = self.posterior() if self._met else self.opening or briefing.prior
        if self._met and self._redrawn:
            prior = prior.overridden(self._redrawn).on(briefing.game, briefing.player)
            if prior.finite:  # or the same minds would be listed again at each encounter
                minds, chances = zip(*tallied(prior, briefing.game).values(), strict=True)
                prior = Prior.mixture(minds, chances)
        return replace(briefing, prior=prior.on(briefing.game, briefing.player))

    def lacks(self, briefing: Briefing) -> str | None:
        return self._fresh.lacks(self._primed(briefing))

    def start(self, briefing: Briefing) -> None:
        primed, inner = self._primed(briefing), copy.deepcopy(self._fresh)
        inner.start(primed)
        if not self._met:
            self.opening = primed.prior
        self.inner, self.briefing, self._met = inner, primed, True


class Population:
    """Learns what its members are like, so that less has to be seen of the next one.

    Under a finite prior it learns the share of each mind, and under a Gaussian one the mean and
    covariance of desires. It starts from the prior that its first member was watched under.

    Args:
        strength: how many members that prior is worth.
    """

    def __init__(self, observer: Any = "auto", strength: float = 2.0, seed: int = 0) -> None:
        self._observer, self._seed = observer, whole(seed, "seed")
        self._strength, self._size = number(strength, "strength", 1e-3), 0
        self._model: Types | Tastes | None = None

    def newcomer(self) -> Acquaintance:
        """Return an observer for someone new, which expects them to be like the members."""
        return Acquaintance(self._observer, self.prior)

    def add(self, member: Acquaintance) -> None:
        """Learn from an individual, once all the encounters with them are over."""
        if not isinstance(member, Acquaintance):
            raise ValueError("add takes the observer that `newcomer` gave, once it has watched")
        after, before, game = member.posterior(), member.opening, member.briefing.game
        assert before is not None
        if not (before.finite or before.gaussian_desire(game)):
            raise ValueError(
                "a population needs a finite prior, or one in which only a normal desire varies"
            )
        model = self._model or (
            Types(before, self._strength, game, self._seed)
            if before.finite
            else Tastes(before, self._strength, game)
        )
        model.add(before, after)
        self._model, self._size = model, self._size + 1

    @property
    def prior(self) -> Prior | None:
        """What to expect of a newcomer; None until there is a member."""
        return self._model.newcomer() if self._model else None

    def member(self, number: int) -> Prior:
        """Return the posterior of a member, counted from 0, in the light of all the others."""
        if self._model is None:
            raise ValueError("the population has no members yet")
        return self._model.member(whole(number, "a member's number", 0, self._size - 1))
