"""Values on a graph of situations, for D desires against K minds."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..model.arrays import Bools, Floats

MAX_SWEEPS = 5000
TOLERANCE = 1e-12
MAX_BELIEFS = 4096
MAX_ALIKE = 12  # beliefs after one percept; with more, there is no end to them

Belief = Mapping[Any, Floats]  # by situation, its joint chance (K,) with each mind


class Way(NamedTuple):
    """One way out of a situation, by the planner's own `action`, that does not end play."""

    action: int
    heard: Hashable  # all that the planner would perceive
    chances: Floats  # (K,)
    after: Any


def solve(
    ways: Iterable[Sequence[Way]],
    numbers: Mapping[Any, int],
    rewards: Floats,
    legal: Bools,
    discounts: Floats,
) -> Floats:
    """Return each move's worth (N, A, K, D) to one who will know the situation and the mind.

    Args:
        ways: out of each of the first situations; the rest have none.
        numbers: each situation's row.
    """
    n, n_actions, k, d = rewards.shape
    links = [
        (parent * n_actions + way.action, numbers[way.after], way.chances)
        for parent, listed in enumerate(ways)
        for way in listed
    ]
    if not links:
        return rewards
    *ends, chances = map(np.array, zip(*links, strict=True))
    rows, columns = ((end[:, None] * k + np.arange(k)).ravel() for end in ends)
    onward = sparse.csr_array((chances.ravel(), (rows, columns)), (n * n_actions * k, n * k))
    barred = np.where(legal, 0, -np.inf)[..., None, None]
    q, values = rewards, np.zeros((n * k, d))
    for _ in range(MAX_SWEEPS):
        values, old = (q + barred).max(1).reshape(-1, d), values
        q = rewards + discounts * (onward @ values).reshape(rewards.shape)
        if abs(values - old).max() <= TOLERANCE * abs(values).max():
            break
    return q


def reachable_beliefs(
    root: Belief, ways_out: Callable[[Any], Sequence[Way]]
) -> tuple[dict[Hashable, Belief], list[list[Way]]] | None:
    """Return the beliefs that can follow one, by key, and their ways; or None, if they are many."""
    if _weighs_evidence(root, ways_out):
        return None
    beliefs = {_key(root): root}
    ways: list[list[Way]] = []
    queue, alike = [root], defaultdict(set)
    for belief in queue:
        flows: dict[tuple[int, Hashable], dict[Any, Floats]] = defaultdict(dict)
        for situation, mass in belief.items():
            for action, heard, chances, after in ways_out(situation):
                flow = flows[action, heard]
                flow[after] = flow.get(after, 0) + mass * chances
        ways.append([])
        for (action, heard), flow in flows.items():
            if total := sum(mass.sum() for mass in flow.values()):
                later = {after: mass / total for after, mass in flow.items() if mass.any()}
                ways[-1].append(Way(action, heard, np.array([total]), key := _key(later)))
                if key not in beliefs:
                    beliefs[key] = later
                    queue.append(later)
                    alike[heard].add(_key(_by_state(later)))
                    if len(alike[heard]) > MAX_ALIKE or len(beliefs) > MAX_BELIEFS:
                        return None
    return beliefs, ways


def _weighs_evidence(belief: Belief, ways_out: Callable[[Any], Sequence[Way]]) -> bool:
    """Return whether the next percept may favour one possibility without ruling out another."""
    likelihoods = defaultdict(set)
    for situation, mass in belief.items():
        totals: dict[Hashable, Floats] = {}
        for way in ways_out(situation):
            totals[way.heard] = totals.get(way.heard, 0) + way.chances
        for heard, chances in totals.items():
            likelihoods[heard].update(chances[mass * chances > 0].round(12).tolist())
    return any(len(distinct) > 1 for distinct in likelihoods.values())


def _key(belief: Belief) -> Hashable:
    return frozenset((part, mass.round(12).tobytes()) for part, mass in belief.items())


def _by_state(belief: Belief) -> Belief:
    totals: dict[Any, Floats] = {}
    for situation, mass in belief.items():
        totals[situation.state] = totals.get(situation.state, 0) + mass
    return totals
