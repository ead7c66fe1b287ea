"""The Chinese restaurant process: a prior over partitions with any number of clusters.

Seating items one by one, by cluster size times likelihood, cannot be done in arrays. So a sweep
draws the clusters' shares and then seats all items at once (Ishwaran and James 2001), which has the
same posterior.
"""

from collections.abc import Callable, Iterable
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from ...model.arrays import Bools, Floats, Ints
from ...model.checks import number

CRUMB = 1e-4  # of the newcomers' stick, which goes whole to the last of them
MOST_SAMPLES = 64


def checked_concentration(value: float) -> float:
    return number(value, "concentration", 1e-6, 20)


def draw_shares(sizes: Ints, concentration: float, rng: np.random.Generator) -> Floats:
    """Return the shares of the clusters, followed by those of some fresh draws from the prior."""
    *shares, spare = rng.dirichlet([*sizes, concentration])
    stick = 1.0
    while (rest := stick * rng.beta(concentration, 1)) > CRUMB:
        shares.append(spare * (stick - rest))
        stick = rest
    return np.array([*shares, spare * stick])


def draw(log_odds: Floats, rng: np.random.Generator) -> Ints:
    """Return a column for each row."""
    return np.asarray((log_odds + rng.gumbel(size=log_odds.shape)).argmax(-1))


def seat(log_likelihoods: Floats, shares: Floats, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Seat items, given (items, clusters); return the clusters in use, and each item's of those."""
    return np.unique(draw(log_likelihoods + np.log(shares + 1e-300), rng), return_inverse=True)


def members(labels: Ints) -> sparse.csr_array:
    """Return the (clusters, items) matrix that sums over each cluster."""
    return sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))


def kept_sweeps(iterations: int) -> set[int]:
    """Return the sweeps that count as samples: some of the later half, and always the last."""
    return set(np.linspace(iterations - 1, iterations // 2, MOST_SAMPLES).astype(int).tolist())


class Account(NamedTuple):
    """How one cluster is explained.

    Attributes:
        log_evidence: of its items, with the parameter summed out.
        fits: every item's log-likelihood, under the best `parameter`.
    """

    log_evidence: float
    fits: Floats
    parameter: Any


Peak = tuple[float, list[Account], Ints]


def most_probable(
    starts: Iterable[Ints], explain: Callable[[Bools], Account], concentration: float
) -> tuple[list[Any], Ints]:
    """Climb from samples to peaks of the posterior; return the highest's parameters and labels.

    A sample nearly always has a few stray clusters, which say nothing about the actor. Each trial
    seats every item at its best cluster, with one cluster closed or none.
    """
    known: dict[bytes, Account] = {}

    def judged(labels: Ints) -> Peak:
        _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        accounts = []
        for chosen in labels == np.arange(len(sizes))[:, None]:
            if (key := chosen.tobytes()) not in known:
                known[key] = explain(chosen)
            accounts.append(known[key])
        prior = gammaln(sizes).sum() + len(sizes) * np.log(concentration)
        return prior + sum(account.log_evidence for account in accounts), accounts, labels

    def climbed(height: float, accounts: list[Account], labels: Ints) -> Peak:
        sizes = np.bincount(labels)
        odds = np.column_stack([account.fits for account in accounts]) + np.log(sizes)
        closings = [[k] for k in sizes.argsort()] if len(sizes) > 1 else []
        trials = (judged(np.delete(odds, closed, 1).argmax(1)) for closed in [*closings, []])
        better = next((trial for trial in trials if trial[0] > height + 1e-3), None)
        return climbed(*better) if better else (height, accounts, labels)

    _, accounts, labels = max((climbed(*judged(start)) for start in starts), key=itemgetter(0))
    return [account.parameter for account in accounts], labels
