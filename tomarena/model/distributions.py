"""Distributions of one field of a mind.

Each is a function of a standard normal number, so that a sampler can move through any prior,
discrete or continuous, by moving through a standard normal space.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from .arrays import Floats, frozen, probabilities
from .checks import number


class Distribution(ABC):
    @abstractmethod
    def at(self, normals: Floats) -> list[Any]:
        """Return the values whose quantiles match those of standard normal numbers."""


class Choice(Distribution):
    """One of a list of options, evenly unless `probs` is given."""

    def __init__(self, options: Iterable[Any], probs: ArrayLike | None = None) -> None:
        self.options = tuple(options)
        if not self.options:
            raise ValueError("a choice needs at least one option")
        even = np.full(len(self.options), 1 / len(self.options))
        self.probs = frozen(even if probs is None else probabilities(probs, "probs"))
        if self.probs.shape != even.shape:
            raise ValueError(f"there are {len(even)} options but {self.probs.size} probs")

    def at(self, normals: Floats) -> list[Any]:
        rows = self.probs.cumsum()[:-1].searchsorted(ndtr(normals), "right")
        return [self.options[row] for row in rows]

    def __repr__(self) -> str:
        return f"Choice({list(self.options)}, {self.probs.tolist()})"


@dataclass(frozen=True)
class Normal(Distribution):
    mean: float = 0.0
    std: float = 1.0

    def __post_init__(self) -> None:
        number(self.mean, "a normal's mean")
        number(self.std, "a normal's std", 0)

    def at(self, normals: Floats) -> list[Any]:
        return list(map(float, self.mean + self.std * normals))


@dataclass(frozen=True)
class LogNormal(Distribution):
    """Positive numbers; `spread` is the standard deviation of their logarithm."""

    median: float = 1.0
    spread: float = 1.0

    def __post_init__(self) -> None:
        number(self.median, "a log-normal's median", 0)
        number(self.spread, "a log-normal's spread", 0)

    def at(self, normals: Floats) -> list[Any]:
        return list(map(float, self.median * np.exp(self.spread * normals)))


@dataclass(frozen=True)
class Uniform(Distribution):
    low: float = 0.0
    high: float = 1.0

    def __post_init__(self) -> None:
        number(self.high, "a uniform's high end", number(self.low, "a uniform's low end"))

    def at(self, normals: Floats) -> list[Any]:
        return list(map(float, self.low + (self.high - self.low) * ndtr(normals)))
