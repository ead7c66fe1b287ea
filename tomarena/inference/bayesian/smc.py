"""Sequential Monte Carlo over any prior: iterated batch importance sampling (Chopin 2002)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from ...model.arrays import Floats, softmax
from ...model.mind import Mind
from ...model.prior import Prior
from ...model.step import Step, View
from .filter import Filter
from .history import History
from .trackers import Tracker

MAX_STAGES = 200
TAIL_DEGREES = 8  # of the Student proposal, whose tails must outweigh the posterior's


@dataclass
class Cloud:
    """Particles as the prior's standard normal coordinates, with their log-likelihoods."""

    normals: Floats
    past: Floats
    latest: Floats

    def log_target(self, heat: float) -> Floats:
        return np.asarray(self.past + heat * self.latest - 0.5 * (self.normals**2).sum(1))


class ParticleFilter(Filter):
    """A filter whose minds are redrawn, by Metropolis steps, whenever few carry the weight.

    A move that would leave fewer than half effective is taken in by degrees.
    """

    def __init__(
        self,
        prior: Prior,
        track: Callable[[Sequence[Mind]], Tracker],
        history: History,
        rng: np.random.Generator,
        particles: int,
        sweeps: int,
    ) -> None:
        self._prior, self._track = prior, track
        self._history: History | None = history
        self._rng, self._sweeps = rng, sweeps
        normals = rng.standard_normal((particles, prior.dimension))
        self._cloud = Cloud(normals, np.zeros(particles), np.zeros(particles))
        super().__init__(track(prior.at(normals)), np.zeros(particles))

    def _open(self, view: View) -> None:
        super()._open(view)
        self._keep(view)

    def _keep(self, event: View | Step) -> None:
        if self._history is not None:
            self._history.add(event)
            if self._history.full:
                self._history = None

    def _notes(self) -> list[str]:
        notes = super()._notes()
        if self._history is None:
            notes.append(
                "the history grew too long to replay, so minds are no longer redrawn; "
                f"{1 / (self.weights @ self.weights):.0f} of them carry the weight"
            )
        return notes

    def _weigh(self, log_chances: Floats, step: Step) -> None:
        if (history := self._history) is None:
            super()._weigh(log_chances, step)
            return

        def scored(normals: Floats) -> tuple[Cloud, Tracker]:
            tracker = self._track(self._prior.at(normals))
            past = history.replay(tracker)
            return Cloud(normals, past, tracker.advance(step)), tracker

        cloud, log_weights, heat = self._cloud, self.log_weights, 0.0
        cloud.latest = log_chances
        for _ in range(MAX_STAGES):
            rise = _bearable_rise(log_weights, cloud.latest, 1 - heat)
            if rise is None:
                break
            heat += rise
            cloud = self._renewed(cloud, log_weights + rise * cloud.latest, heat, scored)
            log_weights = np.zeros(len(log_weights))
        else:
            self.tracker.caveat = (
                "one move was too telling for the particles; distrust their spread"
            )

        log_weights = log_weights + (1 - heat) * cloud.latest
        if cloud is self._cloud:
            self._reweigh(log_weights)
        else:  # a memory is its policy's own business, so it is rebuilt, never spliced
            caveat = self.tracker.caveat
            self._adopt(scored(cloud.normals)[1], log_weights)
            self.tracker.caveat = self.tracker.caveat or caveat
        self._cloud = Cloud(cloud.normals, cloud.past + cloud.latest, cloud.latest)
        self._keep(step)

    def _renewed(
        self,
        cloud: Cloud,
        log_weights: Floats,
        heat: float,
        scored: Callable[[Floats], tuple[Cloud, Tracker]],
    ) -> Cloud:
        rng, weights = self._rng, softmax(log_weights)
        count, dimension = cloud.normals.shape
        centre = weights @ cloud.normals
        offsets = cloud.normals - centre
        cov = (offsets.T * weights) @ offsets
        root = np.linalg.cholesky(cov + 1e-6 * np.diag(cov.diagonal()) + 1e-12 * np.eye(dimension))

        def log_student(normals: Floats) -> Floats:
            squares = (np.linalg.solve(root, (normals - centre).T) ** 2).sum(0)
            return np.asarray(-(TAIL_DEGREES + dimension) / 2 * np.log1p(squares / TAIL_DEGREES))

        rows = weights.cumsum()[:-1].searchsorted((rng.random() + np.arange(count)) / count)
        cloud = Cloud(cloud.normals[rows], cloud.past[rows], cloud.latest[rows])
        for _ in range(self._sweeps):
            # Three proposals: from the cloud's own shape; a local step, for shapes that are not
            # elliptical; and from the prior, which brings back kinds of mind that have died out.
            here, noise = cloud.normals, rng.standard_normal((count, dimension))
            widths = np.sqrt(TAIL_DEGREES / rng.chisquare(TAIL_DEGREES, (count, 1)))
            shaped = centre + widths * noise @ root.T
            local = here + noise @ root.T / np.sqrt(max(dimension, 1))
            way = np.asarray(rng.choice(3, count, p=(0.65, 0.3, 0.05)))
            offered, _ = scored(np.choose(way[:, None], [shaped, local, noise]))
            fairness = [
                log_student(here) - log_student(shaped),
                np.zeros(count),
                0.5 * (noise**2 - here**2).sum(1),
            ]
            odds = offered.log_target(heat) - cloud.log_target(heat) + np.choose(way, fairness)
            taken = odds > -rng.exponential(size=count)
            for name, values in vars(cloud).items():
                values[taken] = getattr(offered, name)[taken]
        return cloud


def _bearable_rise(log_weights: Floats, latest: Floats, remaining: float) -> float | None:
    """Return the power of the latest likelihood that halves the sample; None if all of it won't."""

    def spare(rise: float) -> float:
        weights = softmax(log_weights + rise * latest)
        return float(1 / (weights @ weights) - len(weights) / 2)

    if spare(remaining) >= 0:
        return None
    return 0.0 if spare(0) <= 0 else float(brentq(spare, 0, remaining))
