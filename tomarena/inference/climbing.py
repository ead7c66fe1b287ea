"""Damped Newton steps up a posterior that need not be concave.

Everything is in standard coordinates z, in which the prior is a unit Gaussian.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from ..model.arrays import Floats

CLOSE_ENOUGH = 1e-7  # in posterior standard deviations, squared
SETTLED = 1e-2
MAX_STEPS = 200
MAX_RETREATS = 12


@dataclass(frozen=True)
class Point:
    """A log-likelihood near z, by its value, gradient and information (its negative Hessian).

    Attributes:
        flat: whether the prior only stands in for none.
    """

    z: Floats
    log_likelihood: float
    gradient: Floats
    information: Floats
    flat: bool

    @property
    def height(self) -> float:
        return float(self.log_likelihood - self.z @ self.z / 2)

    @cached_property
    def _axes(self) -> tuple[Floats, Floats]:
        return np.linalg.eigh(self.information)

    @property
    def root(self) -> Floats:
        """The posterior's principal axes as columns, each one standard deviation long."""
        strengths, directions = self._axes
        return np.asarray(directions / np.sqrt(1 + strengths.clip(0)))

    @property
    def log_evidence(self) -> float:
        """Laplace's approximation to the marginal likelihood, if this is the top."""
        return float(self.height - np.log1p(self._axes[0].clip(0)).sum() / 2)

    @cached_property
    def step(self) -> Floats:
        """Newton's step, which goes uphill even where the surface curves upwards."""
        strengths, directions = self._axes
        along = (self.gradient - self.z) @ directions / (1 + abs(strengths))
        if self.flat:  # Where the evidence says nothing, the gradient is only noise.
            along[(abs(strengths) < 1) & (abs(self.gradient @ directions) < 1)] = 0
        return np.asarray(directions @ along)

    @property
    def distance(self) -> float:
        """The squared length of the step, in posterior standard deviations."""
        return float((self.gradient - self.z) @ self.step)

    def notes(self, settled: float = SETTLED) -> list[str]:
        if self.distance <= settled:
            return []
        return [f"the fit stopped about {self.distance**0.5:.2g} standard deviations short"]


P = TypeVar("P", bound=Point)


def climb(
    at: Callable[[Floats, P], P | None],
    here: P,
    close_enough: float = CLOSE_ENOUGH,
    max_steps: int = MAX_STEPS,
) -> P:
    """Climb from a point. `at(z, near)` returns None where there is no likelihood."""
    for _ in range(max_steps):
        if here.distance <= close_enough:
            break
        share = 1 / max(1, abs(here.step).max())
        for _ in range(MAX_RETREATS):
            there = at(here.z + share * here.step, here)
            if there and there.height - here.height > 0.15 * share * here.distance:
                here = there
                break
            share *= 0.4
        else:
            break
    return here


def even_draws(root: Floats, n: int) -> Floats:
    """Return the same n offsets (d, n) from a Gaussian's mean at every call, in opposite pairs."""
    half = np.random.default_rng(0).normal(size=(len(root), n // 2))
    return np.asarray(root @ (np.hstack([half, -half]) / np.sqrt((half**2).mean(1, keepdims=True))))
