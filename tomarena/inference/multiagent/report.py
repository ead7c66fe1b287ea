"""Turns fits into estimates, with what a reader must know of them."""

import math
from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from ...model.arrays import Bools, Floats
from ...model.checks import number
from ...model.estimate import Estimate, Gaussian
from ...model.game import Game
from .choices import Fit
from .cone import Cone

UNSEEN = 1e-9


class Ratio(NamedTuple):
    """One weight over another. The ends are infinite where the evidence does not bound it."""

    value: float
    low: float
    high: float


def ratio(desire: Gaussian, top: int, bottom: int, mass: float = 0.9) -> Ratio:
    """Return a ratio of weights with the interval of Fieller (1954).

    That holds every r for which top - r * bottom could be 0, so it is lopsided, and unbounded if
    the bottom weight could itself be 0.
    """
    z = NormalDist().inv_cdf((1 + number(mass, "mass", 1e-9, 1 - 1e-9)) / 2)
    pair = np.array([top, bottom])
    mean = desire.mean[pair]
    (c, b), (_, a) = (np.outer(mean, mean) - z**2 * desire.cov[pair[:, None], pair]).tolist()
    value = float(mean[0] / mean[1]) if mean[1] else math.nan
    if a <= 0:
        return Ratio(value, -math.inf, math.inf)
    reach = math.sqrt(max(b * b - a * c, 0))
    return Ratio(value, (b - reach) / a, (b + reach) / a)


class Tastes(Estimate):
    """A Gaussian desire, which can also be read in units of the game's numeraire.

    Attributes:
        identified: for each feature, whether the choices seen pin down its weight, given enough
            of them. A weight that the prior fixes counts as identified.
    """

    desire: Gaussian

    def __init__(
        self,
        game: Game,
        fit: Fit,
        diagnostics: Mapping[str, float] | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        super().__init__(desire=Gaussian(fit.mean, fit.cov), diagnostics=diagnostics)
        self._features, self._numeraire = list(game.features), game.numeraire
        self._free = fit.cov.diagonal() > 0
        idle, tangled = _unidentified(fit.information, self._free)
        self.identified = ~(idle | tangled)
        said = [*notes, *_caveats(game, self._free & ~idle)]
        if idle.any():
            said.append(f"No choice seen bears on {self._listed(idle)}; the prior stands.")
        if tangled.any():
            said.append(f"The choices seen cannot separate {self._listed(tangled)}.")
        if self._numeraire:
            said += self._describe_ratios()
        self.notes = tuple(said)

    def _listed(self, mask: Bools) -> str:
        return ", ".join(self._features[j] for j in np.flatnonzero(mask))

    def relative(self, mass: float = 0.9) -> dict[str, Ratio]:
        """Return each other weight over the numeraire's, in which rationality cancels."""
        if self._numeraire is None:
            raise ValueError("this game names no numeraire, such as money, to divide weights by")
        bottom, ratios = self._features.index(self._numeraire), {}
        for top, name in enumerate(self._features):
            if top != bottom:
                found = ratio(self.desire, top, bottom, mass)
                known = self.identified[top] and self.identified[bottom]
                ratios[name] = found if known else Ratio(found.value, -math.inf, math.inf)
        return ratios

    def _describe_ratios(self) -> list[str]:
        parts, unbounded = [], []
        for name, found in self.relative().items():
            if not self._free[self._features.index(name)]:
                continue
            if math.isfinite(found.low):
                parts.append(f"{name} {found.value:.2f} ({found.low:.2f} to {found.high:.2f})")
            else:
                unbounded.append(name)
        parts += [f"no bounds on {', '.join(unbounded)}"] * bool(unbounded)
        line = f"Relative to {self._numeraire}, with 90% intervals: {'; '.join(parts)}."
        return [line] * bool(parts)


def _unidentified(information: Floats, free: Bools) -> tuple[Bools, Bools]:
    """Return the free weights that no choice bears on, and those that only show in a sum."""
    sizes = np.sqrt(np.maximum(information.diagonal(), 0))
    idle = free & (sizes <= UNSEEN * max(sizes.max(), 1))
    live, tangled = np.flatnonzero(free & ~idle), np.zeros_like(free)
    scaled = information[live[:, None], live] / np.outer(sizes[live], sizes[live])
    strengths, axes = np.linalg.eigh(scaled)
    tangled[live] = (axes[:, strengths < UNSEEN] ** 2).sum(1) > 1e-6
    return idle, tangled


def _caveats(game: Game, fitted: Bools | None = None) -> list[str]:
    shown = [name for j, name in enumerate(game.features) if fitted is None or fitted[j]]
    return [game.caveats[name] for name in shown if name in game.caveats]


class Correlated(Estimate):
    """A prediction of joint play, with a rough desire that all players share.

    Attributes:
        joint: (S, A of player_0, A of player_1, ...), the chance of each joint action.
    """

    def __init__(self, game: Game, joint: Floats, **fields: Any) -> None:
        rough = "Only the predicted play is identified; the desire is rough, and shared by all."
        super().__init__(notes=[rough, *_caveats(game)], **fields)
        self.joint = joint.reshape(len(joint), *map(len, game.actions))


class Feasible(Estimate):
    """One of the desires that make the play seen an equilibrium.

    Attributes:
        low, high: each weight's feasible range, which is no confidence interval.
    """

    def __init__(self, game: Game, cone: Cone) -> None:
        spans = zip(game.features, cone.low, cone.high, strict=True)
        ranges = "; ".join(f"{name} {low:.2f} to {high:.2f}" for name, low, high in spans)
        if cone.slack:
            note = f"No desire explains every move; these leave the least regret: {ranges}."
        elif cone.level:
            note = f"Only indifference explains these moves, so no sign is identified: {ranges}."
        else:
            note = f"The desire's scale is not identified. Feasible ranges: {ranges}."
        diagnostics = {"margin": cone.margin, "regret": cone.slack}
        super().__init__(desire=cone.desire, diagnostics=diagnostics, notes=[note, *_caveats(game)])
        self.low, self.high = cone.low, cone.high
