"""How far ahead a method looks."""

import math

import numpy as np

from ..model.mdp import MDP

FALLBACK_DISCOUNT = 0.99


def horizon(discount: float) -> float:
    """Return the number of moves after which the discount has fallen to about 5%."""
    return math.ceil(round(3 / (1 - discount), 9)) if discount < 1 else math.inf


def usable_discount(mdp: MDP) -> float:
    """Return the MDP's discount, or a lower one if some policy's feature sums are unbounded."""
    if mdp.discount < 1:
        return mdp.discount
    doomed = mdp.terminal
    while True:
        risky = (mdp.transitions @ doomed.astype(float)).reshape(mdp.legal.shape) > 0
        grown = np.asarray((risky | ~mdp.legal).all(1))
        if np.array_equal(grown, doomed):
            return 1.0 if doomed.all() else FALLBACK_DISCOUNT
        doomed = grown
