"""The game behind apprenticeship learning: one side picks a policy, and the other a reward."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...model.arrays import Floats, finite
from ...model.mdp import MDP
from ...model.tables import Tables
from ...planning.evaluation import evaluate
from ...planning.joint import by_own_action
from ...planning.plan import plan
from ...planning.zero_sum import maximin
from ..discounting import usable_discount
from .demonstration import feature_sums

NEGLIGIBLE = 1e-9
WRONG_SEAT = "zero_sum must be the (tables, player) that the MDP comes from, or True given a game"

Seat = tuple[Tables, int]


class Member(NamedTuple):
    """A best policy for one desire.

    Attributes:
        action_values: (S, A); None for a maximin policy, whose odds they do not give.
        visits, expectations: discounted, from the problem's start; (S,) and (d,).
    """

    desire: Floats
    values: Floats
    policy: Floats
    action_values: Floats | None
    visits: Floats
    expectations: Floats


class Problem:
    """To match or beat a demonstrator's feature expectations `target` (d,), from `start` (S,).

    Policies are compared on *axes*: the features, scaled to a size or range of 1 and turned so that
    more is better. A feature of unknown sign gives two opposite axes. A constant one gives none,
    as it would hold every margin at 0.

    Args:
        signs: of the true weights, each 1, -1 or 0 for unknown; one for all, or (d,).
        zero_sum: a game's (tables, player), to reply with maximin policies. They are still
            measured in `mdp`, against the opponent whom it describes.
    """

    def __init__(
        self,
        mdp: MDP,
        target: ArrayLike,
        start: Floats | None = None,
        signs: ArrayLike = 0,
        zero_sum: Seat | None = None,
    ) -> None:
        self.mdp, self.zero_sum, self.discount = mdp, zero_sum, usable_discount(mdp)
        self.start = mdp.start if start is None else start
        self.target, d = finite(target, "target"), mdp.n_features
        if self.target.shape != (d,):
            raise ValueError(f"target must have shape ({d},), not {self.target.shape}")
        signs = checked_signs(signs, d)
        if zero_sum is not None and not _describes(zero_sum, mdp):
            raise ValueError(WRONG_SEAT)

        ranges = _ranges(mdp, zero_sum)
        movable = ranges > 0
        self.scales = np.where(movable, ranges, 1.0)
        unit = np.diag(1 / self.scales)
        self.features = unit[movable]
        self.axes = np.vstack([unit[movable & (signs >= 0)], -unit[movable & (signs <= 0)]])
        self._values: Floats | None = None

    def margins(self, expectations: Floats) -> Floats:
        """Return by how much feature expectations (..., d) beat the target on each axis."""
        return (expectations - self.target) @ self.axes.T

    def normalised(self, desire: Floats) -> Floats:
        """Return the desire whose weights on the scaled features have sizes that sum to 1, or 0."""
        size = float(abs(desire) @ self.scales)
        return desire / size if size > NEGLIGIBLE else np.zeros(len(desire))

    def reply(self, desire: Floats) -> Member:
        """Return a best policy for the desire; tied moves share its probability."""
        desire, discount, action_values = self.normalised(desire), self.discount, None
        if self.zero_sum:
            values, policy, _ = maximin(
                *self.zero_sum, desire, discount=discount, start=self._values
            )
        else:
            guess = self._values if discount < 1 else None
            best = plan(self.mdp, desire, soft=False, discount=discount, start=guess)
            values, policy, action_values = best.values, best.policy, best.q
        self._values = values
        return Member(desire, values, policy, action_values, *self._measure(policy))

    def renew(self, member: Member, before: MDP) -> Member:
        """Bring a member of an earlier problem, whose MDP was `before`, up to date."""
        if before is self.mdp or self.zero_sum:
            visits, expectations = self._measure(member.policy)
            self._values = member.values
            return member._replace(visits=visits, expectations=expectations)
        self._values = member.values
        return self.reply(member.desire)

    def _measure(self, policy: Floats) -> tuple[Floats, Floats]:
        visits = evaluate(self.mdp, policy, self.start, self.discount, True, tol=1e-10)
        return np.maximum(visits, 0), feature_sums(self.mdp, visits[:, None] * policy)


def checked_signs(signs: ArrayLike, n_features: int) -> Floats:
    if isinstance(signs, Mapping):
        raise ValueError("an MDP's features have no names; give the game, or list the signs")
    array = finite(signs, "signs")
    if array.shape not in ((), (n_features,)) or not np.isin(array, (-1, 0, 1)).all():
        raise ValueError(
            f"signs must be 1, -1 or 0 (unknown), once or for each of {n_features} features"
        )
    return array


def check_seat(seat: Seat, mdp: MDP) -> None:
    """Refuse an MDP whose features are no average of the seat's over the others' moves."""
    tables, player = seat
    own = by_own_action(tables, tables.features[player], player)
    low, high, rounding = own.min(1), own.max(1), NEGLIGIBLE * mdp.feature_size
    outside = (mdp.move_features < low - rounding) | (mdp.move_features > high + rounding)
    if (mdp.legal != tables.legal[player]).any() or outside[mdp.legal].any():
        raise ValueError(WRONG_SEAT)


def _describes(seat: object, mdp: MDP) -> bool:
    match seat:
        case (Tables() as tables, int(player)) if 0 <= player < len(tables.legal):
            shape = (*tables.legal[player].shape, tables.features[player].shape[2])
            return shape == (*mdp.legal.shape, mdp.n_features)
    return False


def _ranges(mdp: MDP, zero_sum: Seat | None) -> Floats:
    """Return each feature's largest size or, if that is less and nothing ends, its range."""
    if zero_sum:  # one opponent's habits may hide part of the range
        tables, player = zero_sum
        playable = np.diff(tables.transitions.indptr) > 0
        rows = tables.features[player].reshape(-1, mdp.n_features)[playable]
    else:
        rows = mdp.features[mdp.legal if mdp.features.ndim == 3 else ~mdp.terminal]
    columns = np.ascontiguousarray(rows.T)  # NumPy reduces a long first axis slowly
    low, high = columns.min(1), columns.max(1)
    size: Floats = np.maximum(-low, high)
    if mdp.terminal.any():
        return size
    return np.where(high - low > 1e-12 * size, np.minimum(size, high - low), 0.0)
