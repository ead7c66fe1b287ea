"""What an observer concludes about a mind."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, finite, probabilities, softmax

if TYPE_CHECKING:
    from .mixture import Mixture

QUANTITIES = ("desire", "rationality", "discount")
CHOICES = ("goal", "level", "belief", "attribution", "world")
NAMED_BY = {"goal": "goals", "belief": "worlds", "attribution": "worlds", "world": "worlds"}


def _tail(mass: float) -> float:
    if not 0 < mass < 1:
        raise ValueError(f"an interval's mass must be between 0 and 1, such as 0.9, not {mass!r}")
    return (1 - mass) / 2


class Gaussian:
    """A normal distribution over a vector."""

    def __init__(self, mean: ArrayLike, cov: ArrayLike) -> None:
        self.mean = finite(mean, "mean")
        self.cov = finite(cov, "cov")
        if self.mean.ndim != 1 or self.cov.shape != self.mean.shape * 2:
            raise ValueError(
                f"a Gaussian needs a mean (d,) and a cov (d, d), not {self.mean.shape} and "
                f"{self.cov.shape}"
            )
        if (self.cov.diagonal() < 0).any():
            raise ValueError("a Gaussian's cov cannot hold a negative variance")

    @property
    def std(self) -> Floats:
        return np.sqrt(self.cov.diagonal())

    def interval(self, mass: float = 0.9) -> tuple[Floats, Floats]:
        """Return the low and high ends of each central interval."""
        reach = -NormalDist().inv_cdf(_tail(mass)) * self.std
        return self.mean - reach, self.mean + reach

    def draw(self, n: int, seed: int | np.random.Generator = 0) -> Floats:
        return np.random.default_rng(seed).multivariate_normal(self.mean, self.cov, n)


@dataclass(frozen=True)
class Samples:
    """Weighted rows; a point estimate is one row."""

    values: Floats
    weights: Floats

    @property
    def mean(self) -> Floats:
        return self.weights @ self.values

    @property
    def std(self) -> Floats:
        return np.sqrt(self.weights @ (self.values - self.mean) ** 2)

    def interval(self, mass: float = 0.9) -> tuple[Floats, Floats]:
        """Return the low and high ends of each central interval."""
        ends = [_tail(mass), 1 - _tail(mass)]
        low, high = np.quantile(self.values, ends, 0, weights=self.weights, method="inverted_cdf")
        return low, high

    def draw(self, n: int, seed: int | np.random.Generator = 0) -> Floats:
        return np.random.default_rng(seed).choice(self.values, n, p=self.weights)


@dataclass(frozen=True)
class Categorical:
    """Probabilities of the goals, of the levels from 0 up, or of what the actor believes."""

    probs: Floats


class Estimate:
    """A distribution over minds. A field that it does not answer is None.

    Give each field one value, or one row for each of the `log_weights`.

    Args:
        desire: feature weights (d,) or (K, d), or a `Gaussian`.
        rationality, discount: a number, or (K,).
        goal, level: probabilities (n,) or (K, n).
        belief, attribution, world: likewise, over the game's worlds: what the actor believes, what
            it thinks that another player believes, and what is so.
        diagnostics: named numbers about the inference, which are recorded and drawn.
        notes: what a reader must know, such as what the evidence cannot tell apart.
        policy: the play that was learned, which an actor can follow. Records leave it out.
        checkpoint: whatever the method needs to carry on from here. Records leave it out.
    """

    def __init__(
        self,
        *,
        desire: ArrayLike | Gaussian | Samples | None = None,
        rationality: ArrayLike | Samples | None = None,
        discount: ArrayLike | Samples | None = None,
        goal: ArrayLike | Categorical | None = None,
        level: ArrayLike | Categorical | None = None,
        belief: ArrayLike | Categorical | None = None,
        attribution: ArrayLike | Categorical | None = None,
        world: ArrayLike | Categorical | None = None,
        log_weights: ArrayLike | None = None,
        diagnostics: Mapping[str, float] | None = None,
        notes: Sequence[str] = (),
        policy: "Mixture | None" = None,
        checkpoint: Any = None,
    ) -> None:
        self.policy, self.checkpoint = policy, checkpoint
        self.weights = None if log_weights is None else _weights(log_weights)
        self.desire = desire if isinstance(desire, Gaussian) else self._rows("desire", desire, 1)
        self.rationality = self._rows("rationality", rationality, 0)
        self.discount = self._rows("discount", discount, 0)
        self.goal = self._choice("goal", goal)
        self.level = self._choice("level", level)
        self.belief = self._choice("belief", belief)
        self.attribution = self._choice("attribution", attribution)
        self.world = self._choice("world", world)
        self.diagnostics = {str(k): float(finite(v, k)) for k, v in (diagnostics or {}).items()}
        self.notes = (notes,) if isinstance(notes, str) else tuple(map(str, notes))

    def _rows(self, name: str, given: ArrayLike | Samples | None, ndim: int) -> Samples | None:
        if given is None or isinstance(given, Samples):
            return given
        values = finite(given, name)
        if values.ndim == ndim:
            return Samples(values[None], np.ones(1))
        if values.ndim != ndim + 1 or not values.size:
            raise ValueError(f"{name} must have {ndim} or {ndim + 1} axes, not {values.shape}")
        weights = np.full(len(values), 1 / len(values)) if self.weights is None else self.weights
        if len(weights) != len(values):
            raise ValueError(f"{name} has {len(values)} rows for {len(weights)} log_weights")
        return Samples(values, weights)

    def _choice(self, name: str, given: ArrayLike | Categorical | None) -> Categorical | None:
        if given is None or isinstance(given, Categorical):
            return given
        rows = self._rows(name, probabilities(given, name), 1)
        return None if rows is None else Categorical(rows.mean)

    def summary(self) -> dict[str, Any]:
        """Return the fixed-size, JSON-ready form that records keep; intervals hold 90%."""
        answers: dict[str, Any] = {}
        for name in QUANTITIES:
            if field := getattr(self, name):
                low, high = field.interval(0.9)
                parts = {"mean": field.mean, "std": field.std, "low": low, "high": high}
                answers[name] = {key: part.tolist() for key, part in parts.items()}
        for name in CHOICES:
            if field := getattr(self, name):
                answers[name] = {"probs": field.probs.tolist()}
        if self.diagnostics:
            answers["diagnostics"] = self.diagnostics
        if self.notes:
            answers["notes"] = list(self.notes)
        return answers

    def __repr__(self) -> str:
        with np.printoptions(precision=3, suppress=True):
            parts = [
                f"{name}={np.array(field.mean)} +/- {np.array(field.std)}"
                for name in QUANTITIES
                if (field := getattr(self, name))
            ]
            parts += [f"{n}={field.probs}" for n in CHOICES if (field := getattr(self, n))]
        return f"Estimate({', '.join([*parts, *map(repr, self.notes)])})"


def _weights(log_weights: ArrayLike) -> Floats:
    logs = np.asarray(log_weights, dtype=np.float64)
    if logs.ndim != 1 or not logs.size or not np.isfinite(logs.max()):
        raise ValueError("log_weights must be a list of numbers, with no NaN and not all -inf")
    return softmax(logs)
