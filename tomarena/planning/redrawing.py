"""The logistic stochastic best response equilibrium (Yu, Song and Ermon 2019)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr

from ..model.arrays import Floats
from ..model.tables import Tables, joint_product
from .equilibrium import TOLERANCE, NoEquilibrium, stakes
from .joint import ahead, logit

ROUNDS = 20_000


def redrawn(tables: Tables, desires: ArrayLike, discount: ArrayLike | None = None) -> Floats:
    """Return the joint policy (S, J) where players keep redrawing their moves, in seat order.

    Each draws from its logit reply to the others' current moves, so the moves are correlated.
    """
    rewards, discounts = stakes(tables, desires, discount)
    shape = (tables.n_states, *tables.n_actions)
    legal = joint_product(tables.legal).reshape(shape)
    joint = joint_product([tables.uniform(i) for i in range(len(rewards))]).reshape(shape)
    values = np.zeros((len(rewards), tables.n_states))
    for _ in range(ROUNDS):
        last_joint, last_values, totals = joint, values, []
        for i, reward in enumerate(rewards):
            worth = (reward + discounts[i] * ahead(tables, values[i])).reshape(shape)
            reply = logit(worth.swapaxes(1 + i, -1), legal.swapaxes(1 + i, -1))[0]
            reply = reply.swapaxes(1 + i, -1)
            joint = joint.sum(1 + i, keepdims=True) * reply
            totals.append(worth + entr(reply).sum(1 + i, keepdims=True))
        values = (joint * np.array(totals)).reshape(*values.shape, -1).sum(2)
        change = max(abs(values - last_values).max(), abs(joint - last_joint).max())
        if change <= TOLERANCE:
            return joint.reshape(tables.n_states, -1)
    raise NoEquilibrium(f"redrawing did not settle in {ROUNDS:,} rounds; try smaller desires")
