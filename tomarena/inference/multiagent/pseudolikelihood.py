"""The pseudolikelihood of MA-AIRL (Yu, Song and Ermon 2019), with tables for its networks.

Each player's move is a logit reply to the moves that the others make in the same round.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import entr

from ...model.arrays import Floats
from ...model.estimate import Gaussian
from ...model.tables import joint_product
from ...planning.joint import by_own_action
from .choices import Choices, Fit
from .future import Future
from .two_step import TwoStep


def correlated(first: TwoStep) -> Floats:
    """Return the joint policy (S, J), from counts that lean on independent play."""
    counts, independent = first.tally.joint(), joint_product(first.stage.policies)
    strength = np.maximum(np.count_nonzero(independent, 1)[:, None] / 2, 1)
    return np.asarray((counts + strength * independent) / (counts.sum(1)[:, None] + strength))


class Pseudolikelihood:
    """Fits counts (S, J) of joint actions, taking later play to follow the policy `joint`."""

    def __init__(
        self, future: Future, joint: Floats, counts: Floats, priors: Sequence[Gaussian]
    ) -> None:
        tables = future.tables
        arranged = [by_own_action(tables, joint, player) for player in range(len(priors))]
        self._contexts = [chances.sum(2) for chances in arranged]
        entropies = entr(joint).sum(1) - np.array([entr(c).sum(1) for c in self._contexts])
        self._choices: list[Choices] = []
        self.fits: list[Fit] = []
        for player, total in enumerate(future.totals(joint, entropies)):
            rows = by_own_action(tables, total, player).reshape(
                -1, tables.n_actions[player], total.shape[2]
            )
            legal = tables.legal[player].repeat(len(rows) // tables.n_states, 0)
            choices = Choices(rows[..., :-1], rows[..., -1], legal)
            seen = by_own_action(tables, counts, player).reshape(legal.shape)
            self._choices.append(choices)
            self.fits.append(choices.fit(seen, priors[player]))

    def policy(self, player: int) -> Floats:
        """Return a player's policy (S, A), averaged over what the others may do."""
        contexts, fit = self._contexts[player], self.fits[player]
        replies = self._choices[player].predictive(fit.mean, fit.cov)
        return np.einsum("sc,sca->sa", contexts, replies.reshape(*contexts.shape, -1))  # type: ignore[no-any-return]
