"""Observers that keep a posterior over the minds of the published prior."""

from functools import partial

import numpy as np

import tomarena as ta
from tomarena.inference.bayesian.filter import Filter
from tomarena.inference.bayesian.history import History
from tomarena.inference.bayesian.smc import ParticleFilter
from tomarena.model.arrays import Floats
from tomarena.model.checks import whole
from tomarena.model.crowd import Crowd


def policies(briefing: ta.Briefing) -> list[ta.Policy]:
    return [ta.make_policy(policy) for policy in dict.fromkeys(briefing.prior.policies)]


def counts_suffice(briefing: ta.Briefing) -> bool:
    return all(isinstance(policy, ta.Stationary) for policy in policies(briefing))


class Bayesian(ta.Observer):
    filter: Filter

    def lacks(self, briefing: ta.Briefing) -> str | None:
        needs = [*self.needs, "state"]
        needs += [need for policy in policies(briefing) for need in policy.needs]
        if not counts_suffice(briefing):  # a memory may depend on actions that were not seen
            needs.append("actions")
        return briefing.lacks(needs)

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


class Exact(Bayesian):
    """The exact posterior over every mind of a finite prior: the Bayesian ceiling."""

    needs = ("finite prior",)

    def start(self, briefing: ta.Briefing) -> None:
        minds, probs = briefing.prior.support()
        crowd = Crowd(briefing.game, briefing.player, minds, ta.make_policy)
        self.filter = Filter(crowd, np.log(probs))


class SequentialMonteCarlo(Bayesian):
    """A particle posterior for any prior, such as one over continuous desires and rationality.

    Args:
        sweeps: how many Metropolis steps each particle takes when they are redrawn.
    """

    def __init__(self, particles: int = 256, sweeps: int = 4) -> None:
        self.particles = whole(particles, "particles", 8, 100_000)
        self.sweeps = whole(sweeps, "sweeps", 1, 1000)

    def start(self, briefing: ta.Briefing) -> None:
        make_crowd = partial(Crowd, briefing.game, briefing.player, make_policy=ta.make_policy)
        history = History(whole=not counts_suffice(briefing))
        self.filter = ParticleFilter(
            briefing.prior, make_crowd, history, briefing.rng, self.particles, self.sweeps
        )
