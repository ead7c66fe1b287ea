"""Social preferences as features. Each is signed so that its usual parameter is its weight."""

import numpy as np

from tomarena.model.arrays import Floats

INEQUITY = ("envy", "compassion")
UNRECORDED_BELIEFS = (
    "Beliefs are not recorded, so guilt is identified only as a product: the sensitivity to "
    "guilt, times the chance that the player gives to the other's expecting a return."
)


def inequity(money: Floats, player: int) -> Floats:
    """Return minus how far behind, and how far ahead, the player is: (N, 2) from (N, players).

    The weights are the alpha and beta of Fehr and Schmidt (1999).
    """
    lead = money[:, [player]] - money
    behind, ahead = np.maximum(-lead, 0).sum(1), np.maximum(lead, 0).sum(1)
    return np.asarray(-np.column_stack([behind, ahead]) / (money.shape[1] - 1))


def guilt(expected: Floats, received: Floats) -> Floats:
    """Return minus how far another is let down (Battigalli and Dufwenberg 2007)."""
    return -np.maximum(expected - received, 0)


def kindness(own: Floats, other: Floats) -> Floats:
    """Return the kindness of each option (Rabin 1993), given what it pays each side, (..., A)."""
    mine, yours = own[..., None], other[..., None]
    rivals_mine, rivals_yours = own[..., None, :], other[..., None, :]
    no_worse = (rivals_mine >= mine) & (rivals_yours >= yours)
    efficient = ~(no_worse & ((rivals_mine > mine) | (rivals_yours > yours))).any(-1)
    highest = other.max(-1, keepdims=True)
    fair = (highest + np.where(efficient, other, np.inf).min(-1, keepdims=True)) / 2
    reach = highest - other.min(-1, keepdims=True)
    return np.asarray((other - fair) / np.where(reach > 0, reach, np.inf))


def generosity(given: Floats, most: Floats | float) -> Floats:
    """Return the `kindness` of a gift: from -1/2 for nothing to 1/2 for all that could be given."""
    return np.asarray((given - most / 2) / np.where(most > 0, most, np.inf))


def reciprocity(received: Floats, given: Floats) -> Floats:
    """Return the worth of answering the kindness received with that given (Rabin 1993)."""
    return received * (1 + given)
