"""How people play a matrix game the first time: a quantal cognitive hierarchy.

Levels are Poisson, and each answers those below it (Camerer, Ho and Chong 2004) by a logit. Level 0
mixes rules that need no model of the others (Wright and Leyton-Brown 2014).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, xlogy

from ..model.arrays import Floats, finite, softmax
from ..model.checks import number, unknown, whole
from ..model.mind import MAX_LEVEL
from ..model.tables import joint_product

RULES = ("maxmax", "maxmin", "fair", "efficient", "symmetric")


def payoff_table(payoffs: ArrayLike) -> Floats:
    """Return every player's payoff in each cell; a symmetric game may give the row player's."""
    table = finite(payoffs, "payoffs")
    if table.ndim == 2 and len(table) == len(table.T):
        table = np.stack([table, table.T], -1)
    if table.ndim < 3 or table.shape[-1] != table.ndim - 1 or not table.size:
        raise ValueError(
            "payoffs must be a square table, or hold every player's payoff in each cell, as "
            f"in shape (rows, columns, 2); its shape is {table.shape}"
        )
    return table


class Games:
    """G checked tables of one shape, with what does not depend on the model worked out once.

    Attributes:
        gains: for each player (G, A, the others' joint actions), its payoff scaled into [0, 1].
        picks: for each player (G, A, rules), each rule's choice; 0 where it makes none.
    """

    def __init__(self, tables: Sequence[Floats]) -> None:
        stacked = np.array(tables)
        self.gains, self.picks = [], []
        for player in range(stacked.shape[-1]):
            cells = np.moveaxis(stacked, 1 + player, 1)
            cells = cells.reshape(*cells.shape[:2], -1, cells.shape[-1])
            own = cells[..., player]
            scores = own.max(2), own.min(2), -np.ptp(cells, axis=3).min(2), cells.sum(3).max(2)
            picks = [_pick(score) for score in (*scores, _matched(stacked, player))]
            self.picks.append(np.stack(picks, -1))
            spread = np.ptp(own, axis=(1, 2), keepdims=True)
            self.gains.append((own - own.min((1, 2), keepdims=True)) / (spread + (spread == 0)))


def _matched(stacked: Floats, player: int) -> Floats:
    """Return the payoff (G, A) if all make the same move; 0 where they would not gain alike."""
    counts = stacked.shape[1:-1]
    if len(set(counts)) > 1:
        return np.zeros((len(stacked), counts[player]))
    diagonal = np.einsum(f"g{'a' * len(counts)}p->gap", stacked)
    alike = np.ptp(diagonal, axis=2).max(1) <= 1e-9 * abs(diagonal).max((1, 2))
    return np.asarray(diagonal[..., player] * alike[:, None])


def _pick(scores: Floats) -> Floats:
    best = scores >= scores.max(1, keepdims=True) - 1e-9 * abs(scores).max(1, keepdims=True)
    return np.asarray(best / best.sum(1, keepdims=True) * ~best.all(1, keepdims=True))


@dataclass(frozen=True)
class Hierarchy:
    """A population of players. Its play does not depend on the payoffs' unit or origin.

    Attributes:
        depth: the mean of the Poisson distribution of levels.
        precision: of the logit, with each player's payoffs scaled to run from 0 to 1.
        curvature: the power that turns scaled payoff into utility; below 1 is averse to risk.
        rules: the weights of level 0's rules, where picking at random weighs 1. They pick the move
            with the best best case (maxmax), the best worst case (maxmin), the most equal cell
            (fair), the largest total (efficient), or the best payoff if all make it (symmetric).
        top: the highest level.
    """

    depth: float = 1.5
    precision: float = 10.0
    curvature: float = 1.0
    rules: Mapping[str, float] = field(default_factory=dict)
    top: int = 5

    def __post_init__(self) -> None:
        number(self.depth, "depth", 0)
        number(self.precision, "precision", 0)
        number(self.curvature, "curvature", 1e-9)
        whole(self.top, "top", 0, MAX_LEVEL)
        for name, weight in self.rules.items():
            if name not in RULES:
                raise unknown("rule", name, RULES)
            number(weight, f"the weight of {name}", 0)

    @property
    def shares(self) -> Floats:
        """The share of people at each level, from 0 up."""
        levels = np.arange(self.top + 1)
        return softmax(xlogy(levels, self.depth) - gammaln(levels + 1))

    def by_level(self, games: Games) -> list[Floats]:
        """Return how each level plays, (G, A, levels) for each player."""
        weights = np.array([self.rules.get(name, 0.0) for name in RULES])
        odds = [picks @ weights + 1 / picks.shape[1] for picks in games.picks]
        below = [o / o.sum(1, keepdims=True) for o in odds]
        played = [[policy] for policy in below]
        utilities = [self.precision * gains**self.curvature for gains in games.gains]
        shares = self.shares
        for newest in shares[1:] / shares.cumsum()[1:]:
            for player, utility in enumerate(utilities):
                others = joint_product(below[:player] + below[player + 1 :])
                played[player].append(softmax((utility @ others[..., None])[..., 0]))
            below = [b + newest * (p[-1] - b) for b, p in zip(below, played, strict=True)]
        return [np.stack(levels, -1) for levels in played]

    def predict(self, payoffs: ArrayLike) -> list[Floats]:
        """Return the share of people who make each move, for each player of one game."""
        return [levels[0] @ self.shares for levels in self.by_level(Games([payoff_table(payoffs)]))]
