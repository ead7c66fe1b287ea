"""Fits a cognitive hierarchy to people's choices in matrix games that each played once."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize

from ...model.arrays import Floats, finite, softmax
from ...model.checks import whole
from ...model.estimate import Estimate
from ...planning.hierarchy import RULES, Games, Hierarchy, payoff_table

# A game's payoffs, and for each player how many people made each move.
Played = tuple[ArrayLike, Sequence[ArrayLike]]

# Each parameter's logarithm has a weak normal prior, which keeps fits to few choices finite.
PRIOR_SPREAD = 2.0


class Choices:
    """Checked games and counts, batched by shape."""

    def __init__(self, data: Iterable[Played]) -> None:
        shapes = defaultdict(list)
        for number, (payoffs, given) in enumerate(data):
            table, counts = payoff_table(payoffs), [finite(c, "counts") for c in given]
            sizes = table.shape[:-1]
            if [c.shape for c in counts] != [(n,) for n in sizes] or min(map(min, counts)) < 0:
                raise ValueError(
                    f"game {number} needs a list of counts for each player, of lengths {sizes} "
                    "and none negative; give zeros for a role that nobody played"
                )
            shapes[sizes].append((table, *counts))
        self._batches = []
        for batch in shapes.values():
            tables, *columns = zip(*batch, strict=True)
            self._batches.append((Games(tables), list(map(np.array, columns))))
        self.total = float(sum(c.sum() for _, counts in self._batches for c in counts))

    def by_level(self, model: Hierarchy) -> Iterator[tuple[Floats, Floats]]:
        """Yield counts (N,) with the chance of their moves at each level, (N, levels)."""
        for games, counts in self._batches:
            for count, chances in zip(counts, model.by_level(games), strict=True):
                yield count[count > 0], chances[count > 0]

    def nats(self, model: Hierarchy) -> float:
        """Return the log loss, summed over choices."""
        shares = model.shares
        return -float(
            sum(count @ np.log(chances @ shares) for count, chances in self.by_level(model))
        )


def fit(data: Iterable[Played], rules: Collection[str] = RULES, curved: bool = True) -> Hierarchy:
    """Return the most probable hierarchy.

    Args:
        rules: those that level 0 may use; with none it picks at random.
        curved: whether to fit an attitude to risk.
    """
    choices = Choices(data)
    if not choices.total:
        raise ValueError("there are no choices to fit")

    def model(logs: Floats) -> Hierarchy:
        depth, precision, curvature, *weights = np.exp(logs).tolist()
        named = dict(zip(rules, weights, strict=True))
        return Hierarchy(depth, 10 * precision, curvature if curved else 1.0, named)

    def loss(logs: Floats) -> float:
        return (
            float(choices.nats(model(logs)) + logs @ logs / (2 * PRIOR_SPREAD**2)) / choices.total
        )

    # The loss can have one valley with few sharp reasoners and another with many vague ones.
    starts = [np.pad([depth, -depth], (0, 1 + len(rules))) for depth in (-1.0, 0.5)]
    bounds = [(-8, 5)] * len(starts[0])
    found = [minimize(loss, start, method="L-BFGS-B", bounds=bounds, tol=1e-7) for start in starts]
    return model(min(found, key=lambda result: result.fun).x)


def cross_validate(
    data: Sequence[Played],
    folds: int = 10,
    seed: int = 0,
    rules: Collection[str] = RULES,
    curved: bool = True,
) -> Floats:
    """Return each game's summed log loss under a hierarchy fitted to the other folds' games."""
    folds = whole(folds, "folds", 2, len(data))
    fold_of = np.random.default_rng(whole(seed, "seed")).permutation(len(data)) % folds
    nats = np.empty(len(data))
    for fold in range(folds):
        model = fit([data[i] for i in np.flatnonzero(fold_of != fold).tolist()], rules, curved)
        for i in np.flatnonzero(fold_of == fold).tolist():
            nats[i] = Choices([data[i]]).nats(model)
    return nats


def level_of(model: Hierarchy, data: Iterable[Played]) -> Estimate:
    """Return the posterior over the level of one person, from that person's own choices."""
    logs = np.log(np.maximum(model.shares, 1e-300))
    for count, chances in Choices(data).by_level(model):
        logs += count @ np.log(np.maximum(chances, 1e-300))
    return Estimate(level=softmax(logs))
