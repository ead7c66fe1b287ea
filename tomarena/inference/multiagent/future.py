"""What follows from each joint action, if play goes on as estimated."""

import numpy as np

from ...model.arrays import Floats
from ...model.mdp import MDP, checked_discount
from ...model.tables import Tables, joint_product
from ...planning.evaluation import evaluate
from ...planning.joint import ahead


class Future:
    """Evaluates joint policies (S, J), which may be correlated."""

    def __init__(self, tables: Tables, discount: float | None = None) -> None:
        self.tables = tables
        self.discount = tables.discount if discount is None else checked_discount(discount)
        legal, nothing = joint_product(tables.legal), np.zeros((tables.n_states, 1))
        self._mdp = MDP(tables.transitions, nothing, self.discount, legal=legal)

    def totals(self, joint: Floats, bonuses: Floats | None = None) -> list[Floats]:
        """Return each player's features from each joint action onwards, (S, J, d + 1).

        The last column is the total of later states' `bonuses`, (players, S).
        """
        features = self.tables.features
        bonuses = np.zeros((len(features), len(joint))) if bonuses is None else bonuses
        paid = [
            np.column_stack([(joint[:, None] @ own)[:, 0], bonus])
            for own, bonus in zip(features, bonuses, strict=True)
        ]
        # All players share one chain, and so one solve.
        values = self.discount * evaluate(self._mdp, joint, np.hstack(paid))
        totals = [ahead(self.tables, part) for part in np.hsplit(values, len(features))]
        for total, own in zip(totals, features, strict=True):
            total[..., :-1] += own
        return totals

    def visits(self, joint: Floats, sources: Floats) -> Floats:
        """Return the discounted later visits (S, k) that weights on joint actions lead to."""
        arrivals = self.tables.transitions.T @ sources.reshape(-1, sources.shape[2])
        return self.discount * evaluate(self._mdp, joint, arrivals, transpose=True)
