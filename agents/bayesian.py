"""Observers that keep a posterior over the minds of the published prior."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

import tomarena as ta
from tomarena.inference.bayesian.branching import Branching
from tomarena.inference.bayesian.chain import Chain
from tomarena.inference.bayesian.filter import Filter
from tomarena.inference.bayesian.history import Counts, History, Readings
from tomarena.inference.bayesian.smc import ParticleFilter
from tomarena.inference.bayesian.trackers import Direct, Forward, Tracker
from tomarena.model.arrays import Floats
from tomarena.model.checks import whole
from tomarena.model.crowd import Crowd
from tomarena.model.lens import CLEAR


def policies(briefing: ta.Briefing) -> list[ta.Policy]:
    return [ta.make_policy(policy) for policy in dict.fromkeys(briefing.prior.policies)]


def tracker_for(
    briefing: ta.Briefing,
    minds: Sequence[ta.Mind],
    hindsight: bool = False,
    chain: Chain | None = None,
) -> Tracker:
    """Return the cheapest tracker that is exact for the prior's policies and the viewpoint."""
    game = briefing.game
    crowd = Crowd(game, briefing.player, minds, ta.make_policy)
    stationary, whimsical = _traits(briefing)
    if not (hindsight or whimsical):
        if briefing.sees_state and (briefing.sees_actions or stationary):
            return Direct(crowd)
        if stationary and briefing.seat is None:
            return Forward(crowd, briefing.lens, chain)
    seat = None if briefing.seat is None else game.seat(briefing.seat)
    return Branching(crowd, briefing.lens, seat, remember=hindsight)


def _traits(briefing: ta.Briefing) -> tuple[bool, bool]:
    """Return whether every policy is stationary, and whether any has whims."""
    kinds = policies(briefing)
    stationary = all(isinstance(policy, ta.Stationary) for policy in kinds)
    return stationary, any(type(policy).whims is not ta.Policy.whims for policy in kinds)


class Bayesian(ta.Observer):
    filter: Filter

    def lacks(self, briefing: ta.Briefing) -> str | None:
        actors_own = replace(briefing, lens=CLEAR, sees_actions=not briefing.game.private_moves)
        needs = [need for policy in policies(briefing) for need in policy.needs]
        return briefing.lacks(self.needs) or actors_own.lacks(needs)

    def begin(self, game: ta.Game) -> None:
        self.filter.begin()

    def predict(self, view: ta.View) -> Floats:
        return self.filter.predict(view)

    def observe(self, step: ta.Step) -> None:
        self.filter.observe(step)

    def estimate(self) -> ta.Estimate:
        return self.filter.estimate()

    def hypotheses(self) -> tuple[Floats, Floats] | None:
        return self.filter.hypotheses()

    def posterior(self) -> ta.Prior:
        return self.filter.posterior()


class Exact(Bayesian):
    """The exact posterior over every mind of a finite prior: the Bayesian ceiling.

    Args:
        hindsight: whether to keep each episode, so that past moments can be judged again.
    """

    needs = ("finite prior",)

    def __init__(self, hindsight: bool = False) -> None:
        self.remembers = hindsight

    def start(self, briefing: ta.Briefing) -> None:
        minds, probs = briefing.prior.support()
        self.filter = Filter(tracker_for(briefing, minds, self.remembers), np.log(probs))

    def hindsight(self) -> list[ta.Estimate] | None:
        return self.filter.hindsight() if self.remembers else None


class SequentialMonteCarlo(Bayesian):
    """A particle posterior for any prior, such as one over continuous desires and rationality.

    Args:
        sweeps: how many Metropolis steps each particle takes when they are redrawn.
    """

    def __init__(self, particles: int = 256, sweeps: int = 4) -> None:
        self.particles = whole(particles, "particles", 8, 100_000)
        self.sweeps = whole(sweeps, "sweeps", 1, 1000)

    def start(self, briefing: ta.Briefing) -> None:
        history, chain = History(), None
        if _traits(briefing) == (True, False):
            if briefing.sees_state:
                history = Counts()
            elif briefing.seat is None:
                chain = Chain(briefing.game, briefing.player, briefing.lens)
                history = Readings(chain)
        track = partial(tracker_for, briefing, chain=chain)
        self.filter = ParticleFilter(
            briefing.prior, track, history, briefing.rng, self.particles, self.sweeps
        )
