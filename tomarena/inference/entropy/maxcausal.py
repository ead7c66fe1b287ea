"""Maximum causal entropy IRL (Ziebart, Bagnell and Dey 2010; Bloem and Bambos 2014)."""

import numpy as np

from ...model.estimate import Estimate, Gaussian
from ...model.mdp import MDP
from ..evidence import Evidence
from .posterior import WEAK, Ascent, Coordinates

CLOSE_ENOUGH = 1e-4  # a hundredth of a standard deviation, squared
MAX_STEPS = 100
EDGE = (
    "the error bars do not hold: the fit is at the edge of the desires whose values are bounded; "
    "use a discount below 1"
)


def fit(mdp: MDP, evidence: Evidence, prior: Gaussian | float | None = WEAK) -> Estimate:
    """Return the most probable desire of a soft actor, with error bars.

    The likelihood is that of each action given its state, so episodes may be cut short. The error
    bars are Laplace's approximation, from the Fisher information.

    Args:
        prior: a Gaussian, a standard deviation around 0, or None for maximum likelihood.
    """
    counts = evidence.counts
    if counts.shape != mdp.legal.shape or counts[~mdp.legal].any():
        raise ValueError(f"the evidence is not of legal moves in this {mdp}")
    mdp = _centred(mdp)
    space = Coordinates(mdp, prior, counts.sum(1) > 0)
    ascent = Ascent(mdp, space, counts)
    # Maximum likelihood goes further: it is compared digit by digit, and may have no top to reach.
    ascent.climb(CLOSE_ENOUGH / 1e4 if space.flat else CLOSE_ENOUGH, MAX_STEPS)
    if ascent.distance <= CLOSE_ENOUGH:
        return space.estimate(
            ascent.tangent.z + ascent.step, ascent.root, [EDGE] * ascent.near_edge()
        )
    return space.estimate(ascent.tangent.z, ascent.root, [ascent.shortfall()])


def _centred(mdp: MDP) -> MDP:
    """Remove offsets that would drown the features; where play never ends, they change nothing."""
    rows = mdp.features.reshape(-1, mdp.n_features)
    offsets = abs(rows[0]) > 100 * abs(rows[-1] - rows[0])  # this clears most without a pass
    for column in offsets.nonzero()[0]:
        offsets[column] = abs(rows[0, column]) > 100 * (np.ptp(rows[:, column]) or 1)
    if not offsets.any() or mdp.terminal.any():
        return mdp
    return MDP(mdp.transitions, mdp.features - rows[0] * offsets, mdp.discount, legal=mdp.legal)
