"""Hedges a model's predictions by how well they have done."""

import numpy as np

from ...model.arrays import Bools, Floats
from ..forecast import Thermometer

POWERS = np.array([1, 1 / 2, 1 / 4, 0])  # of the model's probabilities; 0 is uniform play
PRIOR = (0.4, 0.1, 0.1, 0.4)
MEMORY = 0.997  # so that the first guesses, which rest on the prior alone, are forgiven in time
DAMNING = np.log(50)  # nats
FLOOR = 1e-9


class Caution:
    """Weighs a model against flatter copies of it, by moves predicted before they were seen."""

    def __init__(self, forgetting: float = 1.0) -> None:
        self._memory, self._gain = min(forgetting, MEMORY), 0.0
        self._mix = Thermometer(tempered=True)
        self._mix.weights = np.array(PRIOR)

    def observe(self, probs: Floats, legal: Bools, action: int) -> None:
        chances = np.maximum(_flattened(probs, legal)[:, action], FLOOR)
        self._gain = self._memory * self._gain + np.log(self._mix.weights @ chances / chances[0])
        self._mix.observe(chances)

    def hedged(self, probs: Floats, legal: Bools) -> Floats:
        """Return the mixture's probabilities for the model's, (..., A)."""
        return np.asarray(self._mix.weights @ _flattened(probs, legal))

    @property
    def overconfident(self) -> bool:
        """Whether the hedged predictions have done much better than the model's own."""
        return bool(self._gain > DAMNING)


def _flattened(probs: Floats, legal: Bools) -> Floats:
    """Return (..., powers, A), which is 0 where no move is legal."""
    odds = probs[..., None, :] ** POWERS[:, None] * legal[..., None, :]
    return np.asarray(odds / np.maximum(odds.sum(-1, keepdims=True), 1e-300))
