"""A prior whose feature weights are correlated, as a posterior's are."""

from typing import Any

import numpy as np

from .arrays import Floats
from .distributions import Normal
from .estimate import Gaussian
from .game import Game
from .mind import Mind
from .prior import Prior


class GaussianPrior(Prior):
    """Minds that differ only in a jointly normal desire.

    Mixing it with others, or overriding a field, keeps each weight's own spread and no more.
    """

    def __init__(self, game: Game, desire: Gaussian, policy: Any = "soft") -> None:
        self._features, self._desire = tuple(game.features), desire
        weights = map(Normal, desire.mean.tolist(), desire.std.tolist())
        super().__init__(policy=policy, desire=dict(zip(self._features, weights, strict=True)))
        scales = np.where(desire.std > 0, desire.std, 1)
        variances, directions = np.linalg.eigh(desire.cov / np.outer(scales, scales))
        self._mixing = directions * np.sqrt(variances.clip(0))

    def on(self, game: Game, player: int) -> Prior:
        if tuple(game.features) != self._features:
            raise ValueError(
                f"the prior is over {', '.join(self._features)}, not {game.name}'s features"
            )
        return self

    def at(self, normals: Floats) -> list[Mind]:
        return super().at(normals @ self._mixing.T)

    def gaussian_desire(self, game: Game) -> Gaussian:
        return self._desire
